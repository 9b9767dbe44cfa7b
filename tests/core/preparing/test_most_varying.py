import io
import runpy
import sys

import numpy as np
import pandas as pd
import pytest

import clustering_core as cc
from clustering_core.preparing import carry_over
from cutline.cli import main

RANDOM = np.random.default_rng(0)
WIDE = pd.DataFrame(RANDOM.normal(size=(40, 15)) * RANDOM.uniform(1, 5, 15)).add_prefix("g")


def most_varying(frame, most):
    return [name for name in frame if name in frame.var().nlargest(most)]


def test_it_is_the_result_of_naming_those_columns():
    run, kept = cc.cluster(WIDE, list(WIDE), most_varying=5, k=3), most_varying(WIDE, 5)
    assert run.analysis.preparation.clustered == kept
    assert run.labels.equals(cc.cluster(WIDE, kept, k=3).labels)
    assert cc.assign(run, WIDE[kept])["cluster"].tolist() == run.labels.tolist()
    (notice,) = (notice for notice in run.notices if notice.code == "most_varying")
    assert notice.message == "Kept the 5 most varying of 15 columns of numbers."
    whole = cc.cluster(WIDE, list(WIDE), most_varying=99, k=3).analysis.preparation
    assert notice.remedies[0].step == whole.changed(most_varying=None)


def test_logged_columns_are_compared_by_their_fold_changes():
    spreads = np.tile([1.2, 2.4], 6)
    frame = pd.DataFrame(np.exp(RANDOM.normal(size=(300, 12)) * spreads) * 1e4 ** (spreads < 2))
    frame = frame.set_axis(list("abcdefghijkl"), axis=1)
    frame[list("bdfhjl")] *= 3
    kept = cc.cluster(frame, most_varying=6, k=2).analysis.preparation.clustered
    assert kept == most_varying(np.log(frame), 6) != most_varying(frame, 6)


def test_a_weight_of_two_is_two_copies():
    counts = np.r_[30, 30, np.ones(38, int)]
    run = cc.cluster(WIDE.assign(w=counts), list(WIDE), weights="w", most_varying=6, k=2)
    copied = most_varying(WIDE.loc[WIDE.index.repeat(counts)], 6)
    assert run.analysis.preparation.clustered == copied != most_varying(WIDE, 6)


def test_other_rows_of_the_file_choose_afresh():
    run = cc.cluster(WIDE, most_varying=5, k=2)
    changed = WIDE.assign(**{WIDE.var().idxmin(): lambda rows: 50 * rows[WIDE.var().idxmin()]})
    carried = carry_over(run.analysis.preparation, run.table, cc.api.as_table(changed))
    assert carried.clustered == most_varying(changed, 5) != most_varying(WIDE, 5)


def test_the_command_line_a_saved_analysis_and_a_script_agree(tmp_path, capsys, monkeypatch):
    file, saved, script = (str(tmp_path / name) for name in ("wide.csv", "a.json", "a.py"))
    WIDE.to_csv(file, index=False)
    labels = {most: cc.cluster(file, most_varying=most, k=3).labels.tolist() for most in (3, 8)}
    assert labels[3] != labels[8]
    assert not main(
        ["run", file, "--set", "most_varying=3", "--set", "k=3", "--out", saved, script]
    )
    for most, more in ((3, []), (8, ["--set", "most_varying=8"])):
        capsys.readouterr()
        assert not main(["run", file, "--analysis", saved, *more])
        assert pd.read_csv(io.StringIO(capsys.readouterr().out))["cluster"].tolist() == labels[most]
    monkeypatch.setattr(sys, "argv", [script, file, str(tmp_path / "rows.csv")])
    runpy.run_path(script, run_name="__main__")
    assert pd.read_csv(tmp_path / "rows.csv")["cluster"].tolist() == labels[3]


@pytest.mark.parametrize("most", [0, -1, 2.5, "many"])
def test_a_bad_number_is_refused(most):
    with pytest.raises(cc.Problem, match="Most varying"):
        cc.cluster(WIDE, most_varying=most)
