"""The rule for new rows: as a file holds it, and tried on the fitted rows as if they were new.

A row that helped to place an anchor is flattered by it, and one that is an anchor proves nothing.
So each row is measured against what would be left without it.
"""

from dataclasses import replace
from functools import cached_property
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from clustering_core.algorithms import (
    Classes,
    DensityRule,
    Division,
    Gaussians,
    GowerRule,
    MixtureRule,
    Prediction,
    Rule,
)
from clustering_core.arrays import Floats, Ints, SparseMatrix, by_blocks
from clustering_core.numerics import distances_to_own, middle, nearest
from clustering_core.points import Answers
from clustering_core.settings import Settings, omitted_at

LARGEST = 1e120  # squares and their sums must stay within the range of floats

Number = Annotated[float, Field(ge=-LARGEST, le=LARGEST)]
Length = Annotated[float, Field(ge=0)]
Natural = Annotated[int, Field(ge=0, lt=2**31)]
StoredMatrix = tuple[tuple[Number, ...], ...]
FOLDS = 50
SAME = 1e-9  # of the rows' size: closer than this, two points differ by rounding alone
FEW_ROWS = 5


class Chances(Settings):
    """Of each answer, in each latent class. The first three fields are those of `Answers`."""

    columns: tuple[Natural, ...]
    values: tuple[Number, ...]
    counts: tuple[Natural, ...]
    logs: StoredMatrix  # a row for each anchor


class Densities(Settings):
    """A Gaussian around each anchor."""

    whitening: StoredMatrix | tuple[StoredMatrix, ...]  # diagonals, or a row for each direction
    log_peaks: tuple[Number, ...]
    chances: Chances | None = omitted_at(None)


class StoredDivision(Settings):
    """A split by hand: a row of `cluster` goes on to the cluster of the nearest centre."""

    cluster: Natural
    centres: StoredMatrix = Field(min_length=2)
    clusters: tuple[Natural, ...]  # of each centre


class StoredRule(Settings):
    """A row follows its nearest anchor. At most one of the fields from `reach` on refines that."""

    anchors: StoredMatrix
    clusters: tuple[Natural, ...]  # of each anchor; 0 is noise
    metric: Literal["euclidean", "manhattan", "cosine", "correlation"] = "euclidean"
    divisions: tuple[StoredDivision, ...] = omitted_at(())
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
        more["divisions"] = [
            {"cluster": d.cluster, "centres": d.centres.tolist(), "clusters": d.clusters.tolist()}
            for d in rule.divisions
        ]
        if isinstance(rule, DensityRule):
            more["reaches"] = np.minimum(rule.reaches, LARGEST).tolist()
        elif isinstance(rule, GowerRule):
            more["stretch"] = np.broadcast_to(rule.stretch, width).tolist()
        elif isinstance(rule, MixtureRule):
            whitening, log_peaks = rule.model.whitening, rule.model.log_peaks
            more["densities"] = {"whitening": whitening.tolist(), "log_peaks": log_peaks.tolist()}
            if isinstance(rule.model, Classes):
                arrays = vars(rule.model.answers) | {"logs": rule.model.log_chances}
                more["densities"]["chances"] = {name: a.tolist() for name, a in arrays.items()}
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
        for each in self.divisions:
            right &= np.shape(each.centres) == (len(each.clusters), placed)
        if self.densities:
            right &= len(self.densities.log_peaks) == count
            shape = np.shape(self.densities.whitening)
            right &= (shape[0], shape[-1]) == (count, width) and shape[1] <= width
            if chances := self.densities.chances:
                answers = len(chances.values)
                right &= len(chances.columns) == sum(chances.counts) == answers
                right &= np.shape(chances.logs) == (count, answers)
                right &= max(chances.columns, default=width) < width
        if not right:
            raise ValueError("the rule doesn't fit the columns")

    def ends_within(self, k: int) -> bool:
        """Whether every row is left in the noise or in one of clusters 1 to k."""
        reached = set(self.clusters)
        for each in self.divisions:
            reached = reached - {each.cluster} | {*each.clusters}
        return max(reached, default=0) <= k

    @cached_property
    def live(self) -> Rule:
        divisions = (
            Division(each.cluster, np.array(each.centres, float), np.array(each.clusters, np.int32))
            for each in self.divisions
        )
        return replace(self._undivided(), divisions=tuple(divisions))

    def _undivided(self) -> Rule:
        anchors: Floats = np.array(self.anchors, float)
        clusters = np.array(self.clusters, np.int32)
        if self.reaches is not None:
            return DensityRule(anchors, clusters, reaches=np.array(self.reaches))
        if self.stretch is not None:
            return GowerRule(anchors, clusters, self.metric, stretch=np.array(self.stretch))
        if given := self.densities:
            gaussians = Gaussians(anchors, np.array(given.whitening), np.array(given.log_peaks))
            if chances := given.chances:
                answers = Answers(*map(np.array, (chances.columns, chances.values, chances.counts)))
                logs = np.array(chances.logs)
                gaussians = Classes(**vars(gaussians), answers=answers, log_chances=logs)
            return MixtureRule(anchors, clusters, model=gaussians)
        return Rule(anchors, clusters, self.metric, self.reach)


def copies_of_anchors(rule: Rule, matrix: Floats | SparseMatrix) -> Ints:
    """How many rows each anchor is, to the last digits. Costs one sort of a column."""
    if not len(rule.anchors):
        return np.empty(0, int)
    rows = rule.placed(matrix)
    direction = np.random.default_rng(0).uniform(1, 2, rows.shape[1])
    along = np.sort(by_blocks(rows, lambda block: block @ direction))
    anchors = rule.anchors @ direction
    slack = 1e-13 * (np.abs(rule.anchors) + np.abs(middle(rows))) @ direction
    ends = along.searchsorted(anchors + slack, "right")
    return np.asarray(ends - along.searchsorted(anchors - slack))


def as_if_new(
    rule: Rule, sample: Floats, plain: Prediction, scale: float, copies: Ints
) -> Prediction:
    """Each row of `sample` stands for `scale` fitted rows."""
    if not rule.clusters.any():
        return plain
    rows = rule.placed(sample)
    own = nearest(rows, rule.anchors, rule.metric)
    gaps = rule.gaps(rows, own)
    # Without one of its m rows, a mean is m / (m - 1) times as far from that row.
    members = np.maximum(np.bincount(own, plain.labels > 0)[own] * scale, 2)
    stretch = np.where((copies[own] > 0) | (plain.labels == 0), 1, members / (members - 1))
    labels, closest, found = plain.labels.copy(), plain.closest.copy(), plain.gaps * stretch
    if isinstance(rule, MixtureRule):  # no row is tied to the anchor nearest to it
        return Prediction(labels, closest, found)
    if rule.reach is not None:
        labels[found > rule.reach] = 0
    alone = (copies[own] == 1) & (gaps <= SAME * np.abs(rows).max(axis=1))
    folds = np.arange(len(rule.anchors)) % FOLDS
    for fold in np.unique(folds[own]):
        at = np.flatnonzero((folds[own] == fold) & (alone | (stretch > 1)))
        if len(at) and rule.clusters[folds != fold].any():
            other = rule.with_only(folds != fold).follow(sample[at])
            taken = alone[at] | (other.gaps < found[at])
            at = at[taken]
            labels[at], closest[at] = other.labels[taken], other.closest[taken]
            found[at] = other.gaps[taken]
    return Prediction(labels, closest, found)


def extents(tried: Prediction, k: int, across: float) -> tuple[Floats, Floats]:
    """For clusters 1 to k: the gap within which nine rows in ten lie, and the one that is far.

    `across` is the usual gap between any two rows.
    """
    inside = tried.labels > 0
    labels, gaps = tried.labels[inside], tried.gaps[inside]
    if not k or not len(gaps):
        return np.zeros(k), np.zeros(k)
    # On a grid of ratings most gaps are equal, and along one column all are tiny: hence the floors.
    radius, limit = _extent(gaps)[0], _extent(tried.gaps)[1]  # noise too shows what is usual
    radii, limits = np.full(k, radius), np.full(k, max(limit, 0.25 * across))
    for cluster in np.flatnonzero(np.bincount(labels) >= FEW_ROWS):
        radii[cluster - 1], limit = _extent(gaps[labels == cluster])
        limits[cluster - 1] = max(limits[cluster - 1], limit)
    return np.maximum(radii, 0.05 * across), limits


def usual_gap(rule: Rule, sample: Floats) -> float:
    """The median gap between rows half the sample apart, which are unrelated."""
    rows = rule.placed(sample)
    gaps = distances_to_own(rows, rows, np.roll(np.arange(len(rows)), len(rows) // 2), rule.metric)
    return float(np.median(gaps[gaps > 0])) if gaps.any() else 0.0


def _extent(gaps: Floats) -> tuple[float, float]:
    usual, wide = np.quantile(gaps, [0.5, 0.9])
    return float(wide), float(max(wide + 3 * (wide - usual), 1.6 * wide))
