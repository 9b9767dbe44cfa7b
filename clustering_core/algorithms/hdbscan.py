"""HDBSCAN: the dense groups that last longest as the bar for density is raised."""

from collections.abc import Mapping
from dataclasses import replace
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from clustering_core.algorithms import density
from clustering_core.algorithms.base import ADVANCED, Algorithm
from clustering_core.algorithms.clustering import Clustering
from clustering_core.arrays import Ints
from clustering_core.numerics.agreement import adjusted_rand
from clustering_core.numerics.neighbours import counted
from clustering_core.numerics.persistence import lasting_groups
from clustering_core.numerics.summaries import even_sample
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
        return list(_sizes(len(points)))

    def cluster(self, points: Points) -> Clustering:
        if (size := self.min_cluster_size) is None:
            return self._steadiest(points)
        sample = density.surveyed(points, self.seed)
        neighbours = min(self.min_samples or size, len(points))
        shared = () if self.min_samples else _sizes(len(points))
        links = density.linked(points, neighbours, shared, self.seed)
        counts = counted(sample, size, FEWEST_SAMPLED)
        groups, ends = lasting_groups(links, sample.weights, counts, size, self.selection == "leaf")
        reaches, used = np.r_[0, ends][groups], {"min_cluster_size": size}
        found = density.spread(points, self.seed, groups, reaches, np.arange(len(sample)), used)
        return found if found.k else replace(found, notices=(self._no_groups(), *found.notices))

    def _steadiest(self, points: Points) -> Clustering:
        """Small sizes find chance clumps, and large ones lose groups, each in its own way."""
        fits = self.fits(points)
        rows = even_sample(len(points), COMPARED_ROWS)
        some = [each.labels[rows] for each in fits]
        support = np.array([np.mean(one > 0) * _support(one, some) for one in some])
        return fits[int(np.argmax(support >= AS_STEADY * support.max()))]

    def _no_groups(self) -> Notice:
        return Notice(
            "all_noise",
            "Every row is noise: the rows don't fall into two or more dense groups of "
            f"{self.min_cluster_size:,} rows. A smaller size may find some, or they may be one "
            "cloud.",
            "warning",
            (Remedy("Choose the settings for me", Hdbscan(seed=self.seed)),),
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
