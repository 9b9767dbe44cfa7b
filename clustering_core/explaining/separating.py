"""Which of the clustered columns separate the clusters, and which only add noise."""

from dataclasses import dataclass

import numpy as np

from clustering_core.cache import cached
from clustering_core.numerics import group_means
from clustering_core.run import Run
from clustering_core.validating import encoded

NOISE_BELOW = 0.05
STRONG_FROM = 0.4


@dataclass(frozen=True)
class Separation:
    column: str
    explained: float  # the share of its variance that lies between clusters, beyond chance
    marks_a_cluster: bool  # some cluster, however small, is over a standard deviation out

    @property
    def is_noise(self) -> bool:
        return self.explained < NOISE_BELOW and not self.marks_a_cluster

    @property
    def words(self) -> str:
        if self.explained >= NOISE_BELOW:
            return "separates well" if self.explained >= STRONG_FROM else "helps"
        return "marks a small cluster" if self.marks_a_cluster else "only noise"


@cached
def separating_columns(run: Run) -> tuple[Separation, ...]:
    """The best first, by epsilon squared on the prepared values. Noise rows take no part.

    Empty unless there are two clusters, and a cluster with two rows.
    """
    sizes, labels = run.clustering.sizes, run.clustering.labels
    rows, k = int(sizes.sum()), len(sizes)
    if not 1 < k < rows:
        return ()
    matrix = encoded(run.features, np.flatnonzero(labels))
    matrix -= matrix[0].copy()  # so that a constant column is exactly zero
    matrix -= matrix.mean(axis=0)
    total = np.einsum("ij,ij->j", matrix, matrix)
    between = sizes[:, None] * group_means(matrix, labels[labels > 0] - 1, k) ** 2
    sources = np.array([column.name for column in run.features.fitted.sources], object)
    found = []
    for name in run.analysis.preparation.clustered:
        own = sources == name
        shares = between[:, own].sum(axis=1) / (total[own].sum() or np.inf)
        explained = max(0.0, 1 - (1 - shares.sum()) * (rows - 1) / (rows - k))
        # A share times the rows is a cluster's squared z-score; chance rarely takes it past 16.
        marks = (shares * rows > np.maximum(sizes, 16)).any()
        found.append(Separation(name, float(explained), bool(marks)))
    return tuple(sorted(found, key=lambda separation: -round(separation.explained, 9)))
