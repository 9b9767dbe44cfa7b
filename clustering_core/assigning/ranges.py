"""The stretches of a column's bins that are compared, and what each is called."""

import math
from contextlib import suppress
from datetime import timedelta

import numpy as np

from clustering_core.arrays import Ints
from clustering_core.assigning.baselines import Baseline
from clustering_core.explaining import in_units
from clustering_core.preparing import Categories, Measure
from clustering_core.wording import quote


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
    return f"{quote(fitted.column.name)} {_stretch(fitted, baseline, start, end)}"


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
