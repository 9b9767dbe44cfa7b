"""What the methods that grow a tree share: its leaves, its linkage matrix, and its cut."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import Field

from clustering_core.algorithms.base import LENGTH, Algorithm, approximated
from clustering_core.algorithms.clustering import Clustering, Rule, Tree
from clustering_core.arrays import Floats, Ints
from clustering_core.numerics import (
    Metric,
    first_rows,
    group_means,
    roughly_nearest,
    weighted_sample,
)
from clustering_core.points import Points
from clustering_core.problems import Notice

BUILDING = "Building the tree"
EXACT_ROWS = 20_000
LEAVES = 5_000  # about this many small groups stand for a larger table
BRANCHES = 1_000


@dataclass(frozen=True, eq=False)
class Leaves:
    """The rows or, of a large table, the means of small groups of them."""

    matrix: Floats
    of_row: Ints
    sizes: Floats | Ints
    exact: bool

    @classmethod
    def of(cls, points: Points, seed: int) -> Self:
        if len(points) <= EXACT_ROWS:
            rows = np.arange(len(points), dtype=np.int32)
            return cls(points.matrix, rows, np.bincount(rows, points.weights), True)
        groups = _micro_clusters(points, LEAVES, seed)
        sizes = np.bincount(groups, points.weights)
        means = group_means(points.cells, groups, len(sizes), points.weights)
        return cls(means, groups.astype(np.int32), sizes, points.distinct <= LEAVES)

    def under(self, merges: Floats) -> Tree:
        return Tree(merges, self.of_row, self.sizes, self.exact)


class Hierarchical(Algorithm):
    """A subclass grows its tree, remembers it, and passes it to `cut`."""

    grows_tree = True
    rivals = ("k", "height")

    k: int | None = Field(
        default=None,
        ge=1,
        title="Clusters (k)",
        description="How many groups to cut the tree into. With no height either, the cut is in "
        "the widest gap.",
    )
    height: float | None = Field(
        default=None,
        ge=0,
        title="Height",
        description="Branches that join above this height are separate clusters.",
        json_schema_extra=LENGTH,
    )

    def cut(self, tree: Tree, leaves: Floats, metric: Metric) -> Clustering:
        """`leaves` are as `embed` places them."""
        k = self.k or (tree.widest_gap if self.height is None else tree.count_at(self.height))
        apart = tree.count_at(0)
        self.check_cluster_count(k, apart, "different pattern" if tree.exact else "summary group")
        used = {"k": k, "height": tree.height_for(k) if self.height is None else self.height}
        notices: tuple[Notice, ...] = ()
        if not tree.exact:
            notices = approximated(
                "The tree's leaves are {leaves:,} small groups of similar rows, which stand for "
                "all {rows:,}. Every row is in the cluster of its group.",
                leaves=len(leaves),
                rows=len(tree.leaf_of_row),
            )
        rule = _rule(tree, leaves, k, metric)
        return Clustering(tree.cut(k), rule, used, tree=tree, notices=notices)


def _rule(tree: Tree, leaves: Floats, k: int, metric: Metric) -> Rule:
    """A new row follows the nearest branch far below the cut, or a leaf of a small tree."""
    branches = min(max(k, BRANCHES), tree.count_at(0))
    branch_of_leaf = tree.cut_leaves(branches) - 1
    clusters = tree.cut_leaves(k)[first_rows(branch_of_leaf, branches)]
    weights = tree.leaf_sizes.astype(float) if len(leaves) == len(tree.leaf_of_row) else None
    return Rule(group_means(leaves, branch_of_leaf, branches, weights), clusters, metric)


def _micro_clusters(points: Points, size: int, seed: int) -> Ints:
    """Each row's group, of about `size` compact ones numbered in the order of their first row."""
    anchors = weighted_sample(points, size, seed)
    if anchors.whole:
        return points.kinds
    groups = roughly_nearest(points.cells, anchors.matrix)
    return first_rows(groups, len(anchors)).argsort().argsort()[groups]


def copies_first(
    leaves: Floats, weights: Floats | Ints, joins: Callable[[Floats, Floats], tuple[Ints, Floats]]
) -> Floats:
    """Equal leaves, which lie side by side, join first. `joins` gets them as one weighted leaf."""
    is_copy = np.r_[False, (leaves[1:] == leaves[:-1]).all(axis=1)]
    copies, originals = np.flatnonzero(is_copy), np.flatnonzero(~is_copy)
    pairs, heights = joins(leaves[originals], np.add.reduceat(weights, originals, dtype=float))
    return linkage_matrix(
        np.r_[np.column_stack([copies - 1, copies]), originals[pairs]],
        np.r_[np.zeros(len(copies)), heights],
    )


def linkage_matrix(pairs: Ints, heights: Floats) -> Floats:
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
