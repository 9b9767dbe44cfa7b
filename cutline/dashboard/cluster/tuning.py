"""The elbow plot and its slider. The browser holds a labelling for every swept value."""

from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from clustering_core import figures
from clustering_core.algorithms import Algorithm, Clustering, fit
from clustering_core.arrays import Ints
from clustering_core.cache import cached
from clustering_core.choosing import Sweep, sweep
from clustering_core.run import Run
from cutline.dashboard import bridge, controls, names, state, text
from cutline.dashboard.cluster import curves
from cutline.dashboard.scatter import Scatter
from cutline.document import Charts

MOST_SWEPT = 30


def sweep_for(run: Run) -> Sweep:
    """Reaching the end of the plot adds ten more values of k."""
    algorithm, points = run.analysis.algorithm, run.features.points
    if algorithm.tuned != "k" or (k := run.clustering.unedited.k) < 10:
        return sweep(points, algorithm)
    last = min(k // 10 * 10 + 10, MOST_SWEPT, points.distinct)
    return sweep(points, algorithm, list(range(1, last + 1)))


def dial(run: Run, swept: Sweep) -> None:
    algorithm = run.analysis.algorithm
    below = run.clustering.used[swept.setting] < swept.frame.index[0]
    data = {
        "label": f"{curves.setting_title(algorithm)} slider",
        "values": swept.frame.index.tolist(),
        "ticks": curves.ticks(swept),
        "position": 0 if below else _position(run, swept),
    }
    bridge.mount("dial", data, key="dial", on_event=partial(_choose, algorithm.name))


def plot(scatter: Scatter, swept: Sweep, height: int) -> None:
    run = scatter.run
    algorithm = run.analysis.algorithm
    offered = curves.offered(algorithm)
    first = next(iter(offered))
    chosen = state.document().charts.curves.get(first, first)
    curve = controls.bound(
        st.selectbox,
        "Elbow plot" if first == "inertia" else "Tuning plot",
        key=f"curve-{first}",
        value=chosen if chosen in offered else first,
        on_change=lambda new: state.edit(
            Charts, curves={**state.document().charts.curves, first: new}
        ),
        options=offered,
    )
    values = swept.frame.index.tolist()
    # A sweep is the same whichever of its values is in use.
    bulk = _bulk(scatter, algorithm.with_setting(algorithm.tuned, values[0]), values, curve)
    data = {
        "height": height,
        "position": _position(run, swept),
        "current": _grouping(scatter, run.clustering, figures.colour_slots(run))
        | {"names": names.numbered(run)},
    }
    bridge.mount("tuning", data, key="tuning", bulk=bulk, on_event=partial(_choose, algorithm.name))
    text.line(curves.reading(algorithm, swept, _proposed(run)), quiet=True)
    for notice in swept.notices:
        text.line(notice.message, quiet=True)


def _choose(method: str, value: float) -> None:
    if (algorithm := state.work().algorithm).name == method:  # or it is another setting's value
        state.change(algorithm.with_setting(algorithm.tuned, value))


def _position(run: Run, swept: Sweep) -> float | None:
    """Where the value in use lies among the swept ones."""
    values, used = swept.frame.index, run.clustering.used[swept.setting]
    inside = values[0] <= used <= values[-1]
    return float(np.interp(used, values, range(len(values)))) if inside else None


def _proposed(run: Run) -> float | None:
    """What a method that has its own way to choose would choose."""
    algorithm = run.analysis.algorithm
    if not algorithm.chosen_by:
        return None
    left_open = algorithm.with_setting(algorithm.tuned, None)
    return fit(run.features.points, left_open).used[algorithm.tuned]


@cached
def _bulk(scatter: Scatter, algorithm: Algorithm, values: list[float], curve: str) -> bridge.Bulk:
    swept = sweep(scatter.run.features.points, algorithm, values)
    unit = scatter.run.features.preparation.distance_unit
    groupings = [
        _swept_grouping(scatter, algorithm.with_setting(algorithm.tuned, value))
        if value in swept.labelings
        else None
        for value in values
    ]
    data = {
        "label": f"{curves.offered(algorithm)[curve]} against {curves.setting_title(algorithm)}",
        "figure": curves.figure(algorithm, swept, curve, _proposed(scatter.run), unit),
        "values": values,
        "readouts": [
            curves.readout(algorithm, row, curve) for row in swept.frame.to_dict("records")
        ],
        "groupings": groupings,
    }
    return bridge.bulk(f"{scatter.key} {algorithm.key} {len(values)} {curve}", data)


@cached
def _swept_grouping(scatter: Scatter, algorithm: Algorithm) -> dict[str, Any]:
    points = scatter.run.features.points
    return _grouping(scatter, fit(points, algorithm), figures.swept_slots(points, algorithm))


def _grouping(scatter: Scatter, clustering: Clustering, slots: Ints) -> dict[str, Any]:
    labels, points = clustering.labels, scatter.run.features.points
    across, up = figures.centres(scatter.x, scatter.y, clustering, points.weights)
    return {
        "rows": scatter.key,
        "labels": labels[scatter.rows].astype(np.min_scalar_type(clustering.k)),
        "slots": slots,
        "sizes": clustering.sizes,
        "shares": None if points.weights is None else points.sizes(labels)[1:] / points.total,
        "noise": clustering.noise,
        "centres": {"x": across, "y": up},
    }
