"""What an algorithm returns: the labels, a rule for new rows, and perhaps a tree."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Self

import numpy as np

from clustering_core.arrays import Flags, Floats, Ints, M, Matrix, mapped, subset
from clustering_core.numerics import Metric, distances_to_own, embed, nearest, numbers_by_size
from clustering_core.points import Points
from clustering_core.problems import Notice

MOST_AT_WIDEST_GAP = 30


@dataclass(frozen=True, eq=False)
class Tree:
    """A leaf is a row or, in a large table, a group of like rows."""

    merges: Floats  # SciPy's linkage matrix over the m leaves; heights never decrease
    leaf_of_row: Ints  # leaves are numbered in the order of their first row
    leaf_sizes: Floats | Ints  # how many rows each counts as
    exact: bool

    @property
    def heights(self) -> Floats:
        return self.merges[:, 2]

    def cut(self, k: int) -> Ints:
        """Each row's cluster, 1 to k by size."""
        return self.cut_leaves(k).take(self.leaf_of_row)

    def cut_leaves(self, k: int) -> Ints:
        """Each leaf's cluster after the first m - k merges: exactly k, even where heights tie."""
        leaves = len(self.leaf_sizes)
        top = np.arange(2 * leaves - k)
        top[self.merges[: leaves - k, :2].astype(int)] = top[leaves:, None]
        while not np.array_equal(higher := top[top], top):
            top = higher
        groups = np.unique(top[:leaves], return_inverse=True)[1]
        return numbers_by_size(groups, np.bincount(groups, self.leaf_sizes))[groups]

    def count_at(self, height: float) -> int:
        """The clusters left after every merge at or below `height`."""
        return len(self.leaf_sizes) - int(np.searchsorted(self.heights, height, side="right"))

    def height_for(self, k: int) -> float:
        """The middle of the gap that gives k clusters; a little above the top for one."""
        edges = np.r_[0, self.heights, 1.1 * self.heights.max(initial=0)]
        below = len(self.leaf_sizes) - k
        return float(edges[below : below + 2].mean())

    @property
    def widest_gap(self) -> int:
        """The k, from 2 to a readable number, that holds over the longest stretch of heights."""
        gaps = -np.diff(self.heights[::-1][:MOST_AT_WIDEST_GAP])
        return int(gaps.argmax()) + 2 if gaps.any() else min(2, self.count_at(0))


@dataclass(frozen=True, eq=False)
class Prediction:
    """For each row. Where there is no cluster at all, `closest` and `gaps` are 0."""

    labels: Ints
    closest: Ints  # its own cluster or, for noise, the nearest one
    gaps: Floats  # to the anchor of that cluster


@dataclass(frozen=True, eq=False)
class Division:
    """A split by hand: a row of `cluster` goes on to the cluster of the nearest centre."""

    cluster: int  # past the last of those that are left
    centres: Floats  # (parts, d), where `Rule.placed` puts rows; the distance is Euclidean
    clusters: Ints  # (parts,)


@dataclass(frozen=True, eq=False)
class Rule:
    """A row joins the cluster of its nearest anchor. Data only, so that it can be stored."""

    anchors: Floats  # (m, d), where `placed` puts rows
    clusters: Ints  # (m,)
    metric: Metric = "euclidean"
    reach: float | None = None  # a row further than this from every anchor is noise
    divisions: tuple[Division, ...] = field(default=(), kw_only=True)  # applied in order

    def follow(self, matrix: Matrix) -> Prediction:
        """Label prepared rows, and measure how far each is from the clusters."""
        if not len(matrix) or not self.clusters.any():
            nowhere = np.zeros(len(matrix), np.int32)
            return Prediction(nowhere, nowhere, np.zeros(len(matrix)))
        rows = self.placed(matrix)
        anchors = self._anchors_of(rows)
        labels, gaps = self.clusters[anchors], self.gaps(rows, anchors)
        if len(strays := np.flatnonzero(labels == 0)):  # their anchor is itself noise
            clustered, some = np.flatnonzero(self.clusters), subset(rows, strays)
            anchors[strays] = clustered[nearest(some, self.anchors[clustered], self.metric)]
            gaps[strays] = self.gaps(some, anchors[strays])
        if (reach := self._reach_of(anchors)) is not None:
            labels[gaps > reach] = 0
        closest = self.clusters[anchors]
        for division in self.divisions:
            if len(inside := np.flatnonzero(closest == division.cluster)):
                closest[inside] = division.clusters[nearest(subset(rows, inside), division.centres)]
                labels[inside] = closest[inside] * (labels[inside] > 0)
        return Prediction(labels, closest, gaps)

    def by_neighbours(self, clusters: int) -> bool:
        return len(self.anchors) > clusters

    def placed(self, matrix: M) -> M:
        """Prepared rows, in the space of the anchors."""
        return embed(matrix, self.metric)

    def gaps(self, rows: Matrix, anchors: Ints) -> Floats:
        """From each placed row to the anchor given for it."""
        return distances_to_own(rows, self.anchors, anchors, self.metric)

    def with_only(self, kept: Flags) -> Self:
        """Without the other anchors."""
        return replace(self, anchors=self.anchors[kept], clusters=self.clusters[kept])

    def _anchors_of(self, rows: Matrix) -> Ints:
        return nearest(rows, self.anchors, self.metric)

    def _reach_of(self, anchors: Ints) -> Floats | float | None:
        return self.reach


@dataclass(frozen=True, eq=False, kw_only=True)
class GowerRule(Rule):
    """Rows are multiplied by `stretch` before they are measured, as the anchors were."""

    stretch: Floats | float

    def placed(self, matrix: M) -> M:
        return super().placed(mapped(matrix, partial(np.multiply, self.stretch)))


@dataclass(frozen=True, eq=False)
class Clustering:
    labels: Ints  # per matrix row: 1 to k by weighted size, ties by their first row; 0 is noise
    rule: Rule
    used: Mapping[str, float]  # the values in effect, the tuned setting among them
    centres: Floats | None = None  # (k, d), in prepared space
    tree: Tree | None = None
    notices: tuple[Notice, ...] = ()
    probabilities: Floats | None = None  # per matrix row, of belonging to its cluster
    medoids: Ints | None = None  # the matrix row at each cluster's centre
    measures: Mapping[str, float] = field(default_factory=dict)  # named by `Algorithm.curves`
    # After an edit by hand. The tree is then still the method's, and its cut is not the labels.
    before: "Clustering | None" = None  # as it was until the last edit
    marks: Ints | None = None  # per matrix row, what the edits did to it: a place in `edits.MARKS`

    @property
    def unedited(self) -> "Clustering":
        return self.before.unedited if self.before else self

    @property
    def by_neighbours(self) -> bool:
        """Whether new rows follow the nearest of many rows, or of many small groups of them."""
        return self.rule.by_neighbours(self.unedited.k)

    @cached_property
    def key(self) -> str:
        """The same for the same labels, however they came about."""
        return hashlib.sha256(np.ascontiguousarray(self.labels, np.int32).data).hexdigest()

    @cached_property
    def sizes(self) -> Ints:
        """The real rows of clusters 1 to k, whatever their weights."""
        return np.bincount(self.labels)[1:]

    @property
    def k(self) -> int:
        return len(self.sizes)

    @property
    def noise(self) -> int:
        """The real rows in no cluster."""
        return len(self.labels) - int(self.sizes.sum())


def around_centres(
    points: Points,
    centres: Floats,
    groups: Ints,
    used: Mapping[str, float],
    notices: tuple[Notice, ...],
    reach: float | None = None,
) -> Clustering:
    """From each row's centre, counted from 1 with 0 for noise. A centre without rows is dropped."""
    numbers = numbers_with_noise(points, groups, len(centres))
    kept = np.bincount(groups, minlength=len(centres) + 1)[1:] > 0
    rule = Rule(centres[kept], numbers[1:][kept], reach=reach)
    in_order = rule.anchors[np.argsort(rule.clusters)]
    return Clustering(numbers.take(groups), rule, used, in_order, notices=notices)


def numbers_with_noise(points: Points, groups: Ints, count: int) -> Ints:
    """The cluster number of each group 0 to `count`. Noise, 0, stays 0, as does an empty group."""
    sizes = points.sizes(groups, count + 1)
    sizes[0] = 0
    return np.where(sizes > 0, numbers_by_size(groups, sizes), 0)
