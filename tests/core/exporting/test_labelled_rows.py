"""Exports, read back by other libraries than those that wrote them."""

import csv
import datetime
import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

import clustering_core as cc
from clustering_core.exporting import export, export_bytes, rows, sheets
from clustering_core.reading import Reading, Source, read

MESSY = """Customers
code;x;y;joined;share;member;region;unused;Cluster
007;-1,5;10;31.01.2024;45%;Yes;North;;a
012;2;ask Bob;01.02.2024;5%;no;NORTH;;b
120;;;n/a;7%;Yes;North;;c
130;9;125 b;01.01.1850;1%;no;South;;d
140;8;120;03.02.2024;2%;no;South;;e
150;7;110;04.02.2024;3%;no;South;;f
"""
TEXTS = [
    "=1+1",
    "+A1",
    "-2+3",
    "@SUM(A1)",
    '=HYPERLINK("http://example.com")',
    "{=1+1}",
    "<r><t>x</t></r>",
    'a "quote", a;b\nand a line',
    "Ω 顧客 😀",
    "http://example.com",
]


@pytest.fixture(scope="module")
def run():
    return cc.cluster(read(Source("messy.csv", MESSY.encode())), columns=["x", "y"], k=2)


def csv_rows(run):
    data = export_bytes(run, ".csv")
    assert data.startswith(b"\xef\xbb\xbf")
    return list(csv.reader(io.StringIO(data.decode("utf-8-sig"), newline="")))


def book(run):
    return openpyxl.load_workbook(io.BytesIO(export_bytes(run, ".xlsx")))


def run_on(**columns):
    frame = pd.DataFrame(columns)
    return cc.cluster(frame.assign(n=np.arange(len(frame)) ** 2), columns=["n"], k=2)


def test_csv_has_every_row_and_column_and_loses_nothing_typed(run):
    header, *rows = csv_rows(run)
    assert header == [
        *MESSY.splitlines()[1].split(";"),
        "cluster (2)",
        "cluster_name",
        "left_out_reason",
    ]
    assert [row[:9] for row in rows[:4]] == [
        ["007", "-1.5", "10", "2024-01-31", "0.45", "Yes", "North", "", "a"],
        ["012", "2", "ask Bob", "2024-02-01", "0.05", "no", "NORTH", "", "b"],
        ["120", "", "", "n/a", "0.07", "Yes", "North", "", "c"],
        ["130", "9", "125 b", "1850-01-01", "0.01", "no", "South", "", "d"],
    ]
    assert [row[9] for row in rows] == ["" if pd.isna(n) else str(n) for n in run.labels]
    assert (
        [not row[10] for row in rows]
        == [bool(row[11]) for row in rows]
        == [False, False, True, False, False, False]
    )


def test_the_workbook_keeps_types(run):
    sheet = book(run)["Rows"]
    header, *rows = sheet.values
    assert [*header[:11], header[-1]] == csv_rows(run)[0]
    assert rows[0][:6] == ("007", -1.5, 10, datetime.datetime(2024, 1, 31), 0.45, "Yes")
    assert [row[2] for row in rows[:4]] == [10, "ask Bob", None, "125 b"]
    assert rows[3][3] == "1850-01-01"
    assert [row[9] for row in rows] == [None if pd.isna(n) else n for n in run.labels]
    assert (sheet["E2"].number_format, sheet.freeze_panes) == ("0%", "A2")


def test_text_stays_text():
    run = run_on(**{"=name": TEXTS})
    cells = book(run)["Rows"]["A"]
    assert [(cell.value, cell.data_type) for cell in cells] == [(t, "s") for t in ["=name", *TEXTS]]
    guarded = [f"'{text}" if text[0] in "=+-@" else text for text in ["=name", *TEXTS]]
    assert [row[0] for row in csv_rows(run)] == guarded


def test_no_reason_column_when_every_row_has_a_cluster():
    assert csv_rows(run_on(a=[1, 2, 3]))[0] == ["a", "n", "cluster", "cluster_name"]


def test_values_of_a_frame_come_back_exactly():
    times = pd.to_datetime(["2024-01-31 13:05:09", None, "2024-02-01 00:00:00"])
    run = run_on(x=[0.1 + 0.2, np.inf, 123456789012.0], at=times, ok=[True, False, True])
    assert [row[:3] for row in csv_rows(run)[1:]] == [
        ["0.30000000000000004", "2024-01-31 13:05:09", "TRUE"],
        ["inf", "", "FALSE"],
        ["123456789012", "2024-02-01 00:00:00", "TRUE"],
    ]
    _, first, second, _ = book(run)["Rows"].values
    assert (first[1:3], second[:3]) == ((times[0], True), ("inf", None, False))


def test_row_names_in_an_index_are_written():
    run = run_on(a=pd.Series([1, 2, 3], ["x", "y", "z"]))
    assert [row[0] for row in csv_rows(run)] == ["row", "x", "y", "z"]


def test_rows_go_on_in_the_next_batch_and_sheet(run, monkeypatch):
    lines = csv_rows(run)
    _, *whole = book(run)["Rows"].values
    monkeypatch.setattr(sheets, "SHEET_ROWS", 4)
    monkeypatch.setattr(rows, "BATCH_CELLS", 39)
    monkeypatch.setattr(rows, "FEWEST_ROWS", 1)
    split = book(run)
    assert split.sheetnames[:2] == ["Rows", "Rows 2"]
    assert [row for sheet in split.worksheets[:2] for row in list(sheet.values)[1:]] == whole
    assert csv_rows(run) == lines


def test_zipfile_still_takes_our_compressor():
    with (
        zipfile.ZipFile(io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as file,
        file.open("a", "w") as part,
    ):
        assert hasattr(vars(part)["_compressor"], "flush")


def test_cutline_reads_its_own_workbook_with_every_gap_in_place(run):
    again = read(Source("rows.xlsx", export_bytes(run, ".xlsx")), Reading(types={"y": "number"}))
    columns = ["code", "x", "y", "joined", "share", "member", "region", "Cluster"]
    pd.testing.assert_frame_equal(again.frame[columns], run.table.frame[columns], check_exact=True)


def test_export_goes_by_suffix(run, tmp_path):
    export(run, tmp_path / "rows.CSV")
    assert (tmp_path / "rows.CSV").read_bytes() == export_bytes(run, ".csv")
    for path, words in (("rows.doc", ".xlsx"), ("gone/rows.csv", "folder")):
        with pytest.raises(cc.Problem, match=words):
            export(run, tmp_path / path)


def test_units_stand_where_the_screen_has_them():
    run = run_on(price=["€1.50", "€2.25", "€9"], mass=["1.5 kg", "2 kg", "9 kg"])
    formats = [cell.number_format for cell in book(run)["Rows"][2][:2]]
    assert formats == [r"\€#,##0.00", r"0.0\ \k\g"]
