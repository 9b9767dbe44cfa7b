"""Maps, against PROJ and against where places are known to be."""

import io
import json

import numpy as np
import pandas as pd
import pptx
import pyproj
import pytest

import clustering_core as cc
from clustering_core import figures
from clustering_core.exporting import export_bytes
from clustering_core.figures import ClusterMap
from clustering_core.figures.axes import Axis
from clustering_core.figures.maps import Basemap, Map, MapProjection

SPHERE = "+R=6371.0088"
# Latitudes, longitudes, the projection they call for, a place on land and one at sea.
EXTENTS = {
    "city": ((41.7, 42), (-87.9, -87.6), "laea +lat_0=42 +lon_0=-88", None, None),
    "country": ((25, 49), (-124, -68), "laea +lat_0=38 +lon_0=-96", (39, -98), (44, -87)),
    "date line": ((-46, -14), (166, 190), "laea +lat_0=-30 +lon_0=178", (-44, 171), (-30, -179)),
    "antipodes": ((-45, -25), (-72, -58), "laea +lat_0=-35 +lon_0=-65", (-35, -65), (-44, -58)),
    "pole": ((-89, -66), (-180, 180), "laea +lat_0=-90 +lon_0=0", (-89, 10), (-68, -120)),
    "world": ((-60, 70), (-170, 175), "eqearth +lon_0=0", (67, -177), (0, -30)),
    "Pacific": ((-45, 60), (100, 290), "eqearth +lon_0=150", (-86, 0), (0, -150)),
}  # fmt: skip


def scattered(extent, rows=400):
    random = np.random.default_rng(0)
    north, east = (random.uniform(*ends, rows) for ends in EXTENTS[extent][:2])
    return np.c_[north, (east + 180) % 360 - 180]


def run_on(degrees, k=3, **columns):
    frame = pd.DataFrame({"Latitude": degrees[:, 0], "Longitude": degrees[:, 1], **columns})
    return cc.cluster(frame, k=k)


@pytest.mark.parametrize("extent", EXTENTS)
def test_the_projection_suits_the_extent_and_equals_projs(extent):
    degrees, wanted = scattered(extent), pyproj.Proj(f"+proj={EXTENTS[extent][2]} {SPHERE}")
    found = MapProjection.fitting(degrees)
    own = pyproj.Proj(
        f"+proj={wanted.name} +lat_0={found.latitude} +lon_0={found.longitude} {SPHERE}"
    )
    assert np.hypot(*wanted(found.longitude, found.latitude)) < 300
    assert found.project(degrees) == pytest.approx(np.c_[own(*degrees.T[::-1])], abs=1e-6)


@pytest.mark.parametrize("extent", list(EXTENTS)[1:])
def test_land_is_filled_and_water_is_not(extent):
    projection = MapProjection.fitting(degrees := scattered(extent))
    basemap = Basemap.around(projection, projection.project(degrees))
    places = projection.project(np.array(EXTENTS[extent][3:], float))
    x, y = (Axis("", "", values) for values in places.T)
    inside = [figures.rows_inside(x, y, ring.tolist()) for ring in basemap.outlines("land", 300)]
    assert (np.bincount(np.concatenate(inside), minlength=2) % 2).tolist() == [1, 0]


def test_a_city_has_a_true_scale_bar_and_no_outlines():
    degrees = scattered("city")
    projection = MapProjection.fitting(degrees, "miles")
    places = projection.project(degrees)
    (bar,) = Basemap.around(projection, places).layout(300)["shapes"]
    assert (bar["label"]["text"], bar["x1"] - bar["x0"]) == ("2 miles", pytest.approx(2))
    metres = pyproj.Geod(ellps="WGS84").inv(*degrees[0, ::-1], *degrees[1, ::-1])[2]
    assert np.hypot(*(places[0] - places[1])) == pytest.approx(metres / 1609.344, rel=0.005)


def test_the_map_comes_first_only_when_rows_are_grouped_by_place():
    degrees, random = scattered("country"), np.random.default_rng(1)
    described = run_on(degrees, sales=random.normal(50, 9, 400), staff=random.normal(20, 4, 400))
    assert figures.first_axes(run_on(degrees).features)[0].map
    assert not figures.first_axes(described.features)[0].map
    assert figures.projections_for(described.features) == ["map"]
    assert figures.projections_for(cc.cluster("data/penguins.xlsx", k=3).features) == []


def test_a_cluster_across_the_maps_edge_is_marked_where_it_is():
    degrees = np.array([[10, 170], [10, -174], [0, 0], [np.nan, np.nan]])
    world = MapProjection(0, 0, is_world=True)
    centres = Map("", world, degrees, world.project(degrees)).centres(np.array([1, 1, 2, 3]))
    assert centres[0] == pytest.approx(world.project(np.array([[10.1, 178]]))[0], abs=5)
    assert np.isnan(centres[2]).all()


def test_new_rows_are_mapped_in_their_clusters_colours():
    run = run_on(degrees := scattered("date line", 30))
    table, preparation = run.table, run.analysis.preparation
    traces = figures.labelled_map(table, preparation, np.repeat([1, 2, -1], 10), (4, 7)).data
    places = MapProjection.fitting(degrees[:20]).project(degrees[10:20])
    assert (traces[-1].marker.color, traces[-1].x) == (figures.colour(7), tuple(places[:, 0]))
    assert sum(len(trace.x) for trace in traces) == 20
    assert figures.labelled_map(table, preparation, np.full(30, -1), (4, 7)) is None


def drawn(run, opened_as):
    """Everything about the map that a reader of the file can get at."""
    if opened_as == ".html":
        page = export_bytes(run, ".html", list("ABC")).decode().split('aria-label="Map"></div>')[1]
        return json.loads(page.split(">", 1)[1].split("</script>")[0])
    slides = pptx.Presentation(io.BytesIO(export_bytes(run, ".pptx", list("ABC")))).slides
    (slide,) = (each for each in slides if each.shapes.title.text == "Where the segments are")
    return [slide.part.blob, *(s.chart.part.blob for s in slide.shapes if s.has_chart)]


@pytest.mark.parametrize("suffix", [".html", ".pptx"])
def test_a_map_handed_over_is_the_same_wherever_in_its_square_a_row_is(suffix):
    """The rows of three towns move a little, and a lone farm at the edge moves far."""
    towns = np.repeat([[40.3, -100.4], [35.2, -90.4], [44.6, -110.6]], [30, 20, 10], axis=0)
    maps = []
    for seed, farm in enumerate(([31, -100.2], [29, -93.1])):
        nearby = np.random.default_rng(seed).normal(0, 0.002, towns.shape)
        run = run_on(np.r_[towns + nearby, [farm]])
        maps.append(drawn(run, suffix))
    assert maps[0] == maps[1]


def test_squares_hold_several_rows_and_most_rows():
    run = run_on(scattered("country"))
    found, whole = ClusterMap.by_place(run, 3, 500), Map.of(run.features)
    places = found.basemap.projection.project(whole.degrees)
    for cluster, dots in found.dots.items():
        for place, rows in zip(dots.places, dots.rows, strict=True):
            assert len(rows) >= 3
            assert (run.clustering.labels[rows] == cluster).all()
            assert (places[rows] // found.cell == place // found.cell).all()
    assert sum(len(rows) for dots in found.dots.values() for rows in dots.rows) > 340
    assert not ClusterMap.of(run, 3, 500).dots  # averages of neighbours, in degrees
    every = np.concatenate([dots.places for dots in ClusterMap.by_place(run, 1, 500).dots.values()])
    assert np.sort(every, axis=0) == pytest.approx(np.sort(whole.places, axis=0))
