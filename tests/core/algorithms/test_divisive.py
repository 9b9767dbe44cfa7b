import numpy as np
import pytest
from scipy.cluster.hierarchy import is_monotonic, is_valid_linkage
from sklearn.cluster import BisectingKMeans

from clustering_core.algorithms import algorithm_named, fit
from tests.core.algorithms.tables import AWKWARD, blobs, inertia, points_of, same_partition


def tree_of(points):
    return fit(points, algorithm_named("divisive")).tree


@pytest.mark.parametrize("seed", range(3))
def test_cuts_are_those_of_bisecting_k_means(seed):
    points = points_of(blobs(400, groups=6, seed=seed))
    tree = tree_of(points)
    for k in range(2, 7):
        theirs = BisectingKMeans(k, init="k-means++", n_init=20, random_state=0).fit(points.matrix)
        assert same_partition(tree.cut(k), theirs.labels_)


@pytest.mark.parametrize("table", AWKWARD)
def test_the_most_spread_out_group_is_split_at_the_typical_distance_left(table):
    points = points_of(AWKWARD[table](60))
    tree = tree_of(points)
    assert is_valid_linkage(tree.merges)
    assert is_monotonic(tree.merges)
    assert tree.count_at(0) == points.distinct
    for k in range(1, points.distinct, 4):
        labels, finer = tree.cut(k), tree.cut(k + 1)
        own = [labels == n for n in range(1, k + 1)]
        inertias = [inertia(points.matrix[rows], labels[rows]) for rows in own]
        (split,) = [at for at, rows in enumerate(own) if np.ptp(finer[rows])]
        assert inertias[split] == pytest.approx(max(inertias), rel=1e-6, abs=0)
        typical = np.sqrt(sum(inertias) / len(points))
        assert tree.heights[-k] == pytest.approx(typical, rel=1e-6, abs=0)


def test_low_splits_are_nearly_as_good_as_those_of_scikit_learn():
    points = points_of(blobs(1_000))
    theirs = BisectingKMeans(200, random_state=0).fit(points.matrix)
    assert inertia(points.matrix, tree_of(points).cut(200)) < 1.02 * theirs.inertia_
