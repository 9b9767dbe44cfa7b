"""The scores that follow from the clusters' means. Each gives a value, or why it has none."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clustering_core.arrays import Floats, Ints
from clustering_core.numerics import (
    blocks,
    by_differences,
    group_means,
    squared_lengths,
    squares_to_own,
)
from clustering_core.points import Points

ALL_NOISE = "Every row is noise, so there are no clusters to score."


@dataclass(frozen=True, eq=False)
class Partition:
    """Arrays are of clusters 1 to k: noise is dropped."""

    points: Points
    labels: Ints

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.labels)[1:]

    @property
    def why_incomparable(self) -> str | None:
        """Why distances within clusters can't be set against those between them."""
        if len(self.sizes) < 2:
            return "It needs at least two clusters to compare." if len(self.sizes) else ALL_NOISE
        return "Every row is alone in its cluster." if self.sizes.max() == 1 else None

    def inertia(self) -> float | str:
        return self._spread[1] if len(self.sizes) else ALL_NOISE

    def calinski_harabasz(self) -> float | str:
        if reason := self.why_incomparable:
            return reason
        means, within, _ = self._spread
        if not within:
            return "The rows of each cluster are identical, so there is no spread to divide by."
        rows, k = self.sizes.sum(), len(self.sizes)
        between = self.sizes @ squared_lengths(means - self.sizes @ means / rows)
        return float(between / within * (rows - k) / (k - 1))

    def davies_bouldin(self) -> float | str:
        if reason := self.why_incomparable:
            return reason
        means, _, radii = self._spread
        worst = np.empty(len(means))
        for part in blocks(len(means), len(means)):
            apart = np.sqrt(by_differences(means[part], means))
            np.fill_diagonal(apart[:, part], np.inf)
            if not apart.all():
                return "Two clusters have the same centre, so there is no distance to divide by."
            worst[part] = ((radii[part, None] + radii) / apart).max(axis=1)
        return float(worst.mean())

    @cached_property
    def _spread(self) -> tuple[Floats, float, Floats]:
        """The means, the inertia, and each cluster's mean distance from its mean."""
        matrix, labels = self.points.matrix, self.labels
        means = group_means(matrix, labels, len(self.sizes) + 1)
        squares = squares_to_own(matrix, means, labels)
        # The mean of identical rows can be off by a rounding, which is no spread.
        varied = np.bincount(labels[self.points.first_of_kind], minlength=len(means))[1:] > 1
        inertia = np.bincount(labels, squares)[1:] @ varied
        radii = np.bincount(labels, np.sqrt(squares, out=squares))[1:] / self.sizes * varied
        return means[1:], float(inertia), radii
