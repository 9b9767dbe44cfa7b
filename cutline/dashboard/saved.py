"""Saved files: downloading the model, and reopening an analysis or a model."""

from contextlib import suppress
from functools import partial

import streamlit as st

from clustering_core import assigning
from clustering_core.explaining import MOST_DESCRIBED
from clustering_core.pipeline import apply
from clustering_core.problems import Problem
from clustering_core.reading import Source
from clustering_core.run import Run
from cutline.dashboard import names, shell, state, text, transfer


def model_button(run: Run, stem: str) -> None:
    """What the file gives away is said before it is taken."""
    try:
        model = assigning.model_of(run, names.of(run))
        data = assigning.model_bytes(model)
    except Problem as problem:
        text.problem(problem, key="model")
        return
    transfer.download_button("Download model", lambda: data, f"{stem}.model.json", key="model")
    holds = assigning.disclosure(model)
    if holds.level == "warning":
        text.notices([holds], key="model")
    else:
        text.line(holds.message, quiet=True)


def reopen(source: Source) -> None:
    """Apply a saved analysis or model to this file."""
    with st.popover("Reopen an analysis", icon=":material/history:"):
        text.line("Choose the analysis or the model that you saved on the Share page.")
        chosen = partial(state.prefer, "to-reopen")
        transfer.uploader(
            "Saved analysis", [".json"], chosen, key="data-analysis", max_mb=assigning.MOST_MB
        )
        if (file := state.preference("to-reopen", None)) is None:
            return
        chosen(None)
        try:
            stored = assigning.load(file)
            run = apply(*assigning.reopen(stored, source))
        except Problem as problem:
            text.problem(problem, key="reopen", remedies=False)
            return
        go_on_with(source, run, assigning.names_for(stored, run) or ())


def go_on_with(source: Source, run: Run, carried: tuple[str, ...]) -> None:
    """Make this the open work, under these names, and show it."""
    state.open_result(source, run)
    pairs = enumerate(zip(carried[:MOST_DESCRIBED], names.of(run), strict=False), 1)
    changed = {cluster: name for cluster, (name, shown) in pairs if name != shown}
    for cluster in changed:  # first, as two clusters may be swapping names
        names.rename(run, cluster, "")
    for cluster, name in changed.items():
        with suppress(Problem):  # too long to have been typed: the proposed name stays
            names.rename(run, cluster, name)
    shell.switch_to("cluster")
