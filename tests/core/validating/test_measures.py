"""Each measure against a calculation that shares no code with it."""

import numpy as np
import pytest
from scipy.cluster.hierarchy import single
from scipy.stats import norm, spearmanr
from sklearn.cluster import KMeans

from clustering_core.algorithms import algorithm_named
from clustering_core.validating import Standing, verdict
from clustering_core.validating.null_reference import reference_tables
from clustering_core.validating.separation import _held_out, borders, deepest_dip, dip_depth
from clustering_core.validating.stability import jaccard_indices, scaled


def best_jaccard(labels, again, cluster):
    own = set(np.flatnonzero(labels == cluster))
    others = [set(np.flatnonzero(again == other)) for other in set(again) - {0}]
    return max(len(own & other) / len(own | other) for other in others)


def test_overlaps_equal_those_of_sets_and_noise_matches_nothing(random):
    labels, again = random.integers(0, 4, 200), random.integers(0, 6, 200)
    again[labels == 3] = 0
    expected = [best_jaccard(labels, again, cluster) for cluster in (1, 2, 3)]
    np.testing.assert_allclose(jaccard_indices(labels, again, 4), [*expected, np.nan])


def test_stability_agrees_with_a_bootstrap_of_scikit_learn(blobs, random, run_on):
    run = run_on(blobs([[0, 0, 0], [15, 15, 15]], [300, 100]), k=3)
    matrix, labels = run.features.points.matrix, run.clustering.labels
    found = []
    for seed in range(30):
        rows = np.unique(random.integers(0, len(matrix), len(matrix)))
        again = KMeans(3, n_init=5, random_state=seed).fit_predict(matrix[rows]) + 1
        found.append([best_jaccard(labels[rows], again, cluster) for cluster in (1, 2, 3)])
    ours = [each.stability for each in verdict(run).clusters]
    np.testing.assert_allclose(ours, np.mean(found, axis=0), atol=0.12)
    assert ours[2] == 1 > max(ours[:2])


@pytest.mark.parametrize(
    ("stability", "reading"),
    [(0.85, "highly stable"), (0.75, "stable"), (0.6, "doubtful"), (0.59, "not to be trusted")],
)
def test_the_usual_readings(stability, reading):
    assert Standing(1, 50, stability, 0.0, 1, False).reading == reading


@pytest.mark.parametrize("apart", [2, 3, 4, 6])
def test_a_dip_s_depth_tends_to_that_of_the_true_density(apart, random):
    places = random.integers(0, 2, 1_000_000) + random.normal(size=1_000_000) / apart
    grid = np.linspace(0, 0.5, 500)
    density = norm.pdf(grid * apart) + norm.pdf((grid - 1) * apart)
    assert dip_depth(places, 0.3, 0.7) == pytest.approx(1 - density[-1] / density.max(), abs=0.03)


@pytest.mark.parametrize("spread", [0, 2, 3, 30])
def test_the_deepest_dip_is_the_top_of_a_tree_over_every_border(spread, blobs, random):
    rows = blobs(spread * random.normal(size=(4, 4)), 150)
    labels = KMeans(6, random_state=0).fit_predict(rows) + 1
    depths = borders(rows, labels, 6).depths[1:, 1:]
    assert deepest_dip(rows, labels) == single(depths[np.triu_indices(6, 1)])[-1, 2]


def test_held_out_places_equal_those_of_lines_drawn_without_each_row(random):
    first, second = random.normal(size=(20, 5)), random.normal(size=(15, 5)) + 1

    def covariance(*groups):
        return sum((rows - rows.mean(0)).T @ (rows - rows.mean(0)) for rows in groups) / 35

    expected = []
    for at, row in enumerate(second):
        rest = np.delete(second, at, axis=0)
        way = rest.mean(0) - first.mean(0)
        line = np.linalg.solve(covariance(first, rest), way)
        expected.append((row - first.mean(0)) @ line / (way @ line))
    sphere = np.linalg.cholesky(np.linalg.inv(covariance(first, second)))
    offsets, way = second - second.mean(0), second.mean(0) - first.mean(0)
    np.testing.assert_allclose(_held_out(offsets @ sphere, way @ sphere, 1, 1 / 35), expected)


def test_a_reference_table_keeps_correlation_and_skew_and_fills_the_gap(random):
    normal = random.multivariate_normal([0, 0], [[1, 0.7], [0.7, 1]], 3000)
    split = random.normal(size=3000) + 10 * random.integers(0, 2, 3000)
    table = np.c_[normal[:, 0], np.exp(normal[:, 1]), split]
    made = next(reference_tables(table, 20_000, random))
    assert spearmanr(made[:, :2])[0] == pytest.approx(spearmanr(normal)[0], abs=0.03)
    shares = [0.25, 0.5, 0.9]
    np.testing.assert_allclose(np.quantile(made[:, 1], shares), np.exp(norm.ppf(shares)), rtol=0.1)
    counts = np.histogram(made[:, 2], 5, (0, 10))[0]
    assert counts.min() > 0.8 * counts.max()


def test_settings_that_count_rows_shrink_and_a_radius_makes_up_the_rest(random):
    plane = random.random((2000, 2))
    assert (
        scaled(algorithm_named("hdbscan", min_cluster_size=200), 0.1, plane).min_cluster_size == 20
    )
    dense = scaled(algorithm_named("dbscan", eps=0.01, min_samples=5), 0.01, plane)
    assert (dense.min_samples, dense.eps) == (5, pytest.approx(0.1, rel=0.2))
    shifting = algorithm_named("mean_shift", bandwidth=0.5)
    assert scaled(shifting, 0.01, plane) == shifting
