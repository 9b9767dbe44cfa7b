"""Trying several values of an algorithm's main setting, and choosing one."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from clustering_core import progress
from clustering_core.algorithms import Algorithm, fit
from clustering_core.arrays import Ints
from clustering_core.cache import cached, keeping
from clustering_core.choosing.elbow import elbow
from clustering_core.points import Points
from clustering_core.problems import Notice, Problem
from clustering_core.scoring import estimate_note, scores_of_each

TASK = "Trying several settings"
FEWEST_ROWS, SMALLEST_SHARE = 5, 0.01
COLUMNS = {
    "clusters": "Int64",
    "noise": "float",  # as a percentage of the rows
    "inertia": "float",
    "silhouette": "float",
    "calinski_harabasz": "float",
    "davies_bouldin": "float",
    "problem": "str",
}


@dataclass(frozen=True, eq=False)
class Sweep:
    setting: str
    frame: pd.DataFrame  # by the setting: `COLUMNS`, then `Algorithm.curves`; NaN if undefined
    elbow: int | None
    best_silhouette: float | None  # the setting's value there
    labelings: Mapping[float, Ints]  # without the values that failed
    notices: tuple[Notice, ...]


def sweep(points: Points, algorithm: Algorithm, values: Iterable[Any] | None = None) -> Sweep:
    """Fit and score each value of the tuned setting. One that fails is a row with its reason."""
    tuned = algorithm.tuned
    with keeping():
        values = algorithm.tuning_values(points) if values is None else values
        trials = {getattr(t, tuned): t for t in (algorithm.with_setting(tuned, v) for v in values)}
        if not trials or None in trials:
            raise Problem("bad_setting", f"Give one or more numbers to try for {tuned}.")
        return _sweep(points, trials[min(trials)], sorted(trials))


def settle(points: Points, algorithm: Algorithm) -> Algorithm:
    """Choose what was left open: the method's own way, or else the elbow or best silhouette."""
    algorithm = algorithm.specified(points)
    if not algorithm.is_open:
        return algorithm
    if algorithm.grows_tree or algorithm.chosen_by:
        return algorithm.pinned(fit(points, algorithm))
    swept = sweep(points, algorithm)
    chosen = swept.elbow or _best_without_handfuls(swept) or swept.best_silhouette
    return algorithm.with_setting(algorithm.tuned, chosen or swept.frame.index[-1])


def _best_without_handfuls(swept: Sweep) -> float | None:
    """Splitting off a few extreme rows flatters the silhouette, and makes a poor first result."""
    silhouettes = swept.frame["silhouette"].dropna().sort_values(ascending=False, kind="stable")
    values: list[float] = silhouettes.index.tolist()
    for value in values:
        sizes = np.bincount(swept.labelings[value])[1:]
        if sizes.min() >= max(FEWEST_ROWS, SMALLEST_SHARE * sizes.sum()):
            return value
    return None


@cached
def _sweep(points: Points, algorithm: Algorithm, values: list[float]) -> Sweep:
    setting = algorithm.tuned
    trials = {value: algorithm.with_setting(setting, value) for value in values}
    rows: dict[float, dict[str, Any]] = {}
    labelings = {}
    for index, (value, trial) in enumerate(trials.items()):
        with progress.part(TASK, index, len(values) + 1):
            try:
                clustering = fit(points, trial)
            except Problem as problem:
                rows[value] = {"problem": problem.message}
            else:
                noise = 100 * (1 - clustering.sizes.sum() / len(points))
                rows[value] = {"clusters": clustering.k, "noise": noise, **clustering.measures}
                labelings[value] = clustering.labels
    with progress.part(TASK, len(values), len(values) + 1):
        scored = scores_of_each(points, [fit(points, trials[value]) for value in labelings])
    for value, scores in zip(labelings, scored, strict=True):
        rows[value] |= {score.name: score.value for score in scores}

    columns = [*COLUMNS, *algorithm.curves]
    frame = pd.DataFrame(list(rows.values()), pd.Index(values, name=setting), columns)
    frame = frame.astype(COLUMNS)
    silhouette = frame["silhouette"].dropna()
    inertias = {int(value): rows[value]["inertia"] for value in labelings}
    return Sweep(
        setting,
        frame,
        elbow(points, inertias) if setting == "k" else None,
        silhouette.index.tolist()[silhouette.argmax()] if len(silhouette) else None,
        labelings,
        tuple(Notice("estimated_silhouette", note) for note in estimate_note(points)),
    )
