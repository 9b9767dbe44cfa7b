"""Opening a link, on whichever page it leads to."""

from functools import partial

import streamlit as st

from clustering_core.pipeline import apply
from clustering_core.problems import Problem
from clustering_core.reading import SUFFIXES, Source, limits
from clustering_core.run import Run
from clustering_core.wording import listing, quote
from cutline import links
from cutline.dashboard import state, text, transfer
from cutline.dashboard.sharing import own
from cutline.links import Shared, rows
from cutline.links.shared import GONE
from cutline.samples import SAMPLES
from cutline.server import jobs, tab

RESULT_PAGES = ("cluster", "dendrogram", "explain")
# The preferences that travel. Stored links name them, so a renamed one needs its old name too.
VIEW = ("axis-Across", "axis-Up", "colour-by-known", "cut_height", "explain-view", "amount")


def follow() -> None:
    """Open the link in the address bar, and take it out of there."""
    # Noted first, so that a run which is interrupted leaves it to the next.
    if token := tab.take_from_address("link"):
        state.prefer("link-to-open", partial(_open_stored, token))
    elif settings := tab.take_from_address("settings"):
        sample = tab.take_from_address("sample")
        state.prefer("link-to-open", partial(_open_sample, sample, settings))
    if open_link := state.preference("link-to-open", None):
        try:
            outcome = open_link()
        except (Problem, jobs.Stopped) as error:
            outcome = jobs.problem_of(error)
        except Exception:
            state.prefer("link-to-open", None)  # or the fault would come back on every page
            raise
        state.prefer("link-to-open", None)
        state.prefer("link-outcome", outcome)


def stands_in_for(page: str) -> bool:
    """Draws what links add to a page. True if that takes the page's place."""
    outcome: Shared | Problem | None = state.preference("link-outcome", None)
    if isinstance(outcome, Shared):
        _ask_for_file(outcome)
    elif outcome:
        text.problem(outcome, key="link")
    elif page == "share" and state.current_work() is None:
        with st.container(width=500):
            own.show()
    elif page in RESULT_PAGES:
        state.prefer("link-page", page)
    if outcome:
        st.button("Go on without the link", on_click=state.prefer, args=("link-outcome", None))
    if isinstance(outcome, Problem):
        state.prefer("link-outcome", None)
    return outcome is not None


def _open_stored(token: str) -> Shared | None:
    """Gives back settings that came without rows."""
    shared, packed = Shared.unpacked(links.Store.configured().content(token))
    if not packed:
        return shared
    source, table = rows.unpack(packed, shared)
    _adopt(shared, source, apply(shared.analysis, table), same_rows=True)
    return None


def _open_sample(name: str | None, settings: str) -> None:
    shared = Shared.from_address(settings)
    if name is None or name not in SAMPLES:
        raise Problem("no_link", GONE)
    source = SAMPLES[name].source()
    _adopt(shared, source, shared.applied_to(source), same_rows=True)


def _ask_for_file(shared: Shared) -> None:
    clustered = listing(map(quote, shared.analysis.preparation.clustered), most=8)
    text.line(
        f"This link holds settings and no data. Open {quote(shared.file)}, or another file "
        f"with {clustered}."
    )
    chosen = partial(state.prefer, "link-file")
    with st.container(width=600):
        transfer.uploader(
            "Spreadsheet file", SUFFIXES, chosen, key="link-file", max_mb=limits().max_mb
        )
    if source := state.preference("link-file", None):
        chosen(None)
        try:
            _adopt(shared, source, shared.applied_to(source), same_rows=False)
        except Problem as problem:
            text.problem(Problem(problem.code, problem.message), key="link")
        else:
            state.prefer("link-outcome", None)
            st.rerun()


def _adopt(shared: Shared, source: Source, run: Run, same_rows: bool) -> None:
    given = shared.names_for(run)
    state.open_result(source, run)
    state.prefer("given_names", given)
    for key in shared.view.keys() & VIEW:
        state.prefer(key, shared.view[key])
    if not shared.is_result(run):
        cause = "This version of Cutline" if same_rows else "This file"
        message = f"{cause} gives other clusters than the sender saw, so their names are not used."
        state.refuse(Problem("other_result", message))
