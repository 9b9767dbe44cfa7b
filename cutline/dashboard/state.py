"""One visitor's work. No other module touches `session_state` or `query_params`."""

from dataclasses import dataclass, field, replace
from typing import Any, TypeVar, cast

import streamlit as st
from pydantic import BaseModel

from clustering_core.algorithms import Algorithm, algorithm_named
from clustering_core.analysis import Analysis
from clustering_core.preparing import Features, Preparation, carry_over, prepare, propose
from clustering_core.problems import Problem
from clustering_core.reading import Reading, Source, Table, read
from clustering_core.run import Run, apply
from cutline.samples import SAMPLES

T = TypeVar("T")


@dataclass(frozen=True)
class Work:
    """The open file and what the analyst has chosen for it."""

    source: Source
    table: Table
    preparation: Preparation
    algorithm: Algorithm

    def features(self) -> Features:
        return prepare(self.table, self.preparation)

    def run(self) -> Run:
        analysis = Analysis.of(
            reading=self.table.reading, preparation=self.preparation, algorithm=self.algorithm
        )
        return apply(analysis, self.table)


@dataclass(frozen=True)
class Upload:
    """The file on the Data page. While it has a problem, it doesn't replace the work."""

    source: Source
    reading: Reading  # only what the analyst overrode
    table: Table | None = None
    problem: Problem | None = None


@dataclass
class _Session:
    work: Work | None = None
    last_good: Work | None = None  # the latest work that gave a result
    upload: Upload | None = None  # the file of the work
    attempt: Upload | None = None  # a file not read yet, or one with a problem
    refusal: Problem | None = None
    sample_in_link: str | None = None
    algorithms: dict[str, Algorithm] = field(default_factory=dict)
    preferences: dict[str, Any] = field(default_factory=dict)
    page: str = ""
    widgets_before: set[str] = field(default_factory=set)  # drawn by this page's previous run
    widgets: set[str] = field(default_factory=set)


def _session() -> _Session:
    if "cutline" not in st.session_state:
        st.session_state["cutline"] = _Session()
    return cast(_Session, st.session_state["cutline"])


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
    name = st.query_params.get("sample")
    if name and name != session.sample_in_link:
        session.sample_in_link = name
        if name in SAMPLES:
            session.attempt = Upload(SAMPLES[name].source(), Reading())
        else:
            known = ", ".join(SAMPLES)
            refuse(Problem("unknown_sample", f"The link names no sample. Choose from: {known}."))
    attempt = session.attempt
    if attempt is None or attempt.problem:
        return
    try:
        attempt = replace(attempt, table=read(attempt.source, attempt.reading))
        candidate = _work_on(attempt)
        candidate.features()
    except Problem as problem:
        session.attempt = replace(attempt, problem=problem)
        if attempt.table and session.work is None:
            accept_upload()
    else:
        _adopt(attempt, candidate)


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
    session.work, session.upload, session.attempt, session.last_good = work, upload, None, None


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
        open_file(shown.source, step)
    elif isinstance(step, Preparation):
        session.work = replace(work(), preparation=step)
    elif isinstance(step, Algorithm):
        session.algorithms[work().algorithm.name] = work().algorithm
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
    _adopt(Upload(source, table.reading, table), opened)
    st.query_params.pop("sample", None)


def algorithm(name: str) -> Algorithm:
    """The named algorithm as the analyst last left it."""
    if work().algorithm.name == name:
        return work().algorithm
    return _session().algorithms.get(name) or algorithm_named(name)


def set_aside(algorithm: Algorithm) -> None:
    """Remember settings for an algorithm that isn't the one in use."""
    _session().algorithms[algorithm.name] = algorithm


def run() -> Run:
    """The current result. A setting that gives none is refused, and the last result stays."""
    session, wanted = _session(), work()
    try:
        result = wanted.run()
    except Problem as problem:
        good = session.last_good
        if good is None or good is wanted or good.preparation != wanted.preparation:
            raise
        session.work = good
        refuse(problem)
        return good.run()
    session.last_good = wanted
    return result


def refuse(problem: Problem) -> None:
    """Have the page say once why a change wasn't made."""
    _session().refusal = problem


def take_refusal() -> Problem | None:
    problem, _session().refusal = _session().refusal, None
    return problem


# Presentation: kept across pages, dropped with the file, never part of the analysis


def preference(name: str, default: T) -> T:
    return cast(T, _session().preferences.get(name, default))


def prefer(name: str, value: object) -> None:
    _session().preferences[name] = value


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
