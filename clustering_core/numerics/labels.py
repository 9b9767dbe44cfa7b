"""Rows that share a label, and how far two labelings of the same rows agree.

Labels count from 0. Tables of them are sparse, since a cut can make thousands of groups.
"""

from typing import TYPE_CHECKING

import numpy as np

from clustering_core.arrays import Floats, Ints, Matrix, SparseMatrix

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def first_rows(groups: Ints, count: int) -> Ints:
    """The first row of each group 0 to count - 1; past the last row for an empty group."""
    first = np.full(count, len(groups))
    np.minimum.at(first, groups, np.arange(len(groups)))
    return first


def numbers_by_size(groups: Ints, sizes: Floats | Ints) -> Ints:
    """A number from 1 for each group: largest first, equal sizes by their first row."""
    order = np.lexsort((first_rows(groups, len(sizes)), -sizes))
    return (np.argsort(order) + 1).astype(np.int32)


def group_rows(groups: Ints, count: int = 0) -> list[Ints]:
    """The rows of each group, in order; `count` groups at least."""
    ends = np.bincount(groups, minlength=count).cumsum()
    return np.split(groups.astype(np.min_scalar_type(len(ends))).argsort(kind="stable"), ends[:-1])


def group_sums(matrix: Matrix, groups: Ints, count: int, weights: Floats) -> Floats:
    """Shape (count, d)."""
    from scipy.sparse import csc_array

    rows = len(groups)
    members = csc_array((weights, groups, np.arange(rows + 1)), shape=(count, rows))
    if not isinstance(matrix, SparseMatrix):
        return np.asarray(members @ matrix)
    if not matrix.steps:
        return np.asarray((members.tocsr() @ matrix.stored).toarray())
    sums, start = np.zeros((count, matrix.shape[1])), 0
    for block in matrix.blocks():
        part = slice(start, start := start + len(block))
        met, own = np.unique(groups[part], return_inverse=True)
        sums[met] += group_sums(block, own, len(met), weights[part])
    return sums


def group_means(matrix: Matrix, groups: Ints, count: int, weights: Floats | None = None) -> Floats:
    """Shape (count, d). An empty group's mean means nothing."""
    sizes = np.bincount(groups, weights, count)
    if weights is None:
        weights = np.ones(len(groups), np.result_type(matrix[:0], np.float32))
    sums = group_sums(matrix, groups, count, weights)
    return np.asarray(sums / np.where(sizes > 0, sizes, 1)[:, None])


def group_quantiles(values: Floats, groups: Ints, count: int, share: float) -> Floats:
    """As `np.quantile` of each group's values; 0 for an empty group."""
    order = values.argsort()
    order = order[groups[order].astype(np.min_scalar_type(count)).argsort(kind="stable")]
    sizes = np.bincount(groups, minlength=count)
    places = sizes.cumsum() - sizes + share * (sizes - 1)
    return np.where(sizes > 0, np.interp(places, np.arange(len(order)), values[order]), 0)


def shared_rows(first: Ints, second: Ints) -> tuple[Ints, Ints, Ints]:
    """Each pair of labels that some rows have: the one in `first`, the other, and how many rows."""
    width = int(second.max(initial=0)) + 1
    codes = first.astype(np.int64) * width + second
    if codes.max(initial=0) < len(codes):  # a small table is quicker filled in than sorted
        cells = np.flatnonzero(table := np.bincount(codes))
        return cells // width, cells % width, table[cells]
    cells, counts = np.unique_counts(codes)
    return cells // width, cells % width, counts


def overlap(first: Ints, second: Ints) -> "csr_array[np.int64]":
    """The contingency table: rows counted by their label in each."""
    from scipy.sparse import csr_array

    own, other, counts = shared_rows(first, second)
    return csr_array((counts.astype(np.int64), (own, other)))


def counterparts(first: Ints, second: Ints) -> Ints:
    """For each label of `first`, its own in `second` or -1, so that most rows stay where they are.

    Noise is the counterpart of noise, and of nothing else.
    """
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    own, other, counts = shared_rows(first, second)
    clusters, others = own.max(), other.max()
    found: Ints = np.r_[0, np.full(clusters, -1)]
    if (kept := own * other > 0).any():
        # Every cluster must be matched, so each gets a stand-in that is worth no rows.
        each = np.arange(clusters)
        cells = np.r_[own[kept] - 1, each], np.r_[other[kept] - 1, others + each]
        choices = csr_array((np.r_[counts[kept] + 1, np.ones(clusters)], cells))
        own, other = min_weight_full_bipartite_matching(choices, maximize=True)
        found[own + 1] = np.where(other < others, other + 1, -1)
    return found


def best_matches(first: Ints, second: Ints) -> tuple[Ints, Floats]:
    """For each label of `first`, the cluster of `second` with the highest Jaccard index, and that.

    Noise matches nothing, and a label that matches nothing gets 0 for both.
    """
    own, other, counts = shared_rows(first, second)
    sizes = np.bincount(first)
    indices = counts / (sizes[own] + np.bincount(second)[other] - counts) * (own * other > 0)
    order = np.argsort(-indices, kind="stable")
    best = order[np.unique(own[order], return_index=True)[1]]
    matches, jaccard = np.zeros(len(sizes), int), np.zeros(len(sizes))
    matches[own[best]], jaccard[own[best]] = other[best], indices[best]
    return matches * (jaccard > 0), jaccard


def adjusted_rand(first: Ints, second: Ints) -> float:
    """As scikit-learn's, but quicker: Suggest needs hundreds."""
    one, other = pairs_within(np.bincount(first)), pairs_within(np.bincount(second))
    both = pairs_within(shared_rows(first, second)[2])
    if one == both == other:  # even where the formula divides by zero
        return 1.0
    chance = one * other / (len(first) * (len(first) - 1) / 2)
    return (both - chance) / ((one + other) / 2 - chance)


def pairs_within(sizes: Ints) -> float:
    """How many pairs of rows share a group, for groups of these sizes."""
    return float((sizes * (sizes - 1)).sum() / 2)
