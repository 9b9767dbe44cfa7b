"""What the subcommands do."""

import atexit
import codecs
import gc
import re
import signal
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic_core import from_json

from clustering_core import assigning, refining
from clustering_core.algorithms import Algorithm, algorithm_named
from clustering_core.analysis import Analysis
from clustering_core.api import analysis_for, preparation_for, reshape
from clustering_core.cache import keeping
from clustering_core.comparing import row_numbers, solution_frame, solutions
from clustering_core.explaining import NOISE, ReportSettings, crosstab, percent
from clustering_core.exporting import (
    assigned_bytes,
    basis,
    check_template,
    export_bytes,
    protect_inputs,
    typing_tool,
    write_file,
    writer_for,
)
from clustering_core.pipeline import apply
from clustering_core.preparing import (
    decisions,
    named_columns,
    prepare,
    propose,
    split_options,
    with_options,
)
from clustering_core.problems import Problem
from clustering_core.reading import Reading, Source, Table, describe, describe_columns, read
from clustering_core.run import Run
from clustering_core.shaping import Condition, Derive, Shaping, Step, source_of, stages_of
from clustering_core.validating import verdict
from clustering_core.wording import count, listing, quote
from cutline import terminal


def carry_out(options: Namespace) -> int:
    atexit.register(gc.freeze)  # else Python combs the libraries for garbage on its way out
    try:
        with keeping():
            {"inspect": inspect, "run": run, "assign": assign}[options.command](options)
    except Problem as problem:
        terminal.say(problem.message)
        return 2
    except BrokenPipeError:  # such as `| head`
        pass
    return 0


def inspect(options: Namespace) -> None:
    with terminal.showing_progress():
        table = _read(options)
        preparation = propose(table)
    terminal.table(describe(source_of(table)))
    for stage in stages_of(table):
        terminal.line(f"{stage.sentence.message}: {count(stage.rows or 0, 'row')}.")
    terminal.line("")
    facts = describe_columns(table)
    terminal.table(
        [
            ("Column", "Type", "Empty", "Role", "Why", "Treatment"),
            *(
                (
                    table.codebook.named(made.column),
                    kind,
                    f"{empty:,}",
                    made.role,
                    made.reason,
                    made.treatment,
                )
                for made, kind, empty in zip(
                    decisions(table, preparation), facts["Type"], facts["Empty"], strict=True
                )
            ),
        ]
    )
    terminal.notices(table.notices)
    try:
        terminal.notices(prepare(table, preparation).notices)
    except Problem as problem:
        terminal.say(problem.message)


def run(options: Namespace) -> None:
    protect_inputs(
        options.out,
        [options.file, options.analysis, options.steps, options.template, *options.files],
    )
    for path in options.out:  # before the wait for the fit
        writer_for(path.suffix)
    if template := options.template and Source.from_path(options.template):
        check_template(template)
    asked = options.dialect or options.formulas or options.questions is not None
    if asked and not any(_scoring(options, path) for path in options.out):
        message = "Scoring is written to a file: add --out with a .sql or .xlsx name to match."
        raise Problem("bad_setting", message)
    with terminal.showing_progress():
        result, refit = _fitted(options)
        names = refit.names if refit else None
        for kind, numbers in options.edits:
            result = _edited(result, kind, numbers)
        if refit and options.edits:
            names = assigning.names_for(assigning.load(options.analysis), result)
        report = _report(options, refit, names, list(result.table.kinds))
        for path in options.out:
            lines = options.lines and path.suffix.lower() in (".csv", ".xlsx")
            data = export_bytes(
                result,
                path.suffix,
                names,
                options.include_rows,
                options.amount,
                lines,
                report=report,
                template=template,
                **_scoring(options, path),
            )
            _save(path, data)
            if _scoring(options, path):
                terminal.notices([basis(result, options.questions)])
            if path.suffix.lower() == ".json":
                model = assigning.load_model(Source(path.name, data))
                terminal.notices([assigning.disclosure(model)])
        printed = not (options.out or options.solutions or options.crosstab or options.typing_tool)
        rows = export_bytes(result, ".csv", names, lines=options.lines) if printed else b""
        choices = solution_frame(solutions(result)) if options.solutions else None
        crossed = [*_crosstab(result, options.crosstab)] if options.crosstab else None
        lengths = typing_tool(result).frame if options.typing_tool else None

    terminal.notices(result.notices)
    algorithm, preparation = result.analysis.algorithm, result.analysis.preparation
    sizes = listing((f"{size:,}" for size in result.clustering.sizes), most=12)
    shares = listing(map(percent, result.shares), most=12) if preparation.weights else ""
    noise = result.clustering.noise
    terminal.say(
        f"{algorithm.title} on {listing(map(quote, preparation.clustered), most=6)}: "
        f"{count(result.clustering.k, 'cluster')}{sizes and f' of {sizes} rows'}"
        + (f", and {count(noise, 'row')} of noise." if noise else ".")
        + (shares and f" By weight: {shares}.")
    )
    with suppress(BrokenPipeError):  # such as `| head`
        terminal.rows(rows)
        if choices is not None:
            terminal.table(_solutions(choices))
        if lengths is not None:
            terminal.table(_lengths(lengths))
        if crossed:
            terminal.table(crossed)
            terminal.say("In brackets, the base; * if small. + and - mark significant differences.")
    if result.why_k:  # after the rows, which never wait for it
        judged = verdict(result)
        terminal.say(f"{judged.title}. {judged.sentence}")


def _crosstab(result: Run, columns: str) -> Iterator[tuple[str, ...]]:
    found = crosstab(result, named_columns(columns, list(result.table.kinds)))
    yield "Question", "Answer", *(str(cluster or NOISE) for cluster in found.clusters), "All rows"
    small = found.small
    for section in found.sections(None, by_difference=False):
        for line, label in zip(section.lines, section.labels, strict=True):
            cells = zip(
                found.values[line], found.marks[line], found.bases[line], small[line], strict=True
            )
            figures = (
                f"{found.stubs[line].printed(value)}{' +-'[mark]} ({base:,}{'*' * bool(few)})"
                for value, mark, base, few in cells
            )
            yield section.title, label, *figures


def _scoring(options: Namespace, path: Path) -> dict[str, Any]:
    """Nothing for a file that doesn't place new rows."""
    if path.suffix.lower() == ".sql":
        return {"dialect": options.dialect, "questions": options.questions}
    wanted = path.suffix.lower() == ".xlsx" and (options.formulas or options.questions is not None)
    return {"formulas": True, "questions": options.questions} if wanted else {}


def _lengths(frame: pd.DataFrame) -> list[tuple[str, ...]]:
    clusters = (f"Cluster {n}" for n in range(1, frame.shape[1] - 1))
    rows = ((str(n), name, *map(percent, shares)) for n, name, *shares in frame.itertuples())
    return [("Questions", "Adds", "Accuracy", *clusters), *rows]


def _report(
    options: Namespace,
    refit: assigning.Refit | None,
    names: Sequence[str] | None,
    columns: list[str],
) -> dict[str, Any]:
    """What was typed, over what the model has."""
    saved = (
        refit.model_report.carried(refit.model_names, names or ()) if refit else ReportSettings()
    )
    typed = {name: getattr(options, name) for name in ("title", "noun", "unit")}
    described = {int(at) if at.isdecimal() else at: text for at, text in options.describe}
    heat_map: dict[str, Any] = dict(options.heat_map)
    if "strips" in heat_map:
        heat_map["strips"] = named_columns(heat_map["strips"] or [], columns)
    return {
        **dict(saved),
        "heat_map": saved.heat_map.changed(**heat_map),
        **{name: text for name, text in typed.items() if text is not None},
        "descriptions": {**dict(enumerate(saved.descriptions, 1)), **described},
    }


def _solutions(frame: pd.DataFrame) -> list[tuple[str, ...]]:
    return [
        ("k", "Kind", "Stability", "Smallest", "Variance explained", "Names"),
        *(
            (
                str(k),
                row["kind"],
                "-" if pd.isna(row["stability"]) else f"{row['stability']:.2f}",
                percent(row["smallest"]),
                f"{row['variance_explained']:.0%}",
                " | ".join(row["names"]),
            )
            for k, row in frame.iterrows()
        ),
    ]


def assign(options: Namespace) -> None:
    protect_inputs(options.out, [options.file, options.model, *options.files])
    model, chosen = assigning.load_model(options.model), Reading.of(**dict(options.read))
    with terminal.showing_progress():
        assigned = assigning.assign(
            model, Source.from_path(options.file), chosen, options.as_of, _joined(options)
        )
        for path in options.out:
            _save(path, assigned_bytes(assigned, path.suffix, options.lines))
        rows = b"" if options.out else assigned_bytes(assigned, ".csv", options.lines)
        drift = assigning.drift(assigned)
    terminal.notices(assigned.notices)
    for words in (assigned.sentence, drift.message, *(c.sentence for c in drift.changes[:5])):
        terminal.say(words)
    terminal.rows(rows)


def _save(path: Path, data: bytes) -> None:
    """Meanwhile, Ctrl-C and `kill` leave time to remove the draft."""
    abrupt = [s for s in (signal.SIGINT, signal.SIGTERM) if signal.getsignal(s) is signal.SIG_DFL]
    for stop in abrupt:
        signal.signal(stop, lambda number, _: sys.exit(128 + number))
    try:
        write_file(path, data)
    finally:
        for stop in abrupt:
            signal.signal(stop, signal.SIG_DFL)


def _read(options: Namespace) -> Table:
    table = read(Source.from_path(options.file), Reading.of(**dict(options.read)))
    steps = _steps(options.steps) if options.steps else []
    steps += [Derive.of(name=name, formula=formula) for name, formula in options.derive]
    conditions = [_condition(typed, table) for typed in options.where]
    return reshape(
        table,
        options.per,
        conditions,
        options.transpose,
        steps,
        options.files,
        getattr(options, "as_of", None),
    )


def _steps(path: Path) -> list[Step]:
    try:
        content = from_json(Source.from_path(path).data.removeprefix(codecs.BOM_UTF8))
    except ValueError as error:
        raise Problem("bad_setting", f"{quote(path.name)} is not JSON: {error}.") from None
    return [*Shaping.of(steps=content).steps]


def _condition(typed: str, table: Table) -> str:
    """Region=West needs no quotes, which a shell would take away. All else is a formula."""
    name, _, value = (part.strip() for part in typed.partition("="))
    plain = name in table.kinds and value not in table.kinds
    if plain and not re.search(r"""["'=<>\[]""", value):
        return Condition(name, "is", (value,)).formula
    return typed


def _joined(options: Namespace) -> list[Source]:
    return [Source.from_path(path) for path in options.files]


def _edited(result: Run, kind: str, numbers: list[int]) -> Run:
    if kind == "merge":
        return refining.merge(result, numbers)
    if kind == "split":
        return refining.split(result, *numbers)
    *rows, to = numbers
    known = row_numbers(result.table)
    if unknown := sorted(set(rows).difference(known.tolist())):
        message = f"There is no row {listing(map(str, unknown))} of data."
        raise Problem("no_row", f"{message} The rows run from {known.min()} to {known.max()}.")
    return refining.move_places(result, np.flatnonzero(np.isin(known, rows)), to)


def _fitted(options: Namespace) -> tuple[Run, assigning.Refit | None]:
    given = {"scaling": options.scaling, "weights": options.weights, "location": options.location}
    preparing, settings = split_options(given | dict(options.set))

    def change(saved: Analysis) -> Analysis:
        algorithm: Algorithm = saved.algorithm
        if options.algorithm in (None, algorithm.name):
            for setting, value in settings.items():
                algorithm = algorithm.with_setting(setting, value)
        else:
            algorithm = algorithm_named(options.algorithm, **settings)
        return saved.with_step(algorithm).with_step(with_options(saved.preparation, preparing))

    if options.analysis:
        if options.per or options.where or options.derive or options.transpose or options.steps:
            message = "A saved analysis brings its own reshaping. Leave out --analysis to give any."
            raise Problem("bad_setting", message)
        saved, source = assigning.load(options.analysis), Source.from_path(options.file)
        refit = assigning.repeat(
            saved,
            source,
            dict(options.read),
            options.columns,
            options.as_of,
            change,
            _joined(options),
            preparing.pop("location"),
        )
        return refit.run, refit
    algorithm = algorithm_named(options.algorithm or "kmeans", **settings)
    day, table = assigning.day_from(options.as_of), _read(options)
    preparation = preparation_for(table, options.columns, preparing)
    preparation = preparation.as_of(day) if day else preparation
    return apply(analysis_for(table, preparation, algorithm), table), None
