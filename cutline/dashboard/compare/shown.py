"""Which results are compared: the pins and, until there are two, the current result."""

from dataclasses import dataclass
from functools import partial

import streamlit as st

from clustering_core.comparing import Pin
from clustering_core.problems import Problem
from clustering_core.run import Run
from clustering_core.wording import quote
from cutline.dashboard import controls, pins, state, text

CURRENT = "Current result"


@dataclass(frozen=True, eq=False)
class Result:
    name: str
    run: Run
    pinned: bool


def results() -> list[Result]:
    found = [result for pin in pins.kept().pins if (result := _pinned(pin))]
    if len(found) > 1:
        return found
    try:
        current = state.run()
    except Problem:
        if found:
            return found
        raise
    if pins.kept().find(current.analysis):
        return found
    taken = any(result.name == CURRENT for result in found)
    return [*found, Result(CURRENT + " (not pinned)" * taken, current, pinned=False)]


def _pinned(pin: Pin) -> Result | None:
    try:
        return Result(pin.name, pins.run_of(pin), pinned=True)
    except Problem as problem:
        key = f"broken-{pins.kept().pins.index(pin)}"
        with text.box("warning", f"{quote(pin.name)} gives no result. {problem.message}", key):
            st.button("Remove", key=key, on_click=remove, args=(pin.name,), size="small")
        return None


def remove(name: str) -> None:
    pins.keep(pins.kept().without(name))


def heading(result: Result, at: int) -> None:
    """The name, which can be typed over, and what can be done with the result."""
    with st.container(horizontal=True, vertical_alignment="center", wrap=False, gap="xsmall"):
        if not result.pinned:
            text.line(result.name, strong=True)
            pins.button(result.run)
            return
        controls.bound(
            st.text_input,
            f"Name of pin {at + 1}",
            key=f"pin-name-{at}",
            value=result.name,
            on_change=lambda typed: pins.keep(pins.kept().renamed(result.name, typed)),
            label_visibility="collapsed",
        )
        action = partial(st.button, type="tertiary", size="small")
        if action("Open", key=f"pin-open-{at}", help="Go back to this result."):
            pins.return_to(result.run)
        action("Unpin", key=f"pin-remove-{at}", on_click=remove, args=(result.name,))
