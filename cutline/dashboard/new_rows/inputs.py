"""Choosing the model and the new file. Both are kept across pages."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from clustering_core import assigning
from clustering_core.assigning import Model
from clustering_core.problems import Problem
from clustering_core.reading import SUFFIXES, Reading, Source, limits
from clustering_core.run import Run
from clustering_core.wording import count, quote
from cutline.dashboard import controls, names, state, text, transfer

CURRENT, SAVED = "Current result", "Saved model"
FILE, TYPED = "Upload a file", "Type one row"


def choose_model() -> tuple[Model | None, Run | None]:
    """The model, and the run that it is of if that is at hand."""
    options = [CURRENT, SAVED] if state.current_work() else [SAVED]
    try:
        if _switch("Clusters from", "new-rows-from", options) == CURRENT:
            run = state.run()
            model = assigning.model_of(run, names.of(run))
            text.line(_about(model))
            return model, run
        if source := upload("Saved model", "new-rows-model", [".json"], assigning.MOST_MB):
            model = assigning.load_model(source)
            text.line(f"{quote(source.name)}: {_about(model)}", quiet=True)
            return model, None
    except Problem as problem:
        text.problem(problem, key="model")
    return None, None


def is_typed() -> bool:
    return _switch("New rows", "new-rows-how", [FILE, TYPED]) == TYPED


def table_file(label: str, key: str) -> Source | None:
    return upload(label, key, SUFFIXES, limits().max_mb)


def upload(label: str, key: str, suffixes: Sequence[str], most_mb: int) -> Source | None:
    transfer.uploader(label, suffixes, partial(state.prefer, key), key=key, max_mb=most_mb)
    kept: Source | None = state.preference(key, None)
    return kept


def overrides(source: Source) -> Reading:
    """What the analyst chose about reading this file."""
    return state.preference(f"new-rows-reading-{source.key}", Reading())


def override(source: Source, reading: Reading) -> None:
    state.prefer(f"new-rows-reading-{source.key}", reading)


def _switch(label: str, key: str, options: list[str]) -> str:
    return controls.preference(
        st.segmented_control, label, key=key, default=options[0], options=options, required=True
    )


def _about(model: Model) -> str:
    return (
        f"{model.analysis.algorithm.title}, {count(len(model.clusters), 'cluster')}, made from "
        f"{count(sum(model.sizes), 'row')} and {count(len(model.columns), 'column')}."
    )
