"""What is learnt about one column from its values."""

import math

import numpy as np

from clustering_core.preparing import scaling
from clustering_core.preparing.fitted import Categories, Measure
from clustering_core.preparing.preparation import Column, Preparation
from clustering_core.preparing.values import Values

RARE_SHARE = 0.01
MOST_LEVELS = 40


def fit_bounds(column: Column, values: Values, preparation: Preparation) -> Measure:
    """The log and the limits, which decide what rows the rest is learnt from."""
    present = values.present
    if not column.is_amount or preparation.is_shaped(column.name) or not len(present):
        return Measure(column=column)
    measure = Measure(column=column, log_unit=scaling.log_unit(present) if column.log else None)
    if preparation.extremes == "keep":
        return measure
    return measure.changed(limits=scaling.limits(np.sort(measure.logged(present))))


def fit_scale(measure: Measure, values: Values, preparation: Preparation) -> Measure | Categories:
    """The rest: what fills an empty cell, and the centre and spread."""
    column = measure.column
    if column.treat_as == "categories":
        return _categories(column, values, preparation)
    fill: float | None = None
    # No date and no answer is zero, so those get the median.
    if preparation.empty_cells == "zero" and column.treat_as in ("number", "yes_no"):
        fill = 0.0
    if preparation.is_shaped(column.name):
        return measure.changed(fill=fill)
    present = measure.unscaled(Values(values.present))
    if preparation.empty_cells == "mean":
        fill = scaling.mean_and_deviation(present)[0]
    elif fill is None:
        fill = scaling.median(present)
    filled = measure.changed(fill=fill).unscaled(values) if values.empty else present
    centre, spread = scaling.centre_and_spread(filled, preparation.scaling)
    return measure.changed(fill=fill, centre=centre, spread=spread)


def _categories(column: Column, values: Values, preparation: Preparation) -> Categories:
    counts = np.bincount(values.present.astype(np.intp))
    commonest = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    rows = len(values.numbers)
    least = max(RARE_SHARE * rows, 2 if rows >= MOST_LEVELS else 1)
    kept = max(1, min(int(np.count_nonzero(counts >= least)), MOST_LEVELS))
    if kept == len(commonest) - 1:  # a pool of one level is that level
        kept += 1
    levels = tuple(values.levels[at] for at in commonest)
    fitted = Categories(column=column, levels=levels[:kept], pooled=levels[kept:])
    shares = np.bincount(fitted.places(values)) / rows
    if len(shares) == 1:
        return fitted.changed(spread=None)
    if preparation.scaling in ("minmax", "none"):  # two different levels are 1 apart
        return fitted.changed(spread=math.sqrt(2))
    # All levels together get the variance of one z-scored column.
    return fitted.changed(spread=math.sqrt(np.sum(shares * (1 - shares))))
