"""Clustering other rows in the same way, and how well each cluster comes back."""

from collections.abc import Iterator

import numpy as np

from clustering_core.algorithms import Algorithm, Clustering
from clustering_core.arrays import Floats, Ints
from clustering_core.cache import Cache, keeping
from clustering_core.points import Points
from clustering_core.problems import Problem

# A bootstrap holds this share of the rows. Its copies would be dense spots that aren't there.
RESAMPLED = 1 - 1 / np.e
_LEAST_OF_A_CLUSTER = 12


def pinned(algorithm: Algorithm, clustering: Clustering) -> Algorithm:
    """With the tuned setting as it took effect: a tree's height means less on fewer rows."""
    return algorithm.with_setting(algorithm.tuned, clustering.used[algorithm.tuned])


def scaled(algorithm: Algorithm, share: float) -> Algorithm:
    """For that share of the rows. A setting that counts rows says so with `counts_rows`."""
    for name, field in type(algorithm).model_fields.items():
        extra, rows = field.json_schema_extra, getattr(algorithm, name)
        if rows and isinstance(extra, dict) and extra.get("counts_rows"):
            least = max((getattr(bound, "ge", 1) for bound in field.metadata), default=1)
            algorithm = algorithm.with_setting(name, max(round(rows * share), least))
    return algorithm


def refit(matrix: Floats, algorithm: Algorithm) -> Ints | None:
    """The labels, or None if the method can't cluster these rows."""
    with keeping(Cache()):  # what is learnt here must not crowd out the analyst's results
        try:
            return algorithm.cluster(Points("refit", matrix)).labels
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


def overlaps(labels: Ints, again: Ints, k: int) -> Floats:
    """Each cluster's best Jaccard overlap with a cluster of `again`; NaN if it has no rows here."""
    width = int(again.max()) + 1
    shared = np.bincount(labels.astype(np.intp) * width + again, minlength=(k + 1) * width)
    shared = shared.reshape(k + 1, width)
    sizes = shared.sum(axis=1)
    jaccard = shared / (sizes[:, None] + shared.sum(axis=0) - shared).clip(1)
    return np.where(sizes > 0, jaccard[:, 1:].max(axis=1, initial=0), np.nan)[1:]
