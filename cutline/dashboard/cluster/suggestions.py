"""The Suggest button, and the three clusterings that it offers."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import plotly.graph_objects as go
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from clustering_core import choosing, figures, progress
from clustering_core.comparing import method_of
from clustering_core.figures import thumbnails
from clustering_core.preparing import Features
from clustering_core.run import Run
from cutline.dashboard import controls, pins, state, text, thumbnail, verdict
from cutline.server import jobs


def button() -> None:
    words = "Try many methods and settings on these features, and show the three best."
    if st.button("Suggest", key="suggest", icon=":material/lightbulb:", help=words, size="small"):
        places: list[DeltaGenerator] = []
        # Filled from outside: a dialog's own buttons would wait for the search to end.
        st.dialog("Suggestions", width="large", on_dismiss="rerun")(
            lambda: places.append(st.container())
        )()
        with places[0]:
            _offer()


def _offer() -> None:
    """In the order that they are ready. Nothing comes in above a button, which would move it."""
    top = st.container(horizontal=True, vertical_alignment="center", wrap=False)
    quick, offers, notes = top.container(), st.container(), st.container(gap="xsmall")
    with jobs.in_dialog(text.progress_bar(bar := st.empty())):  # the shell's is behind the dialog
        features = state.work().features()
        pin_all = top.container(width=170, horizontal_alignment="right", gap=None)
        pin_all.space(1)  # an empty container would keep no room
        with quick:
            _best_setting(features)
        advice = choosing.suggest(features, jobs.ahead)
        runs = [each.run for each in advice.suggestions]
        axes = figures.first_axes(features)
        with progress.part("Drawing the suggestions", 0, 1):
            slots = figures.matched_slots(runs)
            plots = thumbnails(features, axes, runs, slots)
        summaries = verdict.coming(*runs)  # no sooner, or the plots would wait for a worker
        places = []
        for at, column in enumerate(offers.columns(choosing.OFFERED)[: len(runs)]):
            with column.container(border=True, gap="xsmall", height="stretch"):
                _card(advice.suggestions[at], plots[at], slots[at], at)
                places.append(st.empty())
        with pin_all:
            pin = partial(pins.add, *(run.analysis for run in runs))
            controls.button("Pin all and compare", pin, key="pin-all", then="compare", size="small")
        for summary, place in zip(summaries, places, strict=True):
            with place:
                summary()
        with notes:
            notices = advice.notices()
            text.notices([n for n in notices if n.level == "warning"], key="suggest")
            text.line(" ".join(n.message for n in notices if n.level == "info"), quiet=True)
    bar.empty()


def _best_setting(features: Features) -> None:
    """The tuning plot has its fits already, so this is there at once."""
    if run := choosing.best_setting(features, state.run().analysis.algorithm):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            _use(run, "own")
            with st.container(gap=None):
                text.line(f"The best with your method: {method_of(run.analysis.algorithm)}")
                thumbnail.sizes(run, tuple(figures.colour_slots(run)))


def _card(
    suggestion: choosing.Suggestion, figure: go.Figure, slots: Sequence[int], at: int
) -> None:
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        text.line(method_of(suggestion.run.analysis.algorithm), strong=True)
        _use(suggestion.run, at, type="secondary" if at else "primary")
    thumbnail.picture(suggestion.run, figure, slots, key=f"suggestion-{at}", height=220)
    text.line(suggestion.why, quiet=True)


def _use(run: Run, place: object, **looks: Any) -> None:
    use = partial(state.change, algorithm := run.analysis.algorithm)
    controls.button("Use this", use, key="use", about=(algorithm, place), size="small", **looks)
