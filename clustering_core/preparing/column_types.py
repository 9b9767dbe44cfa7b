"""What a column holds: a measure, an ID, a category, a survey's weight, free text and so on."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from itertools import compress, pairwise

import numpy as np
import pandas as pd

from clustering_core.arrays import Floats, Ints
from clustering_core.preparing import scaling
from clustering_core.preparing import vocabulary as hints
from clustering_core.preparing.preparation import Column, Role
from clustering_core.preparing.transform import MOST_LEVELS
from clustering_core.preparing.values import values_of
from clustering_core.reading import Kind, Table


class ColumnType(Enum):
    """Each with the role that it gets on its own, and the reason."""

    EMPTY = "ignore", "Has no values"
    CONSTANT = "ignore", "The same in every row"
    MOSTLY_EMPTY = "describe", "Over half of its cells are empty"
    NEARLY_CONSTANT = "describe", "The same in nearly every row"
    COUNTER = "ignore", "Only numbers the rows"
    ID = "ignore", "An ID, not a measure"
    NAME = "ignore", "Text that differs from row to row"
    FREE_TEXT = "ignore", "Free text"
    CODE = "describe", "A code, not a measure"
    LABEL = "describe", "Named like an existing grouping"
    SURVEY_RECORD = "describe", "Recorded by the survey tool, not an answer"
    SURVEY_WEIGHT = "describe", "A survey weight, not a measure"
    BACKGROUND = "describe", "Background to the set of questions"
    COORDINATE = "describe", "Part of the location"
    TIME = "describe", "A point in time, not a measure"
    RECENCY = "cluster", "Tells how recent each row is"
    MANY_CATEGORIES = "describe", "Too many categories to group by"
    CATEGORY = "describe", "Would only split by its categories"
    FEW_VALUES = "describe", "Would only split by its few values"
    ORDERED = "cluster", "Answers with a natural order"
    MEASURE = "cluster", "A measure that varies"

    def __init__(self, role: Role, reason: str) -> None:
        self.role, self.reason = role, reason


GRADED = (ColumnType.MEASURE, ColumnType.ORDERED, ColumnType.RECENCY)
COARSE = (ColumnType.CATEGORY, ColumnType.FEW_VALUES)
_SAMPLE = 500
_NO_LEVELS = pd.Index([], dtype="str")


@dataclass(frozen=True, eq=False)
class ColumnStats:
    """The facts about a column that the guesses rest on."""

    name: str
    kind: Kind
    rows: int
    counts: Ints  # of each different value
    numbers: Floats = field(default_factory=lambda: np.empty(0))  # by row; not of text or codes
    ascending: Floats = field(default_factory=lambda: np.empty(0))
    levels: "pd.Index[str]" = field(default_factory=lambda: _NO_LEVELS)  # of text and codes
    has_unit: bool = False

    @classmethod
    def of(cls, table: Table, column: Column) -> "ColumnStats":
        name, kind, rows = column.name, table.kinds[column.name], len(table.frame)
        if kind in ("text", "code"):
            found = table.frame[name].value_counts(sort=False)
            return cls(name, kind, rows, found.to_numpy(np.int64), levels=found.index)
        values = values_of(table, column)
        ascending = np.sort(values.present)
        starts = np.flatnonzero(ascending[1:] != ascending[:-1]) + 1
        counts = np.diff(starts, prepend=0, append=len(ascending)).astype(np.int32)
        unit = bool(table.units.get(name) or hints.UNIT.search(name))
        return cls(name, kind, rows, counts[counts > 0], values.numbers, ascending, has_unit=unit)

    @property
    def distinct(self) -> int:
        return len(self.counts)

    @cached_property
    def filled(self) -> int:
        return int(self.counts.sum())

    @property
    def low(self) -> float:
        return float(self.ascending[0])

    @property
    def high(self) -> float:
        return float(self.ascending[-1])

    @property
    def different(self) -> Floats:
        return self.ascending[np.cumsum(self.counts) - 1]

    @property
    def middle_half(self) -> float:
        quarter = self.filled // 4
        return float(self.ascending[-1 - quarter] - self.ascending[quarter])

    @cached_property
    def whole(self) -> bool:
        return self.kind == "number" and bool((self.ascending == np.rint(self.ascending)).all())

    @cached_property
    def words(self) -> list[str]:
        return hints.words_of(self.name)

    @property
    def is_amount(self) -> bool:
        """By its name or its unit."""
        return self.has_unit or not hints.AMOUNT.isdisjoint(self.words)

    @property
    def mostly_distinct(self) -> bool:
        share = 0.6 if self.distinct > MOST_LEVELS or "name" in self.words else 0.9
        return self.distinct >= share * self.filled and self.distinct > 2

    def has_width(self, digits: int, lost_zeros: int = 0) -> bool:
        """Whether all numbers have one length, of at least so many digits."""
        shortest, longest = len(f"{self.low:.0f}"), len(f"{self.high:.0f}")
        return self.low > 0 and digits <= longest <= shortest + lost_zeros


def closest_ties(columns: list[ColumnStats], others: list[ColumnStats]) -> Floats:
    """Each column's strongest rank correlation with any of the others that hold numbers."""
    if not columns:
        return np.empty(0)
    rows = slice(None, None, columns[0].rows // _SAMPLE + 1)
    scores = rank_scores(np.array([c.numbers[rows] for c in columns + others if len(c.numbers)]))
    ties = np.abs(scores[: len(columns)] @ scores[len(columns) :].T)
    return np.asarray(ties.max(axis=1, initial=0))


def rank_scores(columns: Floats) -> Floats:
    """Shape (columns, rows), scaled so that products are rank correlations."""
    ranks = pd.DataFrame(columns.T).rank().to_numpy(np.float32).T
    ranks = np.nan_to_num(ranks - (np.count_nonzero(ranks > 0, axis=1)[:, None] + 1) / 2)
    return np.asarray(ranks / np.maximum(np.linalg.norm(ranks, axis=1, keepdims=True), 1e-9))


def type_of(column: ColumnStats, ordered: bool = False) -> ColumnType:
    """Judged on its own."""
    if not column.filled:
        return ColumnType.EMPTY
    number = column.kind == "number"
    if scaling.is_flat(column.low, column.high) if number else column.distinct == 1:
        return ColumnType.CONSTANT
    if column.kind == "text" and not ordered and _is_prose(column):
        return ColumnType.FREE_TEXT
    if _is_label(column):
        return ColumnType.LABEL
    if column.filled < column.rows / 2:
        return ColumnType.MOSTLY_EMPTY
    if column.kind == "date":
        return ColumnType.RECENCY if hints.RECENT.intersection(column.words) else ColumnType.TIME
    if number and is_named_as_weight(column):
        return ColumnType.SURVEY_WEIGHT
    if column.whole and (found := _of_whole_numbers(column)):
        return found
    coded = number and not column.whole and column.words[-1:] == ["code"]
    postal = "code" in column.words and _named(column, hints.POSTAL | {"post"})
    named = column.kind == "text" and (postal or _named(column, hints.ID))
    if coded or named or column.kind == "code":
        return _identifier(column)
    if column.counts.max() > 0.9 * column.filled:  # scaled, the few other rows would be outliers
        return ColumnType.NEARLY_CONSTANT
    if number or ordered:
        if column.distinct <= 3 and column.filled >= 4 * column.distinct:
            return ColumnType.FEW_VALUES
        return ColumnType.ORDERED if ordered else ColumnType.MEASURE
    if column.kind == "text" and column.mostly_distinct:
        digits = np.mean(column.levels.str.contains(r"\d")) > 0.9
        return ColumnType.ID if digits else ColumnType.NAME
    many = column.distinct > min(MOST_LEVELS, max(5, column.filled / 2))
    return ColumnType.MANY_CATEGORIES if many else ColumnType.CATEGORY


def types_in_context(
    columns: Mapping[str, ColumnStats], types: Mapping[str, ColumnType]
) -> dict[str, ColumnType]:
    """Those that only the other columns reveal."""
    found: dict[str, ColumnType] = {}
    measures = [column for name, column in columns.items() if types[name] is ColumnType.MEASURE]
    # Where several columns share such a trait, it is just what this table's measures are like.
    weights = [column for column in measures if _averages_one(column)]
    if len(weights) <= 2 and len(weights) < len(measures) / 2:
        found |= {column.name: ColumnType.SURVEY_WEIGHT for column in weights}
    naming = (ColumnType.NAME, ColumnType.ID, ColumnType.COUNTER)
    names = [column for name, column in columns.items() if types[name] in naming][:3]
    codes = [column for column in measures if _looks_assigned(column, names)]
    if 0 < len(codes) <= 2 and len(codes) < len(measures) / 2:
        others = [column for column in measures if column not in codes]
        others += [column for name, column in columns.items() if types[name] is ColumnType.TIME]
        for column in compress(codes, closest_ties(codes, others) < 0.5):
            found[column.name] = _identifier(column)
    for records in hints.SURVEY_RECORDS:
        if len(recorded := records.intersection(columns)) > 1:
            found |= dict.fromkeys(recorded, ColumnType.SURVEY_RECORD)
    # pandas and R write their index without a name. After a filter or a join it has gaps and ties.
    first = columns.get("Column A")
    has_header = not all(name.startswith("Column ") for name in columns)
    if first and has_header and first.whole and first.distinct > 1:
        found[first.name] = ColumnType.COUNTER
    return found


def _identifier(column: ColumnStats) -> ColumnType:
    return ColumnType.ID if column.mostly_distinct else ColumnType.CODE


def _named(column: ColumnStats, words: frozenset[str]) -> bool:
    return not words.isdisjoint(column.words[:1] + column.words[-1:])


def _is_prose(column: ColumnStats) -> bool:
    if len(column.words) <= 2 and _named(column, hints.PROSE):
        return True
    return column.distinct > column.filled / 2 and bool(np.mean(column.levels.str.count(" ")) > 4)


def _is_label(column: ColumnStats) -> bool:
    """Named "Species" or "True class", say, but not "Age group"."""
    words = set(column.words) - hints.BESIDE_LABEL
    discrete = column.whole or column.kind in ("text", "code", "yes_no")
    repeats = column.distinct <= min(column.filled / 2, 100)
    return len(words) == 1 and words <= hints.LABEL and discrete and repeats


def is_named_as_weight(column: ColumnStats) -> bool:
    """A survey's weights average about 1, unless they add up to a population and say so."""
    name = " ".join(column.words)
    if column.low < 0 or column.has_unit or hints.RATIO.intersection(column.words):
        return False
    if hints.SURVEY_WEIGHT.search(name):
        return True
    if re.fullmatch(r"(person|respondent|individual) (weight|wg?h?t)", name):
        return bool(column.ascending.mean() > 400 or abs(column.ascending.mean() - 1) < 0.25)
    leeway = 0.25 if re.search(r"\bwgh?t", name) else 0.025
    return bool(hints.WEIGHT.search(name) and abs(column.ascending.mean() - 1) < leeway)


def _averages_one(column: ColumnStats) -> bool:
    """So exactly that it was scaled to, as a survey's weights are."""
    if not 0 < column.low < 1 < column.high < 100 or column.filled < 20:
        return False
    if abs(column.ascending.sum() / column.filled - 1) > 0.01 or column.is_amount:
        return False
    mean, deviation = scaling.mean_and_deviation(column.ascending)
    exact = deviation > 0.1 and abs(mean - 1) < 0.005 * deviation / column.filled**0.5
    by_design = abs(column.low + column.high - 2) < 1e-6  # such as doses of 0.5, 1 and 1.5
    return exact and not by_design and hints.RATIO.isdisjoint(column.words)


def _looks_assigned(column: ColumnStats, names: list[ColumnStats]) -> bool:
    """Long numbers that were handed out one after another, or in the order of the rows' names."""
    if not column.whole or column.filled < 20 or not column.has_width(5, lost_zeros=1):
        return False
    if column.is_amount or np.mean(column.different % 10 == 0) > 0.5:
        return False
    span = column.high - column.low
    even = column.middle_half > 0.38 * span  # measures thin out at the ends
    telling = column.filled >= 150 or column.distinct < 0.75 * column.filled
    if span < column.low / 50 and even and telling:
        return True
    return column.has_width(5) and any(_rises_with(column, name) for name in names)


def _rises_with(column: ColumnStats, names: ColumnStats) -> bool:
    if names.distinct < names.rows:  # otherwise its levels are its cells, row by row
        return False
    rows = np.argsort(column.numbers)[:: column.rows // _SAMPLE + 1]
    if len(names.numbers):
        keys = names.numbers[rows].tolist()
    else:  # "Site 2" comes before "Site 10"
        texts = map(hints.folded, names.levels[rows])
        keys = [re.sub(r"\d+", lambda digits: digits[0].zfill(12), text) for text in texts]
    return bool(np.mean([a < b for a, b in pairwise(keys)]) > 0.9)


def _of_whole_numbers(column: ColumnStats) -> ColumnType | None:
    words = set(column.words)
    one_period = any(map(str.isdigit, column.name))  # "Week 12" holds that week's figures
    only_calendar = words <= hints.CALENDAR | hints.MAYBE_ID | {"of"}
    if words & hints.CALENDAR and only_calendar and not one_period:
        return ColumnType.TIME
    if words & hints.MOMENT and not column.is_amount and column.low >= 19000101:
        return ColumnType.TIME
    if _is_named_as_code(column):
        return _identifier(column)
    unique = column.distinct == column.filled
    if words == {"unnamed"} or (unique and words and words <= hints.COUNTER):
        return ColumnType.COUNTER
    if unique and column.filled >= 8 and column.high - column.low == column.filled - 1:
        return ColumnType.COUNTER
    if _repeats_too_seldom(column):
        return ColumnType.ID
    # Account and phone numbers: all different, and all of one great length.
    long = column.filled >= 20 and column.has_width(8) and column.high < 1e19
    if long and column.distinct > 0.98 * column.filled and not column.is_amount:
        return ColumnType.ID
    few = column.distinct <= min(MOST_LEVELS, column.filled / 2)
    return ColumnType.CATEGORY if few and hints.GROUPING.intersection(column.words[-1:]) else None


def _is_named_as_code(column: ColumnStats) -> bool:
    """The plainer the name is, the less the values have to show."""
    name = re.sub(r"(?<=.)\(.*\)$", "", column.name)  # "Customer ID (CRM)" ends in ID
    if not (words := hints.words_of(name)):
        return False
    *before, last = words
    first, per = words[0], not {"of", "per", "by", "in"}.isdisjoint(before)
    if {first, last} & hints.ID or (last in hints.CODE and not per):
        return True
    if column.low < 0:
        return False
    long = column.ascending[column.filled // 2] >= (1e6 if last in hints.PHONE else 1000)
    if last in hints.POSTAL | hints.PHONE:
        return bool(long)
    if not before and last in hints.THINGS | hints.NUMBERED | hints.AREAS:
        return bool(last not in hints.NUMBERED or long or column.mostly_distinct)
    one_width = column.has_width(4, lost_zeros=1) and bool(long)
    if last in hints.MAYBE_ID:
        # "Calls #" and "Total cell number" count things.
        counts = "total" in before or bool(before and re.search(r"[^siu]s$", before[-1]))
        if counts and column.distinct < column.filled:
            return False
        numbering = column.distinct >= 30 or column.mostly_distinct or one_width
        return numbering or "".join(before).endswith(tuple(hints.LOCATED))
    if column.is_amount or per:
        return False
    if hints.CODE.intersection(words) - {"key", "ma"} or hints.UNSPACED_CODE.search(name):
        return True
    # "N° client", but not "Num visitors" or "Numero di notti".
    numbered = first in hints.MAYBE_ID - {"number"} and not last.endswith("s")
    if numbered and re.match("n[°º]", name, re.I) and column.mostly_distinct:
        return True
    coded = first in hints.MAYBE_CODE | {"ma"} or last in hints.MAYBE_CODE - {"cap"}
    coded = coded or last in hints.AREAS
    return one_width and bool(numbered or coded or hints.ENDS_IN_ID.search(last))


def _repeats_too_seldom(column: ColumnStats) -> bool:
    """Measured values that lie this close together would coincide by chance. IDs never do."""
    repeats = column.filled - column.distinct  # a few rows entered twice don't make a measure
    if column.filled < 20 or repeats > column.filled / 10:
        return False
    expected = column.filled**2 / (4 * max(column.middle_half, 1.0))
    if column.low >= 1000:  # area codes run 1001, 1002, 1003, 2001: close only within a region
        expected = max(expected, np.count_nonzero(np.diff(column.different) <= 2) / 3)
    return expected > 10 * (repeats + 1)
