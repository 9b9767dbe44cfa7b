"""The search for k centres: many starts race on a small sample, and the best go on to larger."""

from dataclasses import dataclass

import numpy as np

from clustering_core import progress
from clustering_core.arrays import Floats, Ints
from clustering_core.numerics import lloyd
from clustering_core.numerics.distances import Ruler, nearest, squares_to_own
from clustering_core.numerics.summaries import Sample, weighted_sample
from clustering_core.points import Points

# The sample of each round: its rows at least, and its rows for each cluster.
HEAT, SEMIFINAL, FINAL = (1_000, 20), (6_000, 50), (30_000, 300)
SEMIFINALISTS = 8
SHAKES = 2
TRADES = 40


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
        centres, sample, trusted = self._race(points, exact=False)
        return (centres, sample) if trusted else self._race(points, exact=True)[:2]

    def _race(self, points: Points, exact: bool) -> tuple[Floats, Sample, bool]:
        heat, semifinal, final = (
            weighted_sample(points, max(least, each * self.k), self.seed)
            for least, each in (HEAT, SEMIFINAL, FINAL)
        )
        if self.k == points.distinct:
            return final.matrix, final, True
        with progress.part(lloyd.TASK, 0, 3):
            ruler = Ruler(heat.matrix, exact)
            centres = self._heat(ruler, heat)
        for index, (sample, slack) in enumerate([(semifinal, 10), (final, 1)], start=1):
            with progress.part(lloyd.TASK, index, 3):
                origin, ruler = ruler.origin, Ruler(sample.matrix, exact)
                centres = centres + (origin - ruler.origin)
                centres, inertia = _best(*self._descend(ruler, sample, centres, slack), 1)
        trusted = inertia[0] > 1e5 * (ruler.errors @ final.weights)
        return centres[0] + ruler.origin, final, trusted

    def _heat(self, ruler: Ruler, sample: Sample) -> Floats:
        random = np.random.default_rng(self.seed)
        begin = lloyd.spread_starts if self.spread else lloyd.random_starts
        centres = begin(ruler, sample.weights, self.starts, self.k, random)
        centres, inertia = _best(*self._descend(ruler, sample, centres, 100), SEMIFINALISTS)
        if self.starts == 1 or self.k == 1:
            return centres
        for _ in range(SHAKES):
            shaken = lloyd.shaken(ruler, sample.weights, centres[0], self.starts, random)
            more, theirs = self._descend(ruler, sample, shaken, 100)
            centres, inertia = _best(np.r_[centres, more], np.r_[inertia, theirs], SEMIFINALISTS)
        if sample.whole and len(sample) <= HEAT[0]:
            return lloyd.trade(ruler, sample.weights, centres, min(TRADES, self.iterations))
        return centres

    def _descend(
        self, ruler: Ruler, sample: Sample, centres: Floats, slack: int
    ) -> tuple[Floats, Floats]:
        """Early rounds only rank the starts, so they stop `slack` times sooner."""
        tolerance = slack * self.tolerance
        return lloyd.descend(ruler, sample.weights, centres, self.iterations, tolerance)


def _best(centres: Floats, inertia: Floats, most: int) -> tuple[Floats, Floats]:
    """The lowest that differ, best first. Rounding decides no tie."""
    fraction, exponent = np.frexp(inertia)
    kept = np.unique(np.ldexp(fraction.round(8), exponent), return_index=True)[1][:most]
    return centres[kept], inertia[kept]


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
