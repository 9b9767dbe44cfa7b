"""A location, from recognising it to the distances of every method, against scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform
from sklearn.cluster import DBSCAN, HDBSCAN
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.metrics.pairwise import haversine_distances

import clustering_core as cc
from clustering_core import explaining
from clustering_core.algorithms import ALGORITHMS, agglomerative
from clustering_core.explaining.places import regions
from clustering_core.exporting import export_bytes
from clustering_core.exporting.summary import Summary
from clustering_core.preparing import distance_shares, propose
from clustering_core.reading import from_frame
from cutline.cli import main

PAIR = ["lat", "lon"]
KM = 6371.0088
# Astride the date line, on the North Pole, and two ordinary places.
TOWNS = [(-17, 180), (90, 0), (48, 2), (-34, -58)]


def scattered(towns=TOWNS, spreads=0.03, each=40):
    random = np.random.default_rng(0)
    north, east = np.radians(np.repeat(towns, each, axis=0)).T
    middles = np.c_[np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)]
    spreads = np.repeat(np.broadcast_to(spreads, len(towns)), each)[:, None]
    x, y, z = (middles + spreads * random.normal(size=middles.shape)).T
    degrees = np.degrees([np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)]).round(5)
    return pd.DataFrame(dict(zip(PAIR, degrees, strict=True)))


def km(rows, others=None):
    others = rows[PAIR] if others is None else others
    return KM * haversine_distances(np.radians(rows[PAIR].to_numpy()), np.radians(np.array(others)))


def codes(run):
    return [notice.code for notice in run.notices]


@pytest.fixture(scope="module")
def towns():
    return scattered()


@pytest.fixture(scope="module")
def wide():
    return scattered(spreads=[0.4, 0.1, 0.3, 0.2])


@pytest.fixture(scope="module")
def shops(towns):
    random = np.random.default_rng(1)
    return towns.assign(sales=random.normal(50, 9, 160), staff=random.normal(9, 2, 160))


@pytest.mark.parametrize(
    "names",
    [
        ("Latitude", "Longitude"),
        ("pickup_lat", "pickup_lng"),
        ("Breitengrad", "Längengrad"),
        ("latitud", "longitud"),
        ("Широта", "Долгота"),
        ("緯度", "経度"),
        ("Lat (°N)", "Long (°E)"),
        ("GPS_Y", "GPS_X"),
        ("INTPTLAT", "INTPTLONG"),
    ],
)
def test_a_pair_is_recognised_and_alone_it_is_clustered_on(towns, names):
    proposed = propose(from_frame(towns.set_axis(names, axis=1)))
    assert proposed.clustered_location.columns == names


@pytest.mark.parametrize(
    ("names", "scale"),
    [(("y", "x"), 1), (("lat", "long term debt"), 1), (PAIR, 1e5), (("Breite", "Länge"), 0.3)],
)
def test_other_numbers_are_no_location(towns, names, scale):
    assert propose(from_frame(towns.set_axis(names, axis=1) * scale)).location is None


def test_beside_measures_a_location_describes_until_asked_for(shops):
    proposed = cc.cluster(shops, k=2).analysis.preparation
    assert (proposed.clustered, proposed.location.columns) == (["sales", "staff"], ("lat", "lon"))
    assert cc.cluster(shops, location=PAIR, k=2).analysis.preparation.clustered == PAIR


def test_columns_that_are_asked_for_stay_plain_numbers(towns):
    run = cc.cluster(towns, columns=PAIR, k=4)
    assert run.features.points.matrix.std(axis=0) == pytest.approx([1, 1])
    assert "plain_coordinates" in codes(run)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_every_method_sees_across_the_date_line_and_the_pole(towns, algorithm):
    tuned = {"k": 4, "bandwidth": 900, "eps": 500, "min_cluster_size": 20}
    name = ALGORITHMS[algorithm].tuned
    run = cc.cluster(towns, location=PAIR, algorithm=algorithm, **{name: tuned[name]})
    assert adjusted_rand_score(np.repeat(range(4), 40), run.labels) == 1
    assert cc.assign(run, towns)["cluster"].equals(run.labels)


@pytest.mark.parametrize(("unit", "eps"), [("km", 1500), ("miles", 1500 / 1.609344)])
def test_a_radius_is_along_the_globe(wide, unit, eps):
    run = cc.cluster(wide, location=PAIR, algorithm="dbscan", eps=eps, min_samples=1, unit=unit)
    theirs = DBSCAN(1500 / KM, min_samples=1, metric="haversine").fit_predict(np.radians(wide))
    assert adjusted_rand_score(theirs, run.labels) == 1


def test_a_radius_is_no_straight_line_through_the_earth():
    ends = pd.DataFrame({"lat": [0.0, 0.0], "lon": [135.0, -135.0]})
    found = [
        cc.cluster(ends, location=PAIR, algorithm="dbscan", eps=eps, min_samples=1).clustering.k
        for eps in (10_007, 10_008)
    ]
    assert found == [2, 1]


def test_hdbscan_agrees_with_haversine(towns):
    run = cc.cluster(towns, location=PAIR, algorithm="hdbscan", min_cluster_size=10)
    theirs = HDBSCAN(10, metric="haversine", copy=True).fit_predict(np.radians(towns))
    assert adjusted_rand_score(theirs, run.labels) == 1


@pytest.mark.parametrize("linkage", ["single", "complete", "average"])
@pytest.mark.parametrize("few", [0, 2_000])
def test_heights_are_km_along_the_globe(wide, linkage, few, monkeypatch):
    monkeypatch.setattr(agglomerative, "FEW_LEAVES", few)
    run = cc.cluster(wide, location=PAIR, algorithm="agglomerative", linkage=linkage, k=3, seed=few)
    theirs = hierarchy.linkage(squareform(km(wide), checks=False), linkage)
    assert run.clustering.tree.heights == pytest.approx(theirs[:, 2])


def test_medoids_and_silhouettes_go_by_haversine(wide):
    run, between = cc.cluster(wide, location=PAIR, algorithm="kmedoids", k=4), km(wide)
    nearest = between[run.features.rows[run.clustering.medoids]]
    assert (nearest.argmin(axis=0) + 1 == run.labels).all()
    assert run.clustering.measures["distance"] == pytest.approx(nearest.min(axis=0).mean())
    theirs = silhouette_score(between, run.labels, metric="precomputed")
    assert cc.scores(run)["silhouette"] == pytest.approx(theirs, abs=1e-5)


@pytest.mark.parametrize("balance", [0.2, 0.5, 0.9])
def test_the_balance_is_the_share_of_the_distance(shops, balance):
    run = cc.cluster(shops, ["sales", "staff"], location=PAIR, balance=balance, k=3)
    assert distance_shares(run.features)["after"][PAIR].sum() == pytest.approx(balance)


def test_a_weight_counts_as_copies(shops):
    copies = np.random.default_rng(2).integers(1, 4, len(shops))
    asked = {"columns": ["sales"], "location": PAIR, "k": 4}
    weighted = cc.cluster(shops.assign(w=copies), weights="w", **asked)
    repeated = cc.cluster(shops.loc[shops.index.repeat(copies)].reset_index(drop=True), **asked)
    assert weighted.labels.repeat(copies).tolist() == repeated.labels.tolist()
    assert weighted.clustering.centres == pytest.approx(repeated.clustering.centres)


def test_rows_that_are_nowhere_are_set_aside_and_counted(shops):
    rows = shops.copy()
    rows.loc[:4, PAIR] = [(0, 0), (np.nan, 5), (120, 35), (95, 400), (10, -200)]
    run = cc.cluster(rows, ["sales", "staff"], location=PAIR, k=4)
    assert np.flatnonzero(run.labels.isna()).tolist() == [0, 1, 2, 3, 4]
    assert [n.message for n in run.notices] == [
        "Set aside 1 row with no coordinates.",
        "Set aside 1 row with the coordinates 0, 0.",
        "Set aside 1 row with latitude and longitude swapped.",
        "Set aside 2 rows with coordinates out of range.",
    ]
    assert cc.assign(run, rows)["cluster"].equals(run.labels)


def test_swapped_columns_are_refused_or_put_right():
    rows = scattered([(35, -100), (45, -120)])
    with pytest.raises(cc.Problem, match="look swapped"):
        cc.cluster(rows, location=PAIR[::-1])
    misnamed = cc.cluster(rows.set_axis(PAIR[::-1], axis=1), k=2)
    assert "coordinates_swapped" in codes(misnamed)
    assert misnamed.labels.equals(cc.cluster(rows, k=2).labels)


def test_a_swap_that_stays_in_range_gets_a_warning():
    rows = scattered([(41, -74), (42, -71)], 0.005)
    assert "coordinates_swapped" in codes(cc.cluster(rows.set_axis(PAIR[::-1], axis=1), k=2))
    rows.loc[0] = -74, 41
    assert "rows_look_swapped" in codes(cc.cluster(rows, k=2))


def test_longitudes_may_run_to_360(towns):
    eastward = cc.cluster(towns.assign(lon=towns.lon % 360), k=4)
    assert adjusted_rand_score(eastward.labels, cc.cluster(towns, k=4).labels) == 1


def reported(run):
    table = explaining.centres(run)
    return np.array([table[name] for name in run.analysis.preparation.location.columns], float).T


@pytest.mark.parametrize("k", [2, 3, 6])
def test_each_row_is_nearest_to_its_own_reported_centre(wide, k):
    run = cc.cluster(wide, k=k)
    gaps = km(wide, reported(run))
    assert (gaps.argmin(axis=1) + 1 == run.labels).all()
    spreads = pd.Series(gaps.min(axis=1)).groupby(run.labels).mean()
    assert regions(run).spreads[1:] == pytest.approx(spreads.to_numpy(), abs=0.01)


@pytest.mark.parametrize("k", [4, 8])
def test_each_store_is_nearest_to_its_own_regions_centre(outside_data, k):
    table = cc.read_table(outside_data / "jobs" / "store_openings.csv")
    run = cc.cluster(table, k=k)
    gaps = km(table.frame.rename(columns=str.lower), reported(run))
    assert (gaps.argmin(axis=1) + 1 == run.labels).all()


def test_a_region_between_east_and_west_is_central(outside_data):
    run = cc.cluster(cc.read_table(outside_data / "jobs" / "store_openings.csv"), k=3)
    assert explaining.proposed_names(run) == ("East", "Central", "West")
    assert "st" not in [line.variable.name for line in explaining.profile(run).lines]


def test_one_wide_cloud_is_one_gaussian():
    assert cc.cluster(scattered([(48, 2)], 0.15, 400), algorithm="mixture").clustering.k == 1


def test_names_and_rules_say_where_across_the_date_line():
    rows = scattered([(-17, 177), (-17, -177), (-22, 180)], 0.005)
    run = cc.cluster(rows, k=3)
    own = run.labels[::40].to_numpy(int) - 1
    names = np.array(explaining.proposed_names(run))[own]
    assert names.tolist() == ["North-west", "North-east", "South"]
    assert abs(reported(run)[own[2], 1]) == pytest.approx(180, abs=0.2)
    (rule,) = explaining.rules(run)[own[1]]
    assert "°W or further east" in rule.words
    assert (rule.precision, rule.coverage) == (1, 1)
    islands = cc.cluster(rows.assign(Province=["Ba"] * 40 + ["Lau"] * 70 + ["Ono"] * 10), k=3)
    assert explaining.proposed_names(islands)[own[0]] == "Ba"
    assert explaining.proposed_names(islands)[own[1]] == "Lau"


@pytest.mark.parametrize("copies", [1, 5])
def test_a_report_gives_no_position_away(towns, copies):
    rows = pd.concat([towns[80:], pd.DataFrame([(12.3456, 101.2345)] * copies, columns=PAIR)])
    run = cc.cluster(rows.reset_index(drop=True), algorithm="kmedoids", k=3)
    assert run.clustering.sizes.tolist() == [40, 40, copies]
    assert "12.35°N" in export_bytes(run, ".html", include_rows=True).decode()
    summary = Summary.of(run)
    said = [summary.groups[3].name, *summary.rules(3), *(t.words for t in summary.groups[3].traits)]
    assert "°" not in str(said)
    report = export_bytes(run, ".html").decode()
    for north, east in rows.to_numpy()[run.features.rows[run.clustering.medoids]]:
        assert f"{abs(north):.2f}°" not in report
        assert f"{abs(east):.2f}°" not in report


def test_a_roll_up_keeps_each_keys_latest_place(towns):
    lines = pd.concat([towns.assign(lat=towns.lat / 2), towns]).rename_axis("Customer ID")
    days = np.repeat(pd.to_datetime(["2024-01-01", "2024-02-01"]), len(towns))
    lines = lines.assign(Date=days, Sales=np.arange(320.0)).reset_index()[::-1]
    run = cc.cluster(lines, per="Customer ID", location=PAIR, k=4)
    assert run.table.frame.set_index("Customer ID").sort_index()[PAIR].equals(towns)
    assert cc.assign(run, lines)["cluster"].equals(run.labels)


def test_every_route_gives_the_same_labels(shops, tmp_path):
    shops.to_csv(file := tmp_path / "shops.csv", index=False)
    run = cc.cluster(file, ["sales"], location=PAIR, balance=0.7, k=5)
    cc.export(run, model := tmp_path / "model.json")
    asked = ["--columns", "sales", "--location", "lat,lon", "--set", "balance=0.7", "--set", "k=5"]
    main(["run", str(file), *asked, "--out", str(tmp_path / "out.csv")])
    cc.export(cc.cluster(file, ["sales"], k=2), plain := tmp_path / "plain.json")
    main(["run", str(file), "--analysis", str(plain), *asked, "--out", str(tmp_path / "re.csv")])
    assert adjusted_rand_score(pd.read_csv(tmp_path / "re.csv")["cluster"], run.labels) == 1
    shops.rename(columns=str.upper).to_csv(shouted := tmp_path / "new.csv", index=False)
    for labels in (
        pd.read_csv(tmp_path / "out.csv")["cluster"],
        cc.assign(model, shouted)["cluster"],
        cc.repeat(model, shouted).labels,
        cc.refit(model, shouted).run.labels,
    ):
        assert labels.tolist() == run.labels.tolist()
    assert cc.drift(model, shops).grade == "steady"
    assert cc.drift(model, shops.assign(lat=shops.lat / 2)).grade == "refit"


def test_new_rows_need_no_location_that_only_describes(shops):
    run = cc.cluster(shops, k=3)
    assert cc.refit(run, shops.drop(columns=PAIR)).run.labels.equals(run.labels)


def test_new_rows_with_swapped_columns_are_refused():
    rows = scattered([(35, -100), (45, -120)])
    with pytest.raises(cc.Problem, match="look swapped"):
        cc.assign(cc.cluster(rows, k=2), rows.set_axis(PAIR[::-1], axis=1))


@pytest.mark.parametrize("south", [0, -1])
def test_an_evenly_filled_globe_has_no_gaps(south):
    random = np.random.default_rng(2)
    north = np.degrees(np.arcsin(random.uniform(south, 1, 800)))
    run = cc.cluster(pd.DataFrame({"lat": north, "lon": random.uniform(-180, 180, 800)}), k=3)
    assert cc.verdict(run).grade == "none"


def test_a_traits_arrow_agrees_with_its_figures():
    cities = scattered([(41, -74), (52, 0), (36, 140), (-34, 151), (-24, -47)], 0.01)
    for portrait in explaining.portraits(cc.cluster(cities, k=4)):
        for trait in (trait for trait in portrait.traits if trait.line.variable.axis):
            assert ((trait.value - trait.overall) % 360 < 180) == (trait.apart > 0)
