"""Where the table is in a grid: its header, its rows and its end."""

from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from clustering_core.arrays import Flags, Ints
from clustering_core.problems import Problem
from clustering_core.reading.cells import Cells, Grid, letter, mask
from clustering_core.reading.header import (
    GAP,
    WORD,
    Excerpt,
    Pattern,
    Top,
    distinct,
    joined,
    searched,
)
from clustering_core.reading.options import Reading
from clustering_core.reading.vocabulary import NOTE

ABOVE = 10  # rows that titles and a header can take


@dataclass(frozen=True, eq=False)
class Layout:
    """Rows are positions in the grid."""

    header: list[int]
    start: int
    end: int  # one past the last row
    names: list[str]  # one for each of the grid's columns
    named: list[bool]
    value_columns: int  # how many hold numbers or dates
    row_names: bool  # the header is one short, as R writes it
    repeats: Ints  # copies of the header among the data
    overlong: Ints  # lines with more values than there are names
    second_table: int | None
    cut_short: bool  # the file's last line, alone, lacks values or its closing quotation mark


def find_layout(grid: Grid, reading: Reading) -> Layout:
    end = grid.position(reading.last_row + 1) if reading.last_row else len(grid)
    start = grid.position(reading.first_row or max(reading.header_rows or (0,)) + 1)
    # Search around the rows that were given, so that the rest of the file doesn't mislead.
    guessing = reading.header_rows is None
    offset = _top_of_table(grid, start, end) if guessing else max(start - 1, 0)
    top = _top(grid, offset, end)
    header = _given_header(grid, reading)
    if guessing:
        rows, first = top.find()
        header = [row + offset for row in rows if not reading.first_row or row + offset < start]
        start = start if reading.first_row else first + offset
    elif header and not reading.first_row:
        start = top.start_below(start - 1 - offset) + offset
    # Whether the start was guessed or recorded, the same rows decide where the table ends.
    around = top if offset == max(start - 1, 0) else _top(grid, max(start - 1, 0), end)
    pattern = Pattern.of(around.plain)

    header_rows = grid.rows(np.array(header, np.int64))
    second = None
    if not reading.last_row:
        second = second_table(grid, pattern, start, header_rows[0] if header else ())
        end = end_of_data(grid, pattern, start, second or end)
    names = joined(grid, header, header_rows)
    row_names = _header_is_short(grid, header, start, end)
    if row_names:
        names = ["", *names[:-1]]
    letters = (f"Column {letter(number)}" for number in grid.column_numbers)
    return Layout(
        header,
        start,
        max(start, end),
        distinct(name or fallback for name, fallback in zip(names, letters, strict=True)),
        [bool(name) for name in names],
        int(pattern.valued.sum()),
        row_names,
        np.flatnonzero(_repeats(grid, header_rows)[start:end]) + start,
        _overlong(grid, header, start, end),
        second,
        _is_cut_short(grid, start, end),
    )


def unmerged(grid: Grid, start: int) -> list[Cells]:
    """The columns, with a cell merged down several rows of data repeated in each."""
    sources: dict[int, Ints] = {}
    for top, left, bottom, _ in grid.merged:
        first, end = grid.position(top), grid.position(bottom + 1)
        if start <= first < end - 1 and grid.row_numbers[first] == top:
            if left not in sources:
                sources[left] = np.arange(len(grid))
            sources[left][first:end] = first
    return [
        cells.take(sources[number]) if number in sources else cells
        for number, cells in zip(grid.column_numbers, grid.columns, strict=True)
    ]


def _top_of_table(grid: Grid, start: int, end: int) -> int:
    """Where to look for the header of the table that holds this row, however far below it."""
    if not ABOVE < start < len(grid):
        return 0
    offset = 0
    while True:
        top = _top(grid, offset, end)
        rows, first = top.find()
        names = top.rows[rows[0]] if rows else ()
        second = second_table(grid, top.pattern, min(offset + first, len(grid)), names)
        if second is None or second >= start:
            break
        offset = second
    own = _top(grid, start, max(end, start + 5)).pattern
    if nearer := _nearer_header(grid, own, max(start - searched(grid), offset + first), start):
        return nearer
    return offset if top.pattern.width > own.width / 2 else start - ABOVE


def _nearer_header(grid: Grid, pattern: Pattern, first: int, end: int) -> int | None:
    """Where one begins among these rows: a table may follow another, or a long preamble."""
    if first >= end:
        return None
    excerpt = Excerpt.of(grid, slice(first, end)).with_signed_amounts()
    # Right under a full row, one word in place of a number is only a bad cell.
    under_full = np.append(True, excerpt.widths[:-1] > pattern.width / 2)
    named = (pattern.foreign(excerpt) > under_full) & (pattern.fitting(excerpt) == 0)
    named &= [len({*row} - {""}) >= pattern.width for row in excerpt.rows]
    if not named.any():
        return None
    lowest = int(np.flatnonzero(named)[-1])
    data = np.flatnonzero(pattern.data(excerpt)[:lowest])
    return first + max(int(data.max(initial=-1)) + 1, lowest - ABOVE)


def _top(grid: Grid, start: int, end: int) -> Top:
    start = min(start, len(grid) - 1)
    rows = slice(start, min(start + searched(grid), max(end, start + 1)))
    columns = [cells.take(rows) for cells in grid.columns]
    return Top(Grid(columns, grid.row_numbers[rows], grid.column_numbers, merged=grid.merged))


def _given_header(grid: Grid, reading: Reading) -> list[int]:
    numbers, last = reading.header_rows or (), grid.row_numbers[-1]
    if numbers and numbers[-1] > last:
        message = f"Row {numbers[-1]:,} can't be a header: the last row is {last:,}."
        raise Problem("no_such_row", message)
    return [grid.position(n) for n in numbers if grid.row_numbers[grid.position(n)] == n]


def _header_is_short(grid: Grid, header: list[int], start: int, end: int) -> bool:
    if grid.lengths is None or len(header) != 1 or start >= end:
        return False
    first = grid.columns[0].text[start:end]
    return bool(
        (grid.lengths[start:end] == grid.lengths[header[0]] + 1).all()
        and grid.column_numbers[-1] == grid.lengths[start]
        and len(pc.unique(first)) == len(first)
    )


def _repeats(grid: Grid, header_rows: list[tuple[str, ...]]) -> Flags:
    """Files joined end to end repeat their header."""
    repeats = np.zeros(len(grid), bool)
    for row in header_rows:
        named = [(cells, name) for cells, name in zip(grid.columns, row, strict=True) if name]
        same = np.flatnonzero(mask(pc.equal(named[0][0].text, named[0][1])))
        for cells, name in named[1:]:
            if len(same) > 1:
                same = same[mask(pc.equal(cells.take(same).as_text(), name))]
        if len(same) > 1:
            repeats[same] = True
    return repeats


def _is_cut_short(grid: Grid, start: int, end: int) -> bool:
    """Some programs leave out the empty cells at the end of every line, so others must be full."""
    if grid.lengths is None or end < len(grid) or end - start < 3 or grid.unclosed:
        return grid.unclosed and end == len(grid)
    return bool(np.mean(grid.lengths[start : end - 1] > grid.lengths[-1]) > 0.98)


def _overlong(grid: Grid, header: list[int], start: int, end: int) -> Ints:
    """Lines that a separator inside an unquoted value has pushed out of their columns."""
    if grid.lengths is None or start >= end:
        return np.empty(0, np.int64)
    lengths = grid.lengths[start:end]
    width = grid.lengths[header].max() if header else np.median(lengths)
    beyond = np.zeros(end - start, bool)
    for number, cells in zip(grid.column_numbers, grid.columns, strict=True):
        if number > width:
            beyond |= cells.filled[start:end]
    # If most lines are as long, it is the header that lacks a name.
    return np.flatnonzero(beyond & (lengths > np.quantile(lengths, 0.2))) + start


def second_table(grid: Grid, pattern: Pattern, start: int, header: tuple[str, ...]) -> int | None:
    """Where another table begins: after an empty row, perhaps a title, then other names."""
    breaks = np.flatnonzero(np.diff(grid.row_numbers[start:]) > 1)[: searched(grid)] + start + 1
    if not len(breaks) or not pattern.valued.any():
        return None
    near = np.minimum(breaks[:, None] + np.arange(4), len(grid) - 1)
    excerpt = Excerpt.of(grid, near.ravel())
    data, foreign, fitting = (
        pattern.data(excerpt),
        pattern.foreign(excerpt),
        pattern.fitting(excerpt),
    )
    for first, position in zip(range(0, near.size, 4), breaks, strict=True):
        for row in range(first, first + 3):
            if data[row] or excerpt.rows[row] == header:
                break
            words = {
                c
                for c, look in zip(excerpt.rows[row], excerpt.looks[row], strict=True)
                if look == WORD
            }
            names = len(words) == excerpt.widths[row] > 1 and foreign[row] and not fitting[row]
            whole = foreign[row] > 1 or excerpt.widths[row] != pattern.width
            if names and whole and (excerpt.looks[row + 1] > WORD).any():
                return int(position)
    return None


def end_of_data(grid: Grid, pattern: Pattern, start: int, end: int) -> int:
    """The position after the last row of data, at most `end`."""
    first = max(start, end - searched(grid))
    if first >= end:
        return end
    excerpt = Excerpt.of(grid, slice(first, end))
    noted = np.array([bool(NOTE.match(next(filter(None, row)))) for row in excerpt.rows])
    full = (excerpt.widths >= max(pattern.width * 0.75, 2)) & ~noted
    plain = pattern.data(excerpt) & (~noted | (excerpt.widths >= pattern.width))
    foreign, fitting = pattern.foreign(excerpt), pattern.fitting(excerpt)
    brief = np.array([max(map(len, row)) <= 20 for row in excerpt.rows])
    partial = (fitting > 0) & (foreign == 0) & (excerpt.widths > 1) & brief & ~noted
    if not (solid := np.flatnonzero(plain | full | partial)).size:
        return end
    last = int(solid[-1]) + 1
    # Sparse rows right under the table belong to it, unless any of them reads as a note.
    numbers = grid.row_numbers[first:end]
    sparse = np.flatnonzero(
        numbers[last:] - numbers[last - 1] == np.arange(1, end - first - last + 1)
    )
    longest = [max(map(len, cells)) for cells in zip(*excerpt.rows[:last], strict=True)]
    kept = last
    for row in range(last, last + len(sparse)):
        cells = zip(excerpt.rows[row], excerpt.looks[row], longest, strict=True)
        wordy = any(look > GAP and len(cell) > max(most * 1.5, 20) for cell, look, most in cells)
        if fitting[row] > foreign[row] and not wordy:
            kept = row + 1
        elif noted[row] or wordy or (foreign[row] and pattern.width > 1):
            return first + kept
    return first + last + len(sparse)
