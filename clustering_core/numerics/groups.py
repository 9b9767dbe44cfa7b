"""Rows that share a label."""

import numpy as np

from clustering_core.arrays import Floats, Ints


def first_rows(groups: Ints, count: int) -> Ints:
    """The first row of each group 0 to count - 1; past the last row for an empty group."""
    first = np.full(count, len(groups))
    np.minimum.at(first, groups, np.arange(len(groups)))
    return first


def numbers_by_size(groups: Ints, count: int, weights: Floats | Ints | None = None) -> Ints:
    """A number from 1 for each group: largest first, equal sizes by their first row."""
    order = np.lexsort((first_rows(groups, count), -np.bincount(groups, weights, count)))
    numbers = np.empty(count, np.int32)
    numbers[order] = np.arange(1, count + 1)
    return numbers


def group_means(matrix: Floats, groups: Ints, count: int) -> Floats:
    """Shape (count, d). An empty group's mean means nothing."""
    sums = np.column_stack([np.bincount(groups, column, count) for column in matrix.T])
    return sums / np.maximum(np.bincount(groups, minlength=count), 1)[:, None]
