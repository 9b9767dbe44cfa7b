"""Rows that share a label."""

import numpy as np

from clustering_core.arrays import Floats, Ints


def first_rows(groups: Ints, count: int) -> Ints:
    """The first row of each group 0 to count - 1; past the last row for an empty group."""
    first = np.full(count, len(groups))
    np.minimum.at(first, groups, np.arange(len(groups)))
    return first


def numbers_by_size(groups: Ints, sizes: Floats | Ints) -> Ints:
    """A number from 1 for each group: largest first, equal sizes by their first row."""
    order = np.lexsort((first_rows(groups, len(sizes)), -sizes))
    return (np.argsort(order) + 1).astype(np.int32)


def group_sums(matrix: Floats, groups: Ints, count: int, weights: Floats) -> Floats:
    """Shape (count, d)."""
    from scipy.sparse import csc_array

    rows = len(groups)
    members = csc_array((weights, groups, np.arange(rows + 1)), shape=(count, rows))
    return np.asarray(members @ matrix)


def group_means(matrix: Floats, groups: Ints, count: int) -> Floats:
    """Shape (count, d). An empty group's mean means nothing."""
    sizes = np.maximum(np.bincount(groups, minlength=count), 1)
    ones = np.ones(len(groups), np.result_type(matrix, np.float32))
    return np.asarray(group_sums(matrix, groups, count, ones) / sizes[:, None])


def group_quantiles(values: Floats, groups: Ints, count: int, share: float) -> Floats:
    """As `np.quantile` of each group's values; 0 for an empty group."""
    order = values.argsort()
    order = order[groups[order].astype(np.min_scalar_type(count)).argsort(kind="stable")]
    sizes = np.bincount(groups, minlength=count)
    places = sizes.cumsum() - sizes + share * (sizes - 1)
    return np.where(sizes > 0, np.interp(places, np.arange(len(order)), values[order]), 0)
