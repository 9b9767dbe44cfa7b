import io

import numpy as np
import pandas as pd
import pytest

import clustering_core as cc
from cutline.cli import main
from cutline.paths import HOME

PENGUINS = HOME / "data/penguins.xlsx"


def test_each_row_is_what_that_k_gives():
    frame = cc.read_table(PENGUINS).frame.select_dtypes("number").dropna().iloc[:, :4]
    table = cc.solutions(cc.cluster(frame, list(frame)))
    assert table.index.tolist() == list(range(2, 9))
    scaled = (frame - frame.mean()) / frame.std()
    for k in (2, 5):
        row, run = table.loc[k], cc.cluster(frame, list(frame), k=k)
        between = scaled.groupby(run.labels).transform("mean").var().sum() / scaled.var().sum()
        assert row["run"].labels.equals(run.labels)
        assert (row["kind"], len(row["names"])) == (cc.verdict(run).kind, k)
        assert row["smallest"] == pytest.approx(run.labels.value_counts(normalize=True).min())
        assert row["variance_explained"] == pytest.approx(between)


def test_it_stops_at_the_number_of_different_rows():
    run = cc.cluster(pd.DataFrame({"x": [0.0, 1, 5, 9]}), ["x"], k=2)
    table = cc.solutions(run)
    assert table.index.tolist() == [2, 3, 4]
    assert table["stability"].isna().all()


def test_a_method_without_k_is_listed_by_the_counts_that_it_finds():
    rows = np.random.default_rng(0).normal(size=(150, 2)) + np.arange(150)[:, None] % 3 * 9
    run = cc.cluster(pd.DataFrame(rows, columns=["x", "y"]), ["x", "y"], algorithm="hdbscan")
    table = cc.solutions(run)
    assert table.loc[3, "run"].labels.equals(run.labels)
    assert all(each.clustering.k == k for k, each in table["run"].items())


def test_edits_by_hand_are_left_out():
    run = cc.cluster(HOME / "data/twelve-points.csv", k=4)
    again = cc.solutions(cc.merge(run, [1, 2])).loc[4, "run"]
    assert again.analysis == run.analysis


def test_the_command_line_agrees_and_says_why(capsys):
    assert main(["run", str(PENGUINS), "--solutions"]) == 0
    printed, run = capsys.readouterr(), cc.cluster(PENGUINS)
    table = pd.read_csv(io.StringIO(printed.out), sep=r"\s{2,}", engine="python")
    assert table["Kind"].tolist() == cc.solutions(run)["kind"].tolist()
    assert run.why_k.message in printed.err
    assert f"Natural groups. {cc.verdict(run).sentence}" in printed.err
