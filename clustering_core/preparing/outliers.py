"""Rows that stand alone, whichever way the rest are clustered."""

import numpy as np

from clustering_core.arrays import Flags, Floats
from clustering_core.cache import cached
from clustering_core.numerics import Ruler, blocks, by_differences, even_sample
from clustering_core.points import Points

OUTLIER = "Outlier, far from the other rows"  # the reason that a row set aside gets
NEIGHBOURS = 5
MEASURED_ROWS = 1_500
COMPARED_ROWS = 20_000


@cached
def outliers(points: Points) -> Flags:
    """True for a row with fewer than five others within reach (fewer in a tiny table).

    In a larger table than `COMPARED_ROWS`, the others are a sample of that size.
    """
    matrix, distinct = points.matrix, np.flatnonzero(points.first_of_kind)
    neighbours = min(NEIGHBOURS, len(distinct) // 10)
    alone = np.zeros(len(matrix), bool)
    if not neighbours:
        return alone
    reach = _reach(matrix[distinct[even_sample(len(distinct), MEASURED_ROWS)]], neighbours)
    compared = np.random.default_rng(0).permutation(even_sample(len(matrix), COMPARED_ROWS))
    lacking = np.full(len(matrix), neighbours)
    lacking[compared] += 1  # these will meet themselves
    ruler, suspects, start = Ruler.to(matrix[compared]), np.arange(len(matrix)), 0
    if np.quantile(ruler.errors, 0.999) > 1e-3 * reach**2:
        ruler = Ruler.to(matrix[compared], exact=True)
    # Most rows find their neighbours among the first few, and drop out.
    while len(suspects) and start < len(compared):
        some = slice(start, start + max(64, min(start, 2048)))
        for part in blocks(len(suspects), some.stop - start, "Looking for outliers"):
            rows = suspects[part]
            squares = ruler.squares(matrix[rows] - ruler.origin, some)
            lacking[rows] -= np.count_nonzero(squares <= reach**2, axis=1)
        suspects, start = suspects[lacking[suspects] > 0], some.stop
    alone[suspects] = True
    return alone


def outliers_note(points: Points) -> str:
    if len(points) <= COMPARED_ROWS:
        return ""
    return f"Outliers are judged against a sample of {COMPARED_ROWS:,} rows."


def _reach(rows: Floats, neighbours: int) -> float:
    """Well past the distance at which most rows have found their neighbours."""
    squares = np.sort(by_differences(rows, rows), axis=1)
    usual, wide = np.quantile(np.sqrt(squares[:, neighbours]), [0.5, 0.75])
    across = np.sqrt(np.median(squares[:, len(rows) // 2]))
    # On a grid of ratings the two are equal, and along one column both are tiny: hence the floors.
    return float(max(usual + 6 * (wide - usual), 1.6 * usual, 0.75 * across))
