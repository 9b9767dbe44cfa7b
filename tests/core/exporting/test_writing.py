"""A file is replaced whole or not at all, and never the run's own source."""

import os
import stat
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import clustering_core as cc
from clustering_core.exporting import write_file

posix = pytest.mark.skipif(sys.platform == "win32", reason="links, pipes and permissions")
ROWS = "a,b\n1.5,2\n2.5,1\n9.5,8\n8.5,9\n"


@pytest.fixture
def earlier(tmp_path):
    (file := tmp_path / "result.csv").write_bytes(b"earlier")
    return file


@posix
@pytest.mark.parametrize(
    "spelling", ["../in/a.csv", "../in/../in/a.csv", "../in/no/../a.csv", "soft.csv", "hard.xlsx"]
)
def test_the_source_is_never_overwritten(tmp_path, monkeypatch, spelling):
    for folder in ("in", "out"):
        (tmp_path / folder).mkdir()
    (source := tmp_path / "in" / "a.csv").write_text(ROWS)
    (tmp_path / "out" / "soft.csv").symlink_to(source)
    (tmp_path / "out" / "hard.xlsx").hardlink_to(source)
    monkeypatch.chdir(source.parent)
    run = cc.cluster("a.csv", k=2)
    runs = [
        run,
        cc.cluster(cc.read_table("a.csv"), k=2),
        cc.repeat(run.analysis, "a.csv"),
    ]
    monkeypatch.chdir(tmp_path / "out")
    for run in runs:
        with pytest.raises(cc.Problem, match="would be lost"):
            cc.export(run, spelling)
    cc.export(run, "a.csv")  # the same name, in another folder
    assert source.read_text() == ROWS


def test_a_copy_of_the_source_is_a_source_of_its_own(tmp_path):
    files = [tmp_path / folder / "a.csv" for folder in "xy"]
    for file in files:
        file.parent.mkdir()
        file.write_text(ROWS)
    for file in files:  # with one cache for both
        run = cc.cluster(file, k=2)
        for each in (run, cc.refit(run, file).run, *cc.suggest(file)):
            with pytest.raises(cc.Problem, match="would be lost"):
                cc.export(each, file)


@pytest.mark.parametrize(
    ("fault", "raised"), [(KeyboardInterrupt, KeyboardInterrupt), (OSError, cc.Problem)]
)
def test_a_write_that_stops_leaves_the_earlier_file_alone(earlier, monkeypatch, fault, raised):
    def fail(_):
        raise fault

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(raised):
        write_file(earlier, b"new")
    assert [file.read_bytes() for file in earlier.parent.iterdir()] == [b"earlier"]


@posix
@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_permissions_are_those_of_a_plain_write(earlier, mode):
    new, usual = earlier.with_name("n" * 251 + ".csv"), earlier.stat().st_mode
    earlier.chmod(mode)
    os.utime(earlier, (0, 0))
    for file in (earlier, new):
        write_file(file, b"new")
    assert (stat.S_IMODE(earlier.stat().st_mode), new.stat().st_mode) == (mode, usual)
    assert earlier.stat().st_mtime > 0


def test_a_read_only_file_is_refused(earlier):
    earlier.chmod(0o444)
    if os.access(earlier, os.W_OK):
        pytest.skip("root may write anything")
    with pytest.raises(cc.Problem, match="denied"):
        write_file(earlier, b"new")
    assert earlier.read_bytes() == b"earlier"


@posix
def test_a_link_stays_a_link(earlier):
    for target in (earlier, earlier.with_name("not yet.csv")):
        (link := target.with_suffix(".link")).symlink_to(target.name)
        write_file(link, b"new")
        assert (link.is_symlink(), target.read_bytes()) == (True, b"new")


@posix
def test_a_pipe_and_standard_output_are_written_to(tmp_path, capfd):
    os.mkfifo(pipe := tmp_path / "pipe.csv")
    with ThreadPoolExecutor(1) as beside:
        heard = beside.submit(pipe.read_bytes)
        write_file(pipe, b"rows")
    assert (heard.result(), pipe.is_fifo()) == (b"rows", True)
    os.write(1, b"first, ")
    write_file(Path("/dev/stdout"), b"rows")
    assert capfd.readouterr().out == "first, rows"
