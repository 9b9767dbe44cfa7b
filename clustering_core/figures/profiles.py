"""The profile heat map, the bars of the columns that separate, and the silhouette plot."""

from collections.abc import Sequence

import numpy as np

from clustering_core.explaining import Line, Outline, Profile, Separation
from clustering_core.figures.colours import MOST_DRAWN, NOISE_COLOUR, SCALE, STRONGEST, Legend
from clustering_core.figures.drawing import (
    Figure,
    column_ticks,
    figure,
    literal,
    named_axis,
    trace,
    wrapped,
)
from clustering_core.wording import count

MOST_NAMED = 12  # more clusters are headed by their numbers
NARROWEST = 0.015  # of the plot, so that a tiny cluster still shows
GAP = 0.008


def profile_map(profile: Profile, legend: Legend, lines: Sequence[int]) -> Figure:
    """Coloured by difference from all rows, and printed in the file's own units."""
    clusters = legend.drawn(profile.clusters)
    places = [profile.clusters.index(cluster) for cluster in clusters]
    differences = profile.differences[np.ix_(lines, places)]
    figures = [[literal(text) for text in profile.figures(line, places)] for line in lines]
    titles = [profile.lines[line].title for line in lines]
    for line, row in zip(lines, figures, strict=True):
        if (counts := profile.bases.get(profile.lines[line].variable)) is not None:
            bases = zip(row, [*counts[list(clusters)], counts.sum()], strict=True)
            row[:] = [f"{text}<br>Base {base:,}" for text, base in bases]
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
        text=[_fitting(profile, line, places, room + 2) for line in lines],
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
    base = f" (base {line.variable.base:,})" if line.variable.base else ""
    return (label if line.variable.clustered else f"<i>{label}</i>") + base


def _fitting(profile: Profile, line: int, places: list[int], room: int) -> list[str]:
    """Of "Strongly agree (4.6)", just the number where the answer would spill over."""
    both = zip(*(profile.figures(line, places, brief) for brief in (False, True)), strict=True)
    return [literal(full if len(full) <= room else brief) for full, brief in both]


def separation_bars(separations: Sequence[Separation]) -> Figure:
    bars = trace(
        "bar",
        x=[found.explained for found in separations],
        orientation="h",
        marker_color=[NOISE_COLOUR if found.is_noise else "#1583a3" for found in separations],
        text=[f"{found.explained:.0%}, {found.words}" for found in separations],
        textposition="outside",
        cliponaxis=False,
        hovertext=[wrapped(found.title) for found in separations],
        hoverinfo="text",
    )
    layout = {
        "xaxis": {
            "title": "How much of the column’s variation the clusters account for",
            "tickformat": ".0%",
            "range": [0, 1],
            "side": "top",
        },
        "yaxis": named_axis(column_ticks([found.title for found in separations], 60))
        | {"range": [len(separations) - 0.5, -0.5]},
        "margin": {"r": 120},
        "height": 70 + (30 if len(separations) <= 15 else 22) * len(separations),
        "dragmode": False,
    }
    return figure([bars], layout)


def silhouette_plot(outlines: Sequence[Outline], legend: Legend) -> Figure:
    """The clusters side by side, each as wide as its rows, best fit first."""
    total = sum(outline.size for outline in outlines)
    traces, middles, ticks, start = [], [], [], 0.0
    for outline in outlines[:MOST_DRAWN]:
        cluster, width = outline.cluster, max(outline.size / total, NARROWEST)
        heights = outline.heights.round(3).tolist()
        traces.append(
            trace(
                "scatter",
                x=np.linspace(start, start + width, len(heights) + 1).round(5).tolist(),
                y=[*heights, heights[-1]],
                mode="lines",
                line={"shape": "hv", "width": 0, "color": legend.colour(cluster)},
                fill="tozeroy",
                fillcolor=legend.colour(cluster, 0.85),
                hovertext=f"{legend.label(cluster, 70)}<br>Average silhouette {outline.mean:.2f}"
                f"<br>{count(outline.misfits, 'row')} of {outline.size:,} below zero",
                hoverinfo="text",
            )
        )
        middles.append(start + width / 2)
        ticks.append(legend.label(cluster, int(width * 170)) if width > 0.08 else str(cluster))
        start += width + GAP
    mean = sum(outline.mean * outline.size for outline in outlines) / total
    layout = {
        "xaxis": {"tickvals": middles, "ticktext": ticks, "tickangle": 0, "showgrid": False},
        "yaxis": {"title": "Silhouette", "rangemode": "tozero"},
        "margin": {"t": 8, "r": 56},
        "height": 190,
        "showlegend": False,
        "hovermode": "x",
        "dragmode": False,
    }
    return figure(traces, layout).add_hline(
        mean,
        line={"color": NOISE_COLOUR, "dash": "dot", "width": 1.5},
        annotation={"text": f"Average<br>{mean:.2f}", "xanchor": "left", "yanchor": "middle"},
    )
