"""Short rules that pick out each cluster, from a shallow tree grown against all other rows.

Each condition tests exactly what its words say.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from clustering_core import progress
from clustering_core.arrays import Flags, Floats, Ints
from clustering_core.cache import cached
from clustering_core.explaining.profiles import Line, contrast
from clustering_core.explaining.rows import members
from clustering_core.explaining.variables import (
    Measured,
    Variable,
    day,
    in_degrees,
    variables,
    with_unit,
)
from clustering_core.numerics import even_sample, repeated
from clustering_core.run import Run
from clustering_core.wording import listing, quote

DEPTH = 4
MOST_CANDIDATES = 16
SAMPLE_INSIDE, SAMPLE_OUTSIDE = 1_500, 3_500
PRICE = 0.02  # what a condition must add to the F1 score
WELL_COVERED = 0.8
WORLDWIDE = 30  # a standard deviation of longitudes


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
        if self.variable.axis:
            return self._on_the_globe()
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

    def _on_the_globe(self) -> str:
        low, high, seam = self.low, self.high, self.variable.seam
        below, above = ("south", "north") if self.variable.axis == "latitude" else ("west", "east")
        if seam > -180 and self.variable.spread > WORLDWIDE:  # "east of" would have no end
            low, high = max(low, seam), min(high, seam + 360)
        if math.isinf(low):
            return f"is {below} of {self._exactly(high)}"
        if math.isinf(high):
            return f"is {self._exactly(low)} or further {above}"
        return f"is from {self._exactly(low)} {above} to {self._exactly(high)}"

    def _exactly(self, value: float) -> str:
        kind, digits = self.variable.kind, Decimal(repr(value + 0.0)).normalize()
        if self.variable.axis:
            return in_degrees(value, self.variable.axis, len(f"{digits:f}".partition(".")[2]))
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


def _both(first: Condition | None, second: Condition) -> Condition:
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


@dataclass(frozen=True)
class DecisionRule:
    """The counts are of every clustered row, for the rule as it is printed."""

    conditions: tuple[Condition, ...]
    matched: int  # rows that meet all the conditions
    right: int  # those of them that are in the cluster
    size: int  # of the cluster
    precision: float  # `right` as a share of `matched`, by weight
    coverage: float  # and of `size`

    @property
    def words(self) -> str:
        return ", and ".join(f"{c.variable.title} {c.words}" for c in self.conditions)


@cached
def rules(run: Run) -> tuple[tuple[DecisionRule, ...], ...]:
    """For clusters 1 to at most `MOST_DESCRIBED`: a rule, and a second if that misses many rows.

    A cluster that no short rule picks out has none.
    """
    found, measured = contrast(run, True), variables(run.features, True)
    usable = found.telling() & np.array([line.variable.clustered for line in found.lines])
    # A cluster in the middle stands out by its narrow spread, not by its mean.
    promise = np.abs(found.apart()) + np.maximum(1 - found.variances, 0)
    promise[:, [line.variable.part == "average" for line in found.lines]] = np.inf
    clusters = [cluster for cluster in members(run) if cluster]
    written = []
    for cluster in clusters:
        progress.report("Writing the rules", (cluster - 1) / len(clusters))
        best = np.argsort(-promise[cluster].round(9), kind="stable")
        lines = [found.lines[at] for at in np.sort(best[usable[best]][:MOST_CANDIDATES])]
        inside, weights = run.clustering.labels == cluster, run.features.points.weights
        written.append(tuple(_rules_for(inside, weights, lines, measured)))
    return tuple(written)


def _rules_for(
    inside: Flags, weights: Floats | None, lines: list[Line], measured: Measured
) -> Iterator[DecisionRule]:
    def total(rows: Flags) -> float:
        return float(rows.sum() if weights is None else weights @ rows)

    size, unmatched = total(inside), np.ones(len(inside), bool)
    for is_first in (True, False):
        if not lines or inside[unmatched].all():
            return
        conditions = _Sample.of(inside, unmatched, weights, lines, measured).best_conditions()
        meets = _meets(conditions, measured, len(inside))
        right, new = total(meets & inside), meets & unmatched
        least = 0 if is_first else max(0.15 * size, 0.7 * total(new), 2)
        if not conditions or not right or total(new & inside) < least:
            return
        matched, both, own = (int(rows.sum()) for rows in (meets, meets & inside, inside))
        yield DecisionRule(conditions, matched, both, own, right / total(meets), right / size)
        if right >= WELL_COVERED * size:
            return
        unmatched = ~meets


def _meets(conditions: Sequence[Condition], measured: Measured, rows: int) -> Flags:
    meets = np.ones(rows, bool)
    for condition in conditions:
        meets &= condition.holds(measured[condition.variable])
    return meets


def gini_split(
    values: Floats, order: Ints, inside: Flags, weights: Floats, least: int
) -> tuple[int, int] | None:
    """The variable whose split leaves the least Gini impurity, and how many rows go below it.

    `values` is (variables, rows), and `order` lists a node's rows by each variable. Each side keeps
    `least` rows. scikit-learn's tree does the same, but takes over a second to import.
    """
    if order.shape[1] < 2 * least or inside[order[0]].all() or not inside[order[0]].any():
        return None
    total, wanted = weights[order].cumsum(axis=1), (weights * inside)[order].cumsum(axis=1)
    below, share = total[:, :-1] / total[:, -1:], wanted[:, :-1] / total[:, -1:]
    # The fall in impurity is the variance between the two sides.
    gains = (share - below * wanted[:, -1:] / total[:, -1:]) ** 2 / (below * (1 - below) + 1e-300)
    ascending = np.take_along_axis(values, order, axis=1)
    gains[ascending[:, :-1] == ascending[:, 1:]] = -1
    gains = gains[:, least - 1 : order.shape[1] - least]
    if (best := gains.max()) < 0:
        return None
    at, place = divmod(int((gains >= best * (1 - 1e-9)).argmax()), gains.shape[1])
    return at, place + least


@dataclass(frozen=True, eq=False)
class _Sample:
    """Some rows of the cluster and some of the rest, weighted to stand for them all."""

    lines: list[Line]
    measured: Measured
    inside: Flags
    weights: Floats

    @classmethod
    def of(
        cls,
        inside: Flags,
        among: Flags,
        given: Floats | None,
        lines: list[Line],
        measured: Measured,
    ) -> "_Sample":
        drawn: list[Ints] = []
        weights: list[Floats] = []
        for side, most in ((inside, SAMPLE_INSIDE), (~inside, SAMPLE_OUTSIDE)):
            rows = np.flatnonzero(side & among)
            total = len(rows) if given is None else given[rows].sum()
            rows = rows if given is None else rows[repeated(given[rows])]
            drawn.append(rows[even_sample(len(rows), most)])
            weights.append(np.full(len(drawn[-1]), total / len(drawn[-1])))
        rows = np.concatenate(drawn)
        values = {line.variable: measured[line.variable][rows] for line in lines}
        return cls(lines, values, inside[rows], np.concatenate(weights))

    def best_conditions(self) -> tuple[Condition, ...]:
        """The path to the tree's best node, less any condition that doesn't earn its place."""
        best = max(self._paths(), key=self._worth)
        while len(best) > 1:
            shorter = max((best[:at] + best[at + 1 :] for at in range(len(best))), key=self._worth)
            if self._worth(shorter) < self._worth(best):
                break
            best = shorter
        return best

    def _worth(self, conditions: tuple[Condition, ...]) -> float:
        if not conditions:
            return -math.inf
        meets = _meets(conditions, self.measured, len(self.inside))
        right, wanted = self.weights @ (meets & self.inside), self.weights @ self.inside
        return float(2 * right / (self.weights @ meets + wanted)) - PRICE * len(conditions)

    def _paths(self) -> Iterator[tuple[Condition, ...]]:
        """To every node of the tree."""
        values = np.array([self._values(line) for line in self.lines])
        least = max(1, int(self.inside.sum()) // 50)
        nodes: list[tuple[int, dict[Variable, Condition], Ints]] = [(0, {}, values.argsort())]
        for depth, path, order in nodes:
            yield tuple(path.values())
            found = depth < DEPTH and gini_split(values, order, self.inside, self.weights, least)
            if not found:
                continue
            at, count = found
            variable, lower = self.lines[at].variable, values[at] < values[at, order[at, count]]
            splits = self._split(self.lines[at], order[at, :count], order[at, count:])
            for side, split in zip((lower, ~lower), splits, strict=False):
                joined = path | {variable: _both(path.get(variable), split)}
                nodes.append((depth + 1, joined, order[side[order]].reshape(len(order), -1)))

    def _values(self, line: Line) -> Floats:
        values = self.measured[line.variable]
        if line.level is not None:
            return np.asarray(values == line.level, float)
        return np.where(np.isnan(values), line.variable.mean, values)

    def _split(self, line: Line, lower: Ints, upper: Ints) -> tuple[Condition, ...]:
        """The tree's threshold, rounded as far as moves about one row in fifty."""
        variable = line.variable
        if line.level is not None:
            return Among(variable, (line.level,), negated=True), Among(variable, (line.level,))
        values = self.measured[variable]
        below, above = (side[~np.isnan(side)] for side in (values[lower], values[upper]))
        if not len(below) or not len(above):
            return ()
        slack = min(len(below), len(above), int(self.inside.sum())) // 50
        middle = float(below[-1] + above[0]) / 2
        if variable.kind in ("ordered", "yes_no", "date"):
            cut = math.floor(middle) + 1.0
        else:
            cut = roundest(float(below[-1 - slack]), middle, float(above[slack]))
        return Between(variable, high=cut), Between(variable, low=cut)
