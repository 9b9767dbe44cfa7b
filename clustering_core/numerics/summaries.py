"""Smaller stand-ins for a large table, which keep its small and distant groups."""

from dataclasses import dataclass

import numpy as np

from clustering_core import progress
from clustering_core.arrays import Floats, Ints
from clustering_core.cache import cached
from clustering_core.numerics.distances import nearest, squares_to_own
from clustering_core.numerics.groups import first_rows
from clustering_core.points import Points

LANDMARKS = 24


@dataclass(frozen=True, eq=False)
class Sample:
    """Different rows, each standing for `weights` rows of the table."""

    matrix: Floats
    weights: Floats
    whole: bool  # every different row is there, so nothing is approximated

    def __len__(self) -> int:
        return len(self.matrix)


@cached
def weighted_sample(points: Points, size: int, seed: int) -> Sample:
    """About `size` rows, or all that differ if there are no more. Sums over it are unbiased.

    With one seed, a larger sample holds every smaller one.
    """
    starts = np.flatnonzero(points.first_of_kind)
    copies = np.diff(starts, append=len(points)).astype(float)
    if len(starts) <= size:
        return Sample(points.matrix[starts], copies, whole=True)
    importance, luck = _lottery(points, seed)
    chance = size * importance
    for _ in range(4):  # what certain rows can't use is shared among the others
        unsure = chance < 1
        chance[unsure] *= (size - np.count_nonzero(~unsure)) / chance[unsure].sum()
    drawn = np.flatnonzero(luck < chance)
    weights = copies[drawn] / np.minimum(chance[drawn], 1)
    return Sample(points.matrix[starts[drawn]], weights, whole=False)


def even_sample(count: int, size: int) -> Ints:
    """Up to `size` evenly spaced positions: a fair sample, since the rows' order is random."""
    return np.arange(min(size, count)) * count // min(size, count)


def micro_clusters(points: Points, size: int, seed: int) -> Ints:
    """Each row's group, of about `size` compact ones numbered in the order of their first row."""
    anchors = weighted_sample(points, size, seed)
    if anchors.whole:
        return np.cumsum(points.first_of_kind) - 1
    # A row looks only at its own region's anchors: far fewer distances, much the same groups.
    capitals = anchors.matrix[:: round(len(anchors) ** 0.5)]
    with progress.part("Summarising the rows", 0, 2):
        region_of_anchor = nearest(anchors.matrix, capitals)
        region_of_row = nearest(points.matrix, capitals)
    groups = np.empty(len(points), np.intp)
    for region in range(len(capitals)):
        with progress.part("Summarising the rows", len(capitals) + region, 2 * len(capitals)):
            rows, own = (np.flatnonzero(of == region) for of in (region_of_row, region_of_anchor))
            if len(rows):
                groups[rows] = own[nearest(points.matrix[rows], anchors.matrix[own])]
    return first_rows(groups, len(anchors)).argsort().argsort()[groups]


@cached
def _lottery(points: Points, seed: int) -> tuple[Floats, Floats]:
    """Each different row's importance, adding up to 1, and its random number.

    A row matters more if it is far from some random landmarks, or if few rows share its landmark.
    """
    random = np.random.default_rng(seed)
    starts = np.flatnonzero(points.first_of_kind)
    landmarks = points.matrix[random.choice(starts, LANDMARKS, replace=False)]
    landmark = nearest(points.matrix, landmarks)
    squares = squares_to_own(points.matrix, landmarks, landmark)
    rarity = 1 / (LANDMARKS * np.bincount(landmark)[landmark])
    importance = np.add.reduceat(squares / (squares.sum() or 1) + rarity, starts)
    return importance / importance.sum(), random.random(len(starts))
