"""The clusters in brief, so that opening a file is all it takes to see a result."""

from html import escape

import streamlit as st

from clustering_core import figures
from clustering_core.comparing import method_of
from clustering_core.explaining import percent
from clustering_core.figures import MOST_POINTS, thumbnails
from clustering_core.problems import Problem
from clustering_core.wording import count
from cutline.dashboard import charts, names, state, tables, text, verdict
from cutline.dashboard.compare import solutions

MOST_LISTED = 7


def show() -> None:
    """Call it last: the table is on screen while this is worked out."""
    try:
        _clusters()
    except Problem as problem:
        text.problem(problem, key="result")


def _clusters() -> None:
    judgement, headline = verdict.place(), st.empty()
    with text.waiting("Finding the clusters…", headline):
        run = state.run()
        features, sizes, legend = run.features, run.clustering.sizes, names.legend(run)
    total = len(features.points)
    with headline:
        edited = ", edited by hand" * bool(run.analysis.edits)
        sampled = ". The plot shows a sample of the rows." * (total >= MOST_POINTS)
        text.line(method_of(run.analysis.algorithm) + edited + sampled, quiet=True)
    axes = figures.first_axes(features)
    label = f"{'Map' if axes[0].map else 'Scatter plot'} of {count(len(sizes), 'cluster')}"
    charts.plot(thumbnails(features, axes, [run])[0], key="first-result", height=200, label=label)
    body = [
        [tables.tag(legend, cluster), f"{size:,}", escape(percent(run.shares[cluster - 1]))]
        for cluster, size in enumerate(sizes[:MOST_LISTED], 1)
    ]
    if len(sizes) > MOST_LISTED:
        rest = int(sizes[MOST_LISTED:].sum())
        more = count(len(sizes) - MOST_LISTED, "more cluster")
        body.append([more, f"{rest:,}", escape(percent(run.shares[MOST_LISTED:].sum()))])
    share = "Weighted share" if features.preparation.weights else "Share"
    tables.html_table("Clusters found", ["Cluster", "Rows", share], body, "cl-brief")
    if run.why_k:
        text.line(run.why_k.message, quiet=True)
        solutions.link()
    with judgement:
        verdict.summary(run)
