"""Merging, splitting and moving by hand: the labels, the model, and every way to repeat them."""

import io
import json
import zipfile

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.mixture import GaussianMixture

import clustering_core as cc
from clustering_core import assigning, explaining, figures
from clustering_core.cache import Cache, keeping
from clustering_core.comparing import Pins
from clustering_core.exporting import export_bytes
from clustering_core.reading import Source
from cutline.cli import main

XY = ["x", "y"]
SIZES = [90, 70, 50, 30]


@pytest.fixture(autouse=True)
def _cache():
    with keeping(Cache()):
        yield


@pytest.fixture
def frame():
    """Four groups, largest first."""
    corners = np.repeat([[0, 0], [12, 0], [0, 12], [12, 12]], SIZES, axis=0)
    cells = corners + np.random.default_rng(0).normal(size=corners.shape) + 30
    return pd.DataFrame(cells.round(3), columns=XY).assign(Who=[f"SECRET{n}" for n in range(240)])


@pytest.fixture
def run(frame):
    return cc.cluster(frame, XY, k=4)


def edited(run):
    return cc.move(cc.split(cc.merge(run, [3, 4]), 1), [100, 101], to=1)


def codes(run):
    return [notice.code for notice in run.notices]


def test_a_merge_renumbers_by_size_and_leaves_the_run_alone(run):
    merged = cc.merge(run, [4, 2])
    assert merged.labels.tolist() == np.repeat([2, 1, 3, 1], SIZES).tolist()
    assert run.clustering.sizes.tolist() == SIZES
    matrix, labels = run.features.points.matrix, merged.clustering.labels
    assert merged.clustering.centres[0] == pytest.approx(matrix[labels == 1].mean(axis=0))
    assert cc.scores(merged)["silhouette"] == pytest.approx(silhouette_score(matrix, labels), 1e-5)


def test_a_split_is_k_means_on_the_clusters_own_rows(frame):
    run = cc.cluster(frame, XY, scaling="none", k=2)
    inside = run.labels == 1
    split = cc.split(run, 1)
    wanted = KMeans(2, n_init=10, random_state=0).fit_predict(frame.loc[inside, XY])
    assert adjusted_rand_score(wanted, split.labels[inside]) == 1
    assert split.labels[~inside].nunique() == 1
    assert split.labels.value_counts().index.tolist() == [1, 2, 3]


def test_rows_are_moved_by_their_index_or_a_mask(frame):
    run = cc.cluster(frame.set_index("Who"), XY, k=4)
    moved = cc.move(run, ["SECRET17", "SECRET40"], to=2)
    assert moved.labels[moved.labels != run.labels].to_dict() == {"SECRET17": 2, "SECRET40": 2}
    assert cc.move(run, moved.labels != run.labels, to=2).labels.equals(moved.labels)
    assert not cc.move(run, ["SECRET100"], to=2).analysis.edits  # it is there already


def test_a_cluster_that_is_emptied_leaves_no_gap(run, frame):
    moved = cc.move(run, run.labels == 2, to=4)
    assert moved.labels.equals(cc.merge(run, [2, 4]).labels)
    assert cc.assign(moved, frame)["cluster"].equals(moved.labels)


@pytest.mark.parametrize(
    ("edit", "code"),
    [
        (lambda run: cc.merge(run, [2, 2]), "bad_setting"),
        (lambda run: cc.merge(run, "ab"), "bad_setting"),
        (lambda run: cc.merge(run, [0, 1]), "no_cluster"),
        (lambda run: cc.split(run, 5), "no_cluster"),
        (lambda run: cc.split(run, 1, k=1), "bad_setting"),
        (lambda run: cc.split(cc.move(run, range(211, 240), 1), 4), "too_many_clusters"),
        (lambda run: cc.move(run, [], to=1), "no_row"),
        (lambda run: cc.move(run, [999], to=1), "no_row"),
        (lambda run: cc.move(run, [True], to=1), "no_row"),
        (lambda run: cc.move(run, [5], to=1), "row_left_out"),
        (lambda run: cc.move(run, [1], to=9), "no_cluster"),
        (lambda run: cc.move(run, [1], to="next"), "bad_setting"),
        (lambda run: cc.merge(run.labels, [1, 2]), "not_a_run"),
    ],
)
def test_an_impossible_edit_is_refused(frame, edit, code):
    frame.loc[5, XY] = np.nan
    with pytest.raises(cc.Problem) as refusal:
        edit(cc.cluster(frame, XY, k=4))
    assert refusal.value.code == code


@pytest.mark.parametrize("metric", ["cosine", "gower"])
def test_merges_and_splits_carry_into_the_saved_model(frame, metric, tmp_path):
    run = cc.cluster(frame, XY, algorithm="agglomerative", linkage="average", metric=metric, k=4)
    same = cc.assign(run, frame)["cluster"] == run.labels
    run = cc.split(cc.merge(cc.split(run, 1, k=3), [1, 4]), 1)
    cc.export(run, tmp_path / "model.json")
    assert same.mean() > 0.9
    assert cc.assign(tmp_path / "model.json", frame)["cluster"][same].equals(run.labels[same])
    assert cc.repeat(tmp_path / "model.json", frame).labels.equals(run.labels)


def test_any_series_of_edits_is_numbered_by_size_and_only_moves_stay_out_of_the_model(run, frame):
    random = np.random.default_rng(0)
    for _ in range(18):
        one, other = random.choice(run.clustering.k, 2, replace=False) + 1
        if (kind := random.integers(3)) == 0 and run.clustering.k > 2:
            run = cc.merge(run, [one, other])
        elif kind == 1:
            run = cc.move(run, random.choice(240, 3), to=one)
        else:
            run = cc.split(run, 1, k=random.integers(2, 4))
        sizes = run.labels.value_counts().sort_index()
        assert sizes.index.tolist() == list(range(1, len(sizes) + 1))
        assert sizes.is_monotonic_decreasing
    marks = pd.read_csv(io.BytesIO(export_bytes(run, ".csv")))["edited_by_hand"]
    differ = cc.assign(run, frame)["cluster"] != run.labels
    assert set(marks[differ]) == {"moved"}
    assert cc.repeat(run.analysis, frame).labels.equals(run.labels)


def test_a_merged_clusters_probability_is_the_sum_of_its_gaussians():
    random = np.random.default_rng(0)
    cells = random.normal(np.repeat([0, 3.5, 7], [500, 400, 300]))[:, None]
    run = cc.cluster(pd.DataFrame(cells, columns=["x"]), ["x"], algorithm="mixture", k=3)
    merged, matrix = cc.merge(run, [1, 2]), run.features.points.matrix
    reference = GaussianMixture(3, random_state=0, tol=1e-5).fit(matrix)
    last = reference.predict_proba(matrix)[:, reference.means_.argmax()]
    wanted = np.where(merged.clustering.labels == 1, 1 - last, last)
    assert merged.clustering.probabilities == pytest.approx(wanted, abs=0.05)
    split = cc.split(merged, 2).clustering
    assert np.array_equal(np.isnan(split.probabilities), split.labels > 1)


def test_edits_are_never_applied_to_other_groups(run, frame):
    saved = edited(run).analysis
    five = saved.with_step(saved.algorithm.with_setting("k", 5))
    for analysis, table in (
        (five, frame),
        (saved, frame[10:]),
        (saved, frame.assign(x=frame.y**2)),
    ):
        again = cc.repeat(analysis, table)
        assert again.labels.equals(cc.repeat(analysis.changed(edits={}), table).labels)
        assert codes(again)[0] == "edits_lapsed"
        assert not again.analysis.edits
    assert "edits_lapsed" not in codes(cc.merge(again, [1, 2]))


def test_edits_outlast_what_leaves_the_groups_alone(run, frame):
    done = edited(run)
    reseeded = done.analysis.with_step(done.analysis.algorithm.with_setting("seed", 5))
    assert cc.repeat(reseeded, frame).labels.equals(done.labels)
    assert cc.repeat(done.analysis, frame[::-1]).labels.sort_index().equals(done.labels)


def test_a_move_never_lands_on_an_equal_row(frame):
    frame.loc[1, XY] = frame.loc[0, XY]
    moved = cc.move(cc.cluster(frame, XY, k=4), [0], to=2)
    assert cc.repeat(moved.analysis, frame).labels[[0, 1]].tolist() == [2, 1]
    assert "edits_lapsed" in codes(cc.repeat(moved.analysis, frame[::-1]))


def test_colours_and_given_names_stay_with_their_rows(run):
    def of_row(run, row):
        given = explaining.cluster_names(run, named)
        return figures.colour_slots(run)[run.labels[row] - 1], given[run.labels[row] - 1]

    named = explaining.with_name((), run, 3, "Mine")
    first = cc.split(run, 2)
    second = cc.split(first, 1)
    assert of_row(second, 170) == of_row(run, 170) == (of_row(run, 170)[0], "Mine")
    assert all(of_row(first, row)[0] == of_row(second, row)[0] for row in range(90, 240, 7))
    assert len(set(figures.colour_slots(second))) == 6


def test_the_command_line_makes_and_repeats_edits(frame, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    frame.to_csv("rows.csv", index=False)
    run = edited(cc.cluster("rows.csv", XY, k=4))
    cc.export(run, "model.json")
    (tmp_path / "analysis.json").write_text(run.analysis.to_json())
    by_hand = "--columns x,y --set k=4 --merge 3,4 --split 1 --move 102,103:1"
    for words in (by_hand, "--analysis analysis.json", "--analysis model.json"):
        assert main(["run", "rows.csv", *words.split()]) == 0
        shown = capsys.readouterr()
        assert pd.read_csv(io.StringIO(shown.out))["cluster"].tolist() == run.labels.tolist()
        assert "Edited by hand: 1 merge, 1 split and 1 move" in shown.err
    assert main(["run", "rows.csv", "--move", "1:2"]) == 2  # the header


def test_tables_scripts_models_and_pins_say_that_the_result_was_edited(frame):
    run = edited(cc.cluster(frame, XY, algorithm="agglomerative", k=4))
    for suffix in (".csv", ".xlsx", ".py"):
        data = export_bytes(run, suffix)
        if zipfile.is_zipfile(file := io.BytesIO(data)):
            archive = zipfile.ZipFile(file)
            data = b"".join(map(archive.read, archive.namelist()))
        assert b"edited by hand" in data.replace(b"_", b" "), suffix
    notices = assigning.approximation(assigning.plain_model(run))
    assert "but not moves" in notices[-1].message
    assert Pins().added(run.analysis).pins[0].name.endswith(", edited")


def test_a_saved_move_names_no_row(frame):
    """It is the same wherever the row stands in the file, and whatever it is called."""
    renamed = frame[::-1].assign(Who=[f"Other{n}" for n in range(240)])
    one, other = (cc.move(cc.cluster(each, XY, k=4), [17], to=2) for each in (frame, renamed))
    assert one.analysis.edits == other.analysis.edits
    assert b"SECRET" not in export_bytes(one, ".json")


def test_a_model_says_when_a_part_of_a_split_is_one_row(frame):
    frame.loc[0, XY] = 15, 15
    model = assigning.plain_model(cc.split(cc.cluster(frame, XY, scaling="none", k=4), 1))
    assert model.sizes[-1] == model.rows_held == 1
    assert assigning.disclosure(model).level == "warning"


@pytest.mark.parametrize("fault", [{"cluster": 1}, {"clusters": [1, 9]}, {"centres": [[0], [1]]}])
def test_a_model_with_a_damaged_split_is_refused(run, fault):
    saved = json.loads(export_bytes(cc.split(run, 1), ".json"))
    saved["rule"]["divisions"][0] |= fault
    with pytest.raises(cc.Problem, match="damaged"):
        assigning.load(Source("model.json", json.dumps(saved).encode()))
