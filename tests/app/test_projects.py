"""The project file, which is also what the browser keeps."""

import io
import json

import pandas as pd
import pytest

from clustering_core.problems import Problem
from clustering_core.reading import Source
from cutline.document import Document
from cutline.paths import HOME
from cutline.project import Bundle
from cutline.server import recovery, workspaces
from tests.app.test_links import FILE, folder, follow, link_of  # noqa: F401
from tests.app.test_reshaping import reshape
from tests.core.exporting.test_slides import firm_template
from tests.links import tickets

POINTS = (HOME / "data" / "twelve-points.csv").read_bytes()
AGES = b"Who,Age\n" + b"".join(b"Person %d,%d\n" % (n, 20 + n * 7 % 45) for n in range(30))
RELEASED = HOME / "tests" / "formats" / "v1" / "staff.cutline"


def saved(board):
    name, build = tickets.downloads(board.go_to("share").app)["Download project"]
    return name, build()


def worked_on(board):
    """A join, a pin, an edit, a name and new rows."""
    reshape(board.upload("staff.csv", FILE), "Add columns from another sheet or file")
    board.give("step-lookup", "other.csv", b"Who,Secret\nPerson 1,7\n")
    board.give("step-lookup", "ages.csv", AGES).click("Apply")
    board.go_to("cluster").set("kmeans-k", 2).click("Pin").set("kmeans-k", 3).go_to("explain")
    board.app.menu_button[0].click("Split in two")
    board.run().set("cl-name-2", "Für später")
    return board.go_to("new_rows").give(
        "new-rows-file", "hired.csv", FILE[: FILE.index(b"Person 9")]
    )


def test_everything_comes_back_and_nothing_else_travels(dashboard):
    mine = worked_on(dashboard()).go_to("share").set("wording-shown", True)
    name, data = saved(mine.give("template-file", "firm.pptx", firm_template().data))
    assert name == "staff.cutline"
    assert b"Secret" not in data

    theirs = dashboard(sample="twelve-points").upload(name, data)
    assert theirs.workspace.document == mine.workspace.document
    assert theirs.work.table.frame.equals(mine.work.table.frame)
    assert saved(theirs) == (name, data)
    assert "of 9 rows" in theirs.go_to("new_rows").words
    assert theirs.click("Undo").work.source.name == "twelve-points.csv"

    # What the browser is handed adds up to the same file.
    work = json.loads(recovery.answer(mine.workspace, "").body)
    files = [recovery.answer(mine.workspace, key).body for key in work["files"]]
    assert b"".join([work["head"].encode(), *files]) == data
    assert recovery.answer(mine.workspace, work["revision"]).status_code == 204


def test_the_first_format_still_opens(dashboard):
    board = dashboard().upload("staff.cutline", RELEASED.read_bytes()).go_to("explain")
    assert "Age" in board.work.preparation.clustered
    assert "".join(board.work.run().labels.astype("str")) == "212143412143412143432123432123"
    assert board.fields[1] == "Für später"
    assert "Edited by hand: 1 split." in board.words
    assert [pin.analysis.algorithm.k for pin in board.workspace.document.pins.pins] == [2]
    assert "of 9 rows" in board.go_to("new_rows").words


def test_rows_that_came_by_link_come_back_as_they_came(dashboard):
    mine = follow(link_of(dashboard().upload("staff.csv", FILE).go_to("share")))
    theirs = dashboard().upload(*saved(mine))
    assert theirs.work.source == mine.work.source
    assert theirs.work.run().labels.equals(mine.work.run().labels)

    bundle = mine.workspace.bundle()
    forged = type(mine.work.source)("staff.csv", b"PAR1 and no more")
    document = bundle.project.document.changed(file=forged.key)
    data = Bundle.of(document, [forged], mine.work.table, ()).packed()
    assert "is damaged" in theirs.upload("forged.cutline", data).words


def test_a_join_with_another_sheet_comes_back(dashboard):
    with pd.ExcelWriter(book := io.BytesIO()) as sheets:
        for sheet, data in {"Staff": FILE, "Ages": AGES}.items():
            pd.read_csv(io.BytesIO(data)).to_excel(sheets, sheet_name=sheet, index=False)
    mine = dashboard().upload("staff.xlsx", book.getvalue())
    reshape(mine, "Add columns from another sheet or file").click("Apply")
    assert {"Age", "Pay"} <= dashboard().upload(*saved(mine)).work.table.kinds.keys()


def test_work_without_an_open_file_comes_back(dashboard):
    model = (HOME / "tests" / "formats" / "v1" / "twelve-points.divisive.model.json").read_bytes()
    mine = dashboard("new_rows").give("new-rows-model", "model.json", model)
    mine.give("new-rows-file", "points.csv", POINTS)
    theirs = dashboard().upload("any name", mine.workspace.bundle().packed())
    assert "of 12 rows" in theirs.go_to("new_rows").words


def test_a_bad_project_is_refused_and_the_work_stays(dashboard, monkeypatch):
    board, data = dashboard(sample="twelve-points"), RELEASED.read_bytes()
    before = board.workspace.document
    for bad, words in [
        (data[:-1], "damaged, cut short"),
        (data[:300], "damaged, cut short"),
        (data + b"\n", "damaged, cut short"),
        (data.replace(b"Person 7,", b"Person 8,"), "damaged, cut short"),
        (data.replace(b'"version":1', b'"version":2,"more":0', 1), "a newer Cutline"),
        (data.replace(b'"joined":["', b'"joined":["0', 1), "lists other files"),
        (data.replace(b'"as_is":false', b'"as_is":[]', 1), "at “as_is”"),
        (data.replace(b'{"name":"Pay"', b'{"name":"Wage"'), "changed by hand"),
        (POINTS, "not a Cutline project"),
    ]:
        assert bad != data
        assert words in board.upload("staff.cutline", bad).words
        assert (board.workspace.document, board.workspace.attempt) == (before, None)

    large = Source("large.csv", bytes(2**20 + 1))
    bundle = Bundle.of(Document(template=large.key), [large], None, ())
    data = bundle.packed()
    monkeypatch.setenv("CUTLINE_MAX_MB", "1")
    assert "larger than 1 MB" in board.upload("large.cutline", data).words
    with pytest.raises(Problem, match="more than 1 MB"):
        bundle.packed()


def test_forgetting_reaches_the_same_persons_tabs_in_that_browser_and_no_others(dashboard):
    visitors = [("mine", "ada"), ("mine", "ada"), ("mine", "bo"), ("theirs", "ada"), ("", "ada")]
    tabs = [dashboard(sample="twelve-points").workspace for _ in visitors]
    for tab, visitor in zip(tabs, visitors, strict=True):
        tab.browser, tab.user = visitor
        workspaces.heed(tab, "first")
    workspaces.heed(tabs[0], "first")
    assert all(tab.work for tab in tabs)
    workspaces.heed(tabs[0], "second")
    assert [bool(tab.work) for tab in tabs] == [False, False, True, True, True]
