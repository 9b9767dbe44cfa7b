"""Dates as numbers of days, and the days that a column of them runs from and to."""

from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from clustering_core.arrays import Floats, Ints

EPOCH = date(1970, 1, 1)
NEVER = date(2079, 1, 1)  # databases write 2079, 2099 or 9999 for an open end


def latest_date(dates: "pd.Series[Any]") -> date | None:
    """Without stand-ins for "never", or a few slips that lie far beyond all other dates."""
    return latest_ordinal(day_numbers(dates))


def latest_ordinal(ordinals: Floats | Ints) -> date | None:
    """`latest_date`, of days numbered as by `date.toordinal`."""
    ordinals = ordinals[(ordinals > 0) & (ordinals < NEVER.toordinal())].astype(np.int64)
    if not len(ordinals):
        return None
    counts = np.bincount(ordinals - (first := ordinals.min()))
    days, counts = first + np.flatnonzero(counts), counts[counts > 0]
    last, few = len(days) - 1, max(counts.sum() // 50, counts.sum() >= 10)
    gaps = np.diff(days)
    for at in np.flatnonzero(counts[::-1].cumsum()[::-1][1:] <= few)[::-1]:
        before = gaps[max(at - 20, 0) : at]
        if gaps[at] > max(31, 15 * before.sum() / max(len(before), 1)):
            last = at
    return date.fromordinal(days[last])


def day_numbers(dates: "pd.Series[Any]") -> Floats:
    """As `date.toordinal`, with NaN for an empty cell."""
    times = dates.dt.tz_localize(None).to_numpy("datetime64[us]")
    return np.where(
        np.isnat(times), np.nan, times.view(np.int64) // 86_400_000_000 + EPOCH.toordinal()
    )


def span_of(days: Floats) -> tuple[date, date] | None:
    """The first and the last day, without slips at either end."""
    if not (last := latest_ordinal(days)):
        return None
    mirror = last.toordinal() + 1  # the first day is the latest of the days mirrored in this one
    mirrored = latest_ordinal(mirror - days)
    return date.fromordinal(mirror - mirrored.toordinal()) if mirrored else last, last
