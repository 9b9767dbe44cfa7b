"""Bringing a new table to the model's schema: its types, notations, spellings and units.

What the new cells show always wins. The model decides only what they leave open.
"""

import math
import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from clustering_core.aligning import locate, required_columns
from clustering_core.assigning.baselines import Baseline, known_answers, magnitude
from clustering_core.assigning.model import Model
from clustering_core.cache import digest
from clustering_core.problems import Names, Notice, Problem, Remedy
from clustering_core.reading import (
    DATE_ORDERS,
    KINDS,
    MOST_UNREADABLE,
    SIGNS,
    Cells,
    Notation,
    Reading,
    Source,
    Table,
    assemble,
    no_number,
    read,
    type_columns,
)
from clustering_core.wording import number, quote

SIZED_ROWS = 20_000
FEWEST_ROWS = 10


def read_for(model: Model, rows: Source | Table, chosen: Reading) -> Table:
    """The rows, with the clustered columns typed as the model's. `chosen` is the analyst's word."""
    reread: Callable[[Reading], Table]  # the same rows under another reading
    if isinstance(rows, Table):
        table, reread = rows, partial(_retyped, rows)
    else:
        levels = (level for fitted in model.fitted.columns for level in known_answers(fitted))
        table, reread = locate(rows, model.analysis, chosen, levels), partial(read, rows)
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


def _retyped(table: Table, reading: Reading) -> Table:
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


def _misfit(numbers: Any, baseline: Baseline) -> float:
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
        return sum(_misfit(read.frame[name].head(SIZED_ROWS), baselines[name]) for name in numbers)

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
        "not {other}.",
        "info" if table.in_effect.separator == stored.separator else "warning",
        (Remedy(DATE_ORDERS[other], table.reading.changed(date_order=other)),),
        other=DATE_ORDERS[other].lower(),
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


def conformed(model: Model, table: Table) -> Table:
    """For a table from `read_for`: its clustered columns in the model's terms.

    Its notices are only those of this step.
    """
    found = required_columns(model.columns, table)
    columns, notices = {}, []
    for fitted, baseline, (name, own) in zip(
        model.fitted.columns, model.baselines, found.items(), strict=True
    ):
        cells = table.frame[own].reset_index(drop=True)
        if baseline.kind in ("text", "code"):
            cells = _respelled(cells, table.written[own], known_answers(fitted))
        else:
            codes = fitted.column.missing_codes
            unit, original = table.units.get(own, ""), model.analysis.reading
            if unit and baseline.unit and unit.casefold() != baseline.unit.casefold():
                raise Problem(
                    "other_unit",
                    f"{quote(own)} is in {quote(unit)}, but the original was in "
                    f"{quote(baseline.unit)}. Convert the column, and try again.",
                )
            if fitted.column.treat_as == "number" and (
                power := _percent_power(own, cells, codes, unit, baseline, original)
            ):
                cells = cells.where(cells.isin(codes), cells * 100 if power > 0 else cells / 100)
                template = "{column} is taken as percentages, written as in the original."
                notices.append(Notice("percentages", template, column=Names([own])))
        columns[name] = cells
    kinds = {name: table.kinds[own] for name, own in found.items()}
    frame = pd.DataFrame(columns, copy=False)
    return replace(table, frame=frame, kinds=kinds, notices=tuple(notices))


def _percent_power(
    name: str,
    cells: "pd.Series[Any]",
    codes: tuple[float, ...],
    unit: str,
    baseline: Baseline,
    original: Reading,
) -> int:
    """45% is read as 0.45, and a bare 45 may mean the same. 1 to multiply by 100, -1 to divide."""
    top = max(map(abs, baseline.edges), default=0)
    fractions = 0 < top <= 1.5 and baseline.magnitude <= 1
    if unit == baseline.unit == "%" or not (fractions or "%" in (unit, baseline.unit)):
        return 0
    some = cells.head(SIZED_ROWS)
    some = some[~some.isin(codes)]
    size, few = magnitude(np.asarray(some, float)), some.count() < FEWEST_ROWS
    too_large = fractions and size > max(1, 2 * top)
    if unit == "%":  # a few small shares would pass for large ones
        return int(
            not (fractions and few) and _misfit(some * 100, baseline) < _misfit(some, baseline)
        )
    if baseline.unit == "%":
        return -int(too_large or _misfit(some / 100, baseline) < _misfit(some, baseline))
    # A few such rows may be outliers, but a workbook's cell can hold 0.128 and show 12.8%.
    from_workbook = original.header_rows is not None and original.separator is None
    if (
        too_large
        and size < 300 * top
        and not (unit or baseline.unit)
        and (from_workbook or (not few and _misfit(some / 100, baseline) < 0.5))
    ):
        raise Problem(
            "other_unit",
            f"{quote(name)} holds values such as {number(size)}, but the original held fractions "
            f"such as {number(baseline.magnitude)}, which a spreadsheet may show as "
            f"{number(100 * baseline.magnitude)}%. If these are percentages, write them with a % "
            "sign or divide them by 100.",
        )
    return 0


def _respelled(
    cells: "pd.Series[Any]", written: "pd.Series[str]", known: Sequence[str]
) -> "pd.Series[Any]":
    """A reader merges spellings and spots "NA" from the whole column, and a short one differs."""
    exact = set(known)
    if len(restored := written[written.isin(exact)]):
        cells = cells.copy()
        cells.iloc[restored.index.to_numpy(np.intp)] = restored.to_numpy()
    strange = [level for level in cells.dropna().unique() if level not in exact]
    if not strange:
        return cells
    usual = {_spelling(level): level for level in reversed(known)}
    changes: dict[str, str | None] = {"NA": None} if "NA" in strange else {}
    changes |= {level: usual[key] for level in strange if (key := _spelling(level)) in usual}
    return cells.mask(cells.isin(changes), cells.map(changes)) if changes else cells


def _spelling(level: str) -> str:
    """The same for "North." and "north", and for what a spreadsheet makes of 007 and 1.50."""
    text = re.sub(r"\s+|\.$", "", unicodedata.normalize("NFKD", level).casefold())
    if digits := re.fullmatch(r"0*(\d+?)(?:[.,](?!\d{3}$)(\d*?)0*)?", text):
        return f"{digits[1]}.{digits[2] or ''}"
    return text
