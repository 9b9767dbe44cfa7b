"""The mean silhouette: exact where every pair of rows is affordable, estimated beyond."""

from collections.abc import Sequence

import numpy as np

from clustering_core.arrays import Flags, Ints
from clustering_core.numerics import even_sample, silhouettes
from clustering_core.points import Points

EXACT_ROWS = 20_000
SAMPLE_ROWS = 3_000
LEAST_OF_A_CLUSTER = 20


def estimate_note(points: Points) -> list[str]:
    if len(points) <= EXACT_ROWS:
        return []
    return [
        f"The silhouette is estimated from about {SAMPLE_ROWS:,} of the {len(points):,} rows, "
        "drawn from every cluster."
    ]


def mean_silhouettes(points: Points, labelings: Sequence[Ints]) -> list[float]:
    """Each labeling has two clusters or more. Its result doesn't depend on the others."""
    if not labelings:
        return []
    sizes = [np.bincount(labels) for labels in labelings]
    drawn = [_draw(labels, of) for labels, of in zip(labelings, sizes, strict=True)]
    rows = np.flatnonzero(np.any(drawn, axis=0))
    samples = [labels[rows] * own[rows] for labels, own in zip(labelings, drawn, strict=True)]
    means = []
    for labels, of, found in zip(
        samples, sizes, silhouettes(points.matrix[rows], samples), strict=True
    ):
        by_cluster = np.bincount(labels, found.values)[1:] / np.bincount(labels)[1:]
        means.append(float(np.average(by_cluster, weights=of[1:])))
    return means


def _draw(labels: Ints, sizes: Ints) -> Flags:
    """An even sample that all labelings share, with more of any cluster that it barely meets."""
    if len(labels) <= EXACT_ROWS:
        return labels > 0
    drawn = np.zeros(len(labels), bool)
    drawn[even_sample(len(labels), SAMPLE_ROWS)] = True
    least = np.clip(SAMPLE_ROWS // len(sizes), 2, LEAST_OF_A_CLUSTER)
    thin = np.bincount(labels[drawn], minlength=len(sizes)) < least
    thin[0] = False
    if thin.any():
        rows = np.flatnonzero(thin[labels])
        rows = rows[np.argsort(labels[rows], kind="stable")]
        for members in np.split(rows, np.cumsum(sizes[thin])[:-1]):
            drawn[members[even_sample(len(members), least)]] = True
    return drawn
