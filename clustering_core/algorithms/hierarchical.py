"""What the methods that grow a tree share: its leaves, and its cut."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import Field

from clustering_core.algorithms.base import Algorithm, approximated
from clustering_core.algorithms.clustering import Clustering
from clustering_core.algorithms.rules import Rule
from clustering_core.algorithms.tree import Tree
from clustering_core.arrays import Floats, Ints
from clustering_core.numerics.distances import Metric
from clustering_core.numerics.groups import first_rows, group_means
from clustering_core.numerics.summaries import micro_clusters
from clustering_core.points import Points
from clustering_core.problems import Notice

EXACT_ROWS = 20_000
LEAVES = 5_000  # about this many small groups stand for a larger table
TWIGS = 1_000


@dataclass(frozen=True, eq=False)
class Leaves:
    """The rows or, of a large table, the means of small groups of them."""

    matrix: Floats
    of_row: Ints
    sizes: Ints
    exact: bool

    @classmethod
    def of(cls, points: Points, seed: int) -> Self:
        if len(points) <= EXACT_ROWS:
            rows = np.arange(len(points), dtype=np.int32)
            return cls(points.matrix, rows, np.ones(len(points), int), True)
        groups = micro_clusters(points, LEAVES, seed)
        sizes = np.bincount(groups)
        means = group_means(points.matrix, groups, len(sizes))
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
                f"The tree's leaves are {len(leaves):,} small groups of similar rows, which stand "
                f"for all {len(tree.leaf_of_row):,}. Every row is in the cluster of its group."
            )
        rule = _rule(tree, leaves, k, metric)
        return Clustering(tree.cut(k), rule, used, tree=tree, notices=notices)


def _rule(tree: Tree, leaves: Floats, k: int, metric: Metric) -> Rule:
    """A new row follows the nearest twig: a branch far below the cut, or a leaf of a small tree."""
    twigs = min(max(k, TWIGS), tree.count_at(0))
    twig_of_leaf = tree.cut_leaves(twigs) - 1
    clusters = tree.cut_leaves(k)[first_rows(twig_of_leaf, twigs)]
    return Rule(group_means(leaves, twig_of_leaf, twigs), clusters, metric)
