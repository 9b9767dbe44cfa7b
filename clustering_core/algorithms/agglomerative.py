"""Agglomerative clustering: join the two closest groups until one is left, then cut the tree."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from clustering_core.algorithms.clustering import Clustering
from clustering_core.algorithms.hierarchical import Hierarchical, Leaves
from clustering_core.algorithms.rules import Stretched
from clustering_core.algorithms.tree import Tree
from clustering_core.arrays import Floats
from clustering_core.cache import cached, digest
from clustering_core.numerics.distances import Metric, embed
from clustering_core.numerics.gower import gower
from clustering_core.numerics.linkage import Linkage, link
from clustering_core.points import Points
from clustering_core.problems import Notice, Problem, Remedy
from clustering_core.wording import count

AIMLESS = {"cosine": "zero", "correlation": "the same"}


class Agglomerative(Hierarchical):
    title = "Agglomerative"
    summary = "Builds a tree of groups within groups, which you can cut at any height."

    name: Literal["agglomerative"] = "agglomerative"
    linkage: Linkage = Field(
        default="ward",
        title="Linkage",
        description="Which two groups join next. Ward: those that add the least spread. The "
        "others: those whose furthest rows (complete), rows on average, or closest rows (single) "
        "are nearest.",
    )
    metric: Literal[Metric, "gower"] = Field(
        default="euclidean",
        title="Distance",
        description="Euclidean is the straight line, and Manhattan adds up the differences. "
        "Cosine and correlation compare the rows' patterns, whatever their size. Gower suits a "
        "mix of numbers and categories. Ward takes only Euclidean.",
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
        if self.metric != "gower":
            return self._cluster(points, self.metric)
        stretched, stretch = gower(points)
        found = self._cluster(stretched, "manhattan")
        rule = Stretched(found.rule.anchors, found.rule.clusters, "manhattan", stretch=stretch)
        return replace(found, rule=rule)

    def _cluster(self, points: Points, metric: Metric) -> Clustering:
        if self.k:
            self.check_cluster_count(self.k, points.distinct)
        try:
            tree, leaves = _grow(points, self.linkage, metric, self.seed)
        except MemoryError:
            raise Problem(
                "tree_too_big",
                f"There isn't enough memory for this tree of {len(points):,} rows. Ward or single "
                "linkage needs far less than complete or average; fewer columns help too.",
                (Remedy("Use Ward linkage", self.with_setting("linkage", "ward")),),
            ) from None
        found = self.cut(tree, leaves, metric)
        if self.metric in AIMLESS and (rows := round(float(leaves[:, -1] @ tree.leaf_sizes))):
            message = (
                f"{self.labels[self.metric]} distance finds no pattern in {count(rows, 'row')} "
                f"whose scaled values are all {AIMLESS[self.metric]}. Such rows count as like each "
                "other and unrelated to the rest. Euclidean distance can place them."
            )
            remedy = Remedy("Use Euclidean distance", self.with_setting("metric", "euclidean"))
            warning = Notice("rows_without_pattern", message, "warning", (remedy,))
            return replace(found, notices=(warning, *found.notices))
        return found


@cached
def _grow(points: Points, linkage: Linkage, metric: Metric, seed: int) -> tuple[Tree, Floats]:
    """The tree, and its leaves as `embed` places them."""
    matrix = embed(points.matrix, metric)
    placed = points if matrix is points.matrix else Points(digest(points, metric), matrix)
    leaves = Leaves.of(placed, seed)
    return leaves.under(link(leaves.matrix, leaves.sizes, linkage, metric)), leaves.matrix
