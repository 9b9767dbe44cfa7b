"""What the analyst does, carried out in order before the page is drawn.

The browser's screen is often behind the document: a click can come before the answer to the last
one. So a widget's callback only queues an event, which says what to do to which thing.
"""

import secrets
from collections.abc import Callable
from typing import Any

import streamlit as st

from clustering_core.problems import Problem
from cutline.dashboard import state
from cutline.server import tab
from cutline.server.workspace import Control, Event


def later(
    action: Callable[..., object], *, then: str = "", any_file: bool = False, is_edit: bool = False
) -> Callable[..., None]:
    """A callback that queues `action`. It is dropped if by then another file is open."""
    workspace = tab.workspace()
    file = workspace.document.file

    # It keeps away from `session_state`, where Streamlit may end the run and lose the event.
    def queue(*given: object) -> None:
        def act() -> None:
            if any_file or state.document().file == file:
                action(*given)

        workspace.events.append(Event(act, then, is_edit))

    return queue


def carry_out() -> None:
    """Each event is one undo step."""
    workspace = tab.workspace()
    with workspace.acting:
        workspace.record()
        queued = workspace.events
        while queued:
            # A field sends its text as the click leaves it, so the edit came first.
            event = min(queued, key=lambda each: not each.is_edit)
            try:
                event.action()
                workspace.going_to = event.then or workspace.going_to
            except Problem as problem:
                state.refuse(Problem(*problem.args))
            except Exception:  # but not Streamlit ending the run, which leaves it to the next
                queued.remove(event)
                raise
            queued.remove(event)
            workspace.record()


def binding(name: str, about: object, value: object, on_change: Callable[[Any], object]) -> Any:
    """The arguments that make a widget show `value`, and give edits of it to `on_change`.

    With every click the browser sends the value of every widget, and Streamlit takes any that
    differs from the server's for an edit. So a widget's value is never changed under it: another
    value, or another thing to edit, gets a new widget, and the old one is no longer heard.
    """
    workspace = tab.workspace()
    about, control = (workspace.page, workspace.document.file, about), workspace.controls.get(name)
    if not (
        control
        and control.about == about
        and control.key in st.session_state
        and control.value == value == st.session_state[control.key]
    ):
        if control:
            st.session_state.pop(control.key, None)
        control = Control(f"{name}--{secrets.token_hex(4)}", about, value)
        st.session_state[control.key] = value
        workspace.controls[name] = control

    def edited(control: Control = control) -> None:
        new = st.session_state.get(control.key, control.value)
        if workspace.controls.get(name) is control and new != control.value:
            try:
                on_change(new)
            except Problem:
                control.value = new
                raise
            control.value = new

    # With `persist_state`, Streamlit sends the value again until the browser has it.
    return {"key": control.key, "on_change": later(edited, is_edit=True), "persist_state": "page"}
