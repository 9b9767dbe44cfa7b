"""Rules for new rows that take more than the nearest anchor."""

from dataclasses import dataclass

import numpy as np

from clustering_core.algorithms.clustering import Rule
from clustering_core.arrays import Floats, Ints
from clustering_core.numerics.distances import nearest, squares_to_own
from clustering_core.numerics.gaussians import Gaussians


@dataclass(frozen=True, eq=False, kw_only=True)
class Stretched(Rule):
    stretch: Floats | float

    def assign(self, matrix: Floats) -> Ints:
        return super().assign(matrix * self.stretch)


@dataclass(frozen=True, eq=False, kw_only=True)
class Reaching(Rule):
    reaches: Floats

    def assign(self, matrix: Floats) -> Ints:
        if not len(self.anchors):
            return np.zeros(len(matrix), np.int32)
        closest = nearest(matrix, self.anchors)
        gaps = np.sqrt(squares_to_own(matrix, self.anchors, closest))
        return self.clusters[closest] * (gaps <= self.reaches[closest])


@dataclass(frozen=True, eq=False, kw_only=True)
class Likeliest(Rule):
    model: Gaussians

    def assign(self, matrix: Floats) -> Ints:
        return self.clusters[self.model.likeliest(matrix)[0]]
