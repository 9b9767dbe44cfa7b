"""The variables that describe a run's rows, with their values in the file's own units."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np

from clustering_core.arrays import Floats
from clustering_core.cache import cached
from clustering_core.explaining.blocks import Span, row_averages, row_totals, spans
from clustering_core.preparing import (
    EPOCH,
    Column,
    Features,
    Question,
    Values,
    coordinates,
    mean_and_deviation,
    questions_of,
    treatments_for,
    values_of,
)
from clustering_core.reading import Table
from clustering_core.shortening import LONGEST, short_names
from clustering_core.wording import number, shortened

FEWEST = 3  # rows behind a figure that is handed over; of two, either could work out the other
Kind = Literal["number", "year", "share", "date", "ordered", "yes_no", "categories"]

MOST_LEVELS = 40
_PLAIN = re.compile(r"[A-Z][a-z]+")
_YEAR = re.compile(r"year|yr|born|birth|jahr|ann[ée]e|año", re.IGNORECASE)
TICKS = "ticks"
_CURRENCY = re.compile("[A-Z]{3}|kr|円|元")
MOST_OPTIONS = 12
RECURRING = 0.8
# The number of an answer such as "1 - Poor" or "Good (4)", but not of "1 - 5 years".
_NUMBERING = re.compile(r"^[-+]?\d{1,2}(?:$|\s*[-–=.:)]\s*(?=[^\d\s]))|(?<=\D)\s*\(\d{1,2}\)$")
_KEY = re.compile(r"(?<![\w.])(\d{1,2}) ?= ?([^\d,;()\[\]=]+?)(?= to \d| ?[\d,;)\]]|$)")

Scale = tuple[tuple[float, str], ...]  # the values that have words, lowest first


@dataclass(frozen=True)
class Variable:
    """A column, or a figure made from a block of columns. Its values are floats, NaN if empty.

    A date is in days since 1970. A category, an ordered answer or a yes/no is a place in `levels`,
    which ordered answers count from 1; the place past the last holds the rare categories.
    """

    name: str
    short: str
    kind: Kind
    clustered: bool
    mean: float
    spread: float  # the standard deviation
    levels: tuple[str, ...] = ()
    unit: str = ""  # as typed in the file; a percentage is held as a fraction
    block: str | None = None  # the title of the series that it is part of or made from
    part: Literal["column", "average", "stretch"] = "column"
    # What such a figure adds up, and the columns whose total it is a share of.
    columns: tuple[str, ...] = field(default=(), compare=False)
    out_of: tuple[str, ...] = field(default=(), compare=False)
    summed: bool = False  # and not averaged
    option: bool = False  # one of a question's several answers, named by the second of `levels`
    text: str = ""  # what a codebook calls it
    heading: str = ""  # the same, told from every other column's
    item: str = ""  # its own words among a survey question's items
    base: int | None = None  # in a survey, how many answered, if not all
    scale: Scale = ()
    whole: bool = False  # the values are whole numbers, and none is negative
    axis: Literal["", "latitude", "longitude"] = ""  # if it is half of the location
    seam: float = -180  # longitudes run east from here, past 180 if the rows cross the date line

    @property
    def wording(self) -> str:
        return self.text or self.name

    @property
    def title(self) -> str:
        """What a person reads. `name` is the column's."""
        return self.heading or self.name.strip()

    @property
    def offset(self) -> int | None:
        """From an answer's place to its own number, on a scale where only the ends have words."""
        bare = [int(own) - at for at, own in enumerate(self.levels, 1) if own.isdecimal()]
        return bare[0] if 2 * len(bare) > len(self.levels) and len(set(bare)) == 1 else None

    @classmethod
    def of(cls, values: Floats, weights: Floats | None = None, **fields: Any) -> Self:
        """`values` has at least one that is not empty."""
        present = values[~np.isnan(values)] if np.isnan(values.min()) else values
        low, high = float(present.min()), float(present.max())
        some = present[:: len(present) // 1000 + 1]
        fields["whole"] = low >= 0 and bool((some == some.round()).all())
        if low == high:
            return cls(mean=low, spread=0.0, **fields)
        unit = (present - low) / (high - low)  # squares of the values themselves could overflow
        weights = None if weights is None else weights[~np.isnan(values)]
        mean, spread = mean_and_deviation(unit, weights)
        return cls(mean=low + (high - low) * mean, spread=(high - low) * spread, **fields)

    def figure(self, value: float, brief: bool = False) -> str:
        """An average, with enough digits to tell clusters apart. Of categories, a share.

        If `brief`, an ordered answer is "4.1" and not "≈ Agree (4.1)".
        """
        if not math.isfinite(value):
            return "–"
        if self.axis:
            return in_degrees(value, self.axis, 2 if self.spread > 0.5 else 4)
        if self.kind in ("share", "yes_no", "categories"):
            return percent(value)
        if self.kind == "date":
            return day(round(value))
        if self.kind == "ordered":
            if self.offset is not None:
                return f"{value + self.offset:.1f}"
            near = "≈ " if round(value, 9) % 1 else ""
            answer = near + self.levels[round(value) - 1]
            return f"{value:.1f}" if brief else f"{answer} ({value:.1f})"
        if self.kind == "year":
            return f"{value:.{0 if self.spread > 3 else 1}f}"
        if not value or abs(value) < 1e-9 * self.spread:  # what rounding leaves of zero
            return with_unit("0", self.unit)
        if not (self.spread and 1e-6 <= abs(value) < 1e15):
            return in_units(value, self.unit, 3 if self.spread else 6)
        scale = 100 if self.unit == "%" else 1
        decimals = _decimals(scale * abs(value), scale * abs(self.mean), scale * self.spread)
        decimals += decimals == 1 and is_currency(self.unit)  # cents come in pairs
        return with_unit(f"{scale * value:,.{decimals}f}", self.unit)


def _decimals(value: float, mean: float, spread: float) -> int:
    """One number for a variable, so that its figures line up. A far smaller value has more."""
    size = float(f"{mean + spread:.6g}")  # z-scores come to 1, give or take rounding
    digits = min(max(3, round(math.log10(size / spread) + 2)), 12)
    return max(digits - 1 - math.floor(math.log10(size)), 1 - math.floor(math.log10(value)), 0)


Measured = Mapping[Variable, Floats]  # values in the order of the matrix rows


def in_units(value: float, unit: str, digits: int = 4) -> str:
    if not math.isfinite(value):
        return "–"
    figure = number(value * (100 if unit == "%" else 1), digits)
    in_cents = figure[-2:-1] == "." and is_currency(unit)  # which come in pairs
    return with_unit(f"{value:,.2f}" if in_cents else figure, unit)


def in_degrees(value: float, axis: str, decimals: int) -> str:
    """Such as "36.34°N" or "94.07°W"."""
    value = value - 360 if value > 180 else value
    return f"{abs(value):.{decimals}f}°{('NS' if axis == 'latitude' else 'EW')[bool(value < 0)]}"


def is_currency(unit: str) -> bool:
    return bool(_CURRENCY.fullmatch(unit)) or "Sc" in map(unicodedata.category, unit)


def with_unit(digits: str, unit: str) -> str:
    """Such as "12%", "-$12" or "12 kg"."""
    if unit and unicodedata.category(unit[-1]) == "Sc":
        return "-" * digits.startswith("-") + unit + digits.removeprefix("-")
    return digits + unit if unit in ("", "%") else f"{digits} {unit}"


def day(since_1970: float) -> str:
    return str(np.datetime64(math.floor(since_1970), "D"))


def percent(share: float) -> str:
    """Only all is "100%", and only none is "0%"."""
    return "<1%" if 0 < share <= 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def all_variables(features: Features) -> Measured:
    return {**variables(features, True), **variables(features, False)}


@cached
def variables(features: Features, clustered: bool) -> Measured:
    """Those clustered on, or else those that only describe. Empty columns are passed over."""
    preparation, table, weights = features.preparation, features.table, features.points.weights
    roles = ("cluster",) if clustered else ("describe", "known_label")
    # A saved analysis can describe with a column that this file lacks, or holds as another kind.
    columns = [
        column
        for column in preparation.columns
        if column.role in roles
        and column.name in table.kinds
        and column.treat_as in treatments_for(table, column.name)
    ]
    blocks = spans(features)
    span_of = {name: span for span in blocks for name in span.names}
    texts = {column.name: table.codebook.title(column.name) for column in columns}
    shorts = short_names(list(texts.values()))
    questions = questions_of(table) if len(columns) > 2 or table.codebook else ()
    items = {name: own for question in questions for name, own in _items(table, question)}
    found: dict[Variable, Floats] = {}
    placed = _coordinates(features)
    for column in columns:
        cells = values_of(table, column).take(features.rows, weights)
        if len(cells.present):
            span = span_of.get(column.name)
            values, fields = placed.get(column.name) or _interpreted(column, cells, span is None)
            fields |= {
                "name": column.name,
                "short": _uncapitalised(shorts[texts[column.name]]),
                "text": table.codebook.entry(column.name).text,
                "heading": texts[column.name].strip(),
                "item": items.get(column.name, ""),
                "clustered": clustered,
                "scale": _scale(column),
            }
            if questions and len(cells.present) < len(values):
                fields["base"] = len(cells.present)
            fields["unit"] = table.units.get(column.name, "")
            block = span.title if span and span.is_series else None
            # Where the combinations were clustered on as categories, they are what to describe.
            several = column.treat_as == "categories" and not clustered
            options = _ticked_options(cells) if several else {}
            for option, ticked in options.items():
                own = {"kind": "yes_no", "levels": ("Not ticked", option), "option": True}
                found[Variable.of(ticked, weights, **fields | own)] = ticked
            if not options:
                found[Variable.of(values, weights, block=block, **fields)] = values
    for question in questions if clustered else ():
        boxes = [v for own, v in found.items() if question.ticks and own.name in question.names]
        if len(boxes) > 2:
            name, total = f"Boxes ticked in {question.title}", row_totals(boxes)[0]
            own = {"name": name, "short": TICKS, "kind": "number", "part": "average"}
            ticked_in = tuple(each.name for each in found if each.name in question.names)
            sums = {"clustered": True, "whole": True, "summed": True, "columns": ticked_in}
            found[Variable.of(total, weights, **own, **sums)] = total
    by_name = preparation.by_name
    for span in blocks:
        if span.clustered == clustered and span.block.noun != "counts":
            scales = {_scale(by_name[name]) for name in span.names}
            scale = scales.pop() if len(scales) == 1 else ()
            for values, fields in _made_from(span, block_values(features, span)):
                if not np.isnan(values).all():
                    found[Variable.of(values, weights, scale=scale, **fields)] = values
    return found


def _coordinates(features: Features) -> dict[str, tuple[Floats, dict[str, Any]]]:
    """As `_interpreted`, for a location's two columns. What is no place counts as empty."""
    preparation = features.preparation
    degrees, location = coordinates(features.table, preparation), preparation.location
    if degrees is None or location is None or np.isnan(degrees[features.rows]).all():
        return {}
    pair = [preparation.by_name[name] for name in location.columns]
    if sum(c.role == "cluster" for c in pair) == 1 or any(c.treat_as != "number" for c in pair):
        return {}
    latitudes, longitudes = degrees[features.rows].T
    seam = _seam(longitudes[~np.isnan(longitudes)])
    longitudes = np.where(longitudes < seam, longitudes + 360, longitudes)
    return {
        location.latitude: (latitudes, {"kind": "number", "axis": "latitude"}),
        location.longitude: (longitudes, {"kind": "number", "axis": "longitude", "seam": seam}),
    }


def _seam(longitudes: Floats) -> float:
    """The date line or, if rows lie close on both sides of it, a far emptier meridian."""
    bands = np.bincount(((longitudes + 180) // 10).astype(int) % 36, minlength=36)
    near = bands + np.roll(bands, 1)  # the rows within ten degrees of each tenth meridian
    if near[0] <= 2 * near.min() and np.ptp(longitudes) < 350:
        return -180.0
    facing = np.cos(np.radians(10 * (np.arange(36)[:, None] - np.arange(36)))) @ bands
    return float(10 * np.lexsort((facing.round(6), near))[0] - 180)


def _items(table: Table, question: Question) -> Iterator[tuple[str, str]]:
    """Each column, and its text without the question's: "Pay" of "What matters? [Pay]"."""
    for name in question.names:
        text = table.codebook.text(name)
        found = re.fullmatch(rf"{re.escape(question.title)}(?: \[(.+)\]|(?: [-–]|:) (.+))", text)
        yield name, (found[1] or found[2]) if found else text


def block_values(features: Features, span: Span) -> list[Floats]:
    columns = features.preparation.by_name
    return [values_of(features.table, columns[n]).numbers.take(features.rows) for n in span.names]


def _interpreted(column: Column, cells: Values, alone: bool) -> tuple[Floats, dict[str, Any]]:
    values, present = cells.numbers, cells.present
    if column.treat_as == "categories":
        kept = cells.commonest()[0][:MOST_LEVELS]
        levels = tuple(cells.levels[at].strip() for at in kept)
        return cells.places_among(kept), {"kind": "categories", "levels": levels}
    if column.treat_as == "ordered":
        return values, {"kind": "ordered", "levels": column.order}
    if column.treat_as == "yes_no":
        return values, {"kind": "yes_no", "levels": ("No", "Yes")}
    if column.treat_as == "date" and column.days_before:
        return np.floor((column.days_before - EPOCH).days - values), {"kind": "date"}
    low, high = present.min(), present.max()
    if alone and (low, high) == (0, 1) and ((present == 0) | (present == 1)).all():
        return values, {"kind": "yes_no", "levels": ("0", "1")}
    whole_years = 1500 <= low <= high <= 2200 and not (present % 1).any()
    return values, {"kind": "year" if whole_years and _YEAR.search(column.name) else "number"}


def _scale(column: Column) -> Scale:
    """From the answers, or from a key in the name: "Service (1 = best, 5 = worst)"."""
    if column.treat_as == "ordered":
        words = {
            at: _NUMBERING.sub("", answer.strip()) for at, answer in enumerate(column.order, 1)
        }
    else:
        words = {int(point): said for point, said in _KEY.findall(column.name)}
    points = sorted((at, said.strip()) for at, said in words.items() if said.strip())
    return tuple(points) if len(points) > 1 else ()


def _uncapitalised(words: str) -> str:
    """For the middle of a name: "high annual income", but "high GDP"."""
    return " ".join(word.lower() if _PLAIN.fullmatch(word) else word for word in words.split(" "))


def _made_from(span: Span, columns: list[Floats]) -> Iterator[tuple[Floats, dict[str, Any]]]:
    """A row's average across the block and, of a series, the part that falls in each stretch."""

    def fields(
        name: str, short: str, kind: str, part: str, of: slice = slice(None)
    ) -> dict[str, Any]:
        return {
            "name": name,
            "short": shortened(short, LONGEST),
            "kind": kind,
            "part": part,
            "columns": tuple(span.names[of]),
            "out_of": tuple(span.names) if kind == "share" else (),
            "clustered": span.clustered and not (span.by_shape and part == "average"),
            "block": span.title if span.is_series else None,
        }

    yield row_averages(columns), fields(f"Average of {span.title}", span.short, "number", "average")
    if not span.is_series:
        return
    total = row_totals(columns)[0]
    amounts = not any((values < 0).any() for values in columns)
    for stretch in span.stretches():
        title = replace(span, names=span.names[stretch]).title
        if amounts:
            share = row_totals(columns[stretch])[0] / np.where(total > 0, total, np.nan)
            yield share, fields(f"Each row’s share in {title}", title, "share", "stretch", stretch)
        elif len(columns[stretch]) > 1:
            average = row_averages(columns[stretch])
            yield average, fields(f"Average of {title}", title, "number", "stretch", stretch)


def _ticked_options(cells: Values) -> dict[str, Floats]:
    """For each option, commonest first, 1 where a row has it. Empty for ordinary categories."""
    places = np.nan_to_num(cells.numbers, nan=len(cells.levels)).astype(np.intp)
    rows = np.bincount(places, minlength=len(cells.levels) + 1)[:-1].tolist()
    for joint in (";", ", "):
        if any(joint in level for level in cells.levels):
            parts = [dict.fromkeys(map(str.strip, level.split(joint))) for level in cells.levels]
            if options := _options([tuple(filter(None, own)) for own in parts], rows):
                return {
                    o: np.array([*(o in own for own in parts), np.nan])[places] for o in options
                }
    return {}


def _options(answers: list[tuple[str, ...]], rows: list[int]) -> list[str]:
    """Options turn up alone and in several combinations, which those of "Leeds, UK" do not."""
    combinations = Counter(option for answer in answers for option in answer)
    ticks = Counter[str]()
    for answer, count in zip(answers, rows, strict=True):
        ticks.update(dict.fromkeys(answer, count))
    recurring = sum(count for option, count in ticks.items() if combinations[option] > 1)
    alone = sum(len(answer) == 1 and combinations[answer[0]] > 1 for answer in answers)
    if alone < 2 or recurring < RECURRING * ticks.total():
        return []
    # A rarer answer was typed in under "Other", and may tell who gave it.
    return [option for option, count in ticks.most_common(MOST_OPTIONS) if count >= FEWEST]
