"""k-medoids: the k real rows to which all rows are nearest in total (PAM)."""

from collections.abc import Mapping
from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import Field

from clustering_core import progress
from clustering_core.algorithms.base import Algorithm, approximated
from clustering_core.algorithms.clustering import Clustering, GowerRule
from clustering_core.arrays import Floats, Ints
from clustering_core.cache import cached
from clustering_core.numerics import (
    EVERY,
    WeightedSample,
    blocks,
    by_differences,
    distances_to_own,
    first_rows,
    globe,
    gower,
    nearest,
    numbers_by_size,
    silhouettes_from_sums,
    steady,
    weighted_sample,
)
from clustering_core.points import Points

MOST_CLUSTERS = 200
EXACT_ROWS = 2_000
FULLER_ROWS = 10_000

TASK = "Choosing the medoids"
WORK = 1_000_000  # a small table gets as many starts as have this many distances between them
MOST_STARTS = 12
CANDIDATES, ROUNDS = 60, 3

MedoidMetric = Literal["euclidean", "manhattan"]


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
    metric: Literal["gower", MedoidMetric] = Field(
        default="gower",
        title="Distance",
        description="Gower gives every column the same say: a number differs by its share of the "
        "column's range, a category by all or nothing. Euclidean is the straight line, and "
        "Manhattan adds up the differences.",
    )

    def specified(self, points: Points) -> Self:
        return self.changed(metric="euclidean") if points.radius else self

    def cluster(self, points: Points) -> Clustering:
        if self.k is None:
            return max(self.fits(points), key=lambda each: each.measures.get("separation", -1))
        asked, radius = self.specified(points).metric, points.radius
        placed, stretch = gower(points) if asked == "gower" else (points, 1.0)
        metric: MedoidMetric = "manhattan" if asked == "gower" else asked
        self.check_cluster_count(self.k, placed.distinct)
        sample = weighted_sample(placed, EXACT_ROWS, self.seed)
        between = _between(placed, metric, self.seed)
        with progress.part(TASK, 0, 2):
            centres = sample.matrix[_pam(between, sample.weights, self.k, self.seed)]
        with progress.part(TASK, 1, 2):
            if not sample.whole:
                fuller = weighted_sample(placed, FULLER_ROWS, self.seed)
                centres = _refined(fuller, centres, metric, radius)
            groups = nearest(placed.cells, centres, metric)
        gaps = globe.arcs(distances_to_own(placed.cells, centres, groups, metric), radius)
        numbers = numbers_by_size(groups, points.sizes(groups))
        labels, twins = numbers.take(groups), np.flatnonzero(gaps == 0)
        rows = twins[first_rows(labels[twins] - 1, self.k)]
        measures = {"distance": float(np.average(gaps, weights=points.weights))}
        met, sampled = np.unique(nearest(sample.matrix, centres, metric), return_inverse=True)
        if len(met) > 1:
            members = np.eye(len(met))[sampled] * sample.weights[:, None]
            sums, itself = [(EVERY, between @ members)], np.minimum(sample.weights, 1)
            found = silhouettes_from_sums(sums, sampled + 1, members.sum(0), itself)
            measures["separation"] = float(np.average(found.values, weights=sample.weights))
        notices = approximated(
            "The medoids were chosen on a weighted sample of {sampled:,} of the {rows:,} rows, "
            "then improved on a larger one. Every row joined the nearest.",
            sampled=len(sample),
            rows=len(points),
        )
        return Clustering(
            labels,
            GowerRule(centres, numbers, metric, stretch=stretch),
            {"k": self.k},
            points.cells[rows],
            notices=() if sample.whole else notices,
            medoids=rows,
            measures=measures,
        )


@cached
def _between(points: Points, metric: MedoidMetric, seed: int) -> Floats:
    rows = weighted_sample(points, EXACT_ROWS, seed).matrix
    parts = blocks(len(rows), len(rows), "Measuring every pair of rows")
    return np.concatenate([_distances(rows[part], rows, metric, points.radius) for part in parts])


def _distances(rows: Floats, others: Floats, metric: MedoidMetric, radius: float | None) -> Floats:
    """Distances, shape (rows, others)."""
    found = by_differences(rows, others, metric)
    return globe.arcs(np.sqrt(found, out=found), radius) if metric == "euclidean" else found


def _pam(between: Floats, weights: Floats, k: int, seed: int) -> Ints:
    """Positions of k rows that no swap with another row improves on, from all distances."""
    if k == 1:
        return np.array([steady(between @ weights).argmin()])
    random = np.random.default_rng(seed)
    starts = int(np.clip(WORK // between.size, 1, MOST_STARTS))
    found = [
        _swap(between, weights, _spread(between, weights, k, random, tries=1 if start else 30))
        for start in range(starts)
    ]
    totals = np.array([between[each].min(axis=0) @ weights for each in found])
    return found[steady(totals).argmin()]


def _refined(
    sample: WeightedSample, centres: Floats, metric: MedoidMetric, radius: float | None
) -> Floats:
    """Each medoid gives way to a better one among the rows near it, in a fuller sample."""
    centres = centres.copy()
    for done in range(ROUNDS):
        progress.report(TASK, done / ROUNDS)
        gaps = _distances(sample.matrix, centres, metric, radius)
        groups = gaps.argmin(axis=1)
        for group in np.unique(groups):
            own = np.flatnonzero(groups == group)
            rows, weights = sample.matrix[own], sample.weights[own]
            middle = np.average(rows, axis=0, weights=weights)
            nearness = gaps[own, group] + _distances(middle[None], rows, metric, radius)[0]
            tried = np.vstack([centres[group], rows[np.argsort(nearness)[:CANDIDATES]]])
            totals = _distances(tried, rows, metric, radius) @ weights
            centres[group] = tried[steady(totals).argmin()]
    return centres


def _spread(
    between: Floats, weights: Floats, k: int, random: np.random.Generator, tries: int
) -> Ints:
    """Each is the best of some rows drawn far from the earlier ones."""
    chosen, gaps = [], np.full(len(weights), between.max())
    for _ in range(k):
        drawn = random.choice(len(gaps), tries, p=gaps * weights / (gaps @ weights))
        left = np.minimum(between[drawn], gaps)
        best = steady(left @ weights).argmin()
        chosen.append(drawn[best])
        gaps = left[best]
    return np.array(chosen)


def _swap(between: Floats, weights: Floats, chosen: Ints) -> Ints:
    """Make the best swap that each block of rows offers, until none offers any.

    A row's cost after a swap is its distance to the newcomer or to its own medoid, whichever is
    less; if its own medoid is the one to go, its second nearest takes that place.
    """
    parts = list(blocks(len(weights), 2 * len(weights)))
    quiet, turn = 0, 0
    while quiet < len(parts):
        if not quiet:
            progress.report(TASK, turn / (turn + len(parts)))
            gaps = between[chosen]
            first, second = np.partition(gaps, 1, axis=0)[:2]
            members = (gaps.argmin(axis=0)[:, None] == np.arange(len(chosen))) * weights[:, None]
            total = first @ weights
        part = parts[turn % len(parts)]
        staying = np.minimum(between[part], first) @ members
        leaving = np.minimum(between[part], second) @ members
        totals = staying.sum(axis=1, keepdims=True) - staying + leaving
        newcomer, gone = np.unravel_index(steady(totals).argmin(), totals.shape)
        quiet, turn = quiet + 1, turn + 1
        if totals[newcomer, gone] < total * (1 - 1e-10):
            chosen[gone], quiet = part.start + newcomer, 0
    return chosen
