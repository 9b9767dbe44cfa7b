"""Finding the header and the first row of data."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from clustering_core.arrays import Floats
from clustering_core.reading.cells import Grid, Mask
from clustering_core.reading.names import NO_PART, joined
from clustering_core.reading.patch import GAP, NUMBER, WORD, Patch, Pattern
from clustering_core.reading.vocabulary import CURRENCIES, NOTE, UNITS

_UNIT = re.compile(
    rf"[(\[].*[)\]]|(?:in )?(?:%|#|{CURRENCIES}|{UNITS})(?:/\w+)?"
    r"|(?i:count|number|percent|text|date|thousands|millions|unit)"
)
_IMPORT_ID = re.compile(r"""\{\s*["']ImportId["']""")


class Top:
    """The top of a grid. Rows are positions in it, so empty ones don't count."""

    def __init__(self, grid: Grid) -> None:
        self.plain = Patch.of(grid, slice(None))
        patch = self.plain.with_signed_amounts()
        pattern = Pattern.of(patch)
        self.grid, self.patch, self.pattern, self.rows = grid, patch, pattern, patch.rows
        self.used = pattern.looks > 0
        self.cover = (patch.filled & self.used).sum(axis=1)
        self.foreign, self.fitting = pattern.foreign(patch), pattern.fitting(patch)
        self.data = pattern.data(patch)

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
        alone = self.patch.widths[row:] == 1
        return bool(alone[0] and self.patch.looks[row, 0] == WORD and not alone[1:].any())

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
        both = self.patch.filled[row] | self.patch.filled[row - 1]
        return self._adjoins(row) and self.cover[row] > 1 and bool(both[self.used].all())

    def _names_are_values(self, row: int, above: int | None) -> bool:
        """Whether a row that passes for data is the header: years, or words over words."""
        if row >= len(self.rows) or (above is not None and self._is_complete(above)):
            return False
        if not self.pattern.valued.any():
            return bool(self._recurring(row) <= self.cover[row] / 2)
        if above is None and self.foreign[row]:
            return True
        own = (self.patch.looks[row] == NUMBER) & self.used
        numbers, below = self.patch.numbers[row, own], self.patch.numbers[row + 1 :, own]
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
        looks = self.patch.looks[row]
        said = set(np.array(self.rows[row], object)[self.pattern.valued & (looks > GAP)])
        labelled = (looks[self.pattern.looks == WORD] > GAP).all()
        return bool(labelled) and len(said) == 1 and not _UNIT.fullmatch(said.pop())

    def _recurring(self, row: int) -> int:
        """How many of the row's words come again in their own columns."""
        below = [other for other in self.rows[row + 1 :] if other != self.rows[row]]
        return sum(
            any(other[column] == self.rows[row][column] for other in below)
            for column in np.flatnonzero(self.patch.looks[row] == WORD)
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


def _years(numbers: Floats) -> Mask:
    return np.isin(numbers, np.arange(1800, 2101))


def _even(numbers: Floats) -> bool:
    """Whether they rise in equal steps."""
    steps = np.diff(numbers)
    return bool(steps[0] > 0 and np.ptp(steps) < 1e-9)
