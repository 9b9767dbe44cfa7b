"""Dates in their usual spellings, and lengths of time, such as 1:23:45 and 2h 5m."""

import re
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from clustering_core.arrays import Flags, Floats, Ints
from clustering_core.reading.cells import (
    Cells,
    Habits,
    Texts,
    TypedColumn,
    captured,
    levels,
    matches,
    writable,
    written,
)
from clustering_core.reading.vocabulary import no_number

Times: TypeAlias = NDArray[np.datetime64]

NO_TIME = np.datetime64("NaT", "us")

_MONTHS = (
    "january januar janvier enero gennaio januari janeiro",
    "february februar février febrero febbraio februari fevereiro",
    "march märz mrz mars marzo maart mrt março",
    "april avril abril aprile",
    "may mai mayo maggio mei maio",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august août agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember décembre diciembre dicembre dezembro",
)
_MONTH_NUMBERS = {
    spelling: number
    for number, names in enumerate(_MONTHS, 1)
    for name in names.split()
    for spelling in (name, name[:3], name[:4], str(number), f"{number:02}")
}
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_CLOCK = (
    r"(?:(?:t|,? +| at )(?P<hour>\d{1,2}):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))?"
    r" ?(?P<half>[ap]m)? ?(?P<zone>[a-z]{0,4}(?:[-+]\d{1,2}(?::?\d\d)?)?))?"
)
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th|er)?"
_NAME = r"(?P<month>[a-zà-ü]{3,10})\.?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_EITHER_ORDER = rf"(?P<day>\d{{1,2}})[-/](?P<month>\d{{1,2}})[-/]{_YEAR}"
_SPELLINGS = (
    rf"(?P<year>\d{{4}})[-/.年] ?(?P<month>\d{{1,2}}|[a-z]{{3}})[-/.月] ?{_DAY}日?",
    _EITHER_ORDER,
    r"(?P<day>\d{1,2})\. ?(?P<month>\d{1,2})\. ?(?P<year>\d{4})",
    r"(?P<day>\d\d)\.(?P<month>\d\d)\.(?P<year>\d\d)",  # 1.2.10 is a version
    rf"{_DAY}\.?[-/ ]?(?:de |of )?{_NAME},?[-/ ]?(?:de )?{_YEAR}",
    rf"{_NAME}[-/ ]{_DAY}(?:, ?|[-/ ]){_YEAR}",
    rf"{_NAME}[- ]{_YEAR}",
    r"(?P<year>(?:19|20)\d\d)[-/m](?P<month>\d\d)",
    r"(?P<month>\d\d)/(?P<year>(?:19|20)\d\d)",
)


@dataclass(frozen=True, eq=False)
class Dates:
    """What each text means in either order; NaT where it is no date."""

    day_first: Times
    month_first: Times
    zoned: Flags  # named a time zone: the clock time is kept as it stands

    @property
    def readable(self) -> Flags:
        return ~(np.isnat(self.day_first) & np.isnat(self.month_first))


def parse_dates(text: Texts) -> Dates:
    size = len(text)
    dates = Dates(np.full(size, NO_TIME), np.full(size, NO_TIME), np.zeros(size, bool))
    text = pc.utf8_lower(pc.replace_substring_regex(text, r"[\x{A0}\x{202F}]", " "))
    left = np.flatnonzero(matches(text, r"^.{0,30}\d\d.{0,30}$"))
    for spelling in _SPELLINGS:
        if not len(left):
            break
        parts = pc.extract_regex(text.take(left), f"^{_WEEKDAY}{spelling}{_CLOCK}$")
        found = np.asarray(parts.is_valid())
        rows, left, parts = left[found], left[~found], parts.drop_null()
        if not len(rows):
            continue
        names, places = levels(pc.struct_field(parts, "month"))
        month = np.array([_MONTH_NUMBERS.get(name, 0) for name in names.to_pylist()])[places]
        day = captured(parts, "day") if "<day>" in spelling else np.ones(len(rows))
        year, clock = _year(parts), _clock(parts)
        if spelling == _EITHER_ORDER:
            dates.month_first[rows] = _calendar(year, day, captured(parts, "month")) + clock
        dates.day_first[rows] = _calendar(year, month, day) + clock
        if spelling != _EITHER_ORDER:
            dates.month_first[rows] = dates.day_first[rows]
        dates.zoned[rows] = matches(pc.struct_field(parts, "zone"), ".")
    return dates


def from_numbers(numbers: Floats, from_1904: bool) -> Times:
    """A year, a spreadsheet's count of days, or digits such as 20240131."""
    usable = np.where((numbers > 0) & (numbers < 1e8), numbers, 0)
    seconds = np.round(usable * 86_400).astype("timedelta64[s]")
    day_zero = np.datetime64("1904-01-01" if from_1904 else "1899-12-30", "us")
    times: Times = np.select(
        [(usable >= 1800) & (usable <= 2200), (usable > 2200) & (usable < 80_000)],
        [_calendar(usable, np.ones_like(usable), 1), day_zero + seconds],
        _calendar(usable // 10_000, usable // 100 % 100, usable % 100),
    )
    return times


def _calendar(year: Floats, month: Floats | Ints, day: Floats | int) -> Times:
    months = (np.clip(year, 0, 9999) * 12 - 1970 * 12 + month - 1).astype("datetime64[M]")
    date = months + (np.asarray(day) - 1).astype("timedelta64[D]")
    real = (date.astype("datetime64[M]") == months) & (month >= 1) & (month <= 12)
    return np.where(real & (year >= 1000) & (year <= 9999), date.astype("datetime64[us]"), NO_TIME)


def _year(parts: Texts) -> Floats:
    year = captured(parts, "year")
    return np.where(year < 100, year + np.where(year < 50, 2000, 1900), year)


def _clock(parts: Texts) -> NDArray[np.timedelta64]:
    hour, minute, second = (captured(parts, name) for name in ("hour", "minute", "second"))
    half = pc.struct_field(parts, "half")
    hour = np.where(matches(half, "m"), hour % 12 + 12 * matches(half, "pm"), hour)
    clock = np.round((hour * 3600 + minute * 60 + second) * 1e6).astype("timedelta64[us]")
    real = (hour <= 24) & (minute < 60) & (second < 61)
    return np.where(real, clock, np.timedelta64("NaT", "us"))


def plain_dates(cells: Cells) -> TypedColumn | None:
    """A short cut for dates as programs write them: 2024-01-31, with or without a time."""
    head = cells.text[:200].drop_null()
    if cells.numbers is not None or not len(head) or not matches(head, r"^[12]\d{3}-\d\d-").all():
        return None
    try:
        return TypedColumn("date", writable(cells.text.cast(pa.timestamp("us"))))
    except pa.ArrowInvalid:
        return None


def as_dates(cells: Cells, habits: Habits) -> TypedColumn:
    distinct, places = levels(cells.as_text())
    counts = np.bincount(places, minlength=len(distinct) + 1)[:-1]
    parsed = parse_dates(distinct)
    days = counts[~np.isnat(parsed.day_first) & np.isnat(parsed.month_first)].sum()
    months = counts[~np.isnat(parsed.month_first) & np.isnat(parsed.day_first)].sum()
    either = (parsed.day_first < parsed.month_first) | (parsed.day_first > parsed.month_first)
    # A column that proves both orders proves neither.
    proven = bool(days) != bool(months)
    order = habits.date_order if not proven else "day_first" if days else "month_first"
    chosen, other = parsed.day_first, parsed.month_first
    if order == "month_first":
        chosen, other = other, chosen
    by_level = np.where(np.isnat(chosen), other, chosen)
    # Dates that lost their format in a spreadsheet are left as counts of days.
    bare = matches(distinct, r"^\d+(?:\.\d+)?$")
    counted = np.asarray(pc.cast(distinct.filter(bare), pa.float64()))
    by_level[bare] = from_numbers(counted, cells.from_1904)
    values = np.append(by_level, NO_TIME)[places]
    marked = np.append(no_number(distinct), False)[places]
    undecided = not proven and either.any()
    return TypedColumn(
        "date",
        values,
        marked=written(cells, marked),
        unreadable=written(cells, np.isnat(values) & ~marked),
        respelled=written(cells, np.append(parsed.zoned, False)[places] & ~np.isnat(values)),
        shows={"date_order": order} if proven else {},
        needs={"date_order": distinct[int(either.argmax())].as_py()} if undecided else {},
    )


_AMOUNT = r"\d+(?:\.\d+|,\d\d?)?"  # 2,045 may be thousands
_SPACE = r"\p{Zs}"  # a no-break one too
# A spreadsheet's clock format turns 30 hours into 6 o'clock on 1900-01-01.
_ON_A_CLOCK = (
    r"^(?P<minus>-)?(?:(?P<days>\d+) days?,? \+?|1900-01-(?P<serial>\d\d) )?"
    r"(?:(?P<hours>\d+):)?(?P<minutes>\d+):(?P<seconds>[0-5]\d(?:[.,]\d+)?)$"
).replace(" ", _SPACE)
_IN_WORDS = (
    rf"(?i)^(?P<minus>-)?P?(?:(?P<days>{_AMOUNT}) ?(?:d|days?),? ?)?T?"
    rf"(?:(?P<hours>{_AMOUNT}) ?(?:h|hrs?|hours?|std)\.?,? ?)?"
    rf"(?:(?P<minutes>{_AMOUNT}) ?(?:m|mins?|minutes?)\.?,? ?)?"
    rf"(?:(?P<seconds>{_AMOUNT}) ?(?:s|secs?|seconds?|sek)\.?)?$"
).replace(" ", _SPACE)
_SECONDS = {"days": 86_400, "hours": 3_600, "minutes": 60, "seconds": 1}
_TWO_PARTS = r"^-?\d+:\d\d$"

_LENGTH_NAME = re.compile(
    r"(?i)duration|dauer|durée|duraci[oó]n|durata|elapsed|length|runtime|laufzeit|spent|worked"
    r"|(?<![a-z])(?:pace|lap|wait\w*|hold|handl\w+|talk|hours|hrs|minutes|mm:ss|stunden)(?![a-z])"
    r"|(?:split|avg|average|total).*time"
)
_HOURS_NAME = re.compile(r"(?i)hours|hrs|stunden")
_MOMENT_NAME = re.compile(
    r"(?i)start|begin|arriv|depart|open|clos|clock|uhrzeit|of.day|(?<![a-z])(?:end|at)(?![a-z])"
)


def are_durations(name: str, sample: Texts, asked: bool) -> bool:
    """14:30 may be a time of day or a score: something must show a length, unless `asked`."""
    clocks = sample.filter(matches(sample, _ON_A_CLOCK))
    words = sample.filter(matches(sample, _IN_WORDS))
    if not asked and _mixes_meanings(name, clocks, words):
        return False
    if len(clocks) <= len(sample) / 2:
        # 12D beside 3H is a seat, and cells that all have one unit are numbers in that unit.
        spelled_out = asked or matches(words, r"[a-z]\W*\d|[a-zA-Z]{2}").any()
        parts = pc.extract_regex(words, _IN_WORDS)
        units = sum(bool(captured(parts, unit).any()) for unit in _SECONDS) + bool(len(clocks))
        return bool(spelled_out and units > 1 and len(words) + len(clocks) > len(sample) / 2)
    if asked or matches(clocks, r"day|^\d+:\d\d[.,]").any():
        return True
    if _MOMENT_NAME.search(name):
        return False
    if _LENGTH_NAME.search(name):
        return True
    minutes = _minutes(clocks)
    unlike_a_day = minutes.max() >= 30 * 60 or np.mean(minutes < 6 * 60) >= 0.8
    return bool(unlike_a_day and not matches(clocks, _TWO_PARTS).all())


def _mixes_meanings(name: str, clocks: Texts, words: Texts) -> bool:
    """Beside 8h, 6:45 may be hours or minutes. Beside 7 days, 3m may be months."""
    two_parts = matches(clocks, _TWO_PARTS)
    if two_parts.any() and (len(words) or (not two_parts.all() and _HOURS_NAME.search(name))):
        return True
    days, hours, bare_m = (matches(words, rf"(?i)\d ?{unit}").any() for unit in ("d", "h", r"m\b"))
    return bool(days and bare_m and not hours)


def as_durations(cells: Cells) -> TypedColumn:
    distinct, places = levels(cells.as_text())
    values = np.append(_minutes(distinct), np.nan)[places]
    marked = np.append(no_number(distinct), False)[places]
    # 3:45 is 3.75 of either hours or minutes, so on its own it has no unit.
    has_unit = matches(distinct, r"\d ?[a-zA-Z]|:.*[:.,]").any()
    return TypedColumn(
        "number",
        values,
        marked=written(cells, marked),
        unreadable=written(cells, np.isnan(values) & ~marked),
        respelled=written(cells, ~np.isnan(values)),
        unit="min" if has_unit else "",
        notation="duration" if has_unit else "two_parts",
    )


def _minutes(text: Texts) -> Floats:
    """NaN for what is no duration, such as any bare number but 0."""
    text = pc.replace_substring_regex(text, r"^(1900-01-\d\d)$", r"\1 0:00:00")
    seconds = np.where(matches(text, "^0$"), 0, np.nan)
    for pattern in (_ON_A_CLOCK, _IN_WORDS):
        rows = np.flatnonzero(matches(text, pattern) & matches(text, r"\d"))
        parts = pc.extract_regex(text.take(rows), pattern)
        days, *rest = (captured(parts, unit) * size for unit, size in _SECONDS.items())
        sign = np.where(matches(pc.struct_field(parts, "minus"), "-"), -1, 1)
        seconds[rows] = sign * (days + sum(rest))
        if pattern == _ON_A_CLOCK:
            # Python and pandas write an hour below zero as -1 day, 23:00:00.
            seconds[rows] += np.where((sign < 0) & (days > 0), 2 * sum(rest), 0)
            seconds[rows] += captured(parts, "serial") * _SECONDS["days"]
    return np.where(np.isfinite(seconds), seconds / 60, np.nan)
