"""Each cluster's size and centre, in the file's own units."""

import numpy as np
import pandas as pd

from clustering_core.arrays import Floats, Ints
from clustering_core.cache import cached
from clustering_core.run import Run


def cluster_means(values: Floats, labels: Ints) -> Floats:
    """For clusters 1 to k, over the cells that are filled in; NaN for a cluster with none."""
    filled = np.isfinite(values)
    groups = labels.max() + 1
    totals = np.bincount(labels, np.where(filled, values, 0), groups)[1:]
    counts = np.bincount(labels, filled, groups)[1:]
    return np.divide(totals, counts, out=np.full(len(counts), np.nan), where=counts > 0)


@cached
def centre_table(run: Run) -> pd.DataFrame:
    """Clusters by clustered columns: the mean of numbers and dates, the commonest category."""
    labels = run.clustering.labels
    clusters = pd.RangeIndex(1, run.clustering.k + 1, name="cluster")
    centres = {}
    for name in run.analysis.preparation.clustered:
        column = run.features.column(name)
        if run.table.kinds[name] == "number":
            means = cluster_means(column.to_numpy(float, na_value=np.nan), labels)
            centres[name] = pd.Series(means, clusters)
        elif run.table.kinds[name] == "date":
            centres[name] = column.groupby(labels).mean().dt.round("D")
        else:
            centres[name] = _commonest(column, labels)
    return pd.DataFrame(centres).reindex(clusters)


def _commonest(column: "pd.Series[str]", labels: Ints) -> "pd.Series[str]":
    """Such as "North (62%)"."""
    shares = column.groupby(labels).value_counts(normalize=True).groupby(level=0).head(1)
    return pd.Series(
        [f"{level} ({share:.0%})" for (_, level), share in zip(shares.index, shares, strict=True)],
        shares.index.get_level_values(0),
    )
