"""Plotly figures that the dashboard and the exports share. Each sets its height, but no theme."""

from clustering_core.figures.legend import MOST_DRAWN, Legend
from clustering_core.figures.profile import MOST_NAMED, profile_map, separation_bars
from clustering_core.figures.silhouettes import silhouette_plot
from clustering_core.figures.spreads import block_curves, distributions
from clustering_core.figures.text import column_ticks, literal, named_axis

__all__ = [
    "MOST_DRAWN",
    "MOST_NAMED",
    "Legend",
    "block_curves",
    "column_ticks",
    "distributions",
    "literal",
    "named_axis",
    "profile_map",
    "separation_bars",
    "silhouette_plot",
]
