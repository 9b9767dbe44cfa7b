"""Which results are compared: the pins and, until there are two, the current result."""

from dataclasses import dataclass, replace
from functools import partial

import streamlit as st

from clustering_core import figures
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
    pin: Pin | None = None
    slots: tuple[int, ...] = ()  # colours, alike for matching groups

    @property
    def id(self) -> str:
        return self.pin.id if self.pin else "current"


def compared(with_current: bool = False) -> list[Result]:
    """The one in use keeps the colours that it has on the other pages."""
    found, in_use = _found(with_current), pins.kept().find(state.work().analysis)
    anchor = next((at for at, each in enumerate(found) if each.pin in (in_use, None)), 0)
    slots = figures.matched_slots([each.run for each in found], anchor)
    return [replace(each, slots=own) for each, own in zip(found, slots, strict=True)]


def _found(with_current: bool) -> list[Result]:
    found = [result for pin in pins.kept().pins if (result := _pinned(pin))]
    if len(found) > 1 and not with_current:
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
    return [*found, Result(CURRENT + " (not pinned)" * taken, current)]


def _pinned(pin: Pin) -> Result | None:
    try:
        return Result(pin.name, pins.run_of(pin), pin)
    except Problem as problem:
        words = f"{quote(pin.name)} gives no result. {problem.message}"
        with text.box("warning", words, f"broken-{pin.id}"):
            controls.button("Remove", partial(_unpin, pin), key="unpin", about=pin.id, size="small")
        return None


def _unpin(pin: Pin) -> None:
    pins.keep(pins.kept().without(pin.id))


def heading(result: Result, at: int) -> None:
    """The name, which can be typed over, and what can be done with the result."""
    with st.container(horizontal=True, vertical_alignment="center", wrap=False, gap="xsmall"):
        if not (pin := result.pin):
            text.line(result.name, strong=True)
            pins.button(result.run)
            return
        controls.bound(
            st.text_input,
            f"Name of pin {at + 1}",
            key=f"pin-name-{pin.id}",
            value=pin.name,
            on_change=lambda typed: pins.keep(pins.kept().renamed(pin.id, typed)),
            label_visibility="collapsed",
        )
        action = partial(controls.button, about=pin.id, type="tertiary", size="small")
        words = "Go back to this result."
        action("Open", partial(pins.return_to, pin), key="pin-open", then="cluster", help=words)
        action("Unpin", partial(_unpin, pin), key="unpin")
