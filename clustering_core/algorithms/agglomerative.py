"""Agglomerative clustering: join the two closest groups until one is left, then cut the tree."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from clustering_core.algorithms.base import Algorithm
from clustering_core.algorithms.clustering import Clustering, Rule
from clustering_core.algorithms.tree import Tree
from clustering_core.cache import cached
from clustering_core.numerics.distances import Metric
from clustering_core.points import Points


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
    linkage: Literal["ward", "complete", "average", "single"] = Field(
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
        tree = _grow(points, self.linkage, self.metric)
        k = self.k or (tree.widest_gap if self.height is None else tree.count_at(self.height))
        self.check_cluster_count(k, points.distinct)
        labels = tree.cut(k)
        used = {"k": k, "height": tree.height_for(k) if self.height is None else self.height}
        return Clustering(labels, Rule(points.matrix, labels), used, tree=tree)


@cached
def _grow(points: Points, linkage: str, metric: str) -> Tree:
    import fastcluster

    n = len(points)
    merges = fastcluster.linkage(points.matrix, linkage, metric.replace("manhattan", "cityblock"))
    return Tree(merges, np.arange(n), np.ones(n, int), True)
