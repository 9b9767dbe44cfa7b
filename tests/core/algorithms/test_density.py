"""DBSCAN and HDBSCAN, against scikit-learn and against their definitions."""

import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN, HDBSCAN
from sklearn.datasets import make_moons
from sklearn.metrics import adjusted_rand_score

from clustering_core.algorithms import algorithm_named, density, fit
from clustering_core.cache import keeping
from clustering_core.choosing import settle, sweep
from tests.core.algorithms.tables import AWKWARD, blobs, normal, points_of, same_partition


def hdbscan(points, **settings):
    return fit(points, algorithm_named("hdbscan", **settings))


def dbscan(points, **settings):
    return fit(points, algorithm_named("dbscan", **settings))


def moons_and_strays(rows):
    strays = np.random.default_rng(0).uniform(-3, 4, (rows // 20, 2))
    return np.r_[make_moons(rows, noise=0.06, random_state=0)[0], strays]


def by_definition(matrix, size, neighbours):
    """Campello, Moulavi and Sander's procedure: drop all the longest links at once, top down.

    Returns the labels, and which rows fell out just as their cluster split.
    """
    bridges = np.zeros(len(matrix), bool)
    between = cdist(matrix, matrix)
    cores = np.sort(between, axis=1)[:, neighbours - 1]
    reach = np.maximum(between, np.maximum.outer(cores, cores))

    def below(rows, born):
        """The cluster's own stability, then its descendants' best stability and clusters."""
        stability = 0
        while True:
            within = reach[np.ix_(rows, rows)]
            levels = np.unique(within)
            low, high = 0, len(levels) - 1
            while low < high:  # the lowest level at which the rows still hold together
                middle = (low + high) // 2
                joined = connected_components(within <= levels[middle])[0] == 1
                low, high = (low, middle) if joined else (middle + 1, high)
            density_ = 1 / levels[low] if levels[low] else 1e200
            piece = connected_components(within < levels[low] * (1 - 1e-10))[1]
            parts = [rows[piece == n] for n in np.flatnonzero(np.bincount(piece) >= size)]
            if len(parts) != 1:
                bridges[rows[np.bincount(piece)[piece] < size]] = bool(parts)
                found = [best(part, density_) for part in parts]
                stability += len(rows) * (density_ - born)
                return stability, sum(s for s, _ in found), [c for _, cs in found for c in cs]
            stability += (len(rows) - len(parts[0])) * (density_ - born)
            rows = parts[0]

    def best(rows, born):
        own, theirs, clusters = below(rows, born)
        return (own, [rows]) if own >= theirs else (theirs, clusters)

    labels = np.zeros(len(matrix), int)
    for number, rows in enumerate(below(np.arange(len(matrix)), 0)[2], 1):
        labels[rows] = number
    return labels, bridges


@pytest.mark.parametrize("table", AWKWARD)
@pytest.mark.parametrize(("size", "neighbours"), [(4, 4), (6, 2)])
def test_hdbscan_follows_its_definition(table, size, neighbours):
    points = points_of(AWKWARD[table](60))
    labels = hdbscan(points, min_cluster_size=size, min_samples=neighbours).labels
    expected, bridges = by_definition(points.matrix, size, neighbours)
    # As in scikit-learn, a row that bridges two clusters may go to one of them.
    labels = np.where(bridges & (expected == 0), 0, labels)
    assert same_partition(labels, expected)
    assert np.array_equal(labels == 0, expected == 0)


@pytest.mark.parametrize("selection", ["eom", "leaf"])
@pytest.mark.parametrize(("size", "neighbours"), [(25, None), (40, 5), (60, None)])
def test_hdbscan_agrees_with_scikit_learn(size, neighbours, selection):
    """But for rows that join two groups at once, which it gives to either as the order falls."""
    points = points_of(moons_and_strays(600))
    ours = hdbscan(points, min_cluster_size=size, min_samples=neighbours, selection=selection)
    theirs = HDBSCAN(size, neighbours, cluster_selection_method=selection, copy=True)
    labels = theirs.fit(points.matrix).labels_
    assert ours.k == labels.max() + 1 > 1
    assert np.count_nonzero((ours.labels == 0) != (labels < 0)) <= ours.k
    assert adjusted_rand_score(ours.labels, labels) > 0.97


@pytest.mark.parametrize("table", AWKWARD)
@pytest.mark.parametrize("neighbours", [1, 5, 30])
def test_dbscan_has_the_cores_clusters_and_noise_of_scikit_learn(table, neighbours):
    points = points_of(AWKWARD[table](300))
    between = cdist(points.matrix, points.matrix)
    eps = float(np.median(np.sort(between, axis=1)[:, neighbours + 7]))
    labels = dbscan(points, eps=eps, min_samples=neighbours).labels
    theirs = DBSCAN(eps, min_samples=neighbours, metric="precomputed").fit(between)
    cores = theirs.core_sample_indices_
    assert np.array_equal(labels == 0, theirs.labels_ < 0)
    assert same_partition(labels[cores], theirs.labels_[cores])
    to_own = np.where(labels[:, None] == labels[cores], between[:, cores], np.inf).min(axis=1)
    assert np.array_equal(to_own[labels > 0], between[labels > 0][:, cores].min(axis=1))


def test_the_k_distance_plot_counts_cores_and_its_knee_parts_moons_from_strays():
    points = points_of(moons_and_strays(800))
    algorithm = algorithm_named("dbscan")
    swept, chosen = sweep(points, algorithm), settle(points, algorithm)
    k_distances = np.sort(cdist(points.matrix, points.matrix), axis=1)[:, 4]
    expected = [100 * np.mean(k_distances <= eps) for eps in swept.frame.index]
    assert swept.frame["cores"].tolist() == pytest.approx(expected, abs=0.25)
    assert chosen.eps in swept.frame.index
    assert fit(points, chosen).sizes[:2] == pytest.approx([400, 400], abs=15)


def test_the_proposed_radius_parts_groups_that_touch_but_not_one_cloud():
    cloud, side = normal(600, 4), np.arange(600) % 2
    assert dbscan(points_of(cloud)).k == 1
    points, algorithm = points_of(cloud + 2.4 * side[:, None]), algorithm_named("dbscan")
    chosen = settle(points, algorithm)
    assert chosen.eps in algorithm.tuning_values(points)
    labels = fit(points, chosen).labels
    assert np.mean(labels > 0) > 0.7
    assert (
        adjusted_rand_score(points.matrix[labels > 0].mean(axis=1) > 1.2, labels[labels > 0]) > 0.9
    )


@pytest.mark.parametrize("name", ["hdbscan", "dbscan"])
def test_new_rows_join_a_cluster_or_are_noise(name):
    points = points_of(np.r_[normal(200, 2), 30 + normal(100, 2, seed=1)])
    clustering = fit(points, algorithm_named(name))
    assert clustering.rule.follow(np.array([[0.0, 0], [30, 30], [900, -900]])).labels.tolist() == [
        1,
        2,
        0,
    ]


@pytest.mark.parametrize(
    "algorithm",
    [
        algorithm_named("dbscan", eps=1e-9),
        algorithm_named("dbscan", eps=50, min_samples=101),
        algorithm_named("hdbscan", min_cluster_size=51),
        algorithm_named("hdbscan", min_cluster_size=5000),
    ],
)
def test_all_noise_is_a_result_with_a_warning_whose_remedy_works(algorithm):
    points = points_of(blobs(100))
    clustering = fit(points, algorithm)
    assert clustering.k == 0
    assert not clustering.labels.any()
    assert not clustering.rule.follow(points.matrix).labels.any()
    (notice,) = clustering.notices
    assert (notice.code, notice.level) == ("all_noise", "warning")
    assert fit(points, notice.remedies[0].step).k == 4


def test_a_sweep_searches_for_neighbours_once_and_dbscan_links_once(monkeypatch):
    calls = []
    for name in ("neighbourhoods", "spanning_tree"):
        step = getattr(density, name)
        monkeypatch.setattr(density, name, lambda *a, n=name, s=step: calls.append(n) or s(*a))
    points = points_of(blobs(200))
    with keeping():
        sweep(points, settle(points, algorithm_named("dbscan")))
        assert calls == ["neighbourhoods", "spanning_tree"]
        sweep(points, settle(points, algorithm_named("hdbscan")))
        assert calls.count("neighbourhoods") == 2


@pytest.mark.parametrize("columns", [2, 8])
@pytest.mark.parametrize(
    "algorithm", [algorithm_named("dbscan"), algorithm_named("hdbscan", min_cluster_size=100)]
)
def test_a_sample_gives_nearly_the_exact_result(monkeypatch, algorithm, columns):
    strays = np.random.default_rng(1).uniform(-25, 25, (300, columns))
    points = points_of(np.r_[blobs(5_700, columns, 3, apart=20, seed=1), strays])
    chosen = settle(points, algorithm)
    exact = fit(points, chosen).labels
    monkeypatch.setattr(density, "EXACT_ROWS", 1_000)
    monkeypatch.setattr(density, "SAMPLE_ROWS", 1_000)
    rough = fit(points, chosen)
    assert [notice.code for notice in rough.notices] == ["approximated"]
    assert adjusted_rand_score(exact, rough.labels) > 0.93
    assert np.mean(rough.labels == 0) == pytest.approx(np.mean(exact == 0), abs=0.03)
    assert np.mean(rough.rule.follow(points.matrix).labels == rough.labels) > 0.99
