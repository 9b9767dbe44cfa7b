"""Distances between rows.

A matrix product gives squared distances several times faster than differences do, but its error
grows with the rows' distance from the origin. So every use of one here moves the origin into the
data, bounds the error, and turns to differences where the bound is too wide.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Literal, Self

import numpy as np

from clustering_core import progress
from clustering_core.arrays import (
    Floats,
    Ints,
    M,
    Matrix,
    SparseMatrix,
    centred,
    held,
    mapped,
    subset,
)
from clustering_core.cache import cached, digest
from clustering_core.points import Points

Metric = Literal["euclidean", "manhattan", "cosine", "correlation"]

BLOCK = 2**17  # distances held at a time: few enough to stay in the processor's cache
EVERY = slice(None)
MARGIN = 1 + 1e-9  # on a radius: a row exactly that far away is inside, whatever the rounding


def blocks(count: int, width: int, task: str | None = None, least: int = 16) -> Iterator[slice]:
    """Slices of `count` rows that each make `width` numbers, with progress on `task`."""
    step = max(BLOCK // width, least)
    for start in range(0, count, step):
        if task:
            progress.report(task, start / count)
        yield slice(start, min(start + step, count))


def even_sample(count: int, size: int) -> Ints:
    """Up to `size` evenly spaced positions: a fair sample, since the rows' order is random."""
    return np.arange(min(size, count)) * count // min(size, count)


def squared_lengths(rows: Floats) -> Floats:
    return np.asarray(np.einsum("...i,...i->...", rows, rows))


def steady(values: Floats, digits: int = 8) -> Floats:
    """Without their last digits, so that rounding errors decide no tie."""
    fraction, exponent = np.frexp(values)
    return np.asarray(np.ldexp(fraction.round(digits), exponent))


def by_differences(rows: Floats, others: Floats, metric: Metric = "euclidean") -> Floats:
    """Exact, shape (rows, others): Manhattan distances, or else squared Euclidean ones."""
    from scipy.spatial.distance import cdist

    return cdist(rows, others, "cityblock" if metric == "manhattan" else "sqeuclidean")


def middle(matrix: Matrix) -> Floats:
    """A point among most of the rows, wherever the outliers are."""
    some = np.sort(matrix[:: len(matrix) // 64 + 1], axis=0)
    return np.asarray(some[len(some) // 2])


def as_targets(rows: Floats) -> Floats:
    """`as_probes(a) @ as_targets(b).T` is the squared distances between a and b."""
    targets = np.ones((len(rows), rows.shape[1] + 2), order="F")
    targets[:, :-2] = rows
    targets[:, -1] = squared_lengths(targets[:, :-2])
    return targets


def as_probes(rows: Floats) -> Floats:
    probes = np.empty((len(rows), rows.shape[1] + 2))
    probes[:, :-2], probes[:, -2], probes[:, -1] = -2 * rows, squared_lengths(rows), 1
    return probes


def product_error(columns: int, precision: type[np.floating] = np.float64) -> float:
    """A product's error at most, as a share of the two rows' squared lengths added."""
    return (columns + 6) * float(np.finfo(precision).eps)


@dataclass(frozen=True, eq=False)
class Distances:
    """Squared distances to a fixed set of rows, from points given relative to `origin`."""

    origin: Floats
    targets: Floats
    exact: bool  # by differences

    @classmethod
    def to(cls, matrix: Floats, exact: bool = False) -> Self:
        origin = middle(matrix)
        return cls(origin, as_targets(matrix - origin), exact)

    @property
    def rows(self) -> Floats:
        return self.targets[:, :-2]

    @property
    def errors(self) -> Floats:
        """How far off each row's squared distance to a point near it can be."""
        return 2 * product_error(self.rows.shape[1]) * self.targets[:, -1]

    def moments(self, weights: Floats) -> Floats:
        """Each row times its weight, and then the weight."""
        return self.targets[:, :-1] * weights[:, None]

    def squares(self, points: Floats, part: slice = EVERY, stretch: Floats | float = 1) -> Floats:
        """Shape (points, rows[part]), times a column `stretch`. Rounding can go below zero."""
        if self.exact:
            return by_differences(points, self.rows[part]) * stretch
        return (as_probes(points) * stretch) @ self.targets[part].T


@dataclass(frozen=True, eq=False)
class SparseDistances(Distances):
    """Enough for Lloyd's steps. The targets are a CSR array, which multiplies as any other does."""

    targets: Any

    @classmethod
    def of(cls, matrix: SparseMatrix) -> Self:
        from scipy.sparse import csr_array, hstack

        rows = csr_array(held(centred(matrix, origin := middle(matrix))))
        ends = csr_array(np.c_[np.ones(len(matrix)), (rows * rows).sum(axis=1)])
        return cls(origin, hstack([rows, ends], format="csr"), False)

    @cached_property
    def rows(self) -> Any:
        return SparseMatrix(self.targets[:, :-2])

    @property
    def errors(self) -> Floats:
        return np.asarray(2 * product_error(len(self.origin)) * self.targets[:, -1].toarray())

    def moments(self, weights: Floats) -> Any:
        return (self.targets[:, :-1] * weights[:, None]).tocsr()

    def squares(self, points: Floats, part: slice = EVERY, stretch: Floats | float = 1) -> Floats:
        if self.exact:
            return super().squares(points, part, stretch)
        whole = part in (EVERY, slice(0, self.targets.shape[0]))  # or slicing would copy it
        targets = self.targets if whole else self.targets[part]
        return np.ascontiguousarray((targets @ (as_probes(points) * stretch).T).T)


def squares_to_own(matrix: Matrix, centres: Matrix, groups: Ints) -> Floats:
    """Each row's squared distance to its group's centre, exactly."""
    squares = np.empty(len(matrix))
    if all(isinstance(each, SparseMatrix) and not each.steps for each in (matrix, centres)):
        for part in blocks(len(matrix), 16):
            apart: Any = held(subset(centres, groups[part])) - held(subset(matrix, part))
            squares[part] = apart.power(2).sum(axis=1)
        return squares
    for part in blocks(len(matrix), 4 * matrix.shape[1]):
        gaps = centres.take(groups[part], axis=0)
        gaps -= matrix[part]
        squares[part] = squared_lengths(gaps)
    return squares


def distances_to_own(
    matrix: Matrix, centres: Floats, groups: Ints, metric: Metric = "euclidean"
) -> Floats:
    """The same unsquared, or by Manhattan distance."""
    if metric != "manhattan":
        return np.sqrt(squares_to_own(matrix, centres, groups))
    found = np.empty(len(matrix))
    for part in blocks(len(matrix), 4 * matrix.shape[1]):
        gaps = centres.take(groups[part], axis=0)
        gaps -= matrix[part]
        found[part] = np.einsum("ij->i", np.abs(gaps, out=gaps))
    return found


def embed(matrix: M, metric: Metric) -> M:
    """Rows placed so that cosine or correlation distance is half their squared distance.

    A row with no direction (all zero, or flat) gets an axis of its own, the last: it is at 1 from
    every other row, and at 0 from its like.
    """
    if metric in ("euclidean", "manhattan"):
        return matrix
    return mapped(matrix, partial(_directions, metric=metric))


def _directions(matrix: Floats, metric: Metric) -> Floats:
    rows = matrix - matrix.mean(axis=1, keepdims=True) if metric == "correlation" else matrix
    lengths = np.linalg.norm(rows, axis=1)
    aimless = lengths <= 1e-12 * np.abs(matrix).max(axis=1)
    directions = rows / np.where(aimless, np.inf, lengths)[:, None]
    return np.column_stack([directions, aimless])


@cached
def gower(points: Points) -> tuple[Points, Floats]:
    """Points stretched so that Manhattan distance is Gower's, and the stretch of each column.

    That is the average over the table's columns of how far two rows differ: a number by its share
    of the column's range, and a category by 0 or 1.
    """
    ranges = points.cells.max(axis=0) - points.cells.min(axis=0)
    shares = 1 / len(ranges) if points.shares is None else points.shares
    stretch = shares / np.where(ranges > 0, ranges, np.inf)
    stretched = mapped(points.cells, partial(np.multiply, stretch))
    return replace(points, key=digest(points, "gower"), cells=stretched, shares=None), stretch


def principal_axes(centred: Floats, count: int) -> Floats:
    """The widest directions as unit rows, widest first. Those without any spread are left out.

    Time grows with the cube of the rows or the columns, whichever are fewer.
    """
    rows = centred / (np.abs(centred).max() or 1)
    tall = len(rows) >= rows.shape[1]
    variances, vectors = np.linalg.eigh(rows.T @ rows if tall else rows @ rows.T)
    kept = np.flatnonzero(variances > 1e-12 * variances[-1])[::-1][:count]
    axes = vectors[:, kept].T if tall else vectors[:, kept].T @ rows
    return np.asarray(axes / np.linalg.norm(axes, axis=1, keepdims=True))
