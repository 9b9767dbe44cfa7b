import numpy as np
import pytest

import clustering_core as cc
from tests.core.test_places import PAIR, scattered


def test_a_file_with_places_and_measures_is_asked_where_or_what(dashboard):
    random = np.random.default_rng(0)
    rows = scattered().assign(**{n: random.normal(size=160).round(3) for n in ("sales", "staff")})
    app = dashboard().upload("shops.csv", rows.to_csv(index=False).encode())
    assert "are a location" in app.words
    assert app.work.preparation.clustered == ["sales", "staff"]

    app.go_to("features").cluster_only_on("sales").set("group-by-location", "where")
    assert app.work.preparation.clustered == PAIR
    app.set("group-by-location", "both").set("location-balance", 80)
    expected = cc.cluster(rows, ["sales"], location=PAIR, balance=0.8)
    assert app.work.run().labels.tolist() == expected.labels.tolist()

    app.set("group-by-location", "where").go_to("cluster").set("algorithm", "dbscan")
    app.set("dbscan-eps", 500.0).set("distance-unit", "miles")
    assert app.control("dbscan-eps").label == "Radius (eps) in miles"
    assert app.work.algorithm.eps == pytest.approx(310.686, abs=1e-3)


def test_a_pair_that_no_name_gives_away_is_chosen_by_hand(dashboard):
    rows = scattered().set_axis(["first", "second"], axis=1)
    app = dashboard().upload("shops.csv", rows.to_csv(index=False).encode()).go_to("features")
    assert app.work.preparation.location is None
    app.set("features-view", "Column").set("treat-as", "Latitude")
    assert "clustering on location" in app.words
    expected = cc.cluster(rows, location=["first", "second"])
    assert app.work.run().labels.tolist() == expected.labels.tolist()
    assert app.set("treat-as", "number").work.preparation.location is None
    assert app.click("Undo").work.preparation.location == expected.analysis.preparation.location
