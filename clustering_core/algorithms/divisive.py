"""Divisive clustering: split the most spread-out group in two by k-means, again and again."""

from typing import Literal

import numpy as np
from pydantic import Field

from clustering_core.algorithms.agglomerative import EXACT_ROWS, LEAVES
from clustering_core.algorithms.base import Algorithm, approximated
from clustering_core.algorithms.clustering import Clustering, tree_rule
from clustering_core.algorithms.tree import Tree
from clustering_core.arrays import Floats
from clustering_core.cache import cached
from clustering_core.numerics.bisection import bisections
from clustering_core.numerics.groups import group_means
from clustering_core.numerics.linkage import _from_joins
from clustering_core.numerics.summaries import micro_clusters
from clustering_core.points import Points


class Divisive(Algorithm):
    title = "Divisive"
    summary = "Builds a tree from the top down, so the first few splits are the clearest."
    grows_tree = True
    rivals = ("k", "height")

    name: Literal["divisive"] = "divisive"
    k: int | None = Field(default=None, ge=1, title="Clusters (k)")
    height: float | None = Field(default=None, ge=0, title="Height")

    def cluster(self, points: Points) -> Clustering:
        tree, leaves = _grow(points, self.seed)
        k = self.k or (tree.widest_gap if self.height is None else tree.count_at(self.height))
        self.check_cluster_count(k, tree.count_at(0))
        used = {"k": k, "height": tree.height_for(k) if self.height is None else self.height}
        notices = () if tree.exact else approximated("The tree's leaves are groups of rows.")
        rule = tree_rule(tree, leaves, k, "euclidean")
        return Clustering(tree.cut(k), rule, used, tree=tree, notices=notices)


@cached
def _grow(points: Points, seed: int) -> tuple[Tree, Floats]:
    leaves, leaf_of_row, exact = points.matrix, np.arange(len(points)), True
    if len(points) > EXACT_ROWS:
        leaf_of_row, exact = micro_clusters(points, LEAVES, seed), points.distinct <= LEAVES
        leaves = group_means(leaves, leaf_of_row, leaf_of_row.max() + 1)
    sizes = np.bincount(leaf_of_row)
    is_copy = ~Points("", leaves).first_of_kind
    copies, originals = np.flatnonzero(is_copy), np.flatnonzero(~is_copy)
    weights = np.add.reduceat(sizes, originals, dtype=float)
    pairs, heights = bisections(leaves[originals], weights, seed)
    merges = _from_joins(
        np.r_[np.column_stack([copies - 1, copies]), originals[pairs]],
        np.r_[np.zeros(len(copies)), heights],
    )
    return Tree(merges.reshape(-1, 4), leaf_of_row.astype(np.int32), sizes, exact), leaves
