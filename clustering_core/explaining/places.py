"""Where each cluster is on the globe: its centre, its spread, and the words for that."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from clustering_core.algorithms import KMeans
from clustering_core.arrays import Floats, Ints
from clustering_core.cache import cached
from clustering_core.explaining.rows import MOST_DESCRIBED
from clustering_core.explaining.variables import FEWEST, Variable, in_degrees
from clustering_core.numerics import distances_to_own, globe, group_sums
from clustering_core.preparing import coordinates, spaced
from clustering_core.run import Run
from clustering_core.shortening import clipped

COMPASS = "north north-east east south-east south south-west west north-west"
CENTRAL, INNERMOST = 0.35, 0.25  # of the way from the middle to the edge
WIDEST, POLAR = 0.4, 70  # the spread in radians, and the latitude, up to which a compass helps
COMPACT = 0.75  # of the overall spread: beside other columns, a wider cluster is nowhere special
MOSTLY, NEARLY_ALL = 2 / 3, 0.9
LONGEST_AREA = 24
_AREA = re.compile(
    r"(?:(?<!e)state|(?<![ai])city|town|country|county|region|province|district|borough|suburb"
    r"|neighbou?rhood|prefecture|municipality|stadt|\bort|land|ville|pays|ciudad|estado|pais"
    r"|provincia|citta|cidade|город|都道府県|城市)(?: name| code)?$"
)


@dataclass(frozen=True, eq=False)
class Regions:
    """By label, so the noise comes first. NaN where no row has a place."""

    centres: Floats  # (k + 1, 2): latitudes and longitudes
    spreads: Floats  # the mean distance from the centre, in the location's unit
    places: Ints  # how many different ones stand behind each, counted up to `FEWEST`
    middle: Floats  # (2,): the centre of all rows
    distances: Floats  # from each matrix row to its own centre


@cached
def regions(run: Run) -> Regions | None:
    """None without a location. A centre is the rows' mean direction, and never one row's place."""
    preparation, points, clustering = run.features.preparation, run.features.points, run.clustering
    degrees = coordinates(run.table, preparation)
    if degrees is None or preparation.location is None:
        return None
    known = np.flatnonzero(~np.isnan(degrees[run.features.rows, 0]))
    vectors, labels = globe.directions(degrees[run.features.rows[known]]), clustering.labels[known]
    weights = np.ones(len(known)) if points.weights is None else points.weights[known]
    groups = clustering.k + 1
    sums, sizes = group_sums(vectors, labels, groups, weights), np.bincount(labels, weights, groups)
    sizes = np.where(sizes > 0, sizes, np.nan)
    centres = np.where(np.isnan(sizes)[:, None], np.nan, globe.to_degrees(sums))
    sphere, fitted = run.features.fitted.sphere, isinstance(run.analysis.algorithm, KMeans)
    if sphere and points.radius and fitted and clustering.centres is not None:
        centres[1:] = sphere.degrees(clustering.centres)  # in a large table, those of a sample
    chords = distances_to_own(vectors, globe.directions(centres), labels)
    distances = np.full(len(points), np.nan)
    distances[known] = globe.arcs(chords, 1.0) * globe.EARTH_RADIUS[preparation.location.unit]
    spreads = np.bincount(labels, distances[known] * weights, groups) / sizes
    middle = globe.to_degrees(sums.sum(axis=0, keepdims=True))[0]
    return Regions(centres, spreads, _different(vectors, labels, groups), middle, distances)


def _different(vectors: Floats, labels: Ints, groups: int) -> Ints:
    counts, marks = np.zeros(groups, int), vectors[:, 0] + 1j * np.arctan2(*vectors.T[1:])
    for _ in range(FEWEST):
        one = np.full(groups, np.nan, complex)
        one[labels] = marks
        counts += ~np.isnan(one)
        others = marks != one[labels]
        labels, marks = labels[others], marks[others]
    return counts


def spread_variable(run: Run) -> dict[Variable, Floats]:
    """Each row's distance to its centre, where the location was clustered on."""
    location, found = run.features.preparation.clustered_location, regions(run)
    if location is None or found is None:
        return {}
    words = {"name": "Distance to centre", "short": "distance to centre", "unit": location.unit}
    weights = run.features.points.weights
    variable = Variable.of(found.distances, weights, kind="number", clustered=False, **words)
    return {variable: found.distances}


def whereabouts(run: Run) -> dict[int, str]:
    """By cluster, for those that a location made: such as "TX" or "north-east"."""
    preparation, found = run.features.preparation, regions(run)
    if (location := preparation.clustered_location) is None or found is None:
        return {}
    degrees, weights = coordinates(run.table, preparation), run.features.points.weights
    assert degrees is not None
    middle = (float(found.middle[0]), float(found.middle[1]))
    rows = globe.directions(degrees[run.features.rows], middle)
    reach = np.average(np.arccos(rows[:, 2].clip(-1, 1)), weights=weights)
    widest = COMPACT * reach * globe.EARTH_RADIUS[location.unit]
    clusters = [
        cluster
        for cluster in range(1, min(run.clustering.k, MOST_DESCRIBED) + 1)
        if preparation.distance_unit or found.spreads[cluster] < widest
    ]
    areas = _areas(run)
    names = {c: area.name for c in clusters if (area := areas.get(c)) and area.share >= MOSTLY}
    offsets = _offsets(found, degrees[run.features.rows], weights)
    alike = defaultdict(list)
    for cluster in (cluster for cluster in clusters if cluster not in names):
        if reach < WIDEST and abs(middle[0]) < POLAR:
            alike[_direction(offsets[cluster], offsets[clusters])].append(cluster)
        elif found.places[cluster] >= FEWEST:
            alike[_around(*found.centres[cluster])].append(cluster)
    for words, twins in alike.items():
        twins.sort(key=lambda cluster: np.hypot(*offsets[cluster]))
        for cluster in twins:
            if len(twins) > 1 and cluster in areas:
                names[cluster] = f"{words} ({areas[cluster].first})"
            else:
                far = len(twins) > 1 and cluster == twins[-1] and words in COMPASS.split()
                names[cluster] = "far " * far + words
    return names


def _offsets(found: Regions, rows: Floats, weights: Floats | None) -> Floats:
    """How far north and east each centre is, in halves of the area that the rows cover.

    Rows may crowd one side, so it is counted from a little nearer the middle of that area.
    """

    def flat(degrees: Floats) -> Floats:
        moved = (degrees - found.middle + 180) % 360 - 180
        return np.asarray(moved * (1, np.cos(np.radians(found.middle[0]))))

    low, high = np.quantile(flat(rows), [0.02, 0.98], 0, weights=weights, method="inverted_cdf")
    # A long country has a north and a south too, though they lie closer than its ends.
    halves = np.maximum(high - low, max((high - low).max() / 2.5, 1e-12)) / 2
    return np.asarray((flat(found.centres) - (low + high) / 6) / halves)


def _direction(offset: Floats, others: Floats) -> str:
    """Near the middle, a cluster is central if another lies beyond it, or if it is innermost."""
    north, east = offset
    beyond = (others @ offset > 1.5 * offset @ offset).any()
    if np.hypot(north, east) < (CENTRAL if beyond else INNERMOST * (len(others) > 2)):
        return "central"
    return COMPASS.split()[round(math.degrees(math.atan2(east, north)) / 45) % 8]


def _around(latitude: float, longitude: float) -> str:
    if abs(latitude) > 85:
        return f"around the {'North' if latitude > 0 else 'South'} Pole"
    return f"around {in_degrees(latitude, 'latitude', 0)} {in_degrees(longitude, 'longitude', 0)}"


@dataclass(frozen=True)
class _Area:
    """The one or two states, cities or such that a cluster has most of."""

    first: str
    name: str
    share: float  # of the cluster's rows


def _areas(run: Run) -> dict[int, _Area]:
    """From whichever column says most, each time. Of equals, the one with the most areas."""
    preparation, table = run.features.preparation, run.table
    columns = [
        run.features.column(column.name)
        for column in preparation.columns
        if column.role != "ignore"
        and table.kinds.get(column.name) == "text"
        and _AREA.search(spaced(column.name))
    ]
    best: dict[int, _Area] = {}
    for cells in sorted(columns, key=lambda cells: -cells.nunique()):
        for cluster, area in _commonest(run, cells):
            if cluster not in best or area.share > 1.1 * best[cluster].share:
                best[cluster] = area
    return best


def _commonest(run: Run, cells: "pd.Series[str]") -> Iterator[tuple[int, _Area]]:
    """An area names only the cluster that has most of it, and only with several rows there."""
    points, labels = run.features.points, run.clustering.labels
    weights = 1.0 if points.weights is None else points.weights
    rows = pd.DataFrame({"cluster": labels, "area": cells, "weight": weights})
    pairs = rows.groupby(["cluster", "area"])["weight"].agg(["size", "sum"])
    owned = pairs["sum"] > pairs["sum"].groupby("area").transform("sum") / 2
    sizes = pairs.loc[owned & (pairs["size"] >= FEWEST), "sum"].round(9)
    top = sizes.sort_values(ascending=False, kind="stable").groupby("cluster").head(2).reset_index()
    totals = points.sizes(labels)
    for _, own in top[top["cluster"].between(1, MOST_DESCRIBED)].groupby("cluster"):
        cluster = int(own["cluster"].iloc[0])
        names = [clipped(" ".join(area.split()), LONGEST_AREA) for area in own["area"]]
        shares = own["sum"].cumsum().to_numpy() / totals[cluster]
        used = 1 if shares[0] >= max(MOSTLY, 0.75 * shares[-1]) else len(names)
        share = float(shares[used - 1])
        name = "mostly " * (share < NEARLY_ALL) + " and ".join(names[:used])
        yield cluster, _Area(names[0], name, share)
