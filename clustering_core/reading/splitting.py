"""Splitting UTF-8 text into cells: with Arrow wherever it agrees with the `csv` module."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import islice, zip_longest
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from clustering_core.arrays import Ints
from clustering_core.progress import report
from clustering_core.reading.cells import Cells, Grid, Texts, compact, side_by_side
from clustering_core.reading.source import limits

BLOCK = 2**20

Line = tuple[int, list[str]]  # its number from 1, and its cells


def lines_of(raw: io.BytesIO) -> io.TextIOWrapper:
    return io.TextIOWrapper(raw, "utf-8-sig", errors="ignore", newline="")


def records(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    if separator == " ":
        lines = (line.strip() for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def split(data: bytes, head: list[str], separator: str, skip_first: bool) -> Grid:
    """`head` is the first lines."""
    widths = [len(row) for row in records(head, separator) if row]
    if skip_first:
        # The line is emptied, not removed, so that the rows keep their numbers.
        data, widths = re.sub(rb"[^\r\n]*", b"", data, count=1), widths[1:]
    grid = _by_arrow(data, widths, separator, tidy=len(set(widths)) == 1 and not skip_first)
    return _by_csv_module(data, separator) if grid is None else grid


def _by_arrow(data: bytes, widths: list[int], separator: str, tidy: bool) -> Grid | None:
    """None unless most lines have equally many cells."""
    quoted = b'"' in data
    # Arrow takes a quotation mark after a space for part of the cell.
    spaced_quotes = separator == " " or (quoted and f'{separator} "'.encode() in data)
    if not widths or spaced_quotes or not separator.isascii():
        return None
    width, limit = max(set(widths), key=widths.count), limits()
    # Arrow makes a full row of an empty line, so a small file could fill the memory.
    lines = max(_occurrences(data, end) for end in (b"\n", b"\r"))
    too_many = lines * width > limit.max_cells * 2 or lines > max(limit.max_rows, 2**20) * 5
    if width > limit.max_columns or too_many:
        return None
    even = _columns(data, width, separator, quoted) if tidy else None
    if even is not None:
        return compact(list(side_by_side(Cells.of, even)), np.arange(1, len(even[0]) + 1))
    return None if quoted and b' "' in data else _uneven(data, width, separator, quoted, lines)


def _uneven(data: bytes, width: int, separator: str, quoted: bool, lines: int) -> Grid | None:
    """Arrow passes over titles, notes and ragged lines, which are then put back in place."""
    odd: list[tuple[int, str]] = []

    def set_aside(line: Any) -> str:
        odd.append((line.number, line.text))
        return "skip" if len(odd) < 1000 + lines / 4 else "error"

    even = _columns(data, width, separator, quoted, set_aside)
    if even is None:
        return None
    rows = len(even[0])
    is_even = np.ones(rows + len(odd), bool)
    is_even[[number - 1 for number, _ in odd]] = False
    others, numbers, lengths = _gathered(
        (number, next(records([text], separator), [])) for number, text in odd
    )
    if rows * len(others) > limits().max_cells * 2:
        return None
    numbers = np.append(np.flatnonzero(is_even) + 1, numbers)
    order = np.argsort(numbers, kind="stable")

    def merged(parts: tuple[Texts | None, Texts | None]) -> Cells:
        both = _chunks(parts[0], rows) + _chunks(parts[1], len(lengths))
        return Cells.of(pa.chunked_array(both, pa.string()).take(order))

    columns = list(side_by_side(merged, zip_longest(even, others)))
    return compact(columns, numbers[order], np.append(np.full(rows, width), lengths)[order])


def _chunks(text: Texts | None, rows: int) -> list[Texts]:
    return [pa.nulls(rows, pa.string())] if text is None else list(text.chunks)


def _columns(
    data: bytes, width: int, separator: str, quoted: bool, on_odd_line: Any = None
) -> list[Texts] | None:
    names = list(map(str, range(width)))
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(data),
            # Only on one thread does Arrow know an odd line's number.
            pyarrow.csv.ReadOptions(
                column_names=names, block_size=BLOCK * 4, use_threads=on_odd_line is None
            ),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=quoted,
                ignore_empty_lines=False,
                invalid_row_handler=on_odd_line,
            ),
            pyarrow.csv.ConvertOptions(
                check_utf8=False, column_types=dict.fromkeys(names, pa.string())
            ),
        )
    except pa.ArrowInvalid:
        return None
    return list(table.columns)


def _by_csv_module(data: bytes, separator: str) -> Grid:
    raw, limit = io.BytesIO(data), limits()

    def numbered(stream: Iterable[str]) -> Iterator[Line]:
        for number, row in enumerate(records(stream, separator), 1):
            if number % 5000 == 1:
                limit.check_lines(number)
                report("Reading the file", raw.tell() / len(data))
            yield number, row

    columns, numbers, lengths = _gathered(numbered(lines_of(raw)))
    return compact(list(map(Cells.of, columns)), numbers, lengths)


def _gathered(lines: Iterable[Line]) -> tuple[list[Texts], Ints, Ints]:
    """The columns, numbers and lengths of the lines that hold something."""
    limit = limits()
    filled = (line for line in lines if any(line[1]))
    chunks: list[list[pa.Array]] = []
    numbers: list[int] = []
    lengths: list[int] = []
    while batch := list(islice(filled, max(100, 200_000 // max(len(chunks), 100)))):
        before = len(numbers)
        numbers += [number for number, _ in batch]
        lengths += [len(row) for _, row in batch]
        # A spreadsheet can save thousands of empty cells after each line.
        if any(any(row[limit.max_columns :]) for _, row in batch):
            limit.check_shape(0, limit.max_columns + 1)
        columns = list(islice(zip_longest(*(row for _, row in batch)), limit.max_columns))
        while not any(columns[-1]):
            columns.pop()
        limit.check_grid(len(numbers), max(len(chunks), len(columns)))
        chunks += [[pa.nulls(before, pa.string())] for _ in columns[len(chunks) :]]
        for chunk, cells in zip_longest(chunks, columns):
            chunk.append(
                pa.array(cells, pa.string()) if cells else pa.nulls(len(batch), pa.string())
            )
    return (
        list(map(pa.chunked_array, chunks)),
        np.array(numbers, np.int64),
        np.array(lengths, np.int64),
    )


def _occurrences(data: bytes, byte: bytes) -> int:
    """Several times faster than `bytes.count`."""
    if byte not in data:
        return 0
    codes = np.frombuffer(data, np.uint8)
    blocks = range(0, len(codes), BLOCK)
    return sum(int(np.count_nonzero(codes[at : at + BLOCK] == ord(byte))) for at in blocks)
