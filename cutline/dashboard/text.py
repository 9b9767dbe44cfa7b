"""Words on the page. Streamlit reads Markdown in most places; what goes through here stays text."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from html import escape
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from clustering_core import progress
from clustering_core.problems import Notice, Problem, Remedy
from clustering_core.wording import count
from cutline.dashboard import controls, state

Taking = Callable[[Any], Callable[[], object]]


def line(words: str, *, quiet: bool = False, strong: bool = False) -> None:
    """One paragraph; `quiet` is the size and shade of a caption."""
    style = "cl-quiet" if quiet else "cl-strong" if strong else ""
    st.html(f'<p class="cl-line {style}">{escape(words)}</p>')


def problem(problem: Problem, key: str = "problem", remedies: bool = True) -> None:
    """A remedy changes the open file's analysis, so a problem with another file has none."""
    work = state.current_work()
    message = work.table.codebook.reworded(problem.message) if work else problem.message
    _message("problem", message, problem.remedies if remedies else (), key, state.changing_to)


def notices(
    notices: Iterable[Notice],
    key: str = "notices",
    most: int = 3,
    taking: Taking = state.changing_to,
) -> None:
    """Warnings first, and all past `most` in a fold. `taking` gives what a remedy's button does."""
    if work := state.current_work():
        notices = [notice.titled(work.table.codebook.named) for notice in notices]
    ordered = list(enumerate(sorted(notices, key=lambda notice: notice.level != "warning")))
    for number, notice in ordered[:most]:
        _message(notice.level, notice.message, notice.remedies, f"{key}-{number}", taking)
    if folded := ordered[most:]:
        with st.expander(count(len(folded), "more note" if most else "note"), type="compact"):
            for number, notice in folded:
                _message(notice.level, notice.message, notice.remedies, f"{key}-{number}", taking)


def box(level: str, message: str, key: str) -> DeltaGenerator:
    """A message, with room for buttons beside it."""
    role = "alert" if level == "problem" else "note"
    made = st.container(horizontal=True, vertical_alignment="center", key=f"cl-{level}-{key}")
    made.html(f'<p class="cl-line cl-message" role="{role}">{escape(message)}</p>')
    return made


def _message(
    level: str, message: str, remedies: tuple[Remedy, ...], key: str, taking: Taking
) -> None:
    with box(level, message, key):
        if not remedies:
            return
        with st.container(horizontal=True, width="content", gap="xsmall"):
            for number, remedy in enumerate(remedies):
                controls.button(
                    remedy.label,
                    taking(remedy.step),
                    key=f"remedy-{key}-{number}",
                    about=remedy.step,
                    size="small",
                )


def progress_bar(place: DeltaGenerator) -> progress.Listener:
    """In `place`, an `st.empty`."""
    place.progress(0.0, "Working")
    shown_at = 0.0  # the first report always shows, as the next may be long in coming

    def show(task: str, done: float) -> None:
        nonlocal shown_at
        if time.monotonic() - shown_at > 0.1:
            # Streamlit raises here if the visitor has moved on, which stops the work.
            place.progress(done, task)
            shown_at = time.monotonic()

    return show


@contextmanager
def waiting(words: str, place: DeltaGenerator) -> Iterator[None]:
    """Says this in `place`, an `st.empty`, and takes it back if the work inside fails."""
    with place:
        line(words, quiet=True)
    try:
        yield
    except Exception:
        place.empty()
        raise
