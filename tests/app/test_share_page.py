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
    board.set("include-rows", True)
    assert "who is in which cluster" in board.words
    board.upload("other.csv", b"a,b\n1,2\n2,1.5\n8.5,9\n9,8\n").go_to("share")
    assert "No row is named" in board.words


def test_a_table_that_excel_cannot_hold_is_still_offered_as_csv(dashboard):
    data = b"a,b,note\n1,2,x\n2,1.5,y\n8.5,9,z\n9,8," + b"w" * 40_000
    board = dashboard().upload("long.csv", data).go_to("share")
    assert "longer than Excel holds" in board.words
    assert "Download CSV" in buttons(board)
    assert "Download Excel" not in buttons(board)
