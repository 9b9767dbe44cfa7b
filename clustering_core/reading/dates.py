"""Dates in their usual spellings."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from clustering_core.arrays import Floats, Ints
from clustering_core.reading.cells import Mask, Texts, captured, levels, matches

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
    zoned: Mask  # named a time zone: the clock time is kept as it stands

    @property
    def readable(self) -> Mask:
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


def from_numbers(numbers: Floats) -> Times:
    """A year, a spreadsheet's count of days, or digits such as 20240131."""
    usable = np.where((numbers > 0) & (numbers < 1e8), numbers, 0)
    seconds = np.round(usable * 86_400).astype("timedelta64[s]")
    times: Times = np.select(
        [(usable >= 1800) & (usable <= 2200), (usable > 2200) & (usable < 80_000)],
        [_calendar(usable, np.ones_like(usable), 1), np.datetime64("1899-12-30", "us") + seconds],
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
