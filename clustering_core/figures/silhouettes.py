"""The silhouette plot."""

from collections.abc import Sequence

import numpy as np

from clustering_core.explaining import Outline
from clustering_core.figures.colours import NOISE_COLOUR
from clustering_core.figures.legend import MOST_DRAWN, Legend
from clustering_core.figures.text import Figure, figure, trace
from clustering_core.wording import count

NARROWEST = 0.015  # of the plot, so that a tiny cluster still shows
GAP = 0.008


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
