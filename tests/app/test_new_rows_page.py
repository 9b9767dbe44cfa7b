from datetime import date
from html import escape

import pandas as pd
import pytest

import clustering_core as cc
from clustering_core import assigning
from cutline.samples import SAMPLES

MARKUP = "![x](x.png) **b** <i>"
NAMES = ("Small", "Large", MARKUP)


@pytest.fixture(scope="module")
def birds():
    frame = cc.reading.read(SAMPLES["penguins"].source()).frame
    return frame.assign(ring=[f"R{n}" for n in range(len(frame))]).rename(
        columns={"bill_length_mm": MARKUP}
    )


@pytest.fixture(scope="module")
def run(birds):
    table = cc.reading.read(cc.reading.Source("old.csv", csv(birds)))
    return cc.cluster(table, columns=[MARKUP, "flipper_length_mm", "species"], k=3)


@pytest.fixture(scope="module")
def model(run):
    return assigning.model_bytes(assigning.model_of(run, NAMES))


def csv(rows, **options):
    return rows.to_csv(index=False, **options).encode()


def name_of(widget):
    return widget.key.partition("--")[0]


def give(opened, key, data, name=None):
    name = name or ("saved.json" if data.startswith(b"{") else "new.csv")
    return opened.give(key, name, data)


def test_a_saved_model_places_a_file_with_nothing_else_open(dashboard, model, birds, run):
    opened = give(dashboard("new_rows"), "new-rows-model", model)
    give(opened, "new-rows-file", csv(birds, sep=";", decimal=","))
    assert opened.work is None
    assert "Placed 342 of 344 rows" in opened.words
    assert "No need to refit" in opened.words
    assert escape(MARKUP) in opened.words
    assert opened.app.dataframe[0].value["cluster"].tolist() == run.labels.tolist()
    assert len(opened.set("new-rows-flagged", True).app.dataframe[0].value) == 2
    assert "Placed 342" in opened.go_to("data").go_to("new_rows").words


def test_an_approximate_method_says_so(dashboard):
    source = SAMPLES["twelve-points"].source()
    opened = give(dashboard("new_rows", "twelve-points"), "new-rows-file", source.data)
    for name, approximate in (("dbscan", True), ("kmeans", False)):
        opened.go_to("cluster").set("algorithm", name).go_to("new_rows")
        shown = opened.app.dataframe[0].value["cluster"]
        assert shown.tolist() == opened.work.run().labels.tolist()
        assert ("Treated as new" in opened.words) == approximate


def test_a_typed_row_is_placed_and_no_label_holds_markup(dashboard, model, birds, run):
    opened = give(dashboard("new_rows"), "new-rows-model", model).set("use-typed", True)
    (length, flipper), (species,) = opened.app.text_input, opened.app.selectbox
    assert [w.label for w in (length, flipper, species)] == [
        "x x png b i",
        "flipper length mm",
        "species",
    ]
    assert "No cluster yet" in opened.set(name_of(length), "39,1").words
    opened.set(name_of(flipper), "181").set(name_of(species), "Adelie")
    assert f"{run.labels[0]} · {NAMES[run.labels[0] - 1]}" in opened.words
    assert "Far from every cluster" in opened.set(name_of(flipper), "1810").words
    assert "holds cells such as “long”" in opened.set(name_of(flipper), "long").words


def test_a_refit_keeps_names_shows_who_moved_and_can_become_the_work(dashboard, model, birds):
    later = birds[20:].copy()
    later.loc[30, [MARKUP, "flipper_length_mm", "species"]] = 48.0, 220, "Gentoo"
    opened = give(dashboard("new_rows"), "new-rows-model", model)
    give(opened, "new-rows-file", csv(later)).set("new-rows-view", "Refit on these rows")
    give(opened, "new-rows-earlier", csv(birds), "old.csv")
    assert "1 of the 323 rows in both files moved" in opened.words
    assert opened.app.dataframe[0].value.reset_index().to_numpy().tolist() == [
        ["R30", 12, "Small", "Large"]
    ]
    opened.click("Continue with these clusters").go_to("cluster")
    assert len(opened.work.table.frame) == 324
    assert all(escape(name) in opened.words for name in NAMES)


def test_bad_files_get_a_message_and_lose_no_work(dashboard, model):
    opened = dashboard("new_rows", "penguins")
    before = opened.work
    assert "lacks columns" in give(opened, "new-rows-file", b"a,b\n1,2\n").words
    opened.set("use-saved", True)
    assert "is damaged" in give(opened, "new-rows-model", model[:-99]).words
    newer = model.replace(b'"version":1', b'"version":2', 1)
    assert "saved by a newer Cutline" in give(opened.go_to("data"), "data-analysis", newer).words
    assert opened.work == before


@pytest.mark.parametrize("kind", ["analysis", "model"])
def test_a_saved_file_reopens_on_its_spreadsheet(kind, dashboard, model, birds, run):
    opened = dashboard().upload("old.csv", csv(birds))
    give(opened, "data-analysis", model if kind == "model" else run.analysis.to_json().encode())
    reopened = opened.work.run().analysis
    assert reopened.changed(colours=None) == run.analysis
    assert (reopened.colours is not None) == (kind == "model")
    assert ("· Large" in opened.go_to("cluster").words) == (kind == "model")


def test_the_share_page_says_when_the_model_holds_rows(dashboard):
    opened = dashboard("share", "twelve-points")
    opened.go_to("cluster").set("kmeans-k", 2).go_to("share")
    assert "The model holds no rows" in opened.words
    opened.go_to("cluster").set("algorithm", "agglomerative").go_to("share")
    assert "clustered values of 12 rows" in opened.words


def test_the_inputs_outlast_opening_a_file_and_no_loss_is_claimed(dashboard, model, birds):
    opened = dashboard("new_rows", "twelve-points").click("Forget it now")
    assert "have been removed" in opened.words
    give(give(opened, "new-rows-model", model), "new-rows-file", csv(birds))
    assert "have been removed" not in opened.words
    opened.go_to("data").click("Twelve points").go_to("new_rows")
    assert all(words in opened.words for words in ("“saved.json”", "“new.csv”", "Placed 342"))


@pytest.fixture
def wide_ranging(dashboard):
    """A model whose sizes can't tell 5,951 from 5.951."""
    rows = "".join(f"{(100 + n) * (1 + n % 2 * 2)},{n % 2 * 9 + n % 3}\n" for n in range(40))
    return dashboard().upload("old.csv", f"pay,visits\n{rows}".encode()).go_to("new_rows")


def test_a_question_about_a_new_file_is_answered_with_a_click(wide_ranging):
    opened, before = wide_ranging, wide_ranging.work
    give(opened, "new-rows-file", b"pay;visits\n5,951;1\n5,952;9\n")
    assert "Which is right?" in opened.words
    opened.click("Decimal point: 1,234.5")
    assert "Which is right?" not in opened.words
    assert opened.app.dataframe[0].value["pay"].tolist() == [5951, 5952]
    assert opened.work == before


def test_a_question_about_a_typed_row_is_answered_with_a_click(wide_ranging):
    opened = wide_ranging.set("use-typed", True)
    opened.screen().fill("pay", "5,951").fill("visits", "10").send()
    assert "Which is right?" in opened.words
    assert "Which is right?" not in opened.click("Point (1,234.5)").words
    assert opened.workspace.document.new_rows.typed_overrides.decimal == "."


def test_the_day_is_shown_and_settable_only_for_a_model_with_a_date(dashboard, wide_ranging):
    assert not give(wide_ranging, "new-rows-file", b"pay,visits\n120,1\n").app.date_input
    days = pd.Timestamp("2024-06-30") - pd.to_timedelta([n % 2 * 300 + n for n in range(40)], "D")
    old = pd.DataFrame({"last order": days, "spend": [n * 7 % 11 + 0.5 for n in range(40)]})
    opened = dashboard().upload("old.csv", csv(old)).cluster_only_on("last")
    opened.go_to("cluster").set("kmeans-k", 2).go_to("new_rows")
    give(opened, "new-rows-file", csv(old.assign(**{"last order": days + pd.Timedelta(days=365)})))

    def clusters():
        return opened.app.dataframe[0].value["cluster"].tolist()

    assert opened.control("as-of").value == date(2025, 6, 30)
    assert clusters() == opened.work.run().labels.tolist()
    opened.set("as-of", date(2030, 1, 1))
    assert len(set(clusters())) == 1
    assert opened.click("Undo").control("as-of").value == date(2025, 6, 30)
