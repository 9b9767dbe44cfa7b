"""The Share page's card: say what a link gives away, then create it."""

from urllib.parse import urlsplit

import streamlit as st

from clustering_core import explaining
from clustering_core.cache import digest
from clustering_core.problems import Problem
from clustering_core.run import Run
from clustering_core.shaping import Within
from clustering_core.wording import count, listing, quote
from cutline.dashboard import controls, names, state, text
from cutline.dashboard.sharing import own
from cutline.dashboard.sharing.opening import RESULT_PAGES, VIEW
from cutline.document import Sharing, View
from cutline.links import Shared, Store, rows
from cutline.links.sealing import fingerprint
from cutline.samples import SAMPLES
from cutline.server import tab
from cutline.server.workspace import MadeLink

HOLDS = {True: "Data and settings", False: "Settings only"}
LONG = 500  # characters of column names, past which they are folded away
MOST_NAMED = 60


def show(run: Run) -> None:
    with st.card("Link"):
        making, made = st.columns([2, 1], gap="large")
        with making:
            try:
                _make(run)
            except Problem as problem:
                text.problem(problem, key="link")
        with made:
            own.show()


def _make(run: Run) -> None:
    # Joins need files that an address can't hold.
    sample = None if any(join.file for join in run.analysis.shaping.joins) else _sample()
    with_rows, columns = False, list(run.table.kinds)
    tree = run.analysis.algorithm.grows_tree  # or the Dendrogram page shows other clusters
    result_pages = [page for page in RESULT_PAGES if tree or page != "dendrogram"]
    choices = st.container(horizontal=True, vertical_alignment="bottom")
    said, creating = st.container(gap="xxsmall"), st.container(gap="xsmall")
    with st.expander("Page it opens on", type="compact"):
        page = controls.field(
            st.selectbox,
            "Opens on",
            View,
            "link_page",
            "cluster",
            options=["data", "features", *result_pages],
            format_func=str.capitalize,
            width=150,
        )
    if sample:
        with said:
            text.line(
                "Anyone with the link can see this sample with your settings, names and wording. "
                "They are all in the link itself: nothing is stored, and it never expires."
            )
    else:
        store = Store.configured()
        with choices:
            with_rows, columns = _contents(run)
        with said:
            _disclose(run, with_rows, columns, store.days)

    view = {key: getattr(state.part(part), field) for key, (part, field) in VIEW.items()}
    view = {key: value for key, value in view.items() if value is not None}
    if not set(explaining.amounts(run.features).get(view.get("amount", ""), ())) <= set(columns):
        del view["amount"]  # a total's title names columns that stay behind
    report = names.report(run)
    report = report.changed(heat_map=report.heat_map.naming_only(columns))
    shared = Shared.describing(run, names.of(run), view, columns).changed(report=report)
    wanted = digest(run, shared, page, with_rows)
    made, workspace = _made(wanted), tab.workspace()
    with creating.container(horizontal=True, vertical_alignment="center", wrap=False):
        if st.button("Create link", type="primary") and not made:  # a double click makes one
            home, token = (st.context.url or "").removesuffix("/share"), None
            if sample:
                query = f"sample={sample}&settings={shared.for_address()}"
            else:
                content = shared.packed(rows.pack(run.table, shared) if with_rows else b"")
                holds = count(len(columns), "column") if with_rows else "settings only"
                title = f"{shared.file}: {count(run.clustering.k, 'cluster')}, {holds}"
                token = store.add(content, title, own.secret())
                query = f"link={token}"
            address = f"{home}/{page.removesuffix('data')}?{query}"
            made = MadeLink(wanted, address, token and fingerprint(token))
            workspace.made_link = made
        if made:
            st.code(made.address, language=None)
    if made and urlsplit(made.address).hostname in ("localhost", "127.0.0.1", "::1"):
        with creating:
            text.line("At this address, the link opens only on this computer.", quiet=True)


def _made(holds: str) -> MadeLink | None:
    """A link is shown only under the words that describe it, and only while it opens."""
    made = tab.workspace().made_link
    if not made or made.holds != holds:
        return None
    entries = Store.configured().made_by(own.secret()) if made.token_hash else []
    return made if made.token_hash in (None, *(each.token_hash for each in entries)) else None


def _sample() -> str | None:
    source = state.work().source
    alike = (name for name, sample in SAMPLES.items() if sample.file == source.name)
    return next((name for name in alike if SAMPLES[name].source().key == source.key), None)


def _contents(run: Run) -> tuple[bool, list[str]]:
    """Whether rows go, and which columns. Those clustered on always do, and any weight."""
    looks = {"options": HOLDS, "required": True}
    with_rows = controls.field(st.segmented_control, "Holds", Sharing, "link_rows", **looks)
    preparation = run.analysis.preparation
    roles = {c.name: c.role for c in preparation.columns if c.name in run.table.kinds}
    optional = [name for name, role in roles.items() if role not in ("cluster", "weight")]
    chosen = state.document().sharing.link_columns
    going = [n for n in optional if chosen.get(roles[n], {}).get(n, roles[n] != "ignore")]

    def choose(new: list[str]) -> None:
        by_role = {role: dict(own) for role, own in state.document().sharing.link_columns.items()}
        for name in optional:
            by_role.setdefault(roles[name], {})[name] = name in new
        state.edit(Sharing, link_columns=by_role)

    if optional:
        controls.bound(
            st.multiselect,
            "Columns besides those clustered on",
            key="link-others",
            value=going,
            on_change=choose,
            options=optional,
            format_func=run.table.codebook.named,
            placeholder="None",
        )
    kept = {*preparation.needed, *going}
    return with_rows, [name for name in run.table.kinds if name in kept]


def _disclose(run: Run, with_rows: bool, columns: list[str], days: float) -> None:
    these, all_rows = count(len(columns), "column"), count(len(run.table.frame), "row")
    text.line(
        f"Anyone with the link can see the data: all {all_rows} of {these}."
        if with_rows
        else f"The link holds no rows, and asks for the file. It names {these}."
    )
    listed = listing((quote(run.table.codebook.named(name)) for name in columns), len(columns))
    with st.expander("Which columns", type="compact") if len(listed) > LONG else st.container():
        text.line(f"{listed}.", quiet=True)
    if shaping := run.analysis.shaping.only_for(columns):
        steps = " ".join(f"{step.sentence().message}." for step in shaping.steps)
        named = listing(map(quote, sorted(shaping.inputs(columns) - {*columns})), most=MOST_NAMED)
        centres = any(isinstance(step, Within) for step in shaping.steps)
        text.line(
            f"The reshaping steps go too, but not the rows that they started from. {steps}"
            + f" They also name {named}." * bool(named)
            + " They hold the first clusters’ averages and categories." * centres,
            quiet=True,
        )
    text.line(
        f"Your settings{' and edits by hand' * bool(run.analysis.edits)}, the clusters’ names, "
        "your wording for the slides, and the names of the file and sheet go too; nothing else in "
        "the file does. It expires after "
        f"{days:g} day{'s' * (days != 1)}.",
        quiet=True,
    )
