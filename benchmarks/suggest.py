"""How well Suggest finds known groups, and how long it takes, beside three simpler choices."""

import os
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.cluster import HDBSCAN, KMeans
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.mixture import GaussianMixture

import clustering_core as cc
from benchmarks import inputs
from benchmarks.labelled import MAKERS, Labelled
from benchmarks.timing import apart, measure, print_table, seconds
from benchmarks.verdict import WITHOUT_GROUPS
from clustering_core.choosing import ranking, suggestions

SEEDS = range(1000, 1004)  # the criteria were developed on seeds below 1,000
KS = range(2, 21)
WEIGHTS, COMPONENTS = (2, 3, 4), (3, 5, 10)
OURS = ["first", "best of three", "time"]


def _kmeans(matrix: np.ndarray) -> np.ndarray:
    fits = [KMeans(k, n_init=10, random_state=0).fit_predict(matrix) for k in KS]
    return max(fits, key=partial(silhouette_score, matrix))


def _mixture(matrix: np.ndarray) -> np.ndarray:
    fits = [GaussianMixture(k, random_state=0).fit(matrix) for k in KS]
    return min(fits, key=lambda model: model.bic(matrix)).predict(matrix)


def _hdbscan(matrix: np.ndarray) -> np.ndarray:
    return HDBSCAN(max(len(matrix) // 50, 5), 5, copy=True).fit_predict(matrix)


BASELINES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "k-means, best silhouette": _kmeans,
    "mixture, best BIC": _mixture,
    "HDBSCAN, 2%": _hdbscan,
}


def main(only: str) -> None:
    warnings.simplefilter("ignore")  # scikit-learn's, on mixtures with too many parts
    jobs = {
        "public sets": _public,
        "real tables": _real,
        "each left out": _left_out,
        "generated tables": _generated,
        "tables without groups": _without_groups,
        "speed": _speed,
    }
    for name, job in jobs.items():
        if only in name:
            print(f"### {name.capitalize()}\n", flush=True)
            apart(job)  # a fork hangs once OpenMP has run in this process
            print(flush=True)


def _scored(labelled: Labelled, scaling: str = "standard") -> dict[str, float]:
    """Adjusted Rand indices. Rows with no true group are left out; noise found is one group."""
    frame, truth = pd.DataFrame(labelled[0]).rename(columns=str), np.asarray(labelled[1])
    start = time.perf_counter()
    runs = cc.suggest(frame, list(frame), scaling)
    took = time.perf_counter() - start
    truth = truth[runs[0].features.rows]

    def agreement(labels: np.ndarray) -> float:
        return float(adjusted_rand_score(truth[truth > 0], labels[truth > 0]))

    found = [agreement(run.clustering.labels) for run in runs]
    return dict(zip(OURS, (found[0], max(found), took), strict=True))


def _print(scores: pd.DataFrame, title: str) -> None:
    scores.loc["**mean**"] = scores.mean()
    rows = (
        [name, *(seconds(v) if column == "time" else f"{v:z.3f}" for column, v in row.items())]
        for name, row in scores.iterrows()
    )
    print_table([title, *scores.columns], rows)


def _outside(name: str) -> Path | None:
    if folder := os.environ.get("CUTLINE_TEST_DATA"):
        return Path(folder) / name
    print(f"Set CUTLINE_TEST_DATA to the folder that holds {name}.\n")
    return None


def _public_set(path: Path) -> Labelled:
    frame = pd.read_csv(path)
    return frame.drop(columns="label"), frame["label"].to_numpy()


def _public() -> None:
    """The baselines are the published ones, on z-scores."""
    if folder := _outside("labelled"):
        published = pd.read_csv(folder / "baselines.csv", index_col="set")
        rows = {}
        for name in published.index:
            labelled = _public_set(folder / f"{name}.csv.gz")
            raw = _scored(labelled, "none")
            rows[name] = _scored(labelled) | {f"{c}, unscaled": raw[c] for c in OURS[:2]}
        _print(pd.DataFrame(rows).T.join(published), "set")


def _real_tables(folder: Path) -> Iterator[tuple[str, pd.DataFrame, pd.DataFrame]]:
    """Each one's name, its columns, and its one or two published groupings."""
    for path in sorted(folder.glob("*.csv.gz")):
        frame = pd.read_csv(path)
        groupings = frame.filter(["label", "label2"])
        yield path.name.partition(".")[0], frame.drop(columns=groupings.columns), groupings


def _as_proposed(frame: pd.DataFrame, groupings: pd.DataFrame, peers: bool) -> dict[str, float]:
    """With nothing said about the columns. The closer of two groupings counts."""
    start = time.perf_counter()
    runs = cc.suggest(frame)
    took, features = time.perf_counter() - start, runs[0].features

    def agreement(labels: np.ndarray) -> float:
        truths = groupings.iloc[features.rows]
        return float(max(adjusted_rand_score(truths[name], labels) for name in truths))

    found = [agreement(run.clustering.labels) for run in runs]
    scores = dict(zip(OURS, (found[0], max(found), took), strict=True))
    if peers:
        scores |= {name: agreement(fit(features.points.matrix)) for name, fit in BASELINES.items()}
    return scores


def _real() -> None:
    if folder := _outside("tables"):
        rows = {name: _as_proposed(*table, True) for name, *table in _real_tables(folder)}
        _print(pd.DataFrame(rows).T, "table")


def _left_out() -> None:
    """Each real table is scored with the constants that do best on all the others."""
    if not (folder := _outside("tables")):
        return
    trials = {}
    for weight, components in product(WEIGHTS, COMPONENTS):
        with (
            patch.multiple(ranking, LIKELIHOOD=weight, COMPONENTS=components),
            patch.object(suggestions, "COMPONENTS", components),
        ):
            for name, *table in _real_tables(folder):
                trials[name, f"{weight}, {components}"] = _as_proposed(*table, False)
    scores = pd.DataFrame(trials).T[OURS[:2]]
    totals = scores.sum(axis=1).unstack()
    rows = {name: scores.loc[name, totals.drop(name).mean().idxmax()] for name in totals.index}
    _print(pd.DataFrame(rows).T, "table left out")
    _print(scores.groupby(level=1).mean(), "weight, components")


def _generated() -> None:
    """Without the baselines, which take most of the time."""
    means = {}
    for at, (name, make) in enumerate(MAKERS.items()):
        tables = (make(np.random.default_rng([seed, at])) for seed in SEEDS)
        means[name] = pd.DataFrame(_scored(table) for table in tables).mean()
    _print(pd.DataFrame(means).T, f"{len(SEEDS)} tables of each")


def _without_groups() -> None:
    def says_so(make: Callable[..., object], seed: int) -> bool:
        random = np.random.default_rng(seed)
        made = make(random, random.choice([200, 600, 2000]), random.integers(2, 16), 1)
        frame = pd.DataFrame(made).rename(columns=str)
        return any(n.code == "no_clear_groups" for n in cc.suggest(frame, list(frame))[0].notices)

    rows = (
        [name, f"{sum(says_so(make, seed) for seed in SEEDS)} of {len(SEEDS)}"]
        for name, make in WITHOUT_GROUPS.items()
    )
    print_table(["table", "“no natural groups”"], rows)


def _speed() -> None:
    def row(shape: str, rows: int) -> list[object]:
        make = partial(inputs.SHAPES[shape], rows)
        ours = measure(make, lambda frame: len(cc.suggest(frame, list(frame))))
        if rows > 5_000:
            return [shape, f"{rows:,}", ours, *["not run"] * len(BASELINES)]
        scaled = lambda: ((frame := make()) - frame.mean()).div(frame.std()).to_numpy()  # noqa: E731
        return [shape, f"{rows:,}", ours, *(measure(scaled, job) for job in BASELINES.values())]

    shapes = ("groups", "no_groups", "skewed", "tied")
    rows = (row(shape, rows) for rows in (5_000, 20_000, 1_000_000) for shape in shapes)
    print_table(["table", "rows", "Suggest", *BASELINES], rows)
