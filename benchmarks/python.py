"""Every feature through the Python API, from small tables to large, with nothing cached."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import clustering_core as cc
from benchmarks.inputs import FOLDER, SHAPES, file_of
from benchmarks.timing import apart, measure, print_table
from clustering_core import comparing, explaining
from clustering_core.algorithms import ALGORITHMS
from clustering_core.cache import keeping
from clustering_core.exporting import FORMATS
from clustering_core.reading import from_frame

TABLES = [
    ("mixed", 1_000),
    ("wide", 5_000),
    ("tied", 20_000),
    ("skewed", 1_000_000),
]

# From a shape and a size: the job's input, which isn't timed.
Start = Callable[[str, int], Any]


def csv_file(shape: str, rows: int) -> Path:
    return apart(partial(file_of, shape, rows, ".csv"))


def table(shape: str, rows: int) -> cc.Table:
    return cc.read_table(csv_file(shape, rows))


def result(shape: str, rows: int) -> cc.Run:
    return cc.cluster(SHAPES[shape](rows), k=6)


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


def jobs() -> Iterator[tuple[str, Start, Callable[[Any], object]]]:
    yield "read CSV", csv_file, cc.read_table
    for name in ALGORITHMS:
        yield f"{name}, settings proposed", table, partial(cc.cluster, algorithm=name)
    yield "sweep, k = 1 to 10", table, cc.sweep
    yield "scores", result, cc.scores
    yield "verdict", result, cc.verdict
    yield "explain", result, explain
    yield "compare two results", two_results, compare
    yield "assign and drift", model_and_rows, lambda given: cc.drift(*given)
    yield "refit", model_and_rows, lambda given: cc.refit(*given)
    for suffix in [suffix for suffix in FORMATS if suffix != ".sav"]:  # that needs an SPSS file
        yield f"export {suffix}", result, partial(cc.export, path=FOLDER / f"export{suffix}")


def quietly(job: Callable[[Any], object], given: Any) -> None:
    job(given)  # the result stays in the job's own process


def main(only: str) -> None:
    FOLDER.mkdir(exist_ok=True)
    print_table(
        ["Job", *(f"{shape}, {rows:,}" for shape, rows in TABLES)],
        (
            [name, *(measure(partial(start, *size), partial(quietly, job)) for size in TABLES)]
            for name, start, job in jobs()
            if only in name
        ),
    )
