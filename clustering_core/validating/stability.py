"""Clustering other rows in the same way, and how well each cluster comes back."""

from collections.abc import Iterator

import numpy as np

from clustering_core.algorithms import Algorithm
from clustering_core.arrays import Floats, Ints
from clustering_core.cache import Cache, keeping
from clustering_core.numerics import best_matches, nearest_neighbours, squares_to_own
from clustering_core.points import Points
from clustering_core.problems import Problem

# A bootstrap holds this share of the rows. Its copies would be dense spots that aren't there.
RESAMPLED = 1 - 1 / np.e
_LEAST_OF_A_CLUSTER = 12
_FEWEST_COUNTED = 5


def scaled(algorithm: Algorithm, share: float, matrix: Floats) -> Algorithm:
    """The settings that mean the same on `matrix`, which has that share of the rows.

    A setting marked `counts_rows` shrinks with the rows, but not to nothing. Where it is held up,
    a tuned radius widens until it takes in that many rows.
    """
    counts = algorithm.marked("counts_rows")
    excess = 1.0
    for name in counts:
        if rows := getattr(algorithm, name):
            fewer = max(round(rows * share), min(rows, _FEWEST_COUNTED))
            algorithm, excess = algorithm.with_setting(name, fewer), fewer / (rows * share)
    if counts and isinstance(radius := getattr(algorithm, algorithm.tuned), float):
        return algorithm.with_setting(algorithm.tuned, radius * excess ** _growth(matrix))
    return algorithm


def _growth(matrix: Floats) -> float:
    """To hold t times the rows, a radius grows by t to this power: 1/2 on a plane."""
    some = slice(None, None, len(matrix) // 200 + 1)
    neighbours = nearest_neighbours(matrix, min(4 * _FEWEST_COUNTED + 1, len(matrix)), some)
    near, far = (
        np.median(squares_to_own(matrix[some], matrix, rows))
        for rows in neighbours.take([_FEWEST_COUNTED, 4 * _FEWEST_COUNTED], 1, mode="clip").T
    )
    return min(float(np.log(far / near) / np.log(4**2)), 1.0) if near else 0.0


def refit(matrix: Floats, algorithm: Algorithm, shares: Floats | None = None) -> Ints | None:
    """The labels, or None if the method can't cluster these rows."""
    with keeping(Cache()):  # what is learnt here must not crowd out the analyst's results
        try:
            return algorithm.quick_labels(Points("refit", matrix, shares))
        except Problem:
            return None


def resamples(groups: list[Ints], most: int, random: np.random.Generator) -> Iterator[Ints]:
    """Endless draws of about `most` rows at most, from the rows of the noise and of each cluster.

    A cluster that so few rows would miss is drawn more densely than the rest.
    """
    sizes = np.array([len(group) for group in groups])
    share = min(RESAMPLED, most / sizes.sum())
    least = min(_LEAST_OF_A_CLUSTER, most / len(groups))
    chances = np.clip(least / sizes.clip(1), share, RESAMPLED)
    chances[0] = share
    while True:
        counts = random.binomial(sizes, chances)
        drawn = [random.choice(g, n, replace=False) for g, n in zip(groups, counts, strict=True)]
        yield np.sort(np.concatenate(drawn))


def jaccard_indices(labels: Ints, again: Ints, k: int) -> Floats:
    """Each cluster's best Jaccard overlap with a cluster of `again`; NaN if it has no rows here."""
    found, present = np.full(k + 1, np.nan), np.unique(labels)
    found[present] = best_matches(labels, again)[1][present]
    return found[1:]
