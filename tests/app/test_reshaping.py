"""Reshaping on the Data page, and what the other pages make of it."""

import io
from datetime import date

import pandas as pd
import pytest

from cutline.samples import SAMPLES
from tests.app.conftest import Dashboard
from tests.links import tickets

KEY = "Customer no"
FILE = SAMPLES["order-lines"].source().data
LINES = pd.read_csv(io.BytesIO(FILE))


@pytest.fixture
def board(dashboard):
    return dashboard().upload("lines.csv", FILE).click("600 customers")


def rows(board):
    return len(board.work.table.frame)


def fill(board, kind, label, value):
    next(each for each in getattr(board.app, kind) if each.label == label).set_value(value)
    return board.run()


def reshape(board, title):
    board.app.get_by_key("reshape").click(title)
    return board.run()


def test_order_lines_are_asked_about_once_and_a_ready_table_never(dashboard):
    board = dashboard(sample="order-lines")
    assert f"{len(LINES):,} rows look like order lines" in board.words
    assert "look like" not in board.click("the lines").words
    assert rows(board) == len(LINES)
    assert "look like" not in dashboard(sample="penguins").words


def test_steps_are_added_edited_removed_and_undone(board):
    assert (rows(board), board.work.run().clustering.k) == (600, 4)
    assert "1. Roll up to one row for each “Customer no”" in board.words
    fill(reshape(board, "Filter the rows"), "radio", "When", 0)
    fill(board, "selectbox", "Keep the rows where", "Category")
    fill(board, "multiselect", "Any of", ["Kit"]).click("Apply")
    buyers = LINES.loc[LINES["Category"] == "Kit", KEY].nunique()
    assert rows(board) == buyers
    assert "1. Keep the rows where “Category” is “Kit”" in board.words

    fill(board.click("Edit"), "multiselect", "Any of", ["Kit", "Tea"]).click("Apply")
    assert rows(board) == LINES.loc[LINES["Category"].isin(["Kit", "Tea"]), KEY].nunique()
    assert rows(board.click("Undo")) == buyers
    assert rows(board.click("Remove")) == 600
    assert rows(board.click("Remove")) == len(LINES)
    assert rows(board.click("Undo")) == 600


def test_a_roll_up_gains_a_pivot_and_another_day(board):
    before = board.work.table.frame["Days since last order"]
    fill(board.click("Edit"), "selectbox", "Of", "Sales")
    fill(board, "selectbox", "Split by", "Order date").click("Add")
    fill(board, "date_input", "As of", date(2026, 1, 10)).click("Apply")
    assert board.work.table.frame["Days since last order"].equals(before + 10)
    assert "Sales: Dec" in board.work.preparation.clustered
    assert "Sales: Jan" in board.go_to("features").words


def test_a_wrong_formula_changes_nothing(board):
    fill(reshape(board, "Work out a column"), "text_input", "Formula", "[Total Sale] / 2")
    assert "Did you mean “Total Sales”?" in board.click("Apply").words
    assert len(board.work.analysis.shaping.steps) == 1
    fill(board, "text_input", "Formula", "[Total Sales] / 2").click("Apply")
    assert board.work.table.frame["New column"].sum() == pytest.approx(
        LINES.dropna(subset=KEY)["Sales"].sum() / 2
    )


def test_columns_come_from_another_file_and_new_rows_take_the_raw_export(board):
    ages = "Customer no,Age\n" + "".join(f"C{n:04d},{20 + n * 7 % 50}\n" for n in range(1, 591))
    reshape(board, "Add columns from another sheet or file")
    board.give("step-lookup", "ages.csv", ages.encode()).click("Apply")
    assert "has no match for 10 rows" in board.words
    assert "Age" in board.click("Undo").click("Redo").work.preparation.clustered
    recent = LINES[LINES["Order date"] > "2025-10"]
    board.go_to("new_rows").give("new-rows-file", "q4.csv", recent.to_csv(index=False).encode())
    assert f"of {recent[KEY].nunique()} rows" in board.words
    assert "Export a period of about the same length" in board.words
    placed = pd.read_csv(io.BytesIO(tickets.downloads(board.app)["Download lines"][1]()))
    assert placed["cluster"].notna().tolist() == recent[KEY].notna().tolist()
    board.set("new-rows-view", "Refit on these rows").click("Continue with these clusters")
    assert rows(board) == recent[KEY].nunique()


def test_a_card_clusters_within_its_cluster(board):
    outer = board.go_to("explain").work.run()
    menu = next(each for each in board.app.get("menu_button") if "cl-menu-2" in each.key)
    menu.click("Cluster within this cluster")
    assert board.run().work.table.frame.index.equals(outer.labels.index[outer.labels == 2])
    assert "These are clusters within" in board.words
    assert "2. Keep the rows of the cluster" in board.go_to("data").words
    assert board.click("Undo").work.run().key == outer.key


def test_another_version_of_the_file_takes_the_same_steps(board):
    earlier = LINES[LINES["Order date"] < "2025-07"]
    board.upload("june.csv", earlier.to_csv(index=False).encode())
    assert rows(board) == earlier[KEY].nunique()
    assert board.work.analysis.shaping.day == date(2025, 6, 30)


def test_a_link_opens_the_customers_without_their_lines(board):
    sent = board.work.run().labels.tolist()
    assert "but not the rows that they started from" in board.go_to("share").words
    token = board.click("Create link").app.code[0].value.partition("=")[2]
    copy = Dashboard.start(link=token)
    assert copy.work.run().labels.tolist() == sent
    assert "1. Roll up" in copy.words
    assert not {"Edit", "Remove"} & {button.label for button in copy.app.button}
    assert "Download original lines" not in tickets.downloads(copy.go_to("share").app)


@pytest.mark.parametrize("page", ["features", "cluster", "dendrogram", "explain", "compare"])
def test_every_page_shows_the_customers(board, page):
    assert "600 rows" in board.go_to(page).words
    assert "went wrong" not in board.words


def add_filter(board, formula):
    fill(reshape(board, "Filter the rows"), "toggle", "Write a formula", True)
    return fill(board, "text_input", "Formula", formula).click("Apply")


def test_a_name_stays_with_its_customers_when_the_steps_change(board):
    fill(board.go_to("explain"), "text_input", "Name of cluster 1", "Gold")
    add_filter(board.go_to("data"), f'[{KEY}] <> "{LINES[KEY].min()}"')
    assert rows(board) == 599
    assert "Gold" in [each.value for each in board.go_to("explain").app.text_input]


def test_a_step_that_a_later_one_needs_stays_and_says_which(board):
    add_filter(board, "[Total Sales] > 50")
    board.app.button(key=next(b.key for b in board.app.button if b.label == "Remove")).click()
    assert "Step 2 would no longer work" in board.run().words
    assert len(board.work.analysis.shaping.steps) == 2


def test_a_form_closes_when_undo_changes_its_step(board):
    def edit_filter():
        [each for each in board.app.button if each.label == "Edit"][-1].click()
        return board.run()

    add_filter(board, "[Total Sales] > 50")
    fill(edit_filter(), "number_input", "Value", 80.0).click("Apply")
    assert "After this step" in edit_filter().words
    assert "After this step" not in board.click("Undo").words
