"""An amount summed up by cluster: a column of numbers, or each row's total across a block."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from clustering_core.arrays import Ints
from clustering_core.cache import cached
from clustering_core.explaining.blocks import row_totals, whole_blocks
from clustering_core.explaining.rows import quantiles
from clustering_core.explaining.variables import percent
from clustering_core.numerics import group_rows
from clustering_core.points import Points
from clustering_core.preparing import Features, require
from clustering_core.run import Run
from clustering_core.wording import count, quote


def amounts(features: Features) -> dict[str, tuple[str, ...]]:
    """By title, the columns that each adds up. Block totals come first."""
    kinds, settings = features.table.kinds, features.preparation.by_name
    placed = location.columns if (location := features.preparation.location) else ()
    numbers = {
        name: (name,)
        for name, kind in kinds.items()
        if kind == "number" and name in settings and settings[name].treat_as == "number"
        if name not in placed
    }
    totals = {
        f"Total across {block.title}": block.names
        for block in whole_blocks(features.table)
        if all(name in numbers for name in block.names)
    }
    wanted = ("cluster", "describe", "known_label")
    return totals | {name: own for name, own in numbers.items() if settings[name].role in wanted}


def amount_unit(features: Features, amount: str) -> str:
    return features.table.units.get(amounts(features)[amount][0], "")


@cached
def summary_table(run: Run, amount: str) -> pd.DataFrame:
    """For clusters 1 to k, then any noise as 0: `rows`, the `count` of them with a value, and the
    values' `mean`, `median`, `sum` and `share` of the sum, by weight. Shares need sums that are not
    negative.
    """
    values, labels = _values(run.features, amount), run.clustering.labels
    table = _summarise(values, labels, run.features.points)
    return pd.concat([table.loc[1:], table.loc[:0]]).rename_axis("cluster")


def losses(run: Run, amount: str) -> pd.DataFrame:
    """By cluster: the `rows` below zero, and their `share` of those with a value, by weight."""
    values = _values(run.features, amount)
    below, labels = (values < 0).astype(float).where(values.notna()), run.clustering.labels
    shares = _summarise(below, labels, run.features.points)["mean"]
    return pd.DataFrame({"rows": below.groupby(labels).sum(), "share": shares})


def size_words(
    size: int, share: float, amount: str | None, part: float | None, weighted: bool = False
) -> str:
    """Such as "12% of rows (108), 48% of Revenue"."""
    whole = f"by weight ({count(size, 'row')})" if weighted else f"of rows ({size:,})"
    words = f"{percent(share)} {whole}"
    return words if part is None else f"{words}, {percent(part)} of {amount}"


def most_of(run: Run, amount: str, names: Sequence[str]) -> str:
    """Which cluster holds most of the amount, in words; nothing if the noise holds more."""
    shares = summary_table(run, amount)["share"].to_numpy()
    if len(shares) < 2 or np.isnan(shares).any() or shares.argmax() >= run.clustering.k:
        return ""
    cluster = int(shares.argmax()) + 1
    share, rows = shares[cluster - 1], "rows" if run.weights is None else "rows by weight"
    return (
        f"Cluster {cluster}, {quote(names[cluster - 1])}, has the largest part of {quote(amount)}: "
        f"{percent(share)}, from {percent(run.shares[cluster - 1])} of the {rows}."
    )


@cached
def overall_summary(features: Features, amount: str) -> dict[str, float]:
    """The same figures over all the rows that were clustered."""
    values = _values(features, amount)
    figures = _summarise(values, np.zeros(len(values), int), features.points).iloc[0]
    return {str(name): float(value) for name, value in figures.items()}


def _values(features: Features, amount: str) -> "pd.Series[float]":
    offered = amounts(features)
    columns = offered[require([amount], offered)[0]]
    cells = [features.column(name).to_numpy(float, na_value=np.nan) for name in columns]
    return pd.Series(row_totals(cells)[0])


def _summarise(values: "pd.Series[float]", labels: Ints, points: Points) -> pd.DataFrame:
    table = values.groupby(labels).agg(["size", "count", "mean", "median", "sum"])
    if (weights := points.weights) is not None:
        totals = (values * weights).groupby(labels).sum()
        table["mean"] = totals / (values.notna() * weights).groupby(labels).sum()
        table["sum"], groups = totals * points.unit, filter(len, group_rows(labels))
        table["median"] = [quantiles(values.to_numpy()[g], (0.5,), weights[g])[0] for g in groups]
    sums = table["sum"]
    table["share"] = sums / (sums.sum() if sums.min() >= 0 < sums.max() else np.nan)
    return table.rename(columns={"size": "rows"})
