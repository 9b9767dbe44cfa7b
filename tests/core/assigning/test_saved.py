"""What a model's file holds, and what opening a bad one says."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError

import clustering_core as cc
from clustering_core import assigning
from clustering_core.cache import keeping
from clustering_core.reading import Reading, Source, from_frame, read

XYZ = list("xyz")
FOREIGN = "not a Cutline analysis or model"


def opened(data):
    return assigning.load(Source("saved.json", data))


@pytest.mark.parametrize(
    ("settings", "held"),
    [
        ({"k": 3}, 0),
        ({"algorithm": "mixture", "k": 3}, 0),
        ({"algorithm": "hdbscan", "min_cluster_size": 140}, 0),
        ({"algorithm": "hdbscan"}, 150),
        ({"algorithm": "kmedoids", "k": 3}, 3),
        ({"algorithm": "kmedoids", "k": 3, "metric": "gower"}, 3),
        ({"algorithm": "agglomerative", "k": 3}, 150),
        ({"algorithm": "agglomerative", "linkage": "average", "metric": "cosine"}, 150),
    ],
)
def test_rows_in_a_model_are_counted_and_disclosed(settings, held, groups, saved):
    model = saved(cc.cluster(groups(150), columns=XYZ, **settings))
    notice = assigning.disclosure(model)
    assert model.rows_held == held
    assert (f"{held} rows" if held else "no rows") in notice.message
    assert notice.level == ("warning" if held else "info")


def test_the_centre_of_a_cluster_of_one_is_a_row(groups, saved):
    rows = groups(150)
    rows.loc[0, XYZ] = 90.123, 70.456, 80.789
    run = cc.cluster(rows, columns=XYZ, k=2)
    assert (run.clustering.sizes[-1], saved(run).rows_held) == (1, 1)


def test_summaries_hold_no_cell_and_no_id(groups, saved):
    rows = groups(151).assign(who=[f"person-{n}" for n in range(151)])
    model = saved(cc.cluster(rows, columns=XYZ, k=3))
    assert b"person-" not in model.stored
    for name, baseline in zip(XYZ, model.baselines, strict=True):
        assert not np.isin([*baseline.edges, baseline.magnitude], rows[name]).any()
        assert min(baseline.counts[0], baseline.counts[-2]) > 1


def test_a_model_holds_its_own_reading_of_a_file_that_was_read_before():
    file = Source("old.csv", b"a,b\n1,1\n2,2\n8,8\n9,9\n")
    with keeping():
        for last_row in (5, None):
            run = cc.cluster(read(file, Reading(last_row=last_row)), ["a", "b"], k=2)
            assert assigning.plain_model(run).analysis.reading.last_row == last_row


def test_names_and_colours_are_those_of_the_export(shoppers_run, tmp_path):
    names = ['=1+1 "x"', "<b>東京</b>", "a\nb\x00"]
    cc.export(shoppers_run, tmp_path / "m.json", names=names)
    model = assigning.load_model(tmp_path / "m.json")
    assert list(model.names) == names
    assert model.analysis == shoppers_run.analysis
    assert "every category of “Region” and “Branch”" in assigning.disclosure(model).message
    found = cc.assign(tmp_path / "m.json", shoppers_run.table)
    assert found["cluster_name"].tolist() == [names[label - 1] for label in shoppers_run.labels]


@pytest.mark.parametrize(
    ("change", "code", "words"),
    [
        (lambda data: data[: len(data) // 2], "not_an_analysis", "cut short"),
        (lambda data: data.replace(b'"version":1', b'"version":2', 1), "newer_analysis", "newer"),
        (
            lambda data: data.replace(b'"version":1', b'"version":"x"', 1),
            "not_an_analysis",
            "damaged",
        ),
        (
            lambda data: data.replace(b'"anchors":[[', b'"anchors":[[NaN,'),
            "bad_setting",
            "at “anchors”",
        ),
        (lambda data: data + b" " * 2**20 * assigning.MOST_MB, "saved_too_big", "larger than"),
        (lambda _: b"", "not_an_analysis", FOREIGN),
        (lambda _: b"a,b\n1,2\n", "not_an_analysis", FOREIGN),
        (lambda _: b"\x80\x04\x95 a pickle", "not_an_analysis", FOREIGN),
        (lambda _: b'{"version": 1, "name": "a package"}', "not_an_analysis", FOREIGN),
        (lambda _: b"[" * 100_000, "not_an_analysis", FOREIGN),
    ],
)
def test_a_bad_file_gets_its_own_message(change, code, words, shoppers_run, saved):
    with pytest.raises(cc.Problem, match=words) as raised:
        opened(change(saved(shoppers_run).stored))
    assert raised.value.code == code
    assert "“saved.json”" in raised.value.message


def test_an_analysis_opens_but_places_no_rows(shoppers_run):
    data = shoppers_run.analysis.to_json().encode("utf-8-sig")
    for opening in (opened, cc.Analysis.from_json):
        assert opening(data) == shoppers_run.analysis
        for bad, code, words in (
            (data[:-40], "not_an_analysis", "cut short"),
            (data.replace(b'"kmeans"', b"5"), "bad_setting", "by hand, at “algorithm”"),
            (data.replace(b'"version": 1', b'"version": 7'), "newer_analysis", "Upgrade"),
        ):
            with pytest.raises(cc.Problem, match=words) as raised:
                opening(bad)
            assert raised.value.code == code
    with pytest.raises(cc.Problem, match="holds settings, but no clusters"):
        assigning.load_model(Source("a.json", data))


@pytest.mark.parametrize(
    ("field", "entry"),
    [
        *((field, "0,") for field in ("columns", "by_shape", "order", "anchors", "baselines")),
        *((field, "{},") for field in ("columns", "clusters", "missing_codes", "counts")),
        *((field, '"{n}":0,') for field in ("types", "algorithm", "rule")),
    ],
)
def test_a_flood_of_bad_entries_is_refused_at_the_first(field, entry, shoppers_run, saved):
    flood = "".join(entry.replace("{n}", str(n)) for n in range(50_000))
    stored = saved(shoppers_run).stored.decode()
    data = re.sub(rf'"{field}":[\[{{]', lambda found: found[0] + flood, stored, count=1)
    data = data.replace(",]", "]")
    with pytest.raises(cc.Problem, match=f"damaged.*“{field}”"):
        opened(data.encode())
    with pytest.raises(ValidationError) as raised:
        assigning.Model.model_validate_json(data)
    assert raised.value.error_count() < 10


def test_more_entries_than_any_model_has_are_not_parsed():
    with pytest.raises(cc.Problem, match="far more entries"):
        opened(b'{"version": 1, "columns": [' + b"{}," * 2_000_000 + b"{}]}")


def places(value):
    """Each container and key, taking only the ends of a list."""
    keys = value if isinstance(value, dict) else sorted({0, len(value) - 1}) if value else ()
    for key in list(keys):
        yield value, key
        if isinstance(value[key], dict | list) and key != "analysis":
            yield from places(value[key])


@pytest.mark.parametrize("algorithm", ["mixture", "dbscan", "kmedoids"])
def test_any_one_wrong_value_is_refused_or_harmless(algorithm, shoppers, saved):
    rows = shoppers[:40][["Spend", "Region", "Joined"]]
    analysis = cc.cluster(rows, columns=list(rows), algorithm=algorithm).analysis
    preparation = analysis.preparation.changed(variance_kept=0.9, extremes="cap")
    stored = json.loads(saved(cc.repeat(analysis.with_step(preparation), rows)).stored)
    table, refused = from_frame(rows), 0
    parts = stored if algorithm == "mixture" else stored["rule"]
    for holder, key in list(places(parts)):
        right = holder[key]
        for wrong in (None, -1, 0, 1e308, [], *([right[:-1]] if isinstance(right, list) else [])):
            holder[key] = wrong
            try:
                model = opened(json.dumps(stored).encode())
            except cc.Problem:
                refused += 1
                continue
            assigned = assigning.assign(model, table)
            assert isinstance(assigned.frame, pd.DataFrame)
            assert assigned.labels.max() <= len(model.clusters)
            assert assigning.drift(assigned).message
        holder[key] = right
    assert refused > 30
