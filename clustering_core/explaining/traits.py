"""What a cluster's card or slide says: what sets it apart, and its most typical rows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from clustering_core.arrays import Flags, Floats, Ints
from clustering_core.cache import cached
from clustering_core.explaining.profiles import Contrast, Line, bases, contrast_of, full_contrast
from clustering_core.explaining.rows import MOST_DESCRIBED, members, row_names
from clustering_core.explaining.variables import Variable, variables
from clustering_core.numerics import group_means, squares_to_own
from clustering_core.preparing import Measure
from clustering_core.run import Run
from clustering_core.validating import Standing

FEWEST_TRAITS, MOST_TRAITS = 3, 5
MOST_DESCRIBING = 2
MARKED = 0.5  # a standardised difference that is worth a word
TYPICAL = 3
FEW_ROWS, MOST_NAMED = 5, 3


@dataclass(frozen=True)
class Trait:
    line: Line
    value: float  # the cluster's mean, or the share of its rows in a category
    overall: float
    apart: float  # the standardised difference from the other rows, with its sign
    base: int | None = None  # in a survey, how many of the cluster answered, if not everyone did

    @property
    def title(self) -> str:
        return self.line.title

    @property
    def direction(self) -> int:
        """1 above the overall figure, -1 below it, 0 close to it."""
        return 0 if abs(self.apart) < MARKED / 2 else 1 if self.apart > 0 else -1

    @property
    def figure(self) -> str:
        return self.line.variable.figure(self.value)

    @property
    def overall_figure(self) -> str:
        return self.line.variable.figure(self.overall)

    @property
    def words(self) -> str:
        """Such as "Income: 73,900, against 52,200 overall"."""
        joint = ", " if self.title != self.line.variable.title else ": "
        base = f" (base {self.base:,})" if self.base else ""
        return f"{self.title}{joint}{self.figure}{base}, against {self.overall_figure} overall"


@cached
def traits(run: Run) -> tuple[tuple[Trait, ...], ...]:
    """For clusters 1 to at most `MOST_DESCRIBED`: three to five, if there are as many columns.

    Columns clustered on come first. Up to two that only describe follow, if they differ beyond
    chance.
    """
    contrast = full_contrast(run)
    clustered = np.array([line.variable.clustered for line in contrast.lines], bool)
    telling = contrast.telling()
    defining = ranked(contrast, telling & clustered, MOST_TRAITS, _as_clustered(run, contrast))
    describing = ranked(contrast, telling & ~clustered & contrast.beyond_chance(), MOST_DESCRIBING)
    answered = bases(run)

    def based(trait: Trait, cluster: int) -> Trait:
        counts = answered.get(trait.line.variable)
        if counts is None or counts[cluster] == run.clustering.sizes[cluster - 1]:
            return trait
        return replace(trait, base=int(counts[cluster]))

    strongest = enumerate(map(_strongest, defining, describing), 1)
    return tuple(tuple(based(trait, cluster) for trait in own) for cluster, own in strongest)


def _as_clustered(run: Run, contrast: Contrast) -> Floats:
    """`contrast.apart()`, but by the logs where those were clustered on and show more.

    The long tail of another cluster would hide what made this one.
    """
    apart, features = contrast.apart(), run.features
    logged = {f.column.name: f for f in features.fitted.columns if f.column.log}
    measured = variables(features, True)
    for at, line in enumerate(contrast.lines):
        own, fitted = line.variable, logged.get(line.variable.name)
        if isinstance(fitted, Measure) and own.kind == "number" and own in measured:
            logs = fitted.logged(measured[own])
            words = {"name": own.name, "short": "", "kind": "number", "clustered": True}
            variable = Variable.of(logs, features.points.weights, **words)
            gaps = contrast_of(run, {variable: logs}).apart()[:, 0]
            clearer = (gaps * apart[:, at] > apart[:, at] ** 2) & (np.abs(gaps) >= MARKED)
            apart[clearer, at] = gaps[clearer]
    return apart


def _strongest(defining: list[Trait], describing: list[Trait]) -> tuple[Trait, ...]:
    # What was clustered on differs most, and must leave a place for who is in the cluster.
    room = MOST_TRAITS - any(abs(trait.apart) >= MARKED for trait in describing)
    best = sorted(defining[:room] + describing, key=lambda trait: -abs(trait.apart))
    marked = sum(abs(trait.apart) >= MARKED for trait in best[:MOST_TRAITS])
    kept = best[: max(marked, FEWEST_TRAITS)]
    return tuple(sorted(kept, key=lambda trait: not trait.line.variable.clustered))


def ranked(
    contrast: Contrast, usable: Flags, most: int, apart: Floats | None = None
) -> Iterator[list[Trait]]:
    """Each cluster's strongest traits: one of a column, and one rise and one fall of a series."""
    apart = contrast.apart() if apart is None else apart
    # Big rows have steady shares, in which 8% against 7% is a sure difference but no season.
    shares = np.array([line.variable.kind == "share" for line in contrast.lines], bool)
    ratios = contrast.means[:, shares] / np.maximum(contrast.overall[shares], 1e-9)
    apart[:, shares] *= np.minimum(np.nan_to_num(ratios - 1) ** 2 / 0.4**2, 1)
    # "Mostly North" says more than "seldom South".
    absent = (apart < 0) & np.array([line.level is not None for line in contrast.lines], bool)
    strength = np.abs(apart) * np.where(absent, 0.6, 1)
    _weigh_answers(contrast, apart, strength)
    strength[~(usable & (contrast.counts > 0))] = -1
    for cluster in range(1, min(len(apart), MOST_DESCRIBED + 1)):
        found: dict[object, Trait] = {}
        spare: list[Trait] = []
        for at in np.argsort(-strength[cluster], kind="stable").tolist():
            if len(found) == most or strength[cluster, at] < 0:
                break
            line, gap = contrast.lines[at], float(apart[cluster, at])
            variable = line.variable
            topic = (variable.block, gap > 0) if variable.part == "stretch" else variable.name
            value, overall = float(contrast.means[cluster, at]), float(contrast.overall[at])
            trait = Trait(line, value, overall, gap)
            if found.setdefault(topic, trait) is not trait and variable.part == "stretch":
                spare.append(trait)
        yield [*found.values(), *spare][: max(len(found), min(most, FEWEST_TRAITS))]


def _weigh_answers(contrast: Contrast, apart: Floats, strength: Floats) -> None:
    """In a survey, what people want says more than what they don't. An average over a question
    differs surely, having little noise, but speaks for its items only if all go the same way."""
    variables = [line.variable for line in contrast.lines]
    items = np.array([bool(v.item) and v.clustered for v in variables], bool)
    if items.any():
        strength[:, items] *= np.where(apart[:, items] < 0, 0.8, 1)
        up, down = ((apart[:, items] * side > MARKED / 4).mean(axis=1) for side in (1, -1))
        averages = np.array([v.part == "average" for v in variables], bool)
        strength[np.ix_(np.maximum(up, down) < 0.8, averages)] = -1


@dataclass(frozen=True, eq=False)
class Portrait:
    cluster: int
    size: int
    share: float  # of the rows that were clustered, noise included, by weight
    traits: tuple[Trait, ...]
    typical: Ints  # matrix rows, the most typical first
    typical_names: tuple[str, ...]


@cached
def portraits(run: Run) -> tuple[Portrait, ...]:
    """For clusters 1 to at most `MOST_DESCRIBED`.

    The typical rows are those nearest the cluster's mean, as prepared. A filled-in cell makes a
    row look more typical than it is, so rows with empty cells come last.
    """
    matrix, labels = run.features.points.cells, run.clustering.labels
    means = group_means(matrix, labels, run.clustering.k + 1, run.features.points.weights)
    squares = squares_to_own(matrix, means, labels)
    gappy = np.zeros(len(labels), bool)
    for variable, values in variables(run.features, True).items():
        if variable.part == "column":
            gappy |= np.isnan(values)
    squares[gappy] += squares.max() or 1
    found = []
    for (cluster, rows), own in zip(members(run).items(), traits(run), strict=False):
        last = min(TYPICAL, len(rows)) - 1
        near = rows[squares[rows] <= np.partition(squares[rows], last)[last]]
        typical = near[np.lexsort((run.features.rows[near], squares[near]))[:TYPICAL]]
        names = tuple(row_names(run, typical))
        found.append(
            Portrait(cluster, len(rows), float(run.shares[cluster - 1]), own, typical, names)
        )
    return tuple(found)


def loners(run: Run) -> dict[int, list[str]]:
    """The rows' names in each cluster of a mere handful, unless many clusters are that small."""
    most = min(FEW_ROWS, len(run.features.points) // 10)
    small = {at: rows for at, rows in members(run).items() if at and len(rows) <= most}
    if len(small) > MOST_NAMED or run.clustering.k > MOST_DESCRIBED:
        return {}
    return {at: sorted(row_names(run, rows)) for at, rows in small.items()}


def stability_of(standing: Standing) -> str:
    """Such as "stable (0.82)"."""
    judged = standing.stability is not None and standing.group is not None
    return f"{standing.reading} ({standing.stability:.2f})" if judged else standing.reading
