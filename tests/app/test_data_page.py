import pytest

from cutline.paths import HOME
from cutline.samples import SAMPLES

MESSY = b"""Report
shop;sum;visits;staff
a;1,234;3;1
b;5,678;4;2
c;2,500;ask <b>Bob</b>;1
d;1,100;6;5
e;3,100;9;4
f;7,100;2;4
"""


@pytest.mark.parametrize("sample", SAMPLES.values(), ids=SAMPLES)
def test_a_sample_opens_with_one_click_and_raises_no_doubt(dashboard, sample):
    opened = dashboard().click(sample.title)
    assert opened.work.source.name == sample.file
    assert f"{len(opened.work.table.frame):,} rows, " in opened.words
    assert 'class="cl-kind ' in opened.words
    assert all(notice.level == "info" for notice in opened.work.table.notices)


def test_the_page_shows_the_guesses_and_what_was_set_aside(dashboard):
    opened = dashboard().upload("messy.csv", MESSY)
    assert "6 rows, 4 columns, 1 empty cell (4.2%)" in opened.words
    guesses = {"separator": ";", "header_rows": "2", "first_row": "3", "last_row": "8"}
    assert {name: opened.control(f"reading-{name}").value for name in guesses} == guesses
    assert "row 1 “Report”" in opened.words
    assert "ask &lt;b&gt;Bob" in opened.words
    assert opened.app.dataframe[0].value.index.tolist() == [3, 4, 5, 6, 7, 8]


def test_a_question_is_answered_with_a_click(dashboard):
    opened = dashboard().upload("messy.csv", MESSY).click("Decimal point: 1,234.5")
    assert opened.work.table.frame["sum"][0] == 1234
    assert "Which is right?" not in opened.words


def test_a_guess_is_overridden_and_restored(dashboard):
    opened = dashboard().upload("messy.csv", MESSY).set("reading-last_row", "6")
    assert "4 rows, 4 columns" in opened.words
    assert "write a row number" in opened.set("reading-first_row", "top").words
    assert "6 rows, 4 columns" in opened.click("Go back to the guesses").words


def test_a_setting_that_gives_no_table_keeps_the_work_and_the_controls(dashboard):
    opened = dashboard().upload("messy.csv", MESSY).set("reading-first_row", "99")
    assert 'role="alert"' in opened.words
    assert len(opened.work.table.frame) == 6
    assert "5 rows, 4 columns" in opened.set("reading-first_row", "4").words


def test_another_sheet_is_picked(dashboard):
    opened = dashboard().upload("a.xlsx", (HOME / "data" / "customers.xlsx").read_bytes())
    sheet = opened.control("reading-sheet")
    other = next(name for name in sheet.options if name != sheet.value)
    opened.set("reading-sheet", other).set("data-view", "Original file")
    assert len(opened.app.dataframe[0].value) < 100


def test_many_columns_change_type_at_once(dashboard):
    opened = dashboard().upload("messy.csv", MESSY).set("data-view", "Column types")
    ticked = {"selection": {"rows": [2, 3]}}
    key = f"data-columns-{opened.work.table.key}"
    opened.app.session_state[key] = ticked
    opened.run().app.session_state[key] = ticked
    assert list(opened.click("Code").work.table.kinds.values()) == [
        "text",
        "number",
        "code",
        "code",
    ]


def test_pasted_cells(dashboard):
    opened = dashboard().click("Use pasted cells")
    assert "paste them first" in opened.words
    opened.app.get_by_key("data-pasted").set_value("\tx\ty\na\t$1.50\t2\nb\t$4\t9\nc\t$7\t3\n")
    assert opened.click("Use pasted cells").work.table.frame["x"].tolist() == [1.5, 4, 7]


def test_the_wait_for_clusters_ends_when_there_are_none(dashboard):
    opened = dashboard("features", "twelve-points").change_all("Ignore").go_to("data")
    assert 'role="alert"' in opened.words
    assert "Finding the clusters" not in opened.words
