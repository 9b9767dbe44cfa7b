"""What every step of shaping does, and the tables that steps make."""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from clustering_core.arrays import Ints
from clustering_core.problems import Notice, Problem
from clustering_core.reading import NO_CELLS, Kind, Source, Table, limits
from clustering_core.settings import Settings
from clustering_core.wording import count, quote

Files = Sequence[Source | Table]  # in which joins look their columns up


class Step(Settings):
    """One change to a table. What it leaves open is settled when it is applied, and recorded."""

    def apply(self, table: Table, files: Files) -> "Applied":
        raise NotImplementedError

    def sentence(self, before: Table | None = None) -> Notice:
        """The step in plain words. `before` is the table that it starts from, if at hand."""
        raise NotImplementedError

    def inputs(self, wanted: Set[str]) -> set[str]:
        """The columns that it takes to give these."""
        raise NotImplementedError

    def only_for(self, wanted: Set[str]) -> Self | None:
        """With no work for other columns; None if none is left."""
        return self


@dataclass(frozen=True, eq=False)
class Applied:
    step: Step  # leaving nothing open
    table: Table
    places: Ints | None = None  # each earlier row's row, or -1; None if the rows are the same
    notices: tuple[Notice, ...] = ()


def with_rows(table: Table, rows: Ints) -> tuple[Table, Ints]:
    """These rows under their own index, and where each of the table's rows went."""
    places = np.full(len(table.frame), -1)
    places[rows] = np.arange(len(rows))

    def kept(cells: "pd.Series[str]") -> "pd.Series[str]":
        moved = places[cells.index]
        return cells[moved >= 0].set_axis(moved[moved >= 0]) if len(cells) else cells

    written = {name: kept(cells) for name, cells in table.written.items()}
    numbers = None if table.row_numbers is None else table.row_numbers[rows]
    return replace(
        table, frame=table.frame.take(rows), written=written, row_numbers=numbers
    ), places


def with_columns(
    table: Table, columns: Mapping[str, Any], kinds: Mapping[str, Kind], units: Mapping[str, str]
) -> Table:
    """With these arrays after its own columns."""
    check_names(columns, table.kinds)
    check_size(len(table.frame), len(table.kinds) + len(columns))
    added = pd.DataFrame(dict(columns), copy=False).set_axis(table.frame.index)
    return replace(
        table,
        frame=pd.concat([table.frame, added], axis=1),
        kinds={**table.kinds, **kinds},
        written={**table.written, **dict.fromkeys(columns, NO_CELLS)},
        units={**table.units, **{name: unit for name, unit in units.items() if unit}},
    )


def new_table(
    like: Table, frame: pd.DataFrame, kinds: Mapping[str, Kind], units: Mapping[str, str]
) -> Table:
    """Rows that are not the file's."""
    written, units = dict.fromkeys(kinds, NO_CELLS), {n: unit for n, unit in units.items() if unit}
    return Table(like.name, "", frame, kinds, (), like.reading, like.in_effect, written, units)


def check_names(names: Iterable[str], taken: Iterable[str]) -> None:
    seen = set(taken)
    for name in names:
        if name in seen:
            message = f"Two columns would be called {quote(name)}. Give the new one another name."
            raise Problem("name_taken", message)
        seen.add(name)


def check_size(rows: int, columns: int) -> None:
    """Few rows may be wide: a transposed table of genes has 20,000 columns."""
    most = limits()
    if rows * columns > most.max_cells or columns > 25 * most.max_columns:
        raise Problem(
            "too_big",
            f"This step would make {count(rows, 'row')} of {count(columns, 'column')}, more than "
            "Cutline holds. Filter the rows first, or make fewer columns.",
        )
