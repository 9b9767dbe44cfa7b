"""The profile heat map, and the bars of how well each column separates the clusters."""

from collections.abc import Sequence

import numpy as np

from clustering_core.explaining import Line, Profile, Separation
from clustering_core.figures.colours import NOISE_COLOUR
from clustering_core.figures.legend import Legend
from clustering_core.figures.shades import SCALE, STRONGEST
from clustering_core.figures.text import (
    Figure,
    column_ticks,
    figure,
    literal,
    named_axis,
    trace,
    wrapped,
)

MOST_NAMED = 12  # more clusters are headed by their numbers


def profile_map(profile: Profile, legend: Legend, lines: Sequence[int]) -> Figure:
    """Coloured by difference from all rows, and printed in the file's own units."""
    clusters = legend.drawn(profile.clusters)
    places = [profile.clusters.index(cluster) for cluster in clusters]
    differences = profile.differences[np.ix_(lines, places)]
    figures = [[literal(text) for text in profile.figures(line, places)] for line in lines]
    titles = [profile.lines[line].title for line in lines]
    groups = [*(legend.label(cluster, 70) for cluster in clusters), "All rows"]
    few = len(clusters) <= MOST_NAMED
    room = 150 // len(groups)  # characters
    cells = trace(
        "heatmap",
        z=np.column_stack([differences, np.zeros(len(lines))]).round(3).tolist(),
        zmin=-STRONGEST,
        zmax=STRONGEST,
        colorscale=SCALE,
        showscale=False,
        text=[[_fitting(text, room + 2) for text in row] for row in figures],
        texttemplate="%{text}",
        textfont={"size": 13 if few else 9},
        hovertext=[
            [
                f"{group}<br>{wrapped(title)}: {text}"
                for group, text in zip(groups, row, strict=True)
            ]
            for title, row in zip(titles, figures, strict=True)
        ],
        hoverinfo="text",
        xgap=2,
        ygap=2,
    )
    heads = [legend.label(cluster, room, 3) if few else str(cluster or "N") for cluster in clusters]
    ticks = [_side_label(profile.lines[line], 60 if few else 26) for line in lines]
    layout = {
        "xaxis": named_axis([*heads, "All rows" if few else "All"])
        | {"side": "top", "tickangle": 0},
        "yaxis": named_axis(ticks) | {"autorange": "reversed"},
        "height": 80 + 26 * len(lines),
        "dragmode": False,
    }
    return figure([cells], layout)


def _side_label(line: Line, longest: int) -> str:
    label = literal(line.shortened(longest))
    return label if line.variable.clustered else f"<i>{label}</i>"


def _fitting(text: str, room: int) -> str:
    """Of "Strongly agree (4.6)", just the number where the answer would spill over."""
    if len(text) > room and text.endswith(")"):
        return text.rpartition("(")[2][:-1]
    return text


def separation_bars(separations: Sequence[Separation]) -> Figure:
    bars = trace(
        "bar",
        x=[found.explained for found in separations],
        orientation="h",
        marker_color=[NOISE_COLOUR if found.is_noise else "#1583a3" for found in separations],
        text=[f"{found.explained:.0%}, {found.words}" for found in separations],
        textposition="outside",
        cliponaxis=False,
        hovertext=[wrapped(found.column) for found in separations],
        hoverinfo="text",
    )
    layout = {
        "xaxis": {
            "title": "How much of the column’s variation the clusters account for",
            "tickformat": ".0%",
            "range": [0, 1],
            "side": "top",
        },
        "yaxis": named_axis(column_ticks([found.column for found in separations], 60))
        | {"range": [len(separations) - 0.5, -0.5]},
        "margin": {"r": 120},
        "height": 70 + (30 if len(separations) <= 15 else 22) * len(separations),
        "dragmode": False,
    }
    return figure([bars], layout)
