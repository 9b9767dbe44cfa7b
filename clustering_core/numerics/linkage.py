"""Trees as SciPy's linkage matrices, over leaves that may each stand for many rows."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any, Literal

import numpy as np

from clustering_core import progress
from clustering_core.arrays import Floats, Ints
from clustering_core.numerics.chains import chained_joins
from clustering_core.numerics.distances import Metric
from clustering_core.numerics.spanning import spanning_joins
from clustering_core.numerics.ward import TASK, ward_joins

Linkage = Literal["ward", "complete", "average", "single"]

# Up to both of these, fastcluster is the quicker, and is done before it would have to be stopped.
FEW_LEAVES, FEW_CELLS = 3_000, 100_000
# Past this many leaves, trees that hold distances are built one at a time, however many ask.
QUEUED_LEAVES = 3_000
_turn = threading.Lock()

# As SciPy and fastcluster name them, for rows placed by `embed`.
_MEASURES: dict[Metric, Any] = {"euclidean": "euclidean", "manhattan": "cityblock"}


def link(leaves: Floats, weights: Ints, linkage: Linkage, metric: Metric) -> Floats:
    """Shape (m - 1, 4), lowest merge first. `leaves` are placed by `embed`."""
    if len(leaves) == 1:
        return np.empty((0, 4))
    if linkage == "ward":
        return copies_first(leaves, weights, ward_joins)
    small = len(leaves) <= FEW_LEAVES and leaves.size <= FEW_CELLS
    weighted = linkage == "average" and weights.max() > 1  # fastcluster takes no weights
    if (small and not weighted) or (linkage, metric) == ("single", "manhattan"):
        merges = _by_fastcluster(leaves, linkage, metric)
    elif linkage == "single":
        merges = _from_joins(*spanning_joins(leaves, metric))
    else:
        with _in_turn() if len(leaves) > QUEUED_LEAVES else nullcontext():
            merges = _from_joins(*chained_joins(leaves, weights, metric, linkage == "average"))
    if metric not in _MEASURES:
        # Rows that point the same way differ only by rounding.
        merges[:, 2] = np.where(merges[:, 2] < 1e-20, 0, merges[:, 2] / 2)
    return merges


def copies_first(
    leaves: Floats, weights: Ints, joins: Callable[[Floats, Floats], tuple[Ints, Floats]]
) -> Floats:
    """Equal leaves, which lie side by side, join first. `joins` gets them as one weighted leaf."""
    is_copy = np.r_[False, (leaves[1:] == leaves[:-1]).all(axis=1)]
    copies, originals = np.flatnonzero(is_copy), np.flatnonzero(~is_copy)
    pairs, heights = joins(leaves[originals], np.add.reduceat(weights, originals, dtype=float))
    return _from_joins(
        np.r_[np.column_stack([copies - 1, copies]), originals[pairs]],
        np.r_[np.zeros(len(copies)), heights],
    )


def _by_fastcluster(leaves: Floats, linkage: Linkage, metric: Metric) -> Floats:
    import fastcluster

    progress.report(TASK, 0)
    build = fastcluster.linkage_vector if linkage == "single" else fastcluster.linkage
    return np.asarray(build(leaves, linkage, _MEASURES.get(metric, "sqeuclidean")))


def _from_joins(pairs: Ints, heights: Floats) -> Floats:
    """The linkage matrix of joins that are each named by a leaf from either side."""
    order = np.argsort(heights, kind="stable")
    parent, sizes = list(range(len(pairs) + 1)), [1] * (len(pairs) + 1)

    def top(node: int) -> int:
        while parent[node] != node:
            parent[node] = node = parent[parent[node]]
        return node

    merges = []
    for (one, other), height in zip(pairs[order].tolist(), heights[order].tolist(), strict=True):
        first, second = sorted((top(one), top(other)))
        parent[first] = parent[second] = len(parent)
        parent.append(len(parent))
        sizes.append(sizes[first] + sizes[second])
        merges.append((first, second, height, sizes[-1]))
    return np.array(merges, float).reshape(-1, 4)


@contextmanager
def _in_turn() -> Iterator[None]:
    while not _turn.acquire(timeout=0.1):
        progress.report("Waiting for another large tree to finish", 0)
    try:
        yield
    finally:
        _turn.release()
