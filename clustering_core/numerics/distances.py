"""Distances between rows.

A matrix product gives squared distances several times faster than differences do, but its error
grows with the rows' distance from the origin. So every use of one here moves the origin into the
data, bounds the error, and turns to differences where the bound is too wide.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from clustering_core import progress
from clustering_core.arrays import Flags, Floats, Ints

Metric = Literal["euclidean", "manhattan", "cosine", "correlation"]

BLOCK = 2**17  # distances held at a time: few enough to stay in the processor's cache
EVERY = slice(None)
FEW_ANCHORS = 255  # counted in a byte
MARGIN = 1 + 1e-9  # on a radius: a row exactly that far away is inside, whatever the rounding


def blocks(count: int, width: int, task: str | None = None, least: int = 16) -> Iterator[slice]:
    """Slices of `count` rows that each make `width` numbers, with progress on `task`."""
    step = max(BLOCK // width, least)
    for start in range(0, count, step):
        if task:
            progress.report(task, start / count)
        yield slice(start, min(start + step, count))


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


def middle(matrix: Floats) -> Floats:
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
    probes = np.ones((len(rows), rows.shape[1] + 2))
    probes[:, :-2], probes[:, -2] = -2 * rows, squared_lengths(rows)
    return probes


def blur(columns: int, precision: type[np.floating] = np.float64) -> float:
    """A product's error at most, as a share of the two rows' squared lengths added."""
    return (columns + 6) * float(np.finfo(precision).eps)


@dataclass(frozen=True, eq=False)
class Ruler:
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
        return 2 * blur(self.rows.shape[1]) * self.targets[:, -1]

    def squares(self, points: Floats, part: slice = EVERY, stretch: Floats | float = 1) -> Floats:
        """Shape (points, rows[part]), times a column `stretch`. Rounding can go below zero."""
        if self.exact:
            return by_differences(points, self.rows[part]) * stretch
        return (as_probes(points) * stretch) @ self.targets[part].T


def nearest(rows: Floats, anchors: Floats, metric: Metric = "euclidean") -> Ints:
    """Each row's nearest anchor, exactly; of equally near ones, the first."""
    found = np.zeros(len(rows), np.intp)
    if len(anchors) == 1:
        return found
    # Squared distances less a term that is the same for every anchor, so rows need no centring.
    origin = middle(anchors)
    arms = anchors - origin
    pulls, offsets = np.asfortranarray(-2 * arms), squared_lengths(arms) + 2 * arms @ origin
    error = 8 * blur(rows.shape[1]) * np.abs(arms).sum(axis=1).max()
    extent = np.abs(anchors).max()
    pick = _lowest_of_many if len(anchors) > FEW_ANCHORS else _lowest_of_few
    least = 16 if len(anchors) > FEW_ANCHORS else 256
    for part in blocks(len(rows), len(anchors) + rows.shape[1], "Labelling the rows", least):
        block, chosen = rows[part], found[part]
        doubtful = np.ones(len(block), bool)
        if metric != "manhattan":
            slack = error * max(extent, block.max(), -block.min())
            chosen[:], doubtful = pick(block, pulls, offsets, slack)
        if doubtful.any():
            chosen[doubtful] = by_differences(block[doubtful], anchors, metric).argmin(axis=1)
    return found


def _lowest_of_few(
    rows: Floats, pulls: Floats, offsets: Floats, slack: float
) -> tuple[Ints, Flags]:
    """Each row's anchor of lowest score, and whether another is within `slack` of it."""
    scores = pulls @ rows.T
    scores += offsets[:, None]
    close = scores <= scores.min(axis=0) + slack
    places = np.arange(len(pulls), dtype=np.uint8)[:, None]
    return (close * places).max(axis=0), close.sum(axis=0, dtype=np.uint8) != 1


def _lowest_of_many(
    rows: Floats, pulls: Floats, offsets: Floats, slack: float
) -> tuple[Ints, Flags]:
    """The same with the scores the other way round, since NumPy is quick along the longer side."""
    scores = rows @ pulls.T
    scores += offsets
    best = np.arange(len(rows)), scores.argmin(axis=1)
    least, scores[best] = scores[best], np.inf
    return best[1], scores.min(axis=1) <= least + slack


def squares_to_own(matrix: Floats, centres: Floats, groups: Ints) -> Floats:
    """Each row's squared distance to its group's centre, exactly."""
    squares = np.empty(len(matrix))
    for part in blocks(len(matrix), 4 * matrix.shape[1]):
        gaps = centres.take(groups[part], axis=0)
        gaps -= matrix[part]
        squares[part] = squared_lengths(gaps)
    return squares


def embed(matrix: Floats, metric: Metric) -> Floats:
    """Rows placed so that cosine or correlation distance is half their squared distance.

    A row with no direction (all zero, or flat) gets an axis of its own, the last: it is at 1 from
    every other row, and at 0 from its like.
    """
    if metric in ("euclidean", "manhattan"):
        return matrix
    rows = matrix - matrix.mean(axis=1, keepdims=True) if metric == "correlation" else matrix
    lengths = np.linalg.norm(rows, axis=1)
    aimless = lengths <= 1e-12 * np.abs(matrix).max(axis=1)
    directions = rows / np.where(aimless, np.inf, lengths)[:, None]
    return np.column_stack([directions, aimless])
