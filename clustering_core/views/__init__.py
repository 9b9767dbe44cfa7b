"""The numbers behind every chart and table, so that all interfaces show the same ones."""

from clustering_core.views.axes import Axis, AxisName, axis, axis_names, default_axes, made_axis
from clustering_core.views.colours import NOISE_COLOUR, PALETTE, colour, colour_slots, founders
from clustering_core.views.leaves import leaf_profiles
from clustering_core.views.means import cluster_means
from clustering_core.views.plotted import plotted_rows, rows_inside
from clustering_core.views.rows import printed, row_names, row_table

__all__ = [
    "NOISE_COLOUR",
    "PALETTE",
    "Axis",
    "AxisName",
    "axis",
    "axis_names",
    "cluster_means",
    "colour",
    "colour_slots",
    "default_axes",
    "founders",
    "leaf_profiles",
    "made_axis",
    "plotted_rows",
    "printed",
    "row_names",
    "row_table",
    "rows_inside",
]
