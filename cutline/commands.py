"""What the subcommands do."""

import codecs
import csv
import os
import sys
from argparse import Namespace
from pathlib import Path

from clustering_core import assigning
from clustering_core.algorithms import Algorithm, algorithm_named
from clustering_core.analysis import Analysis
from clustering_core.cache import keeping
from clustering_core.exporting import export, export_bytes
from clustering_core.exporting.assigned import assigned_bytes
from clustering_core.exporting.formats import write_file
from clustering_core.preparing import decisions, prepare, propose
from clustering_core.problems import Problem
from clustering_core.reading import Reading, Source, Table, describe, describe_columns, read
from clustering_core.run import apply
from clustering_core.wording import count, listing, quote
from cutline import terminal


def carry_out(options: Namespace) -> int:
    try:
        with keeping():
            {"inspect": inspect, "run": run, "assign": assign}[options.command](options)
        sys.stdout.flush()
    except Problem as problem:
        terminal.say(problem.message)
        return 2
    except BrokenPipeError:  # such as `| head`; Python would complain again on its way out
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0


def inspect(options: Namespace) -> None:
    with terminal.showing_progress():
        table = _read(options, Reading())
        preparation = propose(table)
    terminal.table(describe(table))
    print()
    facts = describe_columns(table)
    terminal.table(
        [
            ("Column", "Type", "Empty", "Role", "Why", "Treatment"),
            *(
                (made.column, kind, f"{empty:,}", made.role, made.reason, made.treatment)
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
    _protect_inputs(options.out, [options.file, options.analysis])
    stored = options.analysis and assigning.load(options.analysis)
    saved = stored and assigning.analysis_of(stored)
    if saved and options.algorithm in (None, saved.algorithm.name):
        algorithm: Algorithm = saved.algorithm
        for name, value in options.set:
            algorithm = algorithm.with_setting(name, value)
    else:
        algorithm = algorithm_named(options.algorithm or "kmeans", **dict(options.set))

    with terminal.showing_progress():
        if saved and options.columns is None:
            source = Source.from_path(options.file)
            saved, table = assigning.reopen(stored, source, dict(options.read))
            scaling = options.scaling or saved.preparation.scaling
            preparation = saved.preparation.changed(scaling=scaling)
        else:
            table = _read(options, saved.reading if saved else Reading())
            preparation = propose(table, _columns(options.columns, table), options.scaling)
        analysis = Analysis.of(reading=table.reading, preparation=preparation, algorithm=algorithm)
        result = apply(analysis, table)
        names = assigning.names_for(stored, result)
        for path in options.out:
            export(result, path, names, options.include_rows)
            if path.suffix.lower() == ".json":
                terminal.notices([assigning.disclosure(assigning.plain_model(result))])
        # The byte-order mark is for Excel; in a pipe it would spoil the first column's name.
        rows = b"" if options.out else export_bytes(result, ".csv").removeprefix(codecs.BOM_UTF8)

    terminal.notices(result.notices)
    sizes = listing((f"{size:,}" for size in result.clustering.sizes), most=12)
    terminal.say(
        f"{algorithm.title} on {listing(map(quote, preparation.clustered), most=6)}: "
        f"{count(result.clustering.k, 'cluster')}{sizes and f' of {sizes} rows'}."
    )
    sys.stdout.buffer.write(rows)


def assign(options: Namespace) -> None:
    _protect_inputs(options.out, [options.file, options.model])
    model, chosen = assigning.load_model(options.model), Reading.of(**dict(options.read))
    with terminal.showing_progress():
        assigned = assigning.assign(model, Source.from_path(options.file), chosen)
        for path in options.out:
            write_file(path, assigned_bytes(assigned, path.suffix))
        rows = b"" if options.out else assigned_bytes(assigned, ".csv")
        drift = assigning.drift(assigned)
    terminal.notices(assigned.notices)
    for words in (assigned.sentence, drift.message, *(c.sentence for c in drift.changes[:5])):
        terminal.say(words)
    sys.stdout.buffer.write(rows.removeprefix(codecs.BOM_UTF8))


def _read(options: Namespace, reading: Reading) -> Table:
    return read(Source.from_path(options.file), reading.changed(**dict(options.read)))


def _columns(typed: str | None, table: Table) -> list[str] | None:
    if typed is None:
        return None
    if typed in table.kinds:
        return [typed]
    return [name.strip() for name in next(csv.reader([typed], skipinitialspace=True)) if name]


def _protect_inputs(outputs: list[Path], inputs: list[Path | None]) -> None:
    for output in filter(Path.exists, outputs):
        if any(given and given.exists() and output.samefile(given) for given in inputs):
            message = f"{quote(output.name)} is an input, and would be lost. Choose another name."
            raise Problem("overwrites_input", message)
