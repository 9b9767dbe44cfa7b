"""Each method, as the Cluster and Dendrogram pages show it."""

import html
import io
import json
import re

import pandas as pd
import pytest

import clustering_core as cc
from clustering_core.algorithms import ALGORITHMS
from cutline.paths import HOME
from tests.links import tickets

PENGUINS = HOME / "data" / "penguins.xlsx"


def column(board, table, place):
    """The cells of one column of a table on the page."""
    body = re.search(rf'aria-label="{table}".*?<tbody>(.*?)</tbody>', board.words, re.S)[1]
    rows = (re.findall(r"<t[dh].*?</t[dh]>", row) for row in re.findall("<tr.*?</tr>", body))
    return [html.unescape(re.sub("<.*?>", "", cells[place])) for cells in rows]


def sizes_with_noise(run):
    noise = int((run.labels == 0).sum())
    return [str(size) for size in run.clustering.sizes.tolist() + [noise] * bool(noise)]


def charts(board):
    """What the page sends to its scripts, without the arrays."""
    sent = (element.proto.bytes for element in board.app.get("bidi_component"))
    heads = (data[4 : 4 + int.from_bytes(data[:4], "little")] for data in sent if data)
    return [json.loads(head) for head in heads]


@pytest.mark.parametrize(
    ("name", "curve"),
    [
        ("hdbscan", "Clusters found"),
        ("dbscan", "k-distance"),
        ("mixture", "BIC"),
        ("kmedoids", "Silhouette by this distance"),
    ],
)
def test_a_method_opens_on_its_own_curve_and_its_proposal(dashboard, name, curve):
    board = dashboard("cluster", "penguins").set("algorithm", name)
    run = cc.cluster(PENGUINS, algorithm=name)
    assert ALGORITHMS[name].summary in html.unescape(board.words)
    (plot,) = (chart for chart in charts(board) if "groupings" in chart)
    assert plot["label"].startswith(curve)
    assert "proposed" in json.dumps(plot["figure"])
    assert column(board, "Sizes and centres", 1) == sizes_with_noise(run)
    if name == "kmedoids":
        rows = run.table.row_numbers[run.features.rows[run.clustering.medoids]]
        assert column(board, "Medoids", 1) == [f"Row {row}" for row in rows]


def test_the_row_table_gives_a_mixtures_probabilities(dashboard):
    board = dashboard("cluster", "penguins").set("algorithm", "mixture")
    rows = board.go_to("explain").set("explain-view", "Rows").app.dataframe[0].value
    assert rows["Probability"].dropna().between(1 / 3, 1).all()


@pytest.mark.parametrize("eps", [0.5, 0.001])
def test_noise_stays_noise_on_every_page(dashboard, eps):
    run = cc.cluster(PENGUINS, algorithm="dbscan", eps=eps)
    board = dashboard("cluster", "penguins").set("algorithm", "dbscan").set("dbscan-eps", eps)
    assert column(board, "Sizes and centres", 1) == sizes_with_noise(run)
    assert ("Every row is noise: none" in board.words) == (eps < 0.1)
    for page in ("dendrogram", "explain", "share"):
        assert "penguins.xlsx" in board.go_to(page).words
    saved = pd.read_csv(io.BytesIO(tickets.downloads(board.app)["Download CSV"][1]()))
    assert saved["cluster"].astype("Int64").equals(run.labels)


def test_a_divisive_tree_is_cut_on_the_same_page(dashboard):
    board = dashboard("dendrogram", "penguins").set("tree-method", "divisive").set("divisive-k", 4)
    expected = cc.cluster(PENGUINS, algorithm="divisive", k=4)
    assert column(board, "Sizes and centres", 1) == sizes_with_noise(expected)


@pytest.mark.parametrize("back", ["empty height", "button"])
def test_the_cut_goes_back_to_the_widest_gap(dashboard, back):
    board = dashboard("dendrogram", "penguins").set("cut-height", 9.0)
    expected = cc.cluster(PENGUINS, algorithm="agglomerative", height=9)
    assert board.work.run().clustering.k == expected.clustering.k > 2
    board.click("Widest gap") if back == "button" else board.set("cut-height", None)
    assert board.work.run().clustering.k == 2


def test_the_bran_cereals_are_found_by_name(dashboard, outside_data):
    file = outside_data / "reference" / "cereals.xlsx"
    board = dashboard().upload(file.name, file.read_bytes()).go_to("dendrogram")
    board.set("agglomerative-linkage", "complete")
    for k in (3, 5):
        brans = f"Cluster {k} is only 100% Bran, All-Bran and All-Bran with Extra Fiber."
        assert brans in board.set("agglomerative-k", k).words


def test_long_questions_stay_readable(dashboard, outside_data):
    file = outside_data / "files" / "google_forms_starbucks.csv"
    board = dashboard().upload(file.name, file.read_bytes()).go_to("features")
    assert "clustering on 7 columns" in board.words
    (bars,) = (c for c in charts(board) if "share of the distance" in c.get("label", ""))
    ticks = bars["figure"]["layout"]["yaxis"]["ticktext"]
    assert {"Quality", "Price range", "Ambiance", "Service"} < set(ticks)
    assert not any("…" in tick for tick in ticks)


def places_of_charts(block, path=()):
    for at, child in block.children.items():
        if child.type == "bidi_component":
            yield (*path, at)
        elif hasattr(child, "children"):
            yield from places_of_charts(child, (*path, at))


@pytest.mark.parametrize(
    ("page", "k"), [("dendrogram", "agglomerative-k"), ("cluster", "kmeans-k")]
)
def test_a_change_moves_no_chart(dashboard, page, k):
    """Streamlit mounts a chart afresh in a new place, without its zoom or the keys just pressed."""
    board = dashboard(page, "penguins")
    before = list(places_of_charts(board.app.main))
    assert before
    assert list(places_of_charts(board.set(k, 5).app.main)) == before
