"""Editing the clusters by hand: a card's menu, moving lassoed rows, and saying that it was done."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from clustering_core import refining
from clustering_core.arrays import Ints
from clustering_core.cache import digest
from clustering_core.edits import EDITED, LAPSED
from clustering_core.problems import Notice, Problem
from clustering_core.run import Run
from cutline.dashboard import controls, files, names, state, text

MOST_OFFERED = 60


def is_about_edits(notice: Notice) -> bool:
    return notice.code in (EDITED, LAPSED)


def status(run: Run) -> None:
    """That the result was edited, or that its edits no longer apply. Else it takes no room."""
    with st.container():
        text.notices(filter(is_about_edits, run.clustering.notices), key="edits")


def card_menu(run: Run, cluster: int) -> None:
    """Other clusters go by number: a menu would read their names as Markdown."""
    actions: dict[str, Callable[[], object]] = {}
    for k, word in ((2, "two"), (3, "three")):
        actions[f"Split in {word}"] = partial(_make, run, partial(refining.split, run, cluster, k))
    for other in range(1, min(run.clustering.k, MOST_OFFERED) + 1):
        if other != cluster:
            merge = partial(refining.merge, run, sorted([cluster, other]))
            actions[f"Merge with cluster {other}"] = partial(_make, run, merge)
    name = names.of(run)[cluster - 1]
    actions["Cluster within this cluster"] = partial(files.cluster_within, run, cluster, name)
    key = f"cl-menu-{cluster}--{digest(run)[:8]}"
    controls.menu("Edit", actions, key=key, type="tertiary", size="small")


def move_picker(run: Run, rows: Ints) -> None:
    """For these matrix rows."""
    places, titles = run.features.rows[rows], names.numbered(run)[:MOST_OFFERED]
    controls.bound(
        partial(st.selectbox, index=None),
        "Move to",
        key="move-to",
        value=None,
        about=digest(run, places.tobytes()),
        on_change=lambda to: _make(run, partial(refining.move_places, run, places, to)),
        options=range(1, len(titles) + 1),
        format_func=lambda cluster: titles[cluster - 1],
        placeholder="Move to…",
        label_visibility="collapsed",
        width=300,
    )
    text.line("Moved rows don’t carry into the model.", quiet=True)


def _make(seen: Run, edit: Callable[[], Run]) -> None:
    """The numbers are those of the screen that was clicked, which may be behind."""
    wanted, present = edit().analysis.edits, state.run()
    if present.analysis.edits == wanted:  # a double click, or rows that are there already
        return
    if present.clustering.key != seen.clustering.key:
        raise Problem("stale_edit", "The clusters changed just before that edit. Make it again.")
    state.change(wanted)
