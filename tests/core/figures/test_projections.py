import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.manifold import trustworthiness
from sklearn.neighbors import KNeighborsClassifier

import clustering_core as cc
from clustering_core import figures, progress
from clustering_core.cache import keeping
from clustering_core.figures import projections


def run_on(rows, **settings):
    frame = pd.DataFrame(rows).add_prefix("x")
    return cc.cluster(frame, list(frame), **settings)


def places(run, name):
    found = figures.projection(run, name)
    return np.column_stack([found.x.values, found.y.values])


def groups(rows, columns, k, gap=6):
    random = np.random.default_rng(0)
    return random.normal(size=(rows, columns)) + gap * np.eye(columns)[np.arange(rows) % k]


def test_only_rows_that_two_axes_cannot_show_are_wide():
    assert figures.is_wide(run_on(groups(200, 12, 4), k=4).features)
    assert not figures.is_wide(run_on(groups(200, 3, 3), k=3).features)
    assert not figures.is_wide(cc.cluster("data/penguins.xlsx", k=3).features)


def test_the_separating_axes_are_fishers():
    run = run_on(groups(600, 12, 4) * np.arange(1, 13), k=5)
    theirs = LinearDiscriminantAnalysis().fit_transform(
        run.features.points.matrix, run.clustering.labels
    )
    for ours, own in zip(places(run, "separating").T, theirs.T, strict=False):
        assert abs(np.corrcoef(ours, own)[0, 1]) > 0.99


def test_two_clusters_part_across_and_the_other_axis_shows_something_else():
    run = run_on(groups(300, 12, 2), k=2)
    across, up = places(run, "separating").T
    assert abs(np.corrcoef(across, run.clustering.labels)[0, 1]) > 0.95
    assert abs(np.corrcoef(across, up)[0, 1]) < 1e-6
    assert up.std() > 0


def test_more_columns_than_rows_do_not_shrink_each_cluster_to_a_dot():
    run = run_on(np.random.default_rng(0).normal(size=(60, 300)), k=3)
    plot = pd.DataFrame(places(run, "separating"))
    within = plot - plot.groupby(run.clustering.labels).transform("mean")
    assert (within.var() > 0.1 * plot.var()).all()


def test_the_map_keeps_neighbours_reports_progress_and_ignores_the_labels():
    rows, heard = load_digits().data[:200], []
    with keeping():
        run, other = (run_on(rows, scaling="none", k=k) for k in (3, 4))
        with progress.listening(lambda task, done: heard.append(done)):
            mapped = places(run, "tsne")
        assert figures.projection(other, "tsne") is figures.projection(run, "tsne")
    assert trustworthiness(run.features.points.matrix, mapped) > 0.98
    assert heard == sorted(heard)
    assert len(set(heard)) == 3
    assert "sampled" not in figures.projection(run_on(rows[:20], k=2), "tsne").caveat


def test_a_large_table_is_mapped_from_a_sample_and_every_row_gets_a_place(monkeypatch):
    monkeypatch.setattr(projections, "MAPPED_ROWS", 100)
    run = run_on(np.r_[groups(3000, 10, 3, 12), 40 + groups(10, 10, 1)], scaling="none", k=4)
    with keeping():
        mapped, labels = places(run, "tsne"), run.clustering.labels
        assert "100 sampled rows" in figures.projection(run, "tsne").caveat
    assert len(np.unique(mapped, axis=0)) == 3010
    found = KNeighborsClassifier(3).fit(mapped, labels).predict(mapped)
    assert (found == labels).mean() > 0.99
    assert (found[labels == 4] == 4).mean() > 0.5


@pytest.mark.parametrize("name", ["separating", "tsne"])
@pytest.mark.parametrize(
    ("rows", "settings"),
    [
        (np.eye(6), {"k": 6}),
        (np.eye(6), {"k": 1}),
        (np.eye(3).repeat(4, axis=0), {"k": 2}),
        (np.arange(9.0)[:, None], {"k": 3}),
        (groups(30, 8, 2), {"algorithm": "dbscan", "eps": 0.01}),
        (groups(30, 8, 2) * 1e60, {"k": 2, "scaling": "none"}),
    ],
    ids=["a row each", "one cluster", "three kinds", "one column", "all noise", "huge"],
)
def test_awkward_results_are_still_laid_out(rows, settings, name):
    laid = places(run_on(rows, **settings), name)
    assert np.isfinite(laid).all()
    assert laid[:, 0].std() > 0
