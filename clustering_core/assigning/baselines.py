"""How each clustered column was spread, in a few counts that are no row's value."""

import math
from collections.abc import Mapping
from contextlib import suppress
from datetime import timedelta
from itertools import pairwise
from typing import Self

import numpy as np
from pydantic import model_validator

from clustering_core.arrays import Floats, Ints
from clustering_core.assigning.rules import Length, Natural
from clustering_core.explaining import in_units
from clustering_core.preparing import Categories, Measure, Values, mean_and_deviation
from clustering_core.reading import Kind
from clustering_core.settings import Settings, omitted_at
from clustering_core.wording import quote

QUANTILES = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)
MOST_EDGES = 100


class Baseline(Settings):
    """The bins of a measure lie between its `edges`; those of categories are its levels and one
    for all others. The last count is of empty cells.
    """

    kind: Kind  # as the column was read
    unit: str = ""
    magnitude: Length = 0  # of a usual value, to one digit: tells 1.234 from 1,234
    edges: tuple[float, ...] = ()
    counts: tuple[Natural, ...]
    # From a statistics file's codebook:
    title: str = omitted_at("")
    labels: Mapping[str, str] = omitted_at({})

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if any(a >= b for a, b in pairwise(self.edges)) or not any(self.counts):
            raise ValueError("a column's summary is out of order")
        return self

    @property
    def shares_below(self) -> Floats:
        """For each edge, of the cells that were filled."""
        return np.asarray(np.cumsum(self.counts[:-2]) / max(sum(self.counts[:-1]), 1))

    def check_shape(self, fitted: Measure | Categories) -> None:
        bins = len(fitted.levels if isinstance(fitted, Categories) else self.edges) + 2
        if len(self.counts) != bins or len(self.edges) > MOST_EDGES:
            raise ValueError("a column's summary doesn't fit it")


def baseline(fitted: Measure | Categories, values: Values, kind: Kind, unit: str) -> Baseline:
    edges = () if isinstance(fitted, Categories) else _edges(fitted, values.present)
    return Baseline(
        kind=kind,
        unit=unit,
        magnitude=float(f"{magnitude(values.present):.0e}") if fitted.column.is_amount else 0,
        edges=edges,
        counts=tuple(bin_counts(fitted, edges, values).tolist()),
    )


def bin_counts(fitted: Measure | Categories, edges: tuple[float, ...], values: Values) -> Ints:
    if isinstance(fitted, Categories):
        bins, places = len(fitted.levels) + 1, fitted.places(values)
    else:
        bins, places = len(edges) + 1, np.searchsorted(edges, values.numbers)
    return np.bincount(np.where(np.isnan(values.numbers), bins, places), minlength=bins + 1)


def magnitude(numbers: Floats) -> float:
    sizes = np.abs(numbers[np.isfinite(numbers) & (numbers != 0)])
    return float(np.median(sizes)) if len(sizes) else 0.0


def _edges(fitted: Measure, numbers: Floats) -> tuple[float, ...]:
    """Round figures near the deciles. A decile itself would be somebody's value."""
    if fitted.column.treat_as == "yes_no":
        return (0.5,)
    if fitted.column.treat_as == "ordered":
        return tuple(np.arange(1.5, len(fitted.column.order)).tolist()[:MOST_EDGES])
    if not len(numbers):
        return ()
    marks = np.unique(np.quantile(numbers, QUANTILES, method="lower"))
    alone = mean_and_deviation(numbers)[1] or 1.0
    gaps = np.diff(marks, prepend=-np.inf, append=np.inf)
    edges = set()
    for mark, room in zip(marks, np.minimum(gaps[:-1], gaps[1:]), strict=True):
        room = max(min(room, alone), abs(mark) * 1e-12, 1e-300)
        power = math.floor(math.log10(room) + 1e-9)
        if (numbers == numbers.round()).all():
            power = max(power, 0)
        edges.add(float(f"{math.floor(mark / 10.0**power + 1e-6) + 0.5}e{power}"))
    return tuple(sorted(edges))


def mismatch(baseline: Baseline, ascending: Floats) -> float:
    """The Kolmogorov-Smirnov distance of these numbers from the original's, at its edges."""
    shares = ascending.searchsorted(baseline.edges) / len(ascending)
    return float(np.abs(shares - baseline.shares_below).max())


def ranges_of(fitted: Measure | Categories, bins: int) -> tuple[Ints, Ints]:
    """Starts and ends. Any stretch of a measure counts, so a change of spread shows too."""
    if isinstance(fitted, Categories):
        return np.arange(bins), np.arange(bins) + 1
    starts, ends = np.triu_indices(bins, 1)
    # Of a stretch and its complement the first is reported, so "above" and "after" lead.
    part = np.flatnonzero(ends - starts < bins - 1)[
        :: 1 if fitted.column.treat_as == "date" else -1
    ]
    return np.r_[starts[part], bins - 1], np.r_[ends[part], bins]


def words_for(fitted: Measure | Categories, baseline: Baseline, start: int, end: int) -> str:
    return f"{quote(baseline.title or fitted.column.name)} {_stretch(fitted, baseline, start, end)}"


def usual_values(fitted: Measure | Categories, baseline: Baseline) -> str:
    """A hint for somebody who types a value, or nothing."""
    edges, column = baseline.edges, fitted.column
    if column.treat_as == "date":
        return "such as 2024-01-31"
    if column.treat_as != "number" or len(edges) < 2:
        return ""
    # An edge such as 9.5 lies just above a whole number.
    low, high = (edge - 0.5 if edge % 1 == 0.5 else edge for edge in (edges[0], edges[-1]))
    return f"mostly {_figure(fitted, baseline, low)} to {_figure(fitted, baseline, high)}"


def known_answers(fitted: Measure | Categories) -> tuple[str, ...]:
    """What can be chosen for a column, if it is not free to type."""
    if isinstance(fitted, Categories):
        return fitted.levels + fitted.pooled
    if fitted.column.treat_as == "yes_no":
        return ("Yes", "No")
    return fitted.column.order if fitted.column.treat_as == "ordered" else ()


def _stretch(fitted: Measure | Categories, baseline: Baseline, start: int, end: int) -> str:
    column, edges = fitted.column, baseline.edges
    if end == len(baseline.counts):
        return "is empty"
    if isinstance(fitted, Categories):
        return f"is {(*map(quote, fitted.levels), 'rare or never seen')[start]}"
    if column.treat_as == "yes_no":
        return "is yes" if start else "is no"
    if column.treat_as == "ordered":
        first, last = quote(column.order[start]), quote(column.order[end - 1])
        return f"is {first}" if end == start + 1 else f"is {first} to {last}"
    low, high = (
        _figure(fitted, baseline, edges[at]) for at in (start - 1, min(end, len(edges)) - 1)
    )
    dated = column.treat_as == "date"  # dates count back, so a larger number is earlier
    if not start:
        return f"is {'after' if dated else 'up to'} {high}"
    if end > len(edges):
        return f"is {'up to' if dated else 'above'} {low}"
    return f"is between {high} and {low}" if dated else f"is between {low} and {high}"


def _figure(fitted: Measure | Categories, baseline: Baseline, edge: float) -> str:
    if fitted.column.treat_as == "date" and fitted.column.days_before:
        with suppress(OverflowError):
            return str(fitted.column.days_before - timedelta(math.floor(edge) + 1))
    digits = len(np.format_float_scientific(abs(edge)).partition("e")[0]) - 1
    return in_units(edge, baseline.unit, max(digits, 5 if abs(edge) < 10_000 else 3))
