"""HDBSCAN: the dense groups that last longest as the bar for density is raised."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from clustering_core.algorithms import density
from clustering_core.algorithms.base import ADVANCED, Algorithm
from clustering_core.algorithms.clustering import Clustering
from clustering_core.arrays import Floats, Ints
from clustering_core.numerics import SpanningTree, adjusted_rand, capped_weights, fair_sample
from clustering_core.points import Points
from clustering_core.problems import Notice, Remedy

SWEPT_SIZES = 9
SMALLEST_SHARE, LARGEST_SHARE = 1 / 4000, 1 / 8
FEWEST_SAMPLED = 10  # rows of a sample that it takes to make a cluster
COMPARED_ROWS = 20_000
AS_STEADY = 0.98


class Hdbscan(Algorithm):
    title = "HDBSCAN"
    summary = "Dense groups of any shape, tight or loose. Leaves stray rows out as noise."
    tuned = "min_cluster_size"
    chosen_by = "A smallest cluster of {} gives the result that other sizes agree with most."
    labels: ClassVar[Mapping[str, str]] = {"eom": "The most lasting", "leaf": "The finest"}

    name: Literal["hdbscan"] = "hdbscan"
    min_cluster_size: int | None = Field(
        default=None,
        ge=2,
        lt=10**9,
        title="Smallest cluster",
        description="The fewest rows that count as a cluster. Left empty, it is the size whose "
        "result other sizes agree with most.",
        json_schema_extra=density.COUNTS_ROWS,
    )
    min_samples: int | None = Field(
        default=None,
        ge=1,
        lt=10**9,
        title="Neighbours",
        description="How many rows, itself included, a row's density is measured over. More gives "
        "more noise. Left empty, it is the size of the smallest cluster.",
        json_schema_extra=ADVANCED | density.COUNTS_ROWS,
    )
    selection: Literal["eom", "leaf"] = Field(
        default="eom",
        title="Clusters to keep",
        description="Where a dense group has denser parts: whichever lasts longer as the bar for "
        "density rises (excess of mass), or always the parts.",
        json_schema_extra=ADVANCED,
    )

    def tuning_values(self, points: Points) -> list[float]:
        return list(_sizes(round(points.total)))

    def cluster(self, points: Points) -> Clustering:
        if (size := self.min_cluster_size) is None:
            return self._steadiest(points)
        sample = density.sample_of(points, self.seed)
        neighbours = min(self.min_samples or size, round(points.total))
        shared = () if self.min_samples else _sizes(round(points.total))
        links = density.tree_of(points, neighbours, shared, self.seed)
        counts = capped_weights(sample, size, FEWEST_SAMPLED)
        groups, ends = _select_clusters(
            links, sample.weights, counts, size, self.selection == "leaf"
        )
        reaches, used = np.r_[0, ends][groups], {"min_cluster_size": size}
        found = density.label_all(points, self.seed, groups, reaches, np.arange(len(sample)), used)
        return found if found.k else replace(found, notices=(self._no_groups(size), *found.notices))

    def _steadiest(self, points: Points) -> Clustering:
        """Small sizes find chance clumps, and large ones lose groups, each in its own way."""
        fits = self.fits(points)
        rows = fair_sample(points, COMPARED_ROWS)
        some = [each.labels[rows] for each in fits]
        support = np.array([np.mean(one > 0) * _support(one, some) for one in some])
        return fits[int(np.argmax(support >= AS_STEADY * support.max()))]

    def _no_groups(self, size: int) -> Notice:
        return Notice(
            "all_noise",
            "Every row is noise: the rows don't fall into two or more dense groups of {size:,} "
            "rows. A smaller size may find some, or they may be one cloud.",
            "warning",
            (Remedy("Choose the settings for me", Hdbscan(seed=self.seed)),),
            size=size,
        )


def _sizes(rows: int) -> tuple[int, ...]:
    smallest = max(SMALLEST_SHARE * rows, np.clip(rows // 8, 2, 5))
    largest = max(LARGEST_SHARE * rows, min(rows // 3, 15), smallest)
    sizes = np.geomspace(smallest, largest, SWEPT_SIZES)
    return tuple(sorted({round(float(f"{size:.2g}")) for size in sizes}))


def _support(labels: Ints, all_sizes: list[Ints]) -> float:
    """Adjusted Rand indices added up, with every noise row on its own."""
    if not labels.any():
        return 0
    alone = len(labels) + np.arange(len(labels))
    own, *others = (np.where(each > 0, each, alone) for each in (labels, *all_sizes))
    return sum(adjusted_rand(own, other) for other in others)


@dataclass(eq=False)
class _Component:
    """Rows that are connected and numerous enough, from when they are until they meet others."""

    formed: float  # a height
    mass: float  # the density, 1 / height, at which each row came in, added up
    parts: list["_Component"] = field(default_factory=list)
    ended: float = np.inf
    size: float = 0.0  # when it ended


def _select_clusters(
    links: SpanningTree, weights: Floats, counted: Floats, least: int, finest: bool
) -> tuple[Ints, Floats]:
    """Each row's cluster, counted from 1 with 0 for noise, and the height at which each ends.

    A group needs `counted` to add up to `least`. With `finest`, every group without parts is a
    cluster. The group of all rows never is.
    """
    top, entered = _condensed_tree(links, weights, counted, least)
    groups = [top] if top else []
    for group in groups:
        groups.extend(group.parts)
    worth: dict[_Component, float] = {}
    whole = set()
    for group in reversed(groups[1:]):
        own = group.mass - group.size / group.ended
        parts = sum(worth[part] for part in group.parts)
        worth[group] = max(own, parts)
        if not group.parts or (own >= parts and not finest):
            whole.add(group)
    cluster_of: dict[_Component | None, int] = {}
    ends = []
    for group in groups:
        if group in whole and group not in cluster_of:
            ends.append(group.ended)
            cluster_of[group] = len(ends)
        if group in cluster_of:
            cluster_of |= dict.fromkeys(group.parts, cluster_of[group])
    return np.array([cluster_of.get(group, 0) for group in entered]), np.array(ends)


def _condensed_tree(
    links: SpanningTree, weights: Floats, counted: Floats, least: int
) -> tuple[_Component | None, list[_Component | None]]:
    """The last group, and the first group that each row was in.

    Links of equal height act as one, so a group that ends as soon as it forms never existed.
    """
    # Identical rows are infinitely dense. This stands in for their height of 0.
    tiny = 1e-12 * links.heights.min(initial=1, where=links.heights > 0)
    size, count = weights.tolist(), counted.tolist()
    leader = list(range(len(size)))
    group: list[_Component | None] = [None] * len(size)
    entered = group.copy()
    loose = [[row] for row in leader]  # the rows that came in at the latest height, or not yet

    def settle(side: int) -> None:
        for row in loose[side]:
            entered[row] = group[side]
        loose[side] = []

    for row in np.flatnonzero(counted >= least).tolist():
        height = max(float(links.cores[row]), tiny)
        group[row] = _Component(height, size[row] / height)
    for (one, other), height in zip(
        links.pairs.tolist(), np.maximum(links.heights, tiny).tolist(), strict=True
    ):
        while leader[one] != one:
            leader[one] = one = leader[leader[one]]
        while leader[other] != other:
            leader[other] = other = leader[leader[other]]
        if size[one] < size[other]:
            one, other = other, one
        parts: list[_Component] = []
        older, arriving = [], 0.0
        for side in (one, other):
            if (own := group[side]) and own.formed < height:
                settle(side)
                own.ended, own.size = height, size[side]
                older.append(own)
            else:
                parts += own.parts if own else []
                arriving += size[side]
        leader[other] = one
        size[one] += size[other]
        count[one] += count[other]
        loose[one] += loose[other]
        if len(older) == 1 and not parts:
            older[0].mass += arriving / height
            group[one] = older[0]
        elif count[one] >= least:
            group[one] = _Component(height, size[one] / height, parts + older)
    last = next(row for row, own in enumerate(leader) if row == own)
    settle(last)
    return group[last], entered
