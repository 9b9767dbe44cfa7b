"""Which rows a scatter plot draws, and which a lasso catches."""

import numpy as np

from clustering_core.arrays import Floats, Ints
from clustering_core.cache import cached
from clustering_core.figures.axes import Axis

MOST_PLOTTED = 10_000
GRID = 50
FEWEST_PER_CLUSTER = 5


def plotted_rows(x: Axis, y: Axis, labels: Ints) -> Ints:
    """Matrix rows to draw. Of a large table: a sample, every outlier, and some of every cluster.

    The sample doesn't follow the labels unless a cluster would vanish, so points stay put while
    the settings change.
    """
    rows, drawable = _sample(x, y)
    if len(rows) == len(drawable):
        return rows
    shown = np.bincount(labels[rows], minlength=labels.max() + 1)
    if shown[1:].min(initial=FEWEST_PER_CLUSTER) >= FEWEST_PER_CLUSTER:
        return rows
    faint = drawable[shown[labels[drawable]] < FEWEST_PER_CLUSTER]
    faint = faint[np.argsort(labels[faint], kind="stable")]
    place_in_cluster = np.arange(len(faint)) - np.searchsorted(labels[faint], labels[faint])
    return np.union1d(rows, faint[place_in_cluster < FEWEST_PER_CLUSTER][:MOST_PLOTTED])


@cached
def _sample(x: Axis, y: Axis) -> tuple[Ints, Ints]:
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
