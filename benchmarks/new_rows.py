"""Assigning rows with a saved model, against the fit that made it."""

from collections.abc import Iterator

import clustering_core as cc
from benchmarks import inputs
from benchmarks.timing import apart, measure, print_table
from clustering_core.algorithms import ALGORITHMS

ROWS = (1_000, 100_000, 1_000_000)
MODEL = inputs.FOLDER / "model.json"


def _compared(name: str, shape: str, rows: int) -> list[object]:
    settings = {"k": 6} if "k" in ALGORITHMS[name].model_fields else {}

    def table() -> object:
        return inputs.SHAPES[shape](rows)

    def fitted(frame: object) -> cc.Run:
        return cc.cluster(frame, algorithm=name, **settings)

    apart(lambda: cc.export(fitted(table()), MODEL))
    fit = measure(table, lambda frame: fitted(frame).clustering.k)
    assign = measure(table, lambda frame: len(cc.assign(MODEL, frame)))
    return [name, shape, f"{rows:,}", fit, assign, f"{assign.seconds / fit.seconds:.2f}"]


def _lines(only: str) -> Iterator[list[object]]:
    for name in filter(lambda name: only in name, ALGORITHMS):
        sizes = ROWS if name == "kmeans" else ROWS[-1:]
        shape = "tied" if name == "latent_class" else "groups"
        yield from (_compared(name, shape, rows) for rows in sizes)


def main(only: str) -> None:
    inputs.FOLDER.mkdir(exist_ok=True)
    print_table(["Method", "Table", "Rows", "Fit", "Assign", "Assign / fit"], _lines(only))
