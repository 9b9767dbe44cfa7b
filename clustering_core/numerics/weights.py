"""Row weights: their unit, and the rows that stand for weighted ones where copies are needed."""

import numpy as np

from clustering_core.arrays import Flags, Floats, Ints
from clustering_core.numerics.distances import even_sample, steady
from clustering_core.points import Points

MOST_COPIES = 5_000_000
COMMON = 0.01  # of the rows: a rarer lightest weight divides the others only by rounding
LIGHTEST = 1e-9  # of a row: any less would be lost in a sum


def as_counts(weights: Floats) -> tuple[Floats, float]:
    """How many rows each counts as, and the weight that counts as one. All are above 0.

    Whole multiples of the lightest are that many copies. Otherwise the average row counts as one.
    Either way, multiplying them all by some number changes no count.
    """
    relative = weights / weights.max()
    mean = float(relative.mean())
    relative = np.maximum(relative, LIGHTEST * mean)
    copies = (relative / relative.min()).round()
    whole = np.allclose(relative / relative.min(), copies, rtol=0, atol=1e-6)
    if whole and copies.sum() <= MOST_COPIES and np.mean(copies == 1) >= COMMON:
        return copies, float(weights.min())
    return steady(relative / mean, 12), mean * float(weights.max())


def repeated(weights: Floats) -> Ints:
    """Each position as often as it counts. Fractions carry over, so no stretch is a row out.

    Rows that count as under one on average are scaled up to that, or most would be lost.
    """
    if len(weights) and (mean := weights.mean()) < 1:
        weights = weights / mean
    ends = np.floor(weights.cumsum() + 0.5 + 1e-6).astype(np.intp)
    return np.repeat(np.arange(len(weights)), np.diff(ends, prepend=0))


def with_copies(numbers: Floats, weights: Floats | None) -> Floats:
    """Numbers whose plain quantiles are the weighted ones. None is NaN."""
    if weights is None:
        return numbers
    order = np.argsort(numbers)  # equal numbers get as many copies in any order
    return numbers[order[repeated(weights[order])]]


def fair_sample(points: Points, size: int) -> Ints:
    """Up to `size` matrix rows that need no weights. A heavy row may come more than once."""
    if points.weights is None:
        return even_sample(len(points), size)
    rows = repeated(points.weights)
    return rows[even_sample(len(rows), size)]


def taken(weights: Floats | None, rows: Ints | slice | Flags) -> Floats | None:
    """Those of some rows, if there are any."""
    return None if weights is None else weights[rows]


def weighed(values: Floats, weights: Floats | None) -> Floats:
    """Each row's value times its weight, ready to be summed."""
    return values if weights is None else values * weights
