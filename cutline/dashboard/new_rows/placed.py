"""A new file's rows in their clusters, and how they compare with the original."""

from functools import partial
from html import escape
from pathlib import Path

import numpy as np
import pandas as pd
import streamlit as st

from clustering_core import assigning, figures
from clustering_core.assigning import Assignment, Drift, Model
from clustering_core.explaining import NOISE, percent
from clustering_core.exporting import assigned_bytes, check_fits_excel, has_lines
from clustering_core.problems import Problem
from clustering_core.reading import distinct
from clustering_core.wording import count
from cutline.dashboard import charts, controls, tables, text, transfer
from cutline.document import View

MOST_CHANGES = 5
MOST_LISTED = 1_000
CHANGED = {"steady": "", "watch": "a little", "refit": "clearly"}


def downloads(assigned: Assignment) -> None:
    formats = {"Download Excel": ".xlsx", "Download CSV": ".csv"}
    try:
        check_fits_excel(assigned.table)
    except Problem:
        del formats["Download Excel"]
    for label, suffix in formats.items():
        transfer.download_button(
            label,
            partial(assigned_bytes, assigned, suffix),
            f"{Path(assigned.table.name).stem} clusters{suffix}",
            key=f"placed{suffix}",
            primary=suffix == ".xlsx",
        )
    if has_lines(assigned.table):
        transfer.download_button(
            "Download lines",
            partial(assigned_bytes, assigned, ".csv", lines=True),
            f"{Path(assigned.table.name).stem} clusters, original lines.csv",
            key="placed-lines",
        )


def shares(assigned: Assignment) -> None:
    model, drift = assigned.model, assigning.drift(assigned)
    body, weighted = [], assigned.weighted_shares
    for label in (*range(1, min(len(model.clusters), tables.MOST_CLUSTERS) + 1), 0):
        share, rows = drift.shares[label], np.count_nonzero(assigned.labels == label)
        if label or share.before or rows:
            now = percent(share.now) if share.grade == "steady" else f"<b>{percent(share.now)}</b>"
            body.append([tag(model, label), f"{rows:,}", now, percent(share.before)])
            if weighted is not None:
                body[-1].append(percent(weighted[label]))
    header = ["Cluster", "New rows", "Share", "Original share"]
    tables.html_table("Shares", header + ["New, weighted"] * (weighted is not None), body)
    if model.analysis.preparation.weights:
        text.line("The share and the original share count rows, without weights.", quiet=True)


def changes(drift: Drift) -> None:
    text.box("warning" if drift.grade == "refit" else "info", drift.message, "drift")
    for change in drift.changes[:MOST_CHANGES]:
        text.line(change.sentence)
    if (more := len(drift.changes) - MOST_CHANGES) > 0:
        text.line(f"And {count(more, 'more change')}: see Columns.", quiet=True)


def columns(drift: Drift) -> None:
    body = [
        [escape(c.subject), percent(c.now), percent(c.before), CHANGED[c.grade]]
        for c in drift.columns
    ]
    header = ["Each column’s clearest difference", "New rows", "Original", "Changed"]
    tables.html_table("Columns compared", header, body)
    text.line(
        "A difference counts as a change only if it is sizeable and beyond chance.", quiet=True
    )


def rows(assigned: Assignment) -> None:
    results, own = assigned.results, assigned.table.frame
    chosen = np.arange(len(results))
    flagged = np.flatnonzero(results["reason"].notna())
    if len(flagged) and controls.field(st.toggle, "Only flagged rows", View, "new_rows_flagged"):
        chosen = flagged
    chosen = chosen[: MOST_LISTED + 1]
    added = results.iloc[chosen][["cluster", "cluster_name", *["reason"] * bool(len(flagged))]]
    added.columns = pd.Index(distinct(added.columns, own.columns))
    shown = pd.concat([added, own.iloc[chosen]], axis=1)
    numbers = assigned.table.row_numbers
    shown.index = pd.Index(chosen + 1 if numbers is None else numbers[chosen], name="Row\u00a0")
    tables.rows(shown, assigned.table, "New rows and their clusters", MOST_LISTED)


def on_map(assigned: Assignment) -> None:
    model, labels = assigned.model, assigned.labels
    slots = tuple(cluster.colour for cluster in model.clusters)
    if figure := figures.labelled_map(assigned.columns, model.analysis.preparation, labels, slots):
        charts.plot(figure, key="new-rows-map", height=400, label="Map of the new rows")
        sampled = "The map shows a sample of the new rows. " * (len(labels) >= figures.MOST_POINTS)
        text.line(f"{sampled}The colours are those of the table above.", quiet=True)
    else:
        text.line("None of the new rows has a place.")


def tag(model: Model, label: int) -> str:
    if not label:
        return tables.cluster_tag(NOISE, figures.NOISE_COLOUR)
    cluster = model.clusters[label - 1]
    colour = figures.colour(cluster.colour)
    return tables.cluster_tag(f"{label} · {cluster.name}", colour)
