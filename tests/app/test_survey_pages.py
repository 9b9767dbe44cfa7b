import numpy as np
import pandas as pd
import pyreadstat
import pytest

import clustering_core as cc
from clustering_core.explaining import percent
from tests.app.test_links import follow, link_of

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


def test_the_pages_call_columns_by_their_questions(survey, dashboard):
    app = dashboard().upload(survey.name, survey.read_bytes())
    assert "“q1a: I like thing A”" in app.go_to("features").words
    assert "d1: Where you live" in app.go_to("share").control("link-others").options


def test_the_report_calls_columns_by_their_questions(survey, tmp_path):
    cc.export(cc.cluster(cc.read_table(survey)), report := tmp_path / "report.html")
    assert "describe the clusters: “d1: Where you live”" in report.read_text()
    assert "“q1a”" not in report.read_text()


def test_the_first_result_gives_weighted_shares(survey, dashboard):
    table = cc.read_table(survey)
    weights = table.frame["wgt"].groupby(cc.cluster(table).labels).sum()
    shown = dashboard().upload(survey.name, survey.read_bytes()).words
    assert all(f">{percent(share)}<" in shown for share in weights / weights.sum())


@pytest.mark.parametrize("page", ["features", "new_rows"])
def test_the_kind_of_result_is_on_the_page(page, dashboard):
    assert "Natural groups" in dashboard(page, sample="penguins").words


def test_a_link_repeats_weighted_latent_classes_as_edited(survey, dashboard, tmp_path, monkeypatch):
    monkeypatch.setenv("CUTLINE_DATA_DIR", str(tmp_path))
    sender = dashboard().upload(survey.name, survey.read_bytes())
    sender.go_to("cluster").set("algorithm", "latent_class").go_to("explain")
    sender.app.menu_button[0].click("Split in two")
    run = sender.run().work.run()
    again = follow(link_of(sender.go_to("share"))).work.run()
    assert (again.analysis.algorithm.name, bool(again.analysis.edits)) == ("latent_class", True)
    assert again.labels.equals(run.labels)
    assert again.weights.equals(run.weights)
    assert again.table.codebook.text("d1") == "Where you live"
