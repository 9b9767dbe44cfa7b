"""The links that this visitor created, each with its Revoke button."""

from functools import partial

import streamlit as st

from clustering_core.problems import Problem
from cutline import links
from cutline.dashboard import controls, text
from cutline.server import creator, sign_in, tab

MOST_UNFOLDED = 4


def secret() -> str:
    """The person signed in; else the browser; else, without storage, this visit."""
    workspace = tab.workspace()
    return sign_in.secret() or creator.of_browser() or workspace.browser or workspace.owner


def show() -> None:
    try:
        store = links.Store.configured()
        entries = store.made_by(secret())
    except Problem as problem:
        text.line(problem.message, quiet=True)
        return
    if not entries:
        return
    text.line("Your links", strong=True)
    long = len(entries) > MOST_UNFOLDED
    with st.container(height=230 if long else "content", border=False, gap="xsmall"):
        for entry in entries:
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                with st.container(gap=None):
                    text.line(entry.title)
                    text.line(
                        f"Created {entry.created:%d %b %Y, %H:%M} UTC. "
                        f"Expires {entry.expires:%d %b %Y}.",
                        quiet=True,
                    )
                controls.button(
                    "Revoke",
                    partial(_revoke, store, entry.token_hash),
                    key=f"revoke-{entry.token_hash}",
                    any_file=True,
                    size="small",
                )


def _revoke(store: "links.Store", token_hash: str) -> None:
    store.revoke(token_hash, secret())
    st.toast("The link is revoked, and what it held is deleted.")
