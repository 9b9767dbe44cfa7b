"""Deciding each column's type. One column can settle what another leaves open."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from clustering_core.problems import Names, Notice, Quotation, Remedy
from clustering_core.progress import report
from clustering_core.reading.cells import (
    Cells,
    Habits,
    Texts,
    TypedColumn,
    mask,
    matches,
    side_by_side,
    written,
)
from clustering_core.reading.dates import (
    are_durations,
    as_dates,
    as_durations,
    parse_dates,
    plain_dates,
)
from clustering_core.reading.number_formats import padded, shown_units
from clustering_core.reading.numbers import (
    as_numbers,
    as_signed,
    negative_mark,
    plain_numbers,
)
from clustering_core.reading.options import SIGNS, Kind, Notation, Reading
from clustering_core.reading.text import (
    as_codes,
    as_text,
    as_yes_no,
    has_lettered_codes,
    is_code,
    is_yes_no,
    spaced,
)
from clustering_core.reading.vocabulary import DITTO_MARKS, WEEKDAYS, no_number
from clustering_core.wording import quote

SAMPLE = 500
MOST_UNREADABLE = 0.2

_DATE_NAME = re.compile(
    r"(?:^| )(?:date|datum|fecha|dob|birthda(?:y|te))$|^(?:date|datum|fecha) |^(?:joined|born)$"
)
# These may be amounts too, so their numbers must all be days of this century.
_EVENT_NAME = re.compile(
    r"^(?:last|first|latest) (?:order|purchase|visit|login|seen|contact|active|activity)$"
    r"|^(?:created|updated|opened|closed|hired|shipped|ordered|registered|sign(?:ed)? ?up"
    r"|submitted|started|completed|(?:start|completion) time|timestamp)"
    r"(?: on| at)?$| since$"
)
_INFINITE = r"(?i)[-+]?(?:inf|infinity|∞)"
_UNIT_NAME = re.compile(r"(?i)\b(?:units?|uom|einheit|unit[éà]|unidade?|eenheid)\b")
# "Salary at hire date" and "Sales to date" are amounts.
_AS_OF = re.compile(r"(?:^| )(?:at|on|to|by|per|since|before|after|until) ")

_QUESTION = "{cell} in {column} {doubt}, and {why}. It is read with {used} for now. Which is right?"
_QUESTION_FOR_SEVERAL = (
    "{cell} in {column} {doubt}, and {why}. The same goes for {others}. "
    "It is read with {used} for now. Which is right?"
)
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
    columns: dict[str, TypedColumn]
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
    ratings: dict[str, Kind] = {name: "text" for name in _lost_ends(columns) if not kinds.get(name)}
    columns |= _each({name: cells[name] for name in ratings}, ratings, usual)
    settled: dict[str, Any] = {}
    assumed: dict[str, Any] = {}
    questions, doubted = [], set()
    for habit in _QUESTIONS:
        showing = [column for column in columns.values() if habit in column.shows]
        needs = {name: c.needs[habit] for name, c in columns.items() if habit in c.needs}
        chosen = getattr(reading, habit)
        # A column that only leans one way counts where nothing else speaks.
        sure = [column for column in showing if habit not in column.needs]
        shown = Counter(column.shows[habit] for column in (sure if sure or chosen else showing))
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
    habits = replace(usual, **settled, **assumed)
    again = {name: cells[name] for name, column in columns.items() if _differs(column, habits)}
    columns |= _each(again, kinds, habits)
    for name in doubted:
        # Until the analyst answers, a download gives these cells back as they were.
        as_typed = written(cells[name], pd.notna(columns[name].values))
        columns[name] = replace(columns[name], respelled=as_typed)
    return Typed(columns, settled, assumed, tuple(questions))


def _differs(column: TypedColumn, habits: Habits) -> bool:
    """Whether the column, first read with no habits, was taken the other way."""
    taken = {"decimal": column.shows.get("decimal", "."), "date_order": Habits.date_order}
    return any(getattr(habits, habit) != taken[habit] for habit in column.needs)


def _each(
    cells: Mapping[str, Cells], kinds: Mapping[str, Kind], habits: Habits
) -> dict[str, TypedColumn]:
    def one(name: str) -> TypedColumn:
        own, dittos = _without_dittos(name, cells[name])
        return replace(_with_unit(typed(name, own, kinds.get(name), habits), own), dittos=dittos)

    # Threads pay only on long columns.
    each = side_by_side if any(len(column) > 20_000 for column in cells.values()) else map
    columns = {}
    for name, column in zip(cells, each(one, cells), strict=True):
        columns[name] = column
        report("Reading the columns", len(columns) / len(cells))
    return columns


def _without_dittos(name: str, cells: Cells) -> tuple[Cells, int]:
    """With the cell above in place of each ditto mark, and how many there were."""
    # They are typed by hand, so the top of a long column tells. Among units, the mark is inches.
    if not mask(pc.is_in(cells.text[:10_000], DITTO_MARKS)).any() or _UNIT_NAME.search(name):
        return cells, 0
    if mask(pc.is_in(cells.text, WEEKDAYS)).any():
        return cells, 0
    marks, rows = mask(pc.is_in(cells.text, DITTO_MARKS)), np.arange(len(cells))
    above = np.maximum.accumulate(np.where(cells.filled & ~marks, rows, -1))
    if (above[marks] < 0).any():
        return cells, 0
    return cells.take(np.where(marks, above, rows)), int(marks.sum())


def _with_unit(column: TypedColumn, cells: Cells) -> TypedColumn:
    """The unit that a workbook shows most of the column's numbers in."""
    if column.kind != "number" or column.unit or column.notation:
        return column
    counts = shown_units(cells)
    units = tuple(sorted(filter(None, counts)))
    if len(units) > 1:
        return replace(column, mixed_units=units)
    return replace(column, unit=units[0]) if units and counts[units[0]] > counts[""] else column


def _plain_decimals(needs: Mapping[str, str], separator: str | None) -> bool:
    """Between commas or spaces, 1.234 is how every program writes a decimal."""
    plain = all(cell.lstrip("+-").replace(".", "").isdecimal() for cell in needs.values())
    return bool(needs) and plain and separator in (",", " ")


def _likelier(
    habit: str,
    needs: Mapping[str, str],
    cells: Mapping[str, Cells],
    columns: Mapping[str, TypedColumn],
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
    return Notice(
        f"ambiguous_{habit}",
        _QUESTION_FOR_SEVERAL if others else _QUESTION,
        "warning",
        tuple(
            Remedy(label, reading.changed(**{habit: value}))
            for value, (_, label) in answers.items()
            if value != getattr(reading, habit)
        ),
        cell=Quotation(quote(cell), instead="A value"),
        column=Names([name]),
        others=Names(other for other, _ in others),
        doubt=doubt,
        why=why,
        used=answers[used][0],
    )


def typed(name: str, cells: Cells, kind: Kind | None, habits: Habits) -> TypedColumn:
    """The column as `kind`, or with None as the kind that its cells show."""
    if kind in (None, "number") and (notation := habits.notations.get(name.casefold())):
        return _in_notation(cells, notation, habits)
    if kind in (None, "code", "text") and (shown := padded(cells)):
        cells, kind = shown, kind or "code"
    match kind:
        case "number":
            return plain_numbers(cells) or _asked_for_numbers(name, cells, habits)
        case "date":
            return plain_dates(cells) or as_dates(cells, habits)
        case "yes_no":
            return as_yes_no(cells)
        case "code":
            return as_codes(cells)
        case "text":
            return as_text(cells, name)
    column = plain_numbers(cells) or plain_dates(cells) or _guessed(name, cells, habits)
    if _are_day_counts(name, column):
        return replace(as_dates(cells, habits), day_counts=True)
    return column


def _are_day_counts(name: str, column: TypedColumn) -> bool:
    """Dates that lost their format: a spreadsheet counts 2024-01-31 as day 45,322."""
    words = spaced(name)
    if _DATE_NAME.search(words) and not _AS_OF.search(words):
        first, last = 10_000, 55_000
    elif _EVENT_NAME.search(words):
        first, last = 36_526, 50_000
    else:
        return False
    if column.kind != "number" or column.unit or not _readable(column):
        return False
    return bool(np.nanmin(column.values) >= first and np.nanmax(column.values) <= last)


def _in_notation(cells: Cells, notation: Notation, habits: Habits) -> TypedColumn:
    return as_signed(cells, notation, habits) if notation in SIGNS else as_durations(cells)


def _notation(name: str, cells: Cells, sample: Texts, asked: bool) -> Notation | None:
    return "duration" if are_durations(name, sample, asked) else negative_mark(cells.text)


def _asked_for_numbers(name: str, cells: Cells, habits: Habits) -> TypedColumn:
    numbers = as_numbers(cells, habits)
    # A column that was recorded as numbers without a notation must give the same again.
    if _readable(numbers):
        return numbers
    notation = _notation(name, cells, _sample(cells), asked=True)
    return _in_notation(cells, notation, habits) if notation else numbers


def _sample(cells: Cells) -> Texts:
    filled = np.flatnonzero(cells.filled)
    sample = cells.take(filled[:: len(filled) // SAMPLE + 1]).as_text()
    return sample.filter(~no_number(sample))


def _guessed(name: str, cells: Cells, habits: Habits) -> TypedColumn:
    # A sample rules kinds out cheaply. Only the whole column rules one in.
    sample = _sample(cells)
    if matches(sample, r"[\d０-９]").sum() < len(sample) / 3:
        yes_no = is_yes_no(sample) and is_yes_no(cells.as_text())
        return as_yes_no(cells) if yes_no else as_text(cells, name)
    if len(sample) and parse_dates(sample).readable.mean() >= 0.25:
        dates = as_dates(cells, habits)
        if _fits(dates):
            return dates
    notation = _notation(name, cells, sample, asked=False)
    if notation and _fits(noted := _in_notation(cells, notation, habits)):
        return noted
    if matches(sample, r"^'?(?:\d+|\+[\d ]+)$").any() and is_code(cells):
        return as_codes(cells)
    if len(sample) and _readable(as_numbers(Cells(sample), habits)) < len(sample) / 3:
        return as_text(cells, name)
    numbers = as_numbers(cells, habits)
    if has_lettered_codes(name, cells, numbers):
        return as_codes(cells)
    if _fits(numbers) and not _has_open_class(numbers) and not _has_worded_end(numbers):
        return numbers
    nearly = _readable(numbers) >= len(numbers.unreadable) > 0
    return replace(as_text(cells, name), nearly_numbers=nearly)


def _readable(column: TypedColumn) -> int:
    return int(np.count_nonzero(pd.notna(column.values)))


def _fits(column: TypedColumn) -> bool:
    """Few cells can't be read, or they all say the same, as "refused" does."""
    infinite = column.unreadable.str.fullmatch(_INFINITE)
    read, lost = _readable(column), len(infinite) - int(infinite.sum())
    few = lost <= (read + lost) * MOST_UNREADABLE
    return read > 0 and (few or (lost < read and column.unreadable.nunique() == 1))


def _has_open_class(column: TypedColumn) -> bool:
    """In 0, 1, 2, "3+" the last is an answer like the others: it mustn't go missing."""
    classes = column.unreadable[column.unreadable.str.contains(r"\d")]
    return bool(classes.duplicated().any()) and len(pd.unique(column.values)) <= 12


def _has_worded_end(column: TypedColumn) -> bool:
    """In "Never", 2, 3, 4, "Always" the words are points of the scale."""
    if not len(cells := column.unreadable):
        return False
    words = cells[cells.str.contains("[^ -@]{2}") & ~cells.str.fullmatch(_INFINITE)]
    points = set(pd.unique(column.values[~np.isnan(column.values)])[:12])
    if not len(words) or len(points) < 3 or not points <= set(range(11)):
        return False
    lacks_top = len(words) > 1 and max(points) in (3, 4, 6, 9)
    says_its_point = words.str.contains(
        rf"(?<!\d)(?:{min(points) - 1:.0f}|{max(points) + 1:.0f})\b"
    )
    lacks_bottom = min(points) == 2 and (len(words) > 1 or max(points) == len(points) + 1)
    return words.nunique() > 1 or lacks_bottom or lacks_top or bool(says_its_point.any())


def _lost_ends(columns: Mapping[str, TypedColumn]) -> list[str]:
    """Ratings whose one word, too rare to tell by itself, ends the scale of other questions."""
    answers = [
        set(column.categories.to_pylist())
        for column in columns.values()
        if column.categories is not None and len(column.categories) <= 13
    ]
    scales = [scale for scale in answers if sum(map(str.isdecimal, scale)) >= 3]
    return [
        name
        for name, column in (columns.items() if scales else ())
        if column.kind == "number" and len(column.unreadable)
        if len(points := pd.Series(column.values).dropna().unique()) <= 11
        if any({*column.unreadable, *(f"{point:g}" for point in points)} <= s for s in scales)
    ]
