from html import escape

import pytest

import clustering_core as cc
from clustering_core import assigning
from clustering_core.algorithms import ALGORITHMS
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


def test_every_method_places_rows_and_approximate_ones_say_so(dashboard):
    source = SAMPLES["twelve-points"].source()
    opened = give(dashboard("new_rows", "twelve-points"), "new-rows-file", source.data)
    for name, algorithm in ALGORITHMS.items():
        opened.go_to("cluster").set("algorithm", name).go_to("new_rows")
        shown = opened.app.dataframe[0].value["cluster"]
        assert shown.tolist() == opened.work.run().labels.tolist()
        approximate = algorithm.grows_tree or name.endswith("dbscan")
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
