"""What DBSCAN and HDBSCAN share: the rows they look at, and the way from those to every row."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from clustering_core.algorithms.base import approximated
from clustering_core.algorithms.clustering import Clustering, Rule, numbers_with_noise
from clustering_core.arrays import Flags, Floats, Ints, subset
from clustering_core.cache import cached
from clustering_core.numerics import (
    MARGIN,
    Neighbourhoods,
    SpanningTree,
    WeightedSample,
    nearest,
    neighbourhoods,
    roughly_nearest,
    spanning_tree,
    squares_to_own,
    weighted_sample,
)
from clustering_core.points import Points
from clustering_core.problems import Notice

EXACT_ROWS = 20_000
SAMPLE_ROWS = 6_000
LOOKED_AT_TWICE = 0.12
COUNTS_ROWS: dict[str, Any] = {"counts_rows": True}


@dataclass(frozen=True, eq=False, kw_only=True)
class DensityRule(Rule):
    """A row beyond its nearest anchor's own reach is noise. So are some anchors, and their rows."""

    reaches: Floats  # (m,)

    def by_neighbours(self, clusters: int) -> bool:
        return True

    def with_only(self, kept: Flags) -> Self:
        return replace(super().with_only(kept), reaches=self.reaches[kept])

    def _reach_of(self, anchors: Ints) -> Floats:
        return self.reaches[anchors]


def sample_of(points: Points, seed: int) -> WeightedSample:
    return weighted_sample(
        points, EXACT_ROWS if points.distinct <= EXACT_ROWS else SAMPLE_ROWS, seed
    )


@cached
def tree_of(points: Points, count: int, along_with: tuple[int, ...], seed: int) -> SpanningTree:
    """Over the sampled rows. If `count` is among `along_with`, they share one search."""
    counts = along_with if count in along_with else (count,)
    return spanning_tree(sample_of(points, seed), _neighbourhoods(points, counts, seed), count)


def label_all(
    points: Points,
    seed: int,
    groups: Ints,
    reaches: Floats,
    anchors: Ints,
    used: Mapping[str, float],
) -> Clustering:
    """From each sampled row's group, 0 for noise, and how far from it a row may be to share that.

    New rows follow the nearest of the `anchors` among them.
    """
    sample, reaches = sample_of(points, seed), reaches * MARGIN
    notices: tuple[Notice, ...] = ()
    if sample.whole:
        labels = groups[points.kinds]
    else:
        closest, gaps = _closest(points, seed)
        labels = groups[closest] * (gaps <= reaches[closest])
        notices = approximated(
            "Density was measured on a weighted sample of {sampled:,} of the {rows:,} rows, with "
            "the settings scaled to match, so the finest detail is missed. Every row then followed "
            "a sampled row near it, or is noise if none is near.",
            sampled=len(sample),
            rows=len(points),
        )
    numbers = numbers_with_noise(points, labels, groups.max())
    rule = DensityRule(sample.matrix[anchors], numbers[groups[anchors]], reaches=reaches[anchors])
    return Clustering(numbers.take(labels), rule, used, notices=notices)


@cached
def _neighbourhoods(points: Points, counts: tuple[int, ...], seed: int) -> Neighbourhoods:
    return neighbourhoods(sample_of(points, seed), counts)


@cached
def _closest(points: Points, seed: int) -> tuple[Ints, Floats]:
    """A sampled row near each row, and the distance. Exact for those at risk of being noise."""
    rows, anchors = points.cells, sample_of(points, seed).matrix
    closest = roughly_nearest(rows, anchors)
    squares = squares_to_own(rows, anchors, closest)
    far = np.flatnonzero(squares > np.quantile(squares, 1 - LOOKED_AT_TWICE))
    closest[far] = nearest(subset(rows, far), anchors)
    return closest.astype(np.int32), np.sqrt(squares_to_own(rows, anchors, closest))
