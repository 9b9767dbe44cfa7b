import numpy as np
import pandas as pd
import pyreadstat
import pytest

import clustering_core as cc
from clustering_core.explaining import percent

ANSWERS = ["Strongly agree", "Agree", "Neither", "Disagree", "Strongly disagree"]


@pytest.fixture
def survey(tmp_path):
    random = np.random.default_rng(0)
    keen = random.random(120) < 0.5
    items = {f"q1{letter}": random.integers(1, 4, 120) + 2.0 * keen for letter in "abcdef"}
    items["q1a"][:5] = 9
    frame = pd.DataFrame(items | {"d1": random.integers(1, 3, 120), "wgt": 0.5 + keen})
    labels = dict.fromkeys(items, dict(enumerate(ANSWERS, 1)) | {9: "Don't know"})
    texts = {name: f"I like thing {name[-1].upper()}" for name in items} | {"d1": "Where you live"}
    pyreadstat.write_sav(
        frame,
        path := tmp_path / "survey.sav",
        column_labels=texts,
        variable_value_labels=labels | {"d1": {1: "Town", 2: "Country"}},
    )
    return path


def words(dashboard):
    return " ".join(each.proto.body for each in dashboard.app.get("html"))


def test_the_pages_call_columns_by_their_questions(survey, dashboard):
    app = dashboard().upload(survey.name, survey.read_bytes())
    assert "“q1a: I like thing A”" in words(app.go_to("features"))
    assert "d1: Where you live" in app.go_to("share").control("link-others").options


def test_the_report_calls_columns_by_their_questions(survey, tmp_path):
    cc.export(cc.cluster(cc.read_table(survey)), report := tmp_path / "report.html")
    assert "describe the clusters: “d1: Where you live”" in report.read_text()
    assert "“q1a”" not in report.read_text()


def test_the_first_result_gives_weighted_shares(survey, dashboard):
    table = cc.read_table(survey)
    weights = table.frame["wgt"].groupby(cc.cluster(table).labels).sum()
    shown = words(dashboard().upload(survey.name, survey.read_bytes()))
    assert all(f">{percent(share)}<" in shown for share in weights / weights.sum())


@pytest.mark.parametrize("page", ["features", "new_rows"])
def test_the_kind_of_result_is_on_the_page(page, dashboard):
    assert "Natural groups" in words(dashboard(page, sample="penguins"))
