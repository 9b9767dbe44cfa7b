"""Single linkage by Prim's method: take in the leaf that is nearest to those taken so far.

The order is fastcluster's, so that tied rows get its tree too.
"""

import numpy as np

from clustering_core import progress
from clustering_core.arrays import Floats, Ints
from clustering_core.numerics.distances import (
    Metric,
    as_probes,
    as_targets,
    blur,
    by_differences,
    middle,
)
from clustering_core.numerics.ward import TASK

STEPS = 256  # between two clearings of the leaves that are taken


def spanning_joins(leaves: Floats, metric: Metric) -> tuple[Ints, Floats]:
    """A leaf from each side of every join, shape (m - 1, 2), and the joins' heights.

    Single-precision products, less their error, show the few leaves that the newest may be nearer
    to than any before it. Only those are measured by differences. Not for Manhattan distance.
    """
    count, centred, leaves = len(leaves), leaves - middle(leaves), np.ascontiguousarray(leaves)
    unit, error = np.abs(centred).max() or 1.0, 6 * blur(leaves.shape[1], np.float32)
    probes, targets = as_probes(centred / unit), as_targets(centred / unit)
    probes[:, -2] *= 1 - error
    targets[:, -1] = targets[:, -1] * (1 - error) - 1e-30
    probes, targets = probes.astype(np.float32), targets.T.astype(np.float32)
    order, heights = np.zeros(count, int), np.empty(count - 1)
    outside, lowest = np.arange(count), np.full(count, np.inf)
    bar, newest = lowest.astype(np.float32), 0  # `lowest` in the products' units
    for step in range(count - 1):
        lowest[newest], bar[newest] = np.inf, -np.inf
        if not step % STEPS:
            progress.report(TASK, 1 - (1 - step / count) ** 2)
            left = np.flatnonzero(bar >= 0)
            outside, lowest, bar = outside[left], lowest[left], bar[left]
            targets = targets.take(left, axis=1)
        near = (probes[order[step]] @ targets <= bar).nonzero()[0]
        if len(near):
            others = leaves.take(outside[near], axis=0)
            found = by_differences(leaves[order[step], None], others)[0]
            lowest[near] = np.minimum(found, lowest[near], out=found)
            bar[near] = found / unit**2
        newest = int(lowest.argmin())
        order[step + 1], heights[step] = outside[newest], lowest[newest]
    pairs = np.column_stack([order[:-1], order[1:]])
    return pairs, np.sqrt(heights) if metric == "euclidean" else heights
