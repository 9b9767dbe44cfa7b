"""A hierarchy of clusters, built once and cut many times."""

from dataclasses import dataclass

import numpy as np

from clustering_core.arrays import Floats, Ints
from clustering_core.numerics.groups import numbers_by_size

MOST_AT_WIDEST_GAP = 30


@dataclass(frozen=True, eq=False)
class Tree:
    """A leaf is a row or, in a large table, a group of like rows."""

    merges: Floats  # SciPy's linkage matrix over the m leaves; heights never decrease
    leaf_of_row: Ints  # leaves are numbered in the order of their first row
    leaf_sizes: Ints
    exact: bool

    @property
    def heights(self) -> Floats:
        return self.merges[:, 2]

    def cut(self, k: int) -> Ints:
        """Each row's cluster, 1 to k by size."""
        return self.cut_leaves(k).take(self.leaf_of_row)

    def cut_leaves(self, k: int) -> Ints:
        """Each leaf's cluster after the first m - k merges: exactly k, even where heights tie."""
        leaves = len(self.leaf_sizes)
        top = np.arange(2 * leaves - k)
        top[self.merges[: leaves - k, :2].astype(int)] = top[leaves:, None]
        while not np.array_equal(higher := top[top], top):
            top = higher
        groups = np.unique(top[:leaves], return_inverse=True)[1]
        return numbers_by_size(groups, np.bincount(groups, self.leaf_sizes))[groups]

    def count_at(self, height: float) -> int:
        """The clusters left after every merge at or below `height`."""
        return len(self.leaf_sizes) - int(np.searchsorted(self.heights, height, side="right"))

    def height_for(self, k: int) -> float:
        """The middle of the gap that gives k clusters; a little above the top for one."""
        edges = np.r_[0, self.heights, 1.1 * self.heights.max(initial=0)]
        below = len(self.leaf_sizes) - k
        return float(edges[below : below + 2].mean())

    @property
    def widest_gap(self) -> int:
        """The k, from 2 to a readable number, that holds over the longest stretch of heights."""
        gaps = -np.diff(self.heights[::-1][:MOST_AT_WIDEST_GAP])
        return int(gaps.argmax()) + 2 if gaps.any() else min(2, self.count_at(0))
