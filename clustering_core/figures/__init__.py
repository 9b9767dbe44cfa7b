"""Plotly figures that the dashboard and the exports share. Each sets its height, but no theme."""

from clustering_core.figures.accuracy import accuracy_curves
from clustering_core.figures.axes import (
    Axis,
    AxisName,
    axis,
    axis_names,
    centres,
    default_axes,
    first_axes,
    hidden_variance,
    is_wide,
    made_axis,
)
from clustering_core.figures.colours import (
    MOST_DRAWN,
    NOISE_COLOUR,
    PALETTE,
    Legend,
    colour,
    colour_slots,
    founders,
    matched_slots,
    shade,
    swept_slots,
)
from clustering_core.figures.dendrogram import dendrogram
from clustering_core.figures.distributions import block_curves, distributions
from clustering_core.figures.dots import ClusterMap, map_figure
from clustering_core.figures.drawing import column_ticks, literal, named_axis
from clustering_core.figures.flows import (
    OTHERS,
    move_diagram,
    moves,
    split_diagram,
    splits,
)
from clustering_core.figures.heat_colours import strip_columns
from clustering_core.figures.heat_map import (
    MOST_ORDERED,
    HeatMap,
    is_two_way,
    letters,
    ordered_rows,
)
from clustering_core.figures.heat_picture import Margins, heat_picture, key_picture
from clustering_core.figures.maps import Basemap
from clustering_core.figures.profiles import (
    MOST_NAMED,
    profile_map,
    separation_bars,
    silhouette_plot,
)
from clustering_core.figures.projections import (
    PROJECTIONS,
    ProjectionName,
    projection,
    projections_for,
)
from clustering_core.figures.scatter import (
    MOST_POINTS,
    labelled_map,
    plotted_rows,
    rows_inside,
    thumbnails,
)

__all__ = [
    "MOST_DRAWN",
    "MOST_NAMED",
    "MOST_ORDERED",
    "MOST_POINTS",
    "NOISE_COLOUR",
    "OTHERS",
    "PALETTE",
    "PROJECTIONS",
    "Axis",
    "AxisName",
    "Basemap",
    "ClusterMap",
    "HeatMap",
    "Legend",
    "Margins",
    "ProjectionName",
    "accuracy_curves",
    "axis",
    "axis_names",
    "block_curves",
    "centres",
    "colour",
    "colour_slots",
    "column_ticks",
    "default_axes",
    "dendrogram",
    "distributions",
    "first_axes",
    "founders",
    "heat_picture",
    "hidden_variance",
    "is_two_way",
    "is_wide",
    "key_picture",
    "labelled_map",
    "letters",
    "literal",
    "made_axis",
    "map_figure",
    "matched_slots",
    "move_diagram",
    "moves",
    "named_axis",
    "ordered_rows",
    "plotted_rows",
    "profile_map",
    "projection",
    "projections_for",
    "rows_inside",
    "separation_bars",
    "shade",
    "silhouette_plot",
    "split_diagram",
    "splits",
    "strip_columns",
    "swept_slots",
    "thumbnails",
]
