"""Divisive clustering: split the most spread-out group in two by k-means, again and again."""

from functools import partial
from typing import Literal

from clustering_core.algorithms.clustering import Clustering
from clustering_core.algorithms.hierarchical import Hierarchical, Leaves
from clustering_core.algorithms.tree import Tree
from clustering_core.arrays import Floats, Ints
from clustering_core.cache import cached
from clustering_core.numerics.bisection import CAREFUL_SPLITS, bisections, split_carefully
from clustering_core.numerics.linkage import copies_first
from clustering_core.numerics.summaries import weighted_sample
from clustering_core.points import Points


class Divisive(Hierarchical):
    title = "Divisive"
    summary = "A tree built from the top, by halving. Good for a few broad groups and their parts."

    name: Literal["divisive"] = "divisive"

    def cluster(self, points: Points) -> Clustering:
        if self.k:
            self.check_cluster_count(self.k, points.distinct)
        return self.cut(*_grow(points, self.seed), "euclidean")

    def quick_labels(self, points: Points) -> Ints:
        if not self.k or self.k > min(CAREFUL_SPLITS, points.distinct):
            return super().quick_labels(points)
        rows = weighted_sample(points, len(points), self.seed)
        groups = split_carefully(rows.matrix, rows.weights, self.seed, self.k - 1)[0]
        return groups[points.kinds] + 1


@cached
def _grow(points: Points, seed: int) -> tuple[Tree, Floats]:
    leaves = Leaves.of(points, seed)
    merges = copies_first(leaves.matrix, leaves.sizes, partial(bisections, seed=seed))
    return leaves.under(merges), leaves.matrix
