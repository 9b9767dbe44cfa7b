"""The functions that scripts call."""

from collections.abc import Iterable, Sequence
from os import PathLike
from typing import Any

import pandas as pd

from clustering_core import assigning, judging, suggesting
from clustering_core.algorithms import algorithm_named
from clustering_core.analysis import Analysis
from clustering_core.cache import keeping
from clustering_core.preparing import prepare, propose
from clustering_core.problems import Problem
from clustering_core.reading import Source, Table, from_frame, read
from clustering_core.run import Run, apply
from clustering_core.wording import quote

TableLike = Table | pd.DataFrame
File = str | PathLike[str]


def cluster(
    table: TableLike,
    columns: Sequence[str] | None = None,
    scaling: str | None = None,
    algorithm: str = "kmeans",
    **settings: Any,
) -> Run:
    """Group the rows. Whatever isn't given is proposed, and recorded in `run.analysis`."""
    chosen = algorithm_named(algorithm, **settings)
    with keeping():
        table = as_table(table)
        preparation = propose(table, columns, scaling)
        analysis = Analysis.of(reading=table.reading, preparation=preparation, algorithm=chosen)
        return apply(analysis, table)


def repeat(analysis: Analysis, file: TableLike | str | PathLike[str]) -> Run:
    """Run a saved analysis: a path is read as the analysis says, a table is taken as it is."""
    with keeping():
        if isinstance(file, str | PathLike):
            file = read(Source.from_path(file), analysis.reading)
        return apply(analysis, as_table(file))


def sweep(
    table: TableLike,
    columns: Sequence[str] | None = None,
    scaling: str | None = None,
    algorithm: str = "kmeans",
    **settings: Any,
) -> judging.Sweep:
    """Fit and score several values of the main setting, given as in `k=range(1, 11)`."""
    values = settings.pop(algorithm_named(algorithm).tuned, None)
    if values is not None:
        values = list(values) if isinstance(values, Iterable) else [values]
    chosen = algorithm_named(algorithm, **settings)
    with keeping():
        table = as_table(table)
        features = prepare(table, propose(table, columns, scaling))
        return judging.sweep(features.points, chosen, values)


def suggest(
    table: TableLike, columns: Sequence[str] | None = None, scaling: str | None = None
) -> list[Run]:
    """Up to three different clusterings, best first. A notice says if there are no clear groups."""
    with keeping():
        table = as_table(table)
        return suggesting.suggest(prepare(table, propose(table, columns, scaling))).runs


def scores(
    run: Run, truth: str | None = None, only: Sequence[str] | None = None, beta: float = 1.0
) -> dict[str, float | None]:
    """Scores by name, None where undefined. `truth` names a column of known labels."""
    labels = run.clustering.labels
    found = judging.internal_scores(run.features.points, labels, only)
    if truth is not None:
        found += judging.external_scores(labels, run.features.column(truth), beta, only)
    values = {score.name: score.value for score in found}
    if missing := [name for name in only or () if name not in values]:
        raise Problem(
            "unknown_score",
            f"{quote(missing[0])} is not a score, or is one that needs a column of known labels.",
        )
    return values


def assign(model: Run | File, rows: TableLike | File) -> pd.DataFrame:
    """Each new row's cluster, by a run or a saved model, with its name and any flags."""
    with keeping():
        return _assigned(model, rows).frame


def drift(model: Run | File, rows: TableLike | File) -> assigning.Drift:
    """Whether new rows are still like those that the clusters were made from."""
    with keeping():
        return assigning.drift(_assigned(model, rows))


def refit(model: Run | File, rows: TableLike | File) -> assigning.Refit:
    """Cluster new rows afresh with the model's settings, keeping the names that still apply."""
    with keeping():
        return assigning.refit(_assigned(model, rows))


def _assigned(model: Run | File, rows: TableLike | File) -> assigning.Assignment:
    if not isinstance(model, Run | str | PathLike):
        raise Problem("not_a_model", "Pass a run, or the path of a saved model, before the rows.")
    return assigning.assign(
        assigning.plain_model(model) if isinstance(model, Run) else assigning.load_model(model),
        Source.from_path(rows) if isinstance(rows, str | PathLike) else as_table(rows),
    )


def as_table(table: TableLike) -> Table:
    if isinstance(table, pd.DataFrame):
        return from_frame(table)
    if not isinstance(table, Table):
        raise Problem("not_a_table", "Pass a DataFrame, or read a file with read_table(path).")
    return table
