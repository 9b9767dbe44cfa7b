"""The Suggest button, and the three clusterings that it offers."""

from collections.abc import Sequence

import plotly.graph_objects as go
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from clustering_core import choosing, figures, progress
from clustering_core.cache import digest
from clustering_core.comparing import method_of
from clustering_core.figures import thumbnails
from cutline.dashboard import cards, events, pins, shell, state, text, verdict
from cutline.server import jobs


def button() -> None:
    words = "Try many methods and settings on these features, and show the three best."
    if st.button("Suggest", key="suggest", icon=":material/lightbulb:", help=words, size="small"):
        _offer()


@st.dialog("Suggestions", width="large")
def _offer() -> None:
    offers, bar = st.container(), st.progress(0.0, "Working")
    with jobs.in_fragment(_in_steps(bar)), offers:
        features = state.work().features()
        advice = choosing.suggest(features)
        runs = [each.run for each in advice.suggestions]
        axes = figures.first_axes(features)
        with progress.part("Drawing the suggestions", 0, 1):
            slots = figures.matched_slots(runs) if runs else []
            plots = thumbnails(features, axes, runs, slots)
        text.notices([n for n in advice.notices if n.level == "warning"], key="suggest")
        places = []
        for at, column in enumerate(st.columns(choosing.OFFERED)[: len(runs)]):
            with column.container(border=True, gap="xsmall", height="stretch"):
                _card(advice.suggestions[at], plots[at], slots[at], at)
                places.append(st.empty())
        with st.container(horizontal=True, vertical_alignment="center"):
            if st.button("Pin all and compare"):
                events.later(lambda: pins.add(*(run.analysis for run in runs)))()
                shell.switch_to("compare")
            text.line(" ".join(n.message for n in advice.notices if n.level == "info"), quiet=True)
        for run, place in zip(runs, places, strict=True):
            with place:
                verdict.summary(run)
    bar.empty()


def _card(
    suggestion: choosing.Suggestion, figure: go.Figure, slots: Sequence[int], at: int
) -> None:
    algorithm = suggestion.run.analysis.algorithm
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        text.line(method_of(algorithm), strong=True)
        key = f"use--{digest(algorithm)[:8]}"
        if st.button("Use this", key, type="secondary" if at else "primary", size="small"):
            state.change(algorithm)
            st.rerun()
    cards.picture(suggestion.run, figure, slots, key=f"suggestion-{at}", height=220)
    text.line(suggestion.why, quiet=True)


def _in_steps(bar: DeltaGenerator) -> progress.Listener:
    """The shell's bar would be behind the dialog."""
    shown = ("", 0.0)

    def show(task: str, done: float) -> None:
        nonlocal shown
        if shown != (step := (task, round(done, 2))):
            bar.progress(done, task)
            shown = step

    return show
