"""Choosing the model, the new file and the day. They are part of the document."""

from collections.abc import Sequence
from datetime import date
from functools import partial

import streamlit as st

from clustering_core import assigning
from clustering_core.assigning import Model
from clustering_core.problems import Problem
from clustering_core.reading import SUFFIXES, Reading, Source, limits
from clustering_core.run import Run
from clustering_core.wording import count, quote
from cutline.dashboard import controls, events, files, names, state, text, transfer
from cutline.document import NewRows


def choose_model() -> tuple[Model | None, Run | None]:
    """The model, and the run that it is of if that is at hand."""
    options = {False: "Current result"} if state.current_work() else {}
    try:
        if not _switch("Clusters from", "use_saved", options | {True: "Saved model"}):
            run = state.run()
            model = assigning.model_of(run, names.of(run), names.report(run))
            text.line(_about(model))
            return model, run
        if source := _upload("Saved model", "model", [".json"], assigning.MOST_MB, use_saved=True):
            model = assigning.load_model(source)
            text.line(_about(model), quiet=True)
            return model, None
    except Problem as problem:
        text.problem(problem, key="model")
    return None, None


def is_typed() -> bool:
    return _switch("New rows", "use_typed", {False: "Upload a file", True: "Type one row"})


def new_file() -> Source | None:
    return _upload("New file", "file", SUFFIXES, limits().max_mb, overrides=Reading(), as_of=None)


def earlier_file() -> Source | None:
    return _upload("Earlier file", "earlier", SUFFIXES, limits().max_mb)


def as_of(model: Model, day: date | None) -> None:
    """The day in effect, for a model that clusters on a date. Emptied, it is found again."""
    if model.as_of:
        chosen = state.document().new_rows.as_of
        controls.field(
            partial(st.date_input, value=None),
            "As of (yours)" if chosen else "As of",
            NewRows,
            "as_of",
            day,
            min_value=date.min,
            max_value=date.max,
            format="YYYY-MM-DD",
            width=150,
            help="Dates count as the days before this one. Unless you set it, it is the model’s "
            "day, or the latest in the new rows if that is later.",
        )


def _upload(
    label: str, field: str, suffixes: Sequence[str], most_mb: int, **along: object
) -> Source | None:
    """`along` is what else changes when a file is chosen."""
    chosen = events.later(lambda file: files.attach(field, file, **along), any_file=True)
    place = st.container(horizontal=True, vertical_alignment="center", wrap=False, gap="xsmall")
    if source := files.source_of(getattr(state.document().new_rows, field)):
        with place:
            text.line(quote(source.name), strong=True)
        place = place.popover("Replace", size="small", key=f"another-{field}-{source.key}")
    with place:
        transfer.uploader(label, suffixes, chosen, key=f"new-rows-{field}", max_mb=most_mb)
    return source


def _switch(label: str, field: str, options: dict[bool, str]) -> bool:
    looks = {"options": options, "required": True}
    return bool(controls.field(st.segmented_control, label, NewRows, field, True, **looks))


def _about(model: Model) -> str:
    return (
        f"{model.analysis.algorithm.title}, {count(len(model.clusters), 'cluster')}, made from "
        f"{count(sum(model.sizes), 'row')} and {count(len(model.columns), 'column')}."
    )
