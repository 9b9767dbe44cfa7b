"""A worksheet of words and figures, written from the top down."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from clustering_core.exporting.sheets import HEADER, row_height, write_text


@dataclass(frozen=True)
class Cell:
    value: str | float | None
    num_format: str = "General"
    bg_color: str | None = None


class NoteSheet:
    """Text wraps, and is never a formula. For each column: a width, and "<" or ">"."""

    def __init__(self, book: Any, title: str, widths: Sequence[float], aligns: str) -> None:
        self.book, self.sheet, self.row = book, book.add_worksheet(title), 0
        self.widths, self.aligns = widths, aligns
        self.styles: dict[object, Any] = {}
        self.sheet.set_landscape()
        self.sheet.fit_to_pages(1, 0)
        for column, width in enumerate(widths):
            self.sheet.set_column(column, column, width)

    def header(self, *titles: str) -> None:
        self.row += self.row > 0
        self.add(titles, **HEADER)

    def add(self, values: Iterable[Cell | str | float | None], **look: Any) -> None:
        cells = [value if isinstance(value, Cell) else Cell(value) for value in values]
        for column, cell in enumerate(cells):
            if isinstance(cell.value, str):
                style = self._style(column, **look | {"text_wrap": True})
                write_text(self.sheet, self.row, column, cell.value, style)
            elif cell.value is not None and math.isfinite(cell.value):
                style = self._style(column, num_format=cell.num_format, bg_color=cell.bg_color)
                self.sheet.write_number(self.row, column, cell.value, style)
        texts = [cell.value if isinstance(cell.value, str) else "" for cell in cells]
        self.sheet.set_row(self.row, row_height(texts, self.widths))
        self.row += 1

    def _style(self, column: int, **look: Any) -> Any:
        align = "left" if self.aligns[column] == "<" else "right"
        if (key := (align, *look.items())) not in self.styles:
            given = {name: value for name, value in look.items() if value is not None}
            self.styles[key] = self.book.add_format(
                {"align": align, "valign": "top", "indent": 1, **given}
            )
        return self.styles[key]
