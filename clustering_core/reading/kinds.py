"""Deciding what kind of values a column holds."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from clustering_core.reading.cells import Cells, Texts, matches
from clustering_core.reading.column import Column, Habits
from clustering_core.reading.date_columns import as_dates, plain_dates
from clustering_core.reading.dates import parse_dates
from clustering_core.reading.durations import are_durations, as_durations
from clustering_core.reading.ledger import as_signed, negative_mark
from clustering_core.reading.number_columns import as_numbers, is_code, plain_numbers
from clustering_core.reading.options import SIGNS, Kind, Notation
from clustering_core.reading.vocabulary import no_number
from clustering_core.reading.word_columns import as_codes, as_text, as_yes_no, is_yes_no

SAMPLE = 500
MOST_UNREADABLE = 0.2

_DATE_NAME = re.compile(
    r"(?:^| )(?:date|datum|fecha|dob|birthda(?:y|te))$|^(?:date|datum|fecha) |^(?:joined|born)$"
)
# "Salary at hire date" and "Sales to date" are amounts.
_AS_OF = re.compile(r"(?:^| )(?:at|on|to|by|per|since|before|after|until) ")


def typed(name: str, cells: Cells, kind: Kind | None, habits: Habits) -> Column:
    """The column as `kind`, or with None as the kind that its cells show."""
    if kind in (None, "number") and (notation := habits.notations.get(name.casefold())):
        return _in_notation(cells, notation, habits)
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
            return as_text(cells, name, habits)
    column = plain_numbers(cells) or plain_dates(cells) or _guessed(name, cells, habits)
    if _are_day_counts(name, column):
        return replace(as_dates(cells, habits), day_counts=True)
    return column


def _are_day_counts(name: str, column: Column) -> bool:
    """Dates that lost their format: a spreadsheet counts 2024-01-31 as day 45,322."""
    words = " ".join(re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()
    named = _DATE_NAME.search(words) and not _AS_OF.search(words)
    if column.kind != "number" or not named or not _readable(column):
        return False
    return bool(np.nanmin(column.values) >= 10_000 and np.nanmax(column.values) <= 55_000)


def _in_notation(cells: Cells, notation: Notation, habits: Habits) -> Column:
    return as_signed(cells, notation, habits) if notation in SIGNS else as_durations(cells)


def _notation(name: str, cells: Cells, sample: Texts, asked: bool) -> Notation | None:
    return "duration" if are_durations(name, sample, asked) else negative_mark(cells.text)


def _asked_for_numbers(name: str, cells: Cells, habits: Habits) -> Column:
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


def _guessed(name: str, cells: Cells, habits: Habits) -> Column:
    # A sample rules kinds out cheaply. Only the whole column rules one in.
    sample = _sample(cells)
    if matches(sample, r"[\d０-９]").sum() < len(sample) / 3:
        yes_no = is_yes_no(sample) and is_yes_no(cells.as_text())
        return as_yes_no(cells) if yes_no else as_text(cells, name, habits)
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
        return as_text(cells, name, habits)
    numbers = as_numbers(cells, habits)
    if _fits(numbers) and not _has_open_class(numbers):
        return numbers
    nearly = _readable(numbers) >= len(numbers.unreadable) > 0
    return replace(as_text(cells, name, habits), nearly_numbers=nearly)


def _readable(column: Column) -> int:
    return int(np.count_nonzero(pd.notna(column.values)))


def _fits(column: Column) -> bool:
    """Few cells can't be read, or they all say the same, as "refused" does."""
    infinite = column.unreadable.str.fullmatch(r"(?i)[-+]?(?:inf|infinity|∞)")
    read, lost = _readable(column), len(infinite) - int(infinite.sum())
    few = lost <= (read + lost) * MOST_UNREADABLE
    return read > 0 and (few or (lost < read and column.unreadable.nunique() == 1))


def _has_open_class(column: Column) -> bool:
    """In 0, 1, 2, "3+" the last is an answer like the others: it mustn't go missing."""
    classes = column.unreadable[column.unreadable.str.contains(r"\d")]
    return bool(classes.duplicated().any()) and len(pd.unique(column.values)) <= 12
