"""k-medoids: k real rows as centres, with every row in the cluster of the nearest."""

from collections.abc import Mapping
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from clustering_core import progress
from clustering_core.algorithms.base import Algorithm, approximated
from clustering_core.algorithms.clustering import Clustering
from clustering_core.algorithms.rules import Stretched
from clustering_core.arrays import Floats, Ints
from clustering_core.cache import cached
from clustering_core.numerics.distances import blocks
from clustering_core.numerics.gower import gower
from clustering_core.numerics.groups import first_rows, numbers_by_size
from clustering_core.numerics.medoids import TASK, Straight, apart, medoids, refined
from clustering_core.numerics.summaries import weighted_sample
from clustering_core.points import Points

MOST_CLUSTERS = 200
EXACT_ROWS = 2_000
FULLER_ROWS = 10_000


class KMedoids(Algorithm):
    title = "k-medoids"
    summary = "Tables that mix numbers and categories. Each centre is a real row."
    chosen_by = "Up to ten clusters, they lie furthest apart by this distance at k = {}."
    curves: ClassVar[Mapping[str, str]] = {
        "separation": "Silhouette by this distance",
        "distance": "Mean distance to the medoid",
    }

    name: Literal["kmedoids"] = "kmedoids"
    k: int | None = Field(
        default=None,
        ge=1,
        le=MOST_CLUSTERS,
        title="Clusters (k)",
        description="How many groups to make. Left empty, it is the best silhouette by the "
        "distance in use.",
    )
    metric: Literal["gower", Straight] = Field(
        default="gower",
        title="Distance",
        description="Gower gives every column the same say: a number differs by its share of the "
        "column's range, a category by all or nothing. Euclidean is the straight line, and "
        "Manhattan adds up the differences.",
    )

    def cluster(self, points: Points) -> Clustering:
        if self.k is None:
            return max(self.fits(points), key=lambda each: each.measures.get("separation", -1))
        placed, stretch = gower(points) if self.metric == "gower" else (points, 1.0)
        metric: Straight = "manhattan" if self.metric == "gower" else self.metric
        self.check_cluster_count(self.k, placed.distinct)
        sample = weighted_sample(placed, EXACT_ROWS, self.seed)
        between = _between(placed, metric, self.seed)
        with progress.part(TASK, 0, 2):
            centres = sample.matrix[medoids(between, sample.weights, self.k, self.seed)]
        with progress.part(TASK, 1, 2):
            if not sample.whole:
                centres = refined(weighted_sample(placed, FULLER_ROWS, self.seed), centres, metric)
            groups, gaps = _nearest(placed.matrix, centres, metric)
        numbers = numbers_by_size(groups, np.bincount(groups))
        labels, twins = numbers.take(groups), np.flatnonzero(gaps == 0)
        rows = twins[first_rows(labels[twins] - 1, self.k)]
        measures = {"distance": float(gaps.mean())}
        if self.k > 1:
            sampled = _nearest(sample.matrix, centres, metric)[0]
            measures["separation"] = _silhouette(between, sample.weights, sampled)
        notices = approximated(
            f"The medoids were chosen on a weighted sample of {len(sample):,} of the "
            f"{len(points):,} rows, then improved on a larger one. Every row joined the nearest."
        )
        return Clustering(
            labels,
            Stretched(centres, numbers, metric, stretch=stretch),
            {"k": self.k},
            points.matrix[rows],
            notices=() if sample.whole else notices,
            medoids=rows,
            measures=measures,
        )


@cached
def _between(points: Points, metric: Straight, seed: int) -> Floats:
    rows = weighted_sample(points, EXACT_ROWS, seed).matrix
    parts = blocks(len(rows), len(rows), "Measuring every pair of rows")
    return np.concatenate([apart(rows[part], rows, metric) for part in parts])


def _nearest(rows: Floats, centres: Floats, metric: Straight) -> tuple[Ints, Floats]:
    """Each row's nearest centre, and the distance to it."""
    groups, gaps = np.empty(len(rows), np.intp), np.empty(len(rows))
    for part in blocks(len(rows), len(centres), "Labelling the rows"):
        distances = apart(centres, rows[part], metric)
        groups[part], gaps[part] = distances.argmin(axis=0), distances.min(axis=0)
    return groups, gaps


def _silhouette(between: Floats, weights: Floats, groups: Ints) -> float:
    members = groups[:, None] == np.unique(groups)
    sums, sizes = between @ (members * weights[:, None]), weights @ members
    companions = members @ sizes - 1
    within = sums[members] / np.maximum(companions, 1)
    others = np.where(members, between.max(), sums / sizes).min(axis=1)
    values = (others - within) / np.maximum(within, others) * (companions > 0)
    return float(np.average(values, weights=weights))
