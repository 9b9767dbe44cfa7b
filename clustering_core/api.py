"""The functions that scripts call."""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from typing import Any, cast

import pandas as pd

from clustering_core import (
    assigning,
    choosing,
    comparing,
    explaining,
    exporting,
    scoring,
    validating,
)
from clustering_core.algorithms import Algorithm, algorithm_named
from clustering_core.analysis import Analysis
from clustering_core.cache import keeping
from clustering_core.explaining import proposed_names
from clustering_core.pipeline import apply, features_for
from clustering_core.preparing import (
    Preparation,
    Question,
    named_columns,
    prepare,
    propose,
    questions_of,
    split_options,
    with_location,
    with_most_varying,
    with_options,
    with_question,
)
from clustering_core.problems import Problem
from clustering_core.reading import Source, Table, from_frame, read
from clustering_core.run import Run, as_run
from clustering_core.shaping import (
    Files,
    Filter,
    RollUp,
    Shaping,
    Step,
    Transpose,
    Within,
    files_of,
    shape,
    shaping_of,
    where_formulas,
)
from clustering_core.wording import quote

File = str | PathLike[str]
Rows = Table | pd.DataFrame | File
Columns = str | Iterable[str] | None


def cluster(
    table: Rows,
    columns: Columns = None,
    scaling: str | None = None,
    algorithm: str = "kmeans",
    **settings: Any,
) -> Run:
    """Group the rows. Whatever isn't given is proposed, and recorded in `run.analysis`.

    `settings` are the algorithm's, such as `k=3`, and the preparation's, such as `by_shape=True`,
    `weights="wgt"` or `location=["LAT", "LON"]`.
    `per`, `where`, `transpose` and `steps` are those of `reshape`.
    """
    reshaping = _take_reshaping(settings)
    options, settings = split_options({"scaling": scaling, **settings})
    chosen = algorithm_named(algorithm, **settings)
    with keeping():
        table = reshape(table, **reshaping)
        return apply(analysis_for(table, preparation_for(table, columns, options), chosen), table)


def reshape(
    table: Rows,
    per: Columns = None,
    where: str | Sequence[str] | Mapping[str, Any] | None = None,
    transpose: bool = False,
    steps: Iterable[Step | Mapping[str, Any]] = (),
    files: File | Iterable[Rows] = (),
    as_of: assigning.Day = None,
) -> Table:
    """The table to cluster: after `steps`, one row `per` key, and transposed, in that order.

    `where` applies as soon as its columns are there. `files` are those that joins look in.
    `as_of` is the day that a roll-up's "days since" counts from.
    """
    with keeping():
        table, given = as_table(table), _files(files)
        if isinstance(steps, Mapping | Step | str):
            raise Problem("bad_setting", "Give the steps as a list, even if there is only one.")
        planned = [*Shaping.of(steps=list(steps or ())).steps]
        if per is not None:
            planned.append(RollUp.of(by=[str(key) for key in _listed(per) or ()]))
        planned += [Transpose()] * bool(transpose)
        if day := assigning.day_from(as_of):
            planned = [*Shaping.of(steps=planned).as_of(day).steps]
        filters = [] if where is None else [Filter.of(formula=f) for f in where_formulas(where)]
        for step in planned:
            early = [each for each in filters if each.inputs(set()) <= table.kinds.keys()]
            filters = [each for each in filters if each not in early]
            table = shape(table, shaping_of(table).then(*early, step), given)
        return shape(table, shaping_of(table).then(*filters)) if filters else table


def within(run: Run, cluster: int) -> Table:
    """The rows of one cluster, to be clustered in their turn."""
    with keeping():
        names = dict(enumerate(proposed_names(as_run(run)), 1))
        if cluster not in names:
            raise Problem("no_such_cluster", f"Choose a cluster from 1 to {len(names)}.")
        step = Within.of_cluster(run.features, run.clustering.labels, cluster, names[cluster])
        return reshape(run.table, steps=[step])


def _take_reshaping(settings: dict[str, Any]) -> dict[str, Any]:
    names = ("per", "where", "transpose", "steps", "files", "as_of")
    return {name: settings.pop(name) for name in names if name in settings}


def _files(files: File | Iterable[Rows]) -> Files:
    one = isinstance(files, str | PathLike | Table | pd.DataFrame)
    return [_source_or_table(each) for each in cast(Iterable[Rows], [files] if one else files)]


def analysis_for(table: Table, preparation: Preparation, algorithm: Algorithm) -> Analysis:
    steps = {"shaping": shaping_of(table), "preparation": preparation, "algorithm": algorithm}
    return Analysis.of(reading=table.reading, **steps)


def repeat(analysis: Analysis | File, file: Rows, files: File | Iterable[Rows] = ()) -> Run:
    """Run a saved analysis again. A path is read as it says; a table is only reshaped."""
    if not isinstance(analysis, Analysis | str | PathLike):
        message = "Pass run.analysis, or the path of a saved analysis or model, before the rows."
        raise Problem("not_an_analysis", message)
    with keeping():
        saved = analysis if isinstance(analysis, Analysis) else assigning.load(analysis)
        return assigning.repeat(saved, _source_or_table(file), files=_files(files)).run


def sweep(
    table: Rows,
    columns: Columns = None,
    scaling: str | None = None,
    algorithm: str = "kmeans",
    **settings: Any,
) -> choosing.Sweep:
    """Fit and score several values of the main setting, given as in `k=range(1, 11)`."""
    reshaping = _take_reshaping(settings)
    options, settings = split_options({"scaling": scaling, **settings})
    values = settings.pop(algorithm_named(algorithm).tuned, None)
    chosen = algorithm_named(algorithm, **settings)
    with keeping():
        table = reshape(table, **reshaping)
        features = features_for(table, preparation_for(table, columns, options), chosen)
        return choosing.sweep(features.points, chosen, _listed(values))


def suggest(
    table: Rows, columns: Columns = None, scaling: str | None = None, **settings: Any
) -> list[Run]:
    """Up to three different clusterings, best first. A notice says if there are no clear groups."""
    with keeping():
        table = reshape(table, **_take_reshaping(settings))
        preparation = preparation_for(table, columns, {"scaling": scaling, **settings})
        return choosing.suggest(prepare(table, preparation)).runs


def scores(
    run: Run, truth: str | None = None, only: str | Sequence[str] | None = None, beta: float = 1.0
) -> dict[str, float | None]:
    """Scores by name, None where undefined. `truth` names a column of known labels."""
    run = as_run(run)
    if isinstance(truth, Iterable) and not isinstance(truth, str):
        message = "Give the name of a column as truth: the known labels must be in the table."
        raise Problem("bad_setting", message)
    labels, only = run.clustering.labels, _listed(only)
    found = scoring.internal_scores(run.features.points, labels, only)
    found += scoring.likelihood_scores(run.clustering, only)
    if truth is not None:
        found += scoring.external_scores(
            labels, run.features.column(truth), beta, only, run.features.points.weights
        )
    values = {score.name: score.value for score in found}
    if missing := [name for name in only or () if name not in values]:
        raise Problem(
            "unknown_score",
            f"{quote(missing[0])} is not a score, or is one that needs a column of known labels "
            "or another method.",
        )
    return values


def crosstab(
    run: Run, columns: Columns = None, scales: explaining.Scales = "answers"
) -> pd.DataFrame:
    """A row for each level of each column in each cluster: its share, index, test and base.

    `scales` is "answers", "mean" or "top_two". Without `columns`, it is the one on Explain.
    """
    if not isinstance(scales, str) or scales not in explaining.SCALES:
        message = f"{quote(scales)} is no way to show a scale."
        raise Problem("bad_setting", f"{message} Choose from: {', '.join(explaining.SCALES)}.")
    known = list(as_run(run).table.kinds)
    names = None if columns is None else named_columns(columns, known)
    with keeping():
        return explaining.crosstab(run, names).frame(scales)


def probabilities(run: Run) -> pd.DataFrame:
    """Each row's probability of being in each cluster, from latent classes or a mixture."""
    if (found := as_run(run).probabilities()) is None:
        message = f"{run.analysis.algorithm.title} gives no probability for each cluster."
        raise Problem("no_probabilities", f"{message} Use latent classes or a Gaussian mixture.")
    return found


def verdict(run: Run) -> validating.Verdict:
    """Whether the clusters are natural, reproducible or arbitrary, and why."""
    return validating.verdict(as_run(run))


def solutions(run: Run) -> pd.DataFrame:
    """The run's method at 2 to 8 clusters: each one's kind, figures, names and `run`."""
    with keeping():
        return comparing.solution_frame(comparing.solutions(as_run(run)))


def typing_tool(run: Run) -> pd.DataFrame:
    """By number of questions: the column that joins, and cross-validated accuracy by cluster."""
    with keeping():
        return exporting.typing_tool(as_run(run)).frame


def assign(
    model: Run | File, rows: Rows, as_of: assigning.Day = None, files: File | Iterable[Rows] = ()
) -> pd.DataFrame:
    """Each new row's cluster, by a run or a saved model, with its name and any flags.

    Dates count back from `as_of`: by default the model's day, or the rows' latest if later.
    """
    with keeping():
        return _assigned(model, rows, as_of, files).frame


def drift(
    model: Run | File, rows: Rows, as_of: assigning.Day = None, files: File | Iterable[Rows] = ()
) -> assigning.Drift:
    """Whether new rows are still like those that the clusters were made from."""
    with keeping():
        return assigning.drift(_assigned(model, rows, as_of, files))


def refit(
    model: Run | File, rows: Rows, as_of: assigning.Day = None, files: File | Iterable[Rows] = ()
) -> assigning.Refit:
    """Cluster new rows afresh with the model's settings, keeping the names that still apply."""
    with keeping():
        return assigning.refit(_assigned(model, rows, as_of, files, coloured=True))


def _assigned(
    model: Run | File,
    rows: Rows,
    as_of: assigning.Day,
    files: File | Iterable[Rows],
    coloured: bool = False,
) -> assigning.Assignment:
    if not isinstance(model, Run | str | PathLike):
        raise Problem("not_a_model", "Pass a run, or the path of a saved model, before the rows.")
    if not isinstance(model, Run):
        saved = assigning.load_model(model)
    elif coloured:
        saved = assigning.model_of(model, proposed_names(model))
    else:
        saved = assigning.plain_model(model)
    given = (*_files(files), *(files_of(model.table) if isinstance(model, Run) else ()))
    return assigning.assign(saved, _source_or_table(rows), as_of=as_of, files=given)


def _source_or_table(rows: Rows) -> Source | Table:
    return Source.from_path(rows) if isinstance(rows, str | PathLike) else as_table(rows)


def as_table(table: Rows) -> Table:
    if isinstance(table, pd.DataFrame):
        return from_frame(table)
    if isinstance(table, str | PathLike):
        return read(Source.from_path(table))
    if not isinstance(table, Table):
        raise Problem("not_a_table", "Pass a file's path, a table or a DataFrame.")
    return table


def preparation_for(table: Table, columns: Columns, options: Mapping[str, Any]) -> Preparation:
    options, steps = dict(options), shaping_of(table).steps
    if inner := [step for step in steps if isinstance(step, Within)]:  # weighted as the whole was
        options.setdefault("weights", inner[-1].weights in table.kinds and inner[-1].weights)
    location = options.pop("location", None)
    preparation = _with_columns(table, columns, options.get("weights"))
    if location is not None:
        preparation = with_location(table, preparation, location, alone=columns is None)
    return with_most_varying(table, with_options(preparation, options))


def _with_columns(table: Table, columns: Columns, weights: object) -> Preparation:
    try:
        names = None if columns is None else named_columns(columns, list(table.kinds))
    except Problem:
        if not (question := _question(table, columns)):
            raise
        return with_question(table, propose(table), question)
    if isinstance(weights, str) and weights in (names or ()):
        raise Problem(
            "bad_setting",
            f"{quote(weights)} can't both weight the rows and be clustered on. Take it out of the "
            "columns, or add a copy of it to the table and weight by that.",
        )
    return propose(table, names)


def _question(table: Table, typed: Columns) -> Question | None:
    """A survey's, by its title or by the number that its columns' names start with."""
    if not isinstance(typed, str):
        return None
    wanted = typed.strip().casefold()
    found = [
        question
        for question in questions_of(table)
        if wanted in (question.title.casefold(), question.names[0].casefold().partition("_")[0])
    ]
    return found[0] if len(found) == 1 else None


def _listed(values: Any) -> list[Any] | None:
    """One value stands for a list of it."""
    if values is None:
        return None
    return (
        list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    )
