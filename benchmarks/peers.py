"""Cutline's public API beside the fastest peers. Both sides start from the same raw table."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any

import fastcluster
import numpy as np
import pandas as pd
import pyreadstat
from scipy.cluster.hierarchy import fcluster
from sklearn.cluster import KMeans, MeanShift
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.preprocessing import scale

import clustering_core as cc
from benchmarks.inputs import SHAPES, file_of
from benchmarks.timing import Timing, apart, measure, print_table
from clustering_core.exporting import export_bytes

KS = range(1, 11)


@dataclass(frozen=True)
class Race:
    job: str
    peer: str
    target: float
    make_input: Callable[[], Any]
    ours: Callable[[Any], Any]
    theirs: Callable[[Any], Any]
    agreement: Callable[[Any, Any], str]


def run_on(frame: pd.DataFrame, **settings: Any) -> cc.Run:
    return cc.cluster(frame, columns=list(frame), **settings)


def labels(frame: pd.DataFrame, **settings: Any) -> np.ndarray:
    return run_on(frame, **settings).labels.to_numpy(int, na_value=-1)


def same_partition(ours: np.ndarray, theirs: np.ndarray) -> str:
    agreement = adjusted_rand_score(ours, theirs)
    return "same partition" if agreement == 1 else f"adjusted Rand {agreement:.4f}"


def same_tree(ours: tuple[np.ndarray, np.ndarray], theirs: np.ndarray) -> str:
    heights, cut = ours
    error = np.abs(heights / theirs[:, 2] - 1).max()
    return f"heights within {error:.0e}, {same_partition(cut, fcluster(theirs, 6, 'maxclust'))}"


def tree(frame: pd.DataFrame, linkage: str) -> tuple[np.ndarray, np.ndarray]:
    run = run_on(frame, algorithm="agglomerative", linkage=linkage, k=6)
    return run.clustering.tree.merges[:, 2], run.labels.to_numpy(int)


def peer_tree(frame: pd.DataFrame, linkage: str) -> np.ndarray:
    build = fastcluster.linkage_vector if linkage in ("ward", "single") else fastcluster.linkage
    return build(scale(frame), linkage)


def clustered(make: Callable[[], pd.DataFrame]) -> cc.Run:
    return run_on(make(), k=6)


def sweep_excess(ours: np.ndarray, theirs: list[float]) -> str:
    return f"inertia at most {(ours / theirs - 1).max():+.2%}"


def faiss_sweep(frame: pd.DataFrame) -> list[float]:
    import faiss

    points, inertias = scale(frame).astype(np.float32, order="C"), []
    for k in KS:
        model = faiss.Kmeans(points.shape[1], k)
        model.train(points)
        inertias.append(float(model.assign(points)[0].sum(dtype=float)))
    return inertias


def answers(rows: int, questions: int = 20, classes: int = 4) -> pd.DataFrame:
    """Ratings from 0 to 4, drawn from latent classes, with a twentieth of the cells empty."""
    random = np.random.default_rng(0)
    below = random.dirichlet(np.full(5, 2.0), (classes, questions)).cumsum(axis=2)
    drawn = random.random((rows, questions, 1)) > below[random.integers(classes, size=rows)]
    return pd.DataFrame(drawn.sum(axis=2)).mask(random.random((rows, questions)) < 0.05)


def stepmix_likelihood(frame: pd.DataFrame, starts: int) -> float:
    from stepmix.stepmix import StepMix

    model = StepMix(4, measurement="categorical_nan", n_init=starts, random_state=0, progress_bar=0)
    return float(model.fit(frame).score(frame) * len(frame))


def values(frame: pd.DataFrame) -> np.ndarray:
    return frame.to_numpy(float)


def same_values(ours: np.ndarray, theirs: np.ndarray) -> str:
    return "same values" if np.array_equal(ours, theirs) else "values differ"


def races() -> Iterator[Race]:
    for shape in ("groups", "skewed", "tied"):
        make = SHAPES[shape]
        yield Race(
            f"mean shift, 1,600 rows, {shape}",
            "scikit-learn",
            50,
            partial(make, 1_600),
            partial(labels, algorithm="mean_shift", quantile=0.3),
            lambda frame: MeanShift().fit_predict(scale(frame)),
            same_partition,
        )
    for shape in ("groups", "tied"):
        yield Race(
            f"exact silhouette, 20,000 rows, {shape}",
            "scikit-learn",
            5,
            partial(clustered, partial(SHAPES[shape], 20_000)),
            lambda run: cc.scores(run, only=["silhouette"])["silhouette"],
            lambda run: silhouette_score(run.features.points.matrix, run.clustering.labels),
            lambda ours, theirs: f"within {abs(ours - theirs):.0e}",
        )
    sweeps = {
        "scikit-learn, 10 starts, no scores": lambda frame: [
            KMeans(k, n_init=10, random_state=0).fit(points).inertia_
            for points in [scale(frame)]
            for k in KS
        ],
        "faiss, 1 start, no scores": faiss_sweep,
    }
    for (peer, theirs), target in zip(sweeps.items(), (10, 0.5), strict=True):
        for shape in ("groups", "no_groups", "skewed", "tied"):
            yield Race(
                f"k = 1..10 with scores, 100,000 rows, {shape}",
                peer,
                target,
                partial(SHAPES[shape], 100_000),
                lambda frame: (
                    cc.sweep(frame, columns=list(frame), k=KS).frame["inertia"].to_numpy()
                ),
                theirs,
                sweep_excess,
            )
    for rows, starts in ((1_000, 16), (10_000, 16), (10_000, 1)):
        yield Race(
            f"4 latent classes, {rows:,} rows of 20 ratings with gaps",
            f"StepMix, {starts} start{'s' * (starts > 1)}",
            2 if starts > 1 else 0,
            partial(answers, rows),
            lambda frame: cc.scores(
                run_on(frame, algorithm="latent_class", k=4), only="log_likelihood"
            )["log_likelihood"],
            partial(stepmix_likelihood, starts=starts),
            lambda ours, theirs: f"log-likelihood {ours - theirs:+.3f}",
        )
    for linkage, shape in [
        *(("ward", shape) for shape in ("groups", "no_groups", "skewed")),
        *((linkage, "groups") for linkage in ("complete", "average", "single")),
    ]:
        yield Race(
            f"exact {linkage} tree, 20,000 rows, {shape}",
            "fastcluster",
            2 if linkage == "ward" else 1,
            partial(SHAPES[shape], 20_000),
            partial(tree, linkage=linkage),
            partial(peer_tree, linkage=linkage),
            same_tree,
        )
    for job, peer, target, make_file, theirs in [
        (
            "read 40,000 × 20 .xlsx",
            "pandas with openpyxl",
            4,
            partial(file_of, "groups", 40_000, ".xlsx", columns=20),
            partial(pd.read_excel, engine="openpyxl"),
        ),
        (
            "read 1,000,000 × 10 CSV",
            "pandas.read_csv",
            1,
            partial(file_of, "groups", 1_000_000, ".csv"),
            pd.read_csv,
        ),
    ]:
        yield Race(
            job,
            peer,
            target,
            partial(apart, make_file),
            lambda path: values(cc.read_table(path).frame),
            lambda path, theirs=theirs: values(theirs(path)),
            same_values,
        )
    if (survey := Path(os.environ.get("CUTLINE_TEST_DATA", ""), "jobs", "burgers.sav")).is_file():
        yield Race(
            "read burgers.sav, 4,853 × 523",
            "pyreadstat, codes alone",
            0.67,
            lambda: survey,
            lambda path: cc.read_table(path).frame["wgt"].to_numpy(),
            lambda path: pyreadstat.read_sav(path)[0]["wgt"].to_numpy(),
            same_values,
        )
    for rows in (1_000, 100_000):
        yield Race(
            f"workbook with verdict and profiles, {rows:,} rows",
            "pandas.to_excel, rows alone",
            1,
            partial(clustered, partial(SHAPES["groups"], rows)),
            lambda run: len(export_bytes(run, ".xlsx")),
            lambda run: run.table.frame.assign(cluster=run.labels).to_excel(BytesIO(), index=False),
            lambda *_: "",
        )
    for shape in ("groups", "skewed"):
        for name, settings in {
            "k-means": {"k": 6},
            "Ward": {"algorithm": "agglomerative", "k": 6},
            "mean shift": {"algorithm": "mean_shift"},
        }.items():
            yield Race(
                f"{name}, 1,000,000 rows, {shape}",
                "scikit-learn k-means, 10 starts",
                0.5,
                partial(SHAPES[shape], 1_000_000),
                partial(labels, **settings),
                lambda frame: KMeans(6, n_init=10, random_state=0).fit(scale(frame)).inertia_,
                lambda ours, _: f"{(ours > 0).mean():.0%} of rows labelled",
            )


def result(race: Race) -> list[object]:
    ours: Timing = measure(race.make_input, race.ours)
    theirs: Timing = measure(race.make_input, race.theirs)
    ratio = f"{theirs.seconds / ours.seconds:.2f}"
    agreement = race.agreement(ours.result, theirs.result)
    return [race.job, race.peer, ours, theirs, ratio, race.target or "", agreement]


def main(only: str) -> None:
    print_table(
        ["Job", "Peer", "Cutline", "Peer", "Times faster", "Target", "Agreement"],
        (result(race) for race in races() if only in race.job),
    )
