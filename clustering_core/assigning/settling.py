"""Reading a new table's cells as the model's columns were read.

What the new cells show always wins. The model decides only what they leave open.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clustering_core.assigning.baselines import Baseline, magnitude
from clustering_core.assigning.matching import required_columns
from clustering_core.assigning.model import Model
from clustering_core.cache import digest
from clustering_core.problems import Notice, Problem, Remedy
from clustering_core.reading import (
    DATE_ORDERS,
    KINDS,
    MOST_UNREADABLE,
    SIGNS,
    Cells,
    Notation,
    Reading,
    Table,
    assemble,
    no_number,
    type_columns,
)
from clustering_core.wording import quote

SIZED_ROWS = 20_000


def settled(
    model: Model, table: Table, reread: Callable[[Reading], Table], chosen: Reading
) -> Table:
    """`reread` gives the same rows under another reading. `chosen` is the analyst's word."""
    names = required_columns(model.columns, table)
    baselines = dict(zip(names.values(), model.baselines, strict=True))
    kinds = {name: baseline.kind for name, baseline in baselines.items()}
    if any(table.kinds.get(name) != kind for name, kind in kinds.items()):
        table = reread(table.reading.changed(types={**table.reading.types, **kinds}))
    stored = model.analysis.reading
    notations = {
        own: chosen.notations.get(own) or stored.notations.get(name) for name, own in names.items()
    }
    table = _with_notations(table, reread, notations)
    if table.in_effect.decimal and not chosen.decimal:
        table = _with_decimal(table, reread, baselines, stored.decimal)
    if table.in_effect.date_order and not table.reading.date_order and stored.date_order:
        table = _with_date_order(table, reread, stored)
    for name, baseline in baselines.items():
        if baseline.counts[-1] < MOST_UNREADABLE * sum(baseline.counts):  # else gaps are usual
            _check_readable(table, name)
    return table


def retyped(table: Table, reading: Reading) -> Table:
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
    notices = [n for n in table.notices if not (other_habits and n.code.startswith("ambiguous"))]
    return replace(
        table,
        key=digest(table, reading),
        frame=frame,
        kinds={**table.kinds, **part.kinds},
        notices=(*notices, *(n.without_remedies() for n in part.notices if n not in notices)),
        reading=reading.changed(
            notations={**reading.notations, **typed.notations}, **typed.settled
        ),
        in_effect=table.in_effect.changed(**typed.assumed, **typed.settled),
        written={**table.written, **part.written},
        units={**{n: unit for n, unit in table.units.items() if n not in cells}, **part.units},
    )


def misfit(numbers: Any, baseline: Baseline) -> float:
    """By how many powers of ten these numbers differ from the original's; 0 if unknown."""
    size = magnitude(np.asarray(numbers, float))
    if not size or not baseline.magnitude:
        return 0.0
    return abs(math.log10(size) - math.log10(baseline.magnitude))


def _with_notations(
    table: Table, reread: Callable[[Reading], Table], original: Mapping[str, Notation | None]
) -> Table:
    """A batch can't show which of CR and DR is negative, or whether 8:00 is hours or minutes."""
    guessed = table.reading.notations
    wanted = {name: notation for name, notation in guessed.items() if name not in original}
    for name, notation in original.items():
        if notation and (notation in SIGNS or name in guessed):  # minutes may be plain numbers
            wanted[name] = notation
    if wanted != guessed:
        table = reread(table.reading.changed(notations=wanted))
    for name, notation in original.items():
        if table.reading.notations.get(name, notation) != notation:
            raise Problem(
                "wrong_kind",
                f"{quote(name)} holds cells such as {quote(table.written[name].iloc[0])}, which "
                "the original wrote another way, so their size or sign can't be told. Write them "
                "as in the original.",
            )
    return table


def _with_decimal(
    table: Table,
    reread: Callable[[Reading], Table],
    baselines: Mapping[str, Baseline],
    stored: str | None,
) -> Table:
    """The two readings of 1,234 are a thousandfold apart, so the original's sizes tell which."""

    def misfits(read: Table) -> float:
        numbers = (name for name, baseline in baselines.items() if baseline.kind == "number")
        return sum(misfit(read.frame[name].head(SIZED_ROWS), baselines[name]) for name in numbers)

    shown = table.reading.decimal
    if shown:
        # The reader takes 1.234 between commas for a decimal, but the original may know better.
        if stored in (None, shown) or misfits(table) < 2:
            return table
        other = reread(table.reading.changed(decimal=stored))
        return other if misfits(other) <= misfits(table) - 1 else table
    tables = {mark: reread(table.reading.changed(decimal=mark)) for mark in ".,"}
    point, comma = map(misfits, tables.values())
    if abs(point - comma) >= 1:
        return tables["." if point < comma else ","]
    # Where the sizes can't tell, the reader's question stands.
    return replace(tables[stored], notices=table.notices) if stored else table


def _with_date_order(table: Table, reread: Callable[[Reading], Table], stored: Reading) -> Table:
    read = reread(table.reading.changed(date_order=stored.date_order))
    other = next(order for order in DATE_ORDERS if order != stored.date_order)
    notice = Notice(
        "ambiguous_date_order",
        "Some dates could have the day or the month first. They are read as in the original, "
        f"not {DATE_ORDERS[other].lower()}.",
        "info" if table.in_effect.separator == stored.separator else "warning",
        (Remedy(DATE_ORDERS[other], table.reading.changed(date_order=other)),),
    )
    return replace(read, notices=(notice, *read.notices))


def _check_readable(table: Table, name: str) -> None:
    """A column of something else would otherwise be filled in as if it were empty."""
    kind, written, cells = table.kinds[name], table.written[name], table.frame[name]
    if kind in ("text", "code") or not len(written):
        return
    lost = written[cells.isna().to_numpy()[written.index]]
    lost = lost[~no_number(pa.array(lost))]
    if len(lost) > cells.count():
        raise Problem(
            "wrong_kind",
            f"{quote(name)} holds cells such as {quote(lost.iloc[0])}, but in the original its "
            f"type was {KINDS[kind].lower()}. Correct those cells, or empty them.",
        )


def _as_typed(table: Table, name: str) -> Cells:
    rows, kind = len(table.frame), table.kinds.get(name)
    written = pa.array(table.written[name].reindex(np.arange(rows))).cast(pa.string())
    if kind is None:
        return Cells.of(written)
    values = table.frame[name]
    if kind == "number":
        numbers = values.to_numpy(np.float64)
        return Cells.of(written, np.where(written.is_valid(), np.nan, numbers))
    text = values.astype("str")
    if kind == "yes_no":
        text = text.str.upper()
    return Cells.of(pc.coalesce(written, pa.array(text).cast(pa.string())))
