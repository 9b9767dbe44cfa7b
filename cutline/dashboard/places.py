"""What a file with a location asks: whether to group by where, by what or by both."""

from collections.abc import Callable
from functools import partial
from typing import get_args

import streamlit as st

from clustering_core.numerics.globe import EARTH_RADIUS
from clustering_core.preparing import (
    GroupBy,
    Location,
    Preparation,
    find_location,
    grouped_by,
    questions_of,
    swapped,
    with_grouping,
    with_location,
)
from clustering_core.problems import Names
from cutline.dashboard import controls, state, text
from cutline.dashboard.names import of_columns


def question(unless_survey: bool = False) -> None:
    """Only where there is a choice. A survey's coordinates are seldom what it is about."""
    work = state.work()
    location, by = work.preparation.location, grouped_by(work.table, work.preparation)
    if not (location and by) or (unless_survey and by == "what" and questions_of(work.table)):
        return
    with text.box("info", f"{Names(location.columns)} are a location. Group by:", "location"):
        controls.bound(
            st.segmented_control,
            "Group by",
            key="group-by-location",
            about=location.columns,
            value=by,
            on_change=lambda new: _change(partial(with_grouping, state.work().table, by=new)),
            options=get_args(GroupBy),
            format_func=str.capitalize,
            required=True,
            label_visibility="collapsed",
            size="small",
        )
        if by == "both":
            _balance(location)


def _balance(location: Location) -> None:
    percents = sorted({*range(10, 100, 10), share := round(100 * location.balance, 9)})
    controls.bound(
        st.select_slider,
        "Balance",
        key="location-balance",
        value=share,
        on_change=lambda new: _edit(balance=new / 100),
        options=percents,
        format_func=lambda percent: f"{percent:g}% where",
        label_visibility="collapsed",
        width=170,
    )


def settings(name: str) -> bool:
    """In the panel of a coordinate's column. Gives whether it is part of the location."""
    work = state.work()
    location = work.preparation.location
    if location is None and (found := find_location(work.table)) and name in found.columns:
        use = partial(_change, lambda preparation: preparation.changed(location=found))
        controls.button("Use as a location", use, key="use-location")
    if location is None or name not in location.columns:
        return False
    with st.container(horizontal=True, vertical_alignment="bottom"):
        numbers = [n for n, kind in work.table.kinds.items() if kind == "number"]
        controls.bound(
            st.selectbox,
            "Longitude",
            key="longitude",
            value=location.longitude,
            on_change=partial(pair, location.latitude),
            options=[n for n in numbers if n != location.latitude],
            format_func=of_columns(numbers).get,
            width=160,
        )
        unit()
        other = work.preparation.changed(location=swapped(work.table, location))
        controls.button("Swap the two", state.changing_to(other), key="swap-location")
        plain = work.preparation.changed(location=None)
        controls.button("Not a location", state.changing_to(plain), key="no-location")
    return True


def pair(latitude: str, longitude: str) -> None:
    _change(lambda before: with_location(state.work().table, before, [latitude, longitude]))


def unit() -> None:
    if location := state.work().preparation.location:
        controls.bound(
            st.segmented_control,
            str(Location.model_fields["unit"].title),
            key="distance-unit",
            value=location.unit,
            on_change=_convert,
            options=list(EARTH_RADIUS),
            required=True,
        )


def _convert(unit: str) -> None:
    """A radius that was typed in keeps its length."""
    work = state.work()
    if before := work.preparation.distance_unit:
        state.change(work.algorithm.rescaled(EARTH_RADIUS[unit] / EARTH_RADIUS[before]))
    _edit(unit=unit)


def _edit(**values: object) -> None:
    _change(lambda p: p.changed(location=p.location and p.location.changed(**values)))


def _change(edit: Callable[[Preparation], Preparation]) -> None:
    state.change(edit(state.work().preparation))
