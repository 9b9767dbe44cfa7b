"""Agglomerative clustering: join the two closest groups until one is left, then cut the tree."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from clustering_core.algorithms.base import Algorithm, approximated
from clustering_core.algorithms.clustering import Clustering, tree_rule
from clustering_core.algorithms.tree import Tree
from clustering_core.arrays import Floats, Ints
from clustering_core.cache import cached, digest
from clustering_core.numerics.distances import Metric, embed
from clustering_core.numerics.groups import group_means
from clustering_core.numerics.linkage import Linkage, link
from clustering_core.numerics.summaries import micro_clusters
from clustering_core.points import Points
from clustering_core.problems import Notice, Problem, Remedy
from clustering_core.wording import count

EXACT_ROWS = 20_000
LEAVES = 5_000  # about this many small groups stand for a larger table
AIMLESS = {"cosine": "zero", "correlation": "the same"}


class Agglomerative(Algorithm):
    title = "Agglomerative"
    summary = "Builds a tree of groups within groups, which you can cut at any height."
    grows_tree = True
    rivals = ("k", "height")
    labels: ClassVar[Mapping[str, str]] = {
        "ward": "Ward",
        "complete": "Complete",
        "average": "Average",
        "single": "Single",
        "euclidean": "Euclidean",
        "manhattan": "Manhattan",
        "cosine": "Cosine",
        "correlation": "Correlation",
    }

    name: Literal["agglomerative"] = "agglomerative"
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
    linkage: Linkage = Field(
        default="ward",
        title="Linkage",
        description="Which two groups join next. Ward: those that add the least spread. The "
        "others: those whose furthest rows (complete), rows on average, or closest rows (single) "
        "are nearest.",
    )
    metric: Metric = Field(
        default="euclidean",
        title="Distance",
        description="Euclidean is the straight line, and Manhattan adds up the differences. "
        "Cosine and correlation compare the rows' patterns, whatever their size. Ward takes only "
        "Euclidean.",
    )

    @model_validator(mode="after")
    def _metric_suits_linkage(self) -> Self:
        if self.metric not in self.choices("metric"):
            raise ValueError(
                "Ward linkage works only with Euclidean distance. For "
                f"{self.labels[self.metric]} distance, choose complete, average or single linkage."
            )
        return self

    def choices(self, field: str) -> Mapping[str, str]:
        if field == "metric" and self.linkage == "ward":
            return {"euclidean": self.labels["euclidean"]}
        return super().choices(field)

    def with_setting(self, name: str, value: Any) -> Self:
        if (name, value) == ("linkage", "ward"):
            return self.changed(linkage=value, metric="euclidean")
        return super().with_setting(name, value)

    def cluster(self, points: Points) -> Clustering:
        if self.k:
            self.check_cluster_count(self.k, points.distinct)
        try:
            tree, leaves = _grow(points, self.linkage, self.metric, self.seed)
        except MemoryError:
            raise Problem(
                "tree_too_big",
                f"There isn't enough memory for this tree of {len(points):,} rows. Ward or single "
                "linkage needs far less than complete or average; fewer columns help too.",
                (Remedy("Use Ward linkage", self.with_setting("linkage", "ward")),),
            ) from None
        k = self.k or (tree.widest_gap if self.height is None else tree.count_at(self.height))
        apart = tree.count_at(0)
        self.check_cluster_count(k, apart, "different pattern" if tree.exact else "summary group")
        used = {"k": k, "height": tree.height_for(k) if self.height is None else self.height}
        rule = tree_rule(tree, leaves, k, self.metric)
        return Clustering(tree.cut(k), rule, used, tree=tree, notices=self._notices(tree, leaves))

    def _notices(self, tree: Tree, leaves: Floats) -> tuple[Notice, ...]:
        notices: tuple[Notice, ...] = ()
        if not tree.exact:
            notices = approximated(
                f"The tree's leaves are {len(leaves):,} small groups of similar rows, which stand "
                f"for all {len(tree.leaf_of_row):,}. Every row is in the cluster of its group."
            )
        if self.metric in AIMLESS and (rows := round(float(leaves[:, -1] @ tree.leaf_sizes))):
            message = (
                f"{self.labels[self.metric]} distance finds no pattern in {count(rows, 'row')} "
                f"whose scaled values are all {AIMLESS[self.metric]}. Such rows count as like each "
                "other and unrelated to the rest. Euclidean distance can place them."
            )
            remedy = Remedy("Use Euclidean distance", self.with_setting("metric", "euclidean"))
            return (Notice("rows_without_pattern", message, "warning", (remedy,)), *notices)
        return notices


@cached
def _grow(points: Points, linkage: Linkage, metric: Metric, seed: int) -> tuple[Tree, Floats]:
    """The tree, and its leaves as `embed` places them."""
    leaves, exact = embed(points.matrix, metric), True
    leaf_of_row: Ints = np.arange(len(points))
    if len(points) > EXACT_ROWS:
        placed = points if leaves is points.matrix else Points(digest(points, metric), leaves)
        leaf_of_row, exact = micro_clusters(placed, LEAVES, seed), placed.distinct <= LEAVES
        leaves = group_means(leaves, leaf_of_row, leaf_of_row.max() + 1)
    sizes = np.bincount(leaf_of_row)
    merges = link(leaves, sizes, linkage, metric)
    return Tree(merges, leaf_of_row.astype(np.int32), sizes, exact), leaves
