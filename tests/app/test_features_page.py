from datetime import date

import pandas as pd
import pytest

from clustering_core.preparing import decisions, propose
from cutline.samples import SAMPLES, Sample
from tests.app.conftest import Dashboard

VIEWS = ["Scaling", "Column", "Empty and extreme", "Correlation"]


class Page(Dashboard):
    @property
    def listed(self):
        return self.drawn("columns")["columns"]


def page_of(sample):
    return Page.start("features", sample=sample)


@pytest.fixture
def page_on(tmp_path, monkeypatch):
    def open_page(columns):
        pd.DataFrame(columns).to_csv(tmp_path / "mine.csv", index=False)
        monkeypatch.setitem(SAMPLES, "mine", Sample(str(tmp_path / "mine.csv"), "", "", ""))
        return page_of("mine")

    return open_page


@pytest.mark.parametrize("sample", SAMPLES)
def test_the_page_lists_the_cores_decisions_in_every_view(sample):
    page = page_of(sample)
    for view in page.control("features-view").options:
        page.set("features-view", view)
    made = decisions(page.work.table, propose(page.work.table))
    assert [(c["name"], c["reason"]) for c in page.listed] == [(d.column, d.reason) for d in made]
    assert all(
        c["treatment"].startswith(d.treatment) for c, d in zip(page.listed, made, strict=True)
    )


def test_settings_reach_the_preparation():
    page = page_of("penguins")
    assert "Left out 2 rows" in page.words
    page.set("scaling", "robust").set("known-label", "sex")
    page.set("features-view", "Empty and extreme").set("empty_cells", "leave_out")
    page.set("features-view", "Correlation").set("variance_kept", 0.8)
    expected = propose(page.work.table).changed(scaling="robust").with_role(["sex"], "known_label")
    assert page.work.preparation == expected.changed(empty_cells="leave_out", variance_kept=0.8)
    assert page.set("variance_kept", 0.0).work.preparation.variance_kept is None
    assert page.set("known-label", None).work.preparation.known_label is None


def test_a_range_of_columns_is_edited_at_once():
    page = page_of("weekly-sales").set("find-columns", "W10 to W19")
    weeks = [f"W{week}" for week in range(10, 20)]
    assert [column["name"] for column in page.listed] == weeks
    page.change_all("Cluster on these only")
    assert page.work.preparation.clustered == weeks

    page.set("features-view", "Column").set("column-weight", 2.0)
    page.click("Use this treatment for the 10 columns found")
    assert [c.name for c in page.work.preparation.columns if c.weight == 2] == weeks


def test_a_column_tried_as_the_known_label_is_clustered_on_again():
    page = page_of("penguins")
    before = page.work.preparation.clustered
    page.set("known-label", "body_mass_g").set("known-label", "sex")
    assert page.work.preparation.clustered == before


def test_a_treatment_is_copied_with_its_type(page_on):
    page = page_on({"q1": [1, 2, 5, 9, 7, 3], "q2": [2, 2, 8, 4, 7, 1], "y": [2, 7, 1, 8, 2, 9]})
    page.set("find-columns", "q").set("features-view", "Column").set("features-column", "q1")
    page.set("treat-as", "categories").click("Use this treatment for the 2 columns found")
    ways = [column.treat_as for column in page.work.preparation.columns]
    assert ways == ["categories", "categories", "number"]


def test_shape_or_size():
    page = page_of("weekly-sales").set("block-0", "Shape")
    assert page.work.preparation.by_shape == (tuple(f"W{week}" for week in range(52)),)
    assert "flat shape to 4 rows" in page.words
    assert page.set("block-0", "Size").work.preparation.by_shape == ()


def test_a_wide_table_is_offered_pca():
    assert "Reduced 52 columns to" in page_of("weekly-sales").click("Reduce with PCA").words


def test_each_guess_is_one_click_to_undo():
    page = page_of("customers").click("Undo the log").click("Keep as numbers")
    assert not any(c.log or c.missing_codes for c in page.work.preparation.columns)


def test_a_columns_treatment_is_edited(page_on):
    page = page_on(
        {
            "n": [1, 2, 5, 9, 77, 3],
            "size": ["tall", "grande", "venti"] * 2,
            "seen": pd.date_range("2024-01-20", periods=6),
        }
    )
    page.set("features-view", "Column").set("column-missing_codes", "77")
    page.set("features-column", "size").set("treat-as", "ordered")
    page.set("column-order", ["tall", "grande", "venti"])
    page.set("features-column", "seen").set("column-days_before", date(2024, 3, 1))
    n, size, seen = page.work.preparation.columns
    assert n.missing_codes == (77,)
    assert size.order == ("tall", "grande", "venti")
    assert seen.days_before == date(2024, 3, 1)


def test_a_wrong_value_is_refused_and_the_work_stays():
    page = page_of("penguins").set("features-view", "Column")
    before = page.work.preparation
    page.set("column-missing_codes", "none")
    assert "semicolons" in page.words
    assert page.set("column-weight", 0.0).work.preparation == before


def test_with_nothing_to_cluster_on_the_controls_stay(page_on):
    page = page_on({"ID": range(20), "Fee": 5})
    for view in VIEWS:
        assert "no column to cluster on" in page.set("features-view", view).words
    page.change_all("Cluster on these only")
    assert "no column to cluster on" not in page.words


def test_markup_in_names_stays_text(page_on):
    name = "<b>**x**</b>"
    page = page_on({name: [1, 4, None, 9, 3], "y": [2, 7, 1, 8, 2]})
    assert "&lt;b&gt;**x**" in page.words
    assert name not in page.words


def test_a_survey_lists_its_questions_and_other_files_have_no_survey_controls():
    page = page_of("survey")
    questions = page.drawn("columns")["questions"]
    assert [len(question["names"]) for question in questions] == [12, 9, 5]
    assert page.set("response-style", True).work.preparation.is_shaped(*questions[0]["names"])
    assert page.set("straight-liners", True).work.preparation.no_straight_liners
    page.set("find-columns", "benefits")
    assert (len(page.listed), page.drawn("columns")["questions"]) == (5, [])
    other = page_of("weekly-sales")
    assert (other.drawn("columns")["questions"], "straight" in other.words) == ([], False)


def test_a_weight_outlasts_a_change_of_all_roles_and_is_one_click_to_drop(page_on):
    weights = [0.5, 1.4, 0.8, 1.3, 0.9, 1.1]
    page = page_on({"x": [1, 2, 5, 9, 7, 3], "y": [2, 7, 1, 8, 2, 9], "wgt": weights})
    page.change_all("Ignore").change_all("Cluster on these too")
    assert page.work.preparation.needed == ["x", "y", "wgt"]
    assert page.work.preparation.weights == "wgt"
    assert page.click("Don’t weight").work.preparation.needed == ["x", "y"]
