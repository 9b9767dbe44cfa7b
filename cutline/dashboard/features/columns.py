"""The list of columns: search it, and change roles one at a time or all at once."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import streamlit as st

from clustering_core import preparing
from clustering_core.preparing import ROLES, Block, Preparation
from clustering_core.shortening import labels
from clustering_core.wording import count, quote
from cutline.dashboard import bridge, controls, events, state, text
from cutline.document import View

MOST_LISTED = 500
MOST_ASKED = 3
_FOR_ALL = {
    "Cluster on these only": partial(Preparation.with_only, role="cluster"),
    "Cluster on these too": partial(Preparation.with_role, role="cluster"),
    "Describe only": partial(Preparation.with_role, role="describe"),
    "Ignore": partial(Preparation.with_role, role="ignore"),
}


def toolbar() -> list[str]:
    """Gives the names that the search finds: all of them when it is empty."""
    work = state.work()
    names = list(work.table.kinds)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        hint = "Part of a name, or a range such as W0 to W51"
        query = controls.search("Find columns", "find_columns", hint)
        found = preparing.find_columns(names, query)

        @events.later
        def change_all(how: str) -> None:
            sought = preparing.find_columns(names, state.view().find_columns)
            state.change(_FOR_ALL[how](state.work().preparation, sought))

        st.menu_button(
            f"Change {'these' if query else 'all'} {len(found):,}",
            list(_FOR_ALL),
            key="change-all",
            on_click=lambda: change_all(state.widget_value("change-all")),
            disabled=not found,
        )
        controls.known_label(width=190)
    return found


def blocks_in_use() -> list[Block]:
    work = state.work()
    clustered = set(work.preparation.clustered)
    return [b for b in preparing.blocks_of(work.table) if len(clustered.intersection(b.names)) > 2]


def size_or_shape(blocks: Sequence[Block]) -> None:
    for at, block in enumerate(blocks[:MOST_ASKED]):
        _ask(block, at)
    if len(blocks) > MOST_ASKED:
        with st.expander(count(len(blocks) - MOST_ASKED, "more block"), type="compact"):
            for at, block in enumerate(blocks[MOST_ASKED:], MOST_ASKED):
                _ask(block, at)


def _ask(block: Block, at: int) -> None:
    def answer(by: str) -> None:
        state.change(state.work().preparation.with_shape(block.names, by == "Shape"))
        state.edit(View, features_view="Curves", features_block=block.names)

    preparation = state.work().preparation
    first, *_, last = map(quote, labels(block.names, 20))
    words = f"{first} to {last} are {len(block.names):,} {block.noun}. Group by size or shape?"
    with text.box("info", words, f"block-{at}"):
        controls.bound(
            st.segmented_control,
            "Group by",
            key=f"block-{at}",
            about=block.names,
            value="Shape" if preparation.is_shaped(*block.names) else "Size",
            on_change=answer,
            options=["Size", "Shape"],
            required=True,
            label_visibility="collapsed",
            size="small",
        )
        if not set(preparation.clustered) <= set(block.names):
            controls.button(
                "Only these",
                lambda: state.change(state.work().preparation.with_only(block.names, "cluster")),
                key="only-block",
                about=block.names,
                help="Cluster on these alone. The other columns will describe the clusters.",
                size="small",
            )


def table(found: Sequence[str], focused: str | None) -> None:
    work = state.work()
    columns = work.preparation.by_name
    decisions = {made.column: made for made in preparing.decisions(work.table, work.preparation)}
    lines = []
    for name in found[:MOST_LISTED]:
        spread = preparing.distribution(work.table, columns[name])
        facts = [decisions[name].treatment, spread.empty and f"{spread.empty:,} empty"]
        lines.append(
            {
                "name": name,
                "role": columns[name].role,
                "reason": decisions[name].reason,
                "treatment": " · ".join(fact for fact in facts if fact),
                "counts": spread.counts,
            }
        )
    data = {"columns": lines, "roles": ROLES, "focused": focused}
    bridge.mount("columns", data, key="columns", on_event=_edit)
    if not found:
        text.line("No column matches that search.", quiet=True)
    elif len(found) > MOST_LISTED:
        text.line(f"The first {MOST_LISTED} are listed. Search to reach the rest.", quiet=True)


def _edit(event: Mapping[str, Any]) -> None:
    for edit in event["edits"]:
        state.change(state.work().preparation.with_role(edit["names"], edit["role"]))
    if "focus" in event:
        state.edit(View, features_view="Column", features_column=event["focus"])
