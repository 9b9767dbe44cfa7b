"""The fitted preparation: what is learnt from each column, and how rows become points."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field

from clustering_core import libraries
from clustering_core.arrays import Flags, Floats, Ints, Matrix, SparseMatrix, by_blocks, subset
from clustering_core.numerics import blocks, globe, group_means, taken
from clustering_core.points import first_of_kind
from clustering_core.preparing.imputation import FITTED_ROWS, Factors
from clustering_core.preparing.left_out import (
    STRAIGHT_LINER,
    degrees_of,
    first_reasons,
    incomplete_rows,
    reasons,
    rows_kept,
    straight_liners,
    unplaced_rows,
)
from clustering_core.preparing.orders import is_no_answer
from clustering_core.preparing.preparation import (
    Axis,
    Column,
    EmptyCells,
    Extremes,
    Location,
    Scaling,
    counted_from,
    counting_day,
)
from clustering_core.preparing.scaling import (
    shapes,
    signed_log,
)
from clustering_core.preparing.values import Values, places_in, values_of
from clustering_core.reading import Table
from clustering_core.settings import Settings, omitted_at
from clustering_core.wording import quote

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_CHUNK = 1 << 13  # rows encoded at a time: the matrix is then the only large array
# Past these rows no step takes them all at once, and from these columns it pays to drop the zeros.
DENSE_ROWS, SPARSE_WIDTH, SPARSE_SHARE = 20_000, 64, 0.25
MOST_LEVELS = 40


class Measure(Settings):
    """A column with an order: numbers, ordered answers, yes/no or dates. One matrix column."""

    kind: Literal["measure"] = "measure"
    column: Column
    log_unit: float | None = None
    limits: tuple[float, float] | None = None  # like what follows, measured after the log
    fill: float | None = None  # None where the row's own cells decide
    centre: float = 0.0
    spread: float | None = 1.0  # None if the column did not vary
    axes: tuple[Axis, ...] = omitted_at(())  # of a location

    @property
    def names(self) -> list[str]:
        return [f"{self.column.name}: {axis}" for axis in self.axes] or [self.column.name]

    @property
    def width(self) -> int:
        return len(self.axes) or 1

    def logged(self, numbers: Floats) -> Floats:
        return signed_log(numbers, self.log_unit) if self.log_unit else numbers

    def is_extreme(self, numbers: Floats) -> Flags:
        low, high = self.limits or (-math.inf, math.inf)
        logged = self.logged(numbers)
        return (logged < low) | (logged > high)

    def unscaled(self, values: Values, rows: slice = slice(None)) -> Floats:
        numbers = self.logged(values.numbers[rows])
        if self.limits:
            numbers = np.clip(numbers, *self.limits)
        if values.empty and self.fill is not None:
            numbers = np.where(np.isnan(numbers), self.fill, numbers)
        return numbers


class Categories(Settings):
    """A column of categories. One matrix column for each level, and one for the rare ones."""

    kind: Literal["categories"] = "categories"
    column: Column
    levels: tuple[str, ...]  # the most common first, which also fills empty cells
    pooled: tuple[str, ...] = ()
    spread: float | None = 1.0

    @property
    def names(self) -> list[str]:
        levels = (*self.levels, "(rare)") if self.pooled else self.levels
        return [f"{self.column.name}: {level}" for level in levels]

    @property
    def width(self) -> int:
        return len(self.levels) + bool(self.pooled)

    def places(self, values: Values) -> Ints:
        """Each row's matrix column. A level never seen is rare, or else has no column."""
        places = np.fmin(places_in(self.levels, values.levels), len(self.levels))
        codes = np.fmax(values.numbers, -1).astype(np.intp)  # these two pass over a NaN
        return np.append(places, 0).astype(np.int32)[codes]

    def unseen(self, values: Values) -> tuple[str, ...]:
        places = places_in(self.levels + self.pooled, values.levels)
        return tuple(values.levels[at] for at in np.flatnonzero(np.isnan(places)))


class PrincipalComponents(Settings):
    centre: tuple[float, ...]
    axes: tuple[tuple[float, ...], ...]
    variance_kept: float

    def apply(self, matrix: Matrix) -> Floats:
        if not len(matrix):
            return np.empty((0, len(self.axes)))
        # A matrix product rounds differently from row to row, and equal rows must stay equal.
        first, centre, axes = first_of_kind(matrix), np.array(self.centre), np.array(self.axes).T
        projected = by_blocks(subset(matrix, first), lambda rows: (rows - centre) @ axes)
        return projected if first.all() else projected.take(np.cumsum(first) - 1, axis=0)


class Sphere(Settings):
    """Where a location is put: three matrix columns, which are north, east and up at `origin`."""

    location: Location
    origin: tuple[int, int]  # whole degrees near the middle of the rows
    radius: float = Field(gt=0)  # the Earth's or, beside other columns, what strikes the balance
    drop: float = 0.0  # taken off "up", so that beside other columns it lies around zero too

    def points(self, degrees: Floats) -> Floats:
        return globe.directions(degrees, self.origin) * self.radius - (0, 0, self.drop)

    def degrees(self, points: Floats) -> Floats:
        return globe.to_degrees(np.add(points, (0, 0, self.drop)), self.origin)


@dataclass(frozen=True, eq=False)
class Replayed:
    """New rows as points, in the order of their table."""

    cells: Matrix
    rows: Ints
    left_out: "pd.Series[str]"
    unseen: Mapping[str, tuple[str, ...]]  # by column, the answers that the fit never met

    @property
    def matrix(self) -> Floats:
        return self.cells[:]


class Fitted(Settings):
    """All that was learnt from the rows, so that new rows can be prepared the same way."""

    columns: tuple[Measure | Categories, ...]
    scaling: Scaling
    empty_cells: EmptyCells
    extremes: Extremes
    by_shape: tuple[tuple[str, ...], ...] = ()
    projection: PrincipalComponents | None = None
    # Where rows go by their other answers:
    factors: Factors | None = omitted_at(None)
    fewest_answers: int = omitted_at(0, ge=0)
    no_straight_liners: bool = omitted_at(False)
    sphere: Sphere | None = omitted_at(None)

    @property
    def place(self) -> list[int]:
        """The columns of `encode` that are the sphere's north, east and up; none without one."""
        pair = self.sphere.location.columns if self.sphere else ()
        return [at for name in pair for at, own in enumerate(self.sources) if own.name == name]

    @property
    def sources(self) -> list[Column]:
        """The table column behind each column of `encode`, which is the matrix before any PCA."""
        return [fitted.column for fitted in self.columns for _ in range(fitted.width)]

    @property
    def spans(self) -> list[slice]:
        """Where each of `columns` is among the columns of `encode`."""
        starts = accumulate((fitted.width for fitted in self.columns), initial=0)
        return [slice(*ends) for ends in pairwise(starts)]

    @property
    def names(self) -> list[str]:
        if self.projection:
            return [f"Component {n + 1}" for n in range(len(self.projection.axes))]
        return [name for fitted in self.columns for name in fitted.names]

    @property
    def day(self) -> date | None:
        """The day that dates count from; None if no date is clustered on."""
        return counting_day(fitted.column for fitted in self.columns)

    def as_of(self, day: date) -> Self:
        """Counting from another day. What was learnt about the counts stays as it is."""
        moved = counted_from([fitted.column for fitted in self.columns], day)
        pairs = zip(self.columns, moved, strict=True)
        return self.changed(columns=[fitted.changed(column=column) for fitted, column in pairs])

    def replay(self, table: Table) -> Replayed:
        """Prepare another table's rows without learning anything from them."""
        values = [values_of(table, fitted.column) for fitted in self.columns]
        columns = [fitted.column for fitted in self.columns]
        location = self.sphere.location if self.sphere else None
        left_out = incomplete_rows(values, self.empty_cells, self.fewest_answers)
        left_out = first_reasons(unplaced_rows(location, columns, values), left_out)
        if self.no_straight_liners:
            straight = straight_liners(columns, values, location)
            left_out = first_reasons(left_out, reasons(straight, STRAIGHT_LINER))
        if self.extremes == "set_aside":
            left_out = first_reasons(left_out, *beyond_limits(self.columns, values))
        rows = rows_kept(len(table.frame), left_out)
        matrix = self.cells([column.take(rows) for column in values])
        unseen = {
            fitted.column.name: levels
            for fitted, v in zip(self.columns, values, strict=True)
            if (levels := fitted.unseen(v) if isinstance(fitted, Categories) else _strays(v))
        }
        if self.projection:
            matrix = self.projection.apply(matrix)
        return Replayed(matrix, rows, left_out, unseen)

    def with_factors(self, values: Sequence[Values]) -> Self:
        """Learn from these rows, which are in a random order, what one answer says of another."""
        some = [column.take(np.arange(len(column.numbers))[:FITTED_ROWS]) for column in values]
        with_gaps = self.changed(by_shape=(), factors=None).encode(some)
        weights = taken(values[0].weights, slice(FITTED_ROWS))
        with_gaps /= np.sqrt([column.weight for column in self.sources])
        return self.changed(factors=Factors.of_rows(with_gaps, weights))

    def cells(self, values: Sequence[Values]) -> Matrix:
        """What `encode` gives: without its zeros, for a long table that is mostly categories."""
        rows, width = len(values[0].numbers), len(self.sources)
        if rows <= DENSE_ROWS or width < max(SPARSE_WIDTH, len(self.columns) / SPARSE_SHARE):
            return self.encode(values)
        from scipy.sparse import csr_array, vstack

        # A gap that is estimated has a share in every level.
        gaps = self.empty_cells == "estimate" and any(column.empty for column in values)
        parts = []
        for some in np.array_split(np.arange(rows), rows // _CHUNK + 1):
            own = [column.take(some) for column in values]
            parts.append(csr_array(self.encode(own)) if gaps else self._sparse(own))
        return SparseMatrix(vstack(parts, format="csr"))

    def _sparse(self, values: Sequence[Values]) -> "csr_array[Any]":
        """Each column of categories is encoded as a single level, which then moves to its place."""
        from scipy.sparse import csr_array

        rows, columns, cells, start = len(values[0].numbers), [], [], 0
        places: list[Ints] = []
        for fitted, column in zip(self.columns, values, strict=True):
            span = range(start, start := start + fitted.width)
            if isinstance(fitted, Categories):
                own = fitted.places(column)
                places.append(np.minimum(span.start + own, span[-1]))
                fitted = fitted.changed(levels=("known",), pooled=())
                column = Values((own >= len(span)) * 1.0, levels=("known", "unseen"))
            else:
                places += [np.full(rows, at, np.int32) for at in span]
            columns.append(fitted)
            cells.append(column)
        data = self.changed(columns=columns, factors=None).encode(cells).ravel()
        starts = np.arange(rows + 1, dtype=np.int32) * len(places)
        stored = csr_array((data, np.column_stack(places).ravel(), starts), shape=(rows, start))
        stored.eliminate_zeros()
        return stored

    def encode(self, values: Sequence[Values]) -> Floats:
        """Shape (rows, len(sources)). The caller checks for values too large to use."""
        starts = np.cumsum([0, *(fitted.width for fitted in self.columns)]).tolist()
        start_of = {f.column.name: start for f, start in zip(self.columns, starts, strict=False)}
        blocks = [[start_of[name] for name in block] for block in self.by_shape]
        weights = np.sqrt([column.weight for column in self.sources])[:, None]
        places = {
            fitted.column.name: fitted.places(column)
            for fitted, column in zip(self.columns, values, strict=True)
            if isinstance(fitted, Categories)
        }
        matrix, place = np.empty((len(values[0].numbers), starts[-1])), self.place
        if self.sphere:
            degrees = degrees_of(self.sphere.location, [f.column for f in self.columns], values)
        for first in range(0, len(matrix), _CHUNK):
            rows = slice(first, first + _CHUNK)
            chunk = np.empty(matrix[rows].shape[::-1])
            for at, (fitted, column) in enumerate(zip(self.columns, values, strict=True)):
                out = chunk[starts[at] : starts[at + 1]]
                if isinstance(fitted, Categories):
                    out[:] = places[fitted.column.name][rows] == np.arange(len(out))[:, None]
                elif fitted.axes:
                    continue
                else:
                    np.subtract(fitted.unscaled(column, rows), fitted.centre, out=out[0])
                if fitted.spread:
                    with np.errstate(over="ignore"):
                        out /= fitted.spread
                elif self.scaling != "none":
                    out[:] = 0.0
                if self.empty_cells == "estimate" and column.empty:
                    out[:, np.isnan(column.numbers[rows])] = np.nan
            if self.sphere:
                chunk[place] = self.sphere.points(degrees[rows]).T
            if self.factors:
                for block in blocks:  # a row with no shape in its answers is given none
                    low, high = np.fmin.reduce(chunk[block]), np.fmax.reduce(chunk[block])
                    chunk[block] = np.where(low == high, low, chunk[block])
                self.factors.complete(chunk.T)
            for block in blocks:
                chunk[block] = shapes(chunk[block], self.scaling)
            chunk *= weights
            matrix[rows] = chunk.T
        return matrix


def _strays(values: Values) -> tuple[str, ...]:
    """Off the scale, as "Don't know" is, but unexpected."""
    return tuple(answer for answer in values.unlisted if not is_no_answer(answer))


def beyond_limits(
    columns: Sequence[Measure | Categories], values: Sequence[Values]
) -> Iterator["pd.Series[str]"]:
    """For each column with limits, the rows that lie outside them."""
    for fitted, column in zip(columns, values, strict=True):
        if isinstance(fitted, Measure) and fitted.limits:
            rows = np.flatnonzero(fitted.is_extreme(column.numbers))
            yield reasons(rows, f"Extreme value in {quote(fitted.column.name)}")


def principal_components(
    matrix: Matrix, share: float, weights: Floats | None
) -> PrincipalComponents:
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
    return PrincipalComponents(
        centre=centre.tolist(), axes=pca.components_.tolist(), variance_kept=kept
    )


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
