"""k-means: k centres, each the mean of the rows nearest to it."""

from collections.abc import Mapping
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from clustering_core.algorithms.base import ADVANCED, Algorithm
from clustering_core.algorithms.clustering import Clustering, Rule
from clustering_core.numerics.groups import numbers_by_size
from clustering_core.points import Points
from clustering_core.problems import Problem


class KMeans(Algorithm):
    title = "k-means"
    summary = "Compact groups of similar spread. Fast, and the usual first choice."
    labels: ClassVar[Mapping[str, str]] = {
        "k-means++": "Spread out (k-means++)",
        "random": "Random rows",
    }

    name: Literal["kmeans"] = "kmeans"
    k: int | None = Field(
        default=None,
        ge=1,
        title="Clusters (k)",
        description="How many groups to make. Left empty, it is the elbow, or else the best "
        "silhouette.",
    )
    starts: int = Field(
        default=20,
        ge=1,
        le=1000,
        title="Starts",
        description="How many different starting points to try. The best result is kept.",
        json_schema_extra=ADVANCED,
    )
    initialisation: Literal["k-means++", "random"] = Field(
        default="k-means++",
        title="Initialisation",
        description="How each start picks its first centres.",
        json_schema_extra=ADVANCED,
    )
    iterations: int = Field(
        default=300,
        ge=1,
        le=10_000,
        title="Iterations",
        description="The most times the centres are moved in one run.",
        json_schema_extra=ADVANCED,
    )
    tolerance: float = Field(
        default=1e-4,
        ge=0,
        le=1,
        title="Tolerance",
        description="A run stops when a step lowers the inertia by less than this share.",
        json_schema_extra=ADVANCED,
    )

    def cluster(self, points: Points) -> Clustering:
        from sklearn.cluster import KMeans

        if self.k is None:
            raise Problem("k_not_set", "Choose a number of clusters.")
        self.check_cluster_count(self.k, points.distinct)
        model = KMeans(self.k, n_init=self.starts, random_state=self.seed).fit(points.matrix)
        numbers = numbers_by_size(model.labels_, self.k)
        centres = model.cluster_centers_
        return Clustering(
            numbers[model.labels_],
            Rule(centres, numbers),
            {"k": self.k},
            centres[np.argsort(numbers)],
        )
