"""A few rows of a grid, with the look of each cell: what the layout is guessed from."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa

from clustering_core.arrays import Floats, Ints
from clustering_core.reading.cells import Grid, Mask, levels, matches
from clustering_core.reading.dates import parse_dates
from clustering_core.reading.ledger import marked_with
from clustering_core.reading.numbers import parse_numbers
from clustering_core.reading.vocabulary import no_number

EMPTY, GAP, WORD, NUMBER, DATE = range(5)


def searched(grid: Grid) -> int:
    """How many rows to look at from either end: fewer in a very wide table."""
    return min(200, max(40_000 // len(grid.columns), 20))


@dataclass(frozen=True, eq=False)
class Patch:
    rows: list[tuple[str, ...]]
    looks: Ints  # rows by columns
    numbers: Floats  # NaN where a cell is no number
    signed: Mask  # amounts marked CR or DR, which look like words

    @classmethod
    def of(cls, grid: Grid, positions: Ints | slice) -> Self:
        rows = grid.rows(positions)
        cells = pa.array([cell or None for row in rows for cell in row], pa.string())
        distinct, places = levels(cells)
        parsed = parse_numbers(distinct)
        looks = np.where(parsed.readable, NUMBER, WORD)
        words = np.flatnonzero(~parsed.readable)
        looks[words[parse_dates(distinct.take(words)).readable]] = DATE
        gaps = no_number(distinct) & ~matches(distinct, "^[xX]$")  # x is also a column's name
        looks[gaps | matches(distinct, r"^[-=_:+ ]+$")] = GAP
        places = places.reshape(len(rows), len(grid.columns))
        return cls(
            rows,
            np.append(looks, EMPTY)[places],
            np.append(parsed.point.clip(-1e99, 1e99), np.nan)[places],
            np.append(matches(distinct, marked_with("[cd]r")), False)[places],
        )

    def with_signed_amounts(self) -> Self:
        """For guessing only: under recorded rows, the table must end where it always did."""
        return replace(self, looks=np.where(self.signed, NUMBER, self.looks))

    @cached_property
    def filled(self) -> Mask:
        return np.asarray(self.looks != EMPTY)

    @cached_property
    def widths(self) -> Ints:
        return np.asarray(self.filled.sum(axis=1))


@dataclass(frozen=True, eq=False)
class Pattern:
    """What a row of data looks like."""

    looks: Ints  # by column: NUMBER, DATE, WORD, or EMPTY where data leaves it empty
    width: float  # cells filled in a typical row

    @classmethod
    def of(cls, patch: Patch) -> Self:
        # Titles and notes are narrow, so each row counts by the square of its width.
        widths = np.sort(patch.widths)
        weight = np.cumsum(widths**2)
        width = widths[np.searchsorted(weight, weight[-1] / 3)]
        wide = patch.looks[patch.widths > width / 2]
        valued = wide[(wide >= NUMBER).any(axis=1)]
        # Header rows must not outvote a few rows of data.
        voters = valued if len(valued) >= (len(wide) - 3) / 3 and len(valued) else wide
        if len(voters) > 2:
            voters = voters[1:]
        words, numbers, dates = ((voters == look).sum(axis=0) for look in (WORD, NUMBER, DATE))
        looks = np.select(
            [numbers + dates > words * 1.5, (voters != EMPTY).any(axis=0)],
            [np.where(dates > numbers, DATE, NUMBER), WORD],
            EMPTY,
        )
        return cls(looks, float(np.median((voters != EMPTY).sum(axis=1))))

    @property
    def valued(self) -> Mask:
        """The columns of numbers or dates."""
        return self.looks >= NUMBER

    def fitting(self, patch: Patch) -> Ints:
        """For each row, its numbers and dates that stand where such values belong."""
        return np.asarray(((patch.looks == self.looks) & self.valued).sum(axis=1))

    def foreign(self, patch: Patch) -> Ints:
        """For each row, its other cells in those columns, such as their names."""
        other = (patch.looks >= WORD) & (patch.looks != self.looks)
        return np.asarray((other & self.valued).sum(axis=1))

    def data(self, patch: Patch) -> Mask:
        """The rows that are plainly data."""
        wide = patch.widths > self.width / 2
        return wide & (self.fitting(patch) > self.foreign(patch)) if self.valued.any() else wide
