"""Distances between rows."""

from typing import Literal

import numpy as np

from clustering_core.arrays import Floats, Ints

Metric = Literal["euclidean", "manhattan", "cosine", "correlation"]


def embed(matrix: Floats, metric: Metric) -> Floats:
    """Rows placed so that cosine or correlation distance is half their squared distance.

    A row with no direction (all zero, or flat) gets an axis of its own, the last: it is at 1 from
    every other row, and at 0 from its like.
    """
    if metric in ("euclidean", "manhattan"):
        return matrix
    rows = matrix - matrix.mean(axis=1, keepdims=True) if metric == "correlation" else matrix
    lengths = np.linalg.norm(rows, axis=1)
    aimless = lengths <= 1e-12 * np.abs(matrix).max(axis=1)
    directions = rows / np.where(aimless, np.inf, lengths)[:, None]
    # Rounded so that rows pointing the same way are equal.
    return np.column_stack([directions.round(14), aimless])


def nearest(rows: Floats, anchors: Floats, metric: Metric = "euclidean") -> Ints:
    from sklearn.metrics import pairwise_distances_argmin

    name = "manhattan" if metric == "manhattan" else "euclidean"
    return np.asarray(pairwise_distances_argmin(rows, anchors, metric=name))
