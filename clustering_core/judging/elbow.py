"""The number of clusters past which more help little, if there is one.

Inertia falls in a curve for any data, so a bend alone proves nothing: it must also lie clearly
below the curve of rows that have the same spread and no groups.
"""

from collections.abc import Mapping

import numpy as np

from clustering_core.arrays import Floats
from clustering_core.numerics import lloyd
from clustering_core.numerics.distances import Ruler, squared_lengths
from clustering_core.numerics.summaries import even_sample
from clustering_core.points import Points

WORTHWHILE = 0.09  # a cluster is worth having if it removes this share of the total inertia
BEND, SHARP_BEND = 2, 4  # the drop in inertia before a k, over the drop after it
CLEARANCE = 0.15
SPREAD_ROWS = 5_000
REFERENCE_ROWS = 500


def elbow(points: Points, inertias: Mapping[int, float]) -> int | None:
    """`inertias` are by k. Only a k with both its neighbours can be the elbow."""
    rows = points.matrix[even_sample(len(points), SPREAD_ROWS)]
    rows = rows - rows.mean(axis=0)
    total = inertias.get(1) or float(points.matrix.var(axis=0).sum() * len(points))
    if not total or not rows.any():
        return None
    left = {1: 1.0} | {k: inertia / total for k, inertia in inertias.items()}
    bends = {
        k: (left[k - 1] - left[k]) / max(left[k] - left[k + 1], 1e-300)
        for k in left
        if k - 1 in left and k + 1 in left
    }
    knee = min(left, key=lambda k: left[k] + WORTHWHILE * k)
    sharp = [k for k in bends if k >= knee and bends[k] >= SHARP_BEND]
    k = max(sharp, key=bends.__getitem__, default=knee)
    if bends.get(k, 0) < BEND:
        return None
    expected = _left_without_groups(rows, k)
    return k if expected - left[k] > CLEARANCE * min(expected, 1 - expected) else None


def _left_without_groups(rows: Floats, k: int) -> float:
    """The share of inertia that k-means leaves in an evenly filled box as long and wide."""
    random = np.random.default_rng(0)
    sides = np.linalg.svd(rows, compute_uv=False)
    size = min(len(rows), REFERENCE_ROWS)
    shares = []
    for _ in range(3):
        box = random.random((size, len(sides))) * sides / sides[0]
        ruler, weights = Ruler(box), np.ones(size)
        starts = lloyd.spread_starts(ruler, weights, 4, k, random)
        inertia = lloyd.descend(ruler, weights, starts, 50, 1e-3)[1].min()
        shares.append(inertia / squared_lengths(box - box.mean(axis=0)).sum())
    return float(np.mean(shares))
