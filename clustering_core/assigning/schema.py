"""Bringing a new table to the model's schema: its types, notations, spellings and units.

What the new cells show always wins. The model decides only what they leave open.
"""

import math
import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd

from clustering_core.aligning import locate, required_columns
from clustering_core.assigning.baselines import Baseline, known_answers, magnitude
from clustering_core.assigning.model import Model
from clustering_core.preparing import spelled
from clustering_core.problems import Names, Notice, Problem, Remedy
from clustering_core.reading import (
    DATE_ORDERS,
    DECIMALS,
    KINDS,
    MOST_UNREADABLE,
    SIGNS,
    Notation,
    Reading,
    Source,
    Table,
    read,
    retype,
    unit_ratio,
    unreadable,
)
from clustering_core.wording import number, quote

SIZED_ROWS = 20_000
FEWEST_ROWS = 10


def read_for(model: Model, rows: Source | Table, chosen: Reading) -> Table:
    """The rows, with the clustered columns typed as the model's. `chosen` is the analyst's word."""
    reread: Callable[[Reading], Table]  # the same rows under another reading
    if isinstance(rows, Table):
        habits = chosen.model_dump(include={"decimal", "date_order"}, exclude_none=True)
        reread = partial(retype, rows)
        table = reread(rows.reading.changed(**habits)) if habits else rows
    else:
        levels = (level for fitted in model.fitted.columns for level in known_answers(fitted))
        table, reread = locate(rows, model.analysis, chosen, levels), partial(read, rows)
    names = required_columns(model.columns, table)
    baselines = dict(zip(names.values(), model.baselines, strict=True))
    kinds = {n: b.kind for n, b in baselines.items() if not _holds_codes(table, n, b)}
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


def _holds_codes(table: Table, name: str, baseline: Baseline) -> bool:
    """As a survey saved without its labels does. Labels such as "2" can be numbers too."""
    if not baseline.labels or table.kinds.get(name) != "number":
        return False
    found = set(map(spelled, table.frame[name].dropna().unique().tolist()))
    worded = table.written[name].isin(baseline.labels.values()).any()
    return not worded and not found <= set(baseline.labels.values())


def _labelled(table: Table, baselines: Mapping[str, Baseline]) -> Table:
    """With the original's labels in place of bare codes."""
    coded = {name: b for name, b in baselines.items() if _holds_codes(table, name, b)}
    written = dict(table.written)
    for name, baseline in coded.items():
        codes = table.frame[name].reset_index(drop=True).dropna().map(spelled)
        written[name] = codes.map(baseline.labels).fillna(codes).astype("str")
    kinds = {**table.kinds, **{name: baseline.kind for name, baseline in coded.items()}}
    reading = table.reading.changed(types=kinds)
    return retype(replace(table, written=written), reading) if coded else table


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
    stored: Literal[".", ","] | None,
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
    tables = {mark: reread(table.reading.changed(decimal=mark)) for mark in DECIMALS}
    point, comma = map(misfits, tables.values())
    if abs(point - comma) >= 1:
        return tables["." if point < comma else ","]
    # Where the sizes can't tell, the reader's question stands.
    answers = tuple(Remedy(DECIMALS[mark], read.reading) for mark, read in tables.items())
    notices = tuple(
        Notice(n.code, n.template, n.level, n.remedies or answers, **n.fields)
        if n.code == "ambiguous_decimal"
        else n
        for n in table.notices
    )
    return replace(tables[stored] if stored else table, notices=notices)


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
    kind, cells = table.kinds[name], table.frame[name]
    if kind in ("text", "code") or not len(table.written[name]):
        return
    lost = unreadable(table, name)
    if len(lost) > cells.count():
        raise Problem(
            "wrong_kind",
            f"{quote(name)} holds cells such as {quote(lost.iloc[0])}, but in the original its "
            f"type was {KINDS[kind].lower()}. Correct those cells, or empty them.",
        )


def conformed(model: Model, table: Table) -> Table:
    """For a table from `read_for`: its clustered columns in the model's terms.

    Its notices are only those of this step.
    """
    found = required_columns(model.columns, table)
    table = _labelled(table, dict(zip(found.values(), model.baselines, strict=True)))
    columns, notices = {}, []
    for fitted, baseline, (name, own) in zip(
        model.fitted.columns, model.baselines, found.items(), strict=True
    ):
        cells = table.frame[own].reset_index(drop=True)
        if baseline.kind in ("text", "code"):
            cells = _respelled(cells, table.written[own], known_answers(fitted))
        else:
            unit, codes = table.units.get(own, ""), fitted.column.missing_codes
            ratio = unit_ratio(baseline.unit, unit) if unit and baseline.unit else 1
            if ratio is None:
                raise Problem(
                    "other_unit",
                    f"{quote(own)} is in {quote(unit)}, but the original was in "
                    f"{quote(baseline.unit)}. Convert the column, and try again.",
                )
            if fitted.column.treat_as == "number":
                if percent := _percent_ratio(cells, codes, unit, baseline, model.analysis.reading):
                    template = "{column} is taken as percentages, written as in the original."
                    notices.append(Notice("percentages", template, column=Names([own])))
                if (ratio := percent or ratio) != 1:
                    scaled = cells / ratio if ratio > 1 else cells * (1 / ratio)
                    cells = cells.where(cells.isin(codes), scaled)
        columns[name] = cells
    kinds = {name: table.kinds[own] for name, own in found.items()}
    frame = pd.DataFrame(columns, copy=False)
    return replace(table, frame=frame, kinds=kinds, notices=tuple(notices))


def _percent_ratio(
    cells: "pd.Series[Any]",
    codes: tuple[float, ...],
    unit: str,
    baseline: Baseline,
    original: Reading,
) -> float | None:
    """45% is read as 0.45, and a bare 45 may mean the same. What to divide by, if anything."""
    top = max(map(abs, baseline.edges), default=0)
    fractions = 0 < top <= 1.5 and baseline.magnitude <= 1
    # Growth can pass 100%. Edges that all end in a half are those of whole numbers.
    rates = fractions or (top < 10 and any(edge % 1 != 0.5 for edge in baseline.edges))
    if unit == baseline.unit == "%" or not (rates or "%" in (unit, baseline.unit)):
        return None
    some = cells.head(SIZED_ROWS)
    some = some[~some.isin(codes)]
    size, few = magnitude(np.asarray(some, float)), some.count() < FEWEST_ROWS
    too_large = rates and size > max(1, top * (2 if fractions else 5))
    misfit = _misfit(some, baseline)
    if unit == "%":  # among fractions, a few small shares would pass for large ones
        return 0.01 if _misfit(some * 100, baseline) < misfit and not (fractions and few) else None
    if baseline.unit == "%":
        return 100 if too_large or _misfit(some / 100, baseline) < misfit else None
    # A few such rows may be outliers, but a workbook's cell can hold 0.128 and show 12.8%.
    from_workbook = original.header_rows is not None and original.separator is None
    likely = from_workbook or (fractions and not few and _misfit(some / 100, baseline) < 0.5)
    if too_large and likely and size < 300 * top and not (unit or baseline.unit):
        raise Problem(
            "other_unit",
            f"{quote(cells.name)} holds values such as {number(size)}, but the original held "
            f"figures such as {number(baseline.magnitude)}, which a spreadsheet may show as "
            f"{number(100 * baseline.magnitude)}%. If these are percentages, write them with a % "
            "sign or divide them by 100.",
        )
    return None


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
