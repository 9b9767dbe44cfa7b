"""How much Cutline reads. Each limit is a `CUTLINE_*` environment variable."""

import os
from dataclasses import dataclass, fields

from clustering_core.problems import Problem
from clustering_core.wording import quote


@dataclass(frozen=True)
class Limits:
    max_mb: int = 200
    max_rows: int = 2_000_000
    max_columns: int = 2_000
    max_cells: int = 50_000_000
    workbook_memory_mb: int = 4_096
    workbook_seconds: int = 180

    @property
    def max_bytes(self) -> int:
        return self.max_mb * 2**20

    def check_size(self, size: int) -> None:
        if size > self.max_bytes:
            raise self._passed("max_mb", "file is larger than", "MB", "rows or columns")

    def check_shape(self, rows: int, columns: int) -> None:
        if columns > self.max_columns:
            raise self._passed("max_columns", "table has more than", "columns", "columns")
        if rows > self.max_rows:
            raise self._passed("max_rows", "table has more than", "rows", "rows")
        if rows * columns > self.max_cells:
            raise self._passed("max_cells", "table has more than", "cells", "rows or columns")

    def check_grid(self, rows: int, columns: int) -> None:
        """Before the table is found: leaves room for titles, header rows and notes."""
        self.check_shape(rows - 400, columns)

    def _passed(self, name: str, what: str, unit: str, fewer: str) -> Problem:
        return Problem(
            "too_big",
            f"The {what} {getattr(self, name):,} {unit}, the most that Cutline reads. "
            f"Save a copy with fewer {fewer}, or raise {_variable(name)} on the server.",
        )


def limits() -> Limits:
    """The limits in force."""
    chosen = {}
    for field in fields(Limits):
        if text := os.environ.get(_variable(field.name), "").strip():
            if not text.isdecimal() or int(text) == 0:
                message = f"{_variable(field.name)} is {quote(text)}: set a whole number above 0."
                raise Problem("bad_limit", message)
            chosen[field.name] = int(text)
    return Limits(**chosen)


def _variable(name: str) -> str:
    return f"CUTLINE_{name.upper()}"
