"""How one column's values are spread."""

from dataclasses import dataclass

import numpy as np

from clustering_core.arrays import Floats
from clustering_core.cache import cached
from clustering_core.preparing.features import Features
from clustering_core.preparing.fitted import Measure
from clustering_core.preparing.preparation import Column
from clustering_core.preparing.values import Values, spelled, values_of, without_codes
from clustering_core.reading import Table
from clustering_core.wording import number

BARS = 20


@dataclass(frozen=True)
class Distribution:
    labels: tuple[str, ...]  # of each bar: a level, or where its range starts
    counts: tuple[int, ...]
    empty: int
    continuous: bool = False


def distribution(table: Table, column: Column) -> Distribution:
    """In the file's own units, over all rows. Missing-value codes count as empty."""
    return _distribution(table, column.changed(role="cluster", weight=1, log=False))


@cached
def _distribution(table: Table, column: Column) -> Distribution:
    if column.treat_as == "categories":
        cells = without_codes(table.frame[column.name], column.missing_codes)
        top = cells.value_counts(sort=False).nlargest(BARS)
        levels = tuple(map(spelled, top.index.tolist()))
        return Distribution(levels, tuple(top.tolist()), int(cells.isna().sum()))
    values = values_of(table, column)
    if column.is_amount:
        counts, starts, continuous = _bars(values.present)
        if column.treat_as == "date":  # these count backwards
            return Distribution(_days(starts[::-1], column), counts[::-1], values.empty, continuous)
        return Distribution(_numbers(starts), counts, values.empty, continuous)
    labels, first = (column.order, 1) if column.treat_as == "ordered" else (("No", "Yes"), 0)
    tally = np.bincount(values.present.astype(np.intp) - first, minlength=len(labels))
    return Distribution(labels, tuple(tally.tolist()), values.empty)


def transformed(features: Features, name: str) -> Distribution | None:
    """After the log and the cap; None if the column gets neither."""
    for fitted in features.fitted.columns:
        if fitted.column.name == name and isinstance(fitted, Measure):
            values = values_of(features.table, fitted.column).take(features.rows).present
            after = fitted.unscaled(Values(values))
            if not np.array_equal(after, values):
                counts, starts, continuous = _bars(after)
                return Distribution(_numbers(starts), counts, 0, continuous)
    return None


def _bars(numbers: Floats) -> tuple[tuple[int, ...], Floats, bool]:
    """Counts, where each bar starts, and whether a bar holds a range of values."""
    if not len(numbers):
        return (), numbers, False
    low, span = float(numbers.min()), float(np.ptp(numbers))
    width = span / BARS or 1.0
    whole = bool((numbers == np.rint(numbers)).all())
    if whole:  # bars of unequal numbers of whole values would draw a comb
        width = float(np.ceil((span + 1) / BARS))
    counts = np.bincount(np.minimum((numbers - low) / width, BARS - 1).astype(np.intp))
    return tuple(counts.tolist()), low + width * np.arange(len(counts)), not whole or width > 1


def _numbers(starts: Floats) -> tuple[str, ...]:
    """With as few digits as tell the bars apart."""
    for digits in range(2, 17):
        labels = tuple(number(start, digits) for start in starts)
        if len(set(labels)) == len(labels):
            break
    return labels


def _days(before: Floats, column: Column) -> tuple[str, ...]:
    days = np.datetime64(column.days_before, "D") - np.ceil(before).astype("timedelta64[D]")
    return tuple(np.datetime_as_string(days).tolist())
