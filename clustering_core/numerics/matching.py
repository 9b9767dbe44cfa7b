"""The rows that two labelings' groups share. Sparse, since a cut can make thousands of groups."""

from typing import TYPE_CHECKING

import numpy as np

from clustering_core.arrays import Ints

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def overlap(first: Ints, second: Ints) -> "csr_array[np.int64]":
    """Rows counted by their label in each, from 0."""
    from scipy.sparse import coo_array

    return coo_array((np.ones(len(first), np.int64), (first, second))).tocsr()


def counterparts(first: Ints, second: Ints) -> Ints:
    """For each label of `first`, its own in `second` or -1, so that most rows stay where they are.

    Noise is the counterpart of noise, and of nothing else.
    """
    from scipy.sparse import eye_array, hstack
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    shared = overlap(first, second)[1:, 1:]
    clusters, others = shared.shape
    found: Ints = np.r_[0, np.full(clusters, -1)]
    if shared.nnz:
        # Every cluster must be matched, so each gets a stand-in that is worth no rows.
        shared.data += 1
        choices = hstack([shared, eye_array(clusters)], format="csr")
        own, other = min_weight_full_bipartite_matching(choices, maximize=True)
        found[own + 1] = np.where(other < others, other + 1, -1)
    return found
