"""The Features page's charts. Axes hold positions, since shortened names can coincide."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from clustering_core.explaining import percent
from clustering_core.figures import column_ticks, literal, named_axis
from clustering_core.preparing import Distribution
from clustering_core.shortening import ROOMY, statement
from cutline.dashboard import charts, text

MOST_BARS = 12
GREY, BLUE = "#b4bcc5", "#1583a3"


def shares(frame: pd.DataFrame) -> None:
    frame = frame.sort_values("before", ascending=False)
    shown = frame.loc[frame.max(axis=1).round(6).nlargest(MOST_BARS).index].sort_values("before")
    names = list(shown.index)
    # Key words can stand for a question, but not for a statement.
    longest = ROOMY if any(statement(name, ROOMY) for name in names) else 26
    figure = go.Figure(
        [
            go.Bar(
                x=shown[stage].tolist(),
                name=title,
                orientation="h",
                marker_color=colour,
                customdata=column_ticks(names, 70),
                hovertemplate="%{customdata}<br>%{x:.1%}",
                text=[percent(share) for share in shown[stage]],
                textposition="outside" if len(names) <= 9 else "none",
                cliponaxis=False,
            )
            for stage, title, colour in (
                ("after", "As prepared", BLUE),
                ("before", "Unscaled", GREY),
            )
        ],
        layout={
            "xaxis": {"title": "Share of the distance between rows", "tickformat": ".1~%"},
            "yaxis": _named_axis(names, longest, MOST_BARS),
            "legend": {"orientation": "h", "y": 1, "yanchor": "bottom", "traceorder": "reversed"},
            "margin": {"r": 36},
            "bargap": 0.28,
            "dragmode": False,
        },
    )
    height = min(310, 130 + 40 * len(names))
    charts.plot(figure, key="shares", height=height, label="Each column's share of the distance")
    if len(frame) > MOST_BARS:
        text.line(f"The {MOST_BARS} largest shares of {len(frame):,}.", quiet=True)


def distribution(before: Distribution, after: Distribution | None) -> None:
    if not after:
        _bars(before, "In the file", BLUE)
        return
    left, right = st.columns(2)
    with left:
        _bars(before, "In the file", GREY)
    with right:
        _bars(after, "As clustered", BLUE, ticks=False)


def _bars(spread: Distribution, title: str, colour: str, ticks: bool = True) -> None:
    # Words read better beside the bars, and numbers under them.
    beside = not spread.continuous and max(map(len, spread.labels), default=0) > 6
    labelled, counted = ("y", "x") if beside else ("x", "y")
    bars = go.Bar(
        {counted: spread.counts},
        orientation="h" if beside else "v",
        marker_color=colour,
        customdata=[literal(label, 70) for label in spread.labels],
        hovertemplate=("%{customdata}: " if ticks else "") + "%{value:,} rows<extra></extra>",
    )
    every = -(-len(spread.labels) // (4 if spread.continuous else 12)) or 1
    axis = named_axis([literal(label, 30) for label in spread.labels], every)
    layout = {
        f"{labelled}axis": axis
        | ({"autorange": "reversed"} if beside else {"title": title, "showticklabels": ticks}),
        f"{counted}axis": {"title": "Rows"},
        "margin": {"t": 6},
        "bargap": 0.06 if spread.continuous else 0.25,
        "dragmode": False,
        "uirevision": labelled,
    }
    charts.plot(go.Figure(bars, layout), key=title, height=210, label="Distribution of the column")


def correlation_map(matrix: pd.DataFrame) -> None:
    names = list(matrix.columns)
    whole = column_ticks(names, 60)
    cells = go.Heatmap(
        z=matrix.round(2).to_numpy().tolist(),
        zmin=-1,
        zmax=1,
        colorscale=[[0, "#d55e00"], [0.5, "#f1f3f5"], [1, BLUE]],
        colorbar={"thickness": 10, "outlinewidth": 0},
        text=[[f"{row}<br>{column}" for column in whole] for row in whole],
        hovertemplate="%{text}<br>Correlation %{z}<extra></extra>",
        texttemplate="%{z:.2f}" if len(names) <= 8 else None,
    )
    layout = {
        "xaxis": _named_axis(names, 16, 20),
        "yaxis": _named_axis(names, 26, 20) | {"autorange": "reversed"},
        "margin": {"t": 6},
        "uirevision": len(names),
    }
    charts.plot(go.Figure(cells, layout), key="correlation", height=350, label="Correlation map")


def curves(lines: pd.DataFrame, title: str) -> None:
    style = {"mode": "lines", "line": {"width": 1, "color": BLUE}, "opacity": 0.45}
    figure = go.Figure(
        [go.Scatter(y=row.tolist(), hoverinfo="skip", **style) for row in lines.to_numpy()],
        layout={
            "xaxis": _named_axis(list(lines.columns), 18, 12) | {"tickangle": -45},
            "yaxis": {"title": title},
            "showlegend": False,
            "dragmode": False,
        },
    )
    charts.plot(figure, key="curves", height=340, label="Rows across the block")


def _named_axis(names: Sequence[str], longest: int, most: int) -> dict[str, Any]:
    return named_axis(column_ticks(names, longest), every=-(-len(names) // most) or 1)
