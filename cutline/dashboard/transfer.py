"""Files in and out of a page, by the routes in `cutline.server.transfers`."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st

from clustering_core.reading import Source
from cutline.server import transfers


def uploader(
    label: str, suffixes: Sequence[str], on_file: Callable[[Source], None], *, key: str, max_mb: int
) -> None:
    """Calls `on_file` once for each file chosen, before the page's next run. It keeps nothing."""
    secret, hand_over = receiver(on_file, key, max_mb)
    data = {
        "ticket": secret,
        "label": label,
        "suffixes": [f".{suffix.removeprefix('.')}" for suffix in suffixes],
        "maxMb": max_mb,
        "tooLarge": transfers.too_large(max_mb),
    }
    _component("upload")(data=data, key=key, on_sent_change=hand_over)


def receiver(
    on_file: Callable[[Source], None], key: str, max_mb: int
) -> tuple[str, Callable[[], None]]:
    """The ticket to send a file with, and the callback for the browser's word that it has."""
    ticket = transfers.issue(transfers.UploadTicket, key)
    ticket.max_mb = max_mb

    def hand_over() -> None:
        if file := ticket.file:
            on_file(file)  # first, as Streamlit can end the run in there
            if ticket.file is file:
                ticket.file = None

    if ticket.file:  # that word was lost, or has yet to come
        hand_over()
        st.rerun()
    return ticket.secret, hand_over


def download_button(
    label: str, build: Callable[[], bytes], file_name: str, *, key: str, primary: bool = False
) -> None:
    """`build` runs on a click, as a job of this visitor's, and can't read the page's state."""
    ticket = transfers.issue(transfers.DownloadTicket, key)
    ticket.offer = file_name, build
    data = {"ticket": ticket.secret, "label": label, "primary": primary}
    _component("download")(data=data, key=key, width="content")


def _component(name: str) -> Callable[..., Any]:
    """Sent inline, so that it shows with the rest of the page."""
    return st.components.v2.component(
        f"cutline_{name}", js=_read(f"{name}.js"), css=_read(f"{name}.css"), isolate_styles=False
    )


@cache
def _read(name: str) -> str:
    return (Path(__file__).parent / "components" / name).read_text("utf-8")
