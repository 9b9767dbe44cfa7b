"""Smaller stand-ins for a large table, which keep its small and distant groups."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from clustering_core.arrays import Floats, Ints, Matrix, SparseMatrix, subset
from clustering_core.cache import cached
from clustering_core.numerics.distances import Distances, SparseDistances, squares_to_own, steady
from clustering_core.numerics.nearest_centre import nearest
from clustering_core.points import Points

LANDMARKS = 32


@dataclass(frozen=True, eq=False)
class WeightedSample:
    """Different rows, each standing for `weights` rows of the table."""

    cells: Matrix
    weights: Floats
    whole: bool  # every different row is there, so nothing is approximated
    distances: Distances

    @classmethod
    def of(cls, matrix: Matrix, weights: Floats | None = None, whole: bool = True) -> Self:
        weights = np.ones(len(matrix)) if weights is None else weights
        if isinstance(matrix, SparseMatrix):
            return cls(matrix, weights, whole, SparseDistances.of(matrix))
        return cls(matrix, weights, whole, Distances.to(matrix))

    @property
    def matrix(self) -> Floats:
        return self.cells[:]

    def exactly(self) -> Self:
        """Measured by differences."""
        return replace(self, distances=replace(self.distances, exact=True))

    def __len__(self) -> int:
        return len(self.cells)


def weighted_sample(points: Points, size: int, seed: int, sparse: bool = False) -> WeightedSample:
    """About `size` rows, or all that differ if there are no more. Sums over it are unbiased.

    If `sparse`, it is held as the points are, and may be good only for Lloyd's steps.
    """
    return _weighted_sample(points, size, seed, sparse and isinstance(points.cells, SparseMatrix))


@cached
def _weighted_sample(points: Points, size: int, seed: int, sparse: bool) -> WeightedSample:
    def of(rows: Ints, weights: Floats, whole: bool) -> WeightedSample:
        cells = subset(points.cells, rows) if sparse else points.cells[rows]
        return WeightedSample.of(cells, weights, whole)

    if points.distinct <= size:
        return of(*_runs(points), whole=True)
    starts, copies, importance = _strata(points, seed)
    drawn, chance = _draw(importance, size, seed)
    return of(starts[drawn], copies[drawn] / chance[drawn], whole=False)


@cached
def effective_sample(points: Points) -> tuple[Ints, Floats | None]:
    """As many rows as the effective size, drawn by weight, none twice. Then, for every row, the
    weight that the draw leaves over: 1 but for the heaviest, which are always drawn.
    """
    if points.weights is None:
        return np.arange(len(points)), None
    drawn, chance = _draw(points.weights, round(points.effective_size), 0)
    left = points.weights / chance
    return drawn, steady(left / left.min(), 10)


def _draw(importance: Floats, size: int, seed: int) -> tuple[Ints, Floats]:
    """About `size` positions, and every position's chance of being among them."""
    chance = importance * (size / importance.sum())
    while chance.max() > 1.01:  # what rows that are certain can't use goes to the others
        unsure = chance < 1
        chance[~unsure] = 1
        chance[unsure] *= (size - np.count_nonzero(~unsure)) / (chance[unsure].sum() or 1)
    # One draw at every whole step of the running total: each stratum gets just its share.
    steps = np.random.default_rng(seed).random() + np.arange(size)
    drawn = np.unique(np.cumsum(chance)[:-1].searchsorted(steps))
    return drawn, np.minimum(chance, 1)


def _runs(points: Points) -> tuple[Ints, Floats]:
    """The position of each different row, and how many copies it has."""
    starts = np.flatnonzero(points.first_of_kind)
    if points.weights is not None:
        return starts, np.add.reduceat(points.weights, starts)
    return starts, np.diff(starts, append=len(points)).astype(float)


@cached
def _strata(points: Points, seed: int) -> tuple[Ints, Floats, Floats]:
    """The different rows, their copies and their importance, with like rows side by side.

    A row matters more if it is far from some random landmarks, or if few rows share its landmark.
    """
    starts, copies = _runs(points)
    drawn = np.random.default_rng(seed).choice(starts, LANDMARKS, replace=False)
    landmarks = subset(points.cells, drawn)
    landmark = nearest(points.cells, landmarks[:])
    squares = squares_to_own(points.cells, landmarks, landmark)
    remoteness = squares / (np.average(squares, weights=points.weights) or 1)
    rarity = points.total / (LANDMARKS * points.sizes(landmark)[landmark])
    ring = np.frexp(remoteness)[1].clip(0, 31)
    order = np.argsort((32 * landmark + ring).astype(np.int16)[starts], kind="stable")
    starts, copies = starts[order], copies[order]
    return starts, copies, copies * (remoteness + rarity)[starts]
