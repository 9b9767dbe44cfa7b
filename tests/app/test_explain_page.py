import numpy as np
import pandas as pd
import pytest

from clustering_core.algorithms import KMeans
from cutline.samples import SAMPLES, Sample


def view(page, name):
    return page.set("explain-view", name)


def names(page):
    return [box.value for box in page.app.text_input]


def rows(page):
    return page.app.dataframe[0].value


@pytest.fixture
def planted(dashboard, tmp_path, monkeypatch):
    """Two groups of 120 and 80, a column of noise, and one row far from both."""
    random = np.random.default_rng(0)
    group = np.repeat([0, 1], [120, 80])
    frame = pd.DataFrame(
        {
            "Name": [f"<i>{a}{b}</i>" for a in "ABCDEFGHIJ" for b in "abcdefghijklmnopqrst"],
            "Cluster": random.normal(20 + 10 * group, 1).round(2),
            "<u>Revenue</u>": random.normal(100 + 200 * group, 10).round(2),
            "Visits": random.normal(50 - 10 * group, 1).round(2),
            "Shoe": random.uniform(36, 46, 200).round(1),
        }
    )
    frame.loc[0, ["Cluster", "Visits"]] = 8, 32
    frame.to_csv(tmp_path / "planted.csv", index=False)
    monkeypatch.setitem(SAMPLES, "planted", Sample(str(tmp_path / "planted.csv"), "", "", ""))
    page = dashboard("cluster", "planted").set("kmeans-k", 2)
    return page.go_to("explain"), frame


@pytest.mark.parametrize("sample", ["customers", "weekly-sales", "survey"])
def test_every_view_draws_something_of_its_own(dashboard, sample):
    page = dashboard("explain", sample)
    assert 'class="cl-kind ' in page.words
    views = page.control("explain-view").options
    assert ("Curves" in views) == (sample != "customers")
    assert len({view(page, name).words for name in views}) == len(views)


def test_an_amount_is_shared_out_and_users_text_stays_text(planted):
    page, frame = planted
    page.set("amount", "<u>Revenue</u>")
    share = frame["<u>Revenue</u>"][120:].sum() / frame["<u>Revenue</u>"].sum()
    assert f"40% of rows (80), {share:.0%} of &lt;u&gt;Revenue" in page.words
    page.set("cl-name-1", "<u>Mine</u>")
    for name in ("Groups", "Rules", "Columns"):
        assert "<u>" not in view(page, name).words
        assert "<i>" not in page.words
    assert f"{frame['<u>Revenue</u>'][120:].sum():,.0f}" in view(page, "Groups").words


def test_renaming_fits_nothing_and_a_clash_is_refused(planted, monkeypatch):
    page, _ = planted
    before, proposed = page.work, names(page)
    monkeypatch.setattr(KMeans, "cluster", lambda *_: pytest.fail("refitted"))
    assert names(page.set("cl-name-2", "Big spenders")) == [proposed[0], "Big spenders"]
    assert page.work == before
    assert names(page.set("cl-name-1", "big spenders")) == [proposed[0], "Big spenders"]
    assert "already names other rows" in page.words
    assert names(page.set("cl-name-2", "")) == proposed


def test_a_noise_column_can_be_dropped_and_brought_back(planted):
    page, _ = planted
    before = page.work.preparation
    view(page.set("cl-name-2", "Big spenders"), "Columns")
    assert "hardly differ in “Shoe”" in page.words
    assert page.click("Drop").work.preparation.described == ["Shoe"]
    assert names(view(page, "Groups"))[1] == "Big spenders"
    assert view(page, "Columns").click("Bring back").work.preparation == before


def test_rows_can_be_searched_and_filtered(planted):
    page, frame = planted
    assert len(rows(view(page, "Rows"))) == 200
    assert len(rows(page.set("row-kind", 2))) == 80
    (row,) = rows(page.set("row-search", "<i>jT")).to_numpy().tolist()
    assert (row[0], row[2][:3], row[4][:3]) == (201, "2 ·", "1 ·")
    assert [row[1], *row[6:]] == frame.iloc[-1].tolist()
    assert not page.set("row-kind", 1).app.dataframe


def test_outliers_are_set_aside_stay_listed_and_come_back(planted):
    page, _ = planted
    before = page.work.preparation
    view(page.set("cl-name-1", "Regulars"), "Rows")
    assert rows(page.set("row-kind", "Outliers")).iloc[:, 0].tolist() == [2]
    assert "Set aside 1 outlier" in page.click("Set 1 outlier aside").words
    (row,) = rows(page.set("row-kind", "Left out")).to_numpy().tolist()
    assert row[:3] == [2, "<i>Aa</i>", "Left out: Outlier, far from the other rows"]
    assert names(view(page, "Groups"))[0] == "Regulars"
    assert "(119)" in page.words
    assert view(page, "Rows").click("Bring them back").work.preparation == before


def test_a_given_name_follows_its_group_and_waits_while_it_is_split(dashboard):
    page = dashboard("explain", "penguins").set("cl-name-2", "Gentoo").go_to("cluster")
    assert "Gentoo" not in page.set("kmeans-k", 4).go_to("explain").fields
    assert page.go_to("cluster").set("kmeans-k", 2).go_to("explain").fields[1] == "Gentoo"


def test_the_crosstab_marks_describing_columns_and_can_be_searched(dashboard):
    page = view(dashboard("explain", "penguins"), "Crosstab")
    assert 'aria-label="higher"' in page.words
    assert page.words.index(">species<") < page.words.index(">island<")
    page.set("crosstab-search", "BISC")
    assert ">Biscoe<" in page.words
    assert ">species<" not in page.words
    assert ">100%<" in page.words.replace("</i> ", ">")
    assert ">100%<" not in page.set("crosstab-figures", "Index").words.replace("</i> ", ">")
