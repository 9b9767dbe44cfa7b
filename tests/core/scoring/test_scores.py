import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn import metrics

from clustering_core.algorithms import algorithm_named, fit
from clustering_core.numerics import sampled_silhouettes, silhouettes
from clustering_core.points import Points
from clustering_core.problems import Problem
from clustering_core.scoring import contingency, external_scores, internal, internal_scores
from clustering_core.scoring.external import EXTERNAL
from tests.core.algorithms.tables import AWKWARD, blobs, inertia, normal, points_of


def values(scores):
    return {score.name: score.value for score in scores}


def cut(points, k):
    return fit(points, algorithm_named("agglomerative", k=k)).labels


@pytest.mark.parametrize("table", AWKWARD)
def test_each_rows_silhouette_and_runner_up_for_few_and_many_clusters(table):
    points = points_of(AWKWARD[table](900))
    labelings = [cut(points, k) for k in (2, 7, 80)]
    distances = cdist(points.matrix, points.matrix)
    for labels, found in zip(labelings, silhouettes(points.matrix, labelings), strict=True):
        expected = metrics.silhouette_samples(distances, labels, metric="precomputed")
        assert found.values == pytest.approx(expected, abs=1e-5)
        assert found.values.mean() == pytest.approx(expected.mean(), abs=1e-6)
        means = pd.DataFrame(distances).groupby(labels).mean().to_numpy(copy=True).T
        rows = np.arange(len(labels))
        means[rows, labels - 1] = np.inf
        np.testing.assert_allclose(means[rows, found.runner_up - 1], means.min(axis=1), rtol=1e-5)


def test_silhouettes_against_a_sample_are_near_the_exact_and_small_clusters_are_taken_whole():
    points = points_of(np.r_[blobs(1_500), 60 + normal(3)])
    labels = cut(points, 5)
    exact = metrics.silhouette_samples(points.matrix, labels)
    rough = sampled_silhouettes(points.matrix, labels, 100).values
    assert rough == pytest.approx(exact, abs=0.05)
    assert rough[labels == 5] == pytest.approx(exact[labels == 5], abs=1e-3)


@pytest.mark.parametrize("unit", [1e-25, 1, 1e25])
@pytest.mark.parametrize("apart", [5, 1e4])
def test_sampled_silhouettes_in_single_precision_are_those_by_differences(unit, apart):
    labels = np.repeat([1, 2, 3, 4], 150)
    matrix = unit * (normal(600) + np.array([0, 0, 2, apart, apart + 2])[labels, None])
    found, exact = (sampled_silhouettes(matrix, labels, 50, exact=e) for e in (False, True))
    assert found.values == pytest.approx(exact.values, abs=1e-3)
    assert (found.runner_up == exact.runner_up).all()


@pytest.mark.parametrize("table", ["blobs", "skewed", "ratings", "near 1e9", "500 columns"])
@pytest.mark.parametrize("k", [5, 70])
def test_scores_are_the_librarys_on_the_rows_that_are_not_noise(table, k):
    points = points_of(AWKWARD[table](300))
    labels = cut(points, k + 1) - 1
    rows, kept = points.matrix[labels > 0] - points.matrix[0], labels[labels > 0]
    scores = internal_scores(points, labels)
    assert values(scores) == pytest.approx(
        {
            "silhouette": metrics.silhouette_score(rows, kept),
            "calinski_harabasz": metrics.calinski_harabasz_score(rows, kept),
            "davies_bouldin": metrics.davies_bouldin_score(rows, kept),
            "inertia": inertia(rows, kept),
        },
        rel=1e-6,
        abs=1e-6,
    )
    assert all(f"{len(points) - len(rows)} rows of noise" in score.note for score in scores)


@pytest.mark.parametrize(
    ("column", "labels", "defined"),
    [
        ([0, 1, 5], [1, 1, 1], {"inertia": 14}),
        ([0, 1, 5], [1, 1, 0], {"inertia": 0.5}),
        ([0, 1, 5], [1, 2, 3], {"inertia": 0}),
        ([0, 1, 5], [0, 0, 0], {}),
        (
            [0.1] * 3 + [0.7] * 3,
            [1, 1, 1, 2, 2, 2],
            {"silhouette": 1, "davies_bouldin": 0, "inertia": 0},
        ),
        (
            [-1, 1, -2, 2],
            [1, 1, 2, 2],
            {"silhouette": -0.25, "calinski_harabasz": 0, "inertia": 10},
        ),
    ],
)
def test_an_undefined_score_has_a_reason_and_no_value(column, labels, defined):
    scores = internal_scores(Points("", np.array(column, float)[:, None]), np.array(labels))
    found = {score.name: score.value for score in scores if score.value is not None}
    assert found == pytest.approx(defined, abs=1e-6)
    assert all(score.reason for score in scores if score.value is None)


def test_a_large_tables_silhouette_is_estimated_and_says_so(monkeypatch):
    points = points_of(np.r_[blobs(8_000), 60 + normal(2)])
    tiny_or_not = np.where(points.matrix[:, 0] > 50, 2, 1)
    for labels in (tiny_or_not, fit(points, algorithm_named("kmeans", k=7)).labels):
        monkeypatch.setattr(internal, "EXACT_ROWS", 20_000)
        (exact,) = internal_scores(points, labels, ["silhouette"])
        monkeypatch.setattr(internal, "EXACT_ROWS", 5_000)
        (rough,) = internal_scores(points, labels, ["silhouette"])
        assert exact.note is None
        assert "estimated" in rough.note
        assert rough.value == pytest.approx(exact.value, abs=0.01)


@pytest.mark.parametrize(
    ("rows", "classes", "clusters"), [(9, 2, 3), (300, 5, 1), (300, 90, 40), (30_000, 3, 4)]
)
def test_scores_against_known_labels_are_the_librarys(rows, classes, clusters):
    random = np.random.default_rng(0)
    truth = random.geometric(0.3, rows) % classes
    labels = (truth + random.geometric(0.6, rows)) % clusters + 1
    expected = {
        score.name: getattr(metrics, f"{score.name}_score")(truth, labels) for score in EXTERNAL
    }
    undefined = {"completeness": None} if clusters == 1 else {}
    found = values(external_scores(labels, pd.Series(truth)))
    assert found == pytest.approx(expected | undefined, abs=1e-10)


def test_rows_without_a_known_label_are_left_out_and_counted():
    truth = pd.Series(["a", "a", None, "b", "b", "c", "c"], name="kind")
    labels = np.array([1, 1, 1, 2, 1, 2, 0])
    scores = external_scores(labels, truth, beta=2)
    # 3 pairs share a label, 4 share a cluster and 1 shares both, of 15.
    assert values(scores)["adjusted_rand"] == pytest.approx((1 - 12 / 15) / (3.5 - 12 / 15))
    assert values(scores)["fowlkes_mallows"] == pytest.approx(1 / 12**0.5)
    pure, whole = values(scores)["homogeneity"], values(scores)["completeness"]
    assert values(scores)["v_measure"] == pytest.approx(3 * pure * whole / (2 * pure + whole))
    assert "1 row with no known label" in scores[0].note
    assert "Noise (1 row)" in scores[0].note
    assert contingency(labels, truth).to_dict("index") == {
        0: {"a": 0, "b": 0, "c": 1},
        1: {"a": 2, "b": 1, "c": 0},
        2: {"a": 0, "b": 1, "c": 1},
    }


@pytest.mark.parametrize("truth", [[None] * 4, ["a"] * 4, list("abcd")], ids=str)
def test_a_column_that_groups_nothing_gives_no_scores(truth):
    labels, truth = np.array([1, 1, 2, 2]), pd.Series(truth)
    scores = external_scores(labels, truth)
    assert [(score.value, bool(score.reason)) for score in scores] == [(None, True)] * 6
    assert contingency(labels, truth).to_numpy().sum() == truth.count()


@pytest.mark.parametrize("beta", [0, -1, float("nan"), "two"])
def test_a_wrong_beta_is_explained(beta):
    with pytest.raises(Problem, match="beta"):
        external_scores(np.array([1, 2]), pd.Series([1, 2]), beta)
