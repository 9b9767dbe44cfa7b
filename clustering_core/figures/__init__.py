"""Plotly figures that the dashboard and the exports share. Each sets its height, but no theme."""

from clustering_core.figures.axes import (
    Axis,
    AxisName,
    axis,
    axis_names,
    default_axes,
    hidden_variance,
    made_axis,
)
from clustering_core.figures.cluster_map import ClusterMap, map_figure
from clustering_core.figures.colours import (
    NOISE_COLOUR,
    PALETTE,
    colour,
    colour_slots,
    founders,
    swept_slots,
)
from clustering_core.figures.dendrogram import dendrogram
from clustering_core.figures.flows import OTHERS, Flows, Stage, moves, splits
from clustering_core.figures.leaves import leaf_profiles
from clustering_core.figures.legend import MOST_DRAWN, Legend
from clustering_core.figures.means import cluster_means
from clustering_core.figures.plotted import plotted_rows, rows_inside
from clustering_core.figures.profile import MOST_NAMED, profile_map, separation_bars
from clustering_core.figures.ribbons import move_diagram, split_diagram
from clustering_core.figures.shades import shade
from clustering_core.figures.silhouettes import silhouette_plot
from clustering_core.figures.spreads import block_curves, distributions
from clustering_core.figures.text import column_ticks, literal, named_axis
from clustering_core.figures.thumbnail import MOST_POINTS, thumbnails

__all__ = [
    "MOST_DRAWN",
    "MOST_NAMED",
    "MOST_POINTS",
    "NOISE_COLOUR",
    "OTHERS",
    "PALETTE",
    "Axis",
    "AxisName",
    "ClusterMap",
    "Flows",
    "Legend",
    "Stage",
    "axis",
    "axis_names",
    "block_curves",
    "cluster_means",
    "colour",
    "colour_slots",
    "column_ticks",
    "default_axes",
    "dendrogram",
    "distributions",
    "founders",
    "hidden_variance",
    "leaf_profiles",
    "literal",
    "made_axis",
    "map_figure",
    "move_diagram",
    "moves",
    "named_axis",
    "plotted_rows",
    "profile_map",
    "rows_inside",
    "separation_bars",
    "shade",
    "silhouette_plot",
    "split_diagram",
    "splits",
    "swept_slots",
    "thumbnails",
]
