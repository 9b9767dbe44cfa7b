"""Every change is one undo step, and opening a file loses nothing."""

import gc
import weakref
from io import BytesIO

import numpy as np
import pandas as pd
import pytest

from clustering_core.algorithms import KMeans
from clustering_core.reading import Reading
from cutline import document
from cutline.server import capacity, workspaces
from tests.app.test_links import follow, link_of


def people(seed=0, rows=60):
    random, group = np.random.default_rng(seed), np.arange(rows) % 3 == 0
    columns = {name: random.normal(20 + 15 * group, 1).round(3) for name in ("pay", "age", "rent")}
    return pd.DataFrame(columns | {"shoe": random.uniform(36, 46, rows).round(3)})


def csv(frame):
    return frame.to_csv(index=False).encode()


def k(board):
    return board.control("kmeans-k").value


def can(board):
    return [key for key in ("undo", "redo") if not board.app.get_by_key(key).disabled]


def test_undo_and_redo_step_through_the_settings_that_gave_a_result(dashboard):
    board = dashboard("cluster", "twelve-points")
    first = k(board)
    assert can(board) == []
    board.set("kmeans-k", 5).set("kmeans-k", 13).set("algorithm", "agglomerative")
    assert k(board.click("Undo")) == 5
    assert k(board.click("Undo")) == first
    assert can(board) == ["redo"]
    assert k(board.click("Redo")) == 5
    assert can(board.set("kmeans-k", 2)) == ["undo"]


def test_each_change_is_one_step_and_a_look_is_none(dashboard):
    board = dashboard().upload("people.csv", csv(people()))
    changes = [
        lambda: board.set("reading-last_row", "50"),
        lambda: board.go_to("cluster").click("Pin"),
        lambda: board.set("axis-up", "shoe"),
        lambda: board.go_to("explain").set("cl-name-1", "Mine"),
        lambda: board.set("explain-view", "Groups").set("amount", "rent"),
        lambda: board.go_to("features").set("features-view", "Scaling").set("scaling", "minmax"),
        lambda: board.go_to("compare").click("Redo all on the current features"),
        lambda: board.screen().fill("Name of pin 1", "First").send(),
        lambda: board.click("Unpin"),
        lambda: board.go_to("share").set("wording-shown", True).set("include-rows", True),
        lambda: board.go_to("new_rows").give("new-rows-file", "new.csv", csv(people(1))),
        lambda: board.go_to("data").click("Twelve points"),
    ]
    seen = [(board.workspace.document, board.work.table.key)]
    for change in changes:
        change()
        seen.append((board.workspace.document, board.work.table.key))
        assert seen[-1] != seen[-2]
    board.go_to("features")
    for button, expected in (("Undo", seen[-2::-1]), ("Redo", seen[1:])):
        for each in expected:
            assert (board.click(button).workspace.document, board.work.table.key) == each
        assert button.lower() not in can(board)
    for each, _ in seen:
        assert document.Document.model_validate_json(each.model_dump_json()) == each


def test_undo_restores_pins_that_were_redone(dashboard):
    board = dashboard("cluster", "twelve-points").click("Pin")
    board.go_to("features").set("scaling", "minmax").go_to("cluster").click("Pin")
    board.go_to("compare").click("Redo all on the current features")
    assert "The features differ" not in board.words
    assert "The features differ" in board.click("Undo").words
    assert board.work.preparation.scaling == "minmax"


def test_a_corrected_name_holds_at_every_k(dashboard):
    board = dashboard("cluster", "penguins").set("kmeans-k", 3).go_to("explain")
    board.set("cl-name-3", "Chinstarp").go_to("cluster").set("kmeans-k", 5).go_to("explain")
    board.set(f"cl-name-{board.fields.index('Chinstarp') + 1}", "Chinstrap")
    assert board.go_to("cluster").set("kmeans-k", 3).go_to("explain").fields[2] == "Chinstrap"


@pytest.mark.parametrize("how", ["file", "sample", "address", "link"])
def test_undo_brings_back_the_work_that_opening_closed(dashboard, how):
    board = dashboard().upload("mine.csv", csv(people())).go_to("cluster").click("Pin")
    board.go_to("explain").set("cl-name-1", "Mine").go_to("data")
    if how == "file":
        board.upload("other.csv", b"a,b\n1,2\n2,1.5\n8.5,9\n9,8\n")
    elif how == "sample":
        board.click("Twelve points")
    else:
        link = link_of(dashboard("share", "twelve-points")) if how == "link" else ""
        query = link.partition("?")[2] or "sample=twelve-points"
        board.app.query_params.update(part.split("=") for part in query.split("&"))
        board.run()
    assert board.work.source.name != "mine.csv"
    assert "Undo goes back to “mine.csv”" in board.words
    assert "Undo goes back" not in board.go_to("explain").words
    assert board.click("Undo").fields[0] == "Mine"
    assert len(board.go_to("compare").fields) == 1


def test_undo_takes_back_a_reading_that_failed_and_nothing_more(dashboard):
    board = dashboard().upload("f.csv", csv(people())).set("reading-last_row", "50")
    assert 'role="alert"' in board.set("reading-first_row", "50").words
    assert "49 rows, 4 columns" in board.click("Undo").words
    assert 'role="alert"' not in board.words


def test_a_links_copy_comes_back_by_undo(dashboard, tmp_path, monkeypatch):
    monkeypatch.setenv("CUTLINE_DATA_DIR", str(tmp_path))
    board = follow(link_of(dashboard().upload("f.csv", csv(people())).go_to("share")))
    before = board.work
    assert board.go_to("data").click("Twelve points").click("Undo").work == before
    saved = before.analysis.with_step(KMeans(k=5)).changed(reading=Reading()).to_json().encode()
    assert board.give("data-analysis", "saved.json", saved).work.algorithm.k == 5
    assert board.click("Undo").work == before


def test_column_choices_outlast_another_encoding(dashboard):
    board = dashboard().upload("f.csv", csv(people().add_suffix("é")))
    board.cluster_only_on("payé to ageé").go_to("data").set("reading-encoding", "cp1252")
    assert board.work.preparation.clustered == ["payÃ©", "ageÃ©"]


def test_column_choices_outlast_another_sheet(dashboard):
    with pd.ExcelWriter(book := BytesIO(), engine="xlsxwriter") as writer:
        people(0).to_excel(writer, sheet_name="May", index=False)
        people(1, 50).rename(columns=str.title).to_excel(writer, sheet_name="June", index=False)
    board = dashboard().upload("f.xlsx", book.getvalue()).cluster_only_on("pay to age")
    board.go_to("data").set("reading-sheet", "June")
    assert board.work.preparation.clustered == ["Pay", "Age"]


def test_a_corrected_file_keeps_choices_types_pins_and_names(dashboard):
    old = people().assign(shop=np.arange(60) % 7 * 1.5)
    board = dashboard().upload("people.csv", csv(old)).set("data-view", "Column types")
    key = f"data-columns-{board.work.table.key}"
    board.app.session_state[key] = {"selection": {"rows": [4]}}
    board.run().app.session_state[key] = {"selection": {"rows": [4]}}
    board.click("Code").cluster_only_on("pay to age")
    board.go_to("cluster").set("kmeans-k", 2).click("Pin")
    board.go_to("explain").set("cl-name-2", "Well off")

    # The rows are in other places, and the named group has become the larger.
    new = pd.concat([old[::3], old[::3], old[::-1]])
    assert "choices for “people.csv” still apply" in board.upload("fixed.csv", csv(new)).words
    assert board.work.preparation.clustered == ["pay", "age"]
    assert board.work.table.kinds["shop"] == "code"
    assert board.go_to("explain").fields[0] == "Well off"
    assert board.go_to("cluster").app.get_by_key("pin").label == "Pinned"


def test_a_corrected_file_is_read_with_the_header_row_that_was_chosen(dashboard):
    def file(seed):
        return b"Money,Years,Home,Feet\n" + csv(people(seed))

    board = dashboard().upload("f.csv", file(0)).set("reading-header_rows", "2")
    board.cluster_only_on("pay to age").upload("g.csv", file(1))
    assert board.work.preparation.clustered == ["pay", "age"]
    board.upload("h.csv", csv(people(2)))  # the extra line has gone
    assert (board.work.preparation.clustered, len(board.work.table.frame)) == (["pay", "age"], 60)


def test_an_unrelated_file_starts_afresh(dashboard):
    board = dashboard().upload("people.csv", csv(people()))
    board.go_to("features").set("scaling", "none").go_to("cluster").set("kmeans-k", 5).click("Pin")
    board.upload("people.csv", csv(people().set_axis(["pay", "x", "y", "z"], axis=1)))
    assert (board.work.preparation.scaling, board.work.algorithm.k) == ("standard", None)
    assert board.go_to("compare").fields == []


def numbered(board, n, rows=60):
    return board.upload(f"{n}.csv", csv(people(n, rows).add_suffix(str(n))))


def test_only_the_latest_closed_files_are_held_and_forgetting_frees_them_all(dashboard):
    board, held = dashboard(), []
    for n in range(document.MOST_CLOSED_FILES + 3):
        held.append(weakref.ref(numbered(board, n).work.source))
    gc.collect()
    assert [each() is not None for each in held] == [False, False] + [True] * (len(held) - 2)
    assert sum(board.workspace.holdings().values()) > sum(len(each().data) for each in held[2:])
    board.click("Forget it now")
    gc.collect()
    assert [each() for each in held] == [None] * len(held)
    assert "Undo" not in [button.label for button in board.app.button]


def test_closed_files_give_way_when_the_server_is_full(dashboard, monkeypatch):
    monkeypatch.setattr(workspaces, "_held", {})
    monkeypatch.setattr(capacity, "UPLOADS_MB", 1)
    board = numbered(numbered(numbered(dashboard(), 0, 7000), 1, 7000), 2, 7000)
    assert board.click("Undo").work.source.name == "1.csv"
    assert can(board) == ["redo"]
    assert "Undo can’t go back" in numbered(board, 3, 14_000).words
    assert sum(board.workspace.holdings().values()) <= capacity.MB


def test_the_history_is_bounded():
    history = document.History()
    for n in range(document.MOST_STEPS + 5):
        history = history.recorded(document.Document(charts=document.Charts(cut_height=n)))
    assert [step.charts.cut_height for step in history.steps] == list(range(5, n + 1))
