"""The frame around every page: navigation, the open file, progress and messages."""

from contextvars import ContextVar
from pathlib import Path

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from clustering_core.problems import Problem
from cutline.dashboard import events, files, heading, recovery, state, text
from cutline.dashboard.sharing import opening
from cutline.paths import HOME
from cutline.server import jobs, sign_in, tab, transfers

PAGES = ("data", "features", "cluster", "dendrogram", "explain", "compare", "new_rows", "share")
HERE = Path(__file__).parent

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
    sign_in.guard()
    if not tab.connect():
        return
    tab.workspace().page = page.title
    top, refusal = heading.row(), st.empty()
    # The style sheet shows the bar only once a run has lasted half a second.
    bar = st.container(key="cl-progress").empty()
    token = _inside.set(True)
    try:
        with jobs.running(tab.workspace(), text.progress_bar(bar)):
            _draw(page, top, refusal)
    except jobs.Stopped as stopped:
        state.refuse(jobs.problem_of(stopped))
        if state.give_up():
            st.rerun()
    finally:
        _inside.reset(token)
    _refusal(refusal, "late")
    transfers.withdraw_unshown()  # last, so that only a run that finished withdraws anything


def _draw(page: "st.Page", top: DeltaGenerator, refusal: DeltaGenerator) -> None:
    try:
        if recovery.resumes():
            return
        opening.follow()
        events.carry_out()
        files.catch_up()
        workspace = tab.workspace()
        if workspace.going_to not in ("", page.url_path):
            switch_to(workspace.going_to)
        workspace.going_to = ""
        if page.url_path:
            files.drop_attempt()
        with top:
            heading.show(page.title)
        _messages(refusal)
        recovery.show()
        if not opening.stands_in_for(page.url_path):
            page.run()
    except Problem as problem:
        text.problem(problem, key="page")
        _way_on(page.url_path)


def apologise(_: Exception) -> bool:
    """Takes the place of Streamlit's message for an uncaught error."""
    files.drop_attempt()  # or a file that trips the reader would do so on every page
    message = (
        "Something went wrong in Cutline. Your file and settings are kept: undo the last change "
        "or refresh the page. The server’s log has the place of the fault."
    )
    text.problem(Problem("fault", message), key="fault")
    return True


def link(name: str, label: str) -> None:
    """A link to another page."""
    st.page_link(_page(name), label=label, icon=":material/arrow_forward:", icon_position="right")


def switch_to(name: str) -> None:
    st.switch_page(_page(name))


def _page(name: str) -> "st.Page":
    title = name.replace("_", " ").capitalize()
    return st.Page(HOME / "pages" / f"{name}.py", title=title, default=name == PAGES[0])


def _messages(place: DeltaGenerator) -> None:
    workspace = tab.workspace()
    workspace.notice_page = workspace.notice_page or workspace.page
    with place:
        if workspace.loss:
            text.box("info", workspace.loss, "gone")
        elif workspace.notice and workspace.notice_page == workspace.page:
            text.notices([workspace.notice], key="opened")
    _refusal(place, "early")


def _refusal(place: DeltaGenerator, when: str) -> None:
    if problem := state.take_refusal():
        with place:
            text.problem(problem, key=f"refusal-{when}")


def _way_on(page: str) -> None:
    """Link to the page where the problem can be mended."""
    mend = "data"
    if work := state.current_work():
        try:
            work.features()
            mend = "cluster"
        except Problem:
            mend = "features"
    if mend != (page or "data"):
        link(mend, f"Go to {mend.title()}")
