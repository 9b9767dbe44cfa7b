"""The new rows clustered afresh: which names carry over, and who moved."""

from functools import partial

import pandas as pd
import streamlit as st

from clustering_core import assigning
from clustering_core.assigning import Assignment, Refit
from clustering_core.explaining import NOISE
from clustering_core.figures import Legend
from clustering_core.problems import Problem
from clustering_core.reading import Source, distinct
from clustering_core.run import Run
from clustering_core.wording import listing, quote
from cutline.dashboard import controls, files, saved, state, tables, text
from cutline.dashboard.new_rows import inputs
from cutline.document import NewRows

MOST_LISTED = 1_000


def show(assigned: Assignment, source: Source, original: Run | None) -> None:
    clusters, moves = st.columns([2, 3], gap="medium")
    try:
        refit = assigning.refit(assigned)
    except Problem as problem:
        text.problem(problem, key="refit", remedies=False)
        return
    with clusters:
        _clusters(assigned, refit)
        controls.button(
            "Continue with these clusters",
            partial(saved.go_on_with, source, refit),
            key="continue",
            then="cluster",
            help="This closes the open file. Undo brings it back."
            if state.current_work()
            else None,
        )
    with moves:
        try:
            _moves(assigned, refit, original)
        except Problem as problem:
            text.problem(problem, key="moves", remedies=False)


def _clusters(assigned: Assignment, refit: Refit) -> None:
    run, old = refit.run, assigned.model.names
    legend = Legend.of(run, refit.names)
    body = [
        [
            tables.tag(legend, at + 1),
            f"{run.clustering.sizes[at]:,}",
            f"cluster {refit.sources[at]}" if refit.sources[at] else "new",
        ]
        for at in range(min(run.clustering.k, tables.MOST_CLUSTERS))
    ]
    tables.html_table("Refitted clusters", ["Refitted cluster", "Rows", "Was"], body)
    if assigned.model.analysis.edits and not run.analysis.edits:
        text.line("The model’s edits by hand were made on other rows, so a refit has none.")
    if gone := [quote(name) for at, name in enumerate(old, 1) if at not in set(refit.sources)]:
        text.line(f"No cluster now matches {listing(gone)}.", quiet=True)


def _moves(assigned: Assignment, refit: Refit, original: Run | None) -> None:
    earlier: Run | Assignment
    if original:
        earlier = original
    else:
        text.line("To see who moved, add the earlier file. The model keeps no IDs.")
        if not (source := inputs.earlier_file()):
            return
        earlier = assigning.assign(assigned.model, source, files=files.lookups())
    if not (options := assigning.id_columns(earlier, refit)):
        text.line("To show who moved, both files need a column of IDs under the same name.")
        return
    summary, choice = st.columns([3, 1], vertical_alignment="center")
    with choice:
        column = controls.field(
            st.selectbox, "ID column", NewRows, "id_column", options[0], options=options
        )
    moves = assigning.who_moved(earlier, refit, column)
    with summary:
        text.line(moves.sentence)
    if len(listed := moves.moved[: MOST_LISTED + 1]):
        old, new = (NOISE, *assigned.model.names), (NOISE, *refit.names)
        rows = {
            "Row": moves.row_numbers[: len(listed)],
            "From": [old[label] for label in moves.before[listed]],
            "To": [new[label] for label in moves.after[listed]],
        }
        ids = refit.run.table.frame[column].iloc[moves.rows[listed]].astype("str")
        frame = pd.DataFrame(rows, pd.Index(ids, name="ID"))
        frame.columns = pd.Index(distinct(rows, refit.run.table.kinds))
        tables.rows(frame, refit.run.table, "Rows that moved", MOST_LISTED)
