"""How each clustered column was spread, in a few counts that are no row's value."""

import math
from itertools import pairwise
from typing import Self

import numpy as np
from pydantic import model_validator

from clustering_core.arrays import Floats, Ints
from clustering_core.assigning.stored_rule import Count, Length
from clustering_core.preparing import Categories, Measure, Values, mean_and_deviation
from clustering_core.reading import Kind
from clustering_core.settings import Settings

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
    counts: tuple[Count, ...]

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if any(a >= b for a, b in pairwise(self.edges)) or not any(self.counts):
            raise ValueError("a column's summary is out of order")
        return self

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
