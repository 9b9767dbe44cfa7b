"""The elbow plot and its slider. The browser holds a labelling for every swept value."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from clustering_core import views
from clustering_core.algorithms import Algorithm, fit
from clustering_core.arrays import Floats
from clustering_core.cache import cached
from clustering_core.judging import Sweep, sweep
from clustering_core.run import Run
from clustering_core.wording import count, number
from cutline.dashboard import bridge, charts, controls, state, tables, text
from cutline.dashboard.scatter import Scatter

CURVES = {
    "clusters": "Clusters found",
    "inertia": "Inertia (spread within clusters)",
    "silhouette": "Silhouette (higher is better)",
    "calinski_harabasz": "Calinski-Harabasz (higher is better)",
    "davies_bouldin": "Davies-Bouldin (lower is better)",
}
MOST_SWEPT = 30


def sweep_for(run: Run) -> Sweep:
    """Reaching the end of the plot adds ten more values of k."""
    algorithm, points = run.analysis.algorithm, run.features.points
    if algorithm.tuned != "k" or run.clustering.k < 10:
        return sweep(points, algorithm)
    last = min(run.clustering.k // 10 * 10 + 10, MOST_SWEPT, points.distinct)
    return sweep(points, algorithm, list(range(1, last + 1)))


def dial(run: Run, swept: Sweep) -> None:
    algorithm = run.analysis.algorithm
    data = {
        "label": f"{_setting_title(algorithm)} slider",
        "values": swept.frame.index.tolist(),
        "ticks": _ticks(swept),
        "position": _position(run, swept),
    }
    bridge.mount("dial", data, key="dial", on_event=_choose)


def plot(scatter: Scatter, swept: Sweep, height: int) -> None:
    run = scatter.run
    algorithm = run.analysis.algorithm
    offered = [name for name in CURVES if name != "clusters" or swept.setting != "k"]
    curve = controls.preference(
        st.selectbox,
        "Elbow plot" if swept.setting == "k" else "Tuning plot",
        key=f"curve-{swept.setting}",
        default=offered[0],
        options=offered,
        format_func=CURVES.get,
    )
    values = swept.frame.index.tolist()
    # A sweep is the same whichever of its values is in use.
    bulk = _bulk(scatter, algorithm.with_setting(algorithm.tuned, values[0]), values, curve)
    data = {
        "height": height,
        "position": _position(run, swept),
        "current": _grouping(scatter, algorithm) | {"names": tables.numbered_names(run)},
    }
    bridge.mount("tuning", data, key="tuning", bulk=bulk, on_event=_choose)
    text.line(_reading(swept), quiet=True)
    for notice in swept.notices:
        text.line(notice.message, quiet=True)


def _choose(value: float) -> None:
    algorithm = state.work().algorithm
    state.change(algorithm.with_setting(algorithm.tuned, value))


def _position(run: Run, swept: Sweep) -> float | None:
    """Where the value in use lies among the swept ones."""
    values, used = swept.frame.index, run.clustering.used[swept.setting]
    inside = values[0] <= used <= values[-1]
    return float(np.interp(used, values, range(len(values)))) if inside else None


def _ticks(swept: Sweep) -> list[str]:
    return [number(value) for value in swept.frame.index]


def _setting_title(algorithm: Algorithm) -> str:
    return str(type(algorithm).model_fields[algorithm.tuned].title)


def _reading(swept: Sweep) -> str:
    words = []
    if swept.setting == "k":
        words.append(
            f"More clusters help little past the elbow, at k = {swept.elbow}."
            if swept.elbow
            else "No clear elbow: no number of clusters stands out, which is common."
        )
    if swept.best_silhouette:
        best = f"{swept.setting} = {number(swept.best_silhouette)}"
        words.append(f"The clusters lie furthest apart (best silhouette) at {best}.")
    return " ".join([*words, "Click or drag along the plot to choose."])


@cached
def _bulk(scatter: Scatter, algorithm: Algorithm, values: list[float], curve: str) -> bridge.Bulk:
    swept = sweep(scatter.run.features.points, algorithm, values)
    groupings = [
        _grouping(scatter, algorithm.with_setting(algorithm.tuned, value))
        if value in swept.labelings
        else None
        for value in values
    ]
    data = {
        "label": f"{CURVES[curve]} against {_setting_title(algorithm)}",
        "figure": charts.as_data(_figure(swept, curve, _setting_title(algorithm))),
        "values": values,
        "readouts": [_readout(row, curve) for _, row in swept.frame.iterrows()],
        "groupings": groupings,
    }
    return bridge.bulk(f"{scatter.key} {algorithm.key} {len(values)} {curve}", data)


def _readout(row: "pd.Series[Any]", curve: str) -> str:
    if pd.isna(row["clusters"]):
        return str(row["problem"])
    found = count(int(row["clusters"]), "cluster")
    value = "not defined" if pd.isna(row[curve]) else number(row[curve])
    return found if curve == "clusters" else f"{found}. {CURVES[curve]}: {value}"


@cached
def _grouping(scatter: Scatter, algorithm: Algorithm) -> dict[str, Any]:
    points = scatter.run.features.points
    clustering = fit(points, algorithm)
    labels = clustering.labels
    return {
        "rows": scatter.key,
        "labels": labels[scatter.rows].astype(np.min_scalar_type(clustering.k)),
        "slots": views.colour_slots(points, algorithm),
        "sizes": clustering.sizes,
        "noise": len(labels) - clustering.sizes.sum(),
        "centres": {
            "x": views.cluster_means(scatter.x.values, labels),
            "y": views.cluster_means(scatter.y.values, labels),
        },
    }


def _figure(swept: Sweep, curve: str, title: str) -> go.Figure:
    heights = swept.frame[curve].to_numpy(float, na_value=np.nan)
    places = list(range(len(heights)))
    figure = go.Figure(
        go.Scatter(x=places, y=[None if np.isnan(y) else y for y in heights], mode="lines+markers")
    )
    marks = [(swept.elbow, "elbow", -24), (swept.best_silhouette, "best silhouette", -46)]
    for value, words, rise in marks:
        if value is not None:
            _mark(figure, heights, swept.frame.index.tolist().index(value), words, rise)
    every = -(-len(places) // (15 if swept.setting == "k" else 6))
    figure.update_xaxes(
        title=title,
        range=[-0.5, len(places) - 0.5],
        tickvals=places[::every],
        ticktext=_ticks(swept)[::every],
        tickangle=0,
        showgrid=False,
        automargin=False,
    )
    return figure.update_yaxes(rangemode="tozero", automargin=False)


def _mark(figure: go.Figure, heights: Floats, place: int, words: str, rise: int) -> None:
    if np.isnan(heights[place]):
        return
    leftwards = place > len(heights) * 0.6
    near_top = heights[place] > 0.85 * np.nanmax(heights)
    figure.add_annotation(
        x=place,
        y=heights[place],
        text=words,
        ax=-22 if leftwards else 22,
        ay=rise + 22 if near_top else rise,
        xanchor="right" if leftwards else "left",
        arrowcolor=views.NOISE_COLOUR,
        arrowwidth=1,
        standoff=4,
    )
