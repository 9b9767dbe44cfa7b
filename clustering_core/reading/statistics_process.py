"""Reads an SPSS, Stata or SAS file, in a process of its own: see `capped.py`."""

import io
import os
from datetime import date
from typing import Any

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # each thread's buffer would count against the memory cap

import numpy as np
import pyreadstat

_ABOUT = (
    "column_names_to_labels",
    "variable_value_labels",
    "variable_measure",
    "original_variable_types",
    "missing_ranges",
    "mr_sets",
    "file_encoding",
)


def answer(data: bytes, *request: Any) -> Any:
    try:
        return _read(data, *request)
    except MemoryError:
        return "memory"
    except Exception as error:
        return "text" if isinstance(error, UnicodeError) or "encoding" in str(error) else "damaged"


def _read(
    data: bytes, form: str, encoding: str | None, part: int, parts: int, most: tuple[int, int, int]
) -> tuple[tuple[int, int], dict[str, Any], dict[str, tuple[str, Any]]]:
    """The table's shape and then, unless that is too large, one in `parts` of its columns."""

    def read(**options: Any) -> Any:
        reader = getattr(pyreadstat, f"read_{form}")
        # Stata's and SAS's own missing values are letters, which would mix with the numbers.
        options |= {"encoding": encoding, "user_missing": form == "sav"}
        return reader(io.BytesIO(data), output_format="dict", **options)

    _, head = read(metadataonly=True)
    most_rows, most_columns, most_cells = most
    names = head.column_names
    most_rows = min(most_rows, most_cells // max(len(names), 1))
    if len(names) > most_columns or (head.number_rows or 0) > most_rows:
        return (head.number_rows or 0, len(names)), {}, {}
    # A file need not say how long it is.
    columns, own = read(usecols=names[part::parts], row_limit=most_rows + 1)
    about = {key: getattr(head, key) for key in _ABOUT}
    about["missing_ranges"] = own.missing_ranges
    return (own.number_rows, len(names)), about, {n: _packed(c) for n, c in columns.items()}


def _packed(cells: list[Any]) -> tuple[str, Any]:
    """A NumPy type and its bytes, or "text" and a list. Most answers fit in a byte."""
    first = next((cell for cell in cells if cell is not None), 0)
    if isinstance(first, date):
        return "M8[us]", np.array(cells, "M8[us]").tobytes()
    if not isinstance(first, int | float):
        return "text", [cell and str(cell) for cell in cells]
    numbers = np.fromiter(cells, float, len(cells))
    gaps = np.isnan(numbers)
    small = np.where(gaps, 255, numbers.clip(0, 254)).astype(np.uint8)
    return (
        ("u1", small.tobytes()) if ((small == numbers) | gaps).all() else ("f8", numbers.tobytes())
    )
