"""The number of clusters past which more help little, if there is one.

Inertia falls in a curve for any data, so a bend alone proves nothing: it must also lie clearly
below the curve of rows that have the same spread and no groups.
"""

from collections.abc import Mapping

import numpy as np

from clustering_core.arrays import Floats
from clustering_core.numerics import Distances, even_sample, lloyd, squared_lengths
from clustering_core.points import Points

WORTHWHILE = 0.09  # a cluster is worth having if it removes this share of the total inertia
BEND, SHARP_BEND = 2, 4  # the drop in inertia before a k, over the drop after it
CLEARANCE = 0.15
SPREAD_ROWS = 2_000
BOX_ROWS = 500
SKEWED = 1.5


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
    if bends.get(k, 0) < BEND or 2 * k > points.distinct:
        return None
    expected = _left_without_groups(rows, k)
    return k if expected - left[k] > CLEARANCE * min(expected, 1 - expected) else None


def _left_without_groups(rows: Floats, k: int) -> float:
    """The share of inertia that k-means leaves in an evenly filled box as long and as wide.

    Long tails bend the curve too, so skewed columns are also tried shuffled apart.
    """
    random = np.random.default_rng(0)
    sides = np.linalg.svd(rows, compute_uv=False)
    shape = min(len(rows), BOX_ROWS), len(sides)
    left = np.mean([_left(random.random(shape) * sides, k, random) for _ in range(3)])
    spread = rows.std(axis=0)
    skews = ((rows[:, spread > 0] / spread[spread > 0]) ** 3).mean(axis=0)
    if len(skews) > 1 and np.median(np.abs(skews)) > SKEWED:
        return min(float(left), _left(random.permuted(rows, axis=0), k, random))
    return float(left)


def _left(rows: Floats, k: int, random: np.random.Generator) -> float:
    distances, weights = Distances.to(rows), np.ones(len(rows))
    starts = lloyd.plus_plus_starts(distances, weights, 4, k, random)
    inertia = lloyd.descend(distances, weights, starts, 50, 1e-3)[1].min()
    return float(inertia / squared_lengths(rows - rows.mean(axis=0)).sum())
