"""A rule for new rows as a file holds it. These field names are fixed for good."""

from functools import cached_property
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from clustering_core.algorithms import Likeliest, Reaching, Rule, Stretched
from clustering_core.arrays import Floats
from clustering_core.numerics import Gaussians
from clustering_core.settings import Settings

LARGEST = 1e120  # squares and their sums must stay within the range of floats

Number = Annotated[float, Field(ge=-LARGEST, le=LARGEST)]
Length = Annotated[float, Field(ge=0)]
Count = Annotated[int, Field(ge=0, lt=2**31)]
Matrix = tuple[tuple[Number, ...], ...]


class Densities(Settings):
    """A Gaussian around each anchor."""

    whitening: Matrix | tuple[Matrix, ...]  # diagonals, or whole matrices
    log_peaks: tuple[Number, ...]


class StoredRule(Settings):
    """A row follows its nearest anchor. At most one of the last four fields refines that."""

    anchors: Matrix
    clusters: tuple[Count, ...]  # of each anchor; 0 is noise
    metric: Literal["euclidean", "manhattan", "cosine", "correlation"] = "euclidean"
    reach: Length | None = None  # further from the anchor than this, a row is noise
    reaches: tuple[Length, ...] | None = None  # the same, for each anchor
    stretch: tuple[Number, ...] | None = None  # multiplies a row before it is measured
    densities: Densities | None = None  # the likeliest anchor wins, not the nearest

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        refinements = (self.reach, self.reaches, self.stretch, self.densities)
        if sum(refinement is not None for refinement in refinements) > 1:
            raise ValueError("the rule is of two kinds")
        if (self.reaches is not None or self.densities) and self.metric != "euclidean":
            raise ValueError("the rule can't use its distance")
        if not self.anchors and self.reaches is None:
            raise ValueError("the rule has no anchors")
        return self

    @classmethod
    def from_rule(cls, rule: Rule, width: int) -> Self:
        more: dict[str, Any] = {}
        if isinstance(rule, Reaching):
            more["reaches"] = np.minimum(rule.reaches, LARGEST).tolist()
        elif isinstance(rule, Stretched):
            more["stretch"] = np.broadcast_to(rule.stretch, width).tolist()
        elif isinstance(rule, Likeliest):
            whitening, log_peaks = rule.model.whitening, rule.model.log_peaks
            more["densities"] = {"whitening": whitening.tolist(), "log_peaks": log_peaks.tolist()}
        anchors, clusters = rule.anchors.tolist(), rule.clusters.tolist()
        return cls.of(
            anchors=anchors, clusters=clusters, metric=rule.metric, reach=rule.reach, **more
        )

    def check_shapes(self, width: int) -> None:
        """For prepared rows of `width` columns."""
        count = len(self.anchors)
        placed = width + (self.metric in ("cosine", "correlation"))
        right = len(self.clusters) == count and all(len(row) == placed for row in self.anchors)
        right &= self.reaches is None or len(self.reaches) == count
        right &= self.stretch is None or len(self.stretch) == width
        if self.densities:
            right &= len(self.densities.log_peaks) == count
            right &= np.shape(self.densities.whitening) in ((count, width), (count, width, width))
        if not right:
            raise ValueError("the rule doesn't fit the columns")

    @cached_property
    def live(self) -> Rule:
        anchors: Floats = np.array(self.anchors, float)
        clusters = np.array(self.clusters, np.int32)
        if self.reaches is not None:
            return Reaching(anchors, clusters, reaches=np.array(self.reaches))
        if self.stretch is not None:
            return Stretched(anchors, clusters, self.metric, stretch=np.array(self.stretch))
        if given := self.densities:
            gaussians = Gaussians(anchors, np.array(given.whitening), np.array(given.log_peaks))
            return Likeliest(anchors, clusters, model=gaussians)
        return Rule(anchors, clusters, self.metric, self.reach)
