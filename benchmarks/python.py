"""Every feature through the Python API, on a small table and a large, with nothing cached.

`--only` takes part of a job's name, or a shape from `TABLES` to run every job on that alone.
"""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import clustering_core as cc
from benchmarks.inputs import FOLDER, SEED, SHAPES, file_of
from benchmarks.timing import apart, measure, print_table
from clustering_core import comparing, explaining
from clustering_core.algorithms import ALGORITHMS
from clustering_core.cache import keeping
from clustering_core.exporting import FORMATS
from clustering_core.reading import from_frame

TABLES = {"mixed": 1_000, "wide": 5_000, "tied": 20_000, "skewed": 1_000_000}
USUAL = ("mixed", "skewed")
SURVEY_ROWS = 100_000  # at most, in an SPSS file

# From a shape and a size: the job's input, which isn't timed.
Start = Callable[[str, int], Any]


def csv_file(shape: str, rows: int) -> Path:
    return apart(partial(file_of, shape, rows, ".csv"))


def table(shape: str, rows: int) -> cc.Table:
    return cc.read_table(csv_file(shape, rows))


def ratings(_: str, rows: int) -> cc.Table:
    return from_frame(SHAPES["tied"](rows))


def places(_: str, rows: int) -> cc.Table:
    frame = SHAPES["groups"](rows, columns=2).set_axis(["lat", "lon"], axis=1)
    return from_frame(frame.add([45, 10]))


def with_column(name: str, shape: str, rows: int) -> cc.Table:
    """A weight, or a customer with about ten rows."""
    random = np.random.default_rng(SEED)
    columns = {"wgt": random.lognormal(0, 0.4, rows), "buyer": random.integers(1, rows // 10, rows)}
    return from_frame(SHAPES[shape](rows).assign(**{name: columns[name]}))


def sav_file(shape: str, rows: int) -> Path:
    def write() -> Path:
        import pyreadstat

        frame = SHAPES[shape](min(rows, SURVEY_ROWS))
        pyreadstat.write_sav(frame.rename(columns=lambda name: name.replace(" ", "_")), path)
        return path

    path = FOLDER / f"{shape}-{rows}.sav"
    return apart(write)


def result(shape: str, rows: int, algorithm: str = "kmeans") -> cc.Run:
    return cc.cluster(SHAPES[shape](rows), algorithm=algorithm, k=6)


def result_of_sav(shape: str, rows: int) -> cc.Run:
    return cc.cluster(sav_file(shape, rows), k=6)


def two_results(shape: str, rows: int) -> tuple[cc.Run, cc.Run]:
    with keeping():
        first = result(shape, rows)
        return first, cc.cluster(first.table, k=4)


def model_and_rows(shape: str, rows: int) -> tuple[Path, cc.Table]:
    """The model is of the first 5,000 rows at most, so that it is quickly made."""
    frame, model = SHAPES[shape](rows), FOLDER / "earlier.json"
    cc.export(cc.cluster(frame[:5_000], k=6), model)
    return model, from_frame(frame)


def compare(runs: tuple[cc.Run, cc.Run]) -> None:
    with keeping():
        comparing.differences(runs)
        comparing.scoreboard(dict(zip("ab", runs, strict=True)))
        comparing.agreement(*runs)


def explain(run: cc.Run) -> None:
    with keeping():
        for part in (explaining.portraits, explaining.profile, explaining.rules, explaining.fits):
            part(run)


def edit(run: cc.Run) -> None:
    with keeping():
        cc.move(cc.split(cc.merge(run, [2, 3]), 1), rows=run.labels.index[:100], to=2)


def jobs() -> Iterator[tuple[str, Start, Callable[[Any], object]]]:
    yield "read CSV", csv_file, cc.read_table
    yield f"read .sav, up to {SURVEY_ROWS:,} rows", sav_file, cc.read_table
    yield "roll-up", partial(with_column, "buyer"), partial(cc.reshape, per="buyer")
    for name in ALGORITHMS:
        if name != "latent_class":  # which needs answers
            yield f"{name}, settings proposed", table, partial(cc.cluster, algorithm=name)
    classes = partial(cc.cluster, algorithm="latent_class", k=6)
    yield "latent_class, k = 6, on as many rows of ratings", ratings, classes
    weighted = partial(cc.cluster, k=6, weights="wgt")
    yield "kmeans with weights, k = 6", partial(with_column, "wgt"), weighted
    by_location = partial(cc.cluster, k=6, location=["lat", "lon"])
    yield "kmeans on the globe, k = 6, on as many places", places, by_location
    yield "sweep, k = 1 to 10", table, cc.sweep
    yield "scores", result, cc.scores
    yield "verdict", result, cc.verdict
    yield "explain", result, explain
    yield "crosstab", result, lambda run: cc.crosstab(run, list(run.table.kinds)[-4:])
    yield "merge, split and move by hand", result, edit
    yield "compare two results", two_results, compare
    yield "assign and drift", model_and_rows, lambda given: cc.drift(*given)
    yield "refit", model_and_rows, lambda given: cc.refit(*given)
    for suffix in FORMATS:
        export = partial(cc.export, path=FOLDER / f"export{suffix}")
        if suffix == ".sav":
            yield f"export .sav, up to {SURVEY_ROWS:,} rows", result_of_sav, export
        elif suffix in (".svg", ".png"):
            yield f"export a heat map, {suffix}", partial(result, algorithm="divisive"), export
        else:
            yield f"export {suffix}", result, export
    scoring = partial(cc.export, path=FOLDER / "scoring.xlsx", formulas=True)
    yield "export .xlsx that scores new rows", result, scoring


def quietly(job: Callable[[Any], object], given: Any) -> None:
    job(given)  # the result stays in the job's own process


def main(only: str) -> None:
    FOLDER.mkdir(exist_ok=True)
    sizes = [(shape, TABLES[shape]) for shape in ((only,) if only in TABLES else USUAL)]
    print_table(
        ["Job", *(f"{shape}, {rows:,}" for shape, rows in sizes)],
        (
            [name, *(measure(partial(start, *size), partial(quietly, job)) for size in sizes)]
            for name, start, job in jobs()
            if only in name or only in TABLES
        ),
    )
