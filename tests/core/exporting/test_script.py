"""The script, run as its user would."""

import io
import runpy
import subprocess
import sys

import pandas as pd
import pytest

import clustering_core as cc
from clustering_core.exporting import export_bytes
from clustering_core.pipeline import apply
from clustering_core.reading import Reading, Source, read
from cutline.links.rows import pack, unpack
from cutline.links.shared import Shared


@pytest.fixture
def run_script(tmp_path, monkeypatch):
    """In this process, which is quicker."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["repeat.py", *map(str, arguments)])
        return runpy.run_path(str(tmp_path / "repeat.py"))

    return run


def test_it_prints_the_labels_in_a_fresh_process(shop, shop_file, tmp_path):
    cc.export(shop, script := tmp_path / "repeat.py")
    done = subprocess.run([sys.executable, script], cwd=shop_file.parent, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    printed = pd.read_csv(io.BytesIO(done.stdout), skip_blank_lines=False, dtype="Int64")
    assert printed["cluster"].tolist() == shop.labels.tolist()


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


PASTED = "code\tprice\tsize\tjoined\tmember\n" + "".join(
    f"{n % 3 + 10}\t{n**2},5 €\t{['Small', 'Large', 'n/a'][n % 3]}\t0{n}.02.2024\t{word}\n"
    for n, word in enumerate(["Yes", "no"] * 4, 1)
)


@pytest.fixture(params=["pasted", "frame", "link"])
def without_file(request):
    reading = Reading(types={"code": "code"}, date_order="day_first")
    table = read(Source("Pasted cells", PASTED.encode()), reading)
    run = cc.cluster(table.frame if request.param == "frame" else table, list(table.kinds), k=3)
    if request.param == "link":
        shared = Shared.describing(run, ("a", "b", "c"), {}, ())
        run = apply(shared.analysis, unpack(pack(table, shared), shared)[1])
    return run


def test_rows_from_no_file_can_go_in_the_script(without_file, tmp_path, run_script, capsys):
    cc.export(without_file, tmp_path / "repeat.py", include_rows=True)
    run_script()
    assert capsys.readouterr() == (without_file.labels.to_csv(index=False), "")
    run_script("-", tmp_path / "rows.csv")
    assert pd.read_csv(tmp_path / "rows.csv")["price"].tolist()[:2] == [1.5, 4.5]


@pytest.mark.parametrize("saved", ["rows.csv", "rows.xlsx"])
def test_without_them_it_asks_for_a_file(without_file, tmp_path, run_script, capsys, saved):
    cc.export(without_file, tmp_path / "repeat.py")
    with pytest.raises(SystemExit, match="came from no file"):
        run_script()
    cc.export(without_file, tmp_path / saved)
    run_script(tmp_path / saved)
    assert capsys.readouterr() == (without_file.labels.to_csv(index=False), "")


def test_the_rows_of_a_file_never_go_in(shop):
    assert export_bytes(shop, ".py", include_rows=True) == export_bytes(shop, ".py")


def test_a_refits_colours_go_with_it(shop, shop_file, tmp_path, run_script):
    run = cc.refit(shop, shop_file).run
    cc.export(run, tmp_path / "repeat.py")
    assert run.analysis.colours
    assert run_script(shop_file)["run"].analysis.colours == run.analysis.colours
