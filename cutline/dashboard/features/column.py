"""One column: its distribution, and how its cells become numbers."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import streamlit as st

from clustering_core import preparing
from clustering_core.preparing import TREATMENTS, Column, Features
from clustering_core.wording import count
from cutline.dashboard import controls, places, state, text
from cutline.dashboard.features import figures
from cutline.dashboard.names import of_columns
from cutline.document import View

LATITUDE = "Latitude"


def show(features: Features | None, found: Sequence[str]) -> str:
    """Gives the name of the column shown."""
    work = state.work()
    names = list(work.table.kinds)
    choice, treatment = st.columns([3, 2])
    with choice:
        name: str = controls.field(
            st.selectbox,
            "Column",
            View,
            "features_column",
            (work.preparation.clustered or names)[0],
            options=of_columns(names),
        )
    column = work.preparation.by_name[name]
    with treatment:
        _treat_as(column)
    after = preparing.transformed(features, name) if features else None
    figures.distribution(preparing.distribution(work.table, column), after)
    if column.treat_as != "number" or not places.settings(name):
        _treatment(column)
    if name in found and 1 < len(found) < len(names):
        controls.button(
            f"Use this treatment for the {count(len(found), 'column')} found",
            lambda: state.change(
                preparing.copy_treatment(work.table, state.work().preparation, name, found)
            ),
            key="copy-treatment",
            about=(name, found),
        )
    if column.role != "cluster":
        text.line("This column is not clustered on at present.", quiet=True)
    return name


def _treat_as(column: Column) -> None:
    """As a latitude too, which makes a location of a pair whose names don't tell."""
    work, name = state.work(), column.name
    location = work.preparation.location
    placed = location is not None and location.latitude == name and column.treat_as == "number"
    longitude = preparing.longitude_for(work.table, name)

    def treat(way: Any) -> None:
        if way == LATITUDE:
            places.pair(name, str(longitude))
        else:
            treated = preparing.with_treatment(work.table, state.work().preparation, name, way)
            state.change(treated.changed(location=None) if placed else treated)

    controls.bound(
        st.selectbox,
        "Treat as",
        key="treat-as",
        about=name,
        value=LATITUDE if placed else column.treat_as,
        on_change=treat,
        options=[
            *preparing.treatments_for(work.table, name),
            *[LATITUDE] * bool(placed or longitude),
        ],
        format_func=lambda way: TREATMENTS.get(way, way),
    )


def _treatment(column: Column) -> None:
    edit = partial(_field, column)
    if column.treat_as == "ordered":
        edit(
            "order",
            st.multiselect,
            "Order, lowest first",
            options=preparing.answers_of(state.work().table, column),
            help="To change it, clear the list and pick the answers in order. "
            "An answer that is not listed counts as empty.",
            select_all=False,
            wrap=True,
        )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        weight_help = "A weight of 2 counts as two columns, and 0.5 as half of one."
        edit(
            "weight", st.number_input, "Weight", step=0.5, format="%g", width=130, help=weight_help
        )
        if column.treat_as == "date":
            edit("days_before", st.date_input, "Count days before", min_value="0001-01-01",
                 max_value="9999-12-31", format="YYYY-MM-DD")  # fmt: skip
        if state.work().table.kinds[column.name] == "number":
            controls.bound(
                st.text_input,
                "Numbers that mean missing",
                key="column-missing_codes",
                about=column.name,
                value="; ".join(f"{code:.15g}" for code in column.missing_codes),
                on_change=lambda typed: state.change(
                    state.work().preparation.with_typed_codes(column.name, typed)
                ),
                placeholder="Such as -1; -999",
            )
        if column.is_amount:
            edit(
                "log",
                st.toggle,
                "Log",
                help="Evens out amounts that range over many times their size.",
            )


def _field(
    column: Column, field: str, widget: Callable[..., Any], label: str, **options: Any
) -> None:
    value = getattr(column, field)
    controls.bound(
        widget,
        label,
        key=f"column-{field}",
        about=column.name,
        value=list(value) if isinstance(value, tuple) else value,
        on_change=lambda new: state.change(
            state.work().preparation.with_columns([column.name], **{field: new})
        ),
        **options,
    )
