"""Fitting a preparation to a table: which rows take part, and the points they become."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from clustering_core.arrays import (
    Floats,
    Ints,
    M,
    Matrix,
    largest,
    mapped,
    subset,
)
from clustering_core.cache import cached, digest
from clustering_core.numerics import (
    as_counts,
    globe,
    taken,
    with_copies,
)
from clustering_core.points import Points
from clustering_core.preparing.left_out import (
    OUTLIER,
    STRAIGHT_LINER,
    degrees_of,
    fewest_answers,
    first_reasons,
    incomplete_rows,
    outliers,
    reasons,
    rows_kept,
    straight_liners,
    unplaced_rows,
)
from clustering_core.preparing.location import PLACELESS
from clustering_core.preparing.preparation import Column, Location, Preparation
from clustering_core.preparing.scaling import (
    centre_and_spread,
    limits,
    log_unit,
    mean_and_deviation,
    median,
)
from clustering_core.preparing.transform import (
    MOST_LEVELS,
    Categories,
    Fitted,
    Measure,
    Sphere,
    beyond_limits,
    principal_components,
)
from clustering_core.preparing.values import Values, regrouping, value_order, values_of
from clustering_core.preparing.weights import WEIGHTLESS, weightless_rows, weights_of
from clustering_core.problems import Problem
from clustering_core.reading import Table
from clustering_core.wording import count, quote

MOST_CELLS = 150_000_000
RARE_SHARE = 0.01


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
    extreme: int  # of those rows, how many were set aside for an extreme value
    outlying: int  # and how many as outliers
    fitted: Fitted
    tallies: Mapping[str, Tally]
    flat_rows: int
    straight: int  # straight-liners, set aside or not; 0 unless rows go by their other answers


@cached
def fit_and_apply(table: Table, preparation: Preparation) -> Outcome:
    """For a preparation that is `for_matrix`. Time and memory are linear in cells."""
    whole = [values_of(table, column) for column in preparation.features]
    given = weights_of(table, preparation)
    extreme = outlying = 0
    by_answers = preparation.empty_cells == "estimate"
    fewest = _fewest_answers(whole, given) if by_answers else 0
    left_out = incomplete_rows(whole, preparation.empty_cells, fewest)
    left_out = first_reasons(
        unplaced_rows(preparation.location, preparation.features, whole), left_out
    )
    if given is not None:
        left_out = first_reasons(weightless_rows(given), left_out)
    straight: Ints = np.empty(0, np.intp)
    if by_answers or preparation.no_straight_liners:
        straight = straight_liners(preparation.features, whole, preparation.location)
        straight = np.setdiff1d(straight, left_out.index)
    if rounds := preparation.outlier_rounds:
        before = fit_and_apply(table, preparation.changed(outlier_rounds=rounds - 1))
        alone = reasons(before.rows[outliers(before.points)], OUTLIER)
        left_out = first_reasons(before.left_out, alone)
        extreme, outlying = before.extreme, before.outlying + len(alone)
    elif preparation.no_straight_liners:
        left_out = first_reasons(left_out, reasons(straight, STRAIGHT_LINER))
    # Sums round differently in another order, so the rows are ordered before anything is summed.
    rows = _without(value_order([column.numbers for column in whole], given), left_out, table)
    values = _take(whole, rows, preparation, given)

    columns = _bounds(values, preparation)
    if preparation.extremes == "set_aside":
        earlier, left_out = len(left_out), first_reasons(left_out, *beyond_limits(columns, whole))
        extreme += len(left_out) - earlier
        rows = _without(rows, left_out, table)
        values = _take(whole, rows, preparation, given)
    fitted = Fitted(
        columns=tuple(
            _fit_scale(measure, cells, preparation)
            for measure, cells in zip(columns, values, strict=True)
        ),
        scaling=preparation.scaling,
        empty_cells=preparation.empty_cells,
        extremes=preparation.extremes,
        by_shape=preparation.by_shape,
        fewest_answers=fewest,
        no_straight_liners=preparation.no_straight_liners,
    )
    _check_size(len(rows), len(fitted.names))
    if preparation.location:
        fitted = fitted.changed(sphere=_sphere(preparation.location, fitted, values))
    if by_answers:
        fitted = fitted.with_factors(values)
    matrix = fitted.cells(values)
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
        projection = principal_components(matrix, preparation.variance_kept, _counts(given, rows))
        fitted = fitted.changed(projection=projection)
        matrix, rows = _regrouped(projection.apply(matrix), rows)
    if isinstance(matrix, np.ndarray):
        matrix.flags.writeable = False
    tallies = {f.column.name: _tally(f, v) for f, v in zip(fitted.columns, values, strict=True)}
    points = Points(digest(table, preparation), matrix, _shares(matrix, fitted))
    if fitted.sphere and not fitted.projection:
        radius = fitted.sphere.radius if preparation.distance_unit else None
        points = replace(points, place=tuple(fitted.place), radius=radius)
    if given is not None:
        weights, unit = as_counts(given[rows])
        points = replace(points, weights=weights, unit=unit)
    return Outcome(
        points, rows, left_out, extreme, outlying, fitted, tallies, flat_rows, len(straight)
    )


def _sphere(location: Location, fitted: Fitted, values: Sequence[Values]) -> Sphere:
    """Beside other columns, it is of the size that gives it its share of the variance."""
    degrees = degrees_of(location, [each.column for each in fitted.columns], values)
    weights = values[0].weights
    middle = globe.to_degrees(np.average(globe.directions(degrees), 0, weights)[None])[0]
    sphere = Sphere(location=location, origin=(round(middle[0]), round(middle[1])), radius=1)
    if len(values) == 2:
        return sphere.changed(radius=globe.EARTH_RADIUS[location.unit])
    fitted = fitted.changed(sphere=sphere)
    variances = np.zeros(len(fitted.sources))
    cells = fitted.cells(values)
    for at in range(len(variances)):
        if (known := np.isfinite(column := cells[:, at])).any():
            variances[at] = min(mean_and_deviation(column[known], taken(weights, known))[1], 1e99)
    variances **= 2
    own, others = variances[fitted.place].sum(), np.delete(variances, fitted.place).sum() or 1
    odds = location.balance / (1 - location.balance)
    radius = float(np.sqrt(odds * others / own)) if own > 1e-24 else 1.0
    return sphere.changed(radius=radius, drop=radius)


def extreme_rows(whole: Sequence[Values], preparation: Preparation) -> int:
    """How many more rows would be left out if extreme rows were set aside."""
    left_out = incomplete_rows(whole, preparation.empty_cells)
    rows = rows_kept(len(whole[0].numbers), left_out)
    strict = preparation.changed(extremes="set_aside")
    columns = _bounds([column.take(rows) for column in whole], strict)
    return len(first_reasons(left_out, *beyond_limits(columns, whole))) - len(left_out)


def _counts(given: Floats | None, rows: Ints) -> Floats | None:
    return None if given is None else as_counts(given[rows])[0]


def _fewest_answers(whole: Sequence[Values], given: Floats | None) -> int:
    if given is None or not len(rows := np.flatnonzero(given > 0)):
        return fewest_answers(whole)
    return fewest_answers([column.take(rows) for column in whole], _counts(given, rows))


def _bounds(values: Sequence[Values], preparation: Preparation) -> list[Measure]:
    pairs = zip(preparation.features, values, strict=True)
    return [_fit_bounds(column, cells, preparation) for column, cells in pairs]


def _without(rows: Ints, left_out: "pd.Series[str]", table: Table) -> Ints:
    if len(left_out):
        rows = rows[np.isin(rows, rows_kept(len(table.frame), left_out), kind="table")]
    if len(rows) < 2:
        raise Problem(
            "too_many_left_out",
            f"{len(left_out):,} of {count(len(table.frame), 'row')} would be left out "
            f"({left_out.iloc[0].lower()}), which leaves too few to group. "
            + (
                "Choose another weight, or none."
                if left_out.iloc[0] in WEIGHTLESS
                else "A location takes a latitude and a longitude in degrees, in that order."
                if left_out.iloc[0] in PLACELESS
                else "Cluster on fuller columns, or fill the empty cells."
            ),
        )
    return rows


def _take(
    whole: Sequence[Values], rows: Ints, preparation: Preparation, given: Floats | None
) -> list[Values]:
    weights = _counts(given, rows)
    values = [column.take(rows, weights) for column in whole]
    for column, cells in zip(preparation.features, values, strict=True):
        if not len(cells.present):
            raise Problem(
                "empty_column",
                f"{quote(column.name)} has no values to cluster on. Leave that column out.",
            )
    return values


def _regrouped(matrix: M, rows: Ints) -> tuple[M, Ints]:
    order = regrouping(matrix)
    return (matrix, rows) if order is None else (subset(matrix, order), rows[order])


def _shares(matrix: Matrix, fitted: Fitted) -> Floats:
    """Each matrix column's part in Gower distance. Two categories differ in two matrix columns."""
    if fitted.projection:  # components keep their sizes, or the last would count like the first
        ranges = matrix.max(axis=0) - matrix.min(axis=0)
        return np.asarray(ranges / ranges.sum())
    total = sum(each.column.weight for each in fitted.columns)
    shares = [
        each.column.weight / (2 if isinstance(each, Categories) else 1)
        for each in fitted.columns
        for _ in each.names
    ]
    found: Floats = np.divide(shares, total)
    if fitted.sphere:  # its columns share one stretch, or a mile would count by its direction
        ranges, balance = np.ptp(matrix[:, fitted.place], axis=0), fitted.sphere.location.balance
        found[fitted.place] = 0
        found *= (1 - balance) * total / (total - 2 or 1)
        found[fitted.place] = balance * ranges / (ranges.sum() or 1)
    return found


def _check_size(rows: int, width: int) -> None:
    if rows * width > MOST_CELLS:
        raise Problem(
            "too_many_categories",
            f"With a column for every category, these {count(rows, 'row')} would be {width:,} "
            "columns wide, which is too much for memory. Cluster on fewer columns of categories.",
        )


def _check_distances(matrix: Matrix, fitted: Fitted) -> None:
    """Squared distances, and their sums, must stay within the range of floats."""
    size = largest(matrix)
    if size > 1e100 or 0 < size < 1e-100:
        name = fitted.sources[int(mapped(matrix, np.abs).max(axis=0).argmax())].name
        raise Problem(
            "out_of_range",
            f"The values of {quote(name)} are too {'large' if size > 1 else 'small'} to measure "
            "distances with. Use z-score scaling, or leave that column out.",
        )


def _flat_rows(matrix: Matrix, fitted: Fitted) -> int:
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


def _fit_bounds(column: Column, values: Values, preparation: Preparation) -> Measure:
    """The log and the limits, which decide what rows the rest is learnt from."""
    present = values.present
    if preparation.location and column.name in preparation.location.axes:
        return Measure(column=column, axes=preparation.location.axes[column.name])
    if not column.is_amount or preparation.is_shaped(column.name) or not len(present):
        return Measure(column=column)
    present = with_copies(present, values.present_weights)
    measure = Measure(column=column, log_unit=log_unit(present) if column.log else None)
    if preparation.extremes == "keep":
        return measure
    return measure.changed(limits=limits(np.sort(measure.logged(present))))


def _fit_scale(measure: Measure, values: Values, preparation: Preparation) -> Measure | Categories:
    """The rest: what fills an empty cell, and the centre and spread."""
    column = measure.column
    if measure.axes:
        return measure
    if column.treat_as == "categories":
        return _categories(column, values, preparation)
    fill: float | None = None
    # No date and no answer is zero, so those get the median.
    if preparation.empty_cells == "zero" and column.treat_as in ("number", "yes_no"):
        fill = 0.0
    if preparation.is_shaped(column.name):
        return measure.changed(fill=fill)
    present, weights = measure.unscaled(Values(values.present)), values.present_weights
    if preparation.empty_cells == "estimate":
        centre, spread = centre_and_spread(present, preparation.scaling, weights)
        return measure.changed(centre=centre, spread=spread)
    if preparation.empty_cells == "mean":
        fill = mean_and_deviation(present, weights)[0]
    elif fill is None:
        fill = median(with_copies(present, weights))
    filled = measure.changed(fill=fill).unscaled(values) if values.empty else present
    centre, spread = centre_and_spread(filled, preparation.scaling, values.weights)
    return measure.changed(fill=fill, centre=centre, spread=spread)


def _categories(column: Column, values: Values, preparation: Preparation) -> Categories:
    commonest, counts = values.commonest()
    rows = len(values.numbers) if values.weights is None else round(values.weights.sum())
    least = max(RARE_SHARE * rows, 2 if rows >= MOST_LEVELS else 1)
    kept = max(1, min(int(np.count_nonzero(counts >= least)), MOST_LEVELS))
    if kept == len(commonest) - 1:  # a pool of one level is that level
        kept += 1
    levels = tuple(values.levels[at] for at in commonest)
    fitted = Categories(column=column, levels=levels[:kept], pooled=levels[kept:])
    places, weights = fitted.places(values), values.weights
    if preparation.empty_cells == "estimate":
        places, weights = places[~np.isnan(values.numbers)], values.present_weights
    sizes = np.bincount(places, weights)
    shares = sizes / sizes.sum()
    if len(shares) == 1:
        return fitted.changed(spread=None)
    if preparation.scaling in ("minmax", "none"):  # two different levels are 1 apart
        return fitted.changed(spread=math.sqrt(2))
    # All levels together get the variance of one z-scored column.
    return fitted.changed(spread=math.sqrt(np.sum(shares * (1 - shares))))
