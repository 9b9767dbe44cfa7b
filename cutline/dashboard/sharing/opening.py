"""Opening a link, on whichever page it leads to."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from clustering_core.pipeline import apply
from clustering_core.problems import Problem
from clustering_core.reading import SUFFIXES, Source, limits
from clustering_core.run import Run
from clustering_core.settings import Settings
from clustering_core.wording import listing, quote
from cutline import links
from cutline.dashboard import controls, events, files, state, text, transfer
from cutline.dashboard.sharing import own
from cutline.document import Charts, View
from cutline.links import Shared, rows
from cutline.links.shared import GONE
from cutline.samples import SAMPLES
from cutline.server import jobs, tab

RESULT_PAGES = ("cluster", "dendrogram", "explain")
# The choices that travel, by the names that stored links have for them.
VIEW: dict[str, tuple[type[Settings], str]] = {
    "axis-Across": (Charts, "axis_across"),
    "axis-Up": (Charts, "axis_up"),
    "colour-by-known": (Charts, "colour_by_known"),
    "cut_height": (Charts, "cut_height"),
    "amount": (Charts, "amount"),
    "explain-view": (View, "explain_view"),
}


def follow() -> None:
    """Queue the link in the address bar, and take it out of there."""
    queue = events.later(_open, any_file=True)
    if token := tab.take_from_address("link"):
        queue(partial(_open_stored, token))
    elif settings := tab.take_from_address("settings"):
        queue(partial(_open_sample, tab.take_from_address("sample"), settings))


def _open(open_link: Callable[[], Shared | None]) -> None:
    try:
        _note(open_link())
    except (Problem, jobs.Stopped) as error:
        _note(jobs.problem_of(error))


def _note(link: Shared | Problem | None) -> None:
    tab.workspace().link = link


def stands_in_for(page: str) -> bool:
    """Draws what links add to a page. True if that takes the page's place."""
    link = tab.workspace().link
    if isinstance(link, Shared):
        _ask_for_file(link)
    elif link:
        text.problem(link, key="link", remedies=False)
    elif page == "share" and state.current_work() is None:
        with st.container(width=500):
            own.show()
    elif page in RESULT_PAGES:
        state.edit(View, link_page=page)
    if link:
        controls.button("Go on without the link", partial(_note, None), key="no-link")
    if isinstance(link, Problem):
        _note(None)
    return link is not None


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
    shaping, needed = shared.analysis.shaping, shared.analysis.preparation.needed
    clustered = listing(map(quote, sorted(shaping.inputs(needed)) if shaping else needed), most=8)
    text.line(
        f"This link holds settings and no data. Open {quote(shared.file)}, or another file "
        f"with {clustered or 'the same layout'}."
    )

    @events.later
    def chosen(source: Source) -> None:
        try:
            _adopt(shared, source, shared.applied_to(source, files.lookups()), same_rows=False)
        except Problem as problem:  # its remedies are for the link's analysis, not the open one
            raise problem.without_remedies() from None
        _note(None)

    with st.container(width=600):
        files.ask_for_lookups(shaping, "link-lookup")
        transfer.uploader(
            "Spreadsheet file", SUFFIXES, chosen, key="link-file", max_mb=limits().max_mb
        )


def _adopt(shared: Shared, source: Source, run: Run, same_rows: bool) -> None:
    sent = {VIEW[key]: value for key, value in shared.view.items() if key in VIEW}
    charts = Charts.of(**{field: value for (part, field), value in sent.items() if part is Charts})
    names = shared.names_for(run)
    analysis = run.analysis.with_step(shared.analysis.edits)  # if they don't fit, the page says so
    report = files.reported_as(run, shared.report_for(run))
    files.open_analysis(source, run.table, analysis, names=names, charts=charts, **report)
    state.edit(View, **{field: value for (part, field), value in sent.items() if part is View})
    if not shared.is_result(run):
        cause = "This version of Cutline" if same_rows else "This file"
        message = f"{cause} gives other clusters than the sender saw, so their names are not used."
        state.refuse(Problem("other_result", message))
