"""A column's cells as floats, and an order of the rows that depends on those alone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from clustering_core.arrays import Floats, Ints, Matrix, SparseMatrix
from clustering_core.preparing.column_names import require
from clustering_core.preparing.preparation import TREATMENTS, Column, Treatment
from clustering_core.problems import Problem
from clustering_core.reading import Kind, Table
from clustering_core.wording import quote

# Programs write the largest float for infinity, and differences beyond this would overflow.
LARGEST = 1e305

# How each kind of column can be treated, the plainest way first.
TREATMENTS_OF: dict[Kind, tuple[Treatment, ...]] = {
    "number": ("number", "categories", "ordered"),
    "text": ("categories", "ordered"),
    "code": ("categories", "ordered"),
    "yes_no": ("yes_no",),
    "date": ("date",),
}
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_CHUNK = 1 << 14  # rows hashed at a time, so that every pass stays in the processor's cache

# 12.3% and 0.123 can differ in their last bits, and should still land in the same place.
_NOISY_BITS = 12


@dataclass(frozen=True, eq=False)
class Values:
    """NaN stands for an empty cell. For categories, each number is a position in `levels`."""

    numbers: Floats
    empty: int = 0  # of the whole column, and including the next three
    coded: int = 0
    infinite: int = 0
    unlisted: tuple[str, ...] = ()  # answers that have no place in the order
    levels: tuple[str, ...] = ()
    weights: Floats | None = None  # of the rows

    def take(self, rows: Ints, weights: Floats | None = None) -> Self:
        """`weights` are those of the rows taken."""
        return replace(self, numbers=self.numbers.take(rows), weights=weights)

    @property
    def present_weights(self) -> Floats | None:
        return None if self.weights is None else self.weights[~np.isnan(self.numbers)]

    @property
    def present(self) -> Floats:
        return self.numbers[~np.isnan(self.numbers)] if self.empty else self.numbers

    def commonest(self) -> tuple[Ints, Floats]:
        """The places of the levels that occur, commonest first, and the rows that each counts."""
        counts = np.bincount(self.present.astype(np.intp), self.present_weights)
        order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        return order, np.asarray(counts[order], float)

    def places_among(self, kept: Ints) -> Floats:
        """Each row's place among these levels. Any other level is one past the last."""
        places = np.append(np.full(len(self.levels), float(len(kept))), np.nan)
        places[kept] = np.arange(len(kept))
        return places[np.nan_to_num(self.numbers, nan=-1).astype(np.intp)]


def values_of(table: Table, column: Column) -> Values:
    require([column.name], table.kinds)
    cells = table.frame[column.name]
    if column.treat_as not in TREATMENTS_OF[table.kinds[column.name]]:
        if cells.isna().all():  # a column with nothing in it is read as any kind
            return Values(np.full(len(cells), np.nan), empty=len(cells))
        raise Problem(
            "wrong_kind",
            f"{quote(column.name)} is to be used as {quote(TREATMENTS[column.treat_as])}, but its "
            "cells were read as something else. Correct its cells or its type, or leave it out.",
        )
    if column.treat_as in ("categories", "ordered"):
        return _answers(cells, column)
    if column.treat_as == "date":
        days = cells.dt.tz_localize(None).to_numpy("datetime64[s]")
        numbers = (np.datetime64(column.days_before, "s") - days) / np.timedelta64(1, "D")
    else:
        numbers = cells.to_numpy(np.float64, na_value=np.nan)
    return _numbers(np.ascontiguousarray(numbers), column.missing_codes)


def _numbers(numbers: Floats, codes: tuple[float, ...]) -> Values:
    if not codes and numbers.min(initial=0) >= -LARGEST and numbers.max(initial=0) <= LARGEST:
        return Values(numbers)
    coded, infinite = np.isin(numbers, codes), np.abs(numbers) > LARGEST
    empty = coded | infinite | np.isnan(numbers)
    counts = (int(np.count_nonzero(flags)) for flags in (empty, coded, infinite))
    return Values(np.where(empty, np.nan, numbers), next(counts), next(counts), next(counts))


def _answers(cells: "pd.Series[Any]", column: Column) -> Values:
    known = known_cells(cells, column)
    # Of text, the bare array spares building an index, which adds up over thousands of columns.
    codes, found = pd.factorize(known.array if known.dtype == "str" else known, sort=True)
    levels = tuple(map(spelled, found.tolist()))
    places = np.arange(len(levels), dtype=float)
    unlisted: tuple[str, ...] = ()
    if column.treat_as == "ordered":
        places = places_in(column.order, levels) + 1
        unlisted = tuple(level for level, at in zip(levels, places, strict=True) if np.isnan(at))
    numbers = np.append(places, np.nan)[codes]  # an empty cell has the code -1
    coded = int(cells.isin(column.missing_codes).sum()) if column.missing_codes else 0
    return Values(numbers, int(np.isnan(numbers).sum()), coded, 0, unlisted, levels)


def spelled(level: object) -> str:
    """The same for 3 and 3.0: one empty cell turns a column of whole numbers into floats."""
    return str(level).removesuffix(".0") if isinstance(level, float) else str(level)


def places_in(known: Sequence[str], levels: Sequence[str]) -> Floats:
    """Where each level is in `known`, in any letter case; NaN if it is not there."""
    exact = {level: place for place, level in enumerate(known)}
    if exact.keys() >= set(levels):
        return np.array([exact[level] for level in levels], float)
    folded = {level.strip().casefold(): place for level, place in exact.items()}
    return np.array(
        [exact.get(level, folded.get(level.strip().casefold(), np.nan)) for level in levels], float
    )


def known_cells(cells: "pd.Series[Any]", column: Column) -> "pd.Series[Any]":
    """As `without_codes`, and without answers such as "Don't know"."""
    if column.missing_answers:
        cells = cells.mask(cells.isin(column.missing_answers))
    return without_codes(cells, column.missing_codes)


def without_codes(cells: "pd.Series[Any]", codes: tuple[float, ...]) -> "pd.Series[Any]":
    """The cells in their own type, with missing-value codes and infinities as missing."""
    if cells.dtype.kind not in "if":
        return cells
    unknown = cells.abs() > LARGEST
    return cells.mask(unknown | cells.isin(codes) if codes else unknown)


def value_order(columns: Sequence[Floats], weights: Floats | None = None) -> Ints:
    """Row positions by a hash of their values, which puts equal rows side by side, by weight."""

    def ordered(hashes: NDArray[np.uint64]) -> Ints:
        return np.argsort(hashes) if weights is None else np.lexsort((weights, hashes))

    hashes = _hashes(columns, _NOISY_BITS)
    order = ordered(hashes)
    hashes = hashes[order]
    tied = np.flatnonzero(hashes[1:] == hashes[:-1])
    if len(tied):
        exact = _hashes(columns)
        if (exact[order[tied]] != exact[order[tied + 1]]).any():  # the last bits do matter here
            return ordered(exact)
    return order


def regrouping(matrix: Matrix) -> Ints | None:
    """Moves each row up to the first that equals it; None if equal rows are together already.

    Filling, capping, pooling and rounding all make rows equal that were not.
    """
    if isinstance(matrix, SparseMatrix):  # a sum of a hash for each value in its column
        stored = matrix.stored
        sums = np.zeros(stored.nnz + 1, np.uint64)
        _hashes([stored.data, stored.indices.astype(float)]).cumsum(out=sums[1:])
        hashes = np.diff(sums[stored.indptr])
    else:
        hashes = _hashes(list(matrix.T))
    runs = hashes[np.r_[True, hashes[1:] != hashes[:-1]]]
    runs.sort()
    if (runs[1:] != runs[:-1]).all():
        return None
    return np.argsort(pd.factorize(hashes)[0], kind="stable")


def sample_rows(columns: Sequence[Floats], size: int) -> Ints:
    """Up to `size` different rows, the same ones in whatever order the file has them."""
    order = value_order(columns)
    hashes = _hashes(columns)[order]
    return order[np.r_[True, hashes[1:] != hashes[:-1]]][:size]


def _hashes(columns: Sequence[Floats], ignored_bits: int = 0) -> NDArray[np.uint64]:
    hashes = np.full(len(columns[0]), _MIXER)
    for start in range(0, len(hashes), _CHUNK):
        mixed = hashes[start : start + _CHUNK]
        for column in columns:
            bits = (column[start : start + _CHUNK] + 0.0).view(np.uint64)  # -0.0 becomes 0.0
            if ignored_bits:
                bits += 1 << (ignored_bits - 1)
                bits >>= ignored_bits
            mixed ^= bits
            mixed ^= np.right_shift(mixed, 31, out=bits)
            mixed *= _MIXER
        for _ in range(2):
            mixed ^= mixed >> 29
            mixed *= _MIXER
    return hashes
