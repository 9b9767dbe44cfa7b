from itertools import product

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

from clustering_core.algorithms import algorithm_named, fit
from clustering_core.algorithms.kmeans import assign_rows
from tests.core.algorithms.tables import AWKWARD, blobs, inertia, normal, points_of, ratings


def kmeans(points, **settings):
    return fit(points, algorithm_named("kmeans", **settings))


def library_inertia(matrix, k):
    return inertia(matrix, KMeans(k, n_init=10, random_state=0).fit_predict(matrix))


@pytest.mark.filterwarnings("ignore:Number of distinct clusters")
@pytest.mark.parametrize("k", [2, 7])
@pytest.mark.parametrize("table", AWKWARD)
def test_no_worse_than_ten_library_starts_and_settled(table, k):
    points = points_of(AWKWARD[table](300))
    matrix, clustering = points.matrix, kmeans(points, k=k)
    assert clustering.k == k
    assert inertia(matrix, clustering.labels) <= library_inertia(matrix, k) * (1 + 1e-9)
    means = [matrix[clustering.labels == label].mean(axis=0) for label in range(1, k + 1)]
    assert np.array_equal(cdist(matrix, means).argmin(axis=1) + 1, clustering.labels)
    np.testing.assert_allclose(clustering.centres, means, rtol=1e-7)


@pytest.mark.parametrize(
    "matrix",
    [blobs(40_000, 10, 12, apart=3), np.exp(normal(40_000, 10)), ratings(40_000, 8)],
    ids=["overlapping", "skewed", "ratings"],
)
def test_a_sampled_fit_is_within_half_a_percent_of_the_library(matrix):
    points = points_of(matrix)
    clustering = kmeans(points, k=6)
    assert "weighted sample" in clustering.notices[0].message
    assert inertia(points.matrix, clustering.labels) <= 1.005 * library_inertia(points.matrix, 6)


@pytest.mark.parametrize("seed", range(4))
def test_finds_the_best_of_all_partitions_of_a_tiny_tied_table(seed):
    points = points_of(ratings(7, 2, seed))
    best = min(inertia(points.matrix, np.array((0, *rest))) for rest in product(range(3), repeat=6))
    assert inertia(points.matrix, kmeans(points, k=3).labels) == pytest.approx(best)


def test_many_separate_groups_are_all_found():
    grid = 12.0 * np.array(list(product(range(6), repeat=2)))
    points = points_of(np.repeat(grid, 100, axis=0) + normal(3_600, 2))
    assert kmeans(points, k=36).sizes.tolist() == [100] * 36


@pytest.mark.parametrize(
    "change",
    [
        {"seed": 1},
        {"starts": 20},
        {"initialisation": "random"},
        {"iterations": 1},
        {"tolerance": 1},
    ],
    ids=str,
)
def test_each_advanced_setting_takes_effect(change):
    points, usual = points_of(normal(400)), {"k": 8, "starts": 1}
    changed = kmeans(points, **usual | change)
    assert changed.k == 8
    assert not np.array_equal(changed.labels, kmeans(points, **usual).labels)


def test_a_centre_without_rows_takes_the_worst_served_row():
    centres, groups = assign_rows(np.array([[0.0], [1], [9]]), np.array([[1.0], [50]]))
    assert centres.tolist() == [[1], [9]]
    assert groups.tolist() == [0, 0, 1]
