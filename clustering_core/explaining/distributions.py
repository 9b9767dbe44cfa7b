"""How values vary inside each cluster: in one column, or along a block of like columns."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from clustering_core.arrays import Floats
from clustering_core.cache import cached
from clustering_core.explaining.blocks import Span
from clustering_core.explaining.rows import members, quantiles
from clustering_core.explaining.variables import Variable, all_variables, block_values
from clustering_core.numerics import taken
from clustering_core.preparing import shapes, spelled
from clustering_core.run import Run

QUANTILES = (0.0, 0.1, 0.25, 0.5, 0.75, 0.9, 1.0)
FEW_VALUES = 7
MOST_LEVELS = 9


@dataclass(frozen=True, eq=False)
class Spread:
    """`table` has a row for each cluster: its `QUANTILES` or, if `counted`, its rows by level."""

    variable: Variable
    table: pd.DataFrame
    counted: bool
    empty: int
    sizes: pd.DataFrame  # the same table, with rows counted by their weights


@dataclass(frozen=True, eq=False)
class Curves:
    """Clusters by the block's columns. Eight rows in ten lie between `low` and `high`."""

    span: Span
    mean: pd.DataFrame
    low: pd.DataFrame
    high: pd.DataFrame
    overall: Floats
    filled: pd.DataFrame  # how many cells stand behind each figure
    sizes: pd.DataFrame  # and how many they count as, by weight


@cached
def spread(run: Run, variable: Variable) -> Spread:
    values = all_variables(run.features)[variable]
    empty = np.isnan(values)
    groups = {cluster: rows[~empty[rows]] for cluster, rows in members(run).items()}
    levels, weights = _levels(variable, values[~empty]), run.features.points.weights
    if levels is None:
        found = [quantiles(values[own], QUANTILES, taken(weights, own)) for own in groups.values()]
        table = pd.DataFrame(found, list(groups), list(QUANTILES))
        return Spread(variable, table, False, int(empty.sum()), table)
    places = np.select([values == at for at in levels], range(len(levels)), len(levels))

    def tally(weights: Floats | None) -> pd.DataFrame:
        width = len(levels) + 1
        counts = [np.bincount(places[own], taken(weights, own), width) for own in groups.values()]
        table = pd.DataFrame(counts, list(groups), [*levels.values(), "Other"])
        return table if table.iloc[:, -1].any() else table.iloc[:, :-1]

    table = tally(None)
    sizes = table if weights is None else tally(weights)
    return Spread(variable, table, True, int(empty.sum()), sizes)


def _levels(variable: Variable, present: Floats) -> dict[float, str] | None:
    """The values to count, with their labels; None where there are too many."""
    if variable.kind == "ordered":
        return dict(enumerate(variable.levels, 1))
    if variable.levels:
        return dict(enumerate(variable.levels[:MOST_LEVELS]))
    if variable.kind in ("date", "share") or variable.part != "column":
        return None
    distinct = np.unique(present).tolist()
    few = len(distinct) <= min(FEW_VALUES, len(present) / 4)
    return {value: spelled(value) for value in distinct} if few else None


@cached
def curves(run: Run, span: Span) -> Curves:
    """In the file's units or, for a block grouped by shape, with each row scaled on its own."""
    columns = block_values(run.features, span)
    if span.by_shape:
        columns = list(shapes(np.array(columns), run.analysis.preparation.scaling))
    groups, weights = members(run), run.features.points.weights
    found = np.array(
        [
            [_band(values[rows], taken(weights, rows)) for values in columns]
            for rows in groups.values()
        ]
    )
    mean, low, high, filled, sizes = (
        pd.DataFrame(part, list(groups), list(span.names)) for part in found.transpose(2, 0, 1)
    )
    overall = np.array([_mean(values, weights) for values in columns])
    return Curves(span, mean, low, high, overall, filled, sizes)


def _mean(values: Floats, weights: Floats | None) -> float:
    filled = ~np.isnan(values)
    return (
        float(np.average(values[filled], None, taken(weights, filled))) if filled.any() else np.nan
    )


def _band(values: Floats, weights: Floats | None) -> list[float]:
    filled = ~np.isnan(values)
    rows = float(filled.sum())
    size = rows if weights is None else float(weights @ filled)
    return [_mean(values, weights), *quantiles(values, (0.1, 0.9), weights), rows, size]
