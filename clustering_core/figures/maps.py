"""Places on an equal-area map: the projection, the outlines under the rows, and the scale bar."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from hashlib import sha256
from importlib.resources import files
from typing import Any, Self

import numpy as np

from clustering_core.arrays import Floats, Ints
from clustering_core.cache import remembered
from clustering_core.numerics import group_means
from clustering_core.numerics.globe import EARTH_RADIUS, directions, to_degrees
from clustering_core.preparing import Features, Preparation, coordinates
from clustering_core.reading import Table

WIDEST_CAP = 60  # degrees from the centre; past that, an azimuthal map bends shapes too much
MERIDIANS = (0, 150, -90)  # for the middle of a world map
EQUAL_EARTH = (0.003796, 0, 0.000893, 0, 0, 0, -0.081106, 0, 1.340264, 0)  # a polynomial
NARROWEST_OUTLINED = 0.008  # radians, or 50 km: the outlines can be a few km out
NARROWEST = 0.0001
# Grey that lets the page through, so it serves in light and dark.
LAND, COAST, BORDER = (f"rgba(128, 138, 150, {opacity})" for opacity in (0.13, 0.6, 0.35))
INK = "rgb(128, 138, 150)"


@dataclass(frozen=True)
class MapProjection:
    """Lambert's azimuthal projection about a centre, or Equal Earth about its meridian."""

    latitude: int
    longitude: int
    is_world: bool = False
    unit: str = "km"

    @classmethod
    def fitting(cls, degrees: Floats, unit: str = "km") -> Self:
        """The centre is in whole degrees, so it tells no row's position."""
        vectors = directions(degrees)
        middle = vectors.min(axis=0) + vectors.max(axis=0)
        latitude, longitude = np.round(to_degrees(middle[None])[0]).astype(int).tolist()
        nearness = vectors @ directions(np.array([[latitude, longitude]]))[0]
        reach = np.degrees(np.arccos(np.clip(nearness.min(), -1, 1)))
        if reach > WIDEST_CAP:
            # Greenwich is the familiar middle, so another must bring the rows clearly closer.
            spans = [np.ptp(_wrapped(degrees[:, 1] - at)) + 60 * bool(at) for at in MERIDIANS]
            return cls(0, MERIDIANS[np.argmin(spans)], True, unit)
        if 90 - abs(latitude) < reach / 2:
            return cls(90 if latitude > 0 else -90, 0, False, unit)
        return cls(latitude, longitude, False, unit)

    @property
    def radius(self) -> float:
        return EARTH_RADIUS[self.unit]

    def length(self, length: float) -> str:
        return f"{length:,g} {self.unit.removesuffix('s' * (length == 1))}"

    def project(self, degrees: Floats) -> Floats:
        """From latitudes and longitudes to lengths across and up, both of shape (n, 2)."""
        if self.is_world:
            return self._equal_earth(degrees[:, 0], _wrapped(degrees[:, 1] - self.longitude))
        north, east, up = directions(degrees, (self.latitude, self.longitude)).T
        stretch = self.radius * np.sqrt(2 / np.maximum(1 + up, 1e-12))
        return np.column_stack([east * stretch, north * stretch])

    def _equal_earth(self, latitudes: Floats, eastings: Floats) -> Floats:
        angle = np.arcsin(np.sqrt(0.75) * np.sin(np.radians(latitudes)))
        slope = np.polyval(np.polyder(EQUAL_EARTH), angle)
        across = np.radians(eastings) * np.cos(angle) / (np.sqrt(0.75) * slope)
        return np.asarray(self.radius * np.c_[across, np.polyval(EQUAL_EARTH, angle)])

    def outlines(self, layer: str) -> Iterator[Floats]:
        """The rings of "land", to be filled by the even-odd rule, or the lines of "states"."""
        if self.is_world and layer == "states":  # with the rim of the map
            up = np.linspace(-90, 90, 61)
            yield self._equal_earth(
                np.r_[up, -up, -90], np.repeat([-180.0, 180, -180], [61, 61, 1])
            )
        for line in _outlines(layer):
            if not self.is_world:
                # The far side is left out: a ring round the antipode would turn inside out.
                if np.hypot(*(drawn := self.project(line)).T).min() < 1.4 * self.radius:
                    yield drawn
                continue
            north, east = line[:, 0], _wrapped(line[:, 1] - self.longitude)
            if layer == "land" and np.ptp(np.unwrap(east, period=360)) > 359:
                north, east = _closed_at_pole(north, east)
            else:
                east = np.unwrap(east, period=360)
            for turn in (-360, 0, 360):  # what crosses the map's edge comes back at the other
                if (np.abs(east + turn) < 180).any():
                    yield self._equal_earth(north, np.clip(east + turn, -180, 180))

    @property
    def description(self) -> str:
        if self.is_world:
            return "An equal-area map, whose scale bar holds at 40° north and south."
        north = f"{abs(self.latitude)}°{'NS'[self.latitude < 0]}"
        east = f"{abs(self.longitude)}°{'EW'[self.longitude < 0]}"
        centre = "the pole" if abs(self.latitude) == 90 else f"{north}, {east}"
        return f"An equal-area map around {centre}."


def _wrapped(longitudes: Floats) -> Floats:
    return (longitudes + 180) % 360 - 180


def _closed_at_pole(north: Floats, east: Floats) -> tuple[Floats, Floats]:
    """Antarctica's coast from one edge of the map to the other, and back by the pole."""
    start = np.abs(east - np.roll(east, 1)).argmax()
    north, east = np.roll(north, -start), np.unwrap(np.roll(east, -start), period=360)
    down, up = np.linspace(north[-1], -90, 20), np.linspace(-90, north[0], 20)
    edge = np.full(20, 180 * np.sign(east[-1]))
    return np.r_[north, down, up], np.r_[east, edge, -edge]


@cache
def _outlines(layer: str) -> list[Floats]:
    """`data/make_outlines.py` writes them."""
    with (files(__package__) / "outlines.npz").open("rb") as file, np.load(file) as stored:
        degrees = stored[layer].cumsum(axis=1, dtype=np.int16)[::-1].T / 100
        return np.split(degrees, stored[f"{layer}_sizes"].cumsum()[:-1])


@dataclass(frozen=True)
class Basemap:
    """What lies under the rows. The part in view is a rectangle in the projection's unit."""

    projection: MapProjection
    low: tuple[float, float]
    high: tuple[float, float]
    is_outlined: bool

    @classmethod
    def around(cls, projection: MapProjection, places: Floats, margin: float = 0) -> Self:
        low, high = np.nanmin(places, axis=0), np.nanmax(places, axis=0)
        margin = max(margin, 0.05 * (high - low).max(), NARROWEST * projection.radius)
        outlined = (high - low).max() + 2 * margin >= NARROWEST_OUTLINED * projection.radius
        low, high = (low - margin).tolist(), (high + margin).tolist()
        return cls(projection, tuple(low), tuple(high), bool(outlined))

    @property
    def span(self) -> float:
        return float(np.subtract(self.high, self.low).max())

    def widened(self, shape: float) -> Self:
        """With more in view, so as to be `shape` times as wide as high."""
        sides = np.subtract(self.high, self.low)
        more = (np.maximum(sides, sides[::-1] * [shape, 1 / shape]) - sides) / 2
        low, high = (self.low - more).tolist(), (self.high + more).tolist()
        return replace(self, low=tuple(low), high=tuple(high))

    @property
    def caption(self) -> str:
        source = "Outlines: Natural Earth." if self.is_outlined else "Too small for outlines."
        return f"{self.projection.description} {source}"

    @property
    def scale_bar(self) -> tuple[float, str]:
        """A round length, and its label."""
        length = round_length(self.span / 5)
        return length, self.projection.length(length)

    def outlines(self, layer: str, pixels: int) -> list[Floats]:
        """With the detail that shows at so many pixels, and ever less of it out of view."""
        key = "outlines", self, layer, pixels
        return remembered(key, lambda: [*self._thinned(layer, pixels)]) if self.is_outlined else []

    def _thinned(self, layer: str, pixels: int) -> Iterator[Floats]:
        fewest = 4 if layer == "land" else 2
        for line in self.projection.outlines(layer):
            beyond = np.abs(line - np.clip(line, self.low, self.high)).max(axis=1) / self.span
            if beyond.min() < 2:
                coarse = self.span / min(pixels, 300) * 2 ** np.floor(np.log2(1 + 5 * beyond))
                steps = np.where(beyond < 0.1, self.span / pixels, coarse)
                kept = np.r_[True, np.diff(line // steps[:, None], axis=0).any(axis=1)]
                kept[-1] = True
                if np.count_nonzero(kept) >= fewest:
                    yield line[kept]

    def framed(self, layer: str, pixels: int) -> list[Floats]:
        """The outlines in shares of the view. What is outside is pressed against its sides."""
        sides, lines = np.subtract(self.high, self.low), []
        for line in self.outlines(layer, pixels):
            shares = np.clip((line - self.low) / sides, 0, 1)
            inside = ((shares > 0) & (shares < 1)).all(axis=1)
            if layer == "land" and np.ptp(shares, axis=0).all():
                lines.append(shares)
            elif inside.any():
                first, last = np.flatnonzero(inside)[[0, -1]]
                lines.append(shares[max(first - 1, 0) : last + 2])
        return lines

    def layout(self, pixels: int, scale_bar: bool = True) -> dict[str, Any]:
        """For Plotly: bare axes of one scale, and the outlines as shapes under the traces."""
        x, y = (
            {"visible": False, "autorangeoptions": {"minallowed": low, "maxallowed": high}}
            for low, high in zip(self.low, self.high, strict=True)
        )
        below = {"type": "path", "layer": "below", "xref": "x", "yref": "y"}
        styles: dict[str, dict[str, Any]] = {
            "land": {"fillcolor": LAND, "line": {"color": COAST, "width": 0.6}},
            "states": {"line": {"color": BORDER, "width": 0.6}},
        }
        shapes = [
            below | style | {"path": path}
            for layer, style in styles.items()
            if (path := self._path(layer, pixels))
        ]
        return {
            "xaxis": x,
            "yaxis": y | {"scaleanchor": "x"},
            "shapes": shapes + [self._bar()] * scale_bar,
        }

    def _path(self, layer: str, pixels: int) -> str:
        decimals = max(0, int(np.ceil(np.log10(3 * pixels / self.span))))
        point, end = f"{{:.{decimals}f}},{{:.{decimals}f}}", "Z" * (layer == "land")
        return "".join(
            "M" + "L".join(point.format(*at) for at in line.tolist()) + end
            for line in self.outlines(layer, pixels)
        )

    def _bar(self) -> dict[str, Any]:
        length, words = self.scale_bar
        label = {"text": words, "textposition": "start", "xanchor": "left", "padding": 1}
        return {
            "type": "line",
            **{"xref": "x", "x0": self.low[0], "x1": self.low[0] + length},
            **{"yref": "paper", "y0": 0.01, "y1": 0.01},
            "line": {"color": INK, "width": 2},
            "label": label | {"yanchor": "bottom", "font": {"size": 11}},
        }


def round_length(most: float) -> float:
    """The longest of 1, 2, 5, 10, 20... that fits."""
    power = 10.0 ** np.floor(np.log10(most))
    return float(max(step * power for step in (1, 2, 5) if step == 1 or step * power <= most))


@dataclass(frozen=True, eq=False)
class Map:
    """Rows on a map. Arrays are (rows, 2), and NaN for a row with no place."""

    key: str  # of the places alone, so that a zoom outlasts other changes
    projection: MapProjection
    degrees: Floats
    places: Floats

    @classmethod
    def of(cls, features: Features) -> "Map | None":
        """None unless some row has a place."""
        given = features.table, features.preparation, features.rows
        return remembered(("map", features), lambda: cls.of_rows(*given))

    @classmethod
    def of_rows(cls, table: Table, preparation: Preparation, rows: Ints) -> Self | None:
        location, degrees = preparation.location, coordinates(table, preparation)
        if location is None or degrees is None or np.isnan(degrees := degrees[rows]).all():
            return None
        projection = MapProjection.fitting(degrees[~np.isnan(degrees[:, 0])], location.unit)
        key = sha256(degrees.tobytes() + location.unit.encode()).hexdigest()
        return cls(key, projection, degrees, projection.project(degrees))

    @cached_property
    def basemap(self) -> Basemap:
        return Basemap.around(self.projection, self.places)

    def centres(self, labels: Ints, weights: Floats | None = None) -> Floats:
        """Of clusters 1 to k, found on the globe: a cluster may lie across the map's edge."""
        groups = np.where(np.isnan(self.degrees[:, 0]), 0, labels)
        vectors = np.nan_to_num(directions(self.degrees))
        means = group_means(vectors, groups, labels.max() + 1, weights)[1:]
        placed = np.bincount(groups, minlength=len(means) + 1)[1:, None]
        return np.where(placed, self.projection.project(to_degrees(means)), np.nan)
