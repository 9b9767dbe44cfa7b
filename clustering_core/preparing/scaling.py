"""Centres, spreads, logs and caps, safe from 1e-300 to 1e300. Nothing here may overflow."""

import math

import numpy as np

from clustering_core.arrays import Floats
from clustering_core.numerics import with_copies
from clustering_core.preparing.preparation import Scaling

# Values this close, relative to their size, differ only by rounding: 0.3 and 0.1 + 0.2.
ROUNDING = 4 * float(np.finfo(float).eps)
# Skew can't be told from chance in fewer rows.
_FEWEST_ROWS = 20


def is_flat(low: float, high: float) -> bool:
    return high - low <= ROUNDING * max(abs(low), abs(high))


def median(numbers: Floats) -> float:
    """Several times quicker than `np.median`, which selects two ranks at once."""
    middle = len(numbers) // 2
    parted = np.partition(numbers, middle)
    lower = parted[middle] if len(numbers) % 2 else parted[:middle].max()
    return float(lower + parted[middle]) / 2


def mean_and_deviation(numbers: Floats, weights: Floats | None = None) -> tuple[float, float]:
    size = max(-float(numbers.min()), float(numbers.max()))
    if size and not 1e-100 < size < 1e100:  # the squares would leave the range of floats
        mean, deviation = mean_and_deviation(numbers / size, weights)
        return mean * size, deviation * size
    mean = float(np.average(numbers, weights=weights))
    squares = numbers - mean
    return mean, math.sqrt(np.average(np.square(squares, out=squares), weights=weights))


def centre_and_spread(
    numbers: Floats, scaling: Scaling, weights: Floats | None = None
) -> tuple[float, float | None]:
    """What to subtract and divide by. A column that does not vary has no spread."""
    low, high = float(numbers.min()), float(numbers.max())
    if is_flat(low, high):
        return (0.0 if scaling == "none" else low), None
    if scaling == "none":
        return 0.0, 1.0
    if scaling == "minmax":
        return low, high - low
    if scaling == "standard":
        return mean_and_deviation(numbers, weights)
    ascending = np.sort(with_copies(numbers, weights))
    lower, middle, upper = map(float, np.quantile(ascending, [0.25, 0.5, 0.75]))
    # When the middle half is one value, dividing by 1 would let the column's unit decide.
    flat = is_flat(lower, upper)
    return middle, mean_and_deviation(numbers, weights)[1] if flat else upper - lower


def log_unit(numbers: Floats) -> float:
    """A small amount for this column, so that cents and thousands give the same log."""
    sizes = np.abs(numbers[numbers != 0])
    return float(np.partition(sizes, len(sizes) // 10)[len(sizes) // 10]) if len(sizes) else 1.0


def signed_log(numbers: Floats, unit: float) -> Floats:
    """log(1 + |x| / unit) with the sign of x: zero stays zero and a refund stays below it."""
    logs = np.abs(numbers)
    logs += unit
    np.log(logs, out=logs)
    logs -= np.log(unit)
    return np.copysign(logs, numbers, out=logs)


def bulk(ascending: Floats) -> tuple[float, float]:
    """The range without 2% of the values at each end, or without a few in a small table."""
    ends = min(max(4, len(ascending) // 50), len(ascending) // 10)
    return float(ascending[ends]), float(ascending[-1 - ends])


def limits(ascending: Floats) -> tuple[float, float] | None:
    """A value is extreme when it is further from the bulk than the bulk is wide."""
    low, high = bulk(ascending)
    return None if is_flat(low, high) else (low - (high - low), high + (high - low))


def shapes(block: Floats, scaling: Scaling) -> Floats:
    """Scale each row on its own. `block` is (columns, rows); an empty cell gets the row's mean."""
    known = ~np.isnan(block)
    block = np.where(known, block, 0.0)
    size = np.abs(block).max(axis=0)
    block /= np.where(size > 0, size, 1.0)
    block = np.where(known, block - block.sum(axis=0) / np.maximum(known.sum(axis=0), 1), 0.0)
    low, high = block.min(axis=0), block.max(axis=0)
    flat = high - low <= ROUNDING
    if scaling == "minmax":
        block = (block - low) / np.where(flat, 1.0, high - low)
    else:
        block /= np.where(flat, 1.0, block.std(axis=0))
    block[:, flat] = 0.5 if scaling == "minmax" else 0.0
    return block.round(12)  # so that a row and its multiples come out equal


def is_skewed_amount(ascending: Floats) -> bool:
    """Mostly positive, with a long tail that is more than a few strays, which a log shortens."""
    if len(ascending) < _FEWEST_ROWS or ascending[len(ascending) // 10] < 0:
        return False
    sketch = ascending[np.linspace(0, len(ascending) - 1, min(len(ascending), 2000), dtype=int)]
    low, high = bulk(sketch)
    positive = sketch[sketch > 0]
    if is_flat(low, high) or high < 4 * positive[len(positive) // 2]:
        return False
    sketch = np.clip(sketch, max(low, 0.0), high)
    before = _skew(sketch)
    return before > 1 and abs(_skew(signed_log(sketch, log_unit(sketch)))) < before


def has_extremes(ascending: Floats, log: bool) -> bool:
    """Whether values beyond the limits hold over a tenth of the column's variance."""
    if log:
        ascending = signed_log(ascending, log_unit(ascending))
    bounds = limits(ascending)
    if not bounds or bounds[0] <= ascending[0] <= ascending[-1] <= bounds[1]:
        return False
    capped = mean_and_deviation(np.clip(ascending, *bounds))[1]
    return (capped / mean_and_deviation(ascending)[1]) ** 2 < 0.9


def _skew(numbers: Floats) -> float:
    mean, deviation = mean_and_deviation(numbers)
    scores = (numbers - mean) / (deviation or 1.0)
    return float((scores * scores * scores).mean())
