"""Rules for new rows that take more than the nearest anchor. Like `Rule`, they are data only."""

from dataclasses import dataclass

import numpy as np

from clustering_core.algorithms.clustering import Rule
from clustering_core.arrays import Floats, Ints
from clustering_core.numerics.distances import nearest, squares_to_own
from clustering_core.numerics.gaussians import Gaussians


@dataclass(frozen=True, eq=False, kw_only=True)
class Stretched(Rule):
    """Rows are multiplied by `stretch` before they are measured, as the anchors were."""

    stretch: Floats | float

    def assign(self, matrix: Floats) -> Ints:
        return super().assign(matrix * self.stretch)


@dataclass(frozen=True, eq=False, kw_only=True)
class Reaching(Rule):
    """A row beyond its nearest anchor's own reach is noise. So are some anchors, and their rows."""

    reaches: Floats  # (m,)

    def assign(self, matrix: Floats) -> Ints:
        if not self.clusters.any():
            return np.zeros(len(matrix), np.int32)
        closest = nearest(matrix, self.anchors)
        gaps = np.sqrt(squares_to_own(matrix, self.anchors, closest))
        return np.where(gaps <= self.reaches[closest], self.clusters[closest], 0)


@dataclass(frozen=True, eq=False, kw_only=True)
class Likeliest(Rule):
    """The anchors are the means of Gaussians, and a row joins the one likeliest to have made it."""

    model: Gaussians

    def assign(self, matrix: Floats) -> Ints:
        return self.clusters[self.model.likeliest(matrix)[0]]
