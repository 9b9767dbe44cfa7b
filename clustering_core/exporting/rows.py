"""Every row and column of the file, with its cluster: what each format writes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from clustering_core.reading import Kind, Table, distinct, from_frame
from clustering_core.run import Run


@dataclass(frozen=True, eq=False)
class Field:
    """One column to write."""

    name: str
    kind: Kind
    values: "pd.Series[Any]"  # numbers are NumPy's, with NaN for none
    written: "pd.Series[str] | None" = None  # by position: text to write in place of the value
    unit: str = ""

    @cached_property
    def has_clock(self) -> bool:
        """Whether any date has a time of day."""
        times = self.values.dropna()
        return bool((times != times.dt.normalize()).any())


def labelled_rows(run: Run, more: Sequence[Field] = ()) -> list[Field]:
    """`more` follows the cluster."""
    labels = run.labels.to_numpy(np.float64, na_value=np.nan)
    added = [Field("cluster", "number", pd.Series(labels)), *more]
    if len(left_out := run.features.left_out):
        reasons = left_out.astype("str").reindex(range(len(labels)))
        added.append(Field("left_out_reason", "text", reasons))
    return with_added(run.table, added)


def with_added(table: Table, added: Sequence[Field]) -> list[Field]:
    """An added column gives way to one of the user's with its name."""
    own = [*_row_names(table), *_fields(table)]
    # Excel and SQL ignore the case of column names.
    names = distinct([field.name for field in added], {field.name.casefold() for field in own})
    return own + [replace(field, name=name) for field, name in zip(added, names, strict=True)]


def _fields(table: Table) -> Iterator[Field]:
    for name, written in table.written.items():
        if name in table.kinds:
            unit = table.units.get(name, "")
            yield Field(name, table.kinds[name], table.frame[name], written, unit)
        else:
            yield Field(name, "text", pd.Series(index=table.frame.index, dtype="str"), written)


def _row_names(table: Table) -> Iterator[Field]:
    """A DataFrame's index, where it is more than a count of rows."""
    index = table.frame.index
    if index.names != [None] or index.dtype.kind != "i":
        names = distinct(("row" if n is None else str(n) for n in index.names), table.written)
        levels = pd.DataFrame({name: index.get_level_values(n) for n, name in enumerate(names)})
        yield from _fields(from_frame(levels))
