"""Rows that take no part. Each is kept as its position in the table, with the reason."""

import math
from collections.abc import Sequence
from functools import reduce

import numpy as np
import pandas as pd

from clustering_core.arrays import Flags, Floats, Ints
from clustering_core.cache import cached
from clustering_core.numerics import Distances, blocks, by_differences, even_sample, with_copies
from clustering_core.points import Points
from clustering_core.preparing.location import placeless_rows
from clustering_core.preparing.preparation import Column, EmptyCells, Location
from clustering_core.preparing.scaling import median
from clustering_core.preparing.values import Values

FEWEST_RATINGS = 5  # that are all alike by more than chance
STRAIGHT_LINER = "Gave every rating the same answer"
OUTLIER = "Outlier, far from the other rows"  # the reason that a row set aside gets
NEIGHBOURS = 5
MEASURED_ROWS = 1_500
COMPARED_ROWS = 20_000


def incomplete_rows(
    values: Sequence[Values], empty_cells: EmptyCells, fewest: int = 0
) -> "pd.Series[str]":
    """The reason for each row that is too empty to use, by its position."""
    gaps = _gaps(values)
    if empty_cells == "leave_out":
        return reasons(np.flatnonzero(gaps), "Has an empty cell")
    if empty_cells == "estimate":
        few = len(values) - gaps < (fewest or fewest_answers(values))
        return reasons(np.flatnonzero(few), "Gave too few answers")
    return reasons(np.flatnonzero(gaps > len(values) // 2), "Over half of its features are empty")


def fewest_answers(values: Sequence[Values], weights: Floats | None = None) -> int:
    """Half of what is usual: a survey may put only some of its questions to each person."""
    given = with_copies((len(values) - _gaps(values)).astype(float), weights)
    return math.ceil(median(given[given > 0]) / 2) if given.any() else 1


def _gaps(values: Sequence[Values]) -> Ints:
    gaps = np.zeros(len(values[0].numbers), np.int32)
    for column in values:
        if column.empty:
            gaps += np.isnan(column.numbers)
    return gaps


def degrees_of(location: Location, columns: Sequence[Column], values: Sequence[Values]) -> Floats:
    """Shape (rows, 2): the latitudes and longitudes among these values."""
    numbers = {column.name: cells.numbers for column, cells in zip(columns, values, strict=True)}
    return np.column_stack([numbers[name] for name in location.columns])


def straight_liners(
    columns: Sequence[Column], values: Sequence[Values], location: Location | None = None
) -> Ints:
    """The rows whose ratings are all the same, by position."""
    placed = location.columns if location else ()
    pairs = (pair for pair in zip(columns, values, strict=True) if pair[0].name not in placed)
    ratings = [cells for column, cells in pairs if column.treat_as in ("number", "ordered")]
    if not ratings:
        return np.empty(0, np.intp)
    low, high = (reduce(end, (cells.numbers for cells in ratings)) for end in (np.fmin, np.fmax))
    return np.flatnonzero((low == high) & (len(ratings) - _gaps(ratings) >= FEWEST_RATINGS))


def rows_kept(total: int, left_out: "pd.Series[str]") -> Ints:
    return np.delete(np.arange(total), left_out.index) if len(left_out) else np.arange(total)


def reasons(rows: Ints, reason: str) -> "pd.Series[str]":
    return pd.Series(reason, rows, dtype="str")


def unplaced_rows(
    location: Location | None, columns: Sequence[Column], values: Sequence[Values]
) -> "pd.Series[str]":
    if location is None:
        return reasons(np.empty(0, np.intp), "")
    return placeless_rows(location, *degrees_of(location, columns, values).T)


def first_reasons(*found: "pd.Series[str]") -> "pd.Series[str]":
    """The rows of all of these. One that is in several keeps its first reason."""
    joined = pd.concat(found)
    return joined[~joined.index.duplicated()].sort_index()


@cached
def outliers(points: Points) -> Flags:
    """True for a row with fewer than five others within reach (fewer in a tiny table).

    In a larger table than `COMPARED_ROWS`, the others are a sample of that size.
    """
    matrix, distinct = points.cells, np.flatnonzero(points.first_of_kind)
    neighbours = min(NEIGHBOURS, len(distinct) // 10)
    alone = np.zeros(len(matrix), bool)
    if not neighbours:
        return alone
    reach = _reach(matrix[distinct[even_sample(len(distinct), MEASURED_ROWS)]], neighbours)
    compared = np.random.default_rng(0).permutation(even_sample(len(matrix), COMPARED_ROWS))
    lacking = np.full(len(matrix), neighbours)
    lacking[compared] += 1  # these will meet themselves
    distances, suspects, start = Distances.to(matrix[compared]), np.arange(len(matrix)), 0
    if np.quantile(distances.errors, 0.999) > 1e-3 * reach**2:
        distances = Distances.to(matrix[compared], exact=True)
    # Most rows find their neighbours among the first few, and drop out.
    while len(suspects) and start < len(compared):
        some = slice(start, start + max(64, min(start, 2048)))
        for part in blocks(len(suspects), some.stop - start, "Looking for outliers"):
            rows = suspects[part]
            squares = distances.squares(matrix[rows] - distances.origin, some)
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
