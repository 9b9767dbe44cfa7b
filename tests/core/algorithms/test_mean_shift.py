import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.cluster import MeanShift
from sklearn.metrics import adjusted_rand_score

from clustering_core.algorithms import algorithm_named, fit, mean_shift
from clustering_core.choosing import sweep
from clustering_core.problems import Problem
from tests.core.algorithms.tables import AWKWARD, blobs, normal, points_of, ratings, same_partition


def shift(points, **settings):
    return fit(points, algorithm_named("mean_shift", **settings))


@pytest.mark.parametrize("table", AWKWARD)
def test_same_bandwidth_and_partition_as_the_library(table):
    points = points_of(AWKWARD[table](100))
    matrix, clustering = points.matrix, shift(points, quantile=0.1)
    # scikit-learn's definition; its own arithmetic is the rougher one on some of these tables.
    bandwidth = np.sort(cdist(matrix, matrix))[:, int(len(matrix) * 0.1) - 1].mean()
    assert clustering.used["bandwidth"] == pytest.approx(bandwidth, rel=1e-8, abs=0)
    assert same_partition(clustering.labels, MeanShift(bandwidth=bandwidth).fit_predict(matrix))


def test_a_row_exactly_one_bandwidth_away_is_a_neighbour():
    points = points_of([[0.1], [0.2], [0.3], [0.4], [0.4], [5]])
    centres = shift(points, bandwidth=0.1).centres.ravel()
    assert sorted(centres) == pytest.approx([0.2, 1.1 / 3, 5])


def test_far_rows_are_noise_as_in_the_library():
    points = points_of(blobs(150))
    clustering = shift(points, bandwidth=2.8, far_rows_as_noise=True)
    expected = MeanShift(bandwidth=2.8, cluster_all=False).fit_predict(points.matrix)
    assert 0 < np.sum(expected == -1) < 75
    assert np.array_equal(clustering.labels == 0, expected == -1)
    assert same_partition(clustering.labels, expected)
    assert clustering.rule.follow(np.r_[clustering.centres[:1], [[99] * 4]]).labels.tolist() == [
        1,
        0,
    ]


@pytest.mark.parametrize(("bandwidth", "clusters"), [(1e-300, 25), (1e-9, 25), (1e300, 1)])
def test_extreme_bandwidths(bandwidth, clusters):
    assert shift(points_of(ratings(300, 2) / 7), bandwidth=bandwidth).k == clusters


def test_tied_rows_that_give_a_bandwidth_of_zero_are_explained():
    with pytest.raises(Problem, match="bandwidth of 0") as refusal:
        shift(points := points_of([[0.1, 0.7], [0.3, 0.2]] * 20))
    assert fit(points, refusal.value.remedies[0].step).sizes.tolist() == [20, 20]


@pytest.mark.parametrize(
    ("matrix", "bandwidth"),
    [(blobs(4_000, 10, 6), 4.5), (blobs(4_000, 2, 5), 1.5), (np.exp(normal(4_000, 3)), 3)],
    ids=["ten columns", "two columns", "skewed"],
)
def test_the_approximation_agrees_with_the_exact_answer(matrix, bandwidth, monkeypatch):
    points = points_of(matrix)
    rough = shift(points, bandwidth=bandwidth)
    monkeypatch.setattr(mean_shift, "EXACT_ROWS", len(points))
    exact = shift(points, bandwidth=bandwidth)
    assert rough.notices
    assert not exact.notices
    assert adjusted_rand_score(exact.labels, rough.labels) > 0.98


def test_the_sweep_includes_the_usual_bandwidth_and_reaches_the_groups_it_hides():
    points = points_of(blobs(300, 10, groups=6))
    found = sweep(points, algorithm_named("mean_shift")).frame["clusters"]
    usual = shift(points)
    assert found[usual.used["bandwidth"]] == usual.k < 6
    assert 6 in found.tolist()
