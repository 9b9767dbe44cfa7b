"""The real rows that stand at the centres of the clusters, where a method has them."""

from html import escape

import streamlit as st

from clustering_core import explaining
from clustering_core.run import Run
from cutline.dashboard import names, tables, text


def show(run: Run) -> None:
    if run.clustering.medoids is None:
        return
    rows = run.clustering.medoids[: tables.MOST_CLUSTERS]
    columns = run.analysis.preparation.clustered[: tables.MOST_COLUMNS]
    cells = run.table.frame[columns].iloc[run.features.rows[rows]].to_numpy(object)
    legend = names.legend(run)
    body = [
        [
            tables.tag(legend, cluster),
            escape(name),
            *(escape(explaining.printed(cell) or "–") for cell in own),
        ]
        for cluster, (name, own) in enumerate(
            zip(explaining.row_names(run, rows), cells, strict=True), 1
        )
    ]
    st.header("Medoids", anchor=False)
    tables.html_table("Medoids", ["Cluster", "Medoid", *columns], body)
    text.line("A medoid is the real row to which the rest of its cluster is closest.", quiet=True)
