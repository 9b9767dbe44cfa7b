"""A file's name and bytes, and how much of it Cutline reads."""

import hashlib
import os
from dataclasses import dataclass, field, fields
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Self

from clustering_core.cache import digest
from clustering_core.problems import Problem
from clustering_core.wording import quote

LONGEST_CELL = 131_072  # characters, as in the `csv` module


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

    def check_lines(self, lines: int) -> None:
        """Empty ones too. A file may be double-spaced, or end with all of a sheet's empty rows."""
        if lines > (most := 2 * max(self.max_rows, 2**20) + 1000):
            raise Problem(
                "too_big",
                f"The file has more than {most:,} lines, most of them empty. "
                "Save a copy without the empty lines.",
            )

    def _passed(self, name: str, what: str, unit: str, fewer: str) -> Problem:
        return Problem(
            "too_big",
            f"The {what} {getattr(self, name):,} {unit}, the most that Cutline reads. "
            f"Save a copy with fewer {fewer}, or raise {_variable(name)} on the server.",
        )


def limits() -> Limits:
    """The limits in force."""
    chosen = {}
    for limit in fields(Limits):
        if text := os.environ.get(_variable(limit.name), "").strip():
            if not text.isdecimal() or int(text) == 0:
                message = f"{_variable(limit.name)} is {quote(text)}: set a whole number above 0."
                raise Problem("bad_limit", message)
            chosen[limit.name] = int(text)
    return Limits(**chosen)


def long_cell() -> Problem:
    return Problem(
        "too_big",
        f"A cell holds more than {LONGEST_CELL:,} characters, the most that Cutline reads. "
        "Shorten it, or save a copy without its column.",
    )


def _variable(name: str) -> str:
    return f"CUTLINE_{name.upper()}"


@dataclass(frozen=True)
class Source:
    """The format is told from the bytes: exports are often given the wrong suffix."""

    name: str
    data: bytes = field(repr=False)
    path: Path | None = field(default=None, compare=False)  # None for an upload

    @cached_property
    def key(self) -> str:
        return digest(self.name, hashlib.sha256(self.data).hexdigest())

    @classmethod
    def from_path(cls, path: str | PathLike[str]) -> Self:
        file, limit = Path(path), limits()
        try:
            limit.check_size(file.stat().st_size)
            with file.open("rb") as stream:
                # A pipe has no size: read one byte past the limit, which `read` then refuses.
                data = stream.read(-1 if file.is_file() else limit.max_bytes + 1)
            return cls(file.name, data, file.resolve())
        except FileNotFoundError:
            message = f"There is no file {quote(file.name)} there. Check its name and folder."
            raise Problem("missing_file", message) from None
        except OSError:
            message = (
                f"{quote(file.name)} can't be opened. Check that it is a file you may read, "
                "and close it in any other program."
            )
            raise Problem("unreadable_file", message) from None
