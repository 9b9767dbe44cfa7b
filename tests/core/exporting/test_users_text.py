"""Formulas, markup and stranger things, as names of the file, columns, categories and clusters."""

import ast
import io
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

import clustering_core as cc
from clustering_core.exporting import export_bytes

TEXTS = [
    '=HYPERLINK("http://example.com")',
    "</script><img src=x onerror=alert(1)>",
    "<r><t>x</t></r>",
    "'''\"\"\" \\ {file} {{ 7 * 7 }} %{x} &amp;",
    "two\nlines\r\x07\x1b\uffff _x0041_",
    "Ω 顧客 مرحبا 😀",
]
PRINTED = [*TEXTS[:4], "two lines _x0041_", TEXTS[5]]


@pytest.fixture(scope="module")
def run():
    group = np.repeat(np.arange(6), np.arange(10, 4, -1))
    values = np.random.default_rng(0).normal(size=(len(group), 6)) - 20 * np.eye(6)[group]
    frame = pd.DataFrame(values, columns=TEXTS).assign(kind=np.array(TEXTS)[group])
    run = cc.cluster(frame, TEXTS, algorithm="agglomerative", k=6)
    return replace(run, table=replace(run.table, name=TEXTS[1] + TEXTS[3] + "\udcff.csv"))


def test_in_the_workbook(run, opened):
    book = opened(run, ".xlsx", names=TEXTS)
    cells = [cell for sheet in book for row in sheet for cell in row]
    assert {cell.data_type for cell in cells} == {"s", "n"}
    assert not any(cell.hyperlink for cell in cells)
    # Calamine, like Excel, decodes _x0007_; openpyxl doesn't.
    book = CalamineWorkbook.from_filelike(io.BytesIO(export_bytes(run, ".xlsx", TEXTS)))
    header, *rows = book.get_sheet_by_name("Rows", load_merged_cells=False).to_python()
    assert header[:6] == list(run.table.frame)[:6]
    assert [row[:7] for row in rows] == run.table.frame.to_numpy().tolist()
    assert [row[8] for row in rows] == [TEXTS[cluster - 1] for cluster in run.labels]
    assert rows[0][0] < 0


@pytest.mark.parametrize("include_rows", [False, True])
def test_in_the_report(run, opened, include_rows):
    report = opened(run, ".html", names=TEXTS, include_rows=include_rows)
    assert set(PRINTED) <= set(report.texts)
    tags = [tag for tag, _ in report.tags]
    assert not {"img", "r", "t"} & set(tags)
    assert tags.count("script") == len(report.charts) + 2
    charts = json.dumps(report.charts)
    assert "&lt;/script&gt;" in charts
    assert [live for live in ("<img", "<r>", "%{x}") if live in charts] == []


def test_in_the_slides(run, opened):
    deck = opened(run, ".pptx", names=TEXTS, include_rows=True)
    titles = [slide[0] for slide in deck.slides[4:10]]
    assert titles == [f"{cluster} · {text}" for cluster, text in enumerate(PRINTED, 1)]
    assert len(deck.books) == 8
    assert "f" not in {cell.data_type for b in deck.books for row in b.active for cell in row}


def test_in_the_script(run):
    tree = ast.parse(export_bytes(run, ".py", TEXTS))
    constants = {node.value for node in ast.walk(tree) if isinstance(node, ast.Constant)}
    assert {*TEXTS, *run.analysis.preparation.clustered, run.table.name} <= constants
