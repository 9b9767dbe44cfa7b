"""Averages by cluster."""

import numpy as np

from clustering_core.arrays import Floats, Ints


def cluster_means(values: Floats, labels: Ints) -> Floats:
    """For clusters 1 to k, over the cells that are filled in; NaN for a cluster with none."""
    filled = np.isfinite(values)
    groups = labels.max() + 1
    totals = np.bincount(labels, np.where(filled, values, 0), groups)[1:]
    counts = np.bincount(labels, filled, groups)[1:]
    return np.asarray(totals / np.where(counts > 0, counts, np.nan))
