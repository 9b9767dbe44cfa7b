"""The top row of every page: its title, the open file, undo, redo and "Forget my data"."""

from functools import partial
from html import escape

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from clustering_core.wording import count, shortened
from cutline.dashboard import controls, state, text
from cutline.server import capacity, tab, workspaces


def row() -> DeltaGenerator:
    return st.container(horizontal=True, gap="xsmall", wrap=False, key="cl-top")


def show(title: str) -> None:
    st.html(f'<header class="cl-heading"><h1>{title}</h1>{_file()}</header>')
    workspace = tab.workspace()
    if workspace.history.steps:
        for label, by in (("Undo", -1), ("Redo", 1)):
            controls.button(
                label,
                partial(state.move, by),
                key=label.lower(),
                any_file=True,
                disabled=not state.can_move(by),
                icon=f":material/{label.lower()}:",
                size="small",
            )
    if workspace.history.steps or workspace.attempt:
        with st.popover("Forget my data", size="small"):
            kept = f", and in this browser for {count(capacity.KEEP_DAYS, 'day')}"
            text.line(
                "Your files are held in the server’s memory until you have left them alone for "
                f"{workspaces.IDLE_TIME}{kept * bool(capacity.KEEP_DAYS)}. Forgetting removes all "
                "your files, settings, names and pins, in every tab of this browser, and can’t be "
                "undone. Links that you created stay until you revoke them."
            )
            st.button("Forget it now", key="forget", on_click=state.forget, type="primary")


def _file() -> str:
    if (work := state.current_work()) is None:
        return ""
    place = ["location"] * bool(work.preparation.clustered_location)
    others = len(work.preparation.clustered) - 2 * len(place)
    basis = " and ".join(place + [count(others, "column")] * bool(others or not place))
    facts = [count(len(work.table.frame), "row"), f"clustering on {basis}"]
    if name := work.preparation.weights:
        facts.append(f"weighted by {escape(shortened(name, 24))}")
    return f"<p><b>{escape(work.source.name)}</b> · {' · '.join(facts)}</p>"
