"""Lengths of time, such as 1:23:45 and 2h 5m, as minutes."""

import re

import numpy as np
import pyarrow.compute as pc

from clustering_core.arrays import Floats
from clustering_core.reading.cells import Cells, Texts, captured, levels, matches
from clustering_core.reading.column import Column, written
from clustering_core.reading.vocabulary import no_number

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


def as_durations(cells: Cells) -> Column:
    distinct, places = levels(cells.as_text())
    values = np.append(_minutes(distinct), np.nan)[places]
    marked = np.append(no_number(distinct), False)[places]
    # 3:45 is 3.75 of either hours or minutes, so on its own it has no unit.
    has_unit = matches(distinct, r"\d ?[a-zA-Z]|:.*[:.,]").any()
    return Column(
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
