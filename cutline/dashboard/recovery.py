"""Work that the browser keeps: saving it there, bringing it back, and offering it to a new tab."""

import streamlit as st

from clustering_core.reading import Source
from cutline.dashboard import bridge, events, projects, state, transfer
from cutline.server import capacity, tab, transfers, workspaces

_KEY = "cl-recovery"


def resumes() -> bool:
    """True while this takes the page's place, waiting for the work that the tab had."""
    if resuming := tab.workspace().resuming:
        show()
    return resuming


def show() -> None:
    workspace = tab.workspace()
    if not st.context.url:  # AppTest has no browser to keep anything
        return
    data = {
        "person": tab.person(),
        "days": capacity.KEEP_DAYS,
        "mark": workspace.mark,
        "resuming": workspace.resuming,
    }
    heard = {"on_missing_change": _go_on_without, "on_mark_change": _take_mark}
    if capacity.KEEP_DAYS and workspace.document.files:
        data["keep"] = transfers.issue(transfers.KeepTicket, _KEY).secret
    elif workspace.resuming or (capacity.KEEP_DAYS and not (workspace.attempt or workspace.link)):
        # Each file in it is held to the limit on an upload when it is unpacked.
        data["open"], heard["on_sent_change"] = transfer.receiver(
            _reopen, f"{_KEY}-open", capacity.UPLOADS_MB
        )
    bridge.component("recovery")(data=data, key=_KEY, **heard)


def _reopen(source: Source) -> None:
    events.later(projects.reopen, any_file=True)(source)
    tab.workspace().resuming = False


def _go_on_without() -> None:
    workspace = tab.workspace()
    workspace.resuming, workspace.followed = False, frozenset()


def _take_mark() -> None:
    if (mark := state.widget_value(_KEY).get("mark")) is not None:
        workspaces.heed(tab.workspace(), str(mark))
