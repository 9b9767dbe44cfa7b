"""Merging, splitting and moving on the pages."""

import pytest

import clustering_core as cc
from cutline.dashboard import scatter
from tests.app.test_links import FILE, follow, link_of


def choose(board, cluster, option):
    board.app.menu_button[cluster - 1].click(option)
    return board.run()


def test_the_cards_edit_as_python_does_and_undo_takes_one_edit_back(dashboard):
    board = dashboard("explain", "penguins")
    start = board.work.run()
    assert "by hand" not in board.words
    choose(choose(board, 3, "Merge with cluster 1"), 2, "Split in two")
    merged = cc.merge(start, [1, 3])
    assert board.work.run().labels.equals(cc.split(merged, 2).labels)
    for page in ("cluster", "share", "explain"):
        assert "Edited by hand: 1 merge and 1 split." in board.go_to(page).words
    assert board.click("Undo").work.run().labels.equals(merged.labels)
    assert board.click("Remove the edits").work.run().labels.equals(start.labels)


def test_another_setting_sets_the_edits_aside_and_undo_brings_them_back(dashboard):
    board = choose(dashboard("explain", "penguins"), 1, "Split in three")
    edited = board.work.run()
    board.go_to("cluster").set("kmeans-k", 4)
    assert "are not applied" in board.words
    assert board.work.run().clustering.k == 4
    assert board.click("Undo").work.run().labels.equals(edited.labels)
    assert "are not applied" not in board.set("kmeans-k", 4).click("Discard the edits").words


def test_lassoed_rows_move_and_the_page_says_that_the_model_ignores_it(dashboard, monkeypatch):
    short_bills = [[0, 0], [34.95, 0], [34.95, 1e5], [0, 1e5]]
    monkeypatch.setattr(scatter, "_lasso", lambda _: short_bills)
    board = dashboard("cluster", "penguins").set("axis-across", "bill_length_mm")
    start = board.set("axis-up", "body_mass_g").work.run()
    board.set("move-to", 2)
    wanted = cc.move(start, start.table.frame["bill_length_mm"] < 34.95, to=2)
    assert board.work.run().labels.equals(wanted.labels)
    assert "won’t change where the model puts new rows" in board.words
    assert board.control("move-to").value is None


def test_the_dendrogram_shows_the_cut_that_was_edited(dashboard):
    board = dashboard("cluster", "penguins").set("algorithm", "agglomerative")
    board.set("agglomerative-k", 4)
    choose(board.go_to("explain"), 1, "Merge with cluster 2").go_to("dendrogram")
    assert "before the edits" in board.words
    assert board.control("agglomerative-k").value == 4
    assert board.work.run().clustering.k == 3


@pytest.mark.parametrize("method", ["kmedoids", "mixture"])
def test_every_page_draws_an_edited_result(dashboard, method):
    board = dashboard("cluster", "penguins").set("algorithm", method).set(f"{method}-k", 3)
    choose(board.click("Pin").go_to("explain"), 1, "Split in three")
    for page in ("data", "cluster", "dendrogram", "compare", "new_rows", "share"):
        assert "went wrong" not in board.go_to(page).words
    for view in board.go_to("compare").control("compare-view").options:
        assert "went wrong" not in board.set("compare-view", view).words


def test_a_link_and_a_saved_analysis_bring_the_edits_or_say_why_not(
    dashboard, tmp_path, monkeypatch
):
    monkeypatch.setenv("CUTLINE_DATA_DIR", str(tmp_path))
    sender = dashboard().upload("staff.csv", FILE).go_to("cluster").set("kmeans-k", 2)
    run = choose(sender.go_to("explain"), 1, "Split in two").work.run()
    assert "edits by hand" in sender.go_to("share").words
    assert follow(link_of(sender)).work.run().labels.equals(run.labels)

    shorter = FILE.rpartition(b"Person 28")[0]
    recipient = follow(link_of(sender.set("link-rows", False)))
    assert "are not applied" in recipient.give("link-file", "staff.csv", shorter).words
    later = dashboard().upload("staff.csv", shorter)
    later.give("data-analysis", "saved.json", run.analysis.to_json().encode())
    assert "are not applied" in later.go_to("cluster").words
