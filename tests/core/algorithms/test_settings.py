import pytest

from clustering_core.algorithms import algorithm_named, fit
from clustering_core.problems import Problem
from tests.core.algorithms.tables import normal, points_of


@pytest.mark.parametrize(
    ("name", "settings", "words"),
    [
        ("k-means", {}, "Choose from: kmeans, mean_shift, agglomerative"),
        ("kmeans", {"k": 0}, "for k"),
        ("kmeans", {"k": 2.5}, "for k"),
        ("kmeans", {"bandwidth": 1}, "no setting called"),
        ("mean_shift", {"bandwidth": 0}, "greater than 0"),
        ("mean_shift", {"bandwidth": float("nan")}, "for bandwidth"),
        ("mean_shift", {"quantile": 1.5}, "for quantile"),
        ("mean_shift", {"bandwidth": 1, "quantile": 0.2}, "not both"),
        ("agglomerative", {"k": 2, "height": 1}, "not both"),
        ("agglomerative", {"height": -1}, "for height"),
        ("agglomerative", {"metric": "cosine"}, "choose complete, average or single"),
    ],
)
def test_a_wrong_setting_is_explained(name, settings, words):
    with pytest.raises(Problem, match=words):
        algorithm_named(name, **settings)


@pytest.mark.parametrize(
    ("name", "before", "change", "after"),
    [
        ("agglomerative", {"k": 3}, ("height", 2), {"height": 2}),
        ("agglomerative", {"height": 2}, ("k", 3), {"k": 3}),
        ("agglomerative", {"k": 3}, ("height", None), {"k": 3}),
        ("agglomerative", {"linkage": "single", "metric": "cosine"}, ("linkage", "ward"), {}),
        ("mean_shift", {}, ("bandwidth", 2), {"bandwidth": 2}),
        ("mean_shift", {"bandwidth": 2}, ("quantile", 0.1), {"quantile": 0.1}),
        ("mean_shift", {"bandwidth": 2}, ("bandwidth", None), {"quantile": 0.3}),
    ],
)
def test_a_setting_displaces_its_rival(name, before, change, after):
    assert algorithm_named(name, **before).with_setting(*change) == algorithm_named(name, **after)


def test_ward_offers_only_euclidean_distance():
    assert list(algorithm_named("agglomerative").choices("metric")) == ["euclidean"]
    assert len(algorithm_named("agglomerative", linkage="average").choices("metric")) == 5


@pytest.mark.parametrize("name", ["kmeans", "agglomerative"])
def test_more_clusters_than_different_rows(name):
    points = points_of([[1], [2], [4]] * 5)
    with pytest.raises(Problem, match="4 clusters can't be made from 3 different rows") as refusal:
        fit(points, algorithm_named(name, k=4))
    assert fit(points, refusal.value.remedies[0].step).sizes.tolist() == [5, 5, 5]


def test_kmeans_refuses_a_k_past_its_limit():
    with pytest.raises(Problem, match="at most 1,000"):
        fit(points_of(normal(2_000)), algorithm_named("kmeans", k=1_001))
