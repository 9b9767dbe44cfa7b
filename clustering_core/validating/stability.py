"""Clustering other rows in the same way, and how well each cluster comes back."""

from collections.abc import Iterator

import numpy as np

from clustering_core.algorithms import Algorithm
from clustering_core.arrays import Floats, Ints, Matrix
from clustering_core.cache import Cache, keeping
from clustering_core.numerics import best_matches, even_sample, nearest_neighbours, squares_to_own
from clustering_core.points import Points
from clustering_core.problems import Problem
from clustering_core.validating.grading import REPRODUCIBLE

# A bootstrap holds this share of the rows. Its copies would be dense spots that aren't there.
RESAMPLED = 1 - 1 / np.e
_LEAST_OF_A_CLUSTER = 12
_FEWEST_COUNTED = 5
_ROWS_FOR_SHAPE = 2000
_ROUND_COLUMNS = 10  # with more, luck never holds the cuts of a round cloud still
_NEEDED_IF_ROUND, _NEEDED_IF_BOXY = 0.97, 0.92


def stability_needed(matrix: Matrix) -> float:
    """From which cuts through these rows are reproducible.

    A round cloud could as well be cut anywhere else, yet with few columns the luck of the sample
    holds the cuts fairly still. An evenly filled box has corners, which hold some cuts for good.
    """
    if not 1 < matrix.shape[1] <= _ROUND_COLUMNS:
        return REPRODUCIBLE
    some = matrix[even_sample(len(matrix), _ROWS_FOR_SHAPE)]
    (rows, columns), some = some.shape, some - some.mean(axis=0)
    variances = np.linalg.eigvalsh(some.T @ some)
    # Marchenko and Pastur's edge, and standard errors of skewness and kurtosis, with margins.
    widest = (1 + (np.sqrt(columns) + 1) / np.sqrt(rows)) ** 2 * variances.mean()
    if variances[-1] > widest or not (spreads := some.std(axis=0)).all():
        return REPRODUCIBLE
    scores = some / spreads
    if np.abs((scores**3).mean(axis=0)).max() > 3.5 * np.sqrt(6 / rows):
        return REPRODUCIBLE
    boxy = (scores**4).mean() < 3 - 2.5 * np.sqrt(24 / scores.size)
    return _NEEDED_IF_BOXY if boxy else _NEEDED_IF_ROUND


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


def refit(points: Points, algorithm: Algorithm) -> Ints | None:
    """The labels, or None if the method can't cluster these rows."""
    with keeping(Cache()):  # what is learnt here must not crowd out the analyst's results
        try:
            return algorithm.quick_labels(points)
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
