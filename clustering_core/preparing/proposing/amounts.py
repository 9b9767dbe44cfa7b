"""Whether a column of numbers needs a log or a cap."""

import numpy as np

from clustering_core.arrays import Floats
from clustering_core.preparing import scaling

# Skew can't be told from chance in fewer rows.
_FEWEST_ROWS = 20


def is_skewed_amount(ascending: Floats) -> bool:
    """Mostly positive, with a long tail that is more than a few strays, which a log shortens."""
    if len(ascending) < _FEWEST_ROWS or ascending[len(ascending) // 10] < 0:
        return False
    sketch = ascending[np.linspace(0, len(ascending) - 1, min(len(ascending), 2000), dtype=int)]
    low, high = scaling.bulk(sketch)
    positive = sketch[sketch > 0]
    if scaling.is_flat(low, high) or high < 4 * positive[len(positive) // 2]:
        return False
    sketch = np.clip(sketch, max(low, 0.0), high)
    before = _skew(sketch)
    return before > 1 and abs(_skew(scaling.signed_log(sketch, scaling.log_unit(sketch)))) < before


def has_extremes(ascending: Floats, log: bool) -> bool:
    """Whether values beyond the limits hold over a tenth of the column's variance."""
    if log:
        ascending = scaling.signed_log(ascending, scaling.log_unit(ascending))
    limits = scaling.limits(ascending)
    if not limits or limits[0] <= ascending[0] <= ascending[-1] <= limits[1]:
        return False
    capped = scaling.mean_and_deviation(np.clip(ascending, *limits))[1]
    return (capped / scaling.mean_and_deviation(ascending)[1]) ** 2 < 0.9


def _skew(numbers: Floats) -> float:
    mean, deviation = scaling.mean_and_deviation(numbers)
    scores = (numbers - mean) / (deviation or 1.0)
    return float((scores * scores * scores).mean())
