"""All the arithmetic that takes a raw row to its cluster, with what a reader must know of it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from importlib import import_module

import numpy as np

from clustering_core.assigning import plain_model
from clustering_core.explaining import percent
from clustering_core.exporting.scorecard import placing
from clustering_core.exporting.scorecard.cells import CellReader
from clustering_core.exporting.scorecard.discriminant import FOLDS, typing_tool
from clustering_core.exporting.scorecard.formulas import Formulas
from clustering_core.exporting.scorecard.preparation import answers, point, weighted_sum
from clustering_core.exporting.scorecard.rollup import grouping
from clustering_core.exporting.scorecard.terms import Term, Working, call, when
from clustering_core.exporting.summary import Summary
from clustering_core.preparing import Fitted, spelled
from clustering_core.problems import Count, Notice, Problem
from clustering_core.reading import Table, distinct
from clustering_core.run import Run
from clustering_core.shaping import (
    Derive,
    Filter,
    Join,
    RollUp,
    Shaping,
    Step,
    Transpose,
    Within,
    files_of,
    parse,
    shape,
    shaping_of,
    source_of,
)
from clustering_core.wording import listing, quote

# By sqlglot's name. The tests run the first three.
DIALECTS = {
    "postgres": "PostgreSQL",
    "duckdb": "DuckDB",
    "sqlite": "SQLite",
    "tsql": "SQL Server",
    "snowflake": "Snowflake",
    "bigquery": "BigQuery",
}
RELIABLE = 0.9
MOST_NUMBERS = 30_000  # in the rule; no database or spreadsheet takes a formula of any size


@dataclass(frozen=True, eq=False)
class Scorecard:
    passes: Sequence[Working]  # in order; the last adds the cluster
    reason: Term  # why a row gets none, in that pass
    inputs: CellReader  # what it starts from: only the columns that it needs
    fitted: Fitted
    notices: Sequence[Notice]  # the first says what it is based on


def scoring_bytes(
    summary: Summary,
    in_excel: bool = False,
    dialect: str | None = None,
    questions: int | None = None,
    as_of: date | None = None,
) -> bytes:
    """The writers are imported here, as sqlglot is slow to load."""
    dialect = _dialect_named("postgres" if dialect is None else dialect)
    card = scorecard_of(summary.run, questions, as_of, row_by_row=in_excel)
    if in_excel:
        return bytes(import_module(".excel", __package__).excel_bytes(card, summary.names))
    return bytes(import_module(".sql", __package__).sql_bytes(card, summary.names, dialect))


def _dialect_named(name: object) -> str:
    typed = re.sub(r"\W|_", "", str(name).lower())
    for dialect, title in DIALECTS.items():
        if typed in (dialect, title.lower().replace(" ", "")):
            return dialect
    message = f"Cutline writes no SQL for {quote(name)}. Choose from {listing(DIALECTS, 6)}."
    raise Problem("bad_setting", message)


def basis(run: Run, questions: int | None = None) -> Notice:
    """How far the scorecard can be trusted."""
    if not run.clustering.k:
        raise Problem("no_clusters", "Every row is noise, so there is no cluster to put a row in.")
    if questions is not None:
        tool = typing_tool(run)
        tool.fitted(questions)
        return Notice(
            "typing_tool",
            "A typing tool: from {columns}, it put {share} of {rows} in their own cluster, "
            "cross-validated in {folds} folds.",
            "info" if tool.accuracy[questions - 1] >= 0.8 else "warning",
            columns=Count(questions, "column"),
            share=percent(tool.accuracy[questions - 1]),
            rows=Count(tool.rows, "row"),
            folds=FOLDS,
        )
    if placing.is_formula(run):
        return Notice("model_formula", "The model’s own arithmetic: rows go where it puts them.")
    agreement = placing.decision_list(run).agreement
    return Notice(
        "if_then_rules",
        "Short if-then rules that agree with the clusters on {share} of the {rows} they were made "
        "from. This method has no formula, and the model itself is more exact.",
        "info" if agreement >= RELIABLE else "warning",
        share=percent(agreement),
        rows=Count(len(run.clustering.labels), "row"),
    )


def scorecard_of(
    run: Run, questions: int | None = None, as_of: date | None = None, row_by_row: bool = False
) -> Scorecard:
    """With `questions`, the typing tool of that length. `as_of` fixes the day to count from.

    If `row_by_row`, it starts after the last step that needs other rows.
    """
    notices, model = [basis(run, questions)], plain_model(run)
    fitted = model.fitted if questions is None else typing_tool(run).fitted(questions)
    wanted = [each.column.name for each in fitted.columns]
    shaping = run.analysis.shaping.as_of(as_of) if as_of else run.analysis.shaping
    start = _start(shaping.steps, wanted, row_by_row)
    before = _table_after(run, start)
    kinds = before.kinds if before else run.analysis.reading.types
    rest = Shaping.of(steps=shaping.steps[start:])
    needed = rest.inputs(wanted)
    if (start and not before) or not needed <= kinds.keys():
        raise Problem(
            "already_shaped",
            "These rows came already reshaped, without the lines that the formulas start from. "
            "Open the original file for that.",
        )
    table = before or run.table
    inputs = CellReader({n: kind for n, kind in kinds.items() if n in needed}, table)
    cells, passes = CellReader(dict(inputs.kinds), table), list[Working]()
    for at, step in _needed(rest.steps, wanted):
        if isinstance(step, RollUp):
            grouped, cells = grouping(step, cells, _stand_ins(run, start + at, step))
            passes.append(grouped)
        else:
            passes.append(_row_by_row(step, cells))
    if done := Shaping.of(steps=shaping.steps[:start]).only_for(inputs.kinds).steps:
        said = done[-1].sentence().without_cells()
        template = "The rows must come with this already done: " + said.template + "."
        notices.append(Notice("shaped_first", template, "info", (), **said.fields))

    work = Working("clustered")
    if as_of and fitted.day and model.day:
        fitted = fitted.as_of(as_of - (model.day - fitted.day))
    moves = not as_of and fitted.day == model.day
    found = answers(
        work, fitted, cells, cells.counting_day(fitted, model.days_ahead if moves else None)
    )
    if questions is not None:
        function, terms = (
            typing_tool(run).functions[questions - 1],
            point(work, fitted, cells, found),
        )
        work.section = "Weigh the answers against each cluster. The lowest wins."
        parts = zip(function.clusters.tolist(), function.weights.T, function.constants, strict=True)
        costs = [
            work.let(f"Cost {n}", weighted_sum(work, f"Points {n}", terms, (-by).tolist()) - own)
            for n, by, own in parts
        ]
        label = placing.least(work, costs, function.clusters.tolist())[0]
    elif placing.is_formula(run):
        if run.clustering.rule.anchors.size > MOST_NUMBERS:
            raise too_large("SQL or Excel")
        label = placing.by_rule(work, run.clustering.rule, point(work, fitted, cells, found))
        notices += _rows_held(model.rows_held)
    else:
        label = placing.by_decisions(work, run, cells, found)
    (name,) = distinct(
        ["cluster"], {n.lower() for n in (*source_of(run.table).kinds, *cells.kinds)}
    )
    work.adds[name] = when(found.reason.empty, label)
    return Scorecard([*passes, work], found.reason, inputs, fitted, notices)


def too_large(program: str) -> Problem:
    return Problem(
        "formula_too_large",
        f"With so many columns, categories or clusters, the formulas are too large for {program}. "
        "Use a typing tool, which takes fewer columns, or place new rows with the model.",
    )


def _rows_held(rows: int) -> list[Notice]:
    template = (
        "It holds the clustered values of {rows}, as centres. Share it as the data is shared."
    )
    return [Notice("model_holds", template, "warning", rows=Count(rows, "row"))] if rows else []


def _needed(steps: Sequence[Step], wanted: Sequence[str]) -> Iterator[tuple[int, Step]]:
    """With their places, and with no work for other columns."""
    for at, step in enumerate(steps):
        if kept := step.only_for(Shaping.of(steps=steps[at + 1 :]).inputs(wanted)):
            yield at, kept


def _start(steps: Sequence[Step], wanted: Sequence[str], row_by_row: bool) -> int:
    """How many steps are left to whoever supplies the rows, who has the other table of a join."""
    if not row_by_row and any(isinstance(step, Transpose) for step in steps):
        raise Problem(
            "not_expressible",
            "SQL can't turn a table's columns into rows, as this analysis does. Use the Excel "
            "workbook, which takes rows that are already turned, or place new rows with the model.",
        )
    beyond = (Join, RollUp, Transpose) if row_by_row else (Join,)
    return max(
        (at + 1 for at, step in _needed(steps, wanted) if isinstance(step, beyond)), default=0
    )


def _table_after(run: Run, count: int) -> Table | None:
    """So many of the steps; None if the rows came further shaped than that."""
    source = source_of(run.table)
    if len(shaping_of(source).steps) > count:
        return None
    return shape(source, Shaping.of(steps=run.analysis.shaping.steps[:count]), files_of(run.table))


def _stand_ins(run: Run, at: int, step: RollUp) -> list[str]:
    """The keys that the original's roll-up left aside."""
    lines, rolled = _table_after(run, at), _table_after(run, at + 1)
    if not lines or not rolled or len(step.by) > 1:
        return []
    keys = lines.frame[step.by[0]].dropna().drop_duplicates()
    return [spelled(key) for key in keys[~keys.isin(rolled.frame[step.by[0]])].tolist()]


def _row_by_row(step: Step, cells: CellReader) -> Working:
    if isinstance(step, Filter) and step.latest:
        (name,) = step.inputs(set())
        period = (
            call("FLOOR", cells.read(name)) if cells.kinds[name] == "date" else cells.read(name)
        )
        return Working("latest", keep=call("IS_HIGHEST", period))
    if isinstance(step, Filter):
        return Working(
            "kept", keep=Formulas(cells).as_kind("yes_no", parse(step.formula)).condition
        )
    if isinstance(step, Derive):
        made = Formulas(cells).value(parse(step.formula))
        cells.add(step.name, made.kind)
        return Working("derived", adds={step.name: made.term})
    if not isinstance(step, Within):
        message = f"This step can't be written as a formula: {step.sentence().message}."
        raise Problem("not_expressible", f"{message} Place new rows with the model.")
    work = Working("in_cluster")
    found = answers(work, step.fitted, cells, cells.counting_day(step.fitted, None))
    terms = point(work, step.fitted, cells, found)
    work.section = "Keep the rows that are nearest to the cluster that was looked into."
    costs = placing.distances(work, "Distance", terms, np.array(step.centres))
    nearest = placing.least(work, costs, range(1, len(costs) + 1))[0]
    work.keep = found.reason.empty & nearest.among([step.cluster])
    return work
