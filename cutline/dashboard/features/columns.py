"""The list of columns: search it, and change roles one at a time or all at once."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import streamlit as st

from clustering_core import preparing
from clustering_core.cache import cached
from clustering_core.preparing import ROLES, Block, Preparation, Question
from clustering_core.reading import Table
from clustering_core.shortening import labels
from clustering_core.wording import count, quote
from cutline.dashboard import bridge, controls, state, text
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
    with st.container(horizontal=True, vertical_alignment="bottom"):
        hint = "Part of a name, or a range such as W0 to W51"
        query = controls.search("Find columns", "find_columns", hint)
        found = _sought(query)
        controls.menu(
            f"Change {'these' if query else 'all'} {len(found):,}",
            {how: partial(_change_all, how) for how in _FOR_ALL},
            key="change-all",
            disabled=not found,
        )
        controls.known_label(width=190)
    return found


def _change_all(how: str) -> None:
    sought, preparation = _sought(state.view().find_columns), state.work().preparation
    # Clearing the list to pick columns afresh must not drop the weight.
    others = [name for name in sought if name != preparation.weights]
    state.change(_FOR_ALL[how](preparation, others or sought))


def _sought(query: str) -> list[str]:
    """By name, or by the words of a survey's question."""
    table = state.work().table
    found, words = set(preparing.find_columns(list(table.kinds), query)), query.strip().casefold()
    for question in preparing.questions_of(table):
        found.update(question.names if words in question.title.casefold() else ())
    return [n for n in table.kinds if n in found or words in table.codebook.text(n).casefold()]


def blocks_in_use() -> list[Block]:
    work = state.work()
    clustered = set(work.preparation.clustered)
    return [b for b in preparing.blocks_of(work.table) if len(clustered.intersection(b.names)) > 2]


def size_or_shape(blocks: Sequence[Block]) -> None:
    asked = {question.names for question in preparing.questions_of(state.work().table)}
    _response_styles([block for block in blocks if block.names in asked])
    blocks = [block for block in blocks if block.names not in asked]
    for at, block in enumerate(blocks[:MOST_ASKED]):
        _ask(block, at)
    if len(blocks) > MOST_ASKED:
        with st.expander(count(len(blocks) - MOST_ASKED, "more block"), type="compact"):
            for at, block in enumerate(blocks[MOST_ASKED:], MOST_ASKED):
                _ask(block, at)


def _response_styles(batteries: Sequence[Block]) -> None:
    def remove(chosen: bool) -> None:
        preparation = state.work().preparation
        for battery in batteries:
            preparation = preparation.with_shape(battery.names, chosen)
        state.change(preparation)

    if not batteries:
        return
    preparation, about = state.work().preparation, Preparation.model_fields["no_straight_liners"]
    with st.container(horizontal=True):
        controls.bound(
            st.toggle,
            "Remove response style",
            key="response-style",
            about=[battery.names for battery in batteries],
            value=preparation.is_shaped(*(name for each in batteries for name in each.names)),
            on_change=remove,
            help="Some people rate everything high, or keep to the middle. With this, a rating "
            "counts by how it stands among the person's own.",
        )
        controls.bound(
            st.toggle,
            str(about.title),
            key="straight-liners",
            value=preparation.no_straight_liners,
            on_change=lambda chosen: state.change(
                state.work().preparation.changed(no_straight_liners=chosen)
            ),
            help=about.description,
        )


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
    # A search lists the columns that it finds, whatever question they belong to.
    questions = preparing.questions_of(work.table) if len(found) == len(columns) else ()
    asked = {name for question in questions for name in question.names}
    alone = [name for name in found if name not in asked]
    listed, lines = asked.union(alone[:MOST_LISTED]), {}
    for name in filter(listed.__contains__, found):
        spread = preparing.distribution(work.table, columns[name])
        facts = [decisions[name].treatment, spread.empty and f"{spread.empty:,} empty"]
        lines[name] = {
            "name": name,
            "text": work.table.codebook.entry(name).text,
            "role": columns[name].role,
            "reason": decisions[name].reason,
            "treatment": " · ".join(fact for fact in facts if fact),
            "counts": spread.counts,
        }
    data = {
        "columns": list(lines.values()),
        "questions": [_question(work.table, question) for question in questions],
        "roles": ROLES,
        "focused": focused,
    }
    bridge.mount("columns", data, key="columns", on_event=_edit)
    if not found:
        text.line("No column matches that search.", quiet=True)
    elif len(alone) > MOST_LISTED:
        text.line(f"The first {MOST_LISTED} are listed. Search to reach the rest.", quiet=True)


@cached
def _question(table: Table, question: Question) -> dict[str, Any]:
    first = table.codebook.entry(question.names[0]).text
    base = int(table.frame[list(question.names)].notna().any(axis=1).sum())
    return {
        "title": question.title,
        "names": question.names,
        "size": f"{len(question.names):,} {question.noun}" + (f": {first}, …" if first else ""),
        "base": f"Answered by {base:,}",
        "choosable": question.kind != "grid",
    }


def _edit(event: Mapping[str, Any]) -> None:
    for edit in event["edits"]:
        state.change(state.work().preparation.with_role(edit["names"], edit["role"]))
    table = state.work().table
    for question in preparing.questions_of(table):
        if question.names[0] == event.get("question"):
            state.change(preparing.with_question(table, state.work().preparation, question))
    if "focus" in event:
        state.edit(View, features_view="Column", features_column=event["focus"])
