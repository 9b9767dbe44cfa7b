"""The search for k centres: many starts race on a small sample, and the best go on to larger."""

from dataclasses import dataclass, replace

import numpy as np

from clustering_core import progress
from clustering_core.arrays import Floats, Ints
from clustering_core.numerics import lloyd
from clustering_core.numerics.distances import nearest, squares_to_own, steady
from clustering_core.numerics.summaries import Sample, weighted_sample
from clustering_core.points import Points

# The sample of each round: its rows at least, and its rows for each cluster.
HEAT, SEMIFINAL, FINAL = (1_000, 20), (6_000, 50), (30_000, 300)
SEMIFINALISTS, FINALISTS = 8, 3
BEHIND = 1.03  # a start with this many times the least inertia goes no further
ALIKE = 0.02  # starts whose centres differ by this share of a row's inertia count as one
SHAKES = 4
SPRINT_STARTS = 6
TRADES = 40
MOST_TRADING_ROWS = 1_000


@dataclass(frozen=True)
class Search:
    k: int
    starts: int
    spread: bool  # k-means++, or else random rows
    iterations: int
    tolerance: float
    seed: int

    def run(self, points: Points) -> tuple[Floats, Sample]:
        """The centres, shape (k, d), and the sample that they were last fitted to."""
        samples = [
            weighted_sample(points, max(least, each * self.k), self.seed)
            for least, each in (HEAT, SEMIFINAL, FINAL)
        ]
        final = samples[-1]
        if self.k == points.distinct:
            return final.matrix, final
        centres, inertia = self._race(*samples)
        if _blurred(final, inertia):
            exact = [replace(each, ruler=replace(each.ruler, exact=True)) for each in samples]
            centres, _ = self._race(*exact)
        return centres, final

    def sprint(self, points: Points) -> Floats:
        """Nearly as good centres for a small table, from fewer starts and one round."""
        sample = weighted_sample(points, len(points), self.seed)
        if self.k == len(sample):
            return sample.matrix
        quick = replace(self, starts=min(self.starts, SPRINT_STARTS))
        random = np.random.default_rng(self.seed)
        centres, inertia = self._descend(sample, quick._begin(sample, random), 100)
        for _ in range(SHAKES if self.starts > 1 and self.k > 2 else 0):
            best, least = centres[steady(inertia).argmin()], inertia.min()
            shaken = lloyd.shaken(sample.ruler, sample.weights, best, quick.starts, random)
            centres, inertia = self._descend(sample, np.r_[best[None], shaken], 100)
            if inertia.min() > (1 - 100 * self.tolerance) * least:
                break
        centres, inertia = self._descend(sample, centres[steady(inertia).argmin(), None], 10)
        if _blurred(sample, inertia[0]):
            return self.run(points)[0]
        return np.asarray(centres[0] + sample.ruler.origin)

    def _race(self, heat: Sample, semifinal: Sample, final: Sample) -> tuple[Floats, float]:
        """Early rounds only rank the starts, so they stop at a looser tolerance."""
        with progress.part(lloyd.TASK, 0, 3):
            centres = self._heat(heat)
        with progress.part(lloyd.TASK, 1, 3):
            centres += heat.ruler.origin - semifinal.ruler.origin
            centres, _ = _best(*self._descend(semifinal, centres, 10), FINALISTS, semifinal)
        with progress.part(lloyd.TASK, 2, 3):
            centres += semifinal.ruler.origin - final.ruler.origin
            if len(centres) > 1:
                centres, _ = _best(*self._descend(final, centres, 100), 1, final)
            centres, inertia = self._descend(final, centres, 1)
        return centres[0] + final.ruler.origin, inertia[0]

    def _heat(self, sample: Sample) -> Floats:
        ruler, weights, random = sample.ruler, sample.weights, np.random.default_rng(self.seed)
        centres = self._begin(sample, random)
        centres, inertia = _best(*self._descend(sample, centres, 100), SEMIFINALISTS, sample)
        if self.starts == 1 or self.k == 1:
            return centres
        for _ in range(SHAKES):
            shaken = lloyd.shaken(ruler, weights, centres[0], self.starts, random)
            more, theirs = self._descend(sample, shaken, 100)
            helped = theirs.min() < (1 - 100 * self.tolerance) * inertia[0]
            pooled = np.r_[centres, more], np.r_[inertia, theirs]
            centres, inertia = _best(*pooled, SEMIFINALISTS, sample)
            if not helped and not sample.whole:
                break
        if sample.whole and len(sample) <= MOST_TRADING_ROWS:
            return lloyd.trade(ruler, weights, centres, min(TRADES, self.iterations))
        return centres

    def _begin(self, sample: Sample, random: np.random.Generator) -> Floats:
        begin = lloyd.spread_starts if self.spread else lloyd.random_starts
        return begin(sample.ruler, sample.weights, self.starts, self.k, random)

    def _descend(self, sample: Sample, centres: Floats, slack: int) -> tuple[Floats, Floats]:
        tolerance = slack * self.tolerance
        return lloyd.descend(sample.ruler, sample.weights, centres, self.iterations, tolerance)


def _blurred(sample: Sample, inertia: float) -> bool:
    """Whether groups are too tight, for how far apart they are, to be measured by products."""
    return bool(inertia < 1e5 * (sample.ruler.errors @ sample.weights))


def _best(centres: Floats, inertia: Floats, most: int, sample: Sample) -> tuple[Floats, Floats]:
    """The leading starts that differ, best first."""
    order = np.unique(steady(inertia), return_index=True)[1]
    least = abs(inertia[order[0]])
    order = order[inertia[order] <= BEHIND * least]
    # Near copies would crowd out starts that may do better in the next round.
    alike = ALIKE * least / sample.weights.sum()
    kept = [order[0]]
    for start in order[1:]:
        if len(kept) < most and _gap(centres[start], centres[kept]) > alike:
            kept.append(start)
    return centres[kept], inertia[kept]


def _gap(centres: Floats, others: Floats) -> float:
    """The largest squared move that turns these centres into the most similar of the others."""
    moved = others.reshape(-1, centres.shape[1])
    squares = squares_to_own(moved, centres, nearest(moved, centres))
    return float(squares.reshape(len(others), -1).max(axis=1).min())


def members(matrix: Floats, centres: Floats) -> tuple[Floats, Ints]:
    """Each row's nearest centre. A centre left without rows moves to the worst served row."""
    while True:
        groups = nearest(matrix, centres)
        sizes = np.bincount(groups, minlength=len(centres))
        if sizes.all():
            return centres, groups
        worst = squares_to_own(matrix, centres, groups).argmax()
        centres = centres.copy()
        centres[sizes.argmin()] = matrix[worst]
