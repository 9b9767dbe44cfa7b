"""Pinned results: keeping one, and going back to it."""

import streamlit as st

from clustering_core.comparing import Pin, Pins
from clustering_core.pipeline import apply
from clustering_core.reading import read
from clustering_core.run import Run
from cutline.dashboard import controls, shell, state


def kept() -> Pins:
    return state.preference("pins", Pins())


def keep(pins: Pins) -> None:
    state.prefer("pins", pins)


def add(*runs: Run) -> None:
    for run in runs:
        keep(kept().added(run.analysis))


def run_of(pin: Pin) -> Run:
    work, reading = state.work(), pin.analysis.reading
    table = work.table if reading == work.table.reading else read(work.source, reading)
    return apply(pin.analysis, table)


def button(run: Run) -> None:
    pinned = kept().find(run.analysis) is not None
    st.button(
        "Pinned" if pinned else "Pin",
        key="pin",
        on_click=controls.guarded(lambda: add(run)),
        disabled=pinned,
        size="small",
        icon=":material/keep:",
        help=None if pinned else "Keep this result, to compare it with others or come back to it.",
    )


def return_to(run: Run) -> None:
    """The known label stays, unless it would change the result."""
    preparation, known = run.analysis.preparation, state.work().preparation.known_label
    if known in preparation.by_name and known not in preparation.clustered:
        preparation = preparation.with_role([str(known)], "known_label")
    state.resume(run.table, preparation, run.analysis.algorithm)
    shell.switch_to("cluster")
