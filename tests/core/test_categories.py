"""Long tables of categories are held sparsely and wide ones are turned. No result changes."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array, random_array
from scipy.spatial.distance import cdist, pdist

import clustering_core as cc
from clustering_core import explaining, figures, preparing
from clustering_core.algorithms import ALGORITHMS, hierarchical, kmeans
from clustering_core.arrays import SparseMatrix, centred, for_products, largest, mapped, subset
from clustering_core.cache import keeping, size_of
from clustering_core.exporting import export_bytes
from clustering_core.numerics import group_means, nearest, rotation, squares_to_own
from clustering_core.points import Points
from clustering_core.preparing import imputation, transform


def categories(rows, columns, levels, seed=0):
    random = np.random.default_rng(seed)
    favoured = random.integers(levels, size=(3, columns))[random.integers(3, size=rows)]
    codes = np.where(
        random.random(favoured.shape) < 0.6, favoured, random.integers(levels, size=favoured.shape)
    )
    names = np.array([f"kind {chr(97 + code)}" for code in range(levels)])
    return pd.DataFrame(names[codes]).add_prefix("x")


def untidy():
    """With gaps, copies, rare levels, a constant and an amount far from zero."""
    frame, random = categories(300, 6, 14), np.random.default_rng(1)
    frame["amount"], frame["constant"] = 1e9 + random.normal(size=300), "same"
    frame.loc[:2, "x1"] = ["odd", "odder", "oddest"]
    frame = frame.mask(random.random(frame.shape) < 0.03)
    return pd.concat(
        [frame, frame[:20], frame[:20].fillna(frame.mode().iloc[0])], ignore_index=True
    )


@pytest.fixture
def both(monkeypatch):
    """What a step gives with the cells held densely, and then sparsely."""

    def each(step):
        found = []
        for rows in (10**9, 0):
            monkeypatch.setattr(transform, "DENSE_ROWS", rows)
            found.append(step())
        return found

    return each


def test_a_sparse_matrix_reads_as_the_array_does():
    random = np.random.default_rng(0)
    stored = random_array((9_000, 70), density=0.05, rng=random, format="csr")
    full, rows, groups = stored.toarray(), random.integers(9_000, size=50), np.arange(9_000) % 7
    pairs = [(SparseMatrix(stored), full), (mapped(SparseMatrix(stored), np.cos), np.cos(full))]
    for ours, array in pairs:
        for at in (3, rows, slice(5, 900, 7), groups == 2, (slice(None), [4, 1]), slice(0)):
            assert np.array_equal(ours[at], array[at])
        assert np.array_equal(subset(ours, rows)[:], array[rows])
        assert np.array_equal(centred(ours, array[0])[:], array - array[0])
        assert (ours.shape, largest(ours)) == (array.shape, np.abs(array).max())
        for figure in ("min", "max", "mean", "var"):
            assert getattr(ours, figure)(0) == pytest.approx(getattr(array, figure)(0))
        assert group_means(ours, groups, 7) == pytest.approx(
            pd.DataFrame(array).groupby(groups).mean()
        )
        for count in (5, 300):
            anchors = random.random((count, 70))
            assert np.array_equal(nearest(ours, anchors), cdist(array, anchors).argmin(axis=1))
    assert size_of(SparseMatrix(stored)) == pytest.approx(12 * stored.nnz + 4 * 9_000, rel=0.01)


def test_sparse_rows_are_as_far_from_sparse_centres_even_far_from_zero():
    random = np.random.default_rng(0)
    full = random_array((9_000, 70), density=0.05, rng=random).toarray()
    full[:, 0] = 1e9 + random.normal(size=9_000)
    ours, groups = SparseMatrix(csr_array(full)), random.integers(32, size=9_000)
    squares = squares_to_own(ours, subset(ours, slice(32)), groups)
    assert squares == pytest.approx(((full - full[groups]) ** 2).sum(axis=1), rel=1e-12, abs=0)


@pytest.mark.parametrize("initialisation", ["k-means++", "random"])
def test_a_refit_of_many_levels_is_sparse_and_the_same(initialisation, monkeypatch):
    cells = pd.get_dummies(categories(600, 10, 24)).to_numpy(float)
    assert np.array_equal(for_products(cells).stored.toarray(), cells)
    assert isinstance(for_products(cells + 1), np.ndarray)
    method = kmeans.KMeans(k=5, initialisation=initialisation)
    sparse = method.quick_labels(Points("sparse", cells))
    monkeypatch.setattr(kmeans, "for_products", lambda cells: cells)
    assert np.array_equal(sparse, method.quick_labels(Points("dense", cells)))


@pytest.mark.parametrize(
    "options", [{}, {"scaling": "none"}, {"empty_cells": "estimate"}, {"outlier_rounds": 1}]
)
def test_the_same_cells_in_the_same_order_and_for_new_rows(both, options):
    frame = untidy()
    new = frame[:40].assign(x0="never seen", x1="nor this")

    def prepared():
        table = cc.api.as_table(frame)
        preparation = preparing.propose(table, list(frame)).with_columns(["x2"], weight=3)
        features = preparing.prepare(table, preparation.changed(**options))
        return features, features.fitted.replay(cc.api.as_table(new))

    (dense, dense_new), (sparse, sparse_new) = both(prepared)
    assert isinstance(dense.points.cells, np.ndarray)
    assert isinstance(sparse.points.cells, SparseMatrix)
    assert np.array_equal(sparse.points.matrix, dense.points.matrix)
    assert np.array_equal(sparse.rows, dense.rows)
    assert np.array_equal(sparse.points.first_of_kind, dense.points.first_of_kind)
    assert np.array_equal(sparse_new.matrix, dense_new.matrix)


METHODS = [
    *({"algorithm": name} for name in ALGORITHMS),
    {"algorithm": "agglomerative", "linkage": "average", "metric": "gower"},
    {"algorithm": "agglomerative", "linkage": "average", "metric": "correlation"},
]


@pytest.mark.parametrize("method", METHODS, ids=lambda method: " ".join(method.values()))
def test_every_algorithm_gives_the_same_and_never_writes_out_all_rows(both, method, monkeypatch):
    monkeypatch.setattr(hierarchical, "EXACT_ROWS", 100)
    monkeypatch.setattr(hierarchical, "LEAVES", 80)
    monkeypatch.setattr(kmeans, "ROUNDS", [(100, 1), (150, 1), (200, 1)])
    monkeypatch.delattr(Points, "matrix")
    frame = untidy()
    k = {} if method["algorithm"] in ("dbscan", "hdbscan", "mean_shift") else {"k": 3}

    def labels():
        run = cc.cluster(frame, list(frame), **method, **k)
        return run.labels, run.clustering.rule.follow(run.features.points.cells).labels

    (dense, dense_again), (sparse, sparse_again) = both(labels)
    assert sparse.equals(dense)
    assert np.array_equal(sparse_again, dense_again)


def test_later_steps_give_the_same(both):
    frame = untidy()

    def results():
        run = cc.cluster(frame, list(frame), k=3)
        figures_ = [
            [*cc.scores(run).values()],
            figures.axis(run.features, 1).values,
            figures.projection(run, "separating").x.values,
            explaining.fits(run).silhouette,
            [each.explained for each in explaining.separating_columns(run)],
            cc.cluster(frame, list(frame), k=2, variance_kept=0.6).features.points.matrix.ravel(),
            preparing.distance_shares(run.features)["after"],
        ]
        others = [
            cc.split(run, 1).labels.tolist(),
            cc.assign(run, frame[::-1])["cluster"].tolist(),
            len(cc.within(run, 2).frame),
            cc.verdict(run).kind,
        ]
        return np.concatenate(figures_), others

    (dense, dense_others), (sparse, sparse_others) = both(results)
    assert sparse == pytest.approx(dense, abs=1e-6)
    assert sparse_others == dense_others


def test_reports_and_models_read_only_samples_and_blocks(monkeypatch):
    frame, most = categories(21_000, 5, 13), []
    run = cc.cluster(frame, list(frame), k=3)
    read = SparseMatrix.__getitem__
    monkeypatch.setattr(
        SparseMatrix, "__getitem__", lambda *args: most.append((rows := read(*args)).size) or rows
    )
    with keeping():
        for suffix in (".html", ".json", ".sql"):
            export_bytes(run, suffix)
        cc.assign(run, frame)
    assert max(most) < run.features.points.cells.size


def test_the_order_of_the_file_does_not_matter(monkeypatch):
    monkeypatch.setattr(transform, "DENSE_ROWS", 0)
    frame = untidy()
    shuffled = frame.sample(frac=1, random_state=0)
    ours, theirs = (cc.cluster(rows, list(frame), k=4) for rows in (frame, shuffled))
    assert np.array_equal(ours.labels[shuffled.index], theirs.labels)


@pytest.mark.parametrize("offset", [0, 1e9])
def test_a_rotation_keeps_every_distance_and_turns_back(offset):
    random = np.random.default_rng(0)
    rows = (random.normal(size=(30, 3)) @ random.normal(size=(3, 400))).round(6) + offset
    points = Points("wide", rows.repeat(2, axis=0))
    turned = rotation(points)
    assert turned.points.width == 30
    assert pdist(turned.points.matrix) == pytest.approx(pdist(points.matrix), rel=1e-9)
    assert turned.back(turned.points.matrix, points) == pytest.approx(points.matrix, 1e-13, 1e-13)


def test_rows_too_close_for_a_rotation_are_left_as_they_are():
    rows = np.random.default_rng(0).normal(size=(30, 400)) + 1e8 * (np.arange(30) % 2)[:, None]
    points = Points("tight groups far apart", rows)
    assert rotation(points).points is points


@pytest.mark.parametrize(
    "frame",
    [
        categories(60, 40, 10),
        pd.DataFrame(np.random.default_rng(0).normal(size=(50, 300))).add_prefix("x"),
    ],
    ids=["categories", "numbers"],
)
@pytest.mark.parametrize("scaling", ["standard", "minmax"])
def test_a_wide_table_gets_the_clusters_that_all_its_columns_give(frame, scaling, monkeypatch):
    def results():
        runs = [cc.cluster(frame, list(frame), scaling, k=k) for k in (None, 5)]
        return runs, [each.stability for each in cc.verdict(runs[-1]).clusters]

    turned, stabilities = results()
    assert rotation(turned[0].features.points).points.width == len(frame)
    monkeypatch.setitem(rotation.__globals__, "MOST_ROWS", 0)
    plain, expected = results()
    assert stabilities == expected
    for ours, theirs in zip(turned, plain, strict=True):
        assert ours.labels.equals(theirs.labels)
        assert ours.clustering.centres == pytest.approx(theirs.clustering.centres, abs=1e-9)


@pytest.mark.parametrize(("empty", "tolerance"), [(0, 1e-8), (0.1, 0.05)])
def test_the_factors_of_a_wide_table_come_from_its_rows_products(empty, tolerance, monkeypatch):
    random = np.random.default_rng(0)
    whole = random.normal(size=(80, 2)) @ random.normal(size=(2, 200))
    whole += random.normal(size=whole.shape)
    matrix, weights = (
        np.where(random.random(whole.shape) < empty, np.nan, whole),
        random.uniform(1, 2, 80),
    )
    by_pairs = imputation.Factors.of_rows(matrix, weights)
    monkeypatch.setattr(imputation, "MOST_PAIRED_COLUMNS", 0)
    by_rows = imputation.Factors.of_rows(matrix, weights)
    ours, theirs = (np.array(each.loadings) for each in (by_rows, by_pairs))
    assert ours.shape == theirs.shape
    assert np.abs(ours @ ours.T - theirs @ theirs.T).mean() < tolerance
    assert by_rows.noise == pytest.approx(by_pairs.noise, rel=tolerance)
