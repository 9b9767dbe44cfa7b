"""Each row's silhouette."""

from collections.abc import Sequence

from clustering_core.arrays import Floats, Ints


def silhouettes(matrix: Floats, labelings: Sequence[Ints]) -> list[Floats]:
    from sklearn.metrics import silhouette_samples

    return [silhouette_samples(matrix, labels) for labels in labelings]
