"""Small scatter plots of several results, on the same rows and axes."""

from collections.abc import Sequence

import numpy as np

from clustering_core.arrays import Floats, Ints
from clustering_core.comparing import LEFT_OUT, labels_on
from clustering_core.figures.axes import Axis, AxisName, axis
from clustering_core.figures.colours import NOISE_COLOUR, colour, colour_slots
from clustering_core.figures.text import Figure, Trace, column_ticks, figure, literal, trace
from clustering_core.preparing import Features
from clustering_core.run import Run

MOST_POINTS = 1_200
MOST_ADDED = 300
FEWEST_PER_CLUSTER = 3


def thumbnails(features: Features, axes: Sequence[AxisName], runs: Sequence[Run]) -> list[Figure]:
    """Every result's clusters on the axes of `features`, whichever features it used itself."""
    x, y = (axis(features, name) for name in axes)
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
    return [
        figure(_traces(run, labels[chosen], across, up), layout)
        for run, labels in zip(runs, labelings, strict=True)
    ]


def _sample(labelings: Sequence[Ints]) -> Ints:
    """An even sample, and a few rows of each cluster that it would miss."""
    even = np.arange(0, len(labelings[0]), len(labelings[0]) // MOST_POINTS + 1)
    added = [even[:0]]
    for labels in labelings:
        shown = np.bincount(labels[even] - LEFT_OUT, minlength=labels.max(initial=0) + 2)
        faint = np.flatnonzero(shown[labels - LEFT_OUT] < FEWEST_PER_CLUSTER)
        faint = faint[np.argsort(labels[faint], kind="stable")]
        place = np.arange(len(faint)) - np.searchsorted(labels[faint], labels[faint])
        added.append(faint[place < FEWEST_PER_CLUSTER][: MOST_ADDED // len(labelings)])
    return np.union1d(even, np.concatenate(added))


def _traces(run: Run, labels: Ints, across: Floats, up: Floats) -> list[Trace]:
    slots = colour_slots(run)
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
