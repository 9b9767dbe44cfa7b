"""A name for each cluster, proposed from its traits."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from clustering_core.arrays import Flags
from clustering_core.cache import cached
from clustering_core.explaining.contrasts import FEWEST, Contrast, Line, contrast
from clustering_core.explaining.traits import MARKED, Trait, ranked
from clustering_core.run import Run
from clustering_core.shortening import capitalised
from clustering_core.wording import shortened

NOISE = "Noise"
LONGEST_PAIR = 44
NARROW = 0.5  # of the overall variance

# A name's parts, by the variable that each speaks of.
Phrases = dict[str, str]


@cached
def proposed_names(run: Run) -> tuple[str, ...]:
    """For clusters 1 to k, all different, from the columns that were clustered on."""
    if run.clustering.sizes.tolist() == [len(run.features.points)]:
        return ("All rows",)
    found = contrast(run, True)
    usable = found.telling() & np.array([line.variable.clustered for line in found.lines], bool)
    # Names are handed over, so none tells of a category that hardly any row has.
    usable &= found.shared_by(min(FEWEST, len(run.features.points)))
    phrases = [
        _first_phrases(traits, MARKED)
        or _middling(cluster, found, usable)
        or _first_phrases(traits[:1], MARKED / 2)
        for cluster, traits in enumerate(ranked(found, usable, 2), 1)
    ]
    _mark_extremes(phrases, found)
    for _ in range(2):
        for twins in _twins(phrases):
            _tell_apart(twins, phrases, found, usable)
    names = [_joined(words) for words in phrases]
    return numbered([*names, *(f"Cluster {n + 1}" for n in range(len(names), run.clustering.k))])


def numbered(names: Iterable[str], taken: Iterable[str] = ()) -> tuple[str, ...]:
    """A name that is already in use gets its cluster's number."""
    used = {name.casefold() for name in (NOISE, *taken)}
    distinct = []
    for cluster, name in enumerate(names, 1):
        while name.casefold() in used:
            name = f"{name} ({cluster})"
        used.add(name.casefold())
        distinct.append(name)
    return tuple(distinct)


def _first_phrases(traits: list[Trait], least: float) -> Phrases:
    marked = [t for t in traits if abs(t.apart) >= max(least, 0.3 * abs(traits[0].apart))]
    for trait in marked:  # "High ratings" says it all, unless one of them goes the other way
        if trait.line.variable.part == "average" and not trait.line.variable.block:
            marked = [t for t in marked if t is trait or t.direction != trait.direction]
    phrases = {t.line.variable.name: _phrase(t.line, t.apart > 0, t.value) for t in marked}
    if len(_joined(phrases)) > LONGEST_PAIR:
        phrases.popitem()
    return phrases


def _middling(cluster: int, found: Contrast, usable: Flags) -> Phrases:
    """A cluster that is neither high nor low in anything may still keep to the middle."""
    amounts = np.array([line.variable.kind in ("number", "ordered") for line in found.lines])
    known = usable & amounts & (found.counts[cluster] > 0)
    variances = np.where(known, found.variances[cluster].round(9), np.inf)
    variable = found.lines[int(variances.argmin())].variable
    return {variable.name: f"mid {variable.short}"} if variances.min() < NARROW else {}


def _mark_extremes(phrases: list[Phrases], found: Contrast) -> None:
    """Of clusters whose names start alike, one that is far past the others is "very" so."""
    starting = defaultdict(list)
    for cluster, words in enumerate(phrases, 1):
        for name, phrase in list(words.items())[:1]:
            if phrase.startswith(("high ", "low ")):
                starting[name, phrase].append(cluster)
    places = {line.variable.name: at for at, line in enumerate(found.lines)}
    for (name, phrase), clusters in starting.items():
        out, variances = (
            np.abs(found.differences[:, places[name]]),
            found.variances[:, places[name]],
        )
        furthest, *others = sorted(clusters, key=lambda cluster: -out[cluster])
        for second in others[:1]:
            if out[furthest] - out[second] > np.sqrt(variances[[furthest, second]]).sum():
                phrases[furthest - 1][name] = f"very {phrase}"


def _phrase(line: Line, above: bool, mean: float, than_twins: bool = False) -> str:
    variable = line.variable
    short = variable.short
    if variable.kind in ("categories", "yes_no"):
        level = shortened(" ".join(variable.levels[line.place].split()), 16)
        subject = short if variable.kind == "yes_no" else f"{short} {level}"
        if above:
            return subject if mean > 0.5 else f"often {subject}"
        if mean > 0.2:
            return f"less often {subject}"
        return f"not {short}" if variable.kind == "yes_no" else f"{short} not {level}"
    if variable.kind == "share":
        return f"{'strong' if above else 'weak'} in {short}"
    if variable.kind in ("date", "year"):
        return f"{'later' if above else 'earlier'} {short}"
    return f"{'high' if above else 'low'}{'er' if than_twins else ''} {short}"


def _joined(phrases: Phrases) -> str:
    """What two phrases share is said once: "low store and web purchases"."""
    parts = [phrase.split(" ") for phrase in phrases.values()]
    if len(parts) == 2 and parts[0][0] == parts[1][0] and parts[0][0] in ("high", "low"):
        first, (_, *second) = parts
        for word in second[:0:-1]:
            if len(first) == 2 or first[-1] != word:
                break
            first.pop()
        parts = [[*first, "and", *second]]
    return capitalised(", ".join(map(" ".join, parts)) or "near average")


def _twins(phrases: list[Phrases]) -> list[list[int]]:
    """Clusters whose names say the same, in whichever order."""
    alike = defaultdict(list)
    for cluster, words in enumerate(phrases, 1):
        alike[frozenset(words.values())].append(cluster)
    return [clusters for clusters in alike.values() if len(clusters) > 1]


def _tell_apart(twins: list[int], phrases: list[Phrases], found: Contrast, usable: Flags) -> None:
    """Add what differs most among them. If that is named already, give its figure."""
    differences = found.differences[twins]
    gaps = np.ptp(differences, axis=0) / np.sqrt(found.variances[twins].mean(axis=0) + 0.01)
    counts = found.counts[twins]
    enough = counts >= counts.max(axis=1, keepdims=True).clip(1, FEWEST)
    gaps = np.round(gaps, 9) * (usable & enough.all(axis=0))
    if not gaps.any():
        return
    named = np.array([line.variable.name in phrases[twins[0] - 1] for line in found.lines])
    at = int(np.where(named, gaps / 1.5, gaps).argmax())  # a word reads better than a figure
    line, middle = found.lines[at], differences[:, at].mean()
    variable = line.variable
    for cluster in twins:
        words, mean = phrases[cluster - 1], float(found.means[cluster, at])
        if variable.name in words and variable.kind not in ("categories", "yes_no"):
            figure = f"{mean:.1f}" if variable.kind == "ordered" else variable.figure(mean)
            words[variable.name] = f"{variable.short} about {figure}"
        else:
            above = bool(found.differences[cluster, at] > middle)
            words[variable.name] = _phrase(line, above, mean, than_twins=True)
