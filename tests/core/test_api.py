import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import clustering_core as cc


@pytest.fixture
def frame():
    random = np.random.default_rng(1)
    values = random.normal(size=(90, 2)) + np.repeat([[0, 0], [9, 0], [0, 9]], [40, 30, 20], axis=0)
    return pd.DataFrame(values, columns=["a", "b"], index=[f"r{i % 80}" for i in range(90)])


def test_labels_keep_the_frames_index_and_mark_rows_left_out(frame):
    frame.iloc[0] = np.nan
    labels = cc.cluster(frame).labels
    assert labels.index.equals(frame.index)
    assert labels.tolist() == [pd.NA] + [1] * 39 + [2] * 30 + [3] * 20


def test_a_saved_analysis_repeats_the_result(frame, tmp_path):
    frame.to_csv(file := tmp_path / "points.csv", index=False)
    run = cc.cluster(cc.read_table(file))
    saved = cc.Analysis.from_json(run.analysis.to_json())
    assert saved == run.analysis
    assert cc.repeat(saved, file).labels.equals(run.labels)


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("", "not_an_analysis"),
        ("[1, 2]", "not_an_analysis"),
        (b"\xff\xfe\x00", "not_an_analysis"),
        (json.dumps({"version": 99}), "newer_analysis"),
        (json.dumps({"version": 1}), "bad_setting"),
    ],
)
def test_a_damaged_analysis_is_named_as_such(text, code):
    with pytest.raises(cc.Problem) as raised:
        cc.Analysis.from_json(text)
    assert raised.value.code == code


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda f: cc.cluster(f, k=0), "greater than or equal to 1"),
        (lambda f: cc.cluster(f, kk=3), "no setting called “kk”"),
        (lambda f: cc.cluster(f, algorithm="magic"), "kmeans"),
        (lambda f: cc.cluster(f, scaling="log"), "minmax"),
        (lambda f: cc.cluster(f, columns=["a", "c"]), "“c”"),
        (lambda f: cc.cluster(f.to_numpy()), "DataFrame"),
        (lambda f: cc.scores(cc.cluster(f), truth="kind"), "“kind”"),
        (lambda f: cc.scores(cc.cluster(f), only=["adjusted_rand"]), "known labels"),
        (lambda f: cc.scores(cc.cluster(f), only="silhuette"), "“silhuette”"),
        (lambda f: cc.scores(cc.cluster(f, k=2), truth=f.a), "name of a column"),
        (lambda f: cc.scores(f), "Pass the run"),
        (lambda f: cc.cluster(f, 3), "k=3"),
        (lambda f: cc.cluster(f, "a to c"), "“a to c”"),
        (lambda f: cc.cluster(f, ["a"], by_shape=True), "at least two"),
        (lambda f: cc.cluster(f, ["a"], by_shape="a to b"), "“b” can't be grouped by shape"),
        (lambda f: cc.sweep(f, k="2-5"), "“2-5”"),
        (lambda f: cc.suggest(f, k=3), "no setting called “k”"),
        (lambda f: cc.repeat(f, f), "run.analysis"),
    ],
)
def test_a_mistake_is_a_problem_that_names_it(frame, call, words):
    with pytest.raises(cc.Problem, match=words):
        call(frame)


def test_the_core_imports_without_streamlit():
    script = """
import importlib, pkgutil, sys
sys.modules["streamlit"] = sys.modules["cutline"] = None  # makes importing them fail
import clustering_core
for module in pkgutil.walk_packages(clustering_core.__path__, "clustering_core."):
    importlib.import_module(module.name)
import pandas
print(clustering_core.cluster(pandas.DataFrame({"a": [1.5, 2.5, 9.5]}), k=2).labels.tolist())
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.strip() == "[1, 1, 2]", done.stderr


def test_without_an_elbow_a_few_extreme_rows_are_not_proposed_as_a_cluster(outside_data):
    cereals = cc.read_table(outside_data / "reference" / "cereals.xlsx")
    swept = cc.sweep(cereals)
    assert swept.elbow is None
    assert cc.cluster(cereals, k=swept.best_silhouette).clustering.sizes.min() < 5
    assert cc.cluster(cereals).clustering.sizes.min() >= 5


@pytest.mark.parametrize(
    ("columns", "names"),
    [
        ("w1 to w3", ["w1", "w2", "w3"]),
        (["w3..w2", "a to z"], ["w2", "w3", "a to z"]),
        ('w1, "x, y"', ["w1", "x, y"]),
        ("x, y", ["x, y"]),
        ("w3 to x, y", ["w3", "x, y"]),
    ],
)
def test_columns_are_whole_names_or_ranges(columns, names):
    values = np.random.default_rng(0).normal(size=(9, 5))
    rows = pd.DataFrame(values, columns=["w1", "w2", "w3", "x, y", "a to z"])
    assert cc.cluster(rows, columns, k=2).analysis.preparation.clustered == names


def test_by_shape_groups_rows_that_rise_and_fall_together_whatever_their_size():
    rows = pd.DataFrame([[1, 2, 3], [100, 200, 310], [3, 2, 1], [300, 200, 90]], columns=[*"abc"])
    for by_shape, together in [(True, 1), ("a to c", 1), (False, 2)]:
        labels = cc.cluster(rows, "a to c", k=2, by_shape=by_shape).labels
        assert labels.index[labels == labels[0]].tolist() == [0, together]


def test_a_saved_file_is_repeated_on_rows_saved_another_way(frame, tmp_path):
    frame.to_csv(first := tmp_path / "first.csv", index=False)
    frame.to_csv(second := tmp_path / "second.csv", index=False, sep=";", decimal=",")
    run = cc.cluster(first, k=3)
    (saved := tmp_path / "analysis.json").write_text(run.analysis.to_json())
    assert cc.repeat(saved, second).labels.equals(run.labels)


def test_a_refused_value_is_named_as_its_control_is():
    with pytest.raises(cc.Problem, match="“0” can't be used for “Smallest cluster”"):
        cc.cluster("unread.csv", algorithm="hdbscan", min_cluster_size=0)
