"""k-means: k centres, each the mean of the rows nearest to it."""

from collections.abc import Mapping
from typing import ClassVar, Literal

from pydantic import Field

from clustering_core.algorithms.base import ADVANCED, Algorithm, approximated
from clustering_core.algorithms.clustering import Clustering, around_centres
from clustering_core.arrays import Ints
from clustering_core.numerics.centres import Search, members
from clustering_core.numerics.distances import nearest
from clustering_core.points import Points
from clustering_core.problems import Problem

MOST_CLUSTERS = 1_000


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
        le=200,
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
        default=1e-5,
        ge=0,
        le=1,
        title="Tolerance",
        description="A run stops when a step lowers the inertia by less than this share.",
        json_schema_extra=ADVANCED,
    )

    def cluster(self, points: Points) -> Clustering:
        search = self._search(points)
        centres, sample = search.run(points)
        centres, groups = members(points.matrix, centres)
        notices = approximated(
            f"The centres were fitted to a weighted sample of {len(sample):,} of the "
            f"{len(points):,} rows. Every row then joined its nearest centre."
        )
        return around_centres(centres, groups + 1, {"k": search.k}, () if sample.whole else notices)

    def quick_labels(self, points: Points) -> Ints:
        return nearest(points.matrix, self._search(points).sprint(points)) + 1

    def _search(self, points: Points) -> Search:
        if self.k is None:
            raise Problem("k_not_set", "Choose a number of clusters.")
        self.check_cluster_count(self.k, points.distinct)
        if self.k > MOST_CLUSTERS:
            raise Problem(
                "too_many_clusters",
                f"k-means makes at most {MOST_CLUSTERS:,} clusters. Choose fewer, or cut an "
                "agglomerative tree.",
            )
        spread = self.initialisation == "k-means++"
        return Search(self.k, self.starts, spread, self.iterations, self.tolerance, self.seed)
