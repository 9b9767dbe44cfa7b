"""Every score of several results, with which way is better and what can be compared."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from clustering_core import validating
from clustering_core.cache import cached
from clustering_core.run import Run
from clustering_core.scoring import Score, external_scores, scores_of
from clustering_core.wording import listing, quote

LOWER_IS_BETTER = ("davies_bouldin", "inertia")
# For the higher of the two scores that allow for chance.
IN_PART, CLOSELY = 0.15, 0.65


@dataclass(frozen=True)
class Line:
    scores: tuple[Score, ...]  # one for each result
    comparable: bool

    @property
    def lower_is_better(self) -> bool:
        return self.scores[0].name in LOWER_IS_BETTER

    @property
    def best(self) -> float | None:
        """None unless some result does worse."""
        values = {score.value for score in self.scores if score.value is not None}
        if not self.comparable or len(values) < 2:
            return None
        return min(values) if self.lower_is_better else max(values)


@dataclass(frozen=True)
class Scoreboard:
    internal: tuple[Line, ...]
    external: tuple[Line, ...]  # empty without a known label
    same_features: bool
    tracking: str  # whether any result tracks the known label
    circular: tuple[str, ...]  # the results that clustered on the known label
    notes: tuple[str, ...]


def scoreboard(runs: Mapping[str, Run], known: str | None = None, beta: float = 1.0) -> Scoreboard:
    """`runs` are by name. `known` applies to all, whatever role it had in each."""
    same = len({run.features.points.key for run in runs.values()}) == 1
    # Inertia falls with every cluster added and every row called noise.
    alike = len({(r.clustering.k, r.clustering.sizes.sum()) for r in runs.values()}) == 1
    inside = [scores_of(run.features.points, run.clustering) for run in runs.values()]
    internal = tuple(
        Line(scores, same and (alike or scores[0].name != "inertia"))
        for scores in zip(*inside, strict=True)
    )
    if known is None:
        return Scoreboard(internal, (), same, "", (), _notes(runs, inside))
    outside = [_against(run, known, beta) for run in runs.values()]
    circular = tuple(n for n, run in runs.items() if known in run.analysis.preparation.clustered)
    return Scoreboard(
        internal,
        tuple(Line(scores, not circular) for scores in zip(*outside, strict=True)),
        same,
        _tracking(dict(zip(runs, outside, strict=True)), known),
        circular,
        _notes(runs, [a + b for a, b in zip(inside, outside, strict=True)]),
    )


@cached
def _against(run: Run, known: str, beta: float) -> list[Score]:
    labels = run.clustering.labels
    if known not in run.table.kinds:  # the result is of another sheet
        return external_scores(labels, pd.Series(index=range(len(labels)), dtype=float), beta)
    return external_scores(labels, run.features.column(known), beta)


def _tracking(scores: Mapping[str, Sequence[Score]], known: str) -> str:
    adjusted = {
        name: [s.value for s in own if s.name.startswith("adjusted") and s.value is not None]
        for name, own in scores.items()
    }
    match = {name: max(values) for name, values in adjusted.items() if values}
    label = quote(known)
    if not match:
        reason = next(iter(scores.values()))[0].reason
        return f"The clusters can’t be checked against {label}. {reason}"
    best = max(match, key=match.__getitem__)
    figure = f"{match[best]:z.2f}, where 0 is chance and 1 is perfect"
    if match[best] < IN_PART:
        subject = {1: "This result does not track", 2: "Neither result tracks"}.get(
            len(scores), "None of these results tracks"
        )
        return f"{subject} {label}: the best adjusted score is {figure}."
    how = "closely" if match[best] >= CLOSELY else "only in part"
    words = f"{quote(best)} tracks {label} {how}: its best adjusted score is {figure}."
    if unrelated := [quote(name) for name, value in match.items() if value < IN_PART]:
        words += f" {listing(unrelated)} {'does' if len(unrelated) == 1 else 'do'} not."
    return words


def _notes(runs: Mapping[str, Run], scores: Sequence[Sequence[Score]]) -> tuple[str, ...]:
    """What qualifies the figures, each said once with the results that it is about."""
    about: dict[str, list[str]] = {}
    for (name, run), own in zip(runs.items(), scores, strict=True):
        lopsided = [t.message for t in validating.traps(run) if t.code == "one_cluster_holds_all"]
        for note in dict.fromkeys([*lopsided, *(score.note for score in own if score.note)]):
            about.setdefault(note, []).append(quote(name))
    return tuple(
        note if len(names) == len(runs) else f"{listing(names)}: {note}"
        for note, names in about.items()
    )
