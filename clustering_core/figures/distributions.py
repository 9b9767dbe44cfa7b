"""One column's distribution in each cluster, and each cluster's curve along a block."""

from typing import Any

import numpy as np

from clustering_core.explaining import Curves, Spread, in_units
from clustering_core.figures.colours import NOISE_COLOUR, Legend
from clustering_core.figures.drawing import (
    Figure,
    Trace,
    column_ticks,
    figure,
    literal,
    named_axis,
    trace,
)
from clustering_core.wording import count

# Pale, so that dark figures read on them, and unlike the clusters' own colours.
LEVELS = (
    "#8dd3c7", "#fdb462", "#bebada", "#fb8072", "#80b1d3",
    "#ffed6f", "#b3de69", "#fccde5", "#bc80bd", "#d9d9d9",
)  # fmt: skip
DAY = 86_400_000  # milliseconds
PANEL_HEIGHT = 170


def distributions(spread: Spread, legend: Legend) -> Figure:
    clusters = legend.drawn(spread.table.index)
    traces, layout = (
        _stacks(spread, clusters) if spread.counted else _boxes(spread, clusters, legend)
    )
    if len(clusters) > 15 and not spread.counted:  # below, it would be off the screen
        layout["xaxis"]["side"] = "top"
    layout |= {
        "yaxis": named_axis([legend.label(cluster, 50) for cluster in clusters])
        | {"range": [len(clusters) - 0.5, -0.5]},
        "height": 110 + int(np.clip(360 // len(clusters), 24, 70)) * len(clusters),
        "uirevision": literal(spread.variable.name),
    }
    return figure(traces, layout)


def _boxes(spread: Spread, clusters: list[int], legend: Legend) -> tuple[list[Any], dict[str, Any]]:
    variable = spread.variable
    scale = DAY if variable.kind == "date" else 1
    traces = []
    for place, cluster in enumerate(clusters):
        found = spread.table.loc[cluster].to_numpy(float)
        if np.isnan(found).any():
            continue
        _, *ends, _ = (found * scale).tolist()
        parts = dict(zip(("lowerfence", "q1", "median", "q3", "upperfence"), ends, strict=True))
        lowest, *_, highest = figures = [variable.figure(value) for value in found]
        words = (
            f"{legend.label(cluster, 70)}<br>Median {literal(figures[3])}"
            f"<br>Middle half: {literal(figures[2])} to {literal(figures[4])}"
            f"<br>All: {literal(lowest)} to {literal(highest)}"
        )
        traces += [
            trace(
                "box",
                **{name: [value] for name, value in parts.items()},
                y=[place],
                orientation="h",
                width=0.6,
                line_color=legend.colour(cluster),
                fillcolor=legend.colour(cluster, 0.35),
                hoverinfo="skip",
            ),
            trace("scatter", x=[ends[2]], y=[place], opacity=0, hovertext=words, hoverinfo="text"),
        ]
    axis = {"title": literal(variable.title, 120), "type": "date" if scale == DAY else "linear"}
    if variable.kind == "share" or variable.unit == "%":
        axis["tickformat"] = "~%"
    return traces, {"xaxis": axis, "showlegend": False, "hovermode": "y", "dragmode": False}


def _stacks(spread: Spread, clusters: list[int]) -> tuple[list[Any], dict[str, Any]]:
    from plotly.colors import sample_colorscale

    counts = spread.table.loc[clusters].to_numpy(float)
    sizes = spread.sizes.loc[clusters].to_numpy(float)
    shares = sizes / sizes.sum(axis=1, keepdims=True).clip(1e-300)
    levels = list(spread.table.columns)
    colours = list(LEVELS)
    if spread.variable.kind != "categories":
        steps = np.linspace(0, 1, max(len(levels), 2)).tolist()
        colours = sample_colorscale([[0, "#6ba5e7"], [0.5, "#e6e8eb"], [1, "#ef9a5b"]], steps)
    traces = [
        trace(
            "bar",
            x=shares[:, at].tolist(),
            name=literal(level, 40),
            orientation="h",
            marker_color=colours[at],
            text=[f"{share:.0%}" if share >= 0.04 else "" for share in shares[:, at]],
            textposition="inside",
            insidetextanchor="middle",
            textfont_color="#12171d",
            hovertext=[f"{literal(level, 90)}: {count(int(n), 'row')}" for n in counts[:, at]],
            hoverinfo="text",
        )
        for at, level in enumerate(levels)
    ]
    layout = {
        "xaxis": {
            "title": literal(spread.variable.title, 120),
            "tickformat": ".0%",
            "range": [0, 1],
        },
        "barmode": "stack",
        "showlegend": True,
        "legend": {"orientation": "h", "y": 1, "yanchor": "bottom", "traceorder": "normal"},
        "margin": {"r": 24},
        "dragmode": False,
    }
    return traces, layout


def block_curves(curves: Curves, legend: Legend) -> Figure:
    """A panel for each cluster, all on one scale, with the average of all rows dashed."""
    clusters = legend.drawn(curves.mean.index)
    across = 2 if len(clusters) in (2, 4) else min(len(clusters), 3 if len(clusters) < 10 else 5)
    down = -(-len(clusters) // across)
    names = curves.span.titles or curves.span.names
    ticks = column_ticks(names, 18)
    every = -(-len(names) // (24 // across)) if curves.span.is_series else len(names) // 16 + 1
    below = 34 if curves.span.is_series else 84  # pixels for a panel's ticks
    pitch = PANEL_HEIGHT * (2 if down == 1 else 1) + below
    traces: list[Trace] = []
    layout: dict[str, Any] = {"annotations": []}
    for at, cluster in enumerate(clusters):
        (row, column), suffix = divmod(at, across), str(at + 1) if at else ""
        left, top = column / across, 1 - (row + 24 / pitch) / down
        layout[f"xaxis{suffix}"] = named_axis(ticks, every) | {
            "domain": [left, left + 1 / across - 0.02],
            "anchor": f"y{suffix}",
            "tickangle": 0 if curves.span.is_series else -45,
            "range": [-0.5, len(names) - 0.5],
            "automargin": False,
        }
        layout[f"yaxis{suffix}"] = {
            "domain": [1 - (row + 1 - below / pitch) / down, top],
            "anchor": f"x{suffix}",
            "matches": "y" if at else None,
            "showticklabels": column == 0,
        }
        title = legend.label(cluster, 170 // across)
        where = {"xref": "paper", "yref": "paper", "xanchor": "left", "yanchor": "bottom"}
        layout["annotations"].append(
            {"text": f"<b>{title}</b>", "x": left, "y": top, "showarrow": False, **where}
        )
        panel = {"xaxis": f"x{suffix}", "yaxis": f"y{suffix}", "mode": "lines"}
        traces += _panel(curves, cluster, legend, panel)
    layout |= {"height": pitch * down, "showlegend": False, "hovermode": "x", "dragmode": False}
    return figure(traces, layout | {"margin": {"t": 0, "b": 0}})


def _panel(curves: Curves, cluster: int, legend: Legend, panel: dict[str, str]) -> list[Trace]:
    low, mean, high = (
        part.loc[cluster].to_numpy().tolist() for part in (curves.low, curves.mean, curves.high)
    )
    words = [
        f"{literal(name, 90)}<br>Average {in_units(average, '', 3)}"
        + f"<br>8 in 10 rows: {in_units(least, '', 3)} to {in_units(most, '', 3)}" * (least <= most)
        for name, least, average, most in zip(
            curves.span.titles or curves.span.names, low, mean, high, strict=True
        )
    ]
    quiet = {"hoverinfo": "skip", **panel}
    dashed = {"color": NOISE_COLOUR, "dash": "dot", "width": 1.5}
    return [
        trace("scatter", y=low, line_width=0, **quiet),
        trace(
            "scatter",
            y=high,
            line_width=0,
            fill="tonexty",
            fillcolor=legend.colour(cluster, 0.25),
            **quiet,
        ),
        trace("scatter", y=curves.overall.tolist(), line=dashed, **quiet),
        trace(
            "scatter",
            y=mean,
            line_color=legend.colour(cluster),
            hovertext=words,
            hoverinfo="text",
            **panel,
        ),
    ]
