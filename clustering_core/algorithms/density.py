"""What DBSCAN and HDBSCAN share: the rows they look at, and the way from those to every row."""

from collections.abc import Mapping

import numpy as np
from pydantic.json_schema import JsonDict

from clustering_core.algorithms.base import approximated
from clustering_core.algorithms.clustering import Clustering
from clustering_core.algorithms.rules import Reaching
from clustering_core.arrays import Floats, Ints
from clustering_core.cache import cached
from clustering_core.numerics.distances import squares_to_own
from clustering_core.numerics.groups import numbers_by_size
from clustering_core.numerics.modes import MARGIN
from clustering_core.numerics.neighbours import Neighbourhoods, neighbourhoods
from clustering_core.numerics.reachability import Links, links
from clustering_core.numerics.summaries import Sample, weighted_sample
from clustering_core.points import Points
from clustering_core.problems import Notice

EXACT_ROWS = 20_000
SAMPLE_ROWS = 6_000
COUNTS_ROWS: JsonDict = {"counts_rows": True}
NOISE_CURVE = {"noise": "Noise (% of rows)"}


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
        labels = groups[np.cumsum(points.first_of_kind) - 1]
    else:
        closest, gaps = _closest(points, seed)
        labels = groups[closest] * (gaps <= reaches[closest])
        notices = approximated(
            f"Density was measured on a weighted sample of {len(sample):,} of the {len(points):,} "
            "rows, with the settings scaled to match, so the finest detail is missed. Every row "
            "then followed a sampled row near it, or is noise if none is near."
        )
    sizes = np.bincount(labels, minlength=groups.max() + 1)
    numbers = numbers_by_size(labels, np.r_[0, sizes[1:]])
    numbers[0] = 0
    rule = Reaching(sample.matrix[anchors], numbers[groups[anchors]], reaches=reaches[anchors])
    measures = {"noise": 100 * sizes[0] / len(points)}
    return Clustering(numbers.take(labels), rule, used, notices=notices, measures=measures)


@cached
def _neighbourhoods(points: Points, counts: tuple[int, ...], seed: int) -> Neighbourhoods:
    return neighbourhoods(surveyed(points, seed), counts)


@cached
def _closest(points: Points, seed: int) -> tuple[Ints, Floats]:
    from clustering_core.numerics.distances import nearest

    anchors = surveyed(points, seed).matrix
    closest = nearest(points.matrix, anchors)
    return closest, np.sqrt(squares_to_own(points.matrix, anchors, closest))
