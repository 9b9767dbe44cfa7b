"""The result of reading: how it is built from a grid, and told in plain words."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from clustering_core.arrays import Flags, Ints
from clustering_core.cache import cached, digest
from clustering_core.problems import Notice, Problem, Remedy
from clustering_core.reading import notices
from clustering_core.reading.cells import NO_CELLS, Cells, Grid, stretch, written
from clustering_core.reading.codebook import Codebook
from clustering_core.reading.columns import Typed, type_columns
from clustering_core.reading.layout import Layout, find_layout, unmerged
from clustering_core.reading.options import (
    DATE_ORDERS,
    DECIMALS,
    ENCODINGS,
    KINDS,
    SEPARATORS,
    Kind,
    Reading,
)
from clustering_core.reading.source import limits
from clustering_core.reading.totals import total_rows
from clustering_core.reading.vocabulary import no_number
from clustering_core.wording import listing, quote

# What a column was made for. An attribute is a cell carried over, such as a customer's name.
Purpose = Literal["key", "measure", "describing", "attribute"]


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
    path: Path | None = None  # where it was read from; None for an upload or a DataFrame
    codebook: Codebook = field(default_factory=Codebook)
    # Known, not guessed, for the columns that reshaping made. A block is a series if True.
    purposes: Mapping[str, Purpose] = field(default_factory=dict)
    blocks: Mapping[tuple[str, ...], bool] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"Table({self.name!r}, rows={len(self.frame)}, columns={list(self.frame)})"


def from_grid(name: str, grid: Grid, reading: Reading, separator: str | None) -> Table:
    if not len(grid):
        raise Problem("empty_file", "There is nothing to read: every cell is empty.")
    limits().check_grid(len(grid), len(grid.columns))
    layout = find_layout(grid, reading)
    kept = np.zeros(len(grid), bool)
    kept[layout.start : layout.end] = True
    kept[layout.repeats] = False
    if not kept.any():
        raise _no_rows(grid, reading)
    typed, unread, totals = _type_data(grid, layout, kept, reading, separator)
    kept[totals] = False
    if not typed.columns:
        raise _no_rows(grid, reading)
    limits().check_shape(int(kept.sum()), len(typed.columns))

    said = [
        *notices.about_rows(grid, layout, totals, reading),
        *notices.about_columns(grid, layout, [n for n in unread if n not in typed.columns]),
    ]
    table = assemble(name, typed, reading, said)
    header = reading.header_rows or tuple(grid.row_numbers[layout.header].tolist())
    above = int(grid.row_numbers[layout.start - 1]) if layout.start else 0
    numbers = grid.row_numbers[stretch(kept)]
    return replace(
        table,
        reading=table.reading.changed(
            header_rows=header, first_row=reading.first_row or max((above, *header)) + 1
        ),
        in_effect=table.in_effect.changed(
            header_rows=header, first_row=int(numbers[0]), last_row=int(numbers[-1])
        ),
        written={
            n: _together(cells, table.written.get(n, NO_CELLS)) for n, cells in unread.items()
        },
        row_numbers=numbers,
    )


def assemble(
    name: str,
    typed: Typed,
    reading: Reading | None,
    said: Iterable[Notice] = (),
    index: Any = None,
    codebook: Codebook | None = None,
) -> Table:
    """The caller gives the table its key. A DataFrame has no `reading`."""
    columns, kinds = typed.columns, typed.kinds
    recorded = (reading or Reading()).changed(
        types=kinds, notations=typed.notations, **typed.settled
    )
    frame = pd.DataFrame({name: column.values for name, column in columns.items()}, copy=False)
    return Table(
        name,
        "",
        frame if index is None else frame.set_axis(index),
        kinds,
        (*typed.questions, *notices.about_cells(columns, reading, codebook or Codebook()), *said),
        recorded,
        recorded.changed(notations={}, **typed.assumed),
        {name: _together(c.marked, c.unreadable, c.respelled) for name, c in columns.items()},
        {name: column.unit for name, column in columns.items() if column.unit},
    )


def retype(table: Table, reading: Reading) -> Table:
    """`read` for a table whose file is not at hand: its cells are spelled out and typed again."""
    habits = (reading.decimal, reading.date_order)
    other_habits = habits != (table.reading.decimal, table.reading.date_order)
    cells = {
        name: _as_typed(table, name)
        for name, kind in reading.types.items()
        if table.kinds.get(name) != kind
        or (other_habits and len(table.written[name]))
        or reading.notations.get(name) != table.reading.notations.get(name)
    }
    typed = type_columns(cells, reading.types, reading, table.in_effect.separator or ",")
    part = assemble(table.name, typed, None, index=table.frame.index)
    frame = table.frame.copy(deep=False)
    for name in cells:
        frame[name] = part.frame[name].array
    said = [n for n in table.notices if not (other_habits and n.code.startswith("ambiguous"))]
    return replace(
        table,
        key=digest(table, reading),
        frame=frame,
        kinds={**table.kinds, **part.kinds},
        notices=(*said, *(n.without_remedies() for n in part.notices if n not in said)),
        reading=reading.changed(
            notations={**reading.notations, **typed.notations}, **typed.settled
        ),
        in_effect=table.in_effect.changed(**typed.assumed, **typed.settled),
        written={**table.written, **part.written},
        units={
            n: u for n, u in {**table.units, **part.units}.items() if frame[n].dtype.kind in "if"
        },
    )


def unreadable(table: Table, name: str) -> "pd.Series[str]":
    """By position, the cells that became missing without saying so themselves, as "n/a" does."""
    lost = _lost(table, name)
    return lost[~no_number(pa.array(lost))]


def _lost(table: Table, name: str) -> "pd.Series[str]":
    cells = table.written[name]
    return cells[table.frame[name].isna().to_numpy()[cells.index]] if len(cells) else cells


def _as_typed(table: Table, name: str) -> Cells:
    rows, kind = len(table.frame), table.kinds.get(name)
    cells = pa.array(table.written[name].reindex(np.arange(rows))).cast(pa.string())
    if kind is None:
        return Cells.of(cells)
    values = table.frame[name]
    if kind == "number":
        return Cells.of(cells, np.where(cells.is_valid(), np.nan, values.to_numpy(np.float64)))
    text = values.astype("str").str.upper() if kind == "yes_no" else values.astype("str")
    return Cells.of(pc.coalesce(cells, pa.array(text).cast(pa.string())))


def chosen_kinds(names: list[str], reading: Reading) -> dict[str, Kind]:
    """The types that the reading gives for these columns, whatever the case of their names."""
    present = set(names)
    folded = {name.casefold(): kind for name, kind in reading.types.items() if name not in present}
    kinds = {n: kind for n in names if (kind := reading.types.get(n) or folded.get(n.casefold()))}
    if reading.types and not kinds:
        raise Problem(
            "other_layout",
            f"The file has no column {quote(next(iter(reading.types)))}: read this way, "
            f"it has {listing(map(quote, names))}. Check the separator and header row.",
            (Remedy("Guess how to read it", Reading()),),
        )
    return kinds


def _type_data(
    grid: Grid, layout: Layout, rows: Flags, reading: Reading, separator: str | None
) -> tuple[Typed, dict[str, "pd.Series[str]"], Ints]:
    """As `_type_rows` without the total rows, and then their positions."""
    whole, unread = _type_rows(grid, layout, rows, reading, separator)
    totals = np.empty(0, np.int64)
    if not reading.keep_totals:
        totals = np.flatnonzero(rows)[total_rows(list(whole.columns.values()))]
    if not len(totals):
        return whole, unread, totals
    # A total's label may have made a column of numbers look like text.
    data = rows.copy()
    data[totals] = False
    typed, unread = _type_rows(grid, layout, data, reading, separator)
    if (typed.kinds.items() - whole.kinds.items()) or (
        typed.notations.items() - whole.notations.items()
    ):
        # These types are recorded, so the totals must be those that a replay finds with them.
        recorded = reading.changed(
            types={**reading.types, **typed.kinds},
            notations={**reading.notations, **typed.notations},
        )
        return _type_data(grid, layout, rows, recorded, separator)
    return typed, unread, totals


def _type_rows(
    grid: Grid, layout: Layout, kept: Flags, reading: Reading, separator: str | None
) -> tuple[Typed, dict[str, "pd.Series[str]"]]:
    """The columns that hold values; and for those and named empty ones, the cells not read."""
    kinds = chosen_kinds(layout.names, reading)
    if layout.row_names:
        kinds.setdefault(layout.names[0], _row_name_kind(grid, layout))
    rows = stretch(kept)
    spoilt = np.zeros(len(grid), bool)
    spoilt[layout.overlong] = True
    spoilt = spoilt[rows]
    cells, unread = {}, {}
    for name, named, whole in zip(
        layout.names, layout.named, unmerged(grid, layout.start), strict=True
    ):
        column = whole.take(rows)
        if named or column.filled.any():
            unread[name] = written(column, spoilt)
        if len(layout.overlong):
            column = column.without(spoilt)
        if column.filled.any() or (named and name in kinds):
            cells[name] = column
    return type_columns(cells, kinds, reading, separator), unread


def _row_name_kind(grid: Grid, layout: Layout) -> Kind:
    return "code" if str(grid.columns[0].text[layout.start]).isdecimal() else "text"


def _together(*parts: "pd.Series[str]") -> "pd.Series[str]":
    filled = [part for part in parts if len(part)]
    return pd.concat(filled).sort_index() if len(filled) > 1 else next(iter(filled), NO_CELLS)


def _no_rows(grid: Grid, reading: Reading) -> Problem:
    if grid.uncalculated:
        return Problem("workbook_uncalculated", notices.UNCALCULATED)
    if reading.first_row or reading.last_row or reading.header_rows:
        return Problem(
            "no_rows",
            "There is no data in the rows chosen. Check the header, first and last row.",
            (Remedy("Guess the rows", Reading.of(sheet=reading.sheet)),),
        )
    return Problem(
        "no_rows", "There are column names but no rows of data. Choose a file or sheet with rows."
    )


def describe(table: Table) -> list[tuple[str, str]]:
    """A label and a value for each decision that arose, then the table's size."""
    used = table.in_effect
    header = None if used.header_rows is None else ", ".join(map(str, used.header_rows)) or "none"
    decisions = {
        "sheet": used.sheet,
        "encoding": used.encoding and ENCODINGS.get(used.encoding, used.encoding),
        "separator": used.separator and SEPARATORS.get(used.separator, quote(used.separator)),
        "header_rows": header,
        "first_row": used.first_row and f"{used.first_row:,}",
        "last_row": used.last_row and f"{used.last_row:,}",
        "decimal": used.decimal and DECIMALS[used.decimal],
        "date_order": used.date_order and DATE_ORDERS[used.date_order],
    }
    fields = type(used).model_fields
    kinds = Counter(table.kinds.values())
    types = ", ".join(
        f"{kinds[kind]:,} {word.lower()}" for kind, word in KINDS.items() if kinds[kind]
    )
    columns = describe_columns(table)
    return [
        *((str(fields[name].title), value) for name, value in decisions.items() if value),
        ("Rows", f"{len(table.frame):,}"),
        ("Columns", f"{len(table.kinds):,} ({types})"),
        ("Empty cells", f"{columns['Empty'].sum():,}"),
    ]


@cached
def describe_columns(table: Table) -> pd.DataFrame:
    """By column: its type, its empty cells, and how many of those held something, with examples."""
    rows = []
    for name, kind in table.kinds.items():
        empty, lost = table.frame[name].isna(), _lost(table, name)
        examples = ", ".join(map(quote, lost.unique()[:5])) if len(lost) else ""
        rows.append((name, KINDS[kind], int(empty.sum()), len(lost), examples))
    return pd.DataFrame(rows, columns=["Column", "Type", "Empty", "Read as missing", "Such as"])
