"""Trying several values of an algorithm's main setting, and choosing one."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from clustering_core import progress
from clustering_core.algorithms import Algorithm, fit
from clustering_core.arrays import Ints
from clustering_core.cache import cached, keeping
from clustering_core.judging.elbow import elbow
from clustering_core.judging.internal import scores_of
from clustering_core.points import Points
from clustering_core.problems import Notice, Problem

SCORES = ["inertia", "silhouette", "calinski_harabasz", "davies_bouldin"]


@dataclass(frozen=True, eq=False)
class Sweep:
    setting: str
    frame: pd.DataFrame  # by the setting: clusters, the scores (NaN if undefined), problem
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
    """Choose what was left open: a tree's widest gap, the elbow, or the best silhouette."""
    if not algorithm.is_open:
        return algorithm
    if algorithm.grows_tree:
        return algorithm.with_setting("k", fit(points, algorithm).k)
    swept = sweep(points, algorithm)
    chosen = swept.elbow or swept.best_silhouette or swept.frame.index[-1]
    return algorithm.with_setting(algorithm.tuned, chosen)


@cached
def _sweep(points: Points, algorithm: Algorithm, values: list[float]) -> Sweep:
    setting = algorithm.tuned
    rows: dict[float, dict[str, Any]] = {}
    labelings = {}
    for index, value in enumerate(values):
        trial = algorithm.with_setting(setting, value)
        with progress.part("Trying several settings", index, len(values)):
            try:
                clustering = fit(points, trial)
            except Problem as problem:
                rows[value] = {"problem": problem.message}
                continue
        labelings[value] = clustering.labels
        rows[value] = {"clusters": clustering.k} | {
            s.name: s.value for s in scores_of(points, trial)
        }
    frame = pd.DataFrame(
        list(rows.values()), pd.Index(values, name=setting), ["clusters", *SCORES, "problem"]
    ).astype({"clusters": "Int64", "problem": "str"} | dict.fromkeys(SCORES, float))
    silhouette = frame["silhouette"].dropna()
    return Sweep(
        setting,
        frame,
        elbow(points, frame["inertia"].dropna()) if setting == "k" else None,
        values[values.index(silhouette.idxmax())] if len(silhouette) else None,
        labelings,
        (),
    )
