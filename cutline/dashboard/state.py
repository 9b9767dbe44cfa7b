"""One visitor's work, as the pages read and change it."""

from dataclasses import replace
from typing import Any, TypeVar, cast

import streamlit as st
from pydantic import BaseModel

from clustering_core.algorithms import Algorithm, algorithm_named
from clustering_core.preparing import Preparation, carry_over, propose
from clustering_core.problems import Problem
from clustering_core.reading import Reading, Source, Table, read
from clustering_core.run import Run
from cutline.links.rows import Copy
from cutline.samples import SAMPLES
from cutline.server import sessions, tab, workspaces
from cutline.server.tab import workspace as _session
from cutline.server.workspace import History, Step, Workspace
from cutline.server.workspace import Upload as Upload
from cutline.server.workspace import Work as Work

T = TypeVar("T")


# Opening a file


def open_file(source: Source, reading: Reading | None = None) -> None:
    """Only takes note, so a callback may call it. `catch_up` reads the file, with progress."""
    _session().attempt = Upload(source, reading or Reading())
    st.query_params.pop("sample", None)


def upload() -> Upload | None:
    return _session().attempt or _session().upload


def catch_up() -> None:
    """Open the sample named in the link, or the file just chosen."""
    session = _session()
    if name := tab.new_in_address("sample"):
        if name in SAMPLES:
            session.attempt = Upload(SAMPLES[name].source(), Reading())
        else:
            known = ", ".join(SAMPLES)
            refuse(Problem("unknown_sample", f"The link names no sample. Choose from: {known}."))
    if session.attempt and not session.attempt.problem:
        _read(session.attempt)
    _record()


def _read(attempt: Upload) -> None:
    session = _session()
    sessions.drop_leftovers()
    try:
        _make_room(attempt)
        attempt = replace(attempt, table=read(attempt.source, attempt.reading))
        _make_room(attempt)
        candidate = _work_on(attempt)
        candidate.features()
    except Problem as problem:
        if problem.code == "server_full":
            session.attempt = None
            refuse(problem)
            return
        # A copy, since a traceback would keep everything that the reading had in hand.
        session.attempt = replace(attempt, problem=Problem(*problem.args))
        if attempt.table and session.work is None:
            accept_upload()
    else:
        _adopt(attempt, candidate)


def _make_room(upload: Upload) -> None:
    """Another file takes the place of the open one, so only the new one counts."""
    workspaces.make_room(_session(), Workspace(upload=upload).holdings())


def accept_upload() -> None:
    """Work on a file that was read but can't be clustered as proposed."""
    if (attempt := _session().attempt) and attempt.table:
        _adopt(attempt, _work_on(attempt))


def drop_failed_upload() -> None:
    _session().attempt = None


def _work_on(upload: Upload) -> Work:
    assert upload.table
    old = _session().work
    if old and old.source.key == upload.source.key:
        preparation = carry_over(old.preparation, old.table, upload.table)
        return Work(upload.source, upload.table, preparation, old.algorithm)
    return Work(upload.source, upload.table, propose(upload.table), algorithm_named("kmeans"))


def _adopt(upload: Upload, work: Work) -> None:
    session = _session()
    if session.work is None or session.work.source.key != work.source.key:
        session.algorithms.clear()
        session.preferences.clear()
        session.history = History()
    session.work, session.upload, session.attempt, session.last_good = work, upload, None, None
    session.loss = ""


# The work


def current_work() -> Work | None:
    return _session().work


def work() -> Work:
    if (open_work := _session().work) is None:
        raise Problem("no_file", "Upload a spreadsheet or open a sample first.")
    return open_work


def change(step: BaseModel) -> None:
    """Use this `Reading`, `Preparation` or `Algorithm` from now on."""
    session = _session()
    if isinstance(step, Reading) and (shown := upload()):
        if isinstance(shown.source, Copy):
            refuse(Copy.NOT_READ_AGAIN)
        else:
            open_file(shown.source, step)
    elif isinstance(step, Preparation):
        session.work = replace(work(), preparation=step)
    elif isinstance(step, Algorithm):
        _remember_algorithm()
        session.work = replace(work(), algorithm=step)


def resume(table: Table, preparation: Preparation, algorithm: Algorithm) -> None:
    """Go back to an earlier analysis of the open file, which may have been read another way."""
    source = work().source
    change(algorithm)
    if table is not work().table:
        _session().upload = Upload(source, table.reading, table)
    _session().work = Work(source, table, preparation, algorithm)


def open_result(source: Source, result: Run) -> None:
    """Work on this file, as the result read and clustered it."""
    analysis, table = result.analysis, result.table
    opened = Work(source, table, analysis.preparation, analysis.algorithm)
    upload = Upload(source, table.reading, table)
    _make_room(upload)
    _adopt(upload, opened)
    st.query_params.pop("sample", None)


def algorithm(name: str) -> Algorithm:
    """The named algorithm as the analyst last left it."""
    if work().algorithm.name == name:
        return work().algorithm
    return _session().algorithms.get(name) or algorithm_named(name)


def _remember_algorithm() -> None:
    """Keep the settings in use, before another algorithm takes their place."""
    _session().algorithms[work().algorithm.name] = work().algorithm


def run() -> Run:
    """The current result. A setting that gives none is refused, and the last result stays."""
    wanted = work()
    try:
        result = wanted.run()
    except Problem as problem:
        if not _back_to_last_good():
            raise
        refuse(problem)
        return work().run()
    _session().last_good = wanted  # asked for anew: the work may have been forgotten meanwhile
    return result


def _back_to_last_good() -> bool:
    session, good = _session(), _session().last_good
    if good is None or good is session.work or good.preparation != work().preparation:
        return False
    _record()
    session.work, session.history = good, session.history.retracted()
    _record()
    return True


def give_up() -> bool:
    """Take back the file or setting whose job was stopped. False if there is none."""
    session = _session()
    if session.attempt and not session.attempt.problem:
        session.attempt = None
        return True
    return _back_to_last_good()


def refuse(problem: Problem) -> None:
    """Have the page say once why a change wasn't made."""
    _session().refusal = problem


def take_refusal() -> Problem | None:
    problem, _session().refusal = _session().refusal, None
    return problem


# Undo, redo and forgetting


def history() -> History:
    return _session().history


def step_through_history(by: int) -> None:
    """-1 is undo and 1 is redo."""
    session = _record()
    if session.history.can_move(by):
        _remember_algorithm()
        session.history = moved = replace(session.history, at=session.history.at + by)
        (session.work, session.upload), session.attempt = moved.steps[moved.at], None


def _record() -> Workspace:
    session = _session()
    if session.work and session.upload:
        session.history = session.history.recorded(Step(session.work, session.upload))
    return session


def holds_data() -> bool:
    return bool(_session().holdings())


def forget() -> None:
    st.query_params.clear()
    workspaces.forget(_session().owner)


# Presentation: kept across pages, dropped with the file, never part of the analysis


def preference(name: str, default: T) -> T:
    return cast(T, _session().preferences.get(name, default))


def prefer(name: str, value: object) -> None:
    session = _session()
    if isinstance(value, Source):  # a second file, such as new rows
        try:
            workspaces.make_room(session, session.holdings() | {id(value): len(value.data)})
        except Problem as problem:
            refuse(problem)
            return
    session.preferences[name] = value


# Widgets


def widget_value(key: str) -> Any:
    return st.session_state.get(key)


def begin_run(page: str) -> None:
    session = _session()
    session.widgets_before = session.widgets if page == session.page else set()
    session.page, session.widgets = page, set()


def show_in_widget(key: str, value: object) -> None:
    """A widget that already shows the value is left alone, or what is being typed would be lost."""
    session = _session()
    session.widgets.add(key)
    if key not in session.widgets_before or st.session_state.get(key) != value:
        st.session_state[key] = value
