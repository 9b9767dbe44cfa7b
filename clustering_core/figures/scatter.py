"""Scatter plots: the rows to draw and to lasso, and thumbnails of results."""

from collections.abc import Sequence

import numpy as np

from clustering_core.arrays import Floats, Ints
from clustering_core.cache import cached
from clustering_core.comparing import labels_on
from clustering_core.figures.axes import Axis, AxisName, axis
from clustering_core.figures.colours import (
    NOISE_COLOUR,
    Slots,
    colour,
    colour_slots,
)
from clustering_core.figures.drawing import Figure, Trace, column_ticks, figure, literal, trace
from clustering_core.figures.maps import Map
from clustering_core.preparing import Features, Preparation
from clustering_core.reading import Table
from clustering_core.run import LEFT_OUT, Run

MOST_PLOTTED = 10_000
GRID = 50
FEWEST_PER_CLUSTER = 5
MOST_POINTS = 1_200
MOST_ADDED = 300
FEWEST_IN_THUMBNAIL = 3


def plotted_rows(x: Axis, y: Axis, labels: Ints) -> Ints:
    """Matrix rows to draw. Of a large table: a sample, every outlier, and some of every cluster.

    The sample doesn't follow the labels unless a cluster would vanish, so points stay put while
    the settings change.
    """
    rows, drawable = _spanning_sample(x, y)
    if len(rows) == len(drawable):
        return rows
    shown = np.bincount(labels[rows], minlength=labels.max() + 1)
    if shown[1:].min(initial=FEWEST_PER_CLUSTER) >= FEWEST_PER_CLUSTER:
        return rows
    faint = drawable[shown[labels[drawable]] < FEWEST_PER_CLUSTER]
    return np.union1d(rows, _first_few(faint, labels, FEWEST_PER_CLUSTER)[:MOST_PLOTTED])


def _first_few(rows: Ints, labels: Ints, few: int) -> Ints:
    """Of these rows, the first few of each cluster."""
    rows = rows[np.argsort(labels[rows], kind="stable")]
    return rows[np.arange(len(rows)) - np.searchsorted(labels[rows], labels[rows]) < few]


@cached
def _spanning_sample(x: Axis, y: Axis) -> tuple[Ints, Ints]:
    drawable = np.flatnonzero(~np.isnan(x.values) & ~np.isnan(y.values))
    if len(drawable) <= MOST_PLOTTED:
        return drawable, drawable
    # One row from every occupied cell of a grid keeps the outliers; chance picks the rest.
    cell = _strip(x.values[drawable]) * GRID + _strip(y.values[drawable])
    in_cell = np.full(GRID * GRID, -1)
    in_cell[cell] = drawable
    spanning = in_cell[in_cell >= 0]
    drawn = np.random.default_rng(0).choice(drawable, MOST_PLOTTED, replace=False)
    rest = drawn[~np.isin(drawn, spanning)][: MOST_PLOTTED - len(spanning)]
    return np.union1d(spanning, rest), drawable


def _strip(values: Floats) -> Ints:
    share = (values - values.min()) / (np.ptp(values) or 1)
    strips: Ints = np.minimum((share * GRID).astype(int), GRID - 1)
    return strips


@cached
def rows_inside(x: Axis, y: Axis, outline: list[list[float]]) -> Ints:
    """Every matrix row within the outline, drawn or not, by the even-odd rule."""
    corners = np.array(outline)
    places = np.column_stack([x.placed, y.placed])
    near = np.flatnonzero(((places >= corners.min(0)) & (places <= corners.max(0))).all(axis=1))
    near = near[np.argsort(places[near, 1])]
    across, up = places[near].T
    inside = np.zeros(len(near), bool)
    for (x0, y0), (x1, y1) in zip(corners, np.roll(corners, 1, axis=0), strict=True):
        if y0 != y1:
            level = slice(*np.searchsorted(up, sorted([y0, y1])))
            inside[level] ^= across[level] < x0 + (up[level] - y0) * (x1 - x0) / (y1 - y0)
    return np.sort(near[inside])


def thumbnails(
    features: Features,
    axes: Sequence[Axis | AxisName],
    runs: Sequence[Run],
    slots: Sequence[Slots] | None = None,
) -> list[Figure]:
    """Every result's clusters on the axes of `features`, whichever features it used itself.

    Each has its own colours, unless `slots` gives those of `matched_slots`.
    """
    x, y = (each if isinstance(each, Axis) else axis(features, each) for each in axes)
    drawable = np.flatnonzero(~np.isnan(x.values + y.values))
    labelings = [labels_on(features.table, run)[features.rows[drawable]] for run in runs]
    chosen = _sample(labelings)
    across, up = (axis.placed[drawable[chosen]] for axis in (x, y))
    layout = {
        **(
            x.map.basemap.layout(200)
            if x.map
            else {"xaxis": _axis(x, across), "yaxis": _axis(y, up)}
        ),
        "dragmode": False,
        "margin": {"l": 4, "r": 4, "t": 4, "b": 4},
        "font": {"size": 10},
        "showlegend": False,
        "hovermode": False,
    }
    colours = slots or [tuple(colour_slots(run)) for run in runs]
    return [
        figure(_traces(own, labels[chosen], across, up), layout)
        for own, labels in zip(colours, labelings, strict=True)
    ]


def labelled_map(
    table: Table, preparation: Preparation, labels: Ints, slots: Slots
) -> "Figure | None":
    """A sample of rows that were given their clusters, such as new ones. None without places."""
    placed = np.flatnonzero(labels != LEFT_OUT)
    rows = placed[_sample([labels[placed]])]
    if not (found := Map.of_rows(table, preparation, rows)):
        return None
    layout = {"margin": dict.fromkeys("lrtb", 4), "showlegend": False, "hovermode": False}
    return figure(_traces(slots, labels[rows], *found.places.T), layout | found.basemap.layout(600))


def _sample(labelings: Sequence[Ints]) -> Ints:
    """An even sample, and a few rows of each cluster that it would miss."""
    even = np.arange(0, len(labelings[0]), len(labelings[0]) // MOST_POINTS + 1)
    added: list[Ints] = [even[:0]]
    for labels in labelings:
        shown = np.bincount(labels[even] - LEFT_OUT, minlength=labels.max(initial=0) + 2)
        faint = np.flatnonzero(shown[labels - LEFT_OUT] < FEWEST_IN_THUMBNAIL)
        added.append(_first_few(faint, labels, FEWEST_IN_THUMBNAIL)[: MOST_ADDED // len(labelings)])
    return np.union1d(even, np.concatenate(added))


def _traces(slots: Slots, labels: Ints, across: Floats, up: Floats) -> list[Trace]:
    colours = np.array([NOISE_COLOUR, *map(colour, slots)])
    drawn = labels != LEFT_OUT
    painted = colours[labels[drawn]]
    size = 4 if len(labels) > 400 else 6
    # Noise first and the smallest clusters last, on top.
    return [
        trace(
            "scatter",
            x=across[drawn][painted == colour].tolist(),
            y=up[drawn][painted == colour].tolist(),
            mode="markers",
            marker={"color": colour, "size": size, "opacity": 0.8},
        )
        for colour in dict.fromkeys(colours.tolist())
    ]


def _axis(axis: Axis, places: Floats) -> dict[str, object]:
    low, high = (places.min(), places.max()) if len(places) else (0, 1)
    margin = 0.04 * (high - low) or 1
    layout: dict[str, object] = {
        "title": {"text": column_ticks([axis.title], 34)[0], "font": {"size": 11}, "standoff": 3},
        "range": [float(low - margin), float(high + margin)],
        "type": "date" if axis.kind == "date" else "linear",
        "fixedrange": True,
    }
    if axis.ticks:
        ticks = [literal(tick, 12) for tick in axis.ticks]
        layout |= {"tickvals": list(range(len(ticks))), "ticktext": ticks}
    return layout
