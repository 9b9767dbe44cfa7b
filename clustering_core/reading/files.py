"""Reading a file of any format."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any, Literal

import numpy as np
import pandas as pd

from clustering_core.cache import cached, digest, keeping
from clustering_core.problems import Notice, Problem
from clustering_core.reading.cells import Grid, letter
from clustering_core.reading.delimited import split_lines, split_text
from clustering_core.reading.frames import from_parquet
from clustering_core.reading.header import searched
from clustering_core.reading.options import Reading
from clustering_core.reading.source import Source, limits
from clustering_core.reading.statistics import from_statistics, statistics_format
from clustering_core.reading.table import Table, from_grid
from clustering_core.reading.workbook import COMPOUND, data_sheet, named_sheet, sheet_grid, sheets
from clustering_core.wording import quote

SUFFIXES = (
    *(".xlsx", ".xlsm", ".xls", ".xlsb", ".ods", ".csv", ".tsv", ".txt", ".parquet"),
    *(".sav", ".zsav", ".dta", ".sas7bdat"),
)

_GUESS_ALL = Reading()


@dataclass(frozen=True, eq=False)
class _Opened:
    grid: Grid
    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    notices: tuple[Notice, ...] = ()
    one_of_many: bool = False  # the sheet was chosen, or has others beside it


def read_table(path: str | PathLike[str], **overrides: Any) -> Table:
    """Read a file. Any field of `Reading`, or `header_row`, overrides a guess."""
    reading = Reading.of(**overrides)
    source = Source.from_path(path)
    with ThreadPoolExecutor(1) as beside:
        beside.submit(digest, source)  # the file is hashed while it is split
        return read(source, reading)


def read(source: Source, reading: Reading = _GUESS_ALL) -> Table:
    # Outside the cache, since two folders can hold the same file.
    table = _read(source, reading)
    if source.path is None:
        return table
    return replace(table, path=source.path, key=digest(table, str(source.path)))


@cached
def _read(source: Source, reading: Reading) -> Table:
    limits().check_size(len(source.data))
    if not source.data:
        message = f"{quote(source.name)} is empty. Export or download it again."
        raise Problem("empty_file", message)
    if (form := file_format(source)) in ("parquet", "statistics"):
        table = (from_parquet if form == "parquet" else from_statistics)(source, reading)
    else:
        opened = _open(source, reading)
        table = from_grid(source.name, opened.grid, reading, opened.separator)
        table = replace(
            table,
            notices=opened.notices + table.notices,
            reading=table.reading.changed(
                sheet=opened.sheet if opened.one_of_many else None, separator=opened.separator
            ),
            in_effect=table.in_effect.changed(
                sheet=opened.sheet, encoding=opened.encoding, separator=opened.separator
            ),
        )
    # From the decisions, so that a guess and its record share later steps' results.
    return replace(table, key=digest(source, table.in_effect, table.reading.notations))


def file_format(source: Source) -> Literal["workbook", "parquet", "statistics", "text"]:
    if statistics_format(source):
        return "statistics"
    if source.data.startswith((b"PK\x03\x04", COMPOUND)):
        return "workbook"
    return "parquet" if source.data.startswith(b"PAR1\x15") else "text"


def sheet_names(source: Source) -> list[str]:
    """Of a workbook, hidden ones too."""
    return list(sheets(source))


def peek(source: Source, reading: Reading) -> pd.DataFrame:
    """The first and last rows as the file has them, by row number and column letter."""
    grid = _open(source, reading).grid
    rows = searched(grid) if len(grid) else 0
    shown = np.union1d(
        np.arange(min(rows, len(grid))), np.arange(max(len(grid) - rows, 0), len(grid))
    )
    letters = list(map(letter, grid.column_numbers))
    return pd.DataFrame(grid.rows(shown), grid.row_numbers[shown], letters, dtype="str")


def _open(source: Source, reading: Reading) -> _Opened:
    if file_format(source) != "workbook":
        text = split_text(source, reading.encoding, reading.separator)
        return _Opened(text.grid, encoding=text.encoding, separator=text.separator)
    with keeping():  # each look at the list of sheets would start a process
        if reading.sheet is None:
            sheet, grid, notices = data_sheet(source)
            opened = _Opened(grid, sheet, notices=notices, one_of_many=len(sheets(source)) > 1)
        else:
            sheet = named_sheet(source, reading.sheet)
            opened = _Opened(sheet_grid(source, sheet), sheet, one_of_many=True)
    if not (lines := split_lines(source, opened.grid, reading.separator)):
        return opened
    said = Notice("split_lines", "Split the sheet's lines, which stood whole in one column.")
    return replace(
        opened, grid=lines.grid, separator=lines.separator, notices=(*opened.notices, said)
    )
