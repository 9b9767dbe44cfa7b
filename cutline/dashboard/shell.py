"""The frame around every page: navigation, the open file, progress and messages."""

import os
import time
from contextvars import ContextVar
from html import escape
from pathlib import Path

import streamlit as st

from clustering_core import progress
from clustering_core.cache import Cache, keeping
from clustering_core.problems import Problem
from clustering_core.wording import count
from cutline.dashboard import state, text
from cutline.paths import HOME

PAGES = ("data", "features", "cluster", "dendrogram", "explain", "compare", "new_rows", "share")
HERE = Path(__file__).parent

# Keyed on content, so sharing it shows no visitor anything they didn't upload themselves.
CACHE = Cache(max_bytes=int(os.environ.get("CUTLINE_CACHE_MB", "2048")) * 2**20)

_inside = ContextVar("inside", default=False)


def enter() -> None:
    """Every page's first line. On a cold server Streamlit runs a deep link's page on its own."""
    if not _inside.get():
        main()
        st.stop()


def main() -> None:
    page = st.navigation([_page(name) for name in PAGES], position="top")
    st.set_page_config(f"{page.title} · Cutline", str(HERE / "icon.svg"), layout="wide")
    st.logo(str(HERE / "logo.svg"))
    st.html(HERE / "style.css")
    state.begin_run(page.title)
    heading, refusal = st.empty(), st.empty()
    token = _inside.set(True)
    try:
        with keeping(CACHE), progress.listening(_progress_bar()):
            state.catch_up()
            if page.url_path:
                state.drop_failed_upload()
            heading.html(_heading(page.title))
            page.run()
    except Problem as problem:
        text.problem(problem, key="page")
        _way_on(page.url_path)
    except MemoryError:
        message = "The server ran out of memory. Choose fewer columns, or use a smaller file."
        text.problem(Problem("out_of_memory", message), key="page")
    finally:
        _inside.reset(token)
    if problem_ := state.take_refusal():
        with refusal:
            text.problem(problem_, key="refusal")


def link(name: str, label: str) -> None:
    """A link to another page."""
    st.page_link(_page(name), label=label, icon=":material/arrow_forward:", icon_position="right")


def switch_to(name: str) -> None:
    st.switch_page(_page(name))


def _page(name: str) -> "st.Page":
    title = name.replace("_", " ").capitalize()
    return st.Page(HOME / "pages" / f"{name}.py", title=title, default=name == PAGES[0])


def _heading(title: str) -> str:
    file = ""
    if work := state.current_work():
        facts = [
            count(len(work.table.frame), "row"),
            f"clustering on {count(len(work.preparation.clustered), 'column')}",
        ]
        file = f"<p><b>{escape(work.source.name)}</b> · {' · '.join(facts)}</p>"
    return f'<header class="cl-heading"><h1>{title}</h1>{file}</header>'


def _way_on(page: str) -> None:
    """Link to the page where the problem can be mended."""
    mend = "data"
    if work := state.current_work():
        try:
            with keeping(CACHE):
                work.features()
            mend = "cluster"
        except Problem:
            mend = "features"
    if mend != (page or "data"):
        link(mend, f"Go to {mend.title()}")


def _progress_bar() -> progress.Listener:
    """The style sheet shows the bar only once a run has lasted half a second."""
    bar = st.container(key="cl-progress").progress(0.0, "Working")
    shown_at = time.monotonic()

    def show(task: str, done: float) -> None:
        nonlocal shown_at
        if time.monotonic() - shown_at > 0.1:
            # Streamlit raises here if the visitor has moved on, which stops the work.
            bar.progress(done, task)
            shown_at = time.monotonic()

    return show
