"""Textbook results from scikit-learn and SciPy, reproduced through the public API."""

import json

import numpy as np
import pandas as pd
import pytest

import clustering_core as cc
from clustering_core.scoring import contingency
from tests.core.algorithms.tables import same_partition


@pytest.fixture(scope="module")
def expected(outside_data):
    return json.loads((outside_data / "reference" / "expected.json").read_text())


@pytest.fixture(scope="module")
def table_of(outside_data, expected):
    return lambda name: cc.read_table(outside_data / "reference" / expected[name]["file"])


@pytest.fixture
def twelve(expected):
    recipe = expected["twelve_points"]
    frame = pd.DataFrame(recipe["points"], columns=["x", "y"]).assign(truth=recipe["truth"])
    return recipe, lambda **settings: cc.cluster(frame, ["x", "y"], recipe["scaling"], **settings)


def assert_same_clusters(run, recipe):
    labels = [int(digit) for digit in recipe["labels"]]
    assert same_partition(run.labels, labels)
    if "centres" in recipe:
        ours = run.clustering.centres[run.labels.to_numpy(int) - 1]
        assert ours == pytest.approx(np.array(recipe["centres"])[labels])


def assert_scores(run, truth, scores):
    assert cc.scores(run, truth, only=list(scores)) == pytest.approx(scores, rel=1e-6)


@pytest.mark.parametrize("k", [2, 3, 4])
def test_twelve_points_kmeans(twelve, k):
    recipe, cluster = twelve
    run = cluster(k=k)
    assert_same_clusters(run, recipe["kmeans"][str(k)])
    assert_scores(run, None, {"inertia": recipe["kmeans"][str(k)]["inertia"]})


def test_twelve_points_place_new_rows(twelve):
    recipe, cluster = twelve
    run = cluster(k=2)
    placed = run.clustering.rule.follow(
        np.array(recipe["kmeans_2_assigns"]["points"], float)
    ).labels
    assert placed.tolist() == [run.labels.iloc[0], run.labels.iloc[-1]]


def test_twelve_points_scores(twelve):
    recipe, cluster = twelve
    run = cluster(k=3)
    assert_scores(run, "truth", recipe["kmeans_3_scores"])
    counts = contingency(run.clustering.labels, run.features.column("truth"))
    assert counts.to_numpy().tolist() == recipe["kmeans_3_contingency"]["counts"]


def test_twelve_points_mean_shift(twelve):
    recipe, cluster = twelve
    run = cluster(algorithm="mean_shift", quantile=recipe["mean_shift"]["bandwidth_quantile"])
    assert run.clustering.used["bandwidth"] == pytest.approx(recipe["mean_shift"]["bandwidth"])
    assert_same_clusters(run, recipe["mean_shift"])


def test_twelve_points_ward(twelve):
    recipe, cluster = twelve
    run = cluster(algorithm="agglomerative", k=4)
    assert_same_clusters(run, recipe["ward_4"])
    assert run.clustering.tree.heights == pytest.approx(recipe["ward_4"]["heights"])


def test_red_wine(expected, table_of):
    recipe, table = expected["red_wine"], table_of("red_wine")
    columns = [name for name in table.frame if name != recipe["truth"]]
    quantile = recipe["mean_shift"]["bandwidth_quantile"]
    runs = {
        "mean_shift": cc.cluster(table, columns, algorithm="mean_shift", quantile=quantile),
        "ward_7": cc.cluster(table, columns, algorithm="agglomerative", k=7),
    }
    bandwidth = runs["mean_shift"].clustering.used["bandwidth"]
    assert bandwidth == pytest.approx(recipe["mean_shift"]["bandwidth"])
    for name, run in runs.items():
        assert run.clustering.sizes.tolist() == recipe[name]["sizes"]
        assert_scores(run, recipe["truth"], recipe[name]["scores"])


@pytest.mark.parametrize("features", ["two_features", "four_features"])
def test_penguins(expected, table_of, features):
    recipe, table = expected["penguins"][features], table_of("penguins")
    run, three = cc.cluster(table, recipe["columns"]), dict(recipe["kmeans_3"])
    assert run.clustering.sizes.tolist() == three.pop("sizes")
    assert_scores(run, expected["penguins"]["truth"], three)

    swept = cc.sweep(table, recipe["columns"], k=range(1, 11))
    assert swept.elbow == recipe["elbow"]
    # The listed inertias are the best that the library found: some k have lower ones, and k = 9
    # has another optimum a few millionths higher.
    ratios = swept.frame["inertia"] / recipe["best_inertia_k1_to_10"]
    assert ratios.between(0.995, 1 + 1e-5).all(), ratios


def test_penguins_best_silhouette_is_not_the_elbow(expected, table_of):
    swept = cc.sweep(table_of("penguins"), expected["penguins"]["four_features"]["columns"])
    assert swept.best_silhouette == 2
    assert swept.frame["silhouette"][[2, 3]].round(3).tolist() == [0.532, 0.447]


@pytest.mark.parametrize("k", [3, 4, 5])
@pytest.mark.parametrize("codes", ["as_numbers", "median_filled"])
def test_cereals(expected, table_of, codes, k):
    recipe, frame = expected["cereals"], table_of("cereals").frame
    frame = frame.mask(frame == -1) if codes == "median_filled" else frame
    cut = recipe[codes][str(k)]
    for setting in ({"k": k}, {"height": sum(cut["cut_between"]) / 2}):
        run = cc.cluster(
            frame,
            recipe["columns"],
            algorithm="agglomerative",
            linkage=recipe["linkage"],
            **setting,
        )
        assert_same_clusters(run, cut)
        assert run.clustering.sizes.tolist() == cut["sizes"]
        assert run.clustering.tree.heights[[-k, 1 - k]] == pytest.approx(cut["cut_between"])


def test_weekly_sales(expected, table_of):
    recipe, columns = expected["weekly_sales"], [f"Normalized {week}" for week in range(52)]
    run = cc.cluster(table_of("weekly_sales"), columns, recipe["scaling"], k=8)
    assert cc.scores(run, only=["inertia"])["inertia"] <= recipe["published_inertia"]
