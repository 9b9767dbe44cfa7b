"""Every algorithm's rule, through the saved file."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

import clustering_core as cc
from clustering_core import assigning
from clustering_core.algorithms import ALGORITHMS
from clustering_core.numerics import nearest
from clustering_core.reading import from_frame
from cutline.samples import SAMPLES

XYZ = list("xyz")
SETTINGS = [
    *({"algorithm": name} for name in ALGORITHMS),
    {"algorithm": "mean_shift", "bandwidth": 0.5, "far_rows_as_noise": True},
    {"algorithm": "agglomerative", "linkage": "average", "metric": "manhattan", "k": 4},
    {"algorithm": "agglomerative", "linkage": "average", "metric": "correlation", "k": 4},
    {"algorithm": "kmedoids", "metric": "gower", "k": 3},
    {"algorithm": "mixture", "covariance": "diag", "k": 3},
    {"algorithm": "dbscan", "eps": 1e-6},
    {"algorithm": "kmeans", "k": 1},
]


@pytest.mark.parametrize("settings", SETTINGS, ids=str)
def test_a_saved_model_labels_old_and_new_rows_as_its_run_does(settings, groups, saved):
    old, new = groups(300), groups(400, seed=1)
    run = cc.cluster(old, columns=XYZ, **settings)
    model = saved(run)
    assert assigning.assign(model, run.table).frame["cluster"].equals(run.labels)
    scaled = ((new[XYZ] - old[XYZ].mean()) / old[XYZ].std(ddof=0)).to_numpy()
    assigned = assigning.assign(model, from_frame(new))
    assert assigned.labels.tolist() == run.clustering.rule.follow(scaled).labels.tolist()
    assert assigned.far.mean() <= 0.03
    assert assigning.drift(assigned).grade == "steady"
    if run.clustering.k and settings.get("metric") != "correlation":
        stray = cc.assign(run, pd.DataFrame({"x": [60.0], "y": [-70.0], "z": [50.0]}))
        assert stray[["far", "reason"]].to_numpy().tolist() == [[True, "Far from every cluster"]]


@pytest.mark.parametrize("sample", SAMPLES)
def test_a_samples_own_file_gets_its_labels_back(sample, saved):
    source = SAMPLES[sample].source()
    run = cc.cluster(cc.reading.read(source))
    assigned = assigning.assign(saved(run), source)
    assert assigned.frame["cluster"].equals(run.labels)
    assert assigned.frame["left_out"].equals(run.labels.isna())


def test_components_shapes_and_caps_are_replayed(groups, saved):
    old = groups(200).assign(w=lambda d: d.x * 2 + d.y, v=lambda d: np.exp(d.z))
    plain = cc.cluster(old, columns=[*XYZ, "w", "v"], k=3).analysis
    preparation = plain.preparation.with_columns(["v"], log=True).with_shape(XYZ)
    preparation = preparation.changed(variance_kept=0.9, extremes="cap")
    run = cc.repeat(plain.with_step(preparation), old)
    assigned = assigning.assign(saved(run), from_frame(old[50:57]))
    assert assigned.frame["cluster"].equals(run.labels[50:57])


def test_a_trees_rule_is_measured_without_the_row_itself(saved):
    cloud = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 6)))
    run = cc.cluster(cloud, columns=list("012345"), algorithm="agglomerative", k=8)
    matrix, labels = run.features.points.matrix, run.clustering.labels
    others = cdist(matrix, matrix) + np.diag(np.full(400, np.inf))
    left_one_out = np.mean(labels[others.argmin(axis=1)] == labels)
    model = saved(run)
    assert (model.trial.reproduced, model.trial.exact) == (400, False)
    assert model.trial.reproduced_as_new / 400 == pytest.approx(left_one_out, abs=0.015)
    assert left_one_out < 0.9
    (notice,) = assigning.approximation(model)
    assert notice.level == "warning"
    assert f"{model.trial.reproduced_as_new / 400:.0%} of 400 original rows" in notice.message


def test_a_large_trees_model_records_the_labels_it_misses(saved):
    cloud = pd.DataFrame(np.random.default_rng(0).normal(size=(4000, 6)))
    run = cc.cluster(cloud, columns=list("012345"), algorithm="agglomerative", k=8)
    model = saved(run)
    same = (cc.assign(run, cloud)["cluster"] == run.labels).sum()
    assert model.trial.reproduced_as_new < model.trial.reproduced == same < 4000
    assert "original file itself" in assigning.approximation(model)[0].message


def test_rows_keep_their_index_and_order_and_stand_alone(groups):
    run, new = cc.cluster(groups(200), columns=XYZ, k=3), groups(30, seed=2)
    new.index = pd.Index(list("ab") * 15)
    new.iloc[3, :3], new.iloc[4, 0], new.iloc[5, 0] = np.nan, 1e300, np.nan
    before, found = new.copy(), cc.assign(run, new)
    pd.testing.assert_frame_equal(new, before)
    pd.testing.assert_frame_equal(
        found, pd.concat(cc.assign(run, new[n : n + 1]) for n in range(30))
    )
    assert found["cluster"].dtype == run.labels.dtype
    assert np.flatnonzero(found["left_out"]).tolist() == [3, 4]
    assert found["reason"].iloc[4] == "A value is too large to measure"
    assert cc.assign(run, new[:0]).shape == (0, 6)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize("shape", ["groups", "ties", "offset", "outliers"])
def test_the_quick_search_finds_the_first_of_the_nearest_anchors(metric, shape, groups):
    rows = groups(20_300)[XYZ].to_numpy(copy=True)
    rows = {"ties": rows.round(), "offset": rows + 1e9}.get(shape, rows)
    if shape == "outliers":
        rows[::97] *= 1e6
    anchors, rows = rows[:300], rows[300:]
    distances = cdist(rows, anchors, "cityblock" if metric == "manhattan" else "sqeuclidean")
    assert np.array_equal(nearest(rows, anchors, metric), distances.argmin(axis=1))
