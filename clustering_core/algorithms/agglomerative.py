"""Agglomerative clustering: join the two closest groups until one is left, then cut the tree."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from clustering_core import progress
from clustering_core.algorithms.clustering import Clustering, GowerRule, Tree
from clustering_core.algorithms.hierarchical import (
    BUILDING,
    Hierarchical,
    Leaves,
    copies_first,
    linkage_matrix,
)
from clustering_core.arrays import Floats, Ints
from clustering_core.cache import cached, digest
from clustering_core.numerics import (
    Metric,
    as_probes,
    as_targets,
    blocks,
    by_differences,
    embed,
    globe,
    gower,
    middle,
    product_error,
)
from clustering_core.points import Points
from clustering_core.problems import Count, Notice, Problem, Remedy

Linkage = Literal["ward", "complete", "average", "single"]

AIMLESS = {"cosine": "zero", "correlation": "the same"}
# Up to both of these, SciPy is the quicker, and is done before it would have to be stopped.
FEW_LEAVES, FEW_CELLS = 2_000, 100_000
_SCIPY_METRICS: dict[Metric, Any] = {"euclidean": "euclidean", "manhattan": "cityblock"}


STILL_IN_USE = 0.85  # of the columns, when the rest are cleared away

STEPS = 256  # between two clearings of the leaves that are taken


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

    def title_of(self, name: str, unit: str = "") -> str:
        """Ward's heights grow with the number of rows, so they are no distance on a map."""
        return super().title_of(name, "" if self.linkage == "ward" else unit)

    def specified(self, points: Points) -> Self:
        return self.changed(metric="euclidean") if points.radius else self

    def cluster(self, points: Points) -> Clustering:
        if (specified := self.specified(points)) != self:
            return specified.cluster(points)
        if self.metric != "gower":
            return self._cluster(points, self.metric)
        stretched, stretch = gower(points)
        found = self._cluster(stretched, "manhattan")
        rule = GowerRule(found.rule.anchors, found.rule.clusters, "manhattan", stretch=stretch)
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
        if self.metric in AIMLESS and (rows := round(leaves[tree.leaf_of_row, -1].sum())):
            warning = Notice(
                "rows_without_pattern",
                "{metric} distance finds no pattern in {rows} whose scaled values are all {value}. "
                "Such rows count as like each other and unrelated to the rest. Euclidean distance "
                "can place them.",
                "warning",
                (Remedy("Use Euclidean distance", self.with_setting("metric", "euclidean")),),
                metric=self.labels[self.metric],
                rows=Count(rows, "row"),
                value=AIMLESS[self.metric],
            )
            return replace(found, notices=(warning, *found.notices))
        return found


@cached
def _grow(points: Points, linkage: Linkage, metric: Metric, seed: int) -> tuple[Tree, Floats]:
    """The tree, and its leaves as `embed` places them."""
    matrix = embed(points.cells, metric)
    if matrix is not points.cells:
        points = replace(points, key=digest(points, metric), cells=matrix, shares=None)
    leaves = Leaves.of(points, seed)
    merges = link(leaves.matrix, leaves.sizes, linkage, metric, points.radius)
    return leaves.under(merges), leaves.matrix


def link(
    leaves: Floats,
    weights: Floats | Ints,
    linkage: Linkage,
    metric: Metric,
    radius: float | None = None,
) -> Floats:
    """SciPy's linkage matrix, shape (m - 1, 4). `leaves` are placed by `embed`.

    With a `radius`, distances run along that sphere. Ward's heights are spreads, and don't.
    """
    if len(leaves) == 1:
        return np.empty((0, 4))
    merges: Floats
    if linkage == "ward":
        return copies_first(leaves, weights, _ward_joins)
    weighted = linkage == "average" and (weights != 1).any()  # SciPy takes no weights
    if len(leaves) <= FEW_LEAVES and leaves.size <= FEW_CELLS and not weighted:
        from scipy.cluster import hierarchy
        from scipy.spatial.distance import pdist

        progress.report(BUILDING, 0)
        between = pdist(leaves, _SCIPY_METRICS.get(metric, "sqeuclidean"))
        merges = hierarchy.linkage(globe.arcs(between, radius), linkage)
    elif linkage == "single":
        merges = linkage_matrix(*_single_joins(leaves, metric))
        merges[:, 2] = globe.arcs(merges[:, 2], radius)
    else:
        groups = _LazyDistances(leaves, weights, metric, radius)
        merges = linkage_matrix(*_chain_joins(groups, linkage == "average"))
    if metric not in _SCIPY_METRICS:
        # Rows that point the same way differ only by rounding.
        merges[:, 2] = np.where(merges[:, 2] < 1e-20, 0, merges[:, 2] / 2)
    return merges


def _ward_joins(leaves: Floats, weights: Floats) -> tuple[Ints, Floats]:
    """Ward linkage in linear memory: a leaf from each side of every join, and the joins' heights.

    Two groups that are each other's cheapest partner will join whatever else happens, so all such
    pairs join in one round. Only groups whose partner has joined another need to search again.
    """
    total = len(leaves)
    centres, weights, names = leaves - middle(leaves), weights.astype(float), np.arange(total)
    partner, cost, stale = np.zeros(total, int), np.zeros(total), np.ones(total, bool)
    pairs, costs = [np.empty((0, 2), int)], [np.empty(0)]
    while (count := len(names)) > 1:
        searching = np.flatnonzero(stale)
        searching = searching[np.argsort(weights[searching], kind="stable")]
        partner[searching], cost[searching] = _cheapest(centres, weights, searching, total)
        places = np.arange(count)
        first = np.flatnonzero((partner[partner] == places) & (places < partner))
        second = partner[first]
        pairs.append(np.column_stack([names[first], names[second]]))
        costs.append(cost[first])

        weights[first] += weights[second]
        share = (weights[second] / weights[first])[:, None]
        centres[first] += share * (centres[second] - centres[first])
        # Ties can leave old choices pointing in a ring. Fresh ones always hold a pair.
        joined = np.full(count, not len(first))
        joined[first] = joined[second] = True
        kept = np.ones(count, bool)
        kept[second] = False
        stale, partner = joined[partner][kept], (np.cumsum(kept) - 1)[partner[kept]]
        centres, weights, names, cost = centres[kept], weights[kept], names[kept], cost[kept]
    return np.concatenate(pairs), np.sqrt(2 * np.concatenate(costs))


def _cheapest(centres: Floats, weights: Floats, groups: Ints, total: int) -> tuple[Ints, Floats]:
    """Each group's best partner and the inertia that joining it adds. `groups` go by weight.

    Single-precision products draw up a shortlist, wide enough to cover their error, and
    differences decide among it.
    """
    scaled = centres / (np.abs(centres).max() or 1)
    targets = as_targets(scaled).astype(np.float32).T
    probes = as_probes(scaled[groups]).astype(np.float32)
    lightness = 1 / weights
    rough_lightness = lightness.astype(np.float32)
    error = 6 * product_error(centres.shape[1], np.float32)
    slack = (error * probes[:, -2] * weights[groups] + 1e-30).astype(np.float32)
    partner, cost = np.empty(len(groups), int), np.empty(len(groups))
    weighed_for, weighed = None, targets
    for part in blocks(len(groups), len(centres) + 1000, least=32):
        progress.report(BUILDING, 1 - len(centres) / total)
        asking = groups[part]
        own = rough_lightness[asking]
        if own[0] == own[-1]:  # as most are: the product can then take in the weights
            if weighed_for != own[0]:
                weighed_for, weighed = own[0], targets / (own[0] + rough_lightness)
            rough = probes[part] @ weighed
        else:
            rough = probes[part] @ targets
            rough /= own[:, None] + rough_lightness
        rough[np.arange(len(asking)), asking] = np.inf
        least = rough.min(axis=1)
        limit = least + error * np.abs(least) + slack[part]
        shortlist = np.flatnonzero((rough <= limit[:, None]).any(axis=0))

        exact = by_differences(centres[asking], centres[shortlist])
        exact /= lightness[asking, None] + lightness[shortlist]
        exact[asking[:, None] == shortlist] = np.inf
        cost[part] = exact.min(axis=1)
        # Both sides rank a tie alike, and no one group is everybody's choice.
        rank = np.where(exact == cost[part, None], asking[:, None] ^ shortlist, 2 * total)
        partner[part] = shortlist[rank.argmin(axis=1)]
    return partner, cost


def _chain_joins(groups: "_LazyDistances", mean: bool) -> tuple[Ints, Floats]:
    """Average linkage if `mean`, or else complete, by the nearest-neighbour chain.

    A chain runs from group to nearest group until two choose each other, and those join.
    """
    count = len(groups.names) - 1
    pairs, heights, chain = np.empty((count, 2), int), np.empty(count), [0]
    for step in range(count):
        if not step % 16:
            progress.report(BUILDING, 1 - (1 - step / count) ** 2)
        if count - step < STILL_IN_USE * len(groups.names):
            chain = groups.compact()[chain].tolist()
        while True:
            row, closest = groups.search(chain[-1])
            if len(chain) > 1 and row[chain[-2]] <= row[closest]:
                break
            chain.append(closest)
        heights[step] = row[chain[-2]]
        keep, drop = chain.pop(), chain.pop()
        pairs[step] = groups.names[drop], groups.names[keep]
        groups.join(drop, keep, mean)
        chain = chain or [keep]
    return pairs, heights


class _LazyDistances:
    """Distances with a column for every group, but a row only for those that the chain has met.

    Few have a row at once: leaves get theirs late, and each join gives one back.
    """

    def __init__(
        self, leaves: Floats, sizes: Floats | Ints, metric: Metric, radius: float | None
    ) -> None:
        count, self.radius = len(leaves), radius
        self.leaves, self.sizes, self.metric = leaves.copy(), sizes.astype(float), metric
        self.names = np.arange(count)  # a leaf of each column's group
        self.gone = np.zeros(count)  # infinite once a group has joined another
        self.table: Floats = np.empty((count, count))  # takes memory only where it is written to
        self.row_of: dict[int, int] = {}
        self.spare: list[int] = []
        self.column_of = np.empty(count, np.intp)  # of each row; a spare one's is gone

    def search(self, group: int) -> tuple[Floats, int]:
        """A group's distances, and the first of its nearest."""
        row = self.table[self.row_of[group]] if group in self.row_of else self._measure(group)
        if self.gone[closest := row.argmin()]:
            row += self.gone
            closest = row.argmin()
        return row, int(closest)

    def join(self, drop: int, keep: int, mean: bool) -> None:
        dropped, kept = self.table[self.row_of[drop]], self.table[self.row_of[keep]]
        total, rows = self.sizes[drop] + self.sizes[keep], len(self.row_of) + len(self.spare)
        if mean:
            dropped *= self.sizes[drop] / total
            kept *= self.sizes[keep] / total
            kept += dropped
        else:
            np.maximum(kept, dropped, out=kept)
        self.table[:rows, keep] = kept.take(self.column_of[:rows])
        self.sizes[keep], self.gone[drop], self.leaves[drop] = total, np.inf, np.inf
        self.spare.append(self.row_of.pop(drop))

    def compact(self) -> Ints:
        """Clear away what is gone, within the same memory. Returns each old column's new place."""
        left, places = np.flatnonzero(self.gone == 0), np.cumsum(self.gone == 0) - 1
        old, met = self.table, sorted(self.row_of, key=self.row_of.__getitem__)
        self.table = old.ravel()[: len(left) ** 2].reshape(len(left), -1)
        for row, group in enumerate(met):
            self.table[row] = old[self.row_of[group]].take(left, mode="clip")
        self.column_of[: len(met)] = places[met]
        self.row_of = {group: row for row, group in enumerate(places[met].tolist())}
        self.leaves, self.sizes, self.names = self.leaves[left], self.sizes[left], self.names[left]
        self.gone, self.spare = self.gone[left], []
        return np.asarray(places)

    def _measure(self, leaf: int) -> Floats:
        """Its distances to other unmet leaves are measured. The rest are in its column already."""
        rows = len(self.row_of) + len(self.spare)
        found = by_differences(self.leaves[leaf, None], self.leaves, self.metric)[0]
        if self.metric == "euclidean":
            found = globe.arcs(np.sqrt(found, out=found), self.radius)
        found[self.column_of[:rows]] = self.table[:rows, leaf]
        found[self.column_of[self.spare]] = found[leaf] = np.inf
        own = self.row_of[leaf] = self.spare.pop() if self.spare else rows
        self.table[own], self.column_of[own] = found, leaf
        return np.asarray(self.table[own])


def _single_joins(leaves: Floats, metric: Metric) -> tuple[Ints, Floats]:
    """Single linkage by Prim's method: take in the leaf that is nearest to those taken so far.

    Single-precision products, less their error, show the few leaves that the newest may be nearer
    to than any before it. Only those are measured by differences.
    """
    if metric == "manhattan":
        return _single_joins_by_manhattan(leaves)
    count, centred, leaves = len(leaves), leaves - middle(leaves), np.ascontiguousarray(leaves)
    unit, error = np.abs(centred).max() or 1.0, 6 * product_error(leaves.shape[1], np.float32)
    probes, targets = as_probes(centred / unit), as_targets(centred / unit)
    probes[:, -2] *= 1 - error
    targets[:, -1] = targets[:, -1] * (1 - error) - 1e-30
    probes, targets = probes.astype(np.float32), targets.T.astype(np.float32)
    order, heights = np.zeros(count, int), np.empty(count - 1)
    outside, lowest = np.arange(count), np.full(count, np.inf)
    bar, newest = lowest.astype(np.float32), 0  # `lowest` in the products' units
    for step in range(count - 1):
        lowest[newest], bar[newest] = np.inf, -np.inf
        if not step % STEPS:
            progress.report(BUILDING, 1 - (1 - step / count) ** 2)
            left = np.flatnonzero(bar >= 0)
            outside, lowest, bar = outside[left], lowest[left], bar[left]
            targets = targets.take(left, axis=1)
        near = (probes[order[step]] @ targets <= bar).nonzero()[0]
        if len(near):
            others = leaves.take(outside[near], axis=0)
            found = by_differences(leaves[order[step], None], others)[0]
            lowest[near] = np.minimum(found, lowest[near], out=found)
            bar[near] = found / unit**2
        newest = int(lowest.argmin())
        order[step + 1], heights[step] = outside[newest], lowest[newest]
    pairs = np.column_stack([order[:-1], order[1:]])
    return pairs, np.sqrt(heights) if metric == "euclidean" else heights


def _single_joins_by_manhattan(leaves: Floats) -> tuple[Ints, Floats]:
    """Products say nothing of this distance, so every leaf that is left is measured."""
    leaves, order = leaves.copy(), np.arange(len(leaves))
    lowest, newest = np.full(len(leaves), np.inf), 0
    for left in range(len(leaves) - 1, 0, -1):
        if not left % 16:
            progress.report(BUILDING, 1 - (left / len(leaves)) ** 2)
        for column in (leaves, order, lowest):  # the leaves that are taken gather at the end
            column[newest], column[left] = column[left], column[newest].copy()
        found = by_differences(leaves[left, None], leaves[:left], "manhattan")[0]
        newest = int(np.minimum(lowest[:left], found, out=lowest[:left]).argmin())
    return np.column_stack([order[1:], order[:-1]])[::-1], lowest[-2::-1]
