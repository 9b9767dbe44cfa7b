"""Reads one sheet of a workbook, in a process of its own: see `capped.py`.

calamine gives values only. Number formats and the calendar are taken from the file's own records,
for the first cells of the sheet, so that they cost the same however long it is.
"""

import io
import re
import struct
import zipfile
from array import array
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any
from xml.etree import ElementTree

import python_calamine as calamine

NAN = float("nan")
SAMPLED_CELLS = 6_000
SAMPLED_BYTES = 2**19

_BUILT_IN = {9: "0%", 10: "0.00%"}  # a workbook spells out its other formats that show a unit
_ROW_OR_CELL = re.compile(
    rb"<(?:\w+:)?(?:row\b([^>]*)>|c\b([^>]*?)(?:/>|>(.*?)</(?:\w+:)?c>))", re.DOTALL
)
_PLACE = re.compile(rb' r="([A-Z]*)(\d+)')
_FORMULA = re.compile(rb"<(?:\w+:)?f[ >/]")
_VALUE = re.compile(rb"<(?:\w+:)?v>([^<]+)")


class Extras:
    """What calamine leaves out. Rows and columns count from 1."""

    def __init__(self) -> None:
        self.formats: dict[int, dict[int, str]] = {}  # by column and row, for numbers
        self.uncalculated: list[int] = []  # columns whose formulas have no saved value
        self.from_1904 = False

    def note(self, row: int, column: int, code: str) -> None:
        self.formats.setdefault(column, {})[row] = code


def answer(data: bytes, sheet: str | None, most_cells: int) -> Any:
    found: Any
    try:
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        found = _sheets(book) if sheet is None else _cells(book, sheet, most_cells)
        if sheet is not None and isinstance(found, tuple):
            extras = _extras(data, sheet, book.sheet_names.index(sheet))
            found += (extras.formats, extras.uncalculated, extras.from_1904)
    except MemoryError:
        found = "memory"
    except BaseException as error:  # a panic in calamine is no `Exception`
        found = "sprawl" if "Cell limit" in str(error) else "damaged"
    return found


def _sheets(book: calamine.CalamineWorkbook) -> dict[str, bool]:
    """Whether each worksheet is visible."""
    return {
        sheet.name: sheet.visible == calamine.SheetVisibleEnum.Visible
        for sheet in book.sheets_metadata
        if sheet.typ == calamine.SheetTypeEnum.WorkSheet
    }


def _cells(book: calamine.CalamineWorkbook, name: str, most_cells: int) -> Any:
    """Row numbers, the stretches of each column as (start, numbers, texts), and merged ranges."""
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        merged = [(t + 1, x + 1, b + 1, r + 1) for (t, x), (b, r) in sheet.merged_cell_ranges]
    except calamine.MergedCellsNotSupported:
        sheet, merged = book.get_sheet_by_name(name, load_merged_cells=False), []
    if sheet.start is None or sheet.end is None:
        return [], {}, []
    if sheet.height * sheet.width > most_cells:
        return "sprawl"
    rows = enumerate(sheet.iter_rows(preserve_errors=True, empty_as_none=True), 1)
    filled = ((number, row) for number, row in rows if row.count(None) < len(row))
    numbers: list[int] = []
    columns: dict[int, list[tuple[int, bytes | None, list[str | None] | None]]] = {}
    while batch := list(islice(filled, max(200_000 // sheet.width, 1))):
        last = sheet.end[1] + 1
        by_column = zip(*(reversed(row) for _, row in batch), strict=False)
        for column, cells in zip(range(last, 0, -1), by_column, strict=False):
            if cells.count(None) < len(cells):
                columns.setdefault(column, []).append((len(numbers), *_split(cells)))
        numbers += [number for number, _ in batch]
    return numbers, columns, merged


def _split(cells: tuple[Any, ...]) -> tuple[bytes | None, list[str | None] | None]:
    types = set(map(type, cells))
    if types <= {float, int}:
        return array("d", cells).tobytes(), None
    if types <= {str, type(None)}:
        return None, list(cells)
    numbers = array("d", [cell if type(cell) in (float, int) else NAN for cell in cells])
    return numbers.tobytes() if types & {float, int} else None, list(map(_text, cells))


def _text(cell: Any) -> str | None:
    if cell is None or type(cell) in (float, int):
        return None
    if isinstance(cell, bool):
        return str(cell).upper()
    return cell.value if isinstance(cell, calamine.CellError) else str(cell)


def _extras(data: bytes, name: str, place: int) -> Extras:
    extras = Extras()
    # Values that calamine could read are not refused over an odd table of styles.
    with suppress(LookupError, ValueError, SyntaxError, OSError, struct.error, zipfile.BadZipFile):
        if not data.startswith(b"PK"):
            _from_xls(extras, data, place)
        elif "content.xml" in (archive := zipfile.ZipFile(io.BytesIO(data))).namelist():
            _from_ods(extras, archive, name)
        elif "xl/workbook.bin" in archive.namelist():
            _from_xlsb(extras, archive, name)
        else:
            _from_xlsx(extras, archive, name)
    extras.formats = {column: rows for column, rows in extras.formats.items() if any(rows.values())}
    return extras


def _from_xlsx(extras: Extras, archive: zipfile.ZipFile, name: str) -> None:
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    extras.from_1904 = any(
        e.get("date1904") in ("1", "true") for e in book.findall("{*}workbookPr")
    )
    links = {e.get("name"): _attributes(e)["id"] for e in book.findall("{*}sheets/{*}sheet")}
    head = _sheet_head(archive, "xml", links[name])
    styles = []
    if "xl/styles.xml" in archive.namelist():
        root = ElementTree.fromstring(archive.read("xl/styles.xml"))
        own = root.findall("{*}numFmts/{*}numFmt")
        codes = _BUILT_IN | {int(e.attrib["numFmtId"]): e.attrib["formatCode"] for e in own}
        used = root.findall("{*}cellXfs/{*}xf")
        styles = [codes.get(int(e.get("numFmtId", 0)), "") for e in used]
    if not any("0" in code or "#" in code for code in styles) and not _FORMULA.search(head):
        return
    results: dict[int, set[bytes]] = {}
    for row, column, attributes, content in islice(_xlsx_cells(head), SAMPLED_CELLS):
        value = _VALUE.search(content)
        if _FORMULA.search(content) and (value or b't="str"' not in attributes):
            results.setdefault(column, set()).add(value[1] if value else b"")
        if value and styles and (b' t="' not in attributes or b' t="n"' in attributes):
            style = re.search(rb' s="(\d+)', attributes)
            extras.note(row, column, styles[int(style[1]) if style else 0])
    # Some programs save 0 for every result, and ask the spreadsheet to work them out on opening.
    asks = any(e.get("fullCalcOnLoad") in ("1", "true") for e in book.findall("{*}calcPr"))
    zeros = asks and all(values == {b"0"} for values in results.values())
    extras.uncalculated = sorted(at for at, values in results.items() if zeros or b"" in values)


def _from_xlsb(extras: Extras, archive: zipfile.ZipFile, name: str) -> None:
    """The record numbers are those of Microsoft's specification [MS-XLSB]."""
    links, codes, styles, of_cells, row = {}, dict(_BUILT_IN), [], False, 0
    for kind, body in _xlsb_records(archive.read("xl/workbook.bin")):
        if kind == 153:  # BrtWbProp
            extras.from_1904 = bool(body[0] & 1)
        elif kind == 156:  # BrtBundleSh
            link = _wide_text(body[8:])
            links[_wide_text(body[12 + 2 * len(link) :])] = link
    for kind, body in _xlsb_records(archive.read("xl/styles.bin")):
        if kind == 44:  # BrtFmt
            codes[_whole(body[:2])] = _wide_text(body[2:])
        elif kind in (617, 618):  # BrtBeginCellXFs, BrtEndCellXFs
            of_cells = kind == 617
        elif kind == 47 and of_cells:  # BrtXF
            styles.append(codes.get(_whole(body[2:4]), ""))
    for kind, body in islice(
        _xlsb_records(_sheet_head(archive, "bin", links[name])), SAMPLED_CELLS
    ):
        if kind == 0:  # BrtRowHdr
            row = _whole(body[:4]) + 1
        elif kind in (2, 5, 9):  # BrtCellRk, BrtCellReal, BrtFmlaNum
            extras.note(row, _whole(body[:4]) + 1, styles[_whole(body[4:7])])


def _from_xls(extras: Extras, data: bytes, place: int) -> None:
    """The record numbers are those of Microsoft's specification [MS-XLS]."""
    import olefile

    stream = olefile.OleFileIO(io.BytesIO(data)).openstream("Workbook").read()
    codes, styles, starts = dict(_BUILT_IN), [], []
    for kind, body in _xls_records(stream, 0):
        if kind == 34:  # Date1904
            extras.from_1904 = bool(body[0])
        elif kind == 133:  # BoundSheet8
            starts.append(_whole(body[:4]))
        elif kind == 1054:  # Format
            codes[_whole(body[:2])] = body[5:].decode("utf-16-le" if body[4] & 1 else "latin-1")
        elif kind == 224:  # XF
            styles.append(codes.get(_whole(body[2:4]), ""))
    for kind, body in islice(_xls_records(stream, starts[place]), SAMPLED_CELLS):
        if kind in (6, 189, 515, 638):  # Formula, MulRk, Number, RK
            row, first = struct.unpack_from("<HH", body)
            for column, at in enumerate(range(4, len(body) - 2 if kind == 189 else 5, 6), first):
                extras.note(row + 1, column + 1, styles[_whole(body[at : at + 2])])


def _from_ods(extras: Extras, archive: zipfile.ZipFile, name: str) -> None:
    """A cell holds the text it shows, which serves as its format once its digits are zeros."""
    sheet, row, cells = "", 1, 0
    for event, element in ElementTree.iterparse(archive.open("content.xml"), ("start", "end")):
        tag = element.tag.rpartition("}")[2]
        if tag == "null-date":
            extras.from_1904 = _attributes(element).get("date-value", "").startswith("1904")
        elif tag == "table" and event == "start":
            if sheet == name:
                return
            sheet = _attributes(element)["name"]
        elif tag == "table-row" and event == "end":
            column = 1
            for cell in element if sheet == name else ():
                own, shown = _attributes(cell), "".join(cell.itertext())
                # Only a leading zero tells a padded number from any other.
                code = re.sub(r"\d", "0" if re.match(r"0\d", shown) else "#", shown)
                after = column + int(own.get("number-columns-repeated", 1))
                for at in range(column, min(after, column + 100)) if "value" in own else ():
                    extras.note(row, at, code)
                column, cells = after, cells + 1
            if sheet == name:
                row += int(_attributes(element).get("number-rows-repeated", 1))
            element.clear()
            if cells > SAMPLED_CELLS:
                return


def _attributes(element: ElementTree.Element) -> dict[str, str]:
    """Without their namespaces."""
    return {key.rpartition("}")[2]: value for key, value in element.items()}


def _sheet_head(archive: zipfile.ZipFile, suffix: str, link: str) -> bytes:
    links = ElementTree.fromstring(archive.read(f"xl/_rels/workbook.{suffix}.rels"))
    target = {e.get("Id"): e.attrib["Target"] for e in links}[link]
    return archive.open(target[1:] if target[0] == "/" else f"xl/{target}").read(SAMPLED_BYTES)


def _xlsx_cells(xml: bytes) -> Iterator[tuple[int, int, bytes, bytes]]:
    """Row, column, attributes and content. What doesn't name its place follows the one before."""
    row = column = 0
    for found in _ROW_OR_CELL.finditer(xml):
        place = _PLACE.search(found[1] or found[2] or b"")
        if found[1] is not None:
            row, column = int(place[2]) if place else row + 1, 0
            continue
        letters = enumerate(place[1][::-1] if place else b"")
        column = sum((letter - 64) * 26**at for at, letter in letters) or column + 1
        yield row, column, found[2], found[3] or b""


def _xlsb_records(data: bytes) -> Iterator[tuple[int, bytes]]:
    stream = io.BytesIO(data)

    def number() -> int:
        """Seven bits to a byte. The eighth says that more follow."""
        byte = _whole(stream.read(1))
        return byte if byte < 128 else byte - 128 + 128 * number()

    while stream.tell() < len(data):
        yield number(), stream.read(number())


def _xls_records(data: bytes, at: int) -> Iterator[tuple[int, bytes]]:
    while True:
        kind, size = struct.unpack_from("<HH", data, at)
        if kind == 10:  # EOF
            return
        yield kind, data[at + 4 : at + 4 + size]
        at += 4 + size


def _wide_text(data: bytes) -> str:
    return data[4 : 4 + 2 * _whole(data[:4])].decode("utf-16-le")


def _whole(data: bytes) -> int:
    return int.from_bytes(data, "little")
