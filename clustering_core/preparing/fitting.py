"""Learn a preparation's numbers from a table, then apply them to it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from clustering_core.arrays import Floats, Ints
from clustering_core.cache import cached, digest
from clustering_core.points import Points
from clustering_core.preparing import scaling
from clustering_core.preparing.fitted import (
    Categories,
    Fitted,
    Measure,
    Projection,
    incomplete_rows,
    rows_kept,
    with_extreme_rows,
)
from clustering_core.preparing.ordering import regrouping, value_order
from clustering_core.preparing.preparation import Column, Preparation
from clustering_core.preparing.values import Values, values_of
from clustering_core.problems import Problem
from clustering_core.reading import Table
from clustering_core.wording import count, quote

RARE_SHARE = 0.01
MOST_LEVELS = 40
MOST_CELLS = 150_000_000


@dataclass(frozen=True)
class Tally:
    """What happened to one column's cells."""

    filled: int
    coded: int
    infinite: int
    capped: int
    unlisted: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Outcome:
    points: Points
    rows: Ints
    left_out: "pd.Series[str]"
    fitted: Fitted
    tallies: Mapping[str, Tally]
    flat_rows: int


@cached
def fit_and_apply(table: Table, preparation: Preparation) -> Outcome:
    """For a preparation that lists clustered columns only. Time and memory are linear in cells."""
    whole = [values_of(table, column) for column in preparation.columns]
    left_out = incomplete_rows(whole, preparation.empty_cells)
    # Sums round differently in another order, so the rows are ordered before anything is summed.
    rows = _without(value_order([column.numbers for column in whole]), left_out, table)
    values = _take(whole, rows, preparation)

    shaped = {name for block in preparation.by_shape for name in block}
    columns = [
        Measure(column=column) if column.name in shaped else _bounded(column, cells, preparation)
        for column, cells in zip(preparation.columns, values, strict=True)
    ]
    if preparation.extremes == "set_aside":
        left_out = with_extreme_rows(left_out, columns, whole)
        rows = _without(rows, left_out, table)
        values = _take(whole, rows, preparation)
    fitted = Fitted(
        columns=tuple(
            _finished(measure, cells, preparation, measure.column.name in shaped)
            for measure, cells in zip(columns, values, strict=True)
        ),
        scaling=preparation.scaling,
        empty_cells=preparation.empty_cells,
        extremes=preparation.extremes,
        by_shape=preparation.by_shape,
    )
    _check_size(len(rows), len(fitted.names))
    matrix = fitted.encode(values)
    _check_distances(matrix, fitted)
    flat_rows = _flat_rows(matrix, fitted)
    matrix, rows = _regrouped(matrix, rows)
    if (matrix[0] == matrix[-1]).all() or not any(column.spread for column in fitted.columns):
        raise Problem(
            "identical_rows",
            "The rows are all alike in the columns to cluster on, so there is nothing to group. "
            "Choose columns whose values differ.",
        )
    if preparation.variance_kept:
        projection = _principal_components(matrix, preparation.variance_kept)
        fitted = fitted.changed(projection=projection)
        matrix, rows = _regrouped(projection.apply(matrix), rows)
    matrix.flags.writeable = False
    tallies = {f.column.name: _tally(f, v) for f, v in zip(fitted.columns, values, strict=True)}
    points = Points(digest(table, preparation), matrix)
    return Outcome(points, rows, left_out, fitted, tallies, flat_rows)


def _without(rows: Ints, left_out: "pd.Series[str]", table: Table) -> Ints:
    if len(left_out):
        rows = rows[np.isin(rows, rows_kept(len(table.frame), left_out), kind="table")]
    if len(rows) < 2:
        raise Problem(
            "too_many_left_out",
            f"{len(left_out):,} of {count(len(table.frame), 'row')} would be left out "
            f"({left_out.iloc[0].lower()}), which leaves too few to group. "
            "Cluster on fuller columns, or fill the empty cells.",
        )
    return rows


def _take(whole: Sequence[Values], rows: Ints, preparation: Preparation) -> list[Values]:
    values = [column.take(rows) for column in whole]
    for column, cells in zip(preparation.columns, values, strict=True):
        if not len(cells.present):
            raise Problem(
                "empty_column",
                f"{quote(column.name)} has no values to cluster on. Leave that column out.",
            )
    return values


def _bounded(column: Column, values: Values, preparation: Preparation) -> Measure:
    """The log and the limits, which decide what rows the rest is learnt from."""
    logs = column.log and column.treat_as in ("number", "date")
    measure = Measure(column=column, log_unit=scaling.log_unit(values.present) if logs else None)
    if preparation.extremes == "keep" or column.treat_as not in ("number", "date"):
        return measure
    return measure.changed(limits=scaling.limits(np.sort(measure.logged(values.present))))


def _finished(
    measure: Measure, values: Values, preparation: Preparation, shaped: bool
) -> Measure | Categories:
    column = measure.column
    if column.treat_as == "categories":
        return _categories(column, values, preparation)
    fill: float | None = None
    # No date and no answer is zero, so those get the median.
    if preparation.empty_cells == "zero" and column.treat_as in ("number", "yes_no"):
        fill = 0.0
    if shaped:
        return measure.changed(fill=fill)
    present = measure.unscaled(Values(values.present))
    if preparation.empty_cells == "mean":
        fill = scaling.mean_and_deviation(present)[0]
    elif fill is None:
        fill = scaling.median(present)
    filled = measure.changed(fill=fill).unscaled(values) if values.empty else present
    centre, spread = scaling.centre_and_spread(filled, preparation.scaling)
    return measure.changed(fill=fill, centre=centre, spread=spread)


def _categories(column: Column, values: Values, preparation: Preparation) -> Categories:
    counts = np.bincount(values.present.astype(np.intp))
    commonest = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    rows = len(values.numbers)
    least = max(RARE_SHARE * rows, 2 if rows >= MOST_LEVELS else 1)
    kept = max(1, min(int(np.count_nonzero(counts >= least)), MOST_LEVELS))
    if kept == len(commonest) - 1:  # a pool of one level is that level
        kept += 1
    levels = tuple(values.levels[at] for at in commonest)
    fitted = Categories(column=column, levels=levels[:kept], pooled=levels[kept:])
    shares = np.bincount(fitted.places(values)) / rows
    if len(shares) == 1:
        return fitted.changed(spread=None)
    if preparation.scaling in ("minmax", "none"):  # two different levels are 1 apart
        return fitted.changed(spread=math.sqrt(2))
    # All levels together get the variance of one z-scored column.
    return fitted.changed(spread=math.sqrt(np.sum(shares * (1 - shares))))


def _regrouped(matrix: Floats, rows: Ints) -> tuple[Floats, Ints]:
    order = regrouping(matrix)
    return (matrix, rows) if order is None else (matrix.take(order, axis=0), rows[order])


def _principal_components(matrix: Floats, share: float) -> Projection:
    from sklearn.decomposition import PCA

    tall = len(matrix) > matrix.shape[1]
    centre = matrix.mean(axis=0)  # first, as a covariance loses values near 1e9
    pca = PCA(share, svd_solver="covariance_eigh" if tall else "full").fit(matrix - centre)
    kept = float(pca.explained_variance_ratio_.sum())
    return Projection(centre=centre.tolist(), axes=pca.components_.tolist(), variance_kept=kept)


def _check_size(rows: int, width: int) -> None:
    if rows * width > MOST_CELLS:
        raise Problem(
            "too_many_categories",
            f"With a column for every category, these {count(rows, 'row')} would be {width:,} "
            "columns wide, which is too much for memory. Cluster on fewer columns of categories.",
        )


def _check_distances(matrix: Floats, fitted: Fitted) -> None:
    """Squared distances, and their sums, must stay within the range of floats."""
    size = max(-matrix.min(), matrix.max())
    if size > 1e100 or 0 < size < 1e-100:
        name = fitted.sources[int(np.abs(matrix).max(axis=0).argmax())].name
        raise Problem(
            "out_of_range",
            f"The values of {quote(name)} are too {'large' if size > 1 else 'small'} to measure "
            "distances with. Use z-score scaling, or leave that column out.",
        )


def _flat_rows(matrix: Floats, fitted: Fitted) -> int:
    """Rows that have no shape in some block."""
    flat = np.zeros(len(matrix), bool)
    for block in map(set, fitted.by_shape):
        weights = {at: c.weight for at, c in enumerate(fitted.sources) if c.name in block}
        shape = matrix[:, list(weights)] / np.sqrt(list(weights.values()))
        flat |= np.ptp(shape, axis=1) < 1e-9
    return int(np.count_nonzero(flat))


def _tally(fitted: Measure | Categories, values: Values) -> Tally:
    filled = len(values.numbers) - len(values.present)
    capped = 0
    if isinstance(fitted, Measure) and fitted.limits:
        capped = int(np.count_nonzero(fitted.is_extreme(values.numbers)))
    return Tally(filled, values.coded, values.infinite, capped, values.unlisted)
