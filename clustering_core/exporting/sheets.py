"""The sheets that hold the table's rows.

XlsxWriter lays them out. Their XML is made here a column at a time, which is many times quicker
than a call for each cell.
"""

import io
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import xlsxwriter
from isal import isal_zlib
from xlsxwriter.utility import xl_rowcol_to_cell

from clustering_core.explaining import is_currency
from clustering_core.exporting.rows import (
    Field,
    in_batches,
    joined,
    spelled,
    with_added,
    with_written,
)
from clustering_core.exporting.text import fixed_format, with_unit, wrapped
from clustering_core.problems import Problem
from clustering_core.reading import Table, Texts, anywhere, digits
from clustering_core.wording import quote

SHEET_ROWS = 1_048_575  # under the header
SHEET_COLUMNS = 16_384
CELL_LENGTH = 32_767  # in UTF-16, where an emoji counts twice
DAYS_TO_1970 = 25_569  # Excel counts from 1900
FIRST_DAY, LAST_DAY = 61, 2_958_465  # its calendar is right from March 1900, and ends with 9999
TALLEST_ROW, TALLEST_HEADER = 409, 92  # points
ADDED_COLUMNS = 8  # at most, with a DataFrame's index

HEADER = {"bold": True, "bg_color": "#E8EEF2", "bottom": 1, "text_wrap": True, "valign": "top"}

_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"}
# What XML can't hold, Excel spells _x0007_; text that looks like that must be spelled out too.
_FORBIDDEN = [chr(code) for code in (*range(9), 11, 12, *range(14, 32), 0xFFFE, 0xFFFF)]
_UNUSUAL = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x{fffe}\x{ffff}]|_x[0-9A-Fa-f]{4}"


def check_fits_excel(table: Table) -> None:
    """Ahead of the wait for a workbook."""
    _check_fits(with_added(table, []), ADDED_COLUMNS)


def _check_fits(fields: list[Field], spare: int = 0) -> None:
    """No cell of a row is ever cut to fit."""
    if len(fields) + spare > SHEET_COLUMNS:
        raise Problem("too_wide", "The table has more columns than Excel holds. Save it as CSV.")
    names = pd.Series([field.name for field in fields], dtype="str")
    written = [f.written for f in fields if f.written is not None and len(f.written)]
    for cells in (names, *written, *(f.values for f in fields if f.kind in ("text", "code"))):
        for cell in cells[cells.str.len() > CELL_LENGTH // 2]:
            if len(cell.encode("utf-16-le")) > 2 * CELL_LENGTH:
                message = (
                    f"The cell {quote(cell)} is longer than Excel holds. Save the rows as CSV."
                )
                raise Problem("cell_too_long", message)


def _with_every_digit(field: Field) -> Field:
    """Excel keeps 15 digits of a number, so a column with longer IDs goes in as text."""
    numbers = field.values.to_numpy()
    long = numbers[np.abs(numbers) >= 10**15]
    # A float with a fraction, or one that has lost digits already, is a measurement.
    if not len(long) or (numbers.dtype.kind == "f" and np.abs(long).max() > 2**53):
        return field
    if not (long % 10).any() or (numbers % 1 > 0).any():
        return field
    return replace(field, kind="code", values=pd.Series(digits(numbers), dtype="str"))


def write_text(sheet: Any, row: int, column: int, text: str, style: Any) -> None:
    """`sheet.write` would make a formula of =1+1."""
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would take this for its own markup and copy it into the sheet unescaped.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:], style)
    else:
        sheet.write_string(row, column, text, style)


def row_height(texts: Iterable[str], widths: Iterable[float]) -> float:
    """In points, for wrapped text. Not every program works it out on opening."""
    lines = (
        sum(len(wrapped(line, 0.08 * (width - 1), 11)) for line in text.split("\n"))
        for text, width in zip(texts, widths, strict=False)
    )
    return min(15 * max(lines, default=1) + 2, TALLEST_ROW)


def rows_workbook(fields: list[Field], more: Iterable[Callable[[Any], None]] = ()) -> bytes:
    """Each of `more` adds a sheet to the XlsxWriter workbook, after those of the rows."""
    _check_fits(fields)
    fields = [_with_every_digit(field) if field.kind == "number" else field for field in fields]
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream, {"in_memory": True}) as book:
        rows = _RowSheets.add_to(book, fields)
        for add in more:
            add(book)
    return rows.fill(stream)


@dataclass(frozen=True, eq=False)
class _RowSheets:
    """A workbook's first sheets. XlsxWriter lays them out, and `fill` adds their rows."""

    fields: list[Field]
    styles: list[Any]
    spans: list[range]

    @classmethod
    def add_to(cls, book: Any, fields: list[Field]) -> Self:
        """Rows past a sheet's last go on in "Rows 2", "Rows 3" and so on."""
        rows, header = len(fields[0].values), book.add_format(HEADER)
        formats = [_number_format(field) for field in fields]
        # One style for each format: XlsxWriter gives no index to a repeat, nor to the default.
        made = {digits: book.add_format({"num_format": digits}) for digits in set(formats)}
        styles = [made[digits] for digits in formats]
        spans = [range(rows)[first : first + SHEET_ROWS] for first in range(0, rows, SHEET_ROWS)]
        widths = [_width(field) for field in fields]
        height = min(row_height((field.name for field in fields), widths), TALLEST_HEADER)
        for number, span in enumerate(spans, 1):
            sheet = book.add_worksheet("Rows" if number == 1 else f"Rows {number}")
            sheet.freeze_panes(1, 0)
            sheet.set_row(0, height)
            sheet.repeat_rows(0)
            sheet.set_landscape()
            sheet.autofilter(0, 0, len(span), len(fields) - 1)
            for column, field in enumerate(fields):
                sheet.set_column(column, column, widths[column], styles[column])
                write_text(sheet, 0, column, field.name, header)
        return cls(fields, styles, spans)

    def fill(self, closed_book: io.BytesIO) -> bytes:
        styles = [style.xf_index or 0 for style in self.styles]
        spans = {f"xl/worksheets/sheet{n}.xml": span for n, span in enumerate(self.spans, 1)}
        filled = io.BytesIO()
        with (
            zipfile.ZipFile(closed_book) as source,
            zipfile.ZipFile(filled, "w", zipfile.ZIP_DEFLATED) as target,
        ):
            for name in source.namelist():
                if name not in spans:
                    target.writestr(name, source.read(name))
                    continue
                span = spans[name]
                head, closing, tail = source.read(name).partition(b"</sheetData>")
                corner = xl_rowcol_to_cell(len(span), len(self.fields) - 1)
                head = re.sub(rb'(<dimension ref=")[^"]*', rb"\1A1:" + corner.encode(), head)
                # A sheet over 2 GB must say so first; some programs refuse a small one that does.
                with target.open(name, "w", force_zip64=self._is_huge(span)) as sheet:
                    # zipfile has no public way to use ISA-L, which packs three times faster.
                    vars(sheet)["_compressor"] = isal_zlib.compressobj(1, wbits=-15)
                    sheet.write(head)
                    sheet.writelines(_row_xml(self.fields, styles, span))
                    sheet.write(closing + tail)
        return filled.getvalue()

    def _is_huge(self, span: range) -> bool:
        stored = sum(field.values.iloc[span.start : span.stop].nbytes for field in self.fields)
        written = sum(field.written.nbytes for field in self.fields if field.written is not None)
        return 100 * len(span) * len(self.fields) + 7 * (stored + written) > 2**31


def _number_format(field: Field) -> str:
    if field.kind == "date":
        return "yyyy-mm-dd hh:mm:ss" if field.has_clock else "yyyy-mm-dd"
    if field.kind == "code":
        return "@"
    if field.kind != "number":
        return "General"
    numbers = field.values.to_numpy(float)
    if not field.unit and not (np.abs(numbers) >= 1e11).any():
        return "General"
    numbers = numbers[np.abs(numbers) < 1e300] * (100 if field.unit == "%" else 1)
    # As many decimals as the file has. A column that was worked out has no end of them.
    rounded = (d for d in range(5) if (np.abs(numbers - numbers.round(d)) < 1e-7).all())
    decimals = next(rounded, None)
    if field.unit == "%" or is_currency(field.unit):
        return fixed_format(2 if decimals is None else decimals, field.unit)
    if decimals is None:
        return with_unit("General", field.unit)
    # In the general format, Excel shows a number of twelve digits as 1.2E+11.
    return with_unit(f"{0:.{decimals}f}", field.unit)


def _width(field: Field) -> float:
    if field.kind == "date":
        cells = len(_number_format(field))
    else:
        lengths = map(len, map(str, field.values.iloc[:200].tolist()))
        cells = min(max(lengths), 16 if field.kind == "number" else 48)
    if field.written is not None and len(field.written):
        cells = max(cells, min(int(field.written.iloc[:200].str.len().median()), 48))
    # The filter button takes room in the header.
    return max(cells + len(field.unit) + 5 * bool(field.unit) + 2, min(len(field.name), 28) + 4)


def _row_xml(fields: list[Field], styles: list[int], span: range) -> Iterator[memoryview]:
    """These rows of the table, from a sheet's second row on.

    Cells have no addresses, which would double the XML, so an empty one must hold its place.
    """
    tags = [f'<c s="{style}"' if style else "<c" for style in styles]

    def lines(rows: range) -> Texts:
        numbers = digits(np.arange(rows.start, rows.stop) - span.start + 2)
        cells = (_cells(field, tag, rows) for field, tag in zip(fields, tags, strict=True))
        parts = ('<row r="', numbers, '">', *cells, "</row>")
        return joined(*parts, null_handling="replace", null_replacement="<c/>")

    return in_batches("Writing the workbook", fields, span, lines)


def _cells(field: Field, tag: str, rows: range) -> Texts:
    """Null for an empty cell. Text is never a formula here."""
    values = field.values.iloc[rows.start : rows.stop]
    if field.kind in ("number", "date"):
        numbers = values.to_numpy()
        if field.kind == "date":
            numbers = (numbers - np.datetime64(-DAYS_TO_1970, "D")) / np.timedelta64(1, "D")
            beyond_excel = (numbers < FIRST_DAY) | (numbers >= LAST_DAY + 1)
        else:
            beyond_excel = np.isinf(numbers)
        cells = joined(f"{tag}><v>", digits(numbers), "</v></c>")
        if beyond_excel.any():
            cells = pc.if_else(beyond_excel, _texts(tag, spelled(field, rows)), cells)
    elif field.kind == "yes_no":
        cells = joined(f'{tag} t="b"><v>', pc.if_else(pa.array(values), "1", "0"), "</v></c>")
    else:
        cells = _texts(tag, pa.array(values))
    return with_written(cells, field, rows, partial(_texts, tag))


def _texts(tag: str, text: Texts) -> Texts:
    if anywhere(text, r"[&<>\r]"):
        for sign, entity in _ENTITIES.items():
            text = pc.replace_substring(text, sign, entity)
    if anywhere(text, _UNUSUAL):
        text = pc.replace_substring_regex(text, "_(x[0-9A-Fa-f]{4})", r"_x005F_\1")
        for sign in _FORBIDDEN:
            text = pc.replace_substring(text, sign, f"_x{ord(sign):04X}_")
    return joined(f'{tag} t="inlineStr"><is><t xml:space="preserve">', text, "</t></is></c>")
