import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture

import clustering_core as cc
from clustering_core.algorithms import algorithm_named, fit
from clustering_core.algorithms.mixture import Mixture
from clustering_core.choosing import settle, sweep
from cutline.paths import HOME
from tests.core.algorithms.tables import blobs, normal, points_of, same_partition


def mixture(points, **settings):
    return fit(points, algorithm_named("mixture", **settings))


def overlapping():
    stretched = normal(300, 2, seed=1) @ [[2, 1], [0, 0.5]]
    return np.r_[normal(400, 2) + np.array([0, 4]), stretched, 0.5 * normal(200, 2, seed=2) + 5]


@pytest.mark.parametrize("covariance", ["full", "tied", "diag", "spherical"])
def test_bic_and_probabilities_are_those_of_scikit_learn(covariance):
    points = points_of(overlapping())
    ours = mixture(points, k=3, covariance=covariance)
    theirs = GaussianMixture(3, covariance_type=covariance, tol=1e-7, n_init=3, random_state=0)
    theirs.fit(points.matrix)
    assert ours.measures["bic"] == pytest.approx(theirs.bic(points.matrix), abs=1)
    expected = theirs.predict_proba(points.matrix).max(axis=1)
    assert np.abs(ours.probabilities - expected).mean() < 0.01
    assert expected.min() < 0.7
    sure = expected > 0.8
    assert same_partition(ours.labels[sure], theirs.predict(points.matrix)[sure])


@pytest.mark.parametrize("covariance", ["full", "tied", "diag", "spherical"])
@pytest.mark.parametrize("columns", [12, 200])
def test_on_components_it_is_scikit_learns_after_pca(covariance, columns, tmp_path):
    rows = normal(150, columns) + 9 * np.eye(columns)[np.arange(150) % 3]
    frame = pd.DataFrame(rows).add_prefix("x")
    settings = {"algorithm": "mixture", "k": 3, "covariance": covariance, "components": 2}
    run = cc.cluster(frame, list(frame), "none", **settings)
    scores = PCA(2, svd_solver="full").fit_transform(rows)
    theirs = GaussianMixture(3, covariance_type=covariance, random_state=0).fit(scores)
    assert same_partition(run.labels.to_numpy(int), theirs.predict(scores))
    assert run.clustering.measures["bic"] == pytest.approx(theirs.bic(scores), abs=1)
    means = frame.groupby(run.labels).mean().to_numpy()
    assert np.ptp(run.clustering.centres - means, axis=0).max() < 0.01
    cc.export(run, tmp_path / "model.json")
    assert cc.assign(tmp_path / "model.json", frame)["cluster"].tolist() == run.labels.tolist()


def test_repeated_rows_count_as_often_as_they_occur():
    points = points_of(np.repeat(blobs(200, 2, 2), np.arange(200) % 5 + 1, axis=0))
    theirs = GaussianMixture(2, random_state=0).fit(points.matrix)
    assert mixture(points, k=2).measures["bic"] == pytest.approx(theirs.bic(points.matrix), abs=0.1)


@pytest.mark.parametrize(("matrix", "k"), [(overlapping(), 3), (normal(500), 1)])
def test_an_open_k_is_the_lowest_point_of_the_bic_curve(matrix, k):
    points, algorithm = points_of(matrix), algorithm_named("mixture")
    assert settle(points, algorithm).k == sweep(points, algorithm).frame["bic"].idxmin() == k


def test_the_steps_of_a_rating_scale_are_not_taken_for_groups():
    answers = np.clip(np.round(3 + normal(600, 3)), 1, 5)
    assert mixture(points_of(answers)).k == 1


def test_a_shift_or_a_change_of_unit_changes_nothing():
    points = points_of(overlapping())
    moved = type(points)("moved", 1e9 + 1e3 * points.matrix)
    assert np.array_equal(mixture(points, k=3).labels, mixture(moved, k=3).labels)


def test_nor_are_the_wide_first_steps_of_a_logged_count():
    counts = np.ceil(np.exp(1.3 + normal(900, 1)))
    assert mixture(points_of(np.c_[np.log(counts), normal(900, 2, seed=1)])).k <= 2


def test_a_column_computed_from_others_makes_no_groups():
    parts = normal(900, 2)
    assert mixture(points_of(np.c_[parts, parts.sum(axis=1)])).k == 1
    # The sample has four kinds of customer, whose spend is their orders times their basket.
    run = cc.cluster(cc.read_table(HOME / "data" / "customers.xlsx"), algorithm="mixture")
    assert (run.clustering.k, run.analysis.algorithm.covariance) == (4, "full")


def test_a_gaussian_that_wins_no_row_is_dropped_with_a_notice(monkeypatch):
    points, fit_two = points_of(overlapping()), Mixture._fit
    expected = mixture(points, k=2)

    def with_a_twin(self, points, k):
        model, sample = fit_two(self, points, 2)
        return model.only([0, 0, 1]), sample

    monkeypatch.setattr(Mixture, "_fit", with_a_twin)
    found = mixture(points, k=3)
    assert [notice.code for notice in found.notices] == ["fewer_clusters"]
    assert np.array_equal(found.rule.follow(points.matrix).labels, expected.labels)
    assert np.array_equal(found.probabilities, expected.probabilities)
