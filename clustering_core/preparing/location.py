"""A latitude and a longitude as one location: finding the pair, and which rows have a place."""

import re
from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd

from clustering_core.arrays import Flags, Floats
from clustering_core.preparing import vocabulary as hints
from clustering_core.preparing.preparation import Column, Location, Preparation
from clustering_core.preparing.values import values_of
from clustering_core.reading import Table

NO_PLACE, AT_ZERO = "Has no coordinates", "Has the coordinates 0, 0"
SWAPPED, OFF_GLOBE = "Has latitude and longitude swapped", "Has coordinates out of range"
PLACELESS = NO_PLACE, AT_ZERO, SWAPPED, OFF_GLOBE
MOSTLY = 0.8  # of the filled rows must be on the globe for two columns to be a location
MOST_CANDIDATES = 8  # of latitudes, and of longitudes


def coordinates(table: Table, preparation: Preparation) -> Floats | None:
    """Each table row's latitude and longitude in degrees, shape (n, 2); None without a location.

    Longitudes run from -180 to 180. Both are NaN where the cells are empty, 0, 0 or out of range.
    """
    location = preparation.location
    if location is None or any(table.kinds.get(name) != "number" for name in location.columns):
        return None
    given = [_numbers(table, preparation.by_name[name]) for name in location.columns]
    degrees = np.column_stack(given)
    degrees[placeless_rows(location, *given).index] = np.nan
    degrees[degrees[:, 1] > 180, 1] -= 360
    return degrees


def placeless_rows(location: Location, latitudes: Floats, longitudes: Floats) -> "pd.Series[str]":
    """The reason for each row that is nowhere, by its position. No place is made up."""
    faults = [
        np.isnan(latitudes) | np.isnan(longitudes),
        (latitudes == 0) & (longitudes == 0),
        (np.abs(latitudes) > 90) & _on_globe(location, longitudes, latitudes),
        ~_on_globe(location, latitudes, longitudes),
    ]
    rows = np.flatnonzero(np.any(faults, axis=0))
    return pd.Series(np.select([f[rows] for f in faults], PLACELESS, ""), rows, dtype="str")


def _on_globe(location: Location, latitudes: Floats, longitudes: Floats) -> Flags:
    return (np.abs(latitudes) <= 90) & (longitudes >= -180) & (longitudes <= location.east)


def _numbers(table: Table, column: Column) -> Floats:
    return values_of(table, column.changed(treat_as="number")).numbers


def location_of(table: Table, latitude: str, longitude: str) -> Location:
    """With longitudes up to 360 if the file counts them so: none negative, and many past 180."""
    given = values_of(table, Column(name=longitude)).present
    beyond = np.count_nonzero((given > 180) & (given <= 360))
    eastward = beyond > len(given) / 50 and beyond > 10 * np.count_nonzero(given < 0)
    return Location.of(latitude=latitude, longitude=longitude, east=360 if eastward else 180)


def share_on_globe(table: Table, location: Location) -> float:
    """Of the rows that have both numbers."""
    given = [_numbers(table, Column(name=name)) for name in location.columns]
    filled = np.count_nonzero(~np.isnan(given[0]) & ~np.isnan(given[1]))
    return np.count_nonzero(_on_globe(location, *given)) / max(filled, 1)


def swapped(table: Table, location: Location) -> Location:
    other = location_of(table, location.longitude, location.latitude)
    return other.changed(unit=location.unit, balance=location.balance)


def is_swapped(table: Table, location: Location) -> bool:
    """Whether clearly more rows are on the globe with the two columns the other way round."""
    other = share_on_globe(table, swapped(table, location))
    return other >= MOSTLY and other - share_on_globe(table, location) > 0.02


def find_location(table: Table) -> Location | None:
    """The first pair that is named as one and holds degrees. Values overrule swapped names."""
    for latitude, longitude in _named_pairs(table):
        location = location_of(table, latitude, longitude)
        location = swapped(table, location) if is_swapped(table, location) else location
        if share_on_globe(table, location) >= MOSTLY:
            return location
    return None


def _named_pairs(table: Table) -> Iterator[tuple[str, str]]:
    """Names that differ only in the word for the axis, as "pickup_lat" and "pickup_lng" do."""
    numbers = [name for name, kind in table.kinds.items() if kind == "number"]
    for axes, sure in ((hints.COORDINATES, True), (hints.AXES, False)):
        found = [[(n, r) for n in numbers if (r := _rest(n, axis)) is not None] for axis in axes]
        for (first, rest), (second, other) in product(*(f[:MOST_CANDIDATES] for f in found)):
            if first == second or rest != other:
                continue
            if not sure and hints.GEOGRAPHIC.isdisjoint(rest):
                continue
            # "Lat" and "Long" can be other things, which are seldom given to so many decimals.
            if hints.SPELLED_OUT.search(hints.folded(first)) or _has_decimals(table, first):
                yield first, second


def _rest(name: str, axis: re.Pattern[str]) -> list[str] | None:
    """The name's other words and numbers, if it has one for this axis."""
    rest, found = axis.subn(" ", " ".join(hints.words_of(name)), 1)
    words = [word for word in rest.split() if word not in hints.DEGREES]
    return words + re.findall(r"\d+", name) if found else None


def _has_decimals(table: Table, name: str) -> bool:
    given = values_of(table, Column(name=name)).present
    return bool((given != np.rint(given)).any()) or len(table.kinds) <= 3


def is_named_as_longitude(name: str) -> bool:
    latitude, longitude = hints.COORDINATES
    return _rest(name, longitude) is not None and _rest(name, latitude) is None
