"""Workbooks and their sheets. A child process reads them: a bad one can abort what opens it."""

import io
import re
import zipfile
from bisect import bisect
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from clustering_core.cache import cached
from clustering_core.problems import Names, Notice, Problem, Remedy
from clustering_core.reading.cells import Cells, Grid, Texts, compact
from clustering_core.reading.children import ask
from clustering_core.reading.layout import find_layout
from clustering_core.reading.notices import UNCALCULATED
from clustering_core.reading.options import Reading
from clustering_core.reading.source import Source, limits
from clustering_core.wording import listing, quote

COMPOUND = b"\xd0\xcf\x11\xe0"  # an .xls file, or an encrypted workbook of a later kind

_STRAY = (
    "A stray value far from the table does this: in Excel, Ctrl+End goes to it. "
    "Copy the table alone into a new workbook, or save it as CSV."
)
_FAILURES = {
    "password": "The workbook is protected by a password. Save a copy without one.",
    "damaged": "The file is damaged, incomplete, protected by a password or not a workbook. "
    "Download it again, or open it in Excel and save a new copy.",
    "memory": f"The workbook needs more memory than it is allowed. {_STRAY}",
    "sprawl": f"The sheet spans more cells than Cutline reads. {_STRAY}",
    "expands": "The workbook unpacks to far more than any table of its size. "
    "Copy the table alone into a new workbook, or save it as CSV.",
    "slow": "The workbook takes too long to read. Save the sheet as CSV, which is much faster, "
    "or raise CUTLINE_WORKBOOK_SECONDS on the server.",
}


@cached
def sheets(source: Source) -> dict[str, bool]:
    """Whether each sheet is visible, in the workbook's order."""
    if source.data.startswith(COMPOUND) and "EncryptedPackage".encode("utf-16-le") in source.data:
        raise _failure("password")
    # Any fault in the archive is for the child to find.
    with suppress(zipfile.BadZipFile, ValueError, NotImplementedError, OSError):
        unpacked = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(source.data)).filelist)
        if unpacked > 100 * (2**20 + len(source.data)):
            raise _failure("expands")
    return dict(_ask(source, None))


@cached
def sheet_grid(source: Source, name: str) -> Grid:
    row_numbers, stretches, merged, formats, uncalculated, from_1904 = _ask(source, name)
    rows = len(row_numbers)
    limits().check_grid(rows, len(stretches))
    numbers = sorted(stretches)
    columns = [
        replace(
            _cells(stretches[number], rows),
            formats=_formats(formats.get(number), row_numbers),
            from_1904=from_1904,
        )
        for number in numbers
    ]
    grid = compact(columns, np.array(row_numbers, np.int64))
    kept = [numbers[n - 1] for n in grid.column_numbers]
    return replace(grid, column_numbers=kept, merged=merged, uncalculated=uncalculated)


def _formats(by_row: dict[int, str] | None, row_numbers: list[int]) -> Texts | None:
    if not by_row:
        return None
    known = list(map(by_row.get, row_numbers[: bisect(row_numbers, max(by_row))]))
    rest = pa.nulls(len(row_numbers) - len(known), pa.string())
    return pa.chunked_array([pa.array(known, pa.string()), rest])


def _cells(stretches: list[tuple[int, bytes | None, list[str | None] | None]], rows: int) -> Cells:
    numbers, chunks, done = None, [], 0
    for start, packed, texts in stretches:
        if packed:
            numbers = np.full(rows, np.nan) if numbers is None else numbers
            numbers[start : start + len(packed) // 8] = np.frombuffer(packed)
        if texts:
            chunks += [pa.nulls(start - done, pa.string()), pa.array(texts, pa.string())]
            done = start + len(texts)
    return Cells.of(pa.chunked_array([*chunks, pa.nulls(rows - done, pa.string())]), numbers)


def _ask(source: Source, sheet: str | None) -> Any:
    request = sheet, limits().max_cells * 2
    (answer,) = ask("workbook_process.py", source, [request], "Reading the workbook")
    if isinstance(answer, str):
        raise _failure(answer)
    return answer


def _failure(cause: str) -> Problem:
    return Problem(f"workbook_{cause}", _FAILURES[cause])


MOST_SHEETS_TRIED = 20

_ABOUT_THE_DATA = re.compile(
    r"(?i)\b(?:cover|notes?|read ?me|about|contents|index|info|instructions|summary|overview|pivot"
    r"|dashboard|lookups?|legend|dictionary|codebook|metadata|description|settings)\b"
)


def named_sheet(source: Source, name: str) -> str:
    names = list(sheets(source))
    for alike in (str, lambda text: text.strip().casefold()):
        for sheet in names:
            if alike(sheet) == alike(name):
                return sheet
    raise Problem(
        "no_such_sheet",
        f"The workbook has no sheet {quote(name)}. It has {listing(map(quote, names), 8)}.",
        (Remedy("Find the sheet with the data", Reading()),),
    )


@cached
def data_sheet(source: Source) -> tuple[str, Grid, tuple[Notice, ...]]:
    """The first sheet with a sizeable table, or else the first of those that hold the most."""
    found = sheets(source)
    names = [name for name, visible in found.items() if visible] or list(found)
    names.sort(key=lambda name: bool(_ABOUT_THE_DATA.search(name)))
    tried: list[tuple[float, str, Grid]] = []
    failed: dict[str, Problem] = {}
    for name in names[:MOST_SHEETS_TRIED]:
        try:
            grid = sheet_grid(source, name)
        except Problem as problem:
            if problem.code == "workbook_slow":
                raise
            failed[name] = problem
            continue
        if not len(grid):
            if grid.uncalculated:
                failed[name] = Problem("workbook_uncalculated", UNCALCULATED)
            continue
        layout = find_layout(grid, Reading())
        rows = layout.end - layout.start
        if rows >= 20 and layout.value_columns >= 3:
            return name, grid, tuple(map(_unread, failed, failed.values()))
        # Columns of words count for little: notes are words too.
        worth = rows * (layout.value_columns + (len(grid.columns) - 0.9) / 4)
        tried.append((worth / (4 if _ABOUT_THE_DATA.search(name) else 1), name, grid))
    if failed:
        raise next(iter(failed.values()))
    if not tried:
        raise Problem("empty_file", "The workbook is empty. Choose one that holds a table.")
    most = max(worth for worth, _, _ in tried)
    return next((name, grid, ()) for worth, name, grid in tried if worth >= most / 2)


def _unread(name: str, problem: Problem) -> Notice:
    template = "The sheet {sheet} was passed over. {cause}"
    return Notice("sheet_unread", template, "warning", sheet=Names([name]), cause=problem.message)
