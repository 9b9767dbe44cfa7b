"""Figures for each group of a table's lines, from the lines' group numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from clustering_core.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Groups:
    """Every result has one value for each group. Empty cells are skipped."""

    codes: Ints  # for each line, 0 to size - 1; `size` for a line in no group
    size: int

    @classmethod
    def by(cls, columns: Sequence["pd.Series[Any]"]) -> "Groups":
        """In the order of their keys. A line with an empty key is in none."""
        codes, size = codes_of(columns[0], sort=True)
        for column in columns[1:]:
            more, levels = codes_of(column, sort=True)
            pairs = np.where((codes < 0) | (more < 0), np.nan, codes * levels + more)
            codes, size = codes_of(pd.Series(pairs), sort=True)
        return cls(np.where(codes < 0, size, codes), size)

    def across(self, codes: Ints, levels: int) -> "Groups":
        """Split by these codes, so that results can be reshaped to (size, levels)."""
        size, outside = self.size * levels, (codes < 0) | (self.codes == self.size)
        return Groups(np.where(outside, size, self.codes * levels + codes), size)

    @cached_property
    def lines(self) -> Ints:
        return np.bincount(self.codes, minlength=self.size + 1)[:-1]

    def count(self, cells: "pd.Series[Any]") -> Ints:
        if not cells.hasnans:
            return self.lines
        return np.bincount(self.codes[cells.notna().to_numpy()], minlength=self.size + 1)[:-1]

    def distinct(self, cells: "pd.Series[Any]") -> Ints:
        values, levels = codes_of(cells)
        filled = values >= 0 if cells.hasnans else slice(None)
        groups, values = self.codes[filled], values[filled]
        owners = np.empty(levels, np.int64)
        owners[values] = groups
        if not np.array_equal(owners[values], groups):  # unlike orders, which have one customer
            owners = pd.unique(groups * levels + values) // levels
        return np.bincount(owners, minlength=self.size + 1)[:-1]

    def total(self, cells: "pd.Series[Any]") -> Floats:
        """0 without lines, and empty if no line has a number."""
        numbers = cells.to_numpy(np.float64, na_value=0.0)
        totals = np.bincount(self.codes, numbers, self.size + 1)[:-1]
        sizes = totals
        if numbers.min() < 0:
            sizes = np.bincount(self.codes, np.abs(numbers), self.size + 1)[:-1]
        # To 13 digits of what was added, so that a sale and its return cancel in any order.
        with np.errstate(all="ignore"):
            scale = 10.0 ** (13 - np.ceil(np.log10(sizes)))
            totals = np.where((scale > 1) & (scale < 1e23), np.rint(totals * scale) / scale, totals)
        return np.where((self.count(cells) == 0) & (self.lines > 0), np.nan, totals + 0.0)

    def extreme(self, numbers: Floats, highest: bool) -> Floats:
        found = np.full(self.size + 1, np.nan)
        (np.fmax if highest else np.fmin).at(found, self.codes, numbers)
        return found[:-1]

    def by_pandas(self, cells: "pd.Series[Any]", how: str) -> Any:
        grouped = cells.reset_index(drop=True).groupby(self.codes, sort=False)
        return grouped.agg(how).reindex(range(self.size)).array

    def end(self, cells: "pd.Series[Any]", last: bool, order: Ints | None = None) -> Any:
        """The first or last cell, with the lines in this order or else in the file's."""
        if order is None and not last:
            firsts = cells.array.take(self._firsts, allow_fill=True)
            if not pd.isna(firsts).any():
                return firsts
        lines = np.arange(len(cells)) if order is None else order
        lines = lines[cells.notna().to_numpy()[lines]]
        return cells.array.take(self._ends(lines, last), allow_fill=True)

    @cached_property
    def _firsts(self) -> Ints:
        return self._ends(np.arange(len(self.codes)), last=False)

    def _ends(self, lines: Ints, last: bool) -> Ints:
        """Each group's first or last of these lines, or -1."""
        turns = np.full(self.size + 1, -1 if last else len(lines))
        (np.maximum if last else np.minimum).at(turns, self.codes[lines], np.arange(len(lines)))
        return np.append(lines, -1).take(turns[:-1])


def codes_of(cells: "pd.Series[Any]", sort: bool = False) -> tuple[Ints, int]:
    """A number from 0 for each different value, or -1 for an empty cell, and how many there are."""
    if not isinstance(cells.dtype, pd.StringDtype) or len(cells) < 2:
        codes, levels = pd.factorize(cells, sort=sort)
        return codes, len(levels)
    # An order's lines follow each other, and comparing texts is quicker than hashing them.
    text = cells.array
    starts = np.flatnonzero(np.r_[True, text[1:] != text[:-1]])
    lengths = np.diff(starts, append=len(text))
    runs = text.take(starts) if len(starts) < 0.8 * len(text) else text
    if (runs[1:1000] > runs[:-1][:999]).all() and (runs[1:] > runs[:-1]).all():
        codes, size = np.arange(len(runs)), len(runs)
    else:
        codes, levels = pd.factorize(runs, sort=sort)
        size = len(levels)
    return codes if runs is text else np.repeat(codes, lengths), size
