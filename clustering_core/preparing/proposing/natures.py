"""What a column is, judged on its own: an ID, a measure, a category, free text and so on."""

import re
from collections.abc import Mapping
from enum import Enum, auto

import numpy as np

from clustering_core.preparing.learning import MOST_LEVELS
from clustering_core.preparing.proposing import hints
from clustering_core.preparing.proposing.summary import Summary, words_of


class Nature(Enum):
    EMPTY = auto()
    CONSTANT = auto()
    MOSTLY_EMPTY = auto()
    NEARLY_CONSTANT = auto()
    COUNTER = auto()
    ID = auto()
    NAME = auto()
    FREE_TEXT = auto()
    CODE = auto()
    LABEL = auto()
    SURVEY_RECORD = auto()
    CALENDAR = auto()
    DATE = auto()
    RECENCY = auto()
    MANY_CATEGORIES = auto()
    CATEGORY = auto()
    FEW_VALUES = auto()
    ORDERED = auto()
    MEASURE = auto()


def nature_of(column: Summary, ordered: bool) -> Nature:
    if not column.filled:
        return Nature.EMPTY
    if column.constant:
        return Nature.CONSTANT
    if column.kind == "text" and not ordered and _is_prose(column):
        return Nature.FREE_TEXT
    if _is_label(column):
        return Nature.LABEL
    if column.filled < column.rows / 2:
        return Nature.MOSTLY_EMPTY
    if column.kind == "date":
        return Nature.RECENCY if hints.RECENT.intersection(column.words) else Nature.DATE
    if column.whole and (nature := _of_whole_numbers(column)):
        return nature
    coded = column.kind == "number" and not column.whole and column.words[-1:] == ["code"]
    if coded or column.kind == "code" or (column.kind == "text" and _named(column, hints.ID)):
        return Nature.ID if _mostly_distinct(column) else Nature.CODE
    if column.commonest_share > 0.9:  # scaled, the few other rows would be far outliers
        return Nature.NEARLY_CONSTANT
    if column.kind == "number" or ordered:
        if column.distinct <= 3 and column.filled >= 4 * column.distinct:
            return Nature.FEW_VALUES
        return Nature.ORDERED if ordered else Nature.MEASURE
    if column.kind == "text" and _mostly_distinct(column):
        return Nature.ID if np.mean(column.levels.str.contains(r"\d")) > 0.9 else Nature.NAME
    many = column.distinct > min(MOST_LEVELS, max(5, column.filled / 2))
    return Nature.MANY_CATEGORIES if many else Nature.CATEGORY


def natures_in_context(columns: Mapping[str, Summary]) -> dict[str, Nature]:
    """Those that only the other columns' names reveal."""
    natures: dict[str, Nature] = {}
    for records in hints.SURVEY_RECORDS:
        if len(found := records.intersection(columns)) > 1:
            natures |= dict.fromkeys(found, Nature.SURVEY_RECORD)
    # pandas and R write their index without a name. After a filter or a join it has gaps and ties.
    first = columns.get("Column A")
    has_header = not all(name.startswith("Column ") for name in columns)
    if first and has_header and first.whole and first.distinct > 1:
        natures[first.name] = Nature.COUNTER
    return natures


def _named(column: Summary, words: frozenset[str]) -> bool:
    return not words.isdisjoint(column.words[:1] + column.words[-1:])


def _mostly_distinct(column: Summary) -> bool:
    share = 0.6 if column.distinct > MOST_LEVELS or "name" in column.words else 0.9
    return column.distinct >= share * column.filled and column.distinct > 2


def _is_prose(column: Summary) -> bool:
    if len(column.words) <= 2 and _named(column, hints.PROSE):
        return True
    spaces = np.mean(column.levels.str.count(" "))
    return bool(spaces > 4) and column.distinct > column.filled / 2


def _is_label(column: Summary) -> bool:
    """Named "Species" or "True class", say, but not "Age group"."""
    words = set(column.words) - hints.BESIDE_LABEL
    discrete = column.whole or column.kind in ("text", "code", "yes_no")
    repeats = column.distinct <= min(column.filled / 2, 100)
    return len(words) == 1 and words <= hints.LABEL and discrete and repeats


def _of_whole_numbers(column: Summary) -> Nature | None:
    words, last = set(column.words), set(column.words[-1:])
    one_period = any(map(str.isdigit, column.name))  # "Week 12" holds that week's figures
    if (
        words & hints.CALENDAR
        and words <= hints.CALENDAR | hints.MAYBE_ID | {"of"}
        and not one_period
    ):
        return Nature.CALENDAR
    unique = column.distinct == column.filled
    low, high = float(column.ascending[0]), float(column.ascending[-1])
    if words & hints.MOMENT and not words & hints.AMOUNT and low >= 19000101:
        return Nature.CALENDAR
    if _is_named_as_code(column):
        return Nature.ID if _mostly_distinct(column) else Nature.CODE
    if words == {"unnamed"} or (unique and words and words <= hints.COUNTER):
        return Nature.COUNTER
    if unique and column.filled >= 8 and high - low == column.filled - 1:
        return Nature.COUNTER
    # A few rows entered twice don't make an ID a measure.
    repeats = column.filled - column.distinct
    if repeats <= column.filled / 10 and _expected_repeats(column) > 10 * (repeats + 1):
        return Nature.ID
    if _is_long_number(column) and not words & hints.AMOUNT:
        return Nature.ID
    if last & hints.GROUPING and column.distinct <= min(MOST_LEVELS, column.filled / 2):
        return Nature.CATEGORY
    return None


def _is_named_as_code(column: Summary) -> bool:
    # "Customer ID (CRM)" ends in ID.
    words = words_of(re.sub(r"(?<=.)\(.*\)$", "", column.name))
    if not words:
        return False
    *before, last = words
    long = column.ascending[column.filled // 2] >= (1e6 if last in hints.PHONE else 1000)
    if {words[0], last} & hints.ID or (last in hints.CODE and before[-1:] != ["of"]):
        return True
    if last in hints.POSTAL | hints.PHONE:
        return bool(long)
    if not before and last in hints.THINGS | hints.NUMBERED:
        return bool(last in hints.THINGS or long or _mostly_distinct(column))
    # "Calls #" and "Total cell number" count things.
    counts = "total" in before or bool(before and re.search(r"[^siu]s$", before[-1]))
    numbered = last in hints.MAYBE_ID and not (counts and column.distinct < column.filled)
    foreign = hints.FOREIGN_ID.search(column.name.casefold())
    return bool(numbered or foreign) and _is_numbering(column)


def _is_numbering(column: Summary) -> bool:
    return column.ascending[0] >= 0 and (column.distinct >= 30 or _mostly_distinct(column))


def _expected_repeats(column: Summary) -> float:
    """How many pairs of measured values would coincide by chance. IDs never do."""
    quarter = column.filled // 4
    middle_half = float(column.ascending[-1 - quarter] - column.ascending[quarter])
    return column.filled**2 / (4 * max(middle_half, 1.0)) if column.filled >= 20 else 0.0


def _is_long_number(column: Summary) -> bool:
    """Account and phone numbers: all different, and all of one great length."""
    low, high = column.ascending[0], column.ascending[-1]
    if not 1e7 <= low <= high < 1e19 or column.filled < 20:
        return False
    return len(str(int(low))) == len(str(int(high))) and column.distinct > 0.98 * column.filled
