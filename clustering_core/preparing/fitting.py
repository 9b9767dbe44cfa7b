"""Fitting a preparation to a table: which rows take part, and the points they become."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from clustering_core import libraries
from clustering_core.arrays import (
    Flags,
    Floats,
    Ints,
    M,
    Matrix,
    SparseMatrix,
    largest,
    mapped,
    subset,
)
from clustering_core.cache import cached, digest
from clustering_core.numerics import (
    Distances,
    as_counts,
    blocks,
    by_differences,
    even_sample,
    globe,
    group_means,
    taken,
)
from clustering_core.points import Points
from clustering_core.preparing.location import PLACELESS
from clustering_core.preparing.preparation import Location, Preparation
from clustering_core.preparing.scaling import mean_and_deviation
from clustering_core.preparing.transform import (
    STRAIGHT_LINER,
    Categories,
    Fitted,
    Measure,
    Projection,
    Sphere,
    degrees_of,
    fewest_answers,
    fit_bounds,
    fit_scale,
    incomplete_rows,
    rows_kept,
    straight_liners,
    with_extreme_rows,
    with_placeless_rows,
    with_rows,
)
from clustering_core.preparing.values import Values, regrouping, value_order, values_of
from clustering_core.preparing.weights import WEIGHTLESS, weightless_rows, weights_of
from clustering_core.problems import Problem
from clustering_core.reading import Table
from clustering_core.wording import count, quote

MOST_CELLS = 150_000_000
OUTLIER = "Outlier, far from the other rows"  # the reason that a row set aside gets
NEIGHBOURS = 5
MEASURED_ROWS = 1_500
COMPARED_ROWS = 20_000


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
    left_out = with_placeless_rows(left_out, preparation.location, preparation.features, whole)
    if given is not None:
        weightless = weightless_rows(given)
        left_out = pd.concat([weightless, left_out.drop(weightless.index, errors="ignore")])
        left_out = left_out.sort_index()
    straight: Ints = np.empty(0, np.intp)
    if by_answers or preparation.no_straight_liners:
        straight = straight_liners(preparation.features, whole, preparation.location)
        straight = np.setdiff1d(straight, left_out.index)
    if rounds := preparation.outlier_rounds:
        before = fit_and_apply(table, preparation.changed(outlier_rounds=rounds - 1))
        alone = pd.Series(OUTLIER, before.rows[outliers(before.points)], dtype="str")
        left_out = pd.concat([before.left_out, alone]).sort_index()
        extreme, outlying = before.extreme, before.outlying + len(alone)
    elif preparation.no_straight_liners:
        left_out = with_rows(left_out, straight, STRAIGHT_LINER)
    # Sums round differently in another order, so the rows are ordered before anything is summed.
    rows = _without(value_order([column.numbers for column in whole], given), left_out, table)
    values = _take(whole, rows, preparation, given)

    columns = _bounds(values, preparation)
    if preparation.extremes == "set_aside":
        earlier, left_out = len(left_out), with_extreme_rows(left_out, columns, whole)
        extreme += len(left_out) - earlier
        rows = _without(rows, left_out, table)
        values = _take(whole, rows, preparation, given)
    fitted = Fitted(
        columns=tuple(
            fit_scale(measure, cells, preparation)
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
        projection = _principal_components(matrix, preparation.variance_kept, _counts(given, rows))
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
    return len(with_extreme_rows(left_out, columns, whole)) - len(left_out)


def _counts(given: Floats | None, rows: Ints) -> Floats | None:
    return None if given is None else as_counts(given[rows])[0]


def _fewest_answers(whole: Sequence[Values], given: Floats | None) -> int:
    if given is None or not len(rows := np.flatnonzero(given > 0)):
        return fewest_answers(whole)
    return fewest_answers([column.take(rows) for column in whole], _counts(given, rows))


def _bounds(values: Sequence[Values], preparation: Preparation) -> list[Measure]:
    pairs = zip(preparation.features, values, strict=True)
    return [fit_bounds(column, cells, preparation) for column, cells in pairs]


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


def _principal_components(matrix: Matrix, share: float, weights: Floats | None) -> Projection:
    with libraries.LOCK:
        from sklearn.decomposition import PCA

    tall = len(matrix) > matrix.shape[1]
    if isinstance(matrix, SparseMatrix):
        centre, rows = _mean_and_stand_ins(matrix, weights)
    else:
        centre = np.average(matrix, 0, weights)  # first, as a covariance loses values near 1e9
        rows = matrix - centre
        if weights is not None:  # PCA takes none, and centres again, which a mirror image prevents
            rows *= np.sqrt(weights)[:, None]
            rows = np.r_[rows, -rows]
    pca = PCA(share, svd_solver="covariance_eigh" if tall else "full").fit(rows)
    kept = float(pca.explained_variance_ratio_.sum())
    return Projection(centre=centre.tolist(), axes=pca.components_.tolist(), variance_kept=kept)


def _mean_and_stand_ins(matrix: SparseMatrix, weights: Floats | None) -> tuple[Floats, Floats]:
    """Twice as many rows as columns, which have the same principal components as all the rows."""
    mean = group_means(matrix, np.zeros(len(matrix), int), 1, weights)[0]
    scatter = np.zeros((len(mean), len(mean)))
    for part in blocks(len(matrix), len(mean), "Finding the principal components", least=2_048):
        rows = matrix[part] - mean
        if weights is not None:
            rows *= np.sqrt(weights[part, None])
        scatter += rows.T @ rows
    sums, axes = np.linalg.eigh(scatter)
    rows = (axes * np.sqrt(sums.clip(0))).T
    return mean, np.r_[rows, -rows]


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
