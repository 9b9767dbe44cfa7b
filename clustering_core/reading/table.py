"""The result of reading."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from clustering_core.arrays import Ints
from clustering_core.problems import Notice
from clustering_core.reading.options import Kind, Reading


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    name: str
    key: str
    frame: pd.DataFrame
    kinds: Mapping[str, Kind]
    notices: tuple[Notice, ...]
    # Reads this file alike and next month's whole: it holds no guessed end, encoding or only
    # sheet, and no answer to a question that is still open.
    reading: Reading
    in_effect: Reading  # every decision but notations, for showing; None where it doesn't arise
    # For every column of the file, empty ones too: by position, the cells that say more than
    # their value does, such as "ask Bob", "125 b" or "NORTH".
    written: Mapping[str, "pd.Series[str]"]
    units: Mapping[str, str]  # "%", a currency or a unit that a column's numbers were typed with
    row_numbers: Ints | None = None  # of each row in the file, from 1

    def __repr__(self) -> str:
        return f"Table({self.name!r}, rows={len(self.frame)}, columns={list(self.frame)})"
