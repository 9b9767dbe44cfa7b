"""Saved files: downloading the model, and reopening an analysis or a model."""

from dataclasses import replace
from functools import partial

import streamlit as st

from clustering_core import assigning
from clustering_core.problems import Problem
from clustering_core.reading import Source
from clustering_core.run import Run
from cutline.dashboard import events, files, names, projects, state, text, transfer
from cutline.links.rows import Copy
from cutline.project import is_project


def model_button(run: Run, stem: str) -> None:
    """What the file gives away is said before it is taken."""
    try:
        model = assigning.model_of(run, names.of(run), names.report(run))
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
        chosen = events.later(partial(_reopen, source), then="cluster")
        transfer.uploader(
            "Saved analysis", [".json"], chosen, key="data-analysis", max_mb=assigning.MOST_MB
        )


def _reopen(source: Source, saved: Source) -> None:
    if is_project(saved):
        projects.open_file(saved)
        return
    copy = state.work().table if isinstance(source, Copy) else None
    try:
        loaded = assigning.load(saved)
        refit = assigning.repeat(loaded, copy or source, files=files.lookups())
        if copy and refit.run.table is not copy:
            raise Problem(*Copy.NOT_READ_AGAIN.args)
    except Problem as problem:  # its remedies are for the saved analysis, not the open one
        where = " Upload it under Reshape, then reopen the analysis."
        message = problem.message + where * (problem.code == "missing_lookup")
        raise Problem(problem.code, message) from None
    # Edits that don't fit this file come along too, so that the pages say so.
    edits = (loaded.analysis if isinstance(loaded, assigning.Model) else loaded).edits
    run = replace(refit.run, analysis=refit.run.analysis.with_step(edits))
    go_on_with(source, replace(refit, run=run))


def go_on_with(source: Source, refit: assigning.Refit) -> None:
    """Make this the open work, under the model's names if there was one."""
    run = refit.run
    fields = files.reported_as(run, refit.report) if refit.model_report else {}
    if refit.model_names:
        fields["names"] = files.given_as(run, refit.names)
    files.open_analysis(source, run.table, run.analysis, **fields)
