"""A tree grown from the top: every group is split in two by k-means, down to single leaves.

A split's height is the root of the inertia of the group that it splits. So heights fall on the way
down, and a cut into k groups is what splitting the most spread-out group k - 1 times gives.
"""

import heapq

import numpy as np

from clustering_core import progress
from clustering_core.arrays import Flags, Floats, Ints
from clustering_core.numerics import lloyd
from clustering_core.numerics.distances import Ruler, nearest, squared_lengths
from clustering_core.numerics.groups import first_rows

TASK = "Building the tree"
CAREFUL_SPLITS, STARTS = 30, 10
QUICK_STEPS = 4


def bisections(leaves: Floats, weights: Floats, seed: int) -> tuple[Ints, Floats]:
    """A leaf from each side of every split, shape (m - 1, 2), and the heights; parts first."""
    with progress.part(TASK, 0, 2):
        groups, top_pairs, top_inertias = _split_carefully(leaves, weights, seed)
    pairs, inertias = [top_pairs], [top_inertias]
    rows = np.arange(len(leaves))
    while len(rows := rows[(shared := np.bincount(groups)[groups] > 1)]):
        progress.report(TASK, 1 - len(rows) / len(leaves) / 2)
        groups = np.unique(groups[shared], return_inverse=True)[1]
        sides, inertia = _split_all(leaves[rows], weights[rows], groups)
        groups = 2 * groups + sides
        pairs.append(rows[first_rows(groups, 2 * len(inertia))].reshape(-1, 2))
        inertias.append(inertia)
    return np.concatenate(pairs)[::-1], np.sqrt(np.concatenate(inertias))[::-1]


def _split_carefully(leaves: Floats, weights: Floats, seed: int) -> tuple[Ints, Ints, Floats]:
    """The highest splits, each the best of several starts. Returns the groups they leave too."""
    random = np.random.default_rng(seed)
    groups, pairs, inertias = np.zeros(len(leaves), int), [], []

    def entry(rows: Ints) -> tuple[float, int, Ints]:
        gaps = leaves[rows] - leaves[rows[0]]
        gaps -= np.average(gaps, axis=0, weights=weights[rows])
        return -float(squared_lengths(gaps) @ weights[rows]), int(rows[0]), rows

    waiting = [entry(np.arange(len(leaves)))]
    while len(pairs) < CAREFUL_SPLITS and waiting[0][0] < 0:
        with progress.part(TASK, len(pairs), CAREFUL_SPLITS):
            inertia, _, rows = heapq.heappop(waiting)
            side = _best_split(leaves[rows], weights[rows], random)
        halves = rows[~side], rows[side]
        pairs.append([half[0] for half in halves])
        inertias.append(-inertia)
        groups[halves[1]] = len(pairs)
        for half in halves:
            heapq.heappush(waiting, entry(half))
    return groups, np.array(pairs, int).reshape(-1, 2), np.array(inertias)


def _best_split(rows: Floats, weights: Floats, random: np.random.Generator) -> Flags:
    ruler = Ruler.to(rows)
    starts = lloyd.spread_starts(ruler, weights, STARTS, 2, random)
    centres, inertia = lloyd.descend(ruler, weights, starts, 20, 1e-3)
    best = centres[np.argmax(inertia <= inertia.min() + 1e-9 * abs(inertia.min()))]
    side = nearest(ruler.rows, lloyd.descend(ruler, weights, best[None], 100, 1e-7)[0][0]) == 1
    return side if 0 < side.sum() < len(side) else np.arange(len(side)) == 0


def _split_all(rows: Floats, weights: Floats, groups: Ints) -> tuple[Flags, Floats]:
    """Each row's side and each group's inertia. One start each, from the group's furthest row."""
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
    return sides, np.bincount(groups, weights * squares)


def group_sums(matrix: Floats, groups: Ints, count: int, weights: Floats) -> Floats:
    from scipy.sparse import csc_array

    rows = len(groups)
    members = csc_array((weights, groups, np.arange(rows + 1)), shape=(count, rows))
    return np.asarray(members @ matrix)
