import numpy as np
import pandas as pd
import pytest
from scipy.sparse.csgraph import laplacian
from sklearn.cluster import SpectralClustering
from sklearn.datasets import load_digits, load_wine, make_circles, make_moons
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import kneighbors_graph
from sklearn.preprocessing import scale

import clustering_core as cc
from clustering_core.algorithms import algorithm_named, fit, spectral
from tests.core.algorithms.tables import normal, points_of, same_partition


def run_on(rows, **settings):
    frame = pd.DataFrame(rows).add_prefix("x")
    return cc.cluster(frame, list(frame), "none", algorithm="spectral", **settings)


@pytest.mark.filterwarnings("ignore:Graph is not fully connected")
@pytest.mark.parametrize(
    ("rows", "k"),
    [
        (make_moons(400, noise=0.09, random_state=0)[0], 2),
        (make_circles(400, noise=0.05, factor=0.4, random_state=0)[0], 2),
        (scale(load_wine().data), 3),
        (load_digits(n_class=6).data, 6),
    ],
    ids=["moons", "rings", "wine", "digits"],
)
def test_the_clusters_are_scikit_learns(rows, k):
    theirs = SpectralClustering(  # which counts a row among its own neighbours
        k, affinity="nearest_neighbors", n_neighbors=11, assign_labels="cluster_qr", random_state=0
    ).fit_predict(rows)
    assert adjusted_rand_score(theirs, run_on(rows, k=k).labels) > 0.95


@pytest.mark.parametrize("rows", [90, 700])
@pytest.mark.parametrize("columns", [2, 8])
def test_the_eigenvalues_are_the_laplacians_even_in_pieces(rows, columns):
    points = points_of(normal(rows, columns) + 50 * (np.arange(rows) % 3)[:, None])
    links = kneighbors_graph(points.matrix, 10)
    expected = np.linalg.eigvalsh(laplacian((links + links.T).toarray(), normed=True))[:16]
    assert spectral._spectrum(points, 10, 16, 0)[0] == pytest.approx(expected, abs=1e-7)


def test_with_more_pieces_than_clusters_the_small_ones_join_their_nearest():
    group = np.repeat([0, 1, 2, 3], [80, 60, 20, 15])
    rows = normal(175, 2) + np.array([0, 300, 40, 260])[group, None]
    assert same_partition(run_on(rows, k=2).labels.to_numpy(int), group % 2)


@pytest.mark.parametrize("k", [1, 17, 40])
def test_there_are_as_many_clusters_as_asked_for(k):
    assert fit(points_of(normal(40, 2)), algorithm_named("spectral", k=k)).k == k


def test_a_saved_model_places_new_rows_along_the_curves(tmp_path):
    rows, group = make_moons(900, noise=0.06, random_state=0)
    run = run_on(rows[:600])
    cc.export(run, tmp_path / "model.json")
    placed = cc.assign(tmp_path / "model.json", pd.DataFrame(rows).add_prefix("x"))["cluster"]
    assert run.analysis.algorithm.k == 2
    assert placed[:600].tolist() == run.labels.tolist()
    assert adjusted_rand_score(group[600:], placed[600:]) > 0.98


def test_a_few_rows_are_labelled_as_in_the_fit_without_labelling_the_rest(monkeypatch):
    monkeypatch.setattr(spectral, "EXACT_ROWS", 150)
    points, rows = points_of(normal(600, 4)), np.arange(0, 600, 7)
    method = algorithm_named("spectral", k=5)
    expected = fit(points, method).labels[rows]
    monkeypatch.setattr(spectral, "_closest", lambda *_: pytest.fail("It labelled every row."))
    assert same_partition(method.labels_at(points, rows), expected)
