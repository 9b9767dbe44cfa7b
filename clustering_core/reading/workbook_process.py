"""Reads one sheet of a workbook, in a process of its own that may be starved or killed.

Run as a script: the request comes on standard input and the answer goes to standard output, both
marshalled. It must start fast, so it imports neither NumPy nor the rest of Cutline.
"""

import io
import marshal
import sys
from array import array
from contextlib import suppress
from itertools import islice
from typing import Any

import python_calamine as calamine

NAN = float("nan")


def main() -> None:
    data, sheet, memory, seconds, most_cells = marshal.loads(sys.stdin.buffer.read())
    _cap(memory, seconds)
    answer: Any
    try:
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        answer = _sheets(book) if sheet is None else _cells(book, sheet, most_cells)
    except MemoryError:
        answer = "memory"
    except BaseException as error:  # a panic in calamine is no `Exception`
        answer = "sprawl" if "Cell limit" in str(error) else "damaged"
    sys.stdout.buffer.write(marshal.dumps(answer))


def _cap(memory: int, seconds: int) -> None:
    if sys.platform != "win32":
        import resource

        caps = {resource.RLIMIT_AS: memory, resource.RLIMIT_CPU: seconds, resource.RLIMIT_CORE: 0}
        for kind, most in caps.items():
            with suppress(ValueError, OSError):  # macOS may refuse, or a lower cap is in force
                resource.setrlimit(kind, (most, most))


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


if __name__ == "__main__":
    main()
