"""One visitor's document, as the pages read and change it. `files` opens files into it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

import streamlit as st
from pydantic import BaseModel

from clustering_core.algorithms import Algorithm, algorithm_named
from clustering_core.explaining import ReportSettings
from clustering_core.preparing import Preparation
from clustering_core.problems import Problem
from clustering_core.reading import Reading, read
from clustering_core.run import Run
from clustering_core.settings import Settings
from clustering_core.shaping import shaping_of
from cutline.document import Charts, Document, History, NewRows, Sharing, View, rebased
from cutline.links.rows import Copy
from cutline.server import tab, workspaces
from cutline.server.workspace import Upload, Work

Part = TypeVar("Part", bound=Settings)
_PARTS: dict[type[Settings], str] = {
    Charts: "charts",
    Sharing: "sharing",
    NewRows: "new_rows",
    ReportSettings: "report",
}


# Reading


def document() -> Document:
    return tab.workspace().document


def view() -> View:
    return tab.workspace().view


def part(kind: type[Part]) -> Part:
    """The view, or a part of the document."""
    found = view() if kind is View else getattr(document(), _PARTS[kind])
    assert isinstance(found, kind)
    return found


def upload() -> Upload | None:
    """The file on the Data page. While it has a problem, it doesn't replace the work."""
    workspace = tab.workspace()
    return workspace.attempt or workspace.upload


def current_work() -> Work | None:
    return tab.workspace().work


def work() -> Work:
    if (open_work := current_work()) is None:
        raise Problem("no_file", "Upload a spreadsheet or open a sample first.")
    return open_work


def algorithm(name: str) -> Algorithm:
    """The named algorithm as the analyst last left it."""
    if (in_use := work().algorithm).name == name:
        return in_use
    return document().methods.get(name) or algorithm_named(name)


def run() -> Run:
    """The current result. A setting that gives none is refused, and the last result stays."""
    wanted = work()
    try:
        result = wanted.run()
    except Problem as problem:
        if not _retract():
            raise
        result = run()
        refuse(problem)
    # Asked for anew: the work may have been forgotten meanwhile.
    if (workspace := tab.workspace()).document.file:
        workspace.last_good = wanted.preparation
    return result


# Changing. All that one event changes is one undo step.


def edit(kind: type[Settings], **fields: Any) -> None:
    """Change fields of the document, of a part of it, or of the view."""
    workspace = tab.workspace()
    if kind is View:
        workspace.view = workspace.view.changed(**fields)
    elif kind is Document:
        workspace.document = workspace.document.changed(**fields)
    else:
        edit(Document, **{_PARTS[kind]: part(kind).changed(**fields)})


def change(step: BaseModel) -> None:
    """Use this step of an analysis from now on, such as a `Preparation` or an `Algorithm`."""
    workspace = tab.workspace()
    if not isinstance(step, Reading):
        workspace.document = workspace.document.with_analysis(work().analysis.with_step(step))
    elif shown := upload():
        if isinstance(shown.source, Copy):
            refuse(Copy.NOT_READ_AGAIN)
        else:
            workspace.attempt = Upload(shown.source, step)


def changing_to(step: BaseModel) -> Callable[[], None]:
    """For a step worked out from this screen. What has been edited by the click stays edited."""
    seen = _in_use(step)
    return lambda: change(rebased(seen, step, _in_use(step)))


def _in_use(like: BaseModel) -> BaseModel | None:
    if isinstance(like, Reading):
        return shown.reading if (shown := upload()) else None
    if open_work := current_work():
        return open_work.preparation if isinstance(like, Preparation) else open_work.algorithm
    return None


def refuse(problem: Problem) -> None:
    """Have the page say once why a change wasn't made."""
    tab.workspace().refusal = problem


def take_refusal() -> Problem | None:
    workspace = tab.workspace()
    problem, workspace.refusal = workspace.refusal, None
    return problem


# Undo, redo and forgetting


def can_move(by: int) -> bool:
    """-1 is undo and 1 is redo."""
    workspace = tab.workspace()
    return workspace.history.can_move(by) or (by < 0 and workspace.attempt is not None)


def move(by: int) -> None:
    workspace = tab.workspace()
    workspace.record()
    if workspace.attempt and by < 0:
        workspace.attempt = None
    elif workspace.history.can_move(by):
        _go_to(replace(workspace.history, at=workspace.history.at + by))


def _go_to(history: History) -> None:
    """Of each file only one table is held, so an earlier one is read or shaped again."""
    wanted, workspace = history.steps[history.at], tab.workspace()
    uploads = dict(workspace.uploads)
    if wanted.file and wanted.analysis:
        held = uploads[wanted.file]
        table = held.table if held.reading == wanted.overrides else None
        table = table or read(held.source, wanted.overrides)
        if shaping_of(table) != wanted.analysis.shaping:
            table = workspace.shaped(held.source, table, wanted.analysis.shaping)
        if table is not held.table:
            uploads[wanted.file] = Upload(held.source, wanted.overrides, table)
    if tab.workspace().document.file != wanted.file:
        workspace.last_good = None
    if workspace.uploads.keys() == uploads.keys():  # or they were forgotten meanwhile
        workspace.uploads, workspace.history, workspace.document = uploads, history, wanted
        workspace.attempt = workspace.notice = None


def _retract() -> bool:
    workspace = tab.workspace()
    workspace.record()
    if not workspace.work or workspace.last_good != workspace.work.preparation:
        return False
    if history := workspace.history.retracted():
        workspace.history, workspace.document = history, history.steps[history.at]
    return history is not None


def give_up() -> bool:
    """Take back the file or setting whose job was stopped. False if there is none."""
    workspace = tab.workspace()
    if workspace.attempt and not workspace.attempt.problem:
        workspace.attempt = None
        return True
    return _retract()


def forget() -> None:
    st.query_params.clear()
    workspaces.forget(tab.workspace())


def widget_value(key: str) -> Any:
    return st.session_state.get(key)
