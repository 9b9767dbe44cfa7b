"""Divisive clustering: split groups in two by k-means, again and again, down to single leaves.

The group with the most inertia is split first. A split's height is the root mean square distance
from a row to its group's mean just before that split, so it falls most where a split gains most.
"""

import heapq
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from clustering_core import progress
from clustering_core.algorithms.clustering import Clustering, Tree
from clustering_core.algorithms.hierarchical import BUILDING, Hierarchical, Leaves, copies_first
from clustering_core.arrays import Flags, Floats, Ints
from clustering_core.cache import cached
from clustering_core.numerics import (
    WeightedSample,
    first_rows,
    group_sums,
    lloyd,
    nearest,
    squared_lengths,
    steady,
    weighted_sample,
)
from clustering_core.points import Points

CAREFUL_SPLITS, STARTS = 30, 10
QUICK_STEPS = 4


class Divisive(Hierarchical):
    title = "Divisive"
    summary = "A tree built from the top, by halving. Good for a few broad groups and their parts."

    name: Literal["divisive"] = "divisive"

    def cluster(self, points: Points) -> Clustering:
        if self.k:
            self.check_cluster_count(self.k, points.distinct)
        return self.cut(*_grow(points, self.seed), "euclidean")

    def quick_labels(self, points: Points) -> Ints:
        if not self.k or self.k > min(CAREFUL_SPLITS, points.distinct):
            return super().quick_labels(points)
        rows = weighted_sample(points, len(points), self.seed)
        groups = _split_carefully(rows.matrix, rows.weights, self.seed, self.k - 1)[0]
        return groups[points.kinds] + 1


@cached
def _grow(points: Points, seed: int) -> tuple[Tree, Floats]:
    leaves = Leaves.of(points, seed)
    merges = copies_first(leaves.matrix, leaves.sizes, partial(_bisections, seed=seed))
    return leaves.under(merges), leaves.matrix


@dataclass(frozen=True, eq=False)
class _Splits:
    pairs: Ints  # a leaf from each side
    inertias: Floats  # of the group that was split
    gains: Floats  # the inertia that the split removed


def _bisections(leaves: Floats, weights: Floats, seed: int) -> tuple[Ints, Floats]:
    """A leaf from each side of every split, shape (m - 1, 2), and the heights, lowest first."""
    with progress.part(BUILDING, 0, 2):
        groups, highest = _split_carefully(leaves, weights, seed, CAREFUL_SPLITS)
    rounds, rows = [highest], np.arange(len(leaves))
    while len(rows := rows[(shared := np.bincount(groups)[groups] > 1)]):
        progress.report(BUILDING, 1 - len(rows) / len(leaves) / 2)
        groups = np.unique(groups[shared], return_inverse=True)[1]
        sides, inertias, gains = _split_all(leaves[rows], weights[rows], groups)
        groups = 2 * groups + sides
        pairs = rows[first_rows(groups, 2 * len(gains))].reshape(-1, 2)
        rounds.append(_Splits(pairs, inertias, gains))
    inertias = steady(np.concatenate([each.inertias for each in rounds]))
    order = np.argsort(-inertias, kind="stable")[::-1]
    left = np.concatenate([each.gains for each in rounds])[order].cumsum()
    return np.concatenate([each.pairs for each in rounds])[order], np.sqrt(left / weights.sum())


def _split_carefully(
    leaves: Floats, weights: Floats, seed: int, count: int
) -> tuple[Ints, _Splits]:
    """The groups that the `count` highest splits leave, and those splits: each a best of ten."""
    random = np.random.default_rng(seed)
    groups, inertias, gains = np.zeros(len(leaves), int), [], []
    pairs: list[list[int]] = []

    def entry(rows: Ints) -> tuple[float, int, Ints]:
        gaps = leaves[rows] - leaves[rows[0]]
        gaps -= np.average(gaps, axis=0, weights=weights[rows])
        return -float(steady(squared_lengths(gaps) @ weights[rows])), int(rows[0]), rows

    waiting = [entry(np.arange(len(leaves)))]
    while len(pairs) < count and waiting[0][0] < 0:
        inertia, _, rows = heapq.heappop(waiting)
        with progress.part(BUILDING, len(pairs), count):
            side = _best_split(leaves[rows], weights[rows], random)
        halves = entry(rows[~side]), entry(rows[side])
        pairs.append([half[1] for half in halves])
        inertias.append(-inertia)
        gains.append(sum(half[0] for half in halves) - inertia)
        groups[rows[side]] = len(pairs)
        for half in halves:
            heapq.heappush(waiting, half)
    return groups, _Splits(np.array(pairs, int).reshape(-1, 2), np.array(inertias), np.array(gains))


def _best_split(rows: Floats, weights: Floats, random: np.random.Generator) -> Flags:
    sample = WeightedSample.of(rows, weights)
    centres, inertia = lloyd.rough_fits(sample, STARTS, 2, random, 20)
    best = lloyd.descend(sample, centres[steady(inertia).argmin(), None], 100, 1e-7)[0][0]
    side: Flags = nearest(sample.distances.rows, best) == 1
    return side if 0 < side.sum() < len(side) else np.arange(len(side)) == 0


def _split_all(rows: Floats, weights: Floats, groups: Ints) -> tuple[Flags, Floats, Floats]:
    """Each row's side, and each group's inertia and gain. A start is towards the furthest row."""
    count = int(groups.max()) + 1
    sizes = np.bincount(groups, weights)
    gaps = rows - rows[first_rows(groups, count)][groups]
    gaps -= (group_sums(gaps, groups, count, weights) / sizes[:, None])[groups]
    squares = squared_lengths(gaps)
    furthest = np.lexsort((squares, groups))[np.cumsum(np.bincount(groups)) - 1]
    along = np.einsum("nd,nd->n", gaps, gaps[furthest][groups])
    direction = group_sums(gaps, groups, count, weights * np.sign(along))
    border = np.zeros(count)
    # Should rounding leave a side empty, the group keeps its last split, or sheds one row.
    sides = np.isin(np.arange(len(rows)), furthest)
    for _ in range(QUICK_STEPS):
        new = np.einsum("nd,nd->n", gaps, direction[groups]) > border[groups]
        sound = np.bincount(groups, new) % np.bincount(groups) > 0
        sides = np.where(sound[groups], new, sides)
        # With the group's mean at zero, both sides' means lie along the sum of either side.
        direction = group_sums(gaps, groups, count, weights * sides)
        size = np.bincount(groups, weights * sides)
        border = squared_lengths(direction) * (1 / size - 1 / (sizes - size)) / 2
    gains = squared_lengths(direction) * (1 / size + 1 / (sizes - size))
    return sides, np.bincount(groups, weights * squares).astype(float), gains
