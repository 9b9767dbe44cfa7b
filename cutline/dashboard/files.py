"""Opening files into the document, keeping what still applies, within the server's memory."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import streamlit as st

from clustering_core import assigning, explaining
from clustering_core.algorithms import algorithm_named
from clustering_core.analysis import Analysis
from clustering_core.api import analysis_for
from clustering_core.comparing import Pins
from clustering_core.pipeline import apply
from clustering_core.preparing import carry_over, prepare, propose
from clustering_core.problems import Names, Notice, Problem, Remedy
from clustering_core.reading import SUFFIXES, Reading, Source, Table, limits, read
from clustering_core.run import Run
from clustering_core.shaping import RollUp, Shaping, Within, shaping_of
from clustering_core.shaping import source_of as file_rows
from cutline.dashboard import events, state, text, transfer
from cutline.document import Document, View
from cutline.links.rows import Copy
from cutline.samples import SAMPLES
from cutline.server import sessions, tab, workspaces
from cutline.server.workspace import Upload, Work

# Fewest first: the correction may be that the file is now saved properly.
KEPT_IF_NEEDED = (
    {"sheet"},
    {"sheet", "header_rows"},
    {"sheet", "header_rows", "encoding", "separator"},
    set[str](),
)
MOST_LOOKUPS = 5


def open_file(source: Source) -> None:
    """Only takes note, so a callback may call it. `catch_up` reads the file, with progress."""
    tab.workspace().attempt = Upload(source, is_new=True)
    st.query_params.pop("sample", None)


def catch_up() -> None:
    """Open the sample named in the address, or the file just chosen."""
    workspace = tab.workspace()
    if name := tab.new_in_address("sample"):
        if name in SAMPLES:
            workspace.attempt = Upload(SAMPLES[name].source(), is_new=True)
        else:
            message = f"The link names no sample. Choose from: {', '.join(SAMPLES)}."
            state.refuse(Problem("unknown_sample", message))
    if workspace.attempt and not workspace.attempt.problem:
        _read(workspace.attempt)


def _read(attempt: Upload) -> None:
    sessions.drop_leftovers()
    try:
        workspaces.make_room(tab.workspace(), attempt.holdings)
        attempt = _with_table(attempt)
        attempt = _shaped_as_before(attempt)
        document = _document_for(attempt)
        assert attempt.table
        assert document.analysis
        prepare(attempt.table, document.analysis.preparation)
        _open(document, attempt)
    except Problem as problem:
        # A copy, since a traceback would keep everything that the reading had in hand. A remedy
        # for a later step would change the open file's analysis.
        remedies = tuple(each for each in problem.remedies if isinstance(each.step, Reading))
        _fail(replace(attempt, problem=Problem(problem.code, problem.message, remedies)))


def _fail(attempt: Upload) -> None:
    """The file stays on the Data page, beside the work, so that its reading can be mended."""
    workspace, problem = tab.workspace(), attempt.problem
    assert problem
    workspace.attempt = None
    with suppress(Problem):
        if problem.code != "server_full":
            workspaces.make_room(workspace, workspace.holdings() | attempt.holdings)
            workspace.attempt = attempt
    if workspace.attempt is None:
        state.refuse(problem.without_remedies())
    elif attempt.table and workspace.work is None:
        accept_attempt()


def _with_table(attempt: Upload) -> Upload:
    """Another version of the open file keeps those choices of reading that find its columns."""
    source, reading, old = attempt.source, attempt.reading, tab.workspace().upload
    if attempt.is_new and old and old.table and not isinstance(old.source, Copy):
        if old.source.key == source.key:
            return old
        for fields in KEPT_IF_NEEDED if old.reading != reading else ():
            with suppress(Problem):
                chosen = Reading.of(**old.reading.model_dump(include=fields))
                if _is_alike(old.table, table := read(source, chosen)):
                    types = {n: kind for n, kind in old.reading.types.items() if n in table.kinds}
                    chosen = chosen.changed(types=types)
                    return Upload(source, chosen, read(source, chosen))
    return Upload(source, reading, read(source, reading))


def _shaped_as_before(attempt: Upload) -> Upload:
    """The open file read another way, or another version of it, takes the same steps."""
    old, table = state.current_work(), attempt.table
    if not (old and table and old.analysis.shaping) or shaping_of(table):
        return attempt
    same = old.source.key == attempt.source.key
    if not same and not _is_alike(old.table, table):
        return attempt
    shaping = old.analysis.shaping.afresh()
    return replace(attempt, table=tab.workspace().shaped(attempt.source, table, shaping))


def accept_attempt() -> None:
    """Work on a file that was read but can't be clustered as proposed."""
    if (attempt := tab.workspace().attempt) and attempt.table:
        _open(_document_for(attempt), replace(attempt, problem=None))


def drop_attempt() -> None:
    tab.workspace().attempt = None


def _is_alike(old: Table, new: Table) -> bool:
    old, new = file_rows(old), file_rows(new)
    return 2 * len(old.kinds.keys() & new.kinds.keys()) > len(old.kinds)


def _document_for(upload: Upload) -> Document:
    """The work goes on if this is the open file read another way, or another version of it."""
    document, old, table = state.document(), state.current_work(), upload.table
    assert table
    if not old or not (old.source.key == upload.source.key or _is_alike(old.table, table)):
        analysis = Analysis.of(
            reading=table.reading, preparation=propose(table), algorithm=algorithm_named("kmeans")
        )
        return Document(analysis=analysis, new_rows=document.new_rows, template=document.template)
    analysis = _carried(old.analysis, old.table, table)
    if old.source.key != upload.source.key:
        document = document.changed(
            pins=_carried_pins(document.pins, old, upload.source, table),
            **_carried_words(document, old, analysis, table),
        )
    return document.changed(analysis=analysis)


def _carried(analysis: Analysis, old: Table, new: Table) -> Analysis:
    if old.key == new.key:
        return analysis.with_step(new.reading)
    analysis = analysis.changed(reading=new.reading, shaping=shaping_of(new))
    if shaping_of(old).key_columns != shaping_of(new).key_columns:  # the rows are other things
        return analysis_for(new, propose(new), algorithm_named("kmeans"))
    return analysis.with_step(carry_over(analysis.preparation, old, new))


def _carried_pins(pins: Pins, old: Work, source: Source, new: Table) -> Pins:
    carried = []
    for pin in pins.pins:
        with suppress(Problem):
            table = tab.workspace().shaped(source, new, pin.analysis.shaping.afresh())
            analysis = _carried(pin.analysis, table_for(pin.analysis, old), table)
            carried.append(pin.changed(analysis=analysis))
    return pins.changed(pins=carried)


def _carried_words(
    document: Document, old: Work, analysis: Analysis, table: Table
) -> dict[str, object]:
    """Rows may have come and gone, so a name goes to the cluster that lies where its own lay."""
    if document.names or document.descriptions:
        with suppress(Problem):
            before, run = old.run(), apply(analysis, table)
            names = explaining.cluster_names(before, document.names)
            own = set(names) - set(explaining.cluster_names(before))
            carried = assigning.names_for(assigning.model_of(before, names), run) or ()
            texts = explaining.given_texts(before, document.descriptions)
            report = document.report.changed(descriptions=texts).carried(names, carried)
            kept = given_as(run, [name if name in own else "" for name in carried])
            return {"names": kept, **reported_as(run, report)}
    return {"names": (), "descriptions": ()}


def reported_as(run: Run, report: explaining.ReportSettings) -> dict[str, object]:
    """The document's fields for these settings."""
    given: explaining.Given = ()
    for cluster, words in enumerate(report.descriptions[: run.clustering.k], 1):
        given = explaining.with_text(given, run, cluster, words) if words else given
    return {"report": report.changed(descriptions=()), "descriptions": given}


def given_as(run: Run, names: Sequence[str]) -> explaining.Given:
    """These names for clusters 1 to k. Those that are empty, or would be proposed, aren't kept."""
    given: explaining.Given = ()
    pairs = zip(names[: explaining.MOST_DESCRIBED], explaining.cluster_names(run), strict=False)
    for cluster, (name, proposed) in enumerate(pairs, 1):
        if name and name != proposed:
            with suppress(Problem):  # too long to have been typed: the proposed name stays
                given = explaining.with_name(given, run, cluster, name)
    return given


def table_for(analysis: Analysis, work: Work) -> Table:
    """The open file as this analysis reads and reshapes it."""
    same = analysis.reading == work.table.reading
    table = work.table if same else read(work.source, analysis.reading)
    return tab.workspace().shaped(work.source, table, analysis.shaping)


def shaped(shaping: Shaping) -> Table:
    """The open file after these steps, for a look that changes nothing."""
    work = state.work()
    return tab.workspace().shaped(work.source, work.table, shaping)


def reshape(shaping: Shaping, afresh: bool = False) -> None:
    """Take these steps from now on. With `afresh`, the number of clusters is chosen again."""
    work, held, table = state.work(), tab.workspace().upload, shaped(shaping)
    assert held
    analysis = _carried(work.analysis, work.table, table)
    if afresh:
        analysis = analysis_for(table, analysis.preparation, algorithm_named(work.algorithm.name))
    document = state.document()
    if document.charts.amount not in table.kinds:  # the cards say who brings the money
        rolled = (step for step in analysis.shaping.steps if isinstance(step, RollUp))
        totals = (m for step in rolled for m in step.measures if m.how == "sum" and not m.across)
        amount = next((total.title for total in totals), None)
        document = document.changed(charts=document.charts.changed(amount=amount))
    _open(document.changed(analysis=analysis), replace(held, table=table))


def cluster_within(run: Run, cluster: int, name: str) -> None:
    if state.run().key != run.key:  # a double click: the cluster is not that one any more
        return
    step = Within.of_cluster(run.features, run.clustering.labels, cluster, name)
    reshape(run.analysis.shaping.then(step), afresh=True)
    template = "These are clusters within {cluster}. Undo, or the Data page, brings back the rest."
    workspace = tab.workspace()
    workspace.notice, workspace.notice_page = Notice("within", template, cluster=Names([name])), ""


def lookups() -> tuple[Source, ...]:
    return tab.workspace().lookups


def lookup_uploader(label: str, key: str) -> None:
    """For a file that a join adds columns from."""

    def add(source: Source) -> None:
        workspace = tab.workspace()
        workspaces.make_room(workspace, workspace.holdings() | Upload(source).holdings)
        others = [each for each in workspace.lookups if each.name != source.name]
        workspace.lookups = (source, *others)[:MOST_LOOKUPS]

    chosen = events.later(add, any_file=True)
    transfer.uploader(label, SUFFIXES, chosen, key=key, max_mb=limits().max_mb)


def ask_for_lookups(shaping: Shaping, key: str) -> None:
    """Saved steps name the files that they add columns from, but don't hold them."""
    if wanted := [join.file for join in shaping.joins if join.file]:
        held = f" At hand: {Names(each.name for each in lookups())}." if lookups() else ""
        text.line(f"Columns are added from {Names(wanted)}.{held}", quiet=True)
        lookup_uploader("File to add columns from", key)


def open_analysis(source: Source, table: Table, analysis: Analysis, **fields: object) -> None:
    """Work on this file, read as this table. `fields` are the document's."""
    document, upload = state.document(), Upload(source, table.reading, table)
    if document.file != source.key:
        document = Document(new_rows=document.new_rows, template=document.template)
    elif (held := tab.workspace().upload) and held.table is table:
        upload = held
    _open(document.with_analysis(analysis).changed(**fields), upload)
    st.query_params.pop("sample", None)


def _open(document: Document, upload: Upload) -> None:
    old, table = state.current_work(), upload.table
    assert table
    assert document.analysis
    document = document.changed(file=upload.source.key, overrides=upload.reading)
    if old and old.table.key != table.key:  # consent to show rows was for those rows
        document = document.changed(sharing=document.sharing.changed(include_rows=False))
    _commit(document, upload)
    _opened_after(old)


def open_document(document: Document, uploads: Sequence[Upload], lookups: Sequence[Source]) -> None:
    """Go on with saved work, whose open file has been read."""
    old, workspace = state.current_work(), tab.workspace()
    names = {each.name for each in lookups}
    others = [each for each in workspace.lookups if each.name not in names]
    _commit(document, *uploads, lookups=(*lookups, *others)[:MOST_LOOKUPS])
    _opened_after(old)


def _opened_after(old: Work | None) -> None:
    workspace, new = tab.workspace(), state.current_work()
    workspace.attempt = workspace.last_good = None
    if old and new and old.source.key != new.source.key:
        workspace.notice, workspace.notice_page = _on_closing(old, new), ""
        if not _is_alike(old.table, new.table):
            workspace.view = View()


def _on_closing(old: Work, new: Work) -> Notice:
    name = Names([old.source.name])
    if old.source.key not in tab.workspace().uploads:
        template = "The server has no room to keep {name} as well, so Undo can’t go back to it."
        return Notice("file_dropped", template, "warning", name=name)
    if _is_alike(old.table, new.table):
        proposed = propose(new.table)
        if proposed != new.preparation == carry_over(old.preparation, old.table, new.table):
            template = "Your column choices for {name} still apply. Undo goes back to that file."
            remedy = Remedy("Propose them afresh", proposed)
            return Notice("choices_kept", template, remedies=(remedy,), name=name)
    return Notice("file_closed", "Undo goes back to {name} and your work on it.", name=name)


def attach(field: str, source: Source, /, **fields: object) -> None:
    """Make this one of New rows' files, and change these other `fields` with it."""
    document = state.document()
    new_rows = document.new_rows.changed(**{field: source.key}, **fields)
    held = tab.workspace().uploads.get(source.key) or Upload(source)
    _commit(document.changed(new_rows=new_rows), held)


def attach_template(source: Source) -> None:
    held = tab.workspace().uploads.get(source.key) or Upload(source)
    _commit(state.document().changed(template=source.key), held)


def source_of(digest: str | None) -> Source | None:
    return tab.workspace().uploads[digest].source if digest else None


def _commit(document: Document, *new: Upload, lookups: tuple[Source, ...] = ()) -> None:
    """As an undo step. Files kept only for Undo give way, oldest first, if there is no room."""
    workspace = tab.workspace()
    workspace.record()
    uploads = {**workspace.uploads, **{upload.source.key: upload for upload in new}}
    lookups = lookups or workspace.lookups
    history = workspace.history.recorded(document)
    while True:
        kept = {digest: uploads[digest] for digest in history.files}
        try:
            wanted = replace(
                workspace, history=history, uploads=kept, lookups=lookups, attempt=None
            )
            workspaces.make_room(workspace, wanted.holdings())
            break
        except Problem:
            shorter = history.keeping(len(history.files - document.files) - 1)
            if shorter.files == history.files:
                raise
            history = shorter
    workspace.uploads, workspace.history, workspace.document = kept, history, document
    workspace.lookups, workspace.notice, workspace.loss = lookups, None, ""
