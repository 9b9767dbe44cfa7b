"""k-means: k centres, each the mean of the rows nearest to it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import ClassVar, Literal

import numpy as np
from numpy.random import Generator
from pydantic import Field

from clustering_core import progress
from clustering_core.algorithms.base import ADVANCED, Algorithm, approximated
from clustering_core.algorithms.clustering import Clustering, around_centres
from clustering_core.arrays import Floats, Ints, Matrix, for_products
from clustering_core.numerics import (
    Distances,
    WeightedSample,
    globe,
    lloyd,
    nearest,
    rotation,
    squares_to_own,
    steady,
    weighted_sample,
)
from clustering_core.points import Points
from clustering_core.problems import Problem

MOST_CLUSTERS = 1_000

# The sample of each round: its rows at least, and its rows for each cluster.
ROUNDS = (1_000, 20), (6_000, 50), (30_000, 300)
SECOND_STARTS, FINAL_STARTS = 8, 3
BEHIND = 1.03  # a start with this many times the least inertia goes no further
ALIKE = 0.02  # starts whose centres differ by this share of a row's inertia count as one
PERTURBATIONS = 4
QUICK_STARTS = 6
HARTIGAN_MOVES = 40
HARTIGAN_ROWS = 1_000


class KMeans(Algorithm):
    title = "k-means"
    summary = "Compact groups of similar spread. Fast, and the usual first choice."
    is_euclidean = True
    labels: ClassVar[Mapping[str, str]] = {
        "k-means++": "Spread out (k-means++)",
        "random": "Random rows",
    }

    name: Literal["kmeans"] = "kmeans"
    k: int | None = Field(
        default=None,
        ge=1,
        title="Clusters (k)",
        description="How many groups to make. Left empty, it is the number of natural groups, "
        "or else the most, up to 7, that come back when the rows are resampled.",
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
        k = self._checked_k(points)
        turned = rotation(points)
        centres, sample = self._search(turned.points, k)
        if points.radius and k < points.distinct:
            centres = globe.settled(sample, centres, points.radius, self.iterations)
        centres, groups = assign_rows(points.cells, turned.back(centres, points))
        notices = approximated(
            "The centres were fitted to a weighted sample of {sampled:,} of the {rows:,} rows. "
            "Every row then joined its nearest centre.",
            sampled=len(sample),
            rows=len(points),
        )
        return around_centres(
            points, centres, groups + 1, {"k": k}, () if sample.whole else notices
        )

    def quick_labels(self, points: Points) -> Ints:
        points = rotation(points).points
        points = replace(points, cells=for_products(points.cells))
        return nearest(points.cells, self._quick_search(points, self._checked_k(points))) + 1

    def _checked_k(self, points: Points) -> int:
        if self.k is None:
            raise Problem("k_not_set", "Choose a number of clusters.")
        self.check_cluster_count(self.k, points.distinct)
        if self.k > MOST_CLUSTERS:
            raise Problem(
                "too_many_clusters",
                f"k-means makes at most {MOST_CLUSTERS:,} clusters. Choose fewer, or cut an "
                "agglomerative tree.",
            )
        return self.k

    def _search(self, points: Points, k: int) -> tuple[Floats, WeightedSample]:
        """The centres, shape (k, d), and the sample that they were last fitted to."""
        samples = [
            weighted_sample(points, max(rows, each * k), self.seed, sparse=later > 0)
            for later, (rows, each) in enumerate(ROUNDS)
        ]
        final = samples[-1]
        if k == points.distinct:
            return final.matrix, final
        centres, inertia = self._rounds(samples, k)
        if _imprecise(final, inertia):
            centres, _ = self._rounds([each.exactly() for each in samples], k)
        return centres, final

    def _quick_search(self, points: Points, k: int) -> Floats:
        """Nearly as good centres for a small table, from fewer starts and one round."""
        sample = weighted_sample(points, len(points), self.seed, sparse=True)
        if k == len(sample):
            return sample.matrix
        starts, random = min(self.starts, QUICK_STARTS), np.random.default_rng(self.seed)
        centres, inertia = self._descend(sample, self._begin(sample, starts, k, random), 100)
        for _ in range(PERTURBATIONS if starts > 1 and k > 2 else 0):
            best, least = centres[steady(inertia).argmin()], inertia.min()
            moved = _perturbed(sample, best, starts, random)
            centres, inertia = self._descend(sample, np.r_[best[None], moved], 100)
            if inertia.min() > (1 - 100 * self.tolerance) * least:
                break
        centres, inertia = self._descend(sample, centres[steady(inertia).argmin(), None], 10)
        if _imprecise(sample, inertia[0]):
            return self._search(points, k)[0]
        return np.asarray(centres[0] + sample.distances.origin)

    def _rounds(self, samples: list[WeightedSample], k: int) -> tuple[Floats, float]:
        """Many starts run on a small sample, and the best go on to larger ones.

        Early rounds only rank the starts, so they stop at a looser tolerance.
        """
        first, second, final = samples
        with progress.part(lloyd.TASK, 0, 3):
            centres = self._first_round(first, k)
        with progress.part(lloyd.TASK, 1, 3):
            centres += first.distances.origin - second.distances.origin
            centres, _ = _best(*self._descend(second, centres, 10), FINAL_STARTS, second)
        with progress.part(lloyd.TASK, 2, 3):
            centres += second.distances.origin - final.distances.origin
            if len(centres) > 1:
                centres, _ = _best(*self._descend(final, centres, 100), 1, final)
            centres, inertia = self._descend(final, centres, 1)
        return centres[0] + final.distances.origin, inertia[0]

    def _first_round(self, sample: WeightedSample, k: int) -> Floats:
        random = np.random.default_rng(self.seed)
        centres = self._begin(sample, self.starts, k, random)
        centres, inertia = _best(*self._descend(sample, centres, 100), SECOND_STARTS, sample)
        if self.starts == 1 or k == 1:
            return centres
        for _ in range(PERTURBATIONS):
            moved = _perturbed(sample, centres[0], self.starts, random)
            more, theirs = self._descend(sample, moved, 100)
            helped = theirs.min() < (1 - 100 * self.tolerance) * inertia[0]
            pooled = np.r_[centres, more], np.r_[inertia, theirs]
            centres, inertia = _best(*pooled, SECOND_STARTS, sample)
            if not helped and not sample.whole:
                break
        if sample.whole and len(sample) <= HARTIGAN_ROWS:
            return _hartigan(sample, centres, min(HARTIGAN_MOVES, self.iterations))
        return centres

    def _begin(self, sample: WeightedSample, starts: int, k: int, random: Generator) -> Floats:
        if self.initialisation == "k-means++":
            return lloyd.plus_plus_starts(sample, starts, k, random)
        shares = sample.weights / sample.weights.sum()
        drawn = [random.choice(len(shares), k, False, shares) for _ in range(starts)]
        return sample.distances.rows[np.ravel(drawn)].reshape(starts, k, -1)

    def _descend(self, sample: WeightedSample, starts: Floats, slack: int) -> tuple[Floats, Floats]:
        return lloyd.descend(sample, starts, self.iterations, slack * self.tolerance)


def _imprecise(sample: WeightedSample, inertia: float) -> bool:
    """Whether groups are too tight, for how far apart they are, to be measured by products."""
    return bool(inertia < 1e5 * (sample.distances.errors @ sample.weights))


def _best(
    centres: Floats, inertia: Floats, most: int, sample: WeightedSample
) -> tuple[Floats, Floats]:
    """The leading starts that differ, best first."""
    order = np.unique(steady(inertia), return_index=True)[1]
    least = abs(inertia[order[0]])
    order = order[inertia[order] <= BEHIND * least]
    # Near copies would crowd out starts that may do better in the next round.
    alike = ALIKE * least / sample.weights.sum()
    kept: list[int] = []
    while len(order) and len(kept) < most:
        kept.append(order[0])
        order = order[1:]
        if len(order) and len(kept) < most:
            order = order[_gaps(centres[order], centres[kept[-1]], sample.distances.exact) > alike]
    return centres[kept], inertia[kept]


def _gaps(starts: Floats, centres: Floats, exact: bool) -> Floats:
    """For each start, the largest squared move from one of these centres to the nearest of its."""
    distances = Distances.to(centres, exact)
    squares = distances.squares(starts.reshape(-1, centres.shape[1]) - distances.origin)
    return np.asarray(squares.reshape(len(starts), len(centres), -1).min(axis=1).max(axis=1))


def assign_rows(matrix: Matrix, centres: Floats) -> tuple[Floats, Ints]:
    """Each row's nearest centre. A centre left without rows moves to the worst served row."""
    while True:
        groups = nearest(matrix, centres)
        sizes = np.bincount(groups, minlength=len(centres))
        if sizes.all():
            return centres, groups
        worst = squares_to_own(matrix, centres, groups).argmax()
        centres = centres.copy()
        centres[sizes.argmin()] = matrix[worst]


def _perturbed(sample: WeightedSample, best: Floats, starts: int, random: Generator) -> Floats:
    """Copies of `best`, shape (k, d), each with one centre moved to where it is missed."""
    moved = np.resize(random.permutation(len(best)), starts)
    squares = sample.distances.squares(best)
    least, second = np.partition(squares, 1, axis=0)[:2]
    gaps = np.where(squares[moved] == least, second, least)
    centres = np.repeat(best[None], starts, axis=0)
    centres[np.arange(starts), moved] = lloyd.next_centre(sample, gaps, 1, random)[0]
    return centres


def _hartigan(sample: WeightedSample, centres: Floats, moves: int) -> Floats:
    """Hartigan's steps: move the one row that gains most, counting how both centres then shift.

    They get out of places where Lloyd's steps stop, which matters when clusters are small.
    """
    k, weights = centres.shape[1], sample.weights
    members = lloyd.squares(sample, centres).argmin(axis=1)[:, None] == np.arange(k)[:, None]
    for _ in range(moves):
        progress.report(lloyd.TASK, 1)
        sizes = (members @ weights)[..., None]
        centres = members * weights @ sample.distances.rows / np.where(sizes, sizes, 1)
        # What each row adds to the inertia of its own cluster, or would add to another's.
        after = np.where(members, sizes - weights, sizes + weights)
        costs = lloyd.squares(sample, centres) * sizes / np.where(after, after, np.inf)
        gains = weights * ((1 - 1e-7) * (costs * members).sum(axis=1) - costs.min(axis=1))
        start = np.flatnonzero(gains.max(axis=1) > 0)
        if not len(start):
            break
        row = steady(gains[start]).argmax(axis=1)
        members[start, :, row] = np.eye(k, dtype=bool)[costs[start, :, row].argmin(axis=1)]
    return centres
