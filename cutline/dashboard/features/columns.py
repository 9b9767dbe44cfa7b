"""The list of columns: search it, and change roles one at a time or all at once."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import streamlit as st

from clustering_core import preparing
from clustering_core.preparing import ROLES, Block, Preparation
from clustering_core.wording import count, quote
from cutline.dashboard import bridge, controls, state, text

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
    names, preparation = list(work.table.kinds), work.preparation
    with st.container(horizontal=True, vertical_alignment="bottom"):
        query = controls.preference(
            st.text_input,
            "Find columns",
            key="find-columns",
            default="",
            type="search",
            live=True,
            placeholder="Part of a name, or a range such as W0 to W51",
        )
        found = preparing.find_columns(names, query)

        def change_all() -> None:
            state.change(
                _FOR_ALL[state.widget_value("change-all")](state.work().preparation, found)
            )

        st.menu_button(
            f"Change {'these' if query else 'all'} {len(found):,}",
            list(_FOR_ALL),
            key="change-all",
            on_click=controls.guarded(change_all),
            disabled=not found,
        )
        controls.bound(
            partial(st.selectbox, index=None),
            "Known label",
            key="known-label",
            value=preparation.known_label,
            on_change=lambda name: state.change(
                state.work().preparation.with_only([name] if name else [], "known_label")
            ),
            options=names,
            placeholder="None",
            help="An existing grouping to compare the clusters with. It is never clustered on.",
            width=190,
        )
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
        state.prefer("features-view", "Curves")
        state.prefer("features-block", block.names)

    shaped = state.work().preparation.is_shaped(*block.names)
    first, last = (quote(_short(block.names[end])) for end in (0, -1))
    with st.container(horizontal=True, vertical_alignment="center", key=f"cl-info-block-{at}"):
        text.line(
            f"{first} to {last} are {len(block.names):,} {block.noun}. Group by size or shape?"
        )
        controls.bound(
            st.segmented_control,
            "Group by",
            key=f"block-{at}",
            value="Shape" if shaped else "Size",
            on_change=answer,
            options=["Size", "Shape"],
            required=True,
            label_visibility="collapsed",
            size="small",
        )


def _short(name: str) -> str:
    return name if len(name) <= 20 else name[:19] + "…"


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
        state.prefer("features-view", "Column")
        state.prefer("features-column", event["focus"])
