"""What DBSCAN and HDBSCAN share: the rows they look at, and the way from those to every row."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from clustering_core.algorithms.base import approximated
from clustering_core.algorithms.clustering import Clustering, numbers_with_noise
from clustering_core.algorithms.rules import Reaching
from clustering_core.arrays import Floats, Ints
from clustering_core.cache import cached
from clustering_core.numerics.distances import MARGIN, nearest, squares_to_own
from clustering_core.numerics.neighbours import Neighbourhoods, neighbourhoods
from clustering_core.numerics.reachability import Links, links
from clustering_core.numerics.summaries import Sample, roughly_nearest, weighted_sample
from clustering_core.points import Points
from clustering_core.problems import Notice

EXACT_ROWS = 20_000
SAMPLE_ROWS = 6_000
LOOKED_AT_TWICE = 0.12
COUNTS_ROWS: dict[str, Any] = {"counts_rows": True}


def surveyed(points: Points, seed: int) -> Sample:
    return weighted_sample(
        points, EXACT_ROWS if points.distinct <= EXACT_ROWS else SAMPLE_ROWS, seed
    )


@cached
def linked(points: Points, count: int, along_with: tuple[int, ...], seed: int) -> Links:
    """Over the surveyed rows. If `count` is among `along_with`, they share one search."""
    counts = along_with if count in along_with else (count,)
    return links(surveyed(points, seed), _neighbourhoods(points, counts, seed), count)


def spread(
    points: Points,
    seed: int,
    groups: Ints,
    reaches: Floats,
    anchors: Ints,
    used: Mapping[str, float],
) -> Clustering:
    """From each surveyed row's group, 0 for noise, and how far from it a row may be to share that.

    New rows follow the nearest of the `anchors` among them.
    """
    sample, reaches = surveyed(points, seed), reaches * MARGIN
    notices: tuple[Notice, ...] = ()
    if sample.whole:
        labels = groups[points.kinds]
    else:
        closest, gaps = _closest(points, seed)
        labels = groups[closest] * (gaps <= reaches[closest])
        notices = approximated(
            f"Density was measured on a weighted sample of {len(sample):,} of the {len(points):,} "
            "rows, with the settings scaled to match, so the finest detail is missed. Every row "
            "then followed a sampled row near it, or is noise if none is near."
        )
    numbers = numbers_with_noise(labels, groups.max())
    rule = Reaching(sample.matrix[anchors], numbers[groups[anchors]], reaches=reaches[anchors])
    return Clustering(numbers.take(labels), rule, used, notices=notices)


@cached
def _neighbourhoods(points: Points, counts: tuple[int, ...], seed: int) -> Neighbourhoods:
    return neighbourhoods(surveyed(points, seed), counts)


@cached
def _closest(points: Points, seed: int) -> tuple[Ints, Floats]:
    """A surveyed row near each row, and the distance. Exact for those at risk of being noise."""
    rows, anchors = points.matrix, surveyed(points, seed).matrix
    closest = roughly_nearest(rows, anchors)
    squares = squares_to_own(rows, anchors, closest)
    far = np.flatnonzero(squares > np.quantile(squares, 1 - LOOKED_AT_TWICE))
    closest[far] = nearest(rows[far], anchors)
    return closest.astype(np.int32), np.sqrt(squares_to_own(rows, anchors, closest))
