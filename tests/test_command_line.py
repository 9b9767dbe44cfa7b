import io
import os
import signal
import subprocess
import sys

import pandas as pd
import pytest

import clustering_core as cc
from clustering_core.assigning import load
from clustering_core.preparing import decisions, propose
from clustering_core.reading import describe
from cutline.cli import main
from cutline.paths import HOME

PENGUINS, CUSTOMERS = (HOME / "data" / name for name in ("penguins.xlsx", "customers.xlsx"))
WEEKLY = HOME / "data" / "weekly-sales.csv"


posix = pytest.mark.skipif(sys.platform == "win32", reason="signals, pipes and ulimit")
CUTLINE = [sys.executable, "-m", "cutline"]


@pytest.fixture
def cutline(capsys):
    def call(*words, status=0):
        assert main([str(word) for word in words]) == status
        return capsys.readouterr()

    return call


def labels_in(text):
    return pd.read_csv(io.StringIO(text))["cluster"].astype("Int64").tolist()


def test_rows_go_to_standard_output_and_notices_to_standard_error():
    command = [*CUTLINE, "run", PENGUINS]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    assert done.stdout.startswith("species,")
    assert labels_in(done.stdout) == cc.cluster(cc.read_table(PENGUINS)).labels.tolist()
    assert "Left out 2 rows" in done.stderr


def test_options_mean_what_they_do_in_python(cutline):
    shown = cutline(
        *("run", PENGUINS, "--columns", "bill_length_mm, body_mass_g", "--scaling", "minmax"),
        *("--algorithm", "agglomerative", "--set", "k=4", "--set", "linkage=complete"),
    )
    run = cc.cluster(
        cc.read_table(PENGUINS),
        columns=["bill_length_mm", "body_mass_g"],
        scaling="minmax",
        algorithm="agglomerative",
        k=4,
        linkage="complete",
    )
    assert labels_in(shown.out) == run.labels.tolist()


def test_a_saved_analysis_is_repeated_and_can_be_adjusted(cutline, tmp_path):
    table = cc.read_table(CUSTOMERS)
    run = cc.cluster(table, algorithm="agglomerative", height=20)
    (saved := tmp_path / "a.json").write_text(run.analysis.to_json(), encoding="utf-8")
    assert labels_in(cutline("run", CUSTOMERS, "--analysis", saved).out) == run.labels.tolist()
    adjusted = cutline("run", CUSTOMERS, "--analysis", saved, "--set", "k=7")
    assert (
        labels_in(adjusted.out) == cc.cluster(table, algorithm="agglomerative", k=7).labels.tolist()
    )


def test_several_files_can_be_written_at_once(cutline, tmp_path):
    shown = cutline("run", PENGUINS, "--out", tmp_path / "a.csv", tmp_path / "a.xlsx")
    assert shown.out == ""
    tables = pd.read_csv(tmp_path / "a.csv"), pd.read_excel(tmp_path / "a.xlsx", engine="openpyxl")
    assert [table["cluster"].value_counts().tolist() for table in tables] == [[132, 123, 87]] * 2


def test_the_input_is_never_overwritten(cutline, tmp_path):
    (file := tmp_path / "mine.xlsx").write_bytes(PENGUINS.read_bytes())
    assert "would be lost" in cutline("run", file, "--out", file, status=2).err
    assert file.read_bytes() == PENGUINS.read_bytes()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["run", "absent.csv"], "absent.csv"),
        (["inspect", "absent.csv"], "absent.csv"),
        (["run", PENGUINS, "--set", "k=many"], "“many” can't be used for k"),
        (["run", PENGUINS, "--columns", "bill"], "“bill”"),
        (["run", PENGUINS, "--read", "sheet=Other"], "“Other”"),
        (["run", PENGUINS, "--as-of", "soon"], "“soon”"),
        (["run", PENGUINS, "--out", "result.doc"], ".xlsx"),
        (["run", PENGUINS, "--analysis", PENGUINS], "not a Cutline analysis"),
    ],
)
def test_a_problem_is_one_message_and_status_2(cutline, words, message):
    shown = cutline(*words, status=2)
    assert shown.out == ""
    (line,) = shown.err.splitlines()
    assert message in line


def test_inspect_prints_the_decisions_that_the_pages_show(cutline):
    lines = [" ".join(line.split()) for line in cutline("inspect", CUSTOMERS).out.splitlines()]
    table = cc.read_table(CUSTOMERS)
    assert {f"{label} {value}" for label, value in describe(table)} <= set(lines)
    for made in decisions(table, propose(table)):
        ending = f"{made.role} {made.reason} {made.treatment}".strip()
        assert any(line.startswith(made.column) and line.endswith(ending) for line in lines)


def test_control_characters_in_names_never_reach_the_terminal(cutline, tmp_path):
    (file := tmp_path / "odd.csv").write_text("a\x1b[2J,b\n1.5,2\n3.5,4\n9.5,1\n")
    shown = cutline("inspect", file)
    assert "[2J" in shown.out
    assert "\x1b" not in shown.out + shown.err


@pytest.mark.parametrize(
    ("separator", "encoding", "line_end", "title", "number"),
    [
        (";", "cp1252", "\r\n", "", "{:,.2f} €"),
        ("\t", "utf-16", "\r\n", "Umsätze 2026\r\n\r\n", "{:.2f}"),
        (",", "utf-8-sig", "\r", "", "${:,.2f}"),
        ("|", "utf-8", "\n", "Export\nAll regions\n", "{:,.2f}"),
    ],
)
def test_one_table_saved_in_other_ways_gives_the_same_labels(
    cutline, tmp_path, separator, encoding, line_end, title, number
):
    columns = ["Region", "Orders", "Annual spend", "Average basket"]
    frame = cc.read_table(CUSTOMERS).frame[columns].round(2).replace({"North": "Zürich"})
    frame.to_csv(clean := tmp_path / "clean.csv", index=False)
    marks = str.maketrans(",.", ".,") if separator == ";" else {}
    for name in columns[2:]:
        frame[name] = [number.format(value).translate(marks) for value in frame[name]]
    text = title + frame.to_csv(sep=separator, lineterminator=line_end, index=False)
    (saved := tmp_path / "saved.csv").write_bytes(text.encode(encoding))
    assert labels_in(cutline("run", saved).out) == labels_in(cutline("run", clean).out)


def test_the_preparations_settings_are_set_like_an_algorithms(cutline):
    shown = cutline(
        *("run", WEEKLY, "--columns", "W0 to W25", "--set", "k=4", "--set", "by_shape=true"),
        *("--set", "variance_kept=0.8"),
    )
    run = cc.cluster(WEEKLY, [f"W{n}" for n in range(26)], k=4, by_shape=True, variance_kept=0.8)
    assert labels_in(shown.out) == run.labels.tolist()


def test_other_columns_leave_the_rest_of_a_saved_analysis_as_it_was(cutline, tmp_path):
    cc.export(cc.cluster(CUSTOMERS, scaling="minmax", k=3), saved := tmp_path / "a.json")
    columns, again = ["Orders", "Annual spend"], tmp_path / "b.json"
    cutline("run", CUSTOMERS, "--analysis", saved, "--columns", ",".join(columns), "--out", again)
    before, after = (load(file).analysis.preparation for file in (saved, again))
    assert (set(after.clustered), after.scaling) == (set(columns), "minmax")
    assert after.by_name["Annual spend"] == before.by_name["Annual spend"]
    assert after.by_name["Annual spend"].log


def test_a_model_cut_by_height_is_refitted_as_in_python(cutline, tmp_path):
    rows = cc.read_table(PENGUINS).frame
    run = cc.cluster(rows, algorithm="agglomerative", height=15)
    cc.export(run, model := tmp_path / "model.json")
    rows[::4].to_csv(fewer := tmp_path / "fewer.csv", index=False)
    labels = labels_in(cutline("run", fewer, "--analysis", model).out)
    assert labels == cc.refit(model, fewer).run.labels.tolist()
    assert max(labels[1:-1]) == run.clustering.k == 3


def test_a_refit_keeps_the_rows_that_stand_where_the_original_had_none(cutline, tmp_path):
    rows = ["a,b", "1.5,2", "2.5,1", "1.25,3", "9.5,8", "8.5,9", "9.25,7"]
    (old := tmp_path / "old.csv").write_text("\n".join([rows[0], "0,0", *rows[1:]]))
    (new := tmp_path / "new.csv").write_text("\n".join(rows))
    model = tmp_path / "model.json"
    cutline("run", old, "--read", "first_row=3", "--columns=a,b", "--set=k=2", "--out", model)
    for file in (old, new):
        assert len(labels_in(cutline("run", file, "--analysis", model).out)) == 6


def test_the_summary_accounts_for_noise(cutline):
    shown = cutline("run", PENGUINS, "--algorithm", "dbscan", "--set", "eps=0.5")
    noise = pd.Series(labels_in(shown.out)).value_counts()[0]
    assert shown.err.endswith(f", and {noise} rows of noise.\n")


def test_a_long_name_leaves_the_inspected_columns_aligned(cutline, tmp_path):
    (file := tmp_path / "survey.csv").write_text(f"{'why ' * 20}so?,b\n1.5,2\n3.5,4\n9.5,1\n")
    starts = {line.find("Number") for line in cutline("inspect", file).out.splitlines()}
    assert len(starts - {-1}) == 1


@posix
@pytest.mark.parametrize("output", ["--out result.xlsx", "> printed.csv"])
def test_a_full_disk_is_one_message_and_loses_nothing(tmp_path, output):
    (earlier := tmp_path / "result.xlsx").write_bytes(b"earlier")
    command = ["sh", "-c", f'ulimit -f 4; "$@" {output}', "sh", *CUTLINE, "run", PENGUINS]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert (done.returncode, "Traceback" in done.stderr) == (2, False)
    assert "can't be written (File too large)" in done.stderr.splitlines()[-1]
    assert earlier.read_bytes() == b"earlier"
    assert {file.name for file in tmp_path.iterdir()} <= {"result.xlsx", "printed.csv"}


@posix
@pytest.mark.parametrize(("closed", "other"), [("stdout", "stderr"), ("stderr", "stdout")])
def test_a_closed_pipe_spoils_nothing_else(cutline, closed, other):
    reader, writer = os.pipe()
    os.close(reader)
    streams = {closed: writer, other: subprocess.PIPE}
    done = subprocess.run([*CUTLINE, "run", PENGUINS], **streams, encoding="utf-8")
    os.close(writer)
    expected = getattr(cutline("run", PENGUINS), other.removeprefix("std"))
    assert (done.returncode, getattr(done, other).splitlines()) == (0, expected.splitlines())


@posix
def test_ctrl_c_ends_it_quietly(tmp_path):
    os.mkfifo(pipe := tmp_path / "rows.csv")
    with (
        subprocess.Popen(
            [*CUTLINE, "run", pipe],
            stderr=subprocess.PIPE,
            # A job in the background inherits deafness to it.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process,
        pipe.open("wb"),  # returns once the command is reading
    ):
        process.send_signal(signal.SIGINT)
        assert (process.communicate(timeout=30)[1], process.returncode) == (b"", -signal.SIGINT)


@posix
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_stop_while_writing_leaves_the_earlier_file_and_no_draft(tmp_path, stop):
    (earlier := tmp_path / "result.csv").write_bytes(b"earlier")
    program = (
        "import os, signal, cutline.cli\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        f"os.fsync = lambda _: signal.raise_signal({stop:d})\n"
        "cutline.cli.main()"
    )
    command = [sys.executable, "-c", program, "run", PENGUINS, "--out", earlier]
    done = subprocess.run(command, capture_output=True)
    assert (done.returncode, done.stderr) == (128 + stop, b"")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"earlier"]


def test_dates_count_back_from_the_day_given(cutline, tmp_path):
    days = ["2024-01-01", "2024-01-03", "2024-01-05", "2024-12-29", "2024-12-31"]
    pd.DataFrame({"seen": days, "n": range(5)}).to_csv(file := tmp_path / "rows.csv", index=False)
    model, later = tmp_path / "model.json", tmp_path / "later.json"
    cutline("run", file, "--columns=seen", "--set=k=2", "--out", model)
    assert labels_in(cutline("assign", model, file).out) == [1, 1, 1, 2, 2]
    # A year on, the recent rows are as old as the others were.
    assert labels_in(cutline("assign", model, file, "--as-of", "2025-12-29").out) == [1] * 5
    for start in ("--columns=seen", f"--analysis={model}"):
        cutline("run", file, start, "--as-of", "2025-12-29", "--out", later)
        assert str(load(later).analysis.preparation.day) == "2025-12-29"


def test_a_crosstab_is_printed_with_its_marks_and_bases(cutline):
    words = "run", PENGUINS, "--columns", "body_mass_g", "--set", "k=2", "--crosstab"
    line = next(line for line in cutline(*words, "island").out.splitlines() if "Dream" in line)
    run = cc.cluster(PENGUINS, "body_mass_g", k=2)
    shares = (run.table.frame["island"] == "Dream").groupby(run.labels).mean()
    first, second = run.clustering.sizes
    expected = f"island Dream {shares[1]:.0%}+ ({first}) {shares[2]:.0%}- ({second}) 36% (342)"
    assert line.split() == expected.split()
    assert "Did you mean" in cutline(*words, "islnd", status=2).err
