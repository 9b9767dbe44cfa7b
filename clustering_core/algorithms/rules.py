"""How a result places new rows. A rule is data only, so that it can be stored."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from clustering_core.arrays import Flags, Floats, Ints
from clustering_core.numerics.distances import Metric, embed, squares_to_own
from clustering_core.numerics.gaussians import Gaussians
from clustering_core.numerics.searching import nearest_anchor


@dataclass(frozen=True, eq=False)
class Followed:
    """For each row. Where there is no cluster at all, `closest` and `gaps` are 0."""

    labels: Ints
    closest: Ints  # its own cluster or, for noise, the nearest one
    gaps: Floats  # to the anchor of that cluster


@dataclass(frozen=True, eq=False)
class Rule:
    """A row joins the cluster of its nearest anchor."""

    anchors: Floats  # (m, d), where `placed` puts rows
    clusters: Ints  # (m,)
    metric: Metric = "euclidean"
    reach: float | None = None  # a row further than this from every anchor is noise

    def follow(self, matrix: Floats) -> Followed:
        """Label prepared rows, and measure how far each is from the clusters."""
        if not len(matrix) or not self.clusters.any():
            nowhere = np.zeros(len(matrix), np.int32)
            return Followed(nowhere, nowhere, np.zeros(len(matrix)))
        rows = self.placed(matrix)
        anchors = self._anchors_of(rows)
        labels, gaps = self.clusters[anchors], self.gaps(rows, anchors)
        if len(strays := np.flatnonzero(labels == 0)):  # their anchor is itself noise
            clustered, some = np.flatnonzero(self.clusters), rows[strays]
            anchors[strays] = clustered[nearest_anchor(some, self.anchors[clustered], self.metric)]
            gaps[strays] = self.gaps(some, anchors[strays])
        if (reach := self._reach_of(anchors)) is not None:
            labels[gaps > reach] = 0
        return Followed(labels, self.clusters[anchors], gaps)

    def placed(self, matrix: Floats) -> Floats:
        """Prepared rows, in the space of the anchors."""
        return embed(matrix, self.metric)

    def gaps(self, rows: Floats, anchors: Ints) -> Floats:
        """From each placed row to the anchor given for it."""
        if self.metric == "manhattan":
            gaps = self.anchors.take(anchors, axis=0)
            gaps -= rows
            return np.asarray(np.einsum("ij->i", np.abs(gaps, out=gaps)))
        return np.sqrt(squares_to_own(rows, self.anchors, anchors))

    def with_only(self, kept: Flags) -> Self:
        """Without the other anchors."""
        return replace(self, anchors=self.anchors[kept], clusters=self.clusters[kept])

    def _anchors_of(self, rows: Floats) -> Ints:
        return nearest_anchor(rows, self.anchors, self.metric)

    def _reach_of(self, anchors: Ints) -> Floats | float | None:
        return self.reach


@dataclass(frozen=True, eq=False, kw_only=True)
class Stretched(Rule):
    """Rows are multiplied by `stretch` before they are measured, as the anchors were."""

    stretch: Floats | float

    def placed(self, matrix: Floats) -> Floats:
        return super().placed(matrix * self.stretch)


@dataclass(frozen=True, eq=False, kw_only=True)
class Reaching(Rule):
    """A row beyond its nearest anchor's own reach is noise. So are some anchors, and their rows."""

    reaches: Floats  # (m,)

    def with_only(self, kept: Flags) -> Self:
        return replace(super().with_only(kept), reaches=self.reaches[kept])

    def _reach_of(self, anchors: Ints) -> Floats:
        return self.reaches[anchors]


@dataclass(frozen=True, eq=False, kw_only=True)
class Likeliest(Rule):
    """The anchors are the means of Gaussians, and a row joins the one likeliest to have made it."""

    model: Gaussians

    def _anchors_of(self, rows: Floats) -> Ints:
        return self.model.likeliest(rows)[0]
