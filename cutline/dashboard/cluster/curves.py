"""What the tuning plot can show, its figure, and the words under it."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from clustering_core import figures
from clustering_core.algorithms import Algorithm
from clustering_core.arrays import Floats
from clustering_core.choosing import Sweep
from clustering_core.wording import count, number

OUTCOMES = {"clusters": "Clusters found", "noise": "Noise (% of rows)"}
SCORES = {
    "inertia": "Inertia (spread within clusters)",
    "silhouette": "Silhouette (higher is better)",
    "calinski_harabasz": "Calinski-Harabasz (higher is better)",
    "davies_bouldin": "Davies-Bouldin (lower is better)",
}
# How far a mark's words are below its point, in pixels: usually, and near the top of the plot.
RISES = {"elbow": (-24, -2), "best silhouette": (-46, -24), "proposed": (-70, 60)}
FROM_LOWEST = {"bic", "log_likelihood"}  # only differences in them mean anything


def offered(algorithm: Algorithm) -> Mapping[str, str]:
    """Titles by the sweep's columns. The first is the one to start with."""
    return {**algorithm.curves, **({} if algorithm.tuned == "k" else OUTCOMES), **SCORES}


def setting_title(algorithm: Algorithm, unit: str = "") -> str:
    return algorithm.title_of(algorithm.tuned, unit)


def ticks(swept: Sweep) -> list[str]:
    return [number(value) for value in swept.frame.index]


def reading(algorithm: Algorithm, swept: Sweep, proposed: float | None) -> str:
    """`proposed` is given for a method that has its own way to choose."""
    words = []
    if proposed is not None:
        words.append(str(algorithm.chosen_by).format(number(proposed)))
    elif swept.setting == "k":
        words.append(
            f"More clusters help little past the elbow, at k = {swept.elbow}."
            if swept.elbow
            else "No clear elbow, which is common."
        )
    if proposed is None and swept.best_silhouette:
        best = f"{swept.setting} = {number(swept.best_silhouette)}"
        words.append(f"The clusters lie furthest apart (best silhouette) at {best}.")
    return " ".join([*words, "Click the plot to choose."])


def readout(algorithm: Algorithm, row: Mapping[Hashable, Any], curve: str) -> str:
    if pd.isna(row["clusters"]):
        return str(row["problem"])
    found = count(int(row["clusters"]), "cluster")
    value = "not defined" if pd.isna(row[curve]) else number(row[curve])
    return found if curve == "clusters" else f"{found}. {offered(algorithm)[curve]}: {value}"


def figure(
    algorithm: Algorithm, swept: Sweep, curve: str, proposed: float | None, unit: str = ""
) -> dict[str, Any]:
    """As plain values: every new fit redraws it, and Plotly's checks would take 10 ms of that."""
    heights, values = swept.frame[curve].to_numpy(float, na_value=np.nan), list(swept.frame.index)
    places = list(range(len(heights)))
    line = {"x": places, "y": [y if np.isfinite(y) else None for y in heights]}
    marks = {"proposed": proposed}
    if proposed is None:
        marks = {"elbow": swept.elbow, "best silhouette": swept.best_silhouette}
    every = -(-len(places) // (15 if swept.setting == "k" else 6))
    layout = {
        "annotations": [
            _mark(heights, values.index(value), words, value)
            for words, value in marks.items()
            if value is not None and value in values and np.isfinite(heights[values.index(value)])
        ],
        "xaxis": {
            "title": {"text": setting_title(algorithm, unit)},
            "range": [-0.5, len(places) - 0.5],
            "tickvals": places[::every],
            "ticktext": ticks(swept)[::every],
            "tickangle": 0,
            "showgrid": False,
            "automargin": False,
        },
        "yaxis": {"rangemode": "normal" if curve in FROM_LOWEST else "tozero", "automargin": False},
    }
    return {"data": [line | {"type": "scatter", "mode": "lines+markers"}], "layout": layout}


def _mark(heights: Floats, place: int, words: str, value: float) -> dict[str, Any]:
    leftwards = place > len(heights) * 0.6
    near_top = np.nanmax(heights) - heights[place] < 0.2 * np.ptp(heights[~np.isnan(heights)])
    return {
        "x": place,
        "y": heights[place],
        "text": f"{words}: {number(value)}",
        "ax": -22 if leftwards else 22,
        "ay": RISES[words][int(near_top)],
        "xanchor": "right" if leftwards else "left",
        "arrowcolor": figures.NOISE_COLOUR,
        "arrowwidth": 1,
        "standoff": 4,
    }
