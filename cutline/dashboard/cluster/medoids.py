"""The real rows that stand at the centres of the clusters, where a method has them."""

from html import escape
from typing import Any

import pandas as pd
import streamlit as st

from clustering_core import views
from clustering_core.run import Run
from cutline.dashboard import tables, text


def show(run: Run) -> None:
    if run.clustering.medoids is None:
        return
    rows = run.clustering.medoids[: tables.MOST_CLUSTERS]
    columns = run.analysis.preparation.clustered[: tables.MOST_COLUMNS]
    cells = run.table.frame[columns].iloc[run.features.rows[rows]].to_numpy(object)
    slots = views.colour_slots(run.features.points, run.analysis.algorithm)
    body = [
        [tables.cluster_tag(cluster, views.colour(slot)), escape(name)]
        + [escape(_cell(value)) for value in values]
        for name, values, cluster, slot in zip(
            views.row_names(run, rows), cells, tables.numbered_names(run), slots, strict=False
        )
    ]
    st.subheader("Medoids", anchor=False)
    tables.html_table("Medoids", ["Cluster", "Medoid", *columns], body)
    text.line("A medoid is the real row to which the rest of its cluster is closest.", quiet=True)


def _cell(value: Any) -> str:
    if pd.isna(value):
        return "–"
    if isinstance(value, pd.Timestamp):
        return value.date().isoformat()
    return f"{value:.10g}" if isinstance(value, float) else str(value)
