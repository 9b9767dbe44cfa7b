"""The views that only wide data gets."""

import numpy as np
import pandas as pd


def test_wide_data_has_more_views_and_each_says_what_it_distorts(dashboard):
    rows = np.random.default_rng(0).normal(size=(80, 12)) + 4 * np.eye(12)[np.arange(80) % 3]
    file = pd.DataFrame(rows, columns=list("abcdefghijkl")).to_csv(index=False).encode()
    board = dashboard().upload("wide.csv", file).go_to("cluster")
    assert "even arbitrary ones look distinct" in board.set("projection", "separating").words
    assert "of the variance" not in board.words
    assert [box for box in board.app.selectbox if box.label == "Across"] == []
    board.set("projection", "tsne")
    for page in ("cluster", "dendrogram", "compare"):
        assert "the gaps between them mean nothing" in board.go_to(page).words
    assert "mean nothing" not in board.set("projection", "axes").words


def test_the_penguins_need_no_other_view(dashboard):
    labels = [box.label for box in dashboard("cluster", "penguins").app.selectbox]
    assert "Across" in labels
    assert "View" not in labels
