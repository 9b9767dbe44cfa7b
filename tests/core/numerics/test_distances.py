"""Nearest anchors, nearest neighbours and samples."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from clustering_core.numerics import (
    distances_to_own,
    nearest,
    nearest_centre,
    nearest_neighbours,
    weighted_sample,
    without_noise,
)
from tests.core.algorithms.tables import AWKWARD, blobs, normal, points_of


@pytest.mark.parametrize("anchors", [3, 300])
@pytest.mark.parametrize("table", AWKWARD)
def test_nearest_is_exact_and_ties_go_to_the_first(table, anchors):
    matrix = points_of(AWKWARD[table](1_200)).matrix
    expected = cdist(matrix, matrix[:anchors], "sqeuclidean").argmin(axis=1)
    assert np.array_equal(nearest(matrix, matrix[:anchors]), expected)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize("table", AWKWARD)
def test_ruling_anchors_out_changes_nothing(table, metric, monkeypatch):
    monkeypatch.setattr(nearest_centre, "MANY_ROWS", 0)
    matrix = points_of(AWKWARD[table](900)).matrix
    expected = cdist(matrix, matrix[:250], metric.replace("manhattan", "cityblock"))
    found = nearest(matrix, matrix[:250], metric)
    assert np.array_equal(found, expected.argmin(axis=1))
    gaps = distances_to_own(matrix, matrix[:250], found, metric)
    np.testing.assert_allclose(gaps, expected.min(axis=1))


@pytest.mark.parametrize("table", AWKWARD)
def test_neighbours_come_nearest_first(table):
    matrix = points_of(AWKWARD[table](600)).matrix
    apart = cdist(matrix[::3], matrix)
    found = np.take_along_axis(apart, nearest_neighbours(matrix, 8, slice(None, None, 3)), axis=1)
    np.testing.assert_allclose(found, np.sort(apart, axis=1)[:, :8], rtol=1e-6)


def test_noise_takes_the_label_of_the_nearest_clustered_row():
    matrix, labels = np.array([[0.0], [1], [6], [7], [9]]), np.array([2, 0, 0, 0, 1])
    assert without_noise(matrix, labels).tolist() == [2, 2, 1, 1, 1]


@pytest.mark.parametrize("seed", range(5))
def test_a_sample_keeps_totals_and_a_small_group_between_large_ones(seed):
    rows = normal(40_000) + np.where(np.arange(40_000) % 2, 100, -100)[:, None]
    points = points_of(np.r_[rows, normal(20)])
    sample = weighted_sample(points, 1_000, seed)
    assert len(sample) == pytest.approx(1_000, rel=0.02)
    assert sample.weights.sum() == pytest.approx(len(points), rel=0.03)
    assert sample.weights[np.abs(sample.matrix[:, 0]) < 50].sum() == pytest.approx(20, rel=0.3)


def test_a_sample_weighs_a_much_repeated_row_by_its_copies():
    sample = weighted_sample(points_of(np.r_[blobs(3_000), np.zeros((50_000, 4))]), 1_000, 0)
    assert sample.weights[~sample.matrix.any(axis=1)].tolist() == [50_000]
