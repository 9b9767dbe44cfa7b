"""Published results, and first results on files as people keep them."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, silhouette_score

import clustering_core as cc
from clustering_core.preparing import blocks_of, prepare, propose

DATA = Path(__file__).parents[3] / "data"


@pytest.fixture(scope="module")
def reference(outside_data):
    def load(name):
        expected = json.loads((outside_data / "reference" / "expected.json").read_text())[name]
        file = outside_data / "reference" / expected["file"] if "file" in expected else None
        return cc.read_table(file or DATA / "twelve-points.csv"), expected

    return load


def k_means(features, k):
    return KMeans(k, n_init=20, random_state=0).fit(features.points.matrix)


@pytest.mark.parametrize("reading", ["as_numbers", "median_filled"])
def test_cereals(reading, reference, in_file_order):
    table, expected = reference("cereals")
    preparation = propose(table, expected["columns"])
    if reading == "median_filled":
        preparation = propose(table).with_only(expected["columns"], "cluster")
        preparation = preparation.changed(extremes="keep")
    merges = linkage(in_file_order(prepare(table, preparation)), "complete")
    for k, cut in expected[reading].items():
        assert merges[-int(k) :, 2][:2] == pytest.approx(cut["cut_between"])
        assert adjusted_rand_score(list(cut["labels"]), fcluster(merges, int(k), "maxclust")) == 1


@pytest.mark.parametrize("case", ["two_features", "four_features"])
def test_penguins(case, reference):
    table, expected = reference("penguins")
    for source in (table, cc.read_table(DATA / "penguins.xlsx")):
        features = prepare(source, propose(source, expected[case]["columns"]))
        assert k_means(features, 3).inertia_ == pytest.approx(expected[case]["kmeans_3"]["inertia"])


def test_twelve_points(reference, in_file_order):
    table, expected = reference("twelve_points")
    preparation = propose(table).changed(scaling="none")
    assert in_file_order(prepare(table, preparation)).tolist() == expected["points"]
    assert table.frame[preparation.known_label].tolist() == expected["truth"]


def test_red_wine(reference):
    table, expected = reference("red_wine")
    matrix = prepare(table, propose(table, list(table.kinds)[:-1])).points.matrix
    labels = fcluster(linkage(matrix, "ward"), 7, "maxclust")
    assert sorted(np.bincount(labels)[1:], reverse=True) == expected["ward_7"]["sizes"]
    assert silhouette_score(matrix, labels) == pytest.approx(
        expected["ward_7"]["scores"]["silhouette"]
    )


@pytest.mark.parametrize(
    ("file", "not_features", "features"),
    [
        ("Mall_Customers.csv", ["CustomerID"], 3),
        ("Wholesale_customers.csv", ["Channel", "Region"], 6),
        ("marketing_campaign_tab.csv", ["ID", "Z_Revenue", "Complain"], 12),
        ("EastWestAirlines.xlsx", ["ID#", "Award?"], 6),
        ("google_forms_starbucks.csv", ["Timestamp"], 7),
    ],
)
def test_a_first_result_is_reasonable(file, not_features, features, outside_data):
    table = cc.read_table(outside_data / "files" / file)
    run = cc.cluster(table)
    clustered = run.analysis.preparation.clustered
    assert set(not_features) <= set(table.kinds) - set(clustered)
    assert len(clustered) >= features
    assert run.clustering.sizes.min() > 0.03 * len(table.frame)
    for name in table.kinds:
        cells = pd.factorize(run.features.column(name))[0]
        assert adjusted_rand_score(cells, run.clustering.labels) < 0.8


def test_the_penguins_sample_finds_the_species():
    run = cc.cluster(cc.read_table(DATA / "penguins.xlsx"))
    assert run.analysis.preparation.known_label == "species"
    assert run.clustering.sizes.tolist() == [132, 123, 87]


def test_the_messy_customers_sample_needs_no_setting():
    run = cc.cluster(cc.read_table(DATA / "customers.xlsx"))
    columns = run.analysis.preparation.by_name
    assert len(run.table.frame) == len(run.features.rows) == 900
    assert run.analysis.preparation.row_name == "Customer no"
    assert (columns["Age"].missing_codes, columns["Annual spend"].log) == ((-999,), True)
    assert run.clustering.k == 4


def test_the_weekly_sales_sample_has_four_shapes():
    table = cc.read_table(DATA / "weekly-sales.csv")
    (block,) = blocks_of(table)
    features = prepare(table, propose(table).with_shape(block.names))
    by_size = prepare(table, propose(table))
    scores = [silhouette_score(f.points.matrix, k_means(f, 4).labels_) for f in (features, by_size)]
    assert scores[0] > 0.5 > scores[1]


def test_the_survey_sample_has_three_groups():
    run = cc.cluster(cc.read_table(DATA / "survey.csv"))
    assert (len(run.analysis.preparation.clustered), run.clustering.k) == (12, 3)


def test_the_script_makes_the_synthetic_samples(tmp_path):
    subprocess.run([sys.executable, DATA / "make_samples.py", tmp_path], check=True)
    for name in ("customers.xlsx", "weekly-sales.csv", "survey.csv"):
        assert cc.read_table(tmp_path / name).frame.equals(cc.read_table(DATA / name).frame)
