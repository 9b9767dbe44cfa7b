"""k-medoids against brute force, and Gower distance against its definition."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import cdist, squareform
from sklearn.metrics import silhouette_score

import clustering_core as cc
from clustering_core.algorithms import algorithm_named, fit, kmedoids
from clustering_core.numerics import gower
from clustering_core.preparing import prepare, propose
from clustering_core.reading import from_frame
from tests.core.algorithms.tables import blobs, normal, points_of, ratings


def mixed(rows, seed=0):
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "age": random.normal(40, 10, rows),
            "spend": random.uniform(0, 900, rows),
            "region": random.permutation(np.resize(["North", "South", "East", "West"], rows)),
            "plan": random.permutation(np.resize(["Basic", "Basic", "Plus"], rows)),
            "member": random.permutation(np.resize([True, False], rows)),
        }
    )


def gower_by_definition(frame, weights=None):
    def differences(cells):
        if cells.dtype == float:
            return np.abs(np.subtract.outer(*[cells.to_numpy()] * 2)) / np.ptp(cells)
        return np.not_equal.outer(*[cells.to_numpy(object)] * 2)

    return np.average([differences(frame[name]) for name in frame], axis=0, weights=weights)


def least_total(between, k):
    sets = np.array(list(combinations(range(len(between)), k)))
    return between[sets].min(axis=1).sum(axis=1).min()


@pytest.mark.parametrize("scaling", ["standard", "minmax", "robust", "none"])
def test_gower_distance_is_the_same_under_any_scaling_and_follows_weights(scaling):
    frame = mixed(30)
    table = from_frame(frame)
    preparation = (
        propose(table, list(frame))
        .changed(scaling=scaling)
        .with_columns(["spend", "plan"], weight=3)
    )
    features = prepare(table, preparation)
    stretched = gower(features.points)[0].matrix
    expected = gower_by_definition(frame.iloc[features.rows], [1, 3, 1, 3, 1])
    assert cdist(stretched, stretched, "cityblock") == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("k", [1, 2, 3, 4])
def test_the_medoids_of_a_mixed_table_are_the_best_of_all_sets_of_rows(k, seed):
    frame = mixed(22, seed)
    run = cc.cluster(frame, list(frame), algorithm="kmedoids", k=k)
    between = gower_by_definition(frame)
    to_medoids = between[run.features.rows[run.clustering.medoids]]
    assert to_medoids.min(axis=0).sum() == pytest.approx(least_total(between, k))
    assert run.labels.tolist() == (to_medoids.argmin(axis=0) + 1).tolist()
    assert run.clustering.measures["distance"] == pytest.approx(to_medoids.min(axis=0).mean())


@pytest.mark.parametrize("matrix", [normal(24), ratings(24, 2), np.repeat(normal(8), 3, axis=0)])
@pytest.mark.parametrize(("metric", "theirs"), [("euclidean",) * 2, ("manhattan", "cityblock")])
def test_other_distances_and_repeated_rows_reach_the_best_too(matrix, metric, theirs):
    points = points_of(matrix)
    clustering = fit(points, algorithm_named("kmedoids", k=3, metric=metric))
    between = cdist(points.matrix, points.matrix, theirs)
    assert between[clustering.medoids].min(axis=0).sum() == pytest.approx(least_total(between, 3))
    assert np.array_equal(clustering.centres, points.matrix[clustering.medoids])
    expected = silhouette_score(between, clustering.labels, metric="precomputed")
    assert clustering.measures["separation"] == pytest.approx(expected)


def test_no_single_swap_improves_the_medoids_of_a_larger_table():
    points = points_of(normal(700))
    chosen = fit(points, algorithm_named("kmedoids", k=6, metric="euclidean")).medoids
    between = cdist(points.matrix, points.matrix)
    for gone in range(6):
        without = between[np.delete(chosen, gone)].min(axis=0)
        totals = np.minimum(between, without).sum(axis=1)
        assert totals.min() == pytest.approx(totals[chosen[gone]])


def test_medoids_from_a_sample_are_real_rows_and_nearly_as_good(monkeypatch):
    points, algorithm = points_of(blobs(1_900)), algorithm_named("kmedoids", k=4)
    exact = fit(points, algorithm)
    monkeypatch.setattr(kmedoids, "EXACT_ROWS", 200)
    rough = fit(points, algorithm)
    assert rough.labels[rough.medoids].tolist() == [1, 2, 3, 4]
    assert rough.measures["distance"] == pytest.approx(exact.measures["distance"], rel=0.005)


@pytest.mark.parametrize("method", ["single", "complete", "average"])
def test_a_gower_tree_has_the_heights_of_scipy(method):
    frame = mixed(60)
    settings = {"linkage": method, "metric": "gower", "k": 5}
    run = cc.cluster(frame, list(frame), algorithm="agglomerative", **settings)
    expected = linkage(squareform(gower_by_definition(frame)), method)[:, 2]
    assert run.clustering.tree.heights == pytest.approx(expected)
    assert np.array_equal(
        run.clustering.rule.follow(run.features.points.matrix).labels, run.clustering.labels
    )
