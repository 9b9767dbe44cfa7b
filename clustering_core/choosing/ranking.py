"""One figure by which Suggest ranks partitions of the same rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Self

import numpy as np

from clustering_core.algorithms import Gaussians
from clustering_core.arrays import Floats, Ints
from clustering_core.cache import digest
from clustering_core.numerics import (
    SpanningTree,
    WeightedSample,
    even_sample,
    group_means,
    group_quantiles,
    group_rows,
    group_sums,
    nearest_neighbours,
    neighbourhoods,
    principal_axes,
    spanning_tree,
    without_noise,
)
from clustering_core.points import Points
from clustering_core.preparing import Features
from clustering_core.validating import HANDFUL, evidence, independent_rows, jittered_view

SAMPLED_ROWS = 1_500
LINKS = 7

# Weights beside the contrast's 1.
MARGINS, PLACED, TINY, LIKELIHOOD = 3, 3, 0.05, 3
# Up to here, empty space is easy to see, and enough Gaussians would tile any shape. With more
# columns, distances say little about density and real groups often touch, so the likelihood counts.
FEW_COLUMNS = 3
COMPONENTS = 5  # the widest directions: groups mostly differ there, and the rest is mostly noise
AMPLE = 2  # contrast levels off here: a border that is plainly real gains little by being wider
SLIGHT_GAIN, WORST_SHORTFALL = 0.2, 2

DOUBT = 24  # links added to every cut, so that a few missing by chance prove nothing

FLOOR = 1e-3  # of the mean variance: no Gaussian is thinner
BORROWED_ROWS = 2  # each Gaussian's shape leans on the common one by this many rows


@dataclass(frozen=True, eq=False)
class Partition:
    """Clusters of a mere handful count as noise, and the rest are numbered from 0."""

    labels: Ints  # as the method gave them
    owners: Ints  # noise goes to the nearest cluster, or a trimmed rim would pass for a gap
    placed: Ints  # how many of each cluster's rows are its own, rather than noise
    tiny: int  # clusters of a mere handful

    @property
    def k(self) -> int:
        return len(self.placed)

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.owners)

    @property
    def shares(self) -> Floats:
        return self.sizes / len(self.owners)


@dataclass(frozen=True, eq=False)
class Subsample:
    """The rows on which all candidates are compared."""

    rows: Ints  # of the whole matrix
    points: Points
    view: Floats  # as the verdict sees them: the steps of ratings and categories are no gaps
    links: tuple[Ints, Ints]  # from each row to each of its nearest few

    @classmethod
    def of(cls, features: Features) -> Self:
        rows, whole = independent_rows(features), features.points
        rows = rows[even_sample(len(rows), SAMPLED_ROWS)]
        points = evidence(whole, rows, digest(whole, "sample"))
        view = jittered_view(features, rows, np.random.default_rng(0))
        count = _fitting(LINKS, len(rows))
        near = nearest_neighbours(view, min(count + 1, len(rows)))[:, 1:]
        return cls(rows, points, view, (np.arange(near.size) // count, near.ravel()))

    @cached_property
    def tree(self) -> SpanningTree:
        """The shortest ways between rows, where no step is shorter than its rows' reach."""
        rows = WeightedSample.of(self.view)
        count = _fitting(round(2 * np.log(len(rows))), len(rows)) + 1  # with the row itself
        return spanning_tree(rows, neighbourhoods(rows, [count]), count)

    def partition(self, labels: Ints) -> Partition | None:
        """None unless there are two clusters or more to judge."""
        sizes = np.bincount(labels)
        kept = sizes >= min(HANDFUL, len(labels) / 20)
        kept[0] = False
        if kept.sum() < 2:
            return None
        owners = without_noise(self.view, (kept.cumsum() * kept)[labels]) - 1
        return Partition(labels, owners, sizes[kept], int(np.count_nonzero(sizes[1:]) - kept.sum()))


def _fitting(neighbours: int, rows: int) -> int:
    """A tiny table can't spare so many."""
    return max(min(neighbours, rows // 4), 1)


class Criterion:
    """Knows what the given partitions found, and measures any other against that."""

    def __init__(self, sample: Subsample, partitions: Sequence[Partition]) -> None:
        self.sample, self.cuts = sample, _GraphCuts(sample, partitions)
        self.wide = sample.view.shape[1] > FEW_COLUMNS
        if self.wide:
            self.leading = sample.view @ principal_axes(sample.view, COMPONENTS).T
            self.one_cloud = self._fits(np.zeros(len(sample.rows), int))
            self.gains = cache(self._gains)
            self.best_gains = np.max([self.gains(each) for each in partitions], axis=0)

    def _gains(self, partition: Partition) -> Floats:
        apart, overlapping = self._fits(partition.owners) - self.one_cloud
        # Where no clusters are apart, one that holds nearly every row would lose least.
        return np.array([max(apart, 0), overlapping])

    def _fits(self, owners: Ints) -> Floats:
        """One sees groups that are apart in any direction, the other groups that overlap."""
        return np.array([gaussian_bic(self.sample.view, owners), mixture_bic(self.leading, owners)])

    def merit(self, partition: Partition) -> float:
        contrast = AMPLE * np.tanh(self.cuts.contrast(partition) / AMPLE)
        placed = partition.placed / len(partition.owners)
        merit = (contrast @ partition.shares + contrast.min()) / 2
        merit += PLACED * placed.sum() - TINY * partition.tiny
        if not self.wide:
            # What each cluster tells about a row, so that more real groups count for more.
            information = placed * -np.log(partition.shares)
            return float(merit + MARGINS * _margins(self.sample, partition) @ information)
        behind = (self.best_gains - self.gains(partition)) / (np.abs(self.best_gains) + SLIGHT_GAIN)
        shortfall = np.minimum(behind, WORST_SHORTFALL).mean()
        return float(merit - LIKELIHOOD * shortfall)


class _GraphCuts:
    """Every way of cutting the rows that some candidate found."""

    def __init__(self, sample: Subsample, partitions: Sequence[Partition]) -> None:
        self.start, self.end = sample.links
        self.doubt = min(DOUBT, len(self.start) / 30)
        owners = np.column_stack([partition.owners for partition in partitions])
        self.severed = (owners[self.start] != owners[self.end]).astype(np.float32)
        self.firsts = np.cumsum([0, *(partition.k for partition in partitions)])
        self.members = np.zeros((len(owners), self.firsts[-1]), np.float32)
        np.put_along_axis(self.members, owners + self.firsts[:-1], 1, axis=1)

    def contrast(self, partition: Partition) -> Floats:
        """For each cluster, the log of how much harder it is to cut in two than to cut loose.

        A cut's cost is the links it severs, over those that a random cut as even would sever.
        Slices of one cloud score about 0, and so does a cluster that hides a gap.
        """
        k, sizes = partition.k, partition.sizes
        first, second = partition.owners[self.start], partition.owners[self.end]
        between = np.bincount(first * k + second, minlength=k * k).reshape(k, k)
        inside = between.diagonal()
        between = between + between.T
        share = sizes[:, None] / (sizes[:, None] + sizes)
        by_chance = (inside[:, None] + inside + between) * 2 * share * (1 - share)
        across = (between + self.doubt) / by_chance.clip(1)
        np.fill_diagonal(across, 0)

        severed = group_sums(self.severed, first, k, (first == second).astype(np.float32))
        pieces = group_means(self.members, partition.owners, k)
        by_chance = inside[:, None] * (1 - np.add.reduceat(pieces**2, self.firsts[:-1], axis=1))
        within = ((severed + self.doubt) / by_chance.clip(1)).min(axis=1, initial=1)
        return np.asarray(np.log(within / across.max(axis=1)))


def _margins(sample: Subsample, partition: Partition) -> Floats:
    """For each cluster, 1 less its rows' usual reach over its shortest way to another cluster."""
    owners, tree = partition.owners, sample.tree
    usual = group_quantiles(tree.cores, owners, partition.k, 0.5)
    ends = owners[tree.pairs]
    crossing = ends[:, 0] != ends[:, 1]
    ends, across = ends[crossing], tree.heights[crossing]
    inside = usual[ends].max(axis=1)
    depths = 1 - np.divide(inside, across, np.ones_like(inside), where=across > inside)
    found = np.ones(partition.k)
    np.minimum.at(found, ends.ravel(), depths.repeat(2))
    return found


def gaussian_bic(matrix: Floats, owners: Ints) -> float:
    """A row's log-likelihood under one Gaussian for each cluster, less BIC's charge.

    They may be round, upright or tilted, and all alike or each its own.
    """
    (rows, d), sizes = matrix.shape, np.bincount(owners)
    k = len(sizes)
    common, own = _covariances(matrix, owners)
    costs = []
    for shapes, weights in ((common, np.array([rows])), (own, sizes)):
        variances = shapes.diagonal(axis1=1, axis2=2)
        for volumes, parameters in (
            (d * np.log(variances.mean(axis=1)), 1),
            (np.log(variances).sum(axis=1), d),
            (np.linalg.slogdet(shapes)[1], d * (d + 1) / 2),
        ):
            costs.append(weights @ volumes + np.log(rows) * (len(shapes) * parameters + k * d + k))
    return float((sizes @ np.log(sizes / rows) - min(costs) / 2) / rows)


def mixture_bic(matrix: Floats, owners: Ints) -> float:
    """Like `gaussian_bic`, but a row may come from any cluster, so that overlap costs nothing.

    The Gaussians are tilted, and all alike or each its own.
    """
    (rows, d), sizes = matrix.shape, np.bincount(owners)
    k = len(sizes)
    means, fits = group_means(matrix, owners, k), []
    for shapes in _covariances(matrix, owners):
        whitening = np.linalg.inv(np.linalg.cholesky(shapes))
        log_peaks = np.log(sizes / rows) + np.log(whitening.diagonal(axis1=1, axis2=2)).sum(axis=1)
        likelihood = Gaussians(means, whitening, log_peaks).memberships(matrix)[1].mean()
        parameters = len(shapes) * d * (d + 1) / 2 + k * d + k
        fits.append(likelihood - np.log(rows) * parameters / 2 / rows)
    return float(max(fits))


def _covariances(matrix: Floats, owners: Ints) -> tuple[Floats, Floats]:
    """The one that the clusters share, shape (1, d, d), and their own, shape (k, d, d)."""
    groups = [matrix[own] for own in group_rows(owners)]
    scatters = np.array([(off := group - group.mean(axis=0)).T @ off for group in groups])
    common = scatters.sum(axis=0, keepdims=True) / len(matrix)
    own = (scatters + BORROWED_ROWS * common) / (np.bincount(owners) + BORROWED_ROWS)[:, None, None]
    floor = (FLOOR * matrix.var(axis=0).mean() or 1) * np.eye(matrix.shape[1])
    return common + floor, own + floor
