"""Values at the edge of what Excel holds, as three other programs read them."""

import datetime
import io
import shutil
import subprocess

import numpy as np
import openpyxl
import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

import clustering_core as cc
from clustering_core.exporting import check_fits_excel, export_bytes

IDS = [4111111111111111, 4111111111111110, 12, 9007199254740991, 7, 8]
FULL = "😀" * 16_383 + "x"  # 32,767 units of UTF-16
OLD = ["1850-01-01", "1850-01-02", "1850-01-02", "1899-12-31", "1900-02-28", "1900-03-01"]
NEW = ["2024-01-01", "2024-01-02", "2024-01-02", "2024-06-01", "2024-06-01", "2024-06-02"]


def by_openpyxl(data, _):
    return {sheet.title: list(sheet.values) for sheet in openpyxl.load_workbook(io.BytesIO(data))}


def by_calamine(data, _):
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    return {
        name: book.get_sheet_by_name(name, load_merged_cells=False).to_python()
        for name in book.sheet_names
    }


def by_libreoffice(data, folder):
    """Opened and saved again."""
    if not (program := shutil.which("soffice")):
        pytest.skip("LibreOffice is not installed")
    (folder / "book.xlsx").write_bytes(data)
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = [program, profile, "--headless", "--convert-to", "ods", "book.xlsx"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return by_calamine((folder / "book.ods").read_bytes(), folder)


def day(cell):
    """Text is marked, as in Excel."""
    return f"{cell:%Y-%m-%d}" if isinstance(cell, datetime.date) else f"'{cell}"


@pytest.mark.parametrize("reader", [by_openpyxl, by_calamine, by_libreoffice])
def test_every_value_comes_back(reader, tmp_path):
    frame = pd.DataFrame(
        {
            "id": IDS,
            "id with a gap": [*IDS[:5], np.nan],
            "longer id": [10**18 + n for n in range(6)],
            "15 digits": [10**15 - n for n in range(6)],
            "mass": [1.5e15, 2.25, 5.97e24, 1, 2, 3],
            "old": pd.to_datetime(OLD),
            "new": pd.to_datetime(NEW),
            "note": [FULL, *"bcdef"],
        }
    )
    run = cc.cluster(frame, ["old", "new"], k=2)
    assert run.labels.tolist() in ([1, 1, 1, 2, 2, 2], [2, 2, 2, 1, 1, 1])
    book = reader(export_bytes(run, ".xlsx"), tmp_path)
    columns = {name: cells for name, *cells in zip(*book["Rows"], strict=True)}
    for name in ("id", "longer id", "note"):
        assert columns[name] == list(map(str, frame[name]))
    assert [cell or None for cell in columns["id with a gap"]] == [*map(str, IDS[:5]), None]
    for name in ("15 digits", "mass"):
        assert columns[name] == frame[name].tolist()
    assert list(map(day, columns["old"])) == [*(f"'{text}" for text in OLD[:5]), OLD[5]]

    averages = {row[0]: row[2:5] for row in book["Profiles"]}
    for name, mark in (("old", "'"), ("new", "")):
        means = [*frame[name].groupby(run.labels).mean(), frame[name].mean()]
        assert list(map(day, averages[name])) == [mark + day(mean.round("D")) for mean in means]


@pytest.mark.parametrize("long", ["x" * 32_768, FULL + "x"], ids=["letters", "emoji"])
def test_a_cell_too_long_is_refused_wherever_it_is(long):
    frame = pd.DataFrame({"x": [1.5, 2.5, 9.5]})
    for table in (
        frame.assign(note=[long, "b", "c"]),
        frame.assign(**{long: 1}),
        frame.set_axis([long, "b", "c"]),
    ):
        run = cc.cluster(table, ["x"], k=2)
        with pytest.raises(cc.Problem, match="longer than Excel holds"):
            export_bytes(run, ".xlsx")
        with pytest.raises(cc.Problem, match="longer than Excel holds"):
            check_fits_excel(run.table)
    with pytest.raises(cc.Problem, match="longer than Excel holds"):
        export_bytes(cc.cluster(frame, ["x"], k=2), ".xlsx", [long, "b"])


def test_a_sentence_of_long_names_fits_its_cell(opened):
    values = np.random.default_rng(0).normal(size=(20, 3)) + np.arange(20)[:, None] // 10 * 9
    frame = pd.DataFrame(values, columns=[letter + "😀" * 16_000 for letter in "abc"])
    book = opened(cc.cluster(frame, list(frame), k=2), ".xlsx")
    cells = [str(cell) for sheet in book for row in sheet.values for cell in row]
    assert max(len(cell.encode("utf-16-le")) for cell in cells) <= 2 * 32_767
