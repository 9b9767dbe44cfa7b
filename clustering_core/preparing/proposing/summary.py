"""The facts about a column that the guesses rest on. None depends on the order of the rows."""

import re
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from clustering_core.arrays import Floats, Ints
from clustering_core.preparing import scaling
from clustering_core.preparing.preparation import Column
from clustering_core.preparing.values import values_of
from clustering_core.reading import Kind, Table

_NO_LEVELS = pd.Index([], dtype="str")
_WORD = re.compile(r"[A-Z]+(?![^\W\d_A-Z])|[^\W\d_][^\W\d_A-Z]*|#")


@dataclass(frozen=True, eq=False)
class Summary:
    name: str
    kind: Kind
    rows: int
    counts: Ints  # of each different value
    ascending: Floats = field(default_factory=lambda: np.empty(0))  # numbers and dates
    levels: "pd.Index[str]" = field(default_factory=lambda: _NO_LEVELS)  # text and codes

    @property
    def distinct(self) -> int:
        return len(self.counts)

    @cached_property
    def filled(self) -> int:
        return int(self.counts.sum())

    @property
    def commonest_share(self) -> float:
        return int(self.counts.max()) / self.filled

    @cached_property
    def whole(self) -> bool:
        return self.kind == "number" and bool((self.ascending == np.rint(self.ascending)).all())

    @property
    def constant(self) -> bool:
        if self.kind == "number":
            return scaling.is_flat(self.ascending[0], self.ascending[-1])
        return self.distinct == 1

    @cached_property
    def words(self) -> list[str]:
        return words_of(self.name)


def words_of(name: str) -> list[str]:
    """In lower case, split also where the case changes: "custID" is cust, id."""
    return [word.casefold() for word in _WORD.findall(name)]


def summarise(table: Table, column: Column) -> Summary:
    kind, rows = table.kinds[column.name], len(table.frame)
    if kind in ("text", "code"):
        found = table.frame[column.name].value_counts(sort=False)
        return Summary(column.name, kind, rows, found.to_numpy(np.int64), levels=found.index)
    ascending = np.sort(values_of(table, column).present)
    starts = np.flatnonzero(ascending[1:] != ascending[:-1]) + 1
    counts = np.diff(starts, prepend=0, append=len(ascending)).astype(np.int32)
    return Summary(column.name, kind, rows, counts[counts > 0], ascending)
