import subprocess
import sys
from io import BytesIO

import pandas as pd
import pptx

from tests.app.test_links import FILE, folder, follow, link_of  # noqa: F401
from tests.core.exporting.test_slides import firm_template, words_on
from tests.links import tickets


def buttons(board):
    return list(tickets.downloads(board.app))


def test_every_output_is_offered_and_none_is_built_unasked(dashboard, monkeypatch):
    built = []
    monkeypatch.setattr(
        "clustering_core.exporting.export_bytes", lambda *given: built.append(given)
    )
    board = dashboard("share", sample="penguins")
    kinds = ["Excel", "CSV", "report", "slides", "analysis", "script", "model"]
    assert {f"Download {kind}" for kind in kinds} <= set(buttons(board))
    assert built == []


def test_rows_are_included_for_one_file_at_a_time(dashboard):
    board = dashboard("share", sample="penguins")
    assert "No row is named" in board.words
    board.set("wording-shown", True).set("include-rows", True)
    assert "who is in which cluster" in board.words
    board.upload("other.csv", b"a,b\n1,2\n2,1.5\n8.5,9\n9,8\n").go_to("share")
    assert "No row is named" in board.words


def test_a_table_that_excel_cannot_hold_is_still_offered_as_csv(dashboard):
    data = b"a,b,note\n1,2,x\n2,1.5,y\n8.5,9,z\n9,8," + b"w" * 40_000
    board = dashboard().upload("long.csv", data).go_to("share")
    assert "longer than Excel holds" in board.words
    assert "Download CSV" in buttons(board)
    assert "Download Excel" not in buttons(board)


def test_the_script_for_pasted_cells_holds_them_and_says_so(dashboard, tmp_path):
    board = dashboard()
    board.app.get_by_key("data-pasted").set_value("x\ty\n1.5\t2\n4321.5\t9\n7\t3\n")
    _, build = tickets.downloads(board.click("Use pasted cells").go_to("share").app)[
        "Download script with rows"
    ]
    (script := tmp_path / "script.py").write_bytes(build())
    printed = subprocess.run(
        [sys.executable, script], capture_output=True, check=True, cwd=tmp_path
    )
    assert len(printed.stdout.splitlines()) == 4


def test_a_given_name_reaches_every_download_and_rows_only_if_ticked(dashboard):
    name = "<img src=x> & =1+1"
    board = dashboard("explain", "twelve-points").set("cl-name-1", name).go_to("share")

    def built(kind):
        return tickets.downloads(board.app)[f"Download {kind}"][1]()

    rows = pd.read_excel(BytesIO(built("Excel")), engine="openpyxl")
    assert set(rows["cluster_name"][rows["cluster"] == 1]) == {name}
    deck = pptx.Presentation(BytesIO(built("slides")))
    assert f"1 · {name}" in [slide.shapes.title.text for slide in deck.slides]
    assert repr(name).encode() in built("script")
    someone = f"<td>{rows.iloc[0, 0]}</td>".encode()
    assert someone not in built("report")
    board.set("wording-shown", True).set("include-rows", True)
    assert someone in built("report")


def test_the_analyst_picks_a_database_and_a_typing_tools_length(dashboard):
    board = dashboard("share", sample="penguins")
    assert "Download typing SQL" not in buttons(board)
    board.set("dialect", "sqlite").set("typing-tool", True).set("questions", 2)
    _, build = tickets.downloads(board.app)["Download typing SQL"]
    assert build().startswith(b"-- A typing tool: from 2 columns")
    assert b"for SQLite" in build()


def slides_of(board):
    _, build = tickets.downloads(board.go_to("share").app)["Download slides"]
    return pptx.Presentation(BytesIO(build()))


def test_the_wording_is_undone_linked_and_carried_to_another_version(dashboard):
    def words(board):
        return " ".join(map(words_on, slides_of(board).slides))

    board = dashboard().upload("staff.csv", FILE).go_to("share").set("wording-shown", True)
    board.set("report-title", "Pay review").set("report-noun", "nurses")
    board.set("description-2", "On nights.").set("description-2", "On days.").click("Undo")
    assert board.control("description-2").value == "On nights."
    typed = ("Pay review", "of nurses", "On nights.")
    assert all(each in words(follow(link_of(board))) for each in typed)
    _, model = tickets.downloads(board.app)["Download model"]
    assert b"On nights." in model()
    board.go_to("data").upload("later.csv", FILE + FILE.splitlines(keepends=True)[1])
    assert all(each in words(board) for each in typed)
    assert "On nights." not in words(board.go_to("cluster").set("kmeans-k", 12))


def test_a_template_is_checked_used_and_removed(dashboard):
    board = dashboard("share", "twelve-points").set("wording-shown", True)
    assert "not a PowerPoint file" in board.give("template-file", "a.potx", b"text").words
    plain = slides_of(board).slide_width
    board.give("template-file", "firm.pptx", firm_template().data)
    assert slides_of(board).slide_width < plain
    assert slides_of(board.click("Remove template")).slide_width == plain
