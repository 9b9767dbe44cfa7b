"""Whole commands, with Python's start-up, beside a script that does the least with scikit-learn."""

import compileall
import os
import subprocess
import sys
from functools import partial
from pathlib import Path

from benchmarks.inputs import file_of
from benchmarks.timing import apart, measure, print_table
from cutline.paths import HOME

FILES = [
    ("mixed", 1_000, ".xlsx"),
    ("wide", 5_000, ".csv"),
    ("mixed", 100_000, ".csv"),
    ("skewed", 1_000_000, ".csv"),
]
CATEGORY_FILES = [(300_000, 14, 30), (200, 2_000, 5), (200, 2_000, 30)]  # rows, columns, levels
PEER = """
import sys, pandas as pd
from sklearn.cluster import KMeans
from sklearn.preprocessing import scale
rows = (pd.read_csv if sys.argv[1].endswith("csv") else pd.read_excel)(sys.argv[1])
numbers = rows.select_dtypes("number")
points = scale(numbers.fillna(numbers.median()))
rows["cluster"] = KMeans(6, n_init=10, random_state=0).fit_predict(points)
rows.to_csv(sys.stdout, index=False)
"""
CUTLINE = ["-m", "cutline"]
COMMANDS = {
    "`cutline inspect`": [*CUTLINE, "inspect"],
    "`cutline run`": [*CUTLINE, "run"],
    "`cutline run --algorithm agglomerative`": [*CUTLINE, "run", "--algorithm=agglomerative"],
    "`cutline run --set k=6`": [*CUTLINE, "run", "--set=k=6"],
    "The same with pandas and scikit-learn": ["-c", PEER],
}


def call(words: list[str], file: Path) -> None:
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    buffered = {**os.environ, "PYTHONUNBUFFERED": ""}  # else the peer writes a row at a time
    subprocess.run([sys.executable, *words, file], check=True, env=buffered, **quiet)


def categories(rows: int, columns: int, levels: int) -> list[object]:
    file = partial(file_of, "categories", rows, ".csv", columns=columns, levels=levels)
    timing = measure(partial(apart, file), partial(call, [*CUTLINE, "run"]))
    return [f"{rows:,} rows, {columns:,} columns of {levels} levels", timing]


def main(only: str) -> None:
    for package in ("clustering_core", "cutline"):  # as installing does, and did for the peer
        compileall.compile_dir(HOME / package, quiet=1)
    files = [partial(apart, partial(file_of, *file)) for file in FILES]
    print_table(
        ["Command", *(f"{shape}, {rows:,}, {suffix}" for shape, rows, suffix in FILES)],
        (
            [name, *(measure(file, partial(call, words)) for file in files)]
            for name, words in COMMANDS.items()
            if only in name
        ),
    )
    if only in "categories":
        print()
        print_table(["Categories", "`cutline run`"], (categories(*size) for size in CATEGORY_FILES))
