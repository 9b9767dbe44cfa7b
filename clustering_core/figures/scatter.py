"""Scatter plots: the rows to draw and to lasso, thumbnails of results, and a map to hand over."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from clustering_core import explaining
from clustering_core.arrays import Floats, Ints
from clustering_core.cache import cached
from clustering_core.comparing import labels_on
from clustering_core.explaining import members
from clustering_core.figures.axes import Axis, AxisName, axis, axis_names
from clustering_core.figures.colours import (
    MOST_DRAWN,
    NOISE_COLOUR,
    Legend,
    Slots,
    colour,
    colour_slots,
)
from clustering_core.figures.drawing import Figure, Trace, column_ticks, figure, literal, trace
from clustering_core.preparing import Features
from clustering_core.run import LEFT_OUT, Run
from clustering_core.wording import count

MOST_PLOTTED = 10_000
GRID = 50
FEWEST_PER_CLUSTER = 5
MOST_POINTS = 1_200
MOST_ADDED = 300
FEWEST_IN_THUMBNAIL = 3
FEWEST_DOTS = 8  # of a small cluster in a large table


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
        "xaxis": _axis(x, across),
        "yaxis": _axis(y, up),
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


@dataclass(frozen=True, eq=False)
class Dots:
    places: Floats  # (dots, 2): each is the average of its rows
    rows: list[Ints]


@dataclass(frozen=True, eq=False)
class ClusterMap:
    titles: tuple[str, str]
    dots: dict[int, Dots]  # by cluster, the noise first so that it lies underneath

    @classmethod
    def of(cls, run: Run, fewest: int, most_dots: int) -> Self:
        """No dot stands for under `fewest` rows, so a smaller cluster has none."""
        titles, places = _plane(run)
        drawable = ~np.isnan(places.sum(axis=0))
        scaled = places / np.maximum(np.ptp(places[:, drawable], axis=1, keepdims=True), 1e-300)
        dots = {}
        for cluster, own in sorted(members(run).items()):
            rows = own[drawable[own]]
            if cluster <= MOST_DRAWN and len(rows) >= fewest:
                least = max(fewest, min(-(-len(drawable) // most_dots), len(rows) // FEWEST_DOTS))
                parts = list(_neighbours(scaled.take(rows, axis=1), rows, least))
                means = [places.take(part, axis=1).mean(axis=1) for part in parts]
                dots[cluster] = Dots(np.array(means), parts)
        return cls(titles, dots)

    @property
    def reading(self) -> str:
        sizes = [len(rows) for dots in self.dots.values() for rows in dots.rows]
        low, high = min(sizes), max(sizes)
        some = f"{low:,}" if low == high else f"{low:,} to {high:,}"
        dot = "a row" if high == 1 else f"the average of {some} similar rows of one cluster"
        return f"Each dot is {dot}. Clusters that overlap here may be apart in other columns."


def _plane(run: Run) -> tuple[tuple[str, str], Floats]:
    """The screen's first axes, unless they would show categories or a column not clustered on."""
    clustered = run.analysis.preparation.clustered
    plain = len(clustered) <= 2 and all(
        run.table.kinds[name] == "number" and run.features.column(name).notna().all()
        for name in clustered
    )
    components = [name for name in axis_names(run.table, run.features) if name in (1, 2)]
    x, *others = (axis(run.features, name) for name in (clustered if plain else components))
    if not others:
        return (x.title, "Cluster"), np.stack([x.placed, run.clustering.labels])
    return (x.title, others[0].title), np.stack([x.placed, others[0].placed])


def _neighbours(places: Floats, rows: Ints, least: int) -> Iterator[Ints]:
    """Halve along the wider side, down to parts of at least `least` rows. `places` is (2, rows)."""
    if len(rows) < 2 * least:
        yield rows
        return
    middle = len(rows) // least // 2 * len(rows) // (len(rows) // least)
    order = np.argpartition(places[np.ptp(places, axis=1).argmax()], middle)
    for half in (order[:middle], order[middle:]):
        yield from _neighbours(places.take(half, axis=1), rows[half], least)


def map_figure(run: Run, found: ClusterMap, legend: Legend) -> Figure:
    """A dot that is one row is named on hover."""
    total = sum(len(dots.rows) for dots in found.dots.values())
    traces = []
    for cluster, dots in found.dots.items():
        words = [count(len(rows), "row") for rows in dots.rows]
        single = [at for at, rows in enumerate(dots.rows) if len(rows) == 1]
        rows = np.array([dots.rows[at][0] for at in single], int)
        for at, name in zip(single, explaining.row_names(run, rows), strict=True):
            words[at] = literal(name, 70)
        traces.append(
            trace(
                "scatter",
                x=dots.places[:, 0].tolist(),
                y=dots.places[:, 1].tolist(),
                mode="markers",
                name=legend.label(cluster, 44)
                if len(found.dots) > 8
                else legend.label(cluster, 30, 3),
                legendrank=cluster or MOST_DRAWN + 1,
                marker={
                    "color": legend.colour(cluster, 0.8),
                    "size": 5 if total > 1000 else 7 if total > 100 else 10,
                    "symbol": "square" if legend.is_square(cluster) else "circle",
                },
                text=words,
                hovertemplate=f"{legend.label(cluster, 70)}<br>%{{text}}<extra></extra>",
            )
        )
    x, y = ({"title": title, "exponentformat": "none"} for title in column_ticks(found.titles, 60))
    layout = {"xaxis": x, "yaxis": y, "height": 420, "showlegend": True}
    return figure(traces, layout | {"legend": {"itemsizing": "constant"}})
