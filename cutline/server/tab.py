"""Ties a browser tab to its workspace, through refreshes and dropped connections.

Only this module and the dashboard's `state`, `files` and `events` touch `session_state` and
`query_params`.
"""

import time
from importlib.resources import files
from pathlib import Path
from typing import cast

import streamlit as st

from clustering_core.cache import digest
from cutline.server import capacity, sessions, workspaces
from cutline.server.workspace import Workspace

_SCRIPT = (Path(__file__).parents[1] / "dashboard" / "components" / "tab.js").read_text("utf-8")
_SCRIPT += files("clustering_core.exporting").joinpath("templates/copy.js").read_text("utf-8")
_WORKSPACE, _ASKING = "cutline", "cl-tab"


def workspace() -> Workspace:
    if _WORKSPACE not in st.session_state:
        st.session_state[_WORKSPACE] = Workspace()
    return cast(Workspace, st.session_state[_WORKSPACE])


def connect() -> bool:
    """False while a new session waits to hear which workspace its tab had before."""
    mine = workspace()
    if not mine.session_id:
        if st.context.url:  # AppTest has no browser to ask
            ask = st.components.v2.component("cutline_tab", js=_SCRIPT)
            data = {"token": mine.token, "person": person(), "asked": time.time()}
            ask(data=data, key=_ASKING, on_answer_change=_take_over)
            return False
        mine.session_id = sessions.current_id()
    if mine.wiped:
        sessions.drop_everything()
        st.session_state[_WORKSPACE], mine.wiped = mine, False
    workspaces.touch(mine)
    return True


def person() -> str:
    """Tells the browser whose work is whose."""
    return digest(st.user.get("iss"), st.user.get("sub"))[:32]


def new_in_address(name: str) -> str | None:
    """The value of `?name=`, once: a refresh or the back button doesn't open it over the work."""
    mine, value = workspace(), st.query_params.get(name)
    if not value or (name, value) in mine.followed:
        return None
    mine.followed |= {(name, value)}
    return value


def take_from_address(name: str) -> str | None:
    """The same, for a value that must not stay in the address bar."""
    value = new_in_address(name)
    st.query_params.pop(name, None)
    return value


def _take_over() -> None:
    mine, answer = workspace(), st.session_state[_ASKING].get("answer")
    if mine.session_id or not answer:
        return
    # Streamlit can end a run at any use of `session_state`. Past here, that would lose the work.
    address, user = set(st.query_params.items()), st.user.get("sub")
    mine.session_id = sessions.current_id()
    mine.become(workspaces.reclaim(answer["earlier"], user))
    mine.user, mine.browser = user, str(answer.get("browser", ""))
    workspaces.heed(mine, str(answer.get("mark", "")))
    mine.resuming = bool(capacity.KEEP_DAYS and answer.get("kept") and not mine.document.files)
    if answer["arrived"] or mine.work is None:
        mine.followed -= address  # not the earlier ones, which the back button leads to
    if mine.resuming and not answer["arrived"] and dict(address).keys() == {"sample"}:
        mine.followed |= address  # it was opened before, and the work has gone on from there
    workspaces.touch(mine)
