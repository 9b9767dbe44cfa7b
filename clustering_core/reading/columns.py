"""Typing all columns together, so that one can settle what another leaves open."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from clustering_core.problems import Notice, Remedy
from clustering_core.progress import report
from clustering_core.reading.cells import Cells
from clustering_core.reading.column import Column, Habits, written
from clustering_core.reading.kinds import typed
from clustering_core.reading.options import Kind, Notation, Reading
from clustering_core.reading.threads import side_by_side
from clustering_core.wording import listing, quote

_QUESTIONS: Mapping[str, tuple[str, Mapping[str, tuple[str, str]]]] = {
    "decimal": (
        "could have a decimal mark or a thousands mark",
        {
            ".": ("the point as the decimal mark", "Decimal point: 1,234.5"),
            ",": ("the comma as the decimal mark", "Decimal comma: 1.234,5"),
        },
    ),
    "date_order": (
        "could have the day or the month first",
        {
            "day_first": ("the day first", "Day first"),
            "month_first": ("the month first", "Month first"),
        },
    ),
}


@dataclass(frozen=True, eq=False)
class Typed:
    columns: dict[str, Column]
    settled: dict[str, str]  # habits that the analyst chose or the file proves
    assumed: dict[str, str]  # habits that some column needs and nothing proves
    questions: tuple[Notice, ...]

    @property
    def kinds(self) -> dict[str, Kind]:
        return {name: column.kind for name, column in self.columns.items()}

    @property
    def notations(self) -> dict[str, Notation]:
        return {name: c.notation for name, c in self.columns.items() if c.notation}


def type_columns(
    cells: Mapping[str, Cells], kinds: Mapping[str, Kind], reading: Reading, separator: str | None
) -> Typed:
    notations = {name.casefold(): notation for name, notation in reading.notations.items()}
    usual = Habits(notations=notations)
    columns = _each(cells, kinds, usual)
    settled: dict[str, Any] = {}
    assumed: dict[str, Any] = {}
    questions, doubted = [], set()
    for habit in _QUESTIONS:
        shown = Counter(c.shows[habit] for c in columns.values() if habit in c.shows)
        needs = {name: c.needs[habit] for name, c in columns.items() if habit in c.needs}
        chosen = getattr(reading, habit)
        if habit == "decimal" and not shown and _plain_decimals(needs, separator):
            shown["."] = 1
        if chosen:
            settled[habit] = chosen
            if needs and shown and chosen not in shown and not _plain_decimals(needs, separator):
                questions.append(_question(habit, chosen, needs, reading, "other columns differ"))
        elif len(shown) == 1 or (shown and not needs):
            settled[habit] = shown.most_common(1)[0][0]
        elif needs:
            assumed[habit] = _likelier(habit, needs, cells, columns, separator)
            why = "the file doesn't settle it"
            questions.append(_question(habit, assumed[habit], needs, reading, why))
            doubted |= set(needs)
    writes_na = any((c.marked == "NA").any() for c in columns.values() if len(c.marked))
    habits = replace(usual, **settled, **assumed, writes_na=writes_na)
    again = {
        name: cells[name]
        for name, column in columns.items()
        if any(getattr(habits, habit) != getattr(usual, habit) for habit in column.needs)
        or (writes_na and column.kind == "text" and (column.values == "NA").any())
    }
    columns |= _each(again, kinds, habits)
    for name in doubted:
        # Until the analyst answers, a download gives these cells back as they were.
        as_typed = written(cells[name], pd.notna(columns[name].values))
        columns[name] = replace(columns[name], respelled=as_typed)
    return Typed(columns, settled, assumed, tuple(questions))


def _each(
    cells: Mapping[str, Cells], kinds: Mapping[str, Kind], habits: Habits
) -> dict[str, Column]:
    def one(name: str) -> Column:
        return typed(name, cells[name], kinds.get(name), habits)

    # Threads pay only on long columns.
    each = side_by_side if any(len(column) > 20_000 for column in cells.values()) else map
    columns = {}
    for name, column in zip(cells, each(one, cells), strict=True):
        columns[name] = column
        report("Reading the columns", len(columns) / len(cells))
    return columns


def _plain_decimals(needs: Mapping[str, str], separator: str | None) -> bool:
    """Between commas or spaces, 1.234 is how every program writes a decimal."""
    plain = all(cell.lstrip("+-").replace(".", "").isdecimal() for cell in needs.values())
    return bool(needs) and plain and separator in (",", " ")


def _likelier(
    habit: str,
    needs: Mapping[str, str],
    cells: Mapping[str, Cells],
    columns: Mapping[str, Column],
    separator: str | None,
) -> str:
    name, cell = next(iter(needs.items()))
    if habit == "decimal":
        if "," in cell and separator != ";":
            return "."
        # Next to a bare 950, 1.234 is likelier a thousand and more.
        text = pd.Series(cells[name].text.drop_null()[:1000].to_pylist())
        thousands = text.str.fullmatch(r"\D*\d{2,3}\D*").any()
        return "." if thousands == ("," in cell) else ","
    # The wrong order throws neighbouring rows months apart.
    other = typed(name, cells[name], "date", Habits(date_order="month_first"))
    day, month = (
        np.abs(np.diff(values[~np.isnat(values)]).astype(np.float64)).sum()
        for values in (columns[name].values, other.values)
    )
    if len(cells[name]) >= 20 and min(day, month) < max(day, month) / 2:
        return "day_first" if day < month else "month_first"
    return "month_first" if separator == "," and "/" in cell else "day_first"


def _question(
    habit: str, used: str, needs: Mapping[str, str], reading: Reading, why: str
) -> Notice:
    doubt, answers = _QUESTIONS[habit]
    (name, cell), *others = needs.items()
    too = f" The same goes for {listing(quote(other) for other, _ in others)}." if others else ""
    return Notice(
        f"ambiguous_{habit}",
        f"{quote(cell)} in {quote(name)} {doubt}, and {why}.{too} "
        f"It is read with {answers[used][0]} for now. Which is right?",
        "warning",
        tuple(
            Remedy(label, reading.changed(**{habit: value}))
            for value, (_, label) in answers.items()
            if value != getattr(reading, habit)
        ),
    )
