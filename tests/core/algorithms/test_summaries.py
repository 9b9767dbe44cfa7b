"""The shared steps under the algorithms: nearest anchors and samples."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from clustering_core.numerics import nearest, weighted_sample
from tests.core.algorithms.tables import AWKWARD, blobs, normal, points_of


@pytest.mark.parametrize("anchors", [3, 300])
@pytest.mark.parametrize("table", AWKWARD)
def test_nearest_is_exact_and_ties_go_to_the_first(table, anchors):
    matrix = points_of(AWKWARD[table](1_200)).matrix
    expected = cdist(matrix, matrix[:anchors], "sqeuclidean").argmin(axis=1)
    assert np.array_equal(nearest(matrix, matrix[:anchors]), expected)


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
