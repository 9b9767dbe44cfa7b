"""What the subcommands do."""

import atexit
import gc
import signal
import sys
from argparse import Namespace
from collections.abc import Mapping
from pathlib import Path

from clustering_core import assigning
from clustering_core.algorithms import Algorithm, algorithm_named
from clustering_core.analysis import Analysis
from clustering_core.api import preparation_for
from clustering_core.cache import keeping
from clustering_core.exporting import (
    assigned_bytes,
    export_bytes,
    protect_inputs,
    write_file,
    writer_for,
)
from clustering_core.pipeline import apply
from clustering_core.preparing import (
    Preparation,
    decisions,
    named_columns,
    prepare,
    propose,
    split_options,
    with_options,
)
from clustering_core.problems import Problem
from clustering_core.reading import Reading, Source, Table, describe, describe_columns, read
from clustering_core.wording import count, listing, quote
from cutline import terminal

Saved = assigning.Model | Analysis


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
        table = _read(options, Reading())
        preparation = propose(table)
    terminal.table(describe(table))
    terminal.line("")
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
    protect_inputs(options.out, [options.file, options.analysis])
    for path in options.out:  # before the wait for the fit
        writer_for(path.suffix)
    saved = options.analysis and assigning.load(options.analysis)
    preparing, settings = split_options({"scaling": options.scaling, **dict(options.set)})
    algorithm = _algorithm(options.algorithm, settings, saved)
    with terminal.showing_progress():
        if saved:
            table, preparation = _reopened(options, saved)
            preparation = with_options(preparation, preparing)
        else:
            table = _read(options, Reading())
            preparation = preparation_for(table, options.columns, preparing)
        analysis = Analysis.of(reading=table.reading, preparation=preparation, algorithm=algorithm)
        result = apply(analysis, table)
        names = assigning.names_for(saved, result) if options.out else None
        for path in options.out:
            _save(
                path, export_bytes(result, path.suffix, names, options.include_rows, options.amount)
            )
            if path.suffix.lower() == ".json":
                terminal.notices([assigning.disclosure(assigning.load_model(path))])
        rows = b"" if options.out else export_bytes(result, ".csv")

    terminal.notices(result.notices)
    sizes = listing((f"{size:,}" for size in result.clustering.sizes), most=12)
    noise = len(result.features.rows) - int(result.clustering.sizes.sum())
    terminal.say(
        f"{algorithm.title} on {listing(map(quote, preparation.clustered), most=6)}: "
        f"{count(result.clustering.k, 'cluster')}{sizes and f' of {sizes} rows'}"
        + (f", and {count(noise, 'row')} of noise." if noise else ".")
    )
    terminal.rows(rows)


def assign(options: Namespace) -> None:
    protect_inputs(options.out, [options.file, options.model])
    model, chosen = assigning.load_model(options.model), Reading.of(**dict(options.read))
    with terminal.showing_progress():
        assigned = assigning.assign(model, Source.from_path(options.file), chosen)
        for path in options.out:
            _save(path, assigned_bytes(assigned, path.suffix))
        rows = b"" if options.out else assigned_bytes(assigned, ".csv")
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


def _read(options: Namespace, reading: Reading) -> Table:
    return read(Source.from_path(options.file), reading.changed(**dict(options.read)))


def _algorithm(name: str | None, settings: Mapping[str, str], saved: Saved | None) -> Algorithm:
    algorithm = saved and assigning.algorithm_for_refit(saved)
    if not algorithm or name not in (None, algorithm.name):
        return algorithm_named(name or "kmeans", **settings)
    for setting, value in settings.items():
        algorithm = algorithm.with_setting(setting, value)
    return algorithm


def _reopened(options: Namespace, saved: Saved) -> tuple[Table, Preparation]:
    if options.columns is None:
        source = Source.from_path(options.file)
        analysis, table = assigning.reopen(saved, source, dict(options.read))
        return table, analysis.preparation
    # The file may lack the columns that were clustered on, so those can't be searched for.
    analysis = assigning.analysis_of(saved)
    table = _read(options, analysis.reading)
    columns = named_columns(options.columns, list(table.kinds))
    return table, assigning.adapted(analysis, table).preparation.with_only(columns, "cluster")
