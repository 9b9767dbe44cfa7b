"""Scores, each with a line on how to read it."""

from html import escape

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from clustering_core.cache import cached
from clustering_core.figures import column_ticks, literal, named_axis
from clustering_core.run import Run
from clustering_core.scoring import (
    Score,
    contingency,
    external_scores,
    likelihood_scores,
    scores_of,
)
from clustering_core.wording import count, number, quote
from cutline.dashboard import charts, controls, tables, text
from cutline.document import Charts

MOST_IN_HEAT_MAP = 30


def internal(run: Run) -> None:
    st.header("Scores", anchor=False)
    found = scores_of(run.features.points, run.clustering)
    _table("Scores", found + likelihood_scores(run.clustering))


def against_known_label(run: Run, name: str) -> None:
    st.header("Against the known label", anchor=False)
    text.line(f"How closely the clusters match {quote(name)}.", quiet=True)
    left, right = st.columns([3, 2], gap="medium")
    with right:
        counts = _contingency(run, name)
        if counts.size:
            shown = counts.iloc[:MOST_IN_HEAT_MAP]
            figure = _heat_map(shown, name)
            label = "Rows in each cluster by known label"
            charts.plot(figure, key="contingency", label=label)
            if len(shown) < len(counts):
                text.line(f"Only the largest {MOST_IN_HEAT_MAP} clusters are shown.", quiet=True)
        beta = controls.field(
            st.number_input,
            "V-measure beta",
            Charts,
            "beta",
            min_value=0.1,
            max_value=10.0,
            step=0.25,
            width=160,
            help="Above 1, completeness counts for more; below 1, homogeneity does.",
        )
    with left:
        _table("Scores against the known label", _external(run, name, beta))


@cached
def _external(run: Run, name: str, beta: float) -> list[Score]:
    labels, weights = run.clustering.labels, run.features.points.weights
    return external_scores(labels, run.features.column(name), beta, weights=weights)


@cached
def _contingency(run: Run, name: str) -> pd.DataFrame:
    return contingency(run.clustering.labels, run.features.column(name))


def _table(label: str, scores: list[Score]) -> None:
    body = [
        [
            escape(score.title),
            "not defined" if score.value is None else f"<b>{number(score.value)}</b>",
            escape(str(score.reason if score.value is None else score.reading)),
        ]
        for score in scores
    ]
    tables.html_table(label, ["Score", "Value", "How to read it"], body, "cl-scores")
    for note in dict.fromkeys(score.note for score in scores if score.note):
        text.line(note, quiet=True)


def _heat_map(counts: pd.DataFrame, name: str) -> go.Figure:
    """The labels run down the side, where there is room for words. The rarest share a line."""
    commonest = counts.columns.isin(counts.sum().nlargest(MOST_IN_HEAT_MAP).index)
    lines = counts.loc[:, commonest].T.to_numpy().tolist()
    down = column_ticks([str(level) for level in counts.columns[commonest]], 26)
    if others := int((~commonest).sum()):
        lines.append(counts.loc[:, ~commonest].sum(axis=1).tolist())
        down.append(count(others, "other"))
    cells = go.Heatmap(
        z=lines,
        texttemplate="%{z:,}",
        colorscale=["rgba(31,138,171,0.06)", "rgba(31,138,171,0.6)"],
        showscale=False,
        hoverinfo="skip",
        xgap=2,
        ygap=2,
    )
    across = [str(cluster or "Noise") for cluster in counts.index]
    layout = {
        "xaxis": named_axis(across) | {"title": "Cluster", "fixedrange": True},
        "yaxis": named_axis(down)
        | {"title": literal(name, 30), "fixedrange": True, "autorange": "reversed"},
        "height": max(230, 70 + 22 * len(down)),
    }
    return go.Figure(cells, layout)
