"""Trying several values of an algorithm's main setting, and choosing one."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from clustering_core import progress
from clustering_core.algorithms import Algorithm, fit
from clustering_core.arrays import Floats, Ints
from clustering_core.cache import cached, keeping
from clustering_core.numerics import WeightedSample, fair_sample, lloyd, squared_lengths
from clustering_core.points import Points
from clustering_core.problems import Notice, Problem
from clustering_core.scoring import internal_scores, scores_of_each, silhouette_notices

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

WORTHWHILE = 0.09  # a cluster is worth having if it removes this share of the total inertia
BEND, SHARP_BEND = 2, 4  # the drop in inertia before a k, over the drop after it
CLEARANCE = 0.15
SPREAD_ROWS = 2_000
BOX_ROWS = 500
SKEWED = 1.5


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
        tried = {getattr(t, tuned): t for t in (algorithm.with_setting(tuned, v) for v in values)}
        if not tried or None in tried:
            raise Problem("bad_setting", f"Give one or more numbers to try for {tuned}.")
        return _sweep(points, tried[min(tried)], sorted(tried))


def settle(points: Points, algorithm: Algorithm) -> Algorithm:
    """Choose what was left open: the method's own way, or else the elbow or best silhouette."""
    algorithm = algorithm.specified(points)
    if not algorithm.is_open:
        return algorithm
    if algorithm.grows_tree or algorithm.chosen_by:
        return algorithm.pinned(fit(points, algorithm))
    swept = sweep(points, algorithm)
    chosen = swept.elbow or _best_without_handfuls(points, swept) or swept.best_silhouette
    return algorithm.with_setting(algorithm.tuned, chosen or swept.frame.index[-1])


def _best_without_handfuls(points: Points, swept: Sweep) -> float | None:
    """Splitting off a few extreme rows flatters the silhouette, and makes a poor first result."""
    silhouettes = swept.frame["silhouette"].dropna().sort_values(ascending=False, kind="stable")
    values: list[float] = silhouettes.index.tolist()
    for value in values:
        sizes = points.sizes(swept.labelings[value])[1:]
        if sizes.min() >= max(FEWEST_ROWS, SMALLEST_SHARE * sizes.sum()):
            return value
    return None


@cached
def _sweep(points: Points, algorithm: Algorithm, values: list[float]) -> Sweep:
    setting = algorithm.tuned
    rows: dict[float, dict[str, Any]] = {}
    found = {}
    for index, value in enumerate(values):
        with progress.part(TASK, index, len(values) + 1):
            try:
                clustering = fit(points, algorithm.with_setting(setting, value))
            except Problem as problem:
                rows[value] = {"problem": problem.message}
            else:
                noise = 100 * points.sizes(clustering.labels)[0] / points.total
                rows[value] = {"clusters": clustering.k, "noise": noise, **clustering.measures}
                found[value] = clustering
    with progress.part(TASK, len(values), len(values) + 1):
        scored = scores_of_each(points, list(found.values()))
    for value, scores in zip(found, scored, strict=True):
        rows[value] |= {score.name: score.value for score in scores}

    columns = [*COLUMNS, *algorithm.curves]
    frame = pd.DataFrame(list(rows.values()), pd.Index(values, name=setting), columns)
    frame = frame.astype(COLUMNS)
    silhouette = frame["silhouette"].dropna()
    inertias = {int(value): rows[value]["inertia"] for value in found}
    return Sweep(
        setting,
        frame,
        elbow_of(points, inertias) if setting == "k" else None,
        silhouette.index.tolist()[silhouette.argmax()] if len(silhouette) else None,
        {value: clustering.labels for value, clustering in found.items()},
        silhouette_notices(points),
    )


def elbow_of(points: Points, inertias: Mapping[int, float]) -> int | None:
    """The k past which more clusters help little, if any. It needs both its neighbours' inertias.

    Inertia falls in a curve for any data, so a bend alone proves nothing: it must also lie clearly
    below the curve of rows that have the same spread and no groups.
    """
    rows = points.cells[fair_sample(points, SPREAD_ROWS)]
    rows, as_one = rows - rows.mean(axis=0), np.ones(len(points), int)
    total = inertias.get(1) or internal_scores(points, as_one, ["inertia"])[0].value
    if not total or not rows.any():
        return None
    left = {1: 1.0} | {k: inertia / total for k, inertia in inertias.items()}
    bends = {
        k: (left[k - 1] - left[k]) / max(left[k] - left[k + 1], 1e-300)
        for k in left
        if k - 1 in left and k + 1 in left
    }
    knee = min(left, key=lambda k: left[k] + WORTHWHILE * k)
    sharp = [k for k in bends if k >= knee and bends[k] >= SHARP_BEND]
    k = max(sharp, key=bends.__getitem__, default=knee)
    if bends.get(k, 0) < BEND or 2 * k > points.distinct:
        return None
    expected = _left_without_groups(rows, k)
    return k if expected - left[k] > CLEARANCE * min(expected, 1 - expected) else None


def _left_without_groups(rows: Floats, k: int) -> float:
    """The share of inertia that k-means leaves in an evenly filled box as long and as wide.

    Long tails bend the curve too, so skewed columns are also tried shuffled apart.
    """
    random = np.random.default_rng(0)
    sides = np.linalg.svd(rows, compute_uv=False)
    shape = min(len(rows), BOX_ROWS), len(sides)
    left = np.mean([_left(random.random(shape) * sides, k, random) for _ in range(3)])
    spread = rows.std(axis=0)
    skews = ((rows[:, spread > 0] / spread[spread > 0]) ** 3).mean(axis=0)
    if len(skews) > 1 and np.median(np.abs(skews)) > SKEWED:
        return min(float(left), _left(random.permuted(rows, axis=0), k, random))
    return float(left)


def _left(rows: Floats, k: int, random: np.random.Generator) -> float:
    inertia = lloyd.rough_fits(WeightedSample.of(rows), 4, k, random, 50)[1].min()
    return float(inertia / squared_lengths(rows - rows.mean(axis=0)).sum())
