"""Something that every row has a value of, and how to print that value."""

import math
import unicodedata
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np

from clustering_core.arrays import Floats
from clustering_core.wording import number

Kind = Literal["number", "year", "share", "date", "ordered", "yes_no", "categories"]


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
    option: bool = False  # one of a question's several answers, named by the second of `levels`

    @classmethod
    def of(cls, values: Floats, **fields: Any) -> Self:
        """`values` has at least one that is not empty."""
        present = values[~np.isnan(values)] if np.isnan(values.min()) else values
        low, high = float(present.min()), float(present.max())
        if low == high:
            return cls(mean=low, spread=0.0, **fields)
        unit = (present - low) / (high - low)  # squares of the values themselves could overflow
        mean, spread = low + (high - low) * unit.mean(), (high - low) * unit.std()
        return cls(mean=float(mean), spread=float(spread), **fields)

    def figure(self, value: float) -> str:
        """An average, with enough digits to tell clusters apart. Of categories, a share."""
        if not math.isfinite(value):
            return "–"
        if self.kind in ("share", "yes_no", "categories"):
            return percent(value)
        if self.kind == "date":
            return day(round(value))
        if self.kind == "ordered":
            near = "≈ " if round(value, 9) % 1 else ""
            return f"{near}{self.levels[round(value) - 1]} ({value:.1f})"
        if self.kind == "year":
            return f"{value:.{0 if self.spread > 3 else 1}f}"
        if not value or abs(value) < 1e-9 * self.spread:  # what rounding leaves of zero
            return with_unit("0", self.unit)
        digits = round(math.log10(abs(value) / self.spread) + 2) if self.spread else 6
        return in_units(value, self.unit, min(max(3, digits), 12))


def in_units(value: float, unit: str, digits: int = 4) -> str:
    if not math.isfinite(value):
        return "–"
    return with_unit(number(value * (100 if unit == "%" else 1), digits), unit)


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
