"""Spectral clustering: link each row to its nearest few, and cut where the links are fewest."""

from typing import TYPE_CHECKING, Literal

import numpy as np
from pydantic import Field

from clustering_core import progress
from clustering_core.algorithms.base import Algorithm, approximated
from clustering_core.algorithms.clustering import Clustering, Rule
from clustering_core.arrays import Floats, Ints
from clustering_core.cache import cached
from clustering_core.numerics import (
    WeightedSample,
    group_rows,
    lloyd,
    nearest,
    nearest_neighbours,
    numbers_by_size,
    steady,
    weighted_sample,
    without_noise,
)
from clustering_core.points import Points

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MOST_CLUSTERS = 100
EXACT_ROWS = 5_000
VECTORS = 16  # found at a time, so that one solution serves every usual k
DENSE_ROWS = 200
FLAT_COLUMNS = 3
STEPS = 20

TASK = "Cutting the neighbour graph"


class Spectral(Algorithm):
    title = "Spectral"
    summary = "Curved or touching groups, and many columns. It follows chains of like rows."
    chosen_by = "Up to ten clusters, one more cut gets harder most sharply after k = {}."

    name: Literal["spectral"] = "spectral"
    k: int | None = Field(
        default=None,
        ge=1,
        le=MOST_CLUSTERS,
        title="Clusters (k)",
        description="How many groups to make. Left empty, it is the number after which one more "
        "cut gets much harder.",
    )
    neighbours: int = Field(
        default=10,
        ge=2,
        le=100,
        title="Neighbours",
        description="How many of its nearest rows each row is linked to. Few follow thin shapes; "
        "many give rounder groups.",
    )

    def cluster(self, points: Points) -> Clustering:
        sample, k, groups = self._cut(points)
        labels = groups[points.kinds if sample.whole else _closest(points, self.seed)]
        numbers = numbers_by_size(labels, points.sizes(labels))
        notices = approximated(
            "The neighbour graph was built on a weighted sample of {sampled:,} of the {rows:,} "
            "rows. Every row then followed the sampled row nearest to it.",
            sampled=len(sample),
            rows=len(points),
        )
        rule = Rule(sample.matrix, numbers[groups])
        return Clustering(numbers[labels], rule, {"k": k}, notices=() if sample.whole else notices)

    def labels_at(self, points: Points, rows: Ints) -> Ints | None:
        if weighted_sample(points, EXACT_ROWS, self.seed).whole:
            return None
        sample, _, groups = self._cut(points)
        return groups[nearest(points.cells[rows], sample.matrix)] + 1

    def _cut(self, points: Points) -> tuple[WeightedSample, int, Ints]:
        """The sample, k, and each sampled row's group from 0."""
        sample = weighted_sample(points, EXACT_ROWS, self.seed)
        k = self.k or self._at_eigengap(points)
        self.check_cluster_count(k, points.distinct)
        vectors = _spectrum(points, self.neighbours, -(-k // VECTORS) * VECTORS, self.seed)[1]
        progress.report(TASK, 1)
        return sample, k, _groups(sample, vectors[:, :k])

    def _at_eigengap(self, points: Points) -> int:
        """By ratio: on a flat cloud the eigenvalues grow steadily, and differences with them."""
        values = _spectrum(points, self.neighbours, VECTORS, self.seed)[0]
        values = values[1 : len(self.tuning_values(points)) + 1].clip(1e-9)
        if len(values) < 2:
            return len(values) + 1
        return int(steady(values[1:] / values[:-1]).argmax()) + 2


@cached
def _closest(points: Points, seed: int) -> Ints:
    anchors = weighted_sample(points, EXACT_ROWS, seed).matrix
    return nearest(points.cells, anchors).astype(np.int32)


@cached
def _spectrum(points: Points, neighbours: int, count: int, seed: int) -> tuple[Floats, Floats]:
    """The normalised Laplacian's lowest eigenvalues, and their vectors over the sampled rows.

    Each piece of the graph is solved alone: all have the eigenvalue 0, and Lanczos's method
    misses repeated ones. Among those zeros, the largest piece comes first.
    """
    from scipy.sparse.csgraph import connected_components

    sample = weighted_sample(points, EXACT_ROWS, seed)
    graph = _graph(sample, neighbours)
    pieces = group_rows(connected_components(graph, directed=False)[1])
    pieces = sorted(pieces, key=lambda rows: -sample.weights[rows].sum())[:count]
    each, flat = count - len(pieces) + 1, sample.matrix.shape[1] <= FLAT_COLUMNS
    found: list[tuple[float, Ints, Floats]] = []
    for done, rows in enumerate(pieces):
        progress.report(TASK, done / len(pieces))
        values, vectors = _lowest(graph[rows][:, rows], each, flat, seed)
        found += zip(np.r_[0, values[1:]].round(12), [rows] * len(values), vectors.T, strict=True)
    found = sorted(found, key=lambda pair: pair[0])[:count]
    embedding = np.zeros((len(sample), len(found)))
    for at, (_, rows, vector) in enumerate(found):
        embedding[rows, at] = vector
    return np.array([value for value, _, _ in found]), embedding


def _graph(sample: WeightedSample, neighbours: int) -> "csr_array":
    """Links over the roots of both ends' degrees. One that only one end makes counts half."""
    from scipy.sparse import csr_array

    size = len(sample)
    ends = nearest_neighbours(sample.matrix, min(neighbours + 1, size))[:, min(1, size - 1) :]
    start, end = np.arange(size).repeat(ends.shape[1]), ends.ravel()
    start, end = np.r_[start, end], np.r_[end, start]
    strengths = np.sqrt(sample.weights[start] * sample.weights[end])
    roots = np.sqrt(np.bincount(start, strengths))
    return csr_array((strengths / roots[start] / roots[end], (start, end)), shape=(size, size))


def _lowest(graph: "csr_array", count: int, flat: bool, seed: int) -> tuple[Floats, Floats]:
    """Of a connected graph, rising.

    With few columns the eigenvalues crowd together and the graph factorises cheaply, so it pays
    to invert it.
    """
    from scipy.sparse.linalg import eigsh

    size = graph.shape[0]
    if size <= max(DENSE_ROWS, 3 * count):
        values, vectors = np.linalg.eigh(graph.toarray())
    else:
        how = {"sigma": 1 + 1e-6} if flat else {"which": "LA"}
        values, vectors = eigsh(graph, count, tol=1e-8, rng=seed, **how)
    order = np.argsort(-values, kind="stable")[:count]
    return 1 - values[order], vectors[:, order]


def _groups(sample: WeightedSample, vectors: Floats) -> Ints:
    """k-means on the rows' directions, from the k rows that a pivoted QR finds most unlike.

    Each of those rows stays in its own group, so that none is empty. Where the graph has more
    than k pieces, the smaller ones have no direction, and join the nearest group.
    """
    from scipy.linalg import qr

    k, lengths = vectors.shape[1], np.linalg.norm(vectors, axis=1)
    kept = np.flatnonzero(lengths)
    directions = WeightedSample.of(vectors[kept] / lengths[kept, None], sample.weights[kept])
    pivots = qr(vectors[kept].T, mode="r", pivoting=True)[1][:k]
    rows = directions.distances.rows
    groups = nearest(rows, lloyd.descend(directions, rows[None, pivots], STEPS, 1e-4)[0][0])
    if len(np.unique(groups)) < k:
        groups[pivots] = np.arange(k)
    labels = np.zeros(len(sample), np.intp)
    labels[kept] = groups + 1
    return without_noise(sample.matrix, labels) - 1
