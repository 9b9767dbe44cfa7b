"""The parts of a rule. Each tests exactly what its words say."""

import math
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from clustering_core.arrays import Flags, Floats
from clustering_core.explaining.variable import Variable, day, with_unit
from clustering_core.wording import listing, quote


@dataclass(frozen=True)
class Between:
    """From `low` up to, but not including, `high`. An empty cell meets no condition."""

    variable: Variable
    low: float = -math.inf
    high: float = math.inf

    def holds(self, values: Floats) -> Flags:
        return (values >= self.low) & (values < self.high)

    @property
    def words(self) -> str:
        """What follows the variable's name, such as "is at least 50,000"."""
        kind, levels = self.variable.kind, self.variable.levels
        has_low, has_high = math.isfinite(self.low), math.isfinite(self.high)
        if self.variable.option:
            return f"{'includes' if has_low else 'leaves out'} {quote(levels[1])}"
        if kind == "yes_no":
            return f"is {levels[has_low]}"
        if kind == "ordered":
            allowed = [level for at, level in enumerate(levels, 1) if self.low <= at < self.high]
            first, last = quote(allowed[0]), quote(allowed[-1])
            if len(allowed) <= 2:
                return f"is {' or '.join(map(quote, allowed))}"
            if has_low and has_high:
                return f"is {first} to {last}"
            return f"is {first} or higher" if has_low else f"is {last} or lower"
        above, below = ("on or after", "before") if kind == "date" else ("at least", "under")
        ends = [(above, self.low)] * has_low + [(below, self.high)] * has_high
        return "is " + " and ".join(f"{words} {self._exactly(end)}" for words, end in ends)

    def _exactly(self, value: float) -> str:
        kind, digits = self.variable.kind, Decimal(repr(value + 0.0)).normalize()
        if kind == "date":
            return day(value)
        if kind == "share" or self.variable.unit == "%":
            return f"{digits.scaleb(2):f}%"
        if value and not 1e-6 <= abs(value) < 1e15:
            return repr(value)
        return with_unit(f"{digits:f}" if kind == "year" else f"{digits:,f}", self.variable.unit)


@dataclass(frozen=True)
class Among:
    """One category or, if `negated`, any but these."""

    variable: Variable
    places: tuple[int, ...]
    negated: bool = False

    def holds(self, values: Floats) -> Flags:
        return np.asarray((np.isin(values, self.places) != self.negated) & ~np.isnan(values))

    @property
    def words(self) -> str:
        levels = [quote(self.variable.levels[at]) for at in self.places]
        if len(levels) > 1:
            return f"is none of {listing(levels, len(levels))}"
        return f"is {'not ' * self.negated}{levels[0]}"


Condition = Between | Among


def both(first: Condition | None, second: Condition) -> Condition:
    """Two splits of one variable, the second further down the tree, as one condition."""
    if isinstance(first, Between) and isinstance(second, Between):
        return Between(first.variable, max(first.low, second.low), min(first.high, second.high))
    if isinstance(first, Among) and isinstance(second, Among) and second.negated:
        return Among(first.variable, first.places + second.places, negated=True)
    return second


def roundest(low: float, middle: float, high: float) -> float:
    """A number with few digits, above `low` and no higher than `high`, near `middle`."""
    coarsest = math.floor(math.log10(high - low)) + 1
    for power in range(coarsest, coarsest - 3, -1):
        for step in (Decimal(1).scaleb(power), Decimal(5).scaleb(power - 1)):
            below = math.floor(Decimal(middle) / step) * step
            inside = [near for near in map(float, (below, below + step)) if low < near <= high]
            if inside:
                return min(inside, key=lambda near: abs(near - middle))
    return high
