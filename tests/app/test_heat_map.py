"""The heat map's controls, without a browser."""

import numpy as np
import pandas as pd

from tests.app.test_links import folder, follow, link_of  # noqa: F401

GENES = [f"gene {letter}" for letter in "abcdefghijkl"]
ROWS = pd.DataFrame(np.random.default_rng(0).normal(size=(24, 12)) * np.arange(1, 13), None, GENES)
FILE = ROWS.assign(site=["North", "South"] * 12, ward=list("xyz") * 8).to_csv(index=False).encode()


def test_a_table_with_few_columns_has_none(dashboard):
    controls = dashboard("dendrogram", "penguins").workspace.controls
    assert not [name for name in controls if name.startswith(("heat", "most"))]


def test_choices_are_undone_and_travel_with_a_link(dashboard):
    board = dashboard().upload("genes.csv", FILE).cluster_only_on("gene").go_to("dendrogram")
    board.set("agglomerative-metric", "correlation")
    assert (board.work.algorithm.linkage, board.work.algorithm.metric) == ("average", "correlation")
    board.set("most-varying", 4).set("most-varying", 6)
    assert set(board.work.preparation.clustered) == set(ROWS.var().nlargest(6).index)
    board.set("heat-strips", ["site", "ward"]).set("heat-column_groups", 3)
    assert "it must be" in board.set("heat-column_groups", 0).words
    assert board.set("heat-column_groups", 2).click("Undo").drawn("dendrogram")["groups"] == 3

    recipient = follow(link_of(board.go_to("share").set("link-others", ["site"])))
    assert recipient.work.run().labels.equals(board.work.run().labels)
    assert recipient.go_to("dendrogram").drawn("dendrogram")["groups"] == 3
    assert recipient.workspace.document.report.heat_map.strips == ("site",)
    assert board.go_to("dendrogram").set("most-varying", None).work.preparation.clustered == GENES
