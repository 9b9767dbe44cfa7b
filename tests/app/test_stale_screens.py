"""An event from a screen that is behind the document changes what it names, and nothing else."""

import pytest


@pytest.fixture
def board(dashboard):
    return dashboard("cluster", "twelve-points")


def pinned(board, *ks):
    for k in ks:
        board.set("kmeans-k", k).click("Pin")
    return board.go_to("compare")


def test_a_second_click_on_unpin_removes_no_other_pin(board):
    pinned(board, 2, 3, 4).screen().click("Unpin").click("Unpin")
    assert board.fields == ["k-means, k = 3", "k-means, k = 4"]


@pytest.mark.parametrize("together", [True, False])
def test_a_click_counts_straight_after_a_pin_is_named(board, together):
    screen = pinned(board, 2, 3, 4).screen().fill("Name of pin 1", "Mine")
    (screen if together else screen.send()).click("Unpin")
    assert board.fields == ["k-means, k = 3", "k-means, k = 4"]
    assert board.click("Undo").fields[0] == "Mine"


def test_pin_keeps_the_result_that_is_on_its_way(board):
    board.set("kmeans-k", 2).click("Pin").screen().fill("Clusters (k)", 5).click("Pinned")
    assert board.go_to("compare").fields == ["k-means, k = 2", "k-means, k = 5"]


def test_a_setting_that_is_refused_takes_its_pin_along(board):
    board.set("kmeans-k", 2).screen().fill("Clusters (k)", 13).click("Pin")
    assert "from 12 different rows" in board.words
    assert board.work.algorithm.k == 2
    assert board.go_to("compare").fields == []


def test_quick_undo_and_redo_move_no_name(dashboard):
    board = dashboard("cluster", "penguins").set("kmeans-k", 6).go_to("explain")
    for cluster, name in enumerate("ABCDEF", 1):
        board.set(f"cl-name-{cluster}", name)
    at_five = board.go_to("cluster").set("kmeans-k", 5).go_to("explain").fields
    at_four = board.go_to("cluster").set("kmeans-k", 4).go_to("explain").fields
    screen = board.screen().click("Undo")
    assert board.fields == at_five
    screen.click("Undo")
    assert board.fields == list("ABCDEF")
    board.screen().click("Redo").click("Redo")
    assert board.fields == at_four


def test_a_name_typed_for_a_group_that_has_gone_lands_on_no_other(board):
    board.set("kmeans-k", 4).set("kmeans-k", 2).go_to("explain")
    screen = board.screen().click("Undo")
    proposed = board.fields
    screen.fill("Name of cluster 1", "Mine").send()
    assert board.fields == proposed


def test_a_control_that_undo_took_away_is_not_heard_again(board):
    board.set("algorithm", "mean_shift").set("algorithm", "kmeans").set("kmeans-k", 5)
    board.screen().click("Undo").click("Undo").send()
    assert board.work.algorithm.name == "mean_shift"


def test_two_settings_changed_at_once_both_count(board):
    board.screen().fill("Clusters (k)", 5).fill("Seed", 7).send()
    assert (board.work.algorithm.k, board.work.algorithm.seed) == (5, 7)


def test_a_remedy_keeps_what_was_typed_just_before(dashboard):
    board = dashboard("features", "customers").set("features-view", "Column")
    board.screen().fill("Weight", 3.0).click("Undo the log")
    columns = board.work.preparation.columns
    assert [column.weight for column in columns if column.weight != 1] == [3]
    assert not any(column.log for column in columns)


def test_a_weight_stays_with_its_column(dashboard):
    board = dashboard("features", "penguins").set("features-view", "Column")
    screen = board.screen().fill("Weight", 3.0).send()
    board.set("features-column", "body_mass_g")
    screen.send()
    weighted = [column.name for column in board.work.preparation.columns if column.weight != 1]
    assert weighted == ["bill_length_mm"]


def test_a_second_click_on_drop_drops_no_other_column(dashboard):
    board = dashboard("explain", "penguins").set("explain-view", "Columns")
    board.screen().click("Drop").click("Drop")
    assert len(board.work.preparation.clustered) == 3


def test_nothing_from_one_files_screen_reaches_another_file(board):
    board.go_to("data").click("Penguins").go_to("features")
    screen = board.screen().click("Undo")
    before = board.work
    screen.fill("Find columns", "bill").send()
    assert (board.work, board.fields) == (before, [""])


def test_a_tab_that_was_chosen_for_the_analyst_is_not_pulled_back(dashboard):
    board = dashboard("features", "weekly-sales")
    board.control("block-0").set_value("Shape")
    board.screen().send().fill("Find columns", "W1").send()
    assert (board.control("features-view").value, board.fields) == ("Curves", ["W1"])
    assert "Rows that rise and fall together" in board.words
