"""One typed column, and what typing it did."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from clustering_core.reading.cells import Cells, Mask, Texts
from clustering_core.reading.options import DateOrder, Decimal, Kind, Notation


def strings(text: Texts) -> Any:
    """As pandas holds text."""
    return pd.array(text.cast(pa.large_string()), dtype="str")


def writable(values: Any) -> Any:
    """A fresh Arrow column for NumPy. Arrow lends its memory read-only, and users edit frames."""
    array = values.to_numpy()
    if array.flags.writeable:
        return array
    whole = values.chunk(0) if values.num_chunks == 1 else values.combine_chunks()
    return np.frombuffer(whole.buffers()[1], array.dtype, len(array))


def written(cells: Cells, rows: Mask) -> "pd.Series[str]":
    """The cells marked, as the file has them, by position."""
    positions = np.flatnonzero(rows & cells.filled)
    if not len(positions):
        return NO_CELLS
    return pd.Series(strings(cells.take(positions).as_text()), index=positions)


NO_CELLS: "pd.Series[str]" = pd.Series([], index=np.empty(0, np.int64), dtype="str")


@dataclass(frozen=True)
class Habits:
    """What the analyst or the rest of the file says, for columns that read either way."""

    decimal: Decimal = "."
    date_order: DateOrder = "day_first"
    writes_na: bool = False  # NA stands for missing among this file's numbers
    notations: Mapping[str, Notation] = field(default_factory=dict)  # by casefolded column name


@dataclass(frozen=True, eq=False)
class Column:
    kind: Kind
    values: Any  # a NumPy or pandas array
    # Cells by position:
    marked: "pd.Series[str]" = field(default_factory=lambda: NO_CELLS)  # said to be missing
    unreadable: "pd.Series[str]" = field(default_factory=lambda: NO_CELLS)  # became missing
    respelled: "pd.Series[str]" = field(default_factory=lambda: NO_CELLS)  # say more than the value
    # By the name of a habit:
    shows: Mapping[str, str] = field(default_factory=dict)  # what the column proves
    needs: Mapping[str, str] = field(default_factory=dict)  # a cell that reads either way
    unit: str = ""
    notation: Notation | None = None
    categories: Texts | None = None  # of text: each value at least once
    day_counts: bool = False  # dates, taken from plain numbers because of the column's name
    nearly_numbers: bool = False  # text, though half of it or more is numbers
