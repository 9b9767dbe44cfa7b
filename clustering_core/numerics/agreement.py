"""How far two labelings of the same rows agree, all from one table of counts."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from clustering_core import progress
from clustering_core.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Agreement:
    """Counts of rows, none of them 0: in each class, in each cluster, and in each pair of them."""

    classes: Ints
    clusters: Ints
    cells: Ints

    @classmethod
    def between(cls, classes: Ints, clusters: Ints) -> Self:
        cells = classes.astype(np.int64) * (int(clusters.max(initial=0)) + 1) + clusters
        return cls(*(np.unique_counts(codes).counts for codes in (classes, clusters, cells)))

    def adjusted_rand(self) -> float:
        one, other = _pairs(self.classes), _pairs(self.clusters)
        if one == (both := _pairs(self.cells)) == other:  # even where the formula divides by zero
            return 1.0
        chance = one * other / _pairs(self.cells.sum(keepdims=True))
        return (both - chance) / ((one + other) / 2 - chance)

    def fowlkes_mallows(self) -> float:
        return _pairs(self.cells) / float(np.sqrt(_pairs(self.classes) * _pairs(self.clusters)))

    def homogeneity(self) -> float:
        return self._information() / _entropy(self.classes)

    def completeness(self) -> float:
        return self._information() / _entropy(self.clusters)

    def v_measure(self, beta: float) -> float:
        weighted = _entropy(self.classes) + beta * _entropy(self.clusters)
        return (1 + beta) * self._information() / weighted

    def adjusted_mutual_info(self) -> float:
        most, chance = (_entropy(self.classes) + _entropy(self.clusters)) / 2, self._by_chance()
        return (self._information() - chance) / (most - chance)

    def _information(self) -> float:
        return max(_entropy(self.classes) + _entropy(self.clusters) - _entropy(self.cells), 0)

    def _by_chance(self) -> float:
        """The mean information of shuffled labels. Overlaps too unlikely to count are skipped."""
        from scipy.special import gammaln

        if len(self.clusters) == 1:
            return 0
        rows, total = self.cells.sum(), 0.0
        log_factorial = gammaln(np.arange(rows + 1) + 1)

        def log_ways(out_of: Ints, taken: Ints) -> Floats:
            return np.asarray(
                log_factorial[out_of] - log_factorial[taken] - log_factorial[out_of - taken]
            )

        sizes, repeats = np.unique_counts(self.clusters)
        for size, times in zip(*np.unique_counts(self.classes), strict=True):
            progress.report("Comparing with the known label", size / self.classes.max())
            usual = size * sizes / rows
            reach = (10 * np.sqrt(usual) + 20).astype(int)
            low = np.maximum(usual.astype(int) - reach, np.maximum(size + sizes - rows, 1))
            spans = np.minimum(usual.astype(int) + reach, np.minimum(size, sizes)) - low + 1
            of = np.repeat(np.arange(len(sizes)), spans)
            shared = np.arange(len(of)) + (low + spans - np.cumsum(spans))[of]
            odds = log_ways(size, shared) + log_ways(rows - size, sizes[of] - shared)
            odds = np.exp(odds - log_ways(rows, sizes[of]))
            total += times * (repeats[of] * odds * shared / rows * np.log(shared / usual[of])).sum()
        return total


def adjusted_rand(first: Ints, second: Ints) -> float:
    """For labels from 0. As scikit-learn's, but quicker: Suggest needs hundreds."""
    return Agreement.between(first, second).adjusted_rand()


def _pairs(counts: Ints) -> float:
    return float((counts * (counts - 1)).sum() / 2)


def _entropy(counts: Ints) -> float:
    shares = counts / counts.sum()
    return float(-(shares * np.log(shares)).sum())
