"""An amount summed up by cluster: a column of numbers, or each row's total across a block."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from clustering_core.arrays import Ints
from clustering_core.cache import cached
from clustering_core.explaining.blocks import row_totals, whole_blocks
from clustering_core.explaining.variables import percent
from clustering_core.preparing import Features, require
from clustering_core.run import Run
from clustering_core.wording import quote


def amounts(features: Features) -> dict[str, tuple[str, ...]]:
    """By title, the columns that each adds up. Block totals come first."""
    kinds, settings = features.table.kinds, features.preparation.by_name
    numbers = {
        name: (name,)
        for name, kind in kinds.items()
        if kind == "number" and name in settings and settings[name].treat_as == "number"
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
    values' `mean`, `median`, `sum` and `share` of the sum. Shares need sums that are not negative.
    """
    values, labels = _values(run.features, amount), run.clustering.labels
    table = _summarise(values, labels)
    return pd.concat([table.loc[1:], table.loc[:0]]).rename_axis("cluster")


def size_words(size: int, share: float, amount: str | None, part: float | None) -> str:
    """Such as "12% of rows (108), 48% of Revenue"."""
    words = f"{percent(share)} of rows ({size:,})"
    return words if part is None else f"{words}, {percent(part)} of {amount}"


def most_of(run: Run, amount: str, names: Sequence[str]) -> str:
    """Which cluster holds most of the amount, in words; nothing if the noise holds more."""
    shares = summary_table(run, amount)["share"].to_numpy()
    if len(shares) < 2 or np.isnan(shares).any() or shares.argmax() >= run.clustering.k:
        return ""
    cluster = int(shares.argmax()) + 1
    share, rows = shares[cluster - 1], run.clustering.sizes[cluster - 1]
    return (
        f"Cluster {cluster}, {quote(names[cluster - 1])}, has the largest part of {quote(amount)}: "
        f"{percent(share)}, from {percent(rows / len(run.features.points))} of the rows."
    )


@cached
def overall_summary(features: Features, amount: str) -> dict[str, float]:
    """The same figures over all the rows that were clustered."""
    values = _values(features, amount)
    figures = _summarise(values, np.zeros(len(values), int)).iloc[0]
    return {str(name): float(value) for name, value in figures.items()}


def _values(features: Features, amount: str) -> "pd.Series[float]":
    offered = amounts(features)
    columns = offered[require([amount], offered)[0]]
    cells = [features.column(name).to_numpy(float, na_value=np.nan) for name in columns]
    return pd.Series(row_totals(cells)[0])


def _summarise(values: "pd.Series[float]", labels: Ints) -> pd.DataFrame:
    table = values.groupby(labels).agg(["size", "count", "mean", "median", "sum"])
    sums = table["sum"]
    table["share"] = sums / (sums.sum() if sums.min() >= 0 < sums.max() else np.nan)
    return table.rename(columns={"size": "rows"})
