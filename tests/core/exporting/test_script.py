"""The script, run as its user would."""

import io
import runpy
import subprocess
import sys

import pandas as pd
import pytest

import clustering_core as cc
from clustering_core.algorithms import ALGORITHMS
from clustering_core.run import apply


@pytest.fixture
def run_script(tmp_path, monkeypatch):
    """In this process, which is quicker."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["repeat.py", *map(str, arguments)])
        return runpy.run_path(str(tmp_path / "repeat.py"))

    return run


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_every_algorithm_gives_the_same_labels(shop_file, tmp_path, algorithm):
    run = cc.cluster(cc.read_table(shop_file), algorithm=algorithm, seed=7)
    assert run.clustering.k > 1
    cc.export(run, tmp_path / "repeat.py")
    done = subprocess.run(
        [sys.executable, tmp_path / "repeat.py"], cwd=shop_file.parent, capture_output=True
    )
    assert (done.returncode, done.stderr) == (0, b"")
    labels = pd.read_csv(io.BytesIO(done.stdout), skip_blank_lines=False, dtype="Int64")
    assert labels["cluster"].tolist() == run.labels.tolist()


def test_it_holds_the_whole_analysis_and_the_names(shop, shop_file, tmp_path, run_script):
    preparation = shop.analysis.preparation.changed(scaling="robust", variance_kept=0.9)
    preparation = preparation.with_columns(["spend"], log=True, weight=2, missing_codes=[-1])
    run = apply(shop.analysis.with_step(preparation), shop.table)
    cc.export(run, tmp_path / "repeat.py", ["a", "b", "c"])
    assert run_script(shop_file, tmp_path / "rows.xlsx")["analysis"] == run.analysis
    rows = pd.read_excel(tmp_path / "rows.xlsx", engine="openpyxl")
    assert set(rows["cluster_name"].dropna()) == {"a", "b", "c"}
    text = (tmp_path / "repeat.py").read_text(encoding="utf-8")
    assert f"pandas {pd.__version__}" in " ".join(text.split())
    assert len(text.splitlines()) < 80


def test_it_says_when_the_file_is_another_or_missing(shop, shop_file, tmp_path, run_script, capsys):
    cc.export(shop, tmp_path / "repeat.py")
    (tmp_path / "less.csv").write_text("\n".join(shop_file.read_text().splitlines()[:-5]))
    run_script(tmp_path / "less.csv")
    assert "labels differ" in capsys.readouterr().err
    with pytest.raises(SystemExit, match="There is no file"):
        run_script(tmp_path / "gone.csv")
