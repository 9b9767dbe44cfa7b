"""Trees as SciPy's linkage matrices, over leaves that may each stand for many rows."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any, Literal

import numpy as np

from clustering_core import progress
from clustering_core.arrays import Floats, Ints
from clustering_core.numerics.distances import Metric, blocks
from clustering_core.numerics.ward import TASK, ward_joins

Linkage = Literal["ward", "complete", "average", "single"]

# Complete and average linkage hold every distance: 1.6 GB for 20,000 leaves. Past this many leaves
# (36 MB) such trees are built one at a time, however many visitors ask.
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
    import fastcluster

    measure = _MEASURES.get(metric, "sqeuclidean")
    merges: Floats
    if linkage == "single":
        progress.report(TASK, 0)
        merges = fastcluster.linkage_vector(leaves, linkage, measure)
    else:
        with _in_turn() if len(leaves) > QUEUED_LEAVES else nullcontext():
            if linkage == "average" and weights.max() > 1:
                merges = _from_joins(*_average_joins(_all_pairs(leaves, measure), weights))
            else:
                merges = fastcluster.linkage(
                    _all_pairs(leaves, measure), linkage, preserve_input=False
                )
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


def _average_joins(distances: Floats, sizes: Ints) -> tuple[Ints, Floats]:
    """Average linkage by a chain of nearest neighbours; fastcluster's takes no weights."""
    from scipy.spatial.distance import squareform

    between, weights = squareform(distances), sizes.astype(float)
    np.fill_diagonal(between, np.inf)
    pairs: list[tuple[int, int]] = []
    heights, chain, gone = [], [0], np.zeros(len(weights))
    while len(pairs) < len(weights) - 1:
        last = chain[-1]
        closest = int((between[last] + gone).argmin())
        if len(chain) == 1 or between[last, closest] < between[last, chain[-2]]:
            chain.append(closest)
            continue
        progress.report(TASK, len(pairs) / len(weights))
        keep, drop = pair = chain.pop(), chain.pop()
        pairs.append(pair)
        heights.append(between[pair])
        total = weights[keep] * between[keep] + weights[drop] * between[drop]
        weights[keep] += weights[drop]
        between[keep] = between[:, keep] = total / weights[keep]
        gone[drop] = np.inf
        chain = chain or [keep]
    return np.array(pairs), np.array(heights)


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


def _all_pairs(leaves: Floats, measure: Any) -> Floats:
    """As SciPy's `pdist`, in steps that can be watched and stopped."""
    from scipy.spatial.distance import cdist

    count, start = len(leaves), 0
    distances = np.empty(count * (count - 1) // 2)
    for part in blocks(count, count, "Measuring every pair of rows", least=4):
        for offset, row in enumerate(cdist(leaves[part], leaves[part.start :], measure), start=1):
            distances[start : start + len(row) - offset] = row[offset:]
            start += len(row) - offset
    progress.report(TASK, 0)
    return distances


@contextmanager
def _in_turn() -> Iterator[None]:
    while not _turn.acquire(timeout=0.1):
        progress.report("Waiting for another large tree to finish", 0)
    try:
        yield
    finally:
        _turn.release()
