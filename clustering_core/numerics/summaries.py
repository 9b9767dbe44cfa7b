"""Smaller stand-ins for a large table, which keep its small and distant groups."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from clustering_core import progress
from clustering_core.arrays import Floats, Ints
from clustering_core.cache import cached
from clustering_core.numerics.distances import Ruler, nearest, squares_to_own
from clustering_core.numerics.groups import first_rows
from clustering_core.points import Points

LANDMARKS = 32


@dataclass(frozen=True, eq=False)
class Sample:
    """Different rows, each standing for `weights` rows of the table."""

    matrix: Floats
    weights: Floats
    whole: bool  # every different row is there, so nothing is approximated
    ruler: Ruler

    @classmethod
    def of(cls, matrix: Floats, weights: Floats, whole: bool) -> Self:
        return cls(matrix, weights, whole, Ruler.to(matrix))

    def __len__(self) -> int:
        return len(self.matrix)


@cached
def weighted_sample(points: Points, size: int, seed: int) -> Sample:
    """About `size` rows, or all that differ if there are no more. Sums over it are unbiased."""
    if points.distinct <= size:
        starts, copies = _runs(points)
        return Sample.of(points.matrix[starts], copies, whole=True)
    starts, copies, importance = _strata(points, seed)
    chance = importance * (size / importance.sum())
    while chance.max() > 1.01:  # what rows that are certain can't use goes to the others
        unsure = chance < 1
        chance[~unsure] = 1
        chance[unsure] *= (size - np.count_nonzero(~unsure)) / (chance[unsure].sum() or 1)
    # One draw at every whole step of the running total: each stratum gets just its share.
    steps = np.random.default_rng(seed).random() + np.arange(size)
    drawn = np.unique(np.cumsum(chance)[:-1].searchsorted(steps))
    weights = copies[drawn] / np.minimum(chance[drawn], 1)
    return Sample.of(points.matrix[starts[drawn]], weights, whole=False)


def even_sample(count: int, size: int) -> Ints:
    """Up to `size` evenly spaced positions: a fair sample, since the rows' order is random."""
    return np.arange(min(size, count)) * count // min(size, count)


def micro_clusters(points: Points, size: int, seed: int) -> Ints:
    """Each row's group, of about `size` compact ones numbered in the order of their first row."""
    anchors = weighted_sample(points, size, seed)
    if anchors.whole:
        return points.kinds
    groups = roughly_nearest(points.matrix, anchors.matrix)
    return first_rows(groups, len(anchors)).argsort().argsort()[groups]


def roughly_nearest(rows: Floats, anchors: Floats) -> Ints:
    """A row looks only at its own region's anchors: far fewer distances, much the same answer."""
    capitals = anchors[:: round(len(anchors) ** 0.5)]
    with progress.part("Summarising the rows", 0, 2):
        region_of_anchor, region_of_row = nearest(anchors, capitals), nearest(rows, capitals)
    found = np.empty(len(rows), np.intp)
    for region in range(len(capitals)):
        with progress.part("Summarising the rows", len(capitals) + region, 2 * len(capitals)):
            here, own = (np.flatnonzero(of == region) for of in (region_of_row, region_of_anchor))
            if len(here):
                found[here] = own[nearest(rows[here], anchors[own])]
    return found


def _runs(points: Points) -> tuple[Ints, Floats]:
    """The position of each different row, and how many copies it has."""
    starts = np.flatnonzero(points.first_of_kind)
    return starts, np.diff(starts, append=len(points)).astype(float)


@cached
def _strata(points: Points, seed: int) -> tuple[Ints, Floats, Floats]:
    """The different rows, their copies and their importance, with like rows side by side.

    A row matters more if it is far from some random landmarks, or if few rows share its landmark.
    """
    starts, copies = _runs(points)
    landmarks = points.matrix[np.random.default_rng(seed).choice(starts, LANDMARKS, replace=False)]
    landmark = nearest(points.matrix, landmarks)
    squares = squares_to_own(points.matrix, landmarks, landmark)
    remoteness = squares / (squares.mean() or 1)
    rarity = len(points) / (LANDMARKS * np.bincount(landmark)[landmark])
    ring = np.frexp(remoteness)[1].clip(0, 31)
    order = np.argsort((32 * landmark + ring).astype(np.int16)[starts], kind="stable")
    starts, copies = starts[order], copies[order]
    return starts, copies, copies * (remoteness + rarity)[starts]
