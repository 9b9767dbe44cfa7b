import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.spatial import Delaunay
from sklearn.decomposition import PCA

import clustering_core as cc
from clustering_core import figures
from cutline.paths import HOME


def run_on(frame, **settings):
    return cc.cluster(frame, columns=["a", "b"], **settings)


def cloud(rows, columns="ab"):
    values = np.random.default_rng(0).normal(size=(rows, len(columns)))
    return pd.DataFrame(values, columns=list(columns))


def test_components_and_their_shares_match_a_singular_value_decomposition():
    frame = cloud(200, "abcd").assign(d=lambda f: f.a + 0.3 * f.d)
    features = cc.cluster(frame, columns=list(frame), k=2).features
    left, spread, _ = np.linalg.svd(features.points.matrix, full_matrices=False)
    for j in range(3):
        axis = figures.axis(features, j + 1)
        assert np.abs(axis.values) == pytest.approx(np.abs(left[:, j] * spread[j]))
        assert f"({spread[j] ** 2 / (spread**2).sum():.0%} of variance)" in axis.title


@pytest.mark.parametrize("rows", [3, 40])
def test_components_point_as_scikit_learns_do_so_a_saved_view_is_not_mirrored(rows):
    frame = cloud(rows, "abcde").assign(d=lambda f: 0.3 * f.d - f.a)
    features = cc.cluster(frame, columns=list(frame), k=2).features
    ours = np.column_stack([figures.axis(features, number).values for number in (1, 2, 3)])
    assert ours == pytest.approx(PCA(3).fit_transform(features.points.matrix), abs=1e-9)


def test_a_first_result_and_its_plot_need_no_scikit_learn():
    program = (
        "import sys, clustering_core as cc\n"
        "cc.libraries.load()\n"
        "run = cc.cluster(cc.read_table(sys.argv[1]))\n"
        "cc.verdict(run), cc.sweep(run.table), cc.figures.axis(run.features, 1)\n"
        "print({'sklearn', 'scipy.stats'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", program, HOME / "data" / "penguins.xlsx"]
    assert subprocess.check_output(command).strip() == b"set()"


def test_a_column_is_plotted_in_its_own_units_without_its_empty_cells():
    frame = cloud(50, "abc") * 1000
    frame.loc[7, "a"] = np.nan
    run = cc.cluster(frame, columns=list(frame), k=2)
    x, y = (figures.axis(run.features, name) for name in "ab")
    rows = figures.plotted_rows(x, y, run.clustering.labels)
    assert sorted(x.values[rows]) == sorted(frame.a.dropna())


def test_dates_and_categories_can_be_axes():
    frame = cloud(40).assign(day=pd.date_range("2020-01-01", periods=40), kind=["y", "x"] * 20)
    features = run_on(frame, k=2).features
    assert figures.axis(features, "day").values.min() == 1_577_836_800_000
    kinds = figures.axis(features, "kind")
    assert [kinds.ticks[round(place)] for place in kinds.placed] == list(features.column("kind"))
    assert len(set(kinds.placed)) == 40


@pytest.mark.parametrize(
    ("columns", "expected"), [("ab", ("a", "b")), ("abc", (1, 2)), ("b", ("b", "a"))]
)
def test_the_first_view_is_the_columns_themselves_where_two_show_everything(columns, expected):
    run = cc.cluster(cloud(30, "abc"), columns=list(columns), k=2)
    assert figures.default_axes(run.table, run.features, list(columns)) == expected


def test_a_sample_keeps_outliers_and_small_clusters():
    frame = cloud(60_000)
    frame.loc[:2, "a"] = [40, -35, 25]
    features = run_on(frame, k=1).features
    x, y = (figures.axis(features, name) for name in "ab")
    labels = np.ones(len(frame), int)
    plain = figures.plotted_rows(x, y, labels)
    assert len(plain) == 10_000
    assert {40, -35, 25} <= set(x.values[plain])

    hidden = np.setdiff1d(np.arange(len(frame)), plain)[:3]
    labels[hidden] = 2
    assert set(figures.plotted_rows(x, y, labels)) == {*plain, *hidden}


def test_the_lasso_catches_rows_that_are_not_drawn():
    features = run_on(cloud(30_000), k=1).features
    x, y = (figures.axis(features, name) for name in "ab")
    places = np.column_stack([x.values, y.values])
    # An arrowhead, which is two triangles.
    tip, left, notch, right = [0, 2], [-2, -2], [0, -0.5], [1.5, -2]
    halves = [Delaunay([tip, side, notch]).find_simplex(places) >= 0 for side in (left, right)]
    caught = figures.rows_inside(x, y, [tip, left, notch, right])
    assert caught.tolist() == np.flatnonzero(halves[0] | halves[1]).tolist()
