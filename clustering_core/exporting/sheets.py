"""Writing columns to the sheets of a workbook."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from clustering_core.exporting.rows import Field
from clustering_core.problems import Problem
from clustering_core.progress import report
from clustering_core.wording import quote

SHEET_ROWS = 1_048_575  # under the header
SHEET_COLUMNS = 16_384
CELL_LENGTH = 32_767
BATCH_CELLS = 50_000

_HEADER = {"bold": True, "bg_color": "#E8EEF2", "bottom": 1, "text_wrap": True, "valign": "top"}


def add_table(book: Any, title: str, fields: list[Field]) -> None:
    """Rows past a sheet's last go on in "Title 2", "Title 3" and so on."""
    if len(fields) > SHEET_COLUMNS:
        raise Problem("too_wide", "The table has more columns than Excel holds. Save it as CSV.")
    rows, step = len(fields[0].values), max(BATCH_CELLS // len(fields), 1)
    styles = [book.add_format({"num_format": _number_format(field)}) for field in fields]
    header = book.add_format(_HEADER)
    for number, first in enumerate(range(0, rows, SHEET_ROWS), 1):
        end = min(first + SHEET_ROWS, rows)
        sheet = book.add_worksheet(title if number == 1 else f"{title} {number}")
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, end - first, len(fields) - 1)
        writers = _writers(sheet)
        for column, field in enumerate(fields):
            sheet.set_column(column, column, _width(field))
            writers[str](0, column, field.name, header)
        for start in range(first, end, step):
            report("Writing the workbook", start / rows)
            batch = [_cells(field, start, min(start + step, end)) for field in fields]
            for row, cells in enumerate(zip(*batch, strict=True), start - first + 1):
                for column, cell in enumerate(cells):
                    if cell is not None:
                        writers[type(cell)](row, column, cell, styles[column])


def _writers(sheet: Any) -> dict[type, Callable[[int, int, Any, Any], object]]:
    """By type, never by content: `write` would make a formula of =1+1."""

    def text(row: int, column: int, cell: str, style: Any) -> None:
        if len(cell) > CELL_LENGTH:
            message = f"The cell {quote(cell)} is longer than Excel holds. Save the rows as CSV."
            raise Problem("cell_too_long", message)
        if cell.startswith("<r>") and cell.endswith("</r>"):
            # XlsxWriter would take this for its own markup and copy it into the sheet unescaped.
            sheet.write_rich_string(row, column, cell[0], cell[1], cell[2:], style)
        else:
            sheet.write_string(row, column, cell, style)

    return {
        str: text,
        bool: sheet.write_boolean,
        int: sheet.write_number,
        float: sheet.write_number,
    }


def _cells(field: Field, start: int, end: int) -> list[Any]:
    values = field.values.iloc[start:end]
    if field.kind == "date":
        days = (values.to_numpy() - np.datetime64("1899-12-30")) / np.timedelta64(1, "D")
        cells = days.astype(object)
        # Excel's calendar is right only from March 1900.
        cells[days < 61] = values[days < 61].astype("str")
    else:
        cells = values.to_numpy(object, copy=True)
    if field.kind == "number":
        endless = np.isinf(values.to_numpy())
        cells[endless] = cells[endless].astype(str)
    cells[values.isna().to_numpy()] = None
    if field.written is not None and len(field.written):
        written = field.written.loc[start : end - 1]
        cells[written.index - start] = written.to_numpy(object)
    return list(cells.tolist())


def _number_format(field: Field) -> str:
    if field.kind == "date":
        return "yyyy-mm-dd hh:mm:ss" if field.has_clock else "yyyy-mm-dd"
    if field.kind == "code":
        return "@"
    if field.kind != "number":
        return "General"
    numbers = field.values.dropna() * (100 if field.unit == "%" else 1)
    whole = bool((np.abs(numbers - numbers.round()) < 1e-9).all())
    if field.unit == "%":
        return "0%" if whole else "0.00%"
    if field.unit:
        return f'General" {field.unit}"'
    # In the general format, Excel shows a number of twelve digits as 1.2E+11.
    return "0" if whole and numbers.abs().max() >= 1e11 else "General"


def _width(field: Field) -> float:
    if field.kind == "date":
        cells = len(_number_format(field))
    else:
        lengths = pd.Series(field.values.iloc[:200].dropna(), dtype="str").str.len()
        cells = min(max(lengths, default=0), 16 if field.kind == "number" else 48)
    # The filter button takes room in the header.
    return max(cells + len(field.unit) + 2, min(len(field.name), 28) + 4)
