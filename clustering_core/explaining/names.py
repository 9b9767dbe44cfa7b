"""A name for each cluster: the one that the analyst gave its rows, or one made of its traits."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256

import numpy as np
import pandas as pd

from clustering_core.arrays import Flags, Floats, Ints
from clustering_core.cache import cached, digest
from clustering_core.explaining.customers import segment_names
from clustering_core.explaining.phrases import phrase, subject
from clustering_core.explaining.places import whereabouts
from clustering_core.explaining.profiles import Contrast, contrast
from clustering_core.explaining.traits import MARKED, Trait, ranked
from clustering_core.explaining.variables import FEWEST, Variable
from clustering_core.problems import Problem
from clustering_core.reading import Table
from clustering_core.run import Run
from clustering_core.shaping import shaping_of, source_of
from clustering_core.shortening import capitalised
from clustering_core.wording import quote

LONGEST_NAME = 60
# Rows in both as a share of rows in either. Above a half, no two clusters can match one name.
SAME_GROUP = 2 / 3
NOISE = "Noise"
LONGEST_PAIR = 44
NARROW = 0.5  # of the overall variance
SHARED = ("high", "low", "many", "few", "further")

# A name's parts, by the variable that each speaks of.
Phrases = dict[str, str]


@dataclass(frozen=True)
class GivenName:
    """A group's name. It is tied to rows, not to a cluster's number."""

    name: str
    sheet: str  # a key of the rows that `members` counts along
    # The group's rows each time that it was named. One bit for each row or key of the file, so
    # that reading or reshaping the file otherwise moves no name.
    members: tuple[bytes, ...]

    @cached_property
    def key(self) -> str:
        return digest(self.name, self.sheet, [sha256(rows).hexdigest() for rows in self.members])


Given = tuple[GivenName, ...]  # oldest first


def cluster_names(run: Run, given: Given = ()) -> tuple[str, ...]:
    """For clusters 1 to k, all different: the latest given name that fits, or else the proposed."""
    proposed = proposed_names(run)
    landed = _landed(run, given)
    if not landed:
        return proposed
    others = numbered(proposed, taken=landed.values())
    return tuple(landed.get(cluster, name) for cluster, name in enumerate(others, 1))


def with_name(given: Given, run: Run, cluster: int, name: str) -> Given:
    """Give a cluster's rows this name. An empty one brings back the proposed name."""
    name = " ".join(name.split())
    if not 1 <= cluster <= run.clustering.k:
        raise Problem("no_cluster", f"There is no cluster {cluster} to name.")
    if len(name) > LONGEST_NAME:
        raise Problem("long_name", f"A name can have up to {LONGEST_NAME} characters.")
    taken = [other for at, other in _landed(run, given).items() if at != cluster]
    if name.casefold() in map(str.casefold, [NOISE, *taken]):
        raise Problem("name_taken", f"{quote(name)} already names other rows. Choose another name.")
    return with_text(given, run, cluster, name)


def with_text(given: Given, run: Run, cluster: int, name: str) -> Given:
    """Tie any text to a cluster's rows, as a name is."""
    # This replaces every earlier word on the group, wherever that would have applied.
    earlier = [old for old in given if _cluster_of(run, old) == cluster]
    others = tuple(old for old in given if old not in earlier)
    now = np.packbits(np.bincount(_file_rows(run)[run.clustering.labels == cluster]) > 0).tobytes()
    sheet, _ = _numbering(run.table)
    members = dict.fromkeys([*(rows for old in earlier for rows in old.members), now])
    return (*others, GivenName(name, sheet, tuple(members))) if name else others


def given_texts(run: Run, given: Given) -> tuple[str, ...]:
    """For clusters 1 to k: the latest that fits, or else an empty one."""
    landed = {_cluster_of(run, one): one.name for one in given}
    return tuple(landed.get(cluster, "") for cluster in range(1, run.clustering.k + 1) if given)


def _landed(run: Run, given: Given) -> dict[int, str]:
    """The latest wins a cluster, and a name's text."""
    landed: dict[int, str] = {}
    for one in reversed(given):
        repeated = one.name.casefold() in map(str.casefold, landed.values())
        if (cluster := _cluster_of(run, one)) and not repeated:
            landed.setdefault(cluster, one.name)
    return landed


@cached
def _cluster_of(run: Run, given: GivenName) -> int | None:
    """The cluster that is the same group, by Jaccard overlap. The rows named last go first."""
    if given.sheet != _numbering(run.table)[0]:
        return None
    rows, sizes = _file_rows(run), run.clustering.sizes
    for packed in reversed(given.members):
        bits = np.frombuffer(packed, np.uint8)
        members = np.unpackbits(bits, count=max(8 * len(bits), int(rows.max()) + 1)).view(bool)
        shared = np.bincount(run.clustering.labels[members[rows]], minlength=len(sizes) + 1)[1:]
        same = shared / (sizes + np.count_nonzero(members) - shared) > SAME_GROUP
        if same.any():
            return int(same.argmax()) + 1
    return None


def _file_rows(run: Run) -> Ints:
    _, numbers = _numbering(run.table)
    return run.features.rows if numbers is None else numbers[run.features.rows]


@cached
def _numbering(table: Table) -> tuple[str, Ints | None]:
    """What the rows are counted along, and each one's number there; None if that is its place."""
    keys = [*shaping_of(table).key_columns]

    def hashed(rows: pd.DataFrame) -> "pd.Index[int]":
        return pd.Index(pd.util.hash_pandas_object(rows, index=False))

    if keys and table.kinds.keys() >= {*keys}:
        own = hashed(table.frame[keys])
        for rows in (source_of(table), table):  # a step may have made the keys
            if rows.kinds.keys() >= {*keys}:
                known = hashed(rows.frame[keys].drop_duplicates())
                if ((numbers := known.get_indexer(own)) >= 0).all():
                    return digest(known.to_numpy().tobytes()), numbers
    if table.row_numbers is None:
        return table.key, None
    return digest(table.name, table.in_effect.sheet), table.row_numbers


@cached
def proposed_names(run: Run) -> tuple[str, ...]:
    """For clusters 1 to k, all different, from the columns that were clustered on."""
    if run.clustering.sizes.tolist() == [len(run.features.points)]:
        return ("All rows",)
    found = contrast(run, True)
    usable = found.telling() & np.array([line.variable.clustered for line in found.lines], bool)
    usable &= np.array([not line.variable.axis for line in found.lines], bool)
    # Names are handed over, so none tells of a category that hardly any row has.
    usable &= found.shared_by(min(FEWEST, len(run.features.points)))
    strongest = list(ranked(found, usable, 2))
    phrases = [
        _first_phrases(traits, MARKED)
        or _middling(cluster, found, usable)
        or _first_phrases(traits[:1], MARKED / 2)
        for cluster, traits in enumerate(strongest, 1)
    ]
    leading = (t[0].line.variable if t and abs(t[0].apart) >= MARKED else None for t in strongest)
    for cluster, name in segment_names(run, leading).items():
        phrases[cluster - 1] = {"": name}
    _mark_extremes(phrases, found)
    for cluster, where in whereabouts(run).items():
        phrases[cluster - 1] = dict([(" ", where), *phrases[cluster - 1].items()][:2])
    for _ in range(2):
        for twins in _twins(phrases):
            _tell_apart(twins, phrases, found, usable)
    placed = run.features.preparation.distance_unit
    names = [_joined(w) if w or not placed else f"Cluster {n}" for n, w in enumerate(phrases, 1)]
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
    phrases = {t.line.variable.name: phrase(t.line, t.apart > 0, t.value) for t in marked}
    if len(_joined(phrases)) > LONGEST_PAIR:
        phrases.popitem()
    return phrases


def _middling(cluster: int, found: Contrast, usable: Flags) -> Phrases:
    """A cluster that is neither high nor low in anything may still keep to the middle."""
    amounts = np.array([line.variable.kind in ("number", "ordered") for line in found.lines])
    known = usable & amounts & (found.counts[cluster] > 0)
    variances = np.where(known, found.variances[cluster].round(9), np.inf)
    variable = found.lines[int(variances.argmin())].variable
    return {variable.name: f"mid {subject(variable)}"} if variances.min() < NARROW else {}


def _mark_extremes(phrases: list[Phrases], found: Contrast) -> None:
    """Of clusters whose names start alike, one that is far past the others is "very" so."""
    starting = defaultdict(list)
    for cluster, words in enumerate(phrases, 1):
        for name, first in list(words.items())[:1]:
            if first.startswith(("high ", "low ", "many ", "few ")):
                starting[name, first].append(cluster)
    places = {line.variable.name: at for at, line in enumerate(found.lines)}
    for (name, first), clusters in starting.items():
        out, variances = (
            np.abs(found.differences[:, places[name]]),
            found.variances[:, places[name]],
        )
        furthest, *others = sorted(clusters, key=lambda cluster: -out[cluster])
        for second in others[:1]:
            if out[furthest] - out[second] > np.sqrt(variances[[furthest, second]]).sum():
                phrases[furthest - 1][name] = f"very {first}"


def _joined(phrases: Phrases) -> str:
    """What the first two phrases share is said once: "low store and web purchases"."""
    # A box that is ticked comes first, and lends its verb: Picks “Tea”, not “Milk”.
    ordered = sorted(phrases.values(), key=lambda w: w.startswith(("doesn’t p", "less often p")))
    if len(ordered) > 1 and ordered[0].startswith("picks “"):
        ordered[1] = ordered[1].replace("doesn’t pick “", "not “", 1).replace("picks “", "“", 1)
    parts = [words.split(" ") for words in ordered]
    if len(parts) > 1 and parts[0][0] == parts[1][0] and parts[0][0] in SHARED:
        first, (_, *second), *rest = parts
        if {"on", "across"}.isdisjoint([first[1], second[0]]):
            for word in second[:0:-1]:
                if len(first) == 2 or first[-1] != word:
                    break
                first.pop()
            parts = [[*first, "and", *second], *rest]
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
            words[variable.name] = _about(variable, mean, found.means[twins, at])
        else:
            above = bool(found.differences[cluster, at] > middle)
            words[variable.name] = phrase(line, above, mean, than_twins=True)


def _about(variable: Variable, mean: float, means: Floats) -> str:
    """A large figure has no more digits than it takes to tell `means` apart."""
    gap = np.diff(np.sort(means)).min()
    if variable.kind == "number" and gap >= 100:
        mean = round(mean, 1 - int(np.log10(gap)))
    figure, what = variable.figure(mean, brief=True), subject(variable)
    return f"{what} about {figure}" if what == variable.short else f"about {figure} {what}"
