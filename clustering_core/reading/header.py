"""Finding the header and the first row of data, and naming the columns."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, pairwise
from typing import Self

import numpy as np
import pyarrow as pa

from clustering_core.arrays import Flags, Floats, Ints
from clustering_core.reading.cells import Grid, levels, matches
from clustering_core.reading.dates import parse_dates
from clustering_core.reading.numbers import marked_with, parse_numbers
from clustering_core.reading.vocabulary import CURRENCIES, NOTE, UNITS, no_number

EMPTY, GAP, WORD, NUMBER, DATE = range(5)


def searched(grid: Grid) -> int:
    """How many rows to look at from either end: fewer in a very wide table."""
    return min(200, max(40_000 // len(grid.columns), 20))


@dataclass(frozen=True, eq=False)
class Excerpt:
    rows: list[tuple[str, ...]]
    looks: Ints  # rows by columns
    numbers: Floats  # NaN where a cell is no number
    signed: Flags  # amounts marked CR or DR, which look like words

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

    def with_answers_as_gaps(self, pattern: "Pattern") -> Self:
        """Words that recur among the numbers of the data, as "Never" does, name no columns."""
        strays = (self.looks == WORD) & pattern.valued
        mixed = (pattern.fitting(self) > 0) & strays.any(axis=1)
        rows = {self.rows[at]: at for at in np.flatnonzero(mixed)}
        said = Counter(word for row, at in rows.items() for word in {*compress(row, strays[at])})
        looks = self.looks.copy()
        for row, column in np.argwhere(strays):
            if said[self.rows[row][column]] > 1:
                looks[row, column] = GAP
        return replace(self, looks=looks)

    @cached_property
    def filled(self) -> Flags:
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
    def of(cls, excerpt: Excerpt) -> Self:
        # Titles and notes are narrow, so each row counts by the square of its width.
        widths = np.sort(excerpt.widths)
        weight = np.cumsum(widths**2)
        width = widths[np.searchsorted(weight, weight[-1] / 3)]
        wide = excerpt.looks[excerpt.widths > width / 2]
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
    def valued(self) -> Flags:
        """The columns of numbers or dates."""
        return self.looks >= NUMBER

    def fitting(self, excerpt: Excerpt) -> Ints:
        """For each row, its numbers and dates that stand where such values belong."""
        return np.asarray(((excerpt.looks == self.looks) & self.valued).sum(axis=1))

    def foreign(self, excerpt: Excerpt) -> Ints:
        """For each row, its other cells in those columns, such as their names."""
        other = (excerpt.looks >= WORD) & (excerpt.looks != self.looks)
        return np.asarray((other & self.valued).sum(axis=1))

    def data(self, excerpt: Excerpt) -> Flags:
        """The rows that are plainly data."""
        wide = excerpt.widths > self.width / 2
        return wide & (self.fitting(excerpt) > self.foreign(excerpt)) if self.valued.any() else wide


_UNIT = re.compile(
    rf"[(\[].*[)\]]|(?:in )?(?:%|#|{CURRENCIES}|{UNITS})(?:/\w+)?"
    r"|(?i:count|number|percent|text|date|thousands|millions|unit)"
)
_IMPORT_ID = re.compile(r"""\{\s*["']ImportId["']""")


class Top:
    """The top of a grid. Rows are positions in it, so empty ones don't count."""

    def __init__(self, grid: Grid) -> None:
        self.plain = Excerpt.of(grid, slice(None))
        excerpt = self.plain.with_signed_amounts()
        pattern = Pattern.of(excerpt)
        excerpt = excerpt.with_answers_as_gaps(pattern)
        self.grid, self.excerpt, self.pattern, self.rows = grid, excerpt, pattern, excerpt.rows
        self.used = pattern.looks > 0
        self.cover = (excerpt.filled & self.used).sum(axis=1)
        self.foreign, self.fitting = pattern.foreign(excerpt), pattern.fitting(excerpt)
        self.data = pattern.data(excerpt)

    def find(self) -> tuple[list[int], int]:
        """The rows that give the names, and the first row of data."""
        first = self._first_data()
        names = self._lowest_names(first)
        if self._names_are_values(first, names):
            names, first = first, first + 1
        if names is None:
            return [], self._sparse_rows_above(first)
        while self._adjoins(names) and self._is_second_line(names):
            names -= 1
        header, start = [names], self.start_below(names, first)
        header += [row for row in range(names + 1, start) if self._adds_to_names(row, names)]
        while self._groups(header[0] - 1, header):
            header.insert(0, header[0] - 1)
        if self._names_the_index(start, header):
            return [*header, start], start + 1
        return header, start

    def start_below(self, names: int, first: int | None = None) -> int:
        """The first row under the names that is no further line of the header."""
        start = names + 1
        while start < len(self.rows) - 1 and (
            self._is_survey_line(start)
            or self._is_rule(start)
            or (first is not None and start < first and not self._may_be_data(start))
        ):
            start += 1
        return start

    def _names_the_index(self, row: int, header: list[int]) -> bool:
        """Under several rows of names, pandas gives the first column's name a row of its own."""
        if len(header) < 2 or row >= len(self.rows) - 1 or any(self.rows[r][0] for r in header):
            return False
        alone = self.excerpt.widths[row:] == 1
        return bool(alone[0] and self.excerpt.looks[row, 0] == WORD and not alone[1:].any())

    def _first_data(self) -> int:
        data = np.flatnonzero(self.data)
        if not len(data):
            return len(self.rows)
        if not self.pattern.valued.any():
            return int(np.argmax(self.cover >= min(self.pattern.width, self.cover.max()) * 0.75))
        # Export details or a small summary may come first, with the table's own header after.
        headers = (self.foreign > self.fitting) & (self.cover > self.pattern.width / 2)
        blocks = np.split(data, np.flatnonzero(np.diff(np.cumsum(headers)[data])) + 1)
        for block, following in pairwise(blocks):
            numbers = self.grid.row_numbers[[block[-1], following[0]]]
            apart = numbers[1] - numbers[0] > following[0] - block[-1]
            named = (headers & (self.cover >= self.cover[following].max() * 0.75))[: block[0]].any()
            small = len(block) < len(following) * (0.35 if named else 1)
            if not small or (named and not apart):
                return int(block[0])
        return int(blocks[-1][0])

    def _lowest_names(self, first: int) -> int | None:
        for row in range(first - 1, max(first - 50, -1), -1):
            wide = self.cover[row] > min(self.used.sum(), self.pattern.width * 1.5) / 2
            # R and pandas leave the first name out.
            unnamed_first = self.cover[row] == self.used.sum() - 1 and not self.rows[row][0]
            if self.foreign[row] and (wide or unnamed_first or self._in_two_halves(row)):
                return row
        return None

    def _in_two_halves(self, row: int) -> bool:
        """Whether this row and the one above name every column between them."""
        both = self.excerpt.filled[row] | self.excerpt.filled[row - 1]
        return self._adjoins(row) and self.cover[row] > 1 and bool(both[self.used].all())

    def _names_are_values(self, row: int, above: int | None) -> bool:
        """Whether a row that passes for data is the header: years, or words over words."""
        if row >= len(self.rows) or (above is not None and self._is_complete(above)):
            return False
        if not self.pattern.valued.any():
            return bool(self._recurring(row) <= self.cover[row] / 2)
        if above is None and self.foreign[row]:
            return True
        own = (self.excerpt.looks[row] == NUMBER) & self.used
        numbers, below = self.excerpt.numbers[row, own], self.excerpt.numbers[row + 1 :, own]
        if not below.size:
            return False
        series = len(numbers) > 2 and _even(numbers) and not _even(below[0])
        if _years(numbers).all():
            unlike_data = _years(below).mean() < 0.25 and (len(numbers) > 1 or not own[0])
            return bool(series or unlike_data)
        # Weeks 1, 2, 3, wavelengths 400, 410, 420, or what pandas calls nameless columns.
        counting = numbers[0] in (0, 1) and (np.diff(numbers) == 1).all()
        by_pandas = counting and numbers[0] == 0 and not self.rows[row][0]
        # Doses or depths 10, 20, 50, over measurements that are seldom whole.
        rising = (np.diff(numbers) > 0).all() and (numbers % 1 == 0).all()
        enough = len(numbers) > 2 or (len(numbers) == 2 and counting)
        steps = rising and enough and numbers[0] >= 0 and ((below % 1 > 0).mean(axis=0) > 0.8).all()
        numbered = by_pandas or steps or (series and (counting or len(numbers) > 4))
        return above is None and bool(numbered)

    def _is_complete(self, row: int) -> bool:
        """Whether it has a different name for nearly every column of values."""
        cells = np.array(self.rows[row], object)[self.pattern.valued]
        return bool(len(set(cells) - {""}) >= len(cells) * 0.75)

    def _is_second_line(self, row: int) -> bool:
        """Whether the names are in the row above, and this one holds units, questions or data."""
        above, cells = row - 1, list(filter(None, self.rows[row]))
        if self.cover[above] < self.cover[row] or not self.foreign[above]:
            return False
        if self._is_survey_line(row):
            return True
        upper = list(filter(None, self.rows[above]))
        units = sum(bool(_UNIT.fullmatch(cell)) for cell in cells)
        return len(set(upper)) >= len(upper) * 0.9 and (
            self.cover[above] > self.cover[row]
            or units >= len(cells) / 3 > sum(bool(_UNIT.fullmatch(cell)) for cell in upper)
            or len(set(cells)) < len(cells)
            or self._may_be_data(row)
        )

    def _is_survey_line(self, row: int) -> bool:
        """Survey tools put each question's text, and Qualtrics an ID too, under its short name."""
        cells, above = self.rows[row], self.rows[row - 1]
        if any(_IMPORT_ID.match(cell) for line in self.rows[row : row + 2] for cell in line):
            return not any(_IMPORT_ID.match(cell) for cell in above) and row > 0
        if self.fitting[row] or self._recurring(row):
            return False
        questions = sum(
            len(cell) > 15 and " " in cell and bool(re.fullmatch(r"[A-Za-z]{1,3}\d[\w.]*", name))
            for cell, name, valued in zip(cells, above, self.pattern.valued, strict=True)
            if valued
        )
        return questions >= 2 or any(cell in NO_PART for cell in cells[1:] if not cells[0])

    def _is_rule(self, row: int) -> bool:
        """A line of dashes, or the columns' numbers as statistics offices print them."""
        cells = self.rows[row]
        numbered = all(cell.strip("()") == str(at) for at, cell in enumerate(cells, 1))
        if numbered and len(cells) > 2:
            return bool(self.pattern.looks[0] == WORD and self.pattern.valued.any())
        return all(re.fullmatch(r"[-=_:+ ]{3,}|-?", cell) for cell in cells)

    def _may_be_data(self, row: int) -> bool:
        """A row with words for numbers is still data if the rest of it is like the rows below."""
        if not self.foreign[row] or self.fitting[row] or self._recurring(row):
            return True
        looks = self.excerpt.looks[row]
        said = set(np.array(self.rows[row], object)[self.pattern.valued & (looks > GAP)])
        labelled = (looks[self.pattern.looks == WORD] > GAP).all()
        return bool(labelled) and len(said) == 1 and not _UNIT.fullmatch(said.pop())

    def _recurring(self, row: int) -> int:
        """How many of the row's words come again in their own columns."""
        below = [other for other in self.rows[row + 1 :] if other != self.rows[row]]
        return sum(
            any(other[column] == self.rows[row][column] for other in below)
            for column in np.flatnonzero(self.excerpt.looks[row] == WORD)
        )

    def _adds_to_names(self, row: int, names: int) -> bool:
        if self._is_rule(row):
            return False
        parts = (
            any(cell in NO_PART for cell in self.rows[row]) or self.cover[names] < self.used.sum()
        )
        imported = any(_IMPORT_ID.match(cell) for cell in self.rows[row])
        return not imported and (parts or not self._is_survey_line(row))

    def _groups(self, row: int, header: list[int]) -> bool:
        """Whether the row above the header names, groups or tells apart some columns."""
        if row < 0 or self.cover[row] < 2 or self.data[row]:
            return False
        if self.grid.row_numbers[header[0]] - self.grid.row_numbers[row] > 2:
            return False
        before, after = self._names(header), self._names([row, *header])
        if not self._adjoins(header[0]):
            before, after = (
                [n for n, b in zip(x, before, strict=True) if b] for x in (before, after)
            )
        elif NOTE.match(self.rows[row][0]):
            return False
        elif self._spans(row) > 1:
            return True
        return len(set(after) - {""}) > len(set(before) - {""})

    def _spans(self, row: int) -> int:
        """How many names cover several columns, merged or typed over each."""
        number = self.grid.row_numbers[row]
        merged = sum(top == number and left < right for top, left, _, right in self.grid.merged)
        return int(merged) + len({a for a, b in pairwise(self.rows[row]) if a and a == b})

    def _names(self, header: Sequence[int]) -> list[str]:
        names = joined(self.grid, header, [self.rows[row] for row in header])
        return [name for name, used in zip(names, self.used, strict=True) if used]

    def _adjoins(self, row: int) -> bool:
        return row > 0 and bool(self.grid.row_numbers[row] - self.grid.row_numbers[row - 1] == 1)

    def _sparse_rows_above(self, first: int) -> int:
        if first == len(self.rows):
            return 0
        while self._adjoins(first) and self.fitting[first - 1] > self.foreign[first - 1]:
            first -= 1
        return first


def _years(numbers: Floats) -> Flags:
    return np.isin(numbers, np.arange(1800, 2101))


def _even(numbers: Floats) -> bool:
    """Whether they rise in equal steps."""
    steps = np.diff(numbers)
    return bool(steps[0] > 0 and np.ptp(steps) < 1e-9)


# What SurveyMonkey writes under a question that has no parts.
NO_PART = ("Response", "Open-Ended Response")


def distinct(names: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """The names, with a number after any repeat. A name that stands once is never changed."""
    names, used = list(names), set(taken)
    reserved = used | set(names)
    copies: dict[str, int] = {}
    for place, name in enumerate(names):
        if name in used:
            while (numbered := f"{name} ({copies.setdefault(name, 2)})") in reserved:
                copies[name] += 1
            names[place] = numbered
            reserved.add(numbered)
        used.add(name)
    return names


def joined(grid: Grid, positions: Sequence[int], rows: Sequence[Sequence[str]]) -> list[str]:
    """A name for each column, or "": its cells in these rows, top to bottom."""
    parts: list[list[str]] = [[] for _ in grid.columns]
    starts = [False] * len(parts)  # where a group in a higher row begins
    for level, (position, row) in enumerate(zip(positions, rows, strict=True)):
        below = [any(cells) for cells in zip(*rows[level + 1 :], strict=True)]
        spread = _spread(grid, position, row, below, starts) if below else row
        starts = [start or bool(cell) for start, cell in zip(starts, row, strict=True)]
        for name, cell in zip(parts, spread, strict=True):
            if cell and cell not in name[-1:] and not (name and cell in NO_PART):
                name.append(cell)
    return [unicodedata.normalize("NFC", " ".join(" ".join(name).split())) for name in parts]


def _spread(
    grid: Grid, position: int, row: Sequence[str], below: list[bool], starts: list[bool]
) -> list[str]:
    """A group's name over each of its columns: those it is merged across, or up to the next."""
    number = grid.row_numbers[position]
    ends = {left: right for top, left, _, right in grid.merged if top == number}
    spread, group, end = [], "", 0
    for place, (column, cell) in enumerate(zip(grid.column_numbers, row, strict=True)):
        if cell:
            group, end = cell, ends.get(column, column)
        elif column > end and (ends or starts[place] or not below[place]):
            group = ""
        spread.append(group)
    return spread
