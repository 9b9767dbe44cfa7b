"""Files that are no table, are past a limit, or would exhaust the server."""

import io
import os
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest

from clustering_core.problems import Problem
from clustering_core.progress import listening
from clustering_core.reading import read_table

ROWS = [["a", "b", "c"], *([n, n * n % 7, n % 3] for n in range(30))]
CSV = "\n".join(",".join(map(str, row)) for row in ROWS)


def refusal(read, *arguments, **overrides):
    with pytest.raises(Problem) as caught:
        read(*arguments, **overrides)
    return caught.value


@pytest.mark.parametrize(
    ("data", "code"),
    [
        (b"", "empty_file"),
        (b" \n,,\n\n", "empty_file"),
        (b"\xef\xbb\xbf", "empty_file"),
        (b"a,b,c\n", "no_rows"),
        (b"%PDF-1.7\n1 0 obj\n", "not_a_table"),
        (b"<html><table></table></html>", "not_a_table"),
        (b'[{"a": 1, "b": 2},\n{"a": 3, "b": 4}]', "not_a_table"),
        (np.random.default_rng(0).bytes(5000), "not_a_table"),
        (bytes(5000), "not_a_table"),
        (b"PK\x03\x04 cut short", "workbook_damaged"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "workbook_damaged"),
        (b"PAR1\x15 cut short", "parquet_damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_files_that_are_no_table(table_of, data, code):
    assert refusal(table_of, data).code == code


@pytest.mark.parametrize(
    "start",
    ["\ufeff<!DOCTYPE html>", "\n <style>td {}</style>", "MIME-Version: 1.0\n", "<?xml version"],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_web_page_named_like_a_workbook(tmp_path, start, encoding):
    (path := tmp_path / "report.xls").write_text(f"{start}<table><tr><td>1", encoding)
    assert "a web page or XML, though it is named like" in refusal(read_table, path).message


def test_names_in_angle_brackets_are_no_web_page(table_of):
    assert list(table_of("<title>,<close>\nA,1\nB,5\n").frame) == ["<title>", "<close>"]


@pytest.mark.parametrize("quote", ["", '"'])
@pytest.mark.parametrize("rows_before", [1, 300])
def test_a_long_cell_is_named_as_the_cause(table_of, quote, rows_before):
    def text(size):
        return "a,b\n" + "1,x\n" * rows_before + f'2,{quote}{"é" * size}{quote}\n3,5" disk\n'

    assert "more than 131,072 characters" in refusal(table_of, text(150_000)).message
    assert table_of(text(131_072)).frame["b"].str.len().max() == 131_072


def test_a_quote_left_open_in_a_long_file_is_named_as_the_cause(table_of):
    assert refusal(table_of, 'a,b\n1,"x\n' + "2,y\n" * 50_000).code == "open_quote"


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces a memory cap.")
def test_small_or_shapeless_files_that_would_fill_the_memory():
    script = r"""
import io, resource, time, numpy as np, pyarrow as pa
from pyarrow import parquet
from clustering_core.problems import Problem
from clustering_core.reading import Source, read

def repeated(nested):
    text = pa.DictionaryArray.from_arrays(np.zeros(30_000, np.int32), ["x" * 100_000])
    column = pa.ListArray.from_arrays([0, len(text)], text) if nested else text
    parquet.write_table(pa.table({"a": column}), stream := io.BytesIO(), store_schema=False)
    return stream.getvalue()

resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
for make in (
    lambda: repeated(False),
    lambda: repeated(True),
    lambda: b"a,b\n" + b"1," * 90_000_000,
    lambda: b"a\n1\n" + b"\n" * 100_000_000,
):
    data, start = make(), time.process_time()
    try:
        read(Source("file", data))
    except Problem as problem:
        print(round(time.process_time() - start), problem)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    causes = ["text unpacks", "text unpacks", "line longer than 4 MB", "most of them empty"]
    for line, cause in zip(done.stdout.splitlines(), causes, strict=True):
        assert cause in line
        assert int(line.split()[0]) < 10


def test_paths_that_cannot_be_read(tmp_path):
    assert refusal(read_table, tmp_path / "gone.csv").code == "missing_file"
    assert refusal(read_table, tmp_path).code == "unreadable_file"


@pytest.mark.parametrize(
    ("variable", "most"), [("MAX_ROWS", 30), ("MAX_COLUMNS", 3), ("MAX_CELLS", 90)]
)
@pytest.mark.parametrize("form", ["even", "ragged", "workbook", "parquet"])
def test_limits_are_exact_and_adjustable(table_of, workbook, monkeypatch, variable, most, form):
    data = {
        "even": CSV,
        "ragged": f"Title\n{CSV}",
        "workbook": workbook(Only=ROWS),
        "parquet": pd.DataFrame(ROWS[1:], columns=ROWS[0]).to_parquet(),
    }[form]
    monkeypatch.setenv(f"CUTLINE_{variable}", str(most))
    assert table_of(data).frame.shape == (30, 3)
    monkeypatch.setenv(f"CUTLINE_{variable}", str(most - 1))
    assert f"CUTLINE_{variable}" in refusal(table_of, data).message


def test_the_size_limit(table_of, monkeypatch):
    monkeypatch.setenv("CUTLINE_MAX_MB", "1")
    assert "1 MB" in refusal(table_of, b"1\n" * 2**20).message
    monkeypatch.setenv("CUTLINE_MAX_MB", "lots")
    assert refusal(table_of, CSV).code == "bad_limit"


def test_a_truncated_workbook(table_of, workbook):
    assert refusal(table_of, workbook(Only=ROWS)[:-300]).code == "workbook_damaged"


def test_a_workbook_with_a_password(table_of):
    """Office keeps an encrypted workbook as the stream EncryptedPackage of a compound file."""

    def entry(name, kind, child):
        label = f"{name}\0".encode("utf-16-le")
        links = np.array([-1, -1, child], "<i4").tobytes()
        head = label.ljust(64, b"\0") + bytes([len(label), 0, kind, 1]) + links
        return head.ljust(116, b"\0") + np.array([-2, 0, 0], "<i4").tobytes()

    header = bytes.fromhex("d0cf11e0a1b11ae1" + "00" * 16 + "3e000300feff09000600" + "00" * 6)
    header += np.array([0, 1, 1, 0, 4096, -2, 0, -2, 0, 0, *[-1] * 108], "<i4").tobytes()
    sectors = np.array([-3, -2, *[-1] * 126], "<i4").tobytes()
    entries = entry("Root Entry", 5, 1) + entry("EncryptedPackage", 2, -1)
    assert (
        refusal(table_of, header + sectors + entries.ljust(512, b"\0")).code == "workbook_password"
    )


def test_a_workbook_that_expands_hugely(table_of, workbook):
    stream = io.BytesIO(workbook(Only=ROWS))
    with (
        zipfile.ZipFile(stream, "a", zipfile.ZIP_DEFLATED) as archive,
        archive.open("xl/worksheets/sheet2.xml", "w") as part,
    ):
        for _ in range(150):
            part.write(b" " * 2**20)
    assert refusal(table_of, stream.getvalue()).code == "workbook_expands"


def test_a_stray_cell_within_reach_is_set_aside(table_of, workbook):
    table = table_of(workbook(lambda _, sheet: sheet.write("Z50000", "oops"), Only=ROWS))
    assert table.frame.to_numpy().tolist() == ROWS[1:]
    assert "row 50,000 “oops”" in table.notices[0].message


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the memory cap.")
@pytest.mark.parametrize("cell", ["CQ1048576", "XFD1048576"])
def test_a_far_off_cell_costs_a_message_and_little_memory(workbook, tmp_path, cell):
    path = tmp_path / "stray.xlsx"
    path.write_bytes(workbook(lambda _, sheet: sheet.write(cell, 1), Only=ROWS))
    script = f"""
import resource, clustering_core as cc
try:
    cc.read_table({str(path)!r})
except cc.Problem as problem:
    print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024, problem)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60)
    assert b"stray value" in done.stdout
    assert int(done.stdout.split()[0]) < 1100


@pytest.fixture
def endless_child(monkeypatch):
    children, start = [], subprocess.Popen

    def sleeper(_, **options):
        children.append(start([sys.executable, "-c", "import time; time.sleep(50)"], **options))
        return children[-1]

    monkeypatch.setattr(subprocess, "Popen", sleeper)
    return children


def test_a_workbook_that_takes_too_long(table_of, workbook, monkeypatch, endless_child):
    monkeypatch.setitem(os.environ, "CUTLINE_WORKBOOK_SECONDS", "1")
    assert refusal(table_of, workbook(Only=ROWS)).code == "workbook_slow"
    assert endless_child[0].returncode not in (None, 0)


def test_superseded_work_ends_the_child(table_of, workbook, endless_child):
    def moved_on(*_):
        raise InterruptedError

    with listening(moved_on), pytest.raises(InterruptedError):
        table_of(workbook(Only=ROWS))
    assert endless_child[0].returncode not in (None, 0)
