from unittest.mock import patch

import numpy as np
import pytest

from clustering_core.algorithms import agglomerative, algorithm_named, fit, kmeans, mean_shift
from clustering_core.cache import keeping
from clustering_core.choosing import settle, sweep
from clustering_core.problems import Problem
from clustering_core.scoring import internal, internal_scores, scores_of
from tests.core.algorithms.tables import blobs, normal, points_of, ratings

KMEANS = algorithm_named("kmeans", starts=5)
WITHOUT_GROUPS = {
    "normal": lambda columns: normal(300, columns),
    "uniform": lambda columns: np.random.default_rng(0).random((300, columns)),
    "stretched": lambda columns: normal(300, columns) @ normal(columns, columns, seed=1),
    "skewed": lambda columns: np.exp(normal(300, columns)),
    "ratings": lambda columns: ratings(300, columns),
}


def counting(module, name):
    return patch.object(module, name, wraps=getattr(module, name))


@pytest.mark.parametrize("columns", [1, 2, 3, 8])
@pytest.mark.parametrize("table", WITHOUT_GROUPS)
def test_a_table_without_groups_has_no_elbow(table, columns):
    assert sweep(points_of(WITHOUT_GROUPS[table](columns)), KMEANS).elbow is None


@pytest.mark.parametrize("name", ["kmeans", "agglomerative"])
@pytest.mark.parametrize("groups", [2, 3, 5, 8])
def test_the_elbow_counts_clear_groups(name, groups):
    assert sweep(points_of(blobs(300, 6, groups)), algorithm_named(name)).elbow == groups


@pytest.mark.parametrize(
    ("values", "elbow"), [(range(2, 8), 4), (range(1, 21), 4), ([2, 4, 6], None), ([4], None)]
)
def test_the_elbow_needs_its_neighbours_but_no_particular_range(values, elbow):
    assert sweep(points_of(blobs(200, 6, 4)), KMEANS, values).elbow == elbow


def test_without_an_elbow_the_best_silhouette_is_chosen():
    points = points_of(normal(200))
    assert settle(points, KMEANS).k == sweep(points, KMEANS).frame["silhouette"].idxmax()


def test_a_value_that_fails_is_a_row_with_its_reason():
    swept = sweep(points_of([[0], [1], [1], [5]]), KMEANS, [4, 1, np.int64(2), 2])
    assert swept.frame.index.tolist() == [1, 2, 4]
    assert swept.frame["inertia"].tolist() == pytest.approx([14.75, 2 / 3, np.nan], nan_ok=True)
    assert swept.frame["silhouette"].notna().tolist() == [False, True, False]
    assert "3 different rows" in swept.frame["problem"][4]
    assert list(swept.labelings) == [1, 2]


@pytest.mark.parametrize("values", [[], [0, 1], [None], ["few"]])
def test_wrong_values_are_explained(values):
    with pytest.raises(Problem, match="for k"):
        sweep(points_of(normal(20)), KMEANS, values)


@pytest.mark.parametrize("rows", [500, 25_000])
def test_swept_scores_are_those_of_each_labeling_alone(rows):
    points = points_of(np.r_[blobs(rows), 200 + normal(3)])
    swept = sweep(points, KMEANS, [2, 6])
    assert bool(swept.notices) == (rows > 20_000)
    for k, labels in swept.labelings.items():
        for score in internal_scores(points, labels):
            assert swept.frame[score.name][k] == pytest.approx(score.value, rel=1e-6)


def test_picking_a_swept_k_fits_and_scores_nothing():
    points = points_of(blobs(100))
    with (
        keeping(),
        counting(kmeans, "assign_rows") as fits,
        counting(internal, "silhouettes") as passes,
    ):
        settle(points, KMEANS)
        for k in (3, 9):
            picked = settle(points, KMEANS.with_setting("k", k))
            sweep(points, picked)
            scores_of(points, fit(points, picked))
            assert fit(points, picked).k == k
    assert (fits.call_count, passes.call_count) == (10, 1)


def test_a_k_that_is_given_sweeps_nothing():
    points, given = points_of(blobs(100)), KMEANS.with_setting("k", 3)
    with keeping(), counting(kmeans, "assign_rows") as fits:
        scores_of(points, fit(points, settle(points, given)))
    assert fits.call_count == 1


def test_a_new_cut_builds_no_tree():
    points, ward = points_of(blobs(100)), algorithm_named("agglomerative")
    with keeping(), counting(agglomerative, "link") as trees:
        sweep(points, settle(points, ward))
        fit(points, ward.with_setting("height", 3.3))
        fit(points, ward.with_setting("k", 40))
        assert trees.call_count == 1
        fit(points, ward.with_setting("linkage", "single"))
        assert trees.call_count == 2


def test_the_usual_bandwidth_is_fitted_once_for_the_sweep_and_the_result():
    points, usual = points_of(blobs(100)), algorithm_named("mean_shift")
    with keeping(), counting(mean_shift, "peaks") as climbs:
        fit(points, usual)
        swept = sweep(points, usual)
        assert sweep(points, usual.with_setting("bandwidth", 1.234)) is swept
    assert climbs.call_count == len(swept.frame)
