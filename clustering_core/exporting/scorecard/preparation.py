"""A fitted preparation as arithmetic: what `Fitted.replay` does to one row.

Operations come in the same order as there, so that a row between two centres goes the same way.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from clustering_core.exporting.scorecard.cells import CellReader
from clustering_core.exporting.scorecard.terms import (
    Term,
    Working,
    call,
    case,
    constant,
    squared,
    when,
)
from clustering_core.preparing import (
    FEWEST_RATINGS,
    OFF_SCALE,
    STRAIGHT_LINER,
    Categories,
    Factors,
    Fitted,
    Measure,
    Sphere,
)
from clustering_core.preparing.location import AT_ZERO, NO_PLACE, OFF_GLOBE
from clustering_core.preparing.scaling import ROUNDING

BEYOND = 1e300  # stands in for an empty cell where the lowest or highest is taken


@dataclass(frozen=True, eq=False)
class ReadRow:
    """A row's cells in the clustered columns."""

    values: dict[str, Term]  # a number, or a category's key; empty where the cell is
    reason: Term  # for leaving the row out, or empty


def answers(work: Working, fitted: Fitted, cells: CellReader, day: Term | None) -> ReadRow:
    work.section = "Read the cells. Codes and marks for a missing value count as empty."
    values = {}
    for each in fitted.columns:
        own, name = each.column, each.column.name
        if isinstance(each, Categories):
            value = cells.answer(own, each.levels + each.pooled)
        elif own.treat_as == "ordered":
            key = work.let(f"Answer to {name}", cells.answer(own, own.order))
            keys = ((cells.keys(name, [level]), at) for at, level in enumerate(own.order, 1))
            value = call("FLOAT", case((key.among(found), at) for found, at in keys if found))
        else:
            value = cells.amount(own, day, fitted.day)
        values[name] = work.let(name, value)
    return ReadRow(values, _left_out(work, fitted, values))


def _left_out(work: Working, fitted: Fitted, values: dict[str, Term]) -> Term:
    work.section = "Find the rows that get no cluster."
    gaps = work.total("Empty cells", (when(value.empty, 1, 0) for value in values.values()))
    most = {"leave_out": 0, "estimate": len(values) - max(fitted.fewest_answers, 1)}
    reasons = [(gaps > most.get(fitted.empty_cells, len(values) // 2), "Too many empty cells")]
    if fitted.sphere:
        location = fitted.sphere.location
        north, east = (values[name] for name in location.columns)
        nowhere = north.empty | east.empty
        off = (call("ABS", north) > 90) | (east < -180) | (east > location.east)
        zero = north.among([0]) & east.among([0])
        reasons[:0] = [(nowhere, NO_PLACE), (zero, AT_ZERO), (off, OFF_GLOBE)]
    measures = [each for each in fitted.columns if isinstance(each, Measure) and not each.axes]
    rated = [values[m.column.name] for m in measures if m.column.treat_as in ("number", "ordered")]
    if fitted.no_straight_liners and rated:
        low, high = _ends(work, "rating", rated)
        enough = _given(work, "Ratings given", rated) >= FEWEST_RATINGS
        reasons.append((enough & low.among([high]), STRAIGHT_LINER))
    if fitted.extremes == "set_aside":
        logs = ((_logged(m, values[m.column.name]), m.limits) for m in measures)
        beyond = (when((x < ends[0]) | (x > ends[1]), 1, 0) for x, ends in logs if ends)
        reasons.append((work.total("Extreme values", beyond) > 0, "Has an extreme value"))
    return work.let("Left out", case(reasons))


def _ends(work: Working, noun: str, values: Sequence[Term]) -> tuple[Term, Term]:
    return (
        work.extreme(f"Lowest {noun}", "LEAST", [value.otherwise(BEYOND) for value in values]),
        work.extreme(f"Highest {noun}", "GREATEST", [value.otherwise(-BEYOND) for value in values]),
    )


def _given(work: Working, label: str, values: Sequence[Term]) -> Term:
    return work.total(label, (when(value.empty, 0, 1) for value in values))


def _logged(measure: Measure, value: Term) -> Term:
    if not (unit := measure.log_unit):
        return value
    return call("SIGN", value) * (call("LN", call("ABS", value) + unit) - float(np.log(unit)))


def point(work: Working, fitted: Fitted, cells: CellReader, found: ReadRow) -> list[Term]:
    """The row as the method saw it: a term for each of `fitted.names`."""
    work.section = "Take logs, cap and fill as the model does, and put the columns on one scale."
    names = [name for each in fitted.columns for name in each.names]
    axes, scaled = _on_sphere(work, fitted.sphere, found) if fitted.sphere else {}, list[Term]()
    for each in fitted.columns:
        if isinstance(each, Measure) and each.axes:
            scaled += [axes[axis] for axis in each.axes]
        else:
            scaled += _scaled(work, fitted, each, cells, found.values[each.column.name])
    scaled = [work.let(f"Scaled {name}", term) for name, term in zip(names, scaled, strict=True)]
    places = {own.name: at for at, own in enumerate(fitted.sources)}
    blocks = [[places[name] for name in block] for block in fitted.by_shape]
    if fitted.factors:
        work.section = "An empty cell gets the value that the row's other answers suggest."
        for block in blocks:
            low, high = _ends(work, "in block", [scaled[at] for at in block])
            for at in block:
                level = when(low.among([high]), low, scaled[at])
                scaled[at] = work.let(f"Levelled {names[at]}", level)
        expected = _expected(work, fitted.factors, scaled)
        scaled = [
            work.let(f"Filled {name}", value.otherwise(estimate))
            for name, value, estimate in zip(names, scaled, expected, strict=True)
        ]
    work.section = "Scale the row on its own within a block, so that only its shape counts."
    for block in blocks:
        shape = _shape(work, [scaled[at] for at in block], fitted.scaling == "minmax")
        for at, term in zip(block, shape, strict=True):
            scaled[at] = work.let(f"Shape {names[at]}", term)
    work.section = "Apply the columns' weights and any principal components."
    scaled = [
        work.let(f"Weighted {name}", term * math.sqrt(own.weight))
        for name, term, own in zip(names, scaled, fitted.sources, strict=True)
    ]
    if not (projection := fitted.projection):
        return scaled
    centred = [term - middle for term, middle in zip(scaled, projection.centre, strict=True)]
    return [
        weighted_sum(work, name, centred, axis)
        for name, axis in zip(fitted.names, projection.axes, strict=True)
    ]


def _on_sphere(work: Working, sphere: Sphere, found: ReadRow) -> dict[str, Term]:
    """`Sphere.points`. Not every database has RADIANS."""
    latitude, longitude = (found.values[name] for name in sphere.location.columns)
    north = work.let("Latitude in radians", latitude * (math.pi / 180))
    east = work.let("Longitude in radians", (longitude - sphere.origin[1]) * (math.pi / 180))
    height, ring = call("SIN", north), call("COS", north)
    front = work.let("Towards the middle meridian", ring * call("COS", east))
    sine, cosine = (turn(math.radians(sphere.origin[0])) for turn in (math.sin, math.cos))
    return {
        "north": (height * cosine - front * sine) * sphere.radius,
        "east": ring * call("SIN", east) * sphere.radius,
        "up": (height * sine + front * cosine) * sphere.radius - sphere.drop,
    }


def weighted_sum(work: Working, label: str, terms: Sequence[Term], by: Sequence[float]) -> Term:
    return work.total(label, (term * float(n) for term, n in zip(terms, by, strict=True) if n))


def _scaled(
    work: Working, fitted: Fitted, each: Measure | Categories, cells: CellReader, value: Term
) -> list[Term]:
    name, estimated = each.column.name, fitted.empty_cells == "estimate"
    spread = each.spread or (1.0 if fitted.scaling == "none" else None)
    if not spread:
        return [call("FLOAT", when(~value.empty, 0) if estimated else 0)] * len(each.names)
    if isinstance(each, Categories):
        keys = (cells.keys(name, [level]) for level in each.levels)
        levels = [(value.among(found), at) for at, found in enumerate(keys, 1) if found]
        # The commonest fills an empty cell. A level never seen is rare, or else has no column.
        number = case([(value.empty, None if estimated else 1), *levels], len(each.levels) + 1)
        place = work.let(f"Category of {name}", number)
        flags = (
            case([(place.empty, None)] * estimated + [(place.among([at]), 1)], 0)
            for at in range(1, len(each.names) + 1)
        )
        return [call("FLOAT", flag) / spread for flag in flags]
    value = work.let(f"Log of {name}", _logged(each, value))
    if each.limits:
        low, high = each.limits
        value = case([(value < low, low), (value > high, high)], value)
    if each.fill is not None:
        value = value.otherwise(each.fill)
    return [(value - each.centre) / spread]


def _expected(work: Working, factors: Factors, values: Sequence[Term]) -> list[Term]:
    """`Factors.complete`, with its small system of equations solved by elimination."""
    loadings = np.array(factors.loadings)
    size = loadings.shape[1]
    if not size:
        pairs = zip(factors.means, factors.deviations, strict=True)
        return [constant(OFF_SCALE * deviation + mean) for mean, deviation in pairs]
    given, scores = [], []
    for at, value in enumerate(values):
        score = (value - factors.means[at]) / factors.deviations[at]
        given.append(work.let(f"Given {at + 1}", call("FLOAT", when(value.empty, 0, 1))))
        scores.append(work.let(f"Score {at + 1}", score.otherwise(0.0)))
    # The upper half of a symmetric matrix, with the right-hand side as its last column.
    system: dict[tuple[int, int], Term] = {}
    for i in range(size):
        for j in range(i, size):
            parts = [
                g * float(n) for g, n in zip(given, loadings[:, i] * loadings[:, j], strict=True)
            ]
            parts += [constant(factors.noise)] * (i == j)
            system[i, j] = work.total(f"Precision {i + 1}, {j + 1}", parts)
        system[i, size] = weighted_sum(work, f"Evidence {i + 1}", scores, loadings[:, i].tolist())
    for p in range(size):
        for i, j in [(i, j) for i, j in system if i > p]:
            rest = system[i, j] - system[p, i] * system[p, j] / system[p, p]
            system[i, j] = work.let(f"Reduced {i + 1}, {j + 1}", rest)
    solved: dict[int, Term] = {}
    for i in reversed(range(size)):
        rest = system[i, size]
        for j, factor in solved.items():
            rest -= system[i, j] * factor
        solved[i] = work.let(f"Factor {i + 1}", rest / system[i, i])
    ordered = [solved[i] for i in range(size)]
    return [
        (weighted_sum(work, f"Expected {at + 1}", ordered, row) + OFF_SCALE)
        * factors.deviations[at]
        + factors.means[at]
        for at, row in enumerate(factors.loadings)
    ]


def _shape(work: Working, values: Sequence[Term], minmax: bool) -> list[Term]:
    """`preparing.shapes`."""
    low, high = _ends(work, "in block", values)
    size = call("GREATEST", call("ABS", low), call("ABS", high))
    varies = high - low > size * ROUNDING
    given = _given(work, "Cells in block", values)
    total = work.total("Total of block", (value.otherwise(0.0) for value in values))
    mean = work.let("Mean of block", when(given > 0, total / given, 0.0))
    filled = [value.otherwise(mean) for value in values]
    if minmax:
        origin, spread = low, high - low
    else:
        squares = work.total("Squares in block", (squared(value - mean) for value in filled))
        origin, spread = mean, call("SQRT", squares / float(len(values)))
    spread = work.let("Spread of block", when(varies, spread))
    return [((value - origin) / spread).otherwise(0.5 * minmax) for value in filled]
