"""A latitude and a longitude as one location: finding the pair, and which rows have a place."""

import re
from collections.abc import Iterable, Iterator
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from clustering_core.arrays import Flags, Floats
from clustering_core.cache import cached
from clustering_core.preparing import vocabulary as hints
from clustering_core.preparing.column_names import named_columns
from clustering_core.preparing.preparation import Column, Location, Preparation
from clustering_core.preparing.values import values_of
from clustering_core.problems import Count, Names, Notice, Problem, Remedy
from clustering_core.reading import Table
from clustering_core.wording import quote

NO_PLACE, AT_ZERO = "Has no coordinates", "Has the coordinates 0, 0"
SWAPPED, OFF_GLOBE = "Has latitude and longitude swapped", "Has coordinates out of range"
PLACELESS = NO_PLACE, AT_ZERO, SWAPPED, OFF_GLOBE
MOSTLY = 0.8  # of the filled rows must be on the globe for two columns to be a location
MOST_CANDIDATES = 8  # of latitudes, and of longitudes
ANTARCTIC = -60
NEIGHBOURHOOD = 2  # degrees beyond the range of nearly all rows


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
    return int(np.count_nonzero(_on_globe(location, *given))) / max(int(filled), 1)


def swapped(table: Table, location: Location) -> Location:
    other = location_of(table, location.longitude, location.latitude)
    return other.changed(unit=location.unit, balance=location.balance)


def is_swapped(table: Table, location: Location) -> bool:
    """Whether far more rows are on the globe with the two columns the other way round."""
    other = share_on_globe(table, swapped(table, location))
    return other >= MOSTLY and other - share_on_globe(table, location) > 0.25


@cached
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
    rest, found = axis.subn(" ", hints.spaced(name), 1)
    words = [word for word in rest.split() if word not in hints.DEGREES]
    return words + re.findall(r"\d+", name) if found else None


def _has_decimals(table: Table, name: str) -> bool:
    given = values_of(table, Column(name=name)).present
    return bool((given != np.rint(given)).any()) or len(table.kinds) <= 3


def longitude_for(table: Table, latitude: str) -> str | None:
    """The nearest column that puts the rows on the globe with this one, whatever their names."""
    numbers = [name for name, kind in table.kinds.items() if kind == "number"]
    if latitude not in numbers or not _has_decimals(table, latitude):
        return None
    at = numbers.index(latitude)
    nearest = sorted(range(len(numbers)), key=lambda other: (abs(other - at), -other))
    others = (numbers[other] for other in nearest[1 : MOST_CANDIDATES + 1])
    fitting = (
        n for n in others if share_on_globe(table, location_of(table, latitude, n)) >= MOSTLY
    )
    return next(fitting, None)


def with_location(
    table: Table, preparation: Preparation, asked: Any, alone: bool = False
) -> Preparation:
    """Clustering on the two columns named or, if true, on those found. False is none.

    Unless `alone`, other columns stay clustered on, but not those of an earlier location.
    """
    switch = str(asked).casefold()
    if switch == "false":
        return preparation.changed(location=None)
    location = preparation.location or find_location(table)
    found = location.columns if location else ()
    names = found if switch == "true" else named_columns(asked, list(table.kinds))
    if len(names) != 2:
        message = "Give two columns as the location: the latitude, then the longitude."
        raise Problem("bad_setting", message)
    _check_numbers(table, names)
    if location is None or tuple(names) != found:
        location = location_of(table, *names)
    if before := preparation.location:
        location = location.changed(unit=before.unit, balance=before.balance)
    if before := preparation.clustered_location:
        preparation = preparation.with_role(set(before.columns) - set(names), "describe")
    clustered = (preparation.with_only if alone else preparation.with_role)(names, "cluster")
    return clustered.with_columns(names, treat_as="number").changed(location=location)


def _check_numbers(table: Table, names: Iterable[str]) -> None:
    for name in names:
        if table.kinds.get(name, "number") != "number":
            message = f"{quote(name)} holds no numbers, so it is no part of a location."
            raise Problem("bad_location", f"{message} Write degrees as in 48.85 or -2.35.")


def check_location(table: Table, preparation: Preparation) -> None:
    if (location := preparation.clustered_location) is None:
        return
    _check_numbers(table, location.columns)
    if is_swapped(table, location):
        raise Problem(
            "swapped_coordinates",
            f"{quote(location.latitude)} runs past 90°, so it can't be the latitude: it and "
            f"{quote(location.longitude)} look swapped. Swap them.",
            _swapping(table, preparation, location),
        )


def _swapping(table: Table, preparation: Preparation, location: Location) -> tuple[Remedy, ...]:
    return (Remedy("Swap the columns", preparation.changed(location=swapped(table, location))),)


def location_notices(
    table: Table, preparation: Preparation, left_out: "pd.Series[str]"
) -> Iterator[Notice]:
    if (location := preparation.location) is None:
        yield from _plain_numbers(table, preparation)
        return
    if (degrees := coordinates(table, preparation)) is None:
        return
    degrees, pair = degrees[~np.isnan(degrees[:, 0])], Names(location.columns)
    swap = _swapping(table, preparation, location)
    backwards = location.columns[::-1] in _named_pairs(table)
    if backwards and (np.abs(degrees[:, 1]) > 90).any():
        template = "Took {column} as the latitude, whatever its name: the other runs past 90°."
        yield Notice("coordinates_swapped", template, column=Names(pair[:1]))
    elif backwards or _all_antarctic(degrees):
        yield Notice(
            "coordinates_swapped",
            "{columns} may be swapped: the first is taken as the latitude, "
            + ("against its name." if backwards else "which puts the rows in Antarctica."),
            "warning",
            swap,
            columns=pair,
        )
    if not preparation.clustered_location:
        return
    yield from placeless_notices(left_out)
    if rows := _swapped_strays(degrees) * (not preparation.outlier_rounds):
        yield Notice(
            "rows_look_swapped",
            "Latitude and longitude look swapped in {rows}: far from the rest, but among them "
            "the other way round.",
            "warning",
            (Remedy("Set outliers aside", preparation.changed(outlier_rounds=1)),),
            rows=Count(rows, "row"),
        )


def placeless_notices(left_out: "pd.Series[str]") -> Iterator[Notice]:
    for reason in PLACELESS:
        if rows := int((left_out == reason).sum()):
            yield Notice(
                "rows_without_place",
                "Set aside {rows} with {fault}.",
                "warning",
                rows=Count(rows, "row"),
                fault=reason.removeprefix("Has "),
            )


def _plain_numbers(table: Table, preparation: Preparation) -> Iterator[Notice]:
    location = find_location(table)
    if location and set(location.columns) <= set(preparation.clustered):
        yield Notice(
            "plain_coordinates",
            "{columns} count as two plain numbers, so distances are not those on the globe.",
            remedies=(Remedy("Use as a location", with_location(table, preparation, True)),),
            columns=Names(location.columns),
        )


def _all_antarctic(degrees: Floats) -> bool:
    """As New York is, the wrong way round."""
    if not len(degrees) or np.abs(degrees[:, 1]).max() > 90:
        return False
    return bool(np.mean(degrees[:, 0] < ANTARCTIC) > MOSTLY)


def _swapped_strays(degrees: Floats) -> int:
    """Rows outside the box around nearly all, that would be inside it the other way round."""
    if not len(degrees):
        return 0
    low, high = np.quantile(degrees, [0.1, 0.9], axis=0)
    margin = np.maximum((high - low) / 2, NEIGHBOURHOOD)

    def inside(rows: Floats, margin: Floats) -> Flags:
        return np.asarray(((rows >= low - margin) & (rows <= high + margin)).all(axis=1))

    return int(np.count_nonzero(~inside(degrees, 2 * margin) & inside(degrees[:, ::-1], margin)))
