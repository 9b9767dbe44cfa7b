"""The rows that the checks look at."""

import numpy as np

from clustering_core.arrays import Ints
from clustering_core.numerics import by_differences
from clustering_core.preparing import Features
from clustering_core.validating.grain import encoded, spans

HANDFUL = 8  # fewer rows than this can't show whether they are a group
_ROOMY = 50  # with this many possible rows for each one seen, equal rows are no coincidence
_ROWS_FOR_LEVELS = 2000


def witnesses(features: Features) -> Ints:
    """The matrix rows that count as evidence: all but the copies that chance can't explain.

    Where the columns allow few combinations, equal rows are different people who answered alike.
    So they are where one row is far more common than is usual in the table, such as all zeros.
    """
    points = features.points
    starts = np.flatnonzero(points.first_of_kind)
    if len(starts) == len(points):
        return starts
    some = encoded(features, starts[:_ROWS_FOR_LEVELS])
    levels = [len(np.unique(some[:, span], axis=0)) for span in spans(features)]
    if np.log(levels).sum() < np.log(_ROOMY * len(starts)):
        return np.arange(len(points))
    copies = np.diff(starts, append=len(points))
    relative = copies // np.median(copies)
    counted = np.where(relative >= HANDFUL, relative, 1)
    return np.flatnonzero(
        np.arange(len(points)) < np.repeat(starts + counted, copies)  # the first of each kind
    )


def some_of(rows: Ints, most: int, random: np.random.Generator) -> Ints:
    """An even sample, in the same order, so that equal rows stay side by side."""
    return rows if len(rows) <= most else np.sort(random.choice(rows, most, replace=False))


def around(features: Features, rows: Ints, cluster: Ints, count: int) -> Ints:
    """The `count` of `rows` that are nearest to the centre of the rows `cluster`."""
    matrix = features.points.matrix
    squares = by_differences(np.median(matrix[cluster], axis=0)[None], matrix)[0, rows]
    # Ties are all kept: taking some would make a thin patch that isn't there.
    last = min(count, len(rows)) - 1
    return np.asarray(rows[squares <= np.partition(squares, last)[last]])
