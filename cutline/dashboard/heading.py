"""The top row of every page: its title, the open file, undo, redo and "Forget my data"."""

from html import escape

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from clustering_core.wording import count
from cutline.dashboard import state, text
from cutline.server import workspaces


def row() -> DeltaGenerator:
    return st.container(horizontal=True, gap="xsmall", wrap=False, key="cl-top")


def show(title: str) -> None:
    st.html(f'<header class="cl-heading"><h1>{title}</h1>{_file()}</header>')
    if state.current_work():
        for label, by in (("Undo", -1), ("Redo", 1)):
            st.button(
                label,
                key=label.lower(),
                on_click=state.step_through_history,
                args=(by,),
                disabled=not state.history().can_move(by),
                icon=f":material/{label.lower()}:",
                size="small",
            )
    if state.holds_data():
        with st.popover("Forget my data", size="small"):
            text.line(
                "Your file is held in the server’s memory until you have left it alone for "
                f"{workspaces.IDLE_TIME}. Removing it now also removes your settings, names "
                "and pins, here and in duplicates of this tab. Links that you created stay "
                "until you revoke them."
            )
            st.button("Forget it now", key="forget", on_click=state.forget, type="primary")


def _file() -> str:
    if (work := state.current_work()) is None:
        return ""
    facts = [
        count(len(work.table.frame), "row"),
        f"clustering on {count(len(work.preparation.clustered), 'column')}",
    ]
    return f"<p><b>{escape(work.source.name)}</b> · {' · '.join(facts)}</p>"
