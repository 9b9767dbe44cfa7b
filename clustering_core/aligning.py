"""Finding an analysis's table and columns in another file, laid out or saved another way."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date
from difflib import get_close_matches
from functools import partial
from itertools import chain, filterfalse, islice
from typing import Any

import pandas as pd

from clustering_core.analysis import Analysis
from clustering_core.cache import digest
from clustering_core.preparing import (
    TREATMENTS_OF,
    Preparation,
    Role,
    found_columns,
    latest_date,
    name_key,
    propose,
)
from clustering_core.problems import Problem
from clustering_core.reading import (
    ENCODINGS,
    MOST_SHEETS_TRIED,
    SEPARATORS,
    SIGNS,
    Reading,
    Source,
    Table,
    file_format,
    peek,
    read,
    retype,
    sheet_names,
    unreadable,
)
from clustering_core.shaping import Files, files_of, shape, shaping_of, source_of
from clustering_core.wording import listing, quote

MOST_WORDS = 100
_UNICODE = ("utf-8", "utf-16", "utf-16-le")


def reopened(
    analysis: Analysis,
    source: Source | Table,
    overrides: Mapping[str, Any] | None = None,
    files: Files = (),
) -> tuple[Analysis, Table]:
    """Read and reshape as recorded; a file laid out or saved another way is searched instead.

    A table is only reshaped. `files` are those that joins look in.
    """
    overrides = overrides or {}
    if isinstance(source, Table):
        if analysis.shaping == shaping_of(source):
            lacks = not source.kinds.keys() >= set(analysis.preparation.clustered)
            if lacks:
                required_columns(analysis.preparation.clustered, source)
            return aligned(analysis, source) if lacks else analysis, source
        rows = reshaped(analysis, source, Reading(), files) or source
        return aligned(analysis, rows), rows
    if table := as_recorded(analysis, source, overrides, files):
        return as_read(analysis, table), table
    if table := reshaped(analysis, source, Reading.of(**overrides), files):
        return aligned(analysis, table), table
    recorded = analysis.reading.changed(**overrides)
    table = locate(source, analysis, Reading.of(**overrides))
    found = required_columns(analysis.preparation.clustered, table)
    kinds = {own: recorded.types[name] for name, own in found.items() if name in recorded.types}
    notations = {own: how for own, how in table.reading.notations.items() if own not in kinds}
    notations |= {found[name]: how for name, how in recorded.notations.items() if name in found}
    types = {**table.reading.types, **kinds}
    table = read(source, table.reading.changed(types=types, notations=notations))
    analysis = aligned(analysis, table)
    if (day := analysis.preparation.day) and (latest := latest_day(analysis.preparation, table)):
        analysis = analysis.with_step(analysis.preparation.as_of(max(day, latest)))
    return analysis, table


def as_read(analysis: Analysis, table: Table) -> Analysis:
    """For a table that has the very columns that the analysis knows."""
    return analysis.changed(reading=table.reading, shaping=shaping_of(table))


def as_recorded(
    analysis: Analysis, source: Source, overrides: Mapping[str, Any], files: Files = ()
) -> Table | None:
    """If the recorded reading gives the very columns that it gave."""
    recorded = analysis.reading.changed(**overrides)
    with suppress(Problem):
        table = read(source, recorded)
        if analysis.shaping:
            table = shape(table, analysis.shaping, _with_own(analysis, source, files))
        if table.kinds.keys() == analysis.preparation.by_name.keys():
            return table
    return None


def reshaped(
    analysis: Analysis, rows: Source | Table, chosen: Reading, files: Files = ()
) -> Table | None:
    """Other rows after the analysis's steps. None if it has none, or the rows come ready shaped.

    What only describes the clusters is left out if the rows lack its columns.
    """
    shaping, preparation = analysis.shaping, analysis.preparation
    if not shaping or (isinstance(rows, Table) and shaping_of(rows) == shaping):
        return rows if shaping and isinstance(rows, Table) else None
    files = _with_own(analysis, rows, files)
    try:
        lines, wanted = _lines(analysis, rows, chosen), list(preparation.by_name)
        if lacking := shaping.inputs(wanted) - lines.kinds.keys():
            wanted = [name for name in wanted if lacking.isdisjoint(shaping.inputs([name]))]
            shaping = shaping.only_for([*wanted, *preparation.clustered])
        try:
            return shape(lines, shaping, files)
        except Problem as problem:
            if problem.code != "missing_lookup":
                raise
        wanted = [name for name in wanted if not shaping.only_for([name]).joins]
        return shape(lines, shaping.only_for([*wanted, *preparation.clustered]), files)
    except Problem as problem:
        if problem.code in ("missing_column", "missing_lookup"):
            with suppress(Problem):
                ready = locate(rows, analysis, chosen) if isinstance(rows, Source) else rows
                required_columns(preparation.clustered, ready)
                return None
        raise


def _with_own(analysis: Analysis, rows: Source | Table, files: Files) -> Files:
    """The rows' own workbook comes first, for a join with another of its sheets."""
    if isinstance(rows, Table):
        return (*files, *files_of(rows))
    return (rows, *files) if any(not join.file for join in analysis.shaping.joins) else files


def _lines(analysis: Analysis, rows: Source | Table, chosen: Reading) -> Table:
    """With the columns that the steps take, named and typed as in the original."""
    shaping, stored = analysis.shaping, analysis.reading
    needed = sorted(shaping.inputs(analysis.preparation.clustered))
    if isinstance(rows, Source):
        table, reread = locate(rows, analysis, chosen, wanted=needed), partial(read, rows)
    else:
        table, reread = source_of(rows), partial(retype, source_of(rows))
    required_columns(needed, table)
    found = found_columns(sorted(shaping.inputs(analysis.preparation.by_name)), table.written)
    reading, was = table.reading, found_columns(list(found), stored.types)
    types = {found[name]: stored.types[own] for name, own in was.items()}
    signs = {found[n]: how for n, own in was.items() if (how := stored.notations.get(own)) in SIGNS}
    # What these rows leave open, such as 01/02/2024, is read as in the original.
    habits = {
        habit: getattr(chosen, habit) or getattr(reading, habit) or getattr(stored, habit)
        for habit in ("decimal", "date_order")
        if getattr(table.in_effect, habit)
    }
    reading = reading.changed(  # whose own types may be under the names before any renaming
        types={**table.kinds, **types}, notations={**reading.notations, **signs}, **habits
    )
    table = table if reading == table.reading else reread(reading)
    for name in found.keys() & needed:
        if len(lost := unreadable(table, found[name])) > table.frame.get(found[name], lost).count():
            message = f"{quote(found[name])} holds cells such as {quote(lost.iloc[0])}, unlike the "
            raise Problem("wrong_kind", f"{message}original. Correct those cells, or empty them.")
    # An earlier download holds what the steps add, and that is worked out again.
    names = {name: name for name in table.written if name not in shaping.added}
    names |= {own: name for name, own in found.items()}
    if list(names.values()) == list(table.written):
        return table

    def renamed(by_column: Mapping[str, Any]) -> dict[str, Any]:
        return {names[own]: each for own, each in by_column.items() if own in names}

    frame = pd.DataFrame(renamed({name: table.frame[name] for name in table.kinds}), copy=False)
    parts: Any = {part: renamed(getattr(table, part)) for part in ("kinds", "written", "units")}
    return replace(table, key=digest(table, names), frame=frame, **parts)


def aligned(analysis: Analysis, table: Table, others: Role = "describe") -> Analysis:
    """The analysis under this table's column names. Columns new to it get the role `others`."""
    saved = analysis.preparation
    before, analysis = saved.by_name, analysis.with_step(shaping_of(table))
    if list(before) == list(table.kinds) and table.reading == analysis.reading:
        return analysis
    found = found_columns(list(before), table.kinds)
    renamed = {own: before[name].changed(name=own) for name, own in found.items()}
    columns = []
    for proposed in propose(table).columns:
        column = renamed.get(proposed.name)
        if column is None:
            ignored = proposed.role in ("ignore", "row_name")
            column = proposed.changed(role="ignore" if ignored else others)
        elif column.treat_as not in TREATMENTS_OF[table.kinds[column.name]]:
            column = proposed.changed(role=column.role)
        columns.append(column)
    # Or a file without the weights would be clustered unweighted, and nothing would say so.
    columns += [before[name] for name in saved.named("weight") if name not in found]
    by_shape = [[found[name] for name in block if name in found] for block in saved.by_shape]
    location = saved.location and saved.location.renamed(found)
    preparation = saved.changed(columns=columns, by_shape=filter(None, by_shape), location=location)
    return analysis.changed(reading=table.reading, preparation=preparation)


def latest_day(preparation: Preparation, table: Table) -> date | None:
    """The day that the table's rows reach, in the columns that set the preparation's own."""
    day = preparation.day
    dated = (c for c in preparation.columns if c.role == "cluster" and c.treat_as == "date")
    found = found_columns([c.name for c in dated if c.days_before == day], table.kinds)
    days = (latest_date(table.frame[own]) for own in found.values() if table.kinds[own] == "date")
    return max(filter(None, days), default=None)


def required_columns(wanted: Sequence[str], table: Table) -> dict[str, str]:
    """A column with a name but no values counts as there."""
    found = found_columns(wanted, table.written)
    missing = [name for name in wanted if name not in found]
    if not missing:
        return found
    spare = [name for name in table.written if name not in found.values()]
    if len(twins := [name for name in spare if name_key(name) == name_key(missing[0])]) > 1:
        raise Problem(
            "ambiguous_column",
            f"{listing(map(quote, twins))} could each be the column {quote(missing[0])}. "
            "Rename one of them.",
        )
    by_folded = {name_key(name): name for name in spare}
    if near := get_close_matches(name_key(missing[0]), by_folded, 1, cutoff=0.7):
        advice = f"If {quote(by_folded[near[0]])} is {quote(missing[0])}, rename it."
    elif found:
        advice = f"Add {'it' if len(missing) == 1 else 'them'} and try again."
    else:
        advice = f"It has {listing(map(quote, spare), 4)}. Is it the right file?"
    raise Problem(
        "missing_column",
        f"{quote(table.name)} lacks {'a column' if len(missing) == 1 else 'columns'} that the "
        f"clusters were made from: {listing(map(quote, missing), 8)}. {advice}",
    )


def locate(
    source: Source,
    analysis: Analysis,
    chosen: Reading,
    levels: Iterable[str] = (),
    wanted: Sequence[str] | None = None,
) -> Table:
    """The first way to read the file that shows every clustered column. `chosen` always holds.

    `levels` are categories that the original had. `wanted` are other columns to look for.
    """
    wanted = analysis.preparation.clustered if wanted is None else wanted
    overrides = chosen.model_dump(exclude_defaults=True)
    words = [*islice(filterfalse(str.isascii, chain(wanted, levels)), MOST_WORDS)]
    tables, problems = [], []
    for layout in _layouts(source, analysis.reading, wanted, chosen):
        try:
            table = read(source, reading := layout.changed(**overrides))
            if not reading.encoding and (other := _spelling_as_before(source, table, words)):
                table = read(source, reading.changed(encoding=other))
        except Problem as problem:
            if problem.code in ("too_big", "workbook_slow"):
                raise
            problems.append(problem)
            continue
        found = len(found_columns(wanted, table.written))
        if found == len(wanted) and _is_as_wide(table, analysis.reading):
            return table
        tables.append((found, table))
    if not tables or (problems[:1] and not any(found for found, _ in tables)):
        raise Problem(problems[0].code, problems[0].message)
    required_columns(wanted, max(tables, key=lambda tried: tried[0])[1])
    raise Problem(
        "other_width",
        "The original had no column names, so columns are matched by their place, but this file "
        "has another number of them. Give it the same columns, in the same order.",
    )


def _is_as_wide(table: Table, stored: Reading) -> bool:
    return stored.header_rows != () or len(table.written) == len(stored.types)


def _layouts(
    source: Source, stored: Reading, wanted: Sequence[str], chosen: Reading
) -> Iterator[Reading]:
    """What the file shows comes first. A stored end or column type is never applied."""
    base = Reading.of(
        keep_totals=stored.keep_totals, encoding=chosen.encoding or _code_page(source, stored)
    )
    if (form := file_format(source)) in ("parquet", "statistics"):
        yield base
        return
    sheets = sheet_names(source) if form == "workbook" else []
    ways = [base]
    if sheets and not chosen.sheet:
        same = found_columns([stored.sheet or ""], sheets).values()
        others = sheets[:MOST_SHEETS_TRIED] if len(sheets) > 1 else []
        ways = [base.changed(sheet=sheet) for sheet in dict.fromkeys([*same, None, *others])]
    elif sheets:
        ways = [base.changed(sheet=chosen.sheet)]
    for way in ways:
        yield way
        yield from _headers(source, way, stored, wanted)
    if not sheets and not chosen.separator:
        for separator in filter(None, dict.fromkeys([stored.separator, *SEPARATORS])):
            yield from _headers(source, base.changed(separator=separator), stored, wanted)
    if base.encoding:
        yield base.changed(encoding=None)


def _code_page(source: Source, stored: Reading) -> str | None:
    """Unicode shows in a file's bytes. Which older code page they are in does not."""
    if stored.encoding in (None, *_UNICODE):
        return None
    with suppress(Problem):
        if read(source).in_effect.encoding in (None, *_UNICODE):
            return None
    return stored.encoding


def _spelling_as_before(source: Source, table: Table, words: Sequence[str]) -> str | None:
    """Another code page, if it gives more of the original's words. A few rows mislead a guess."""
    if not words or (guessed := table.in_effect.encoding) in (None, *_UNICODE):
        return None

    def found(encoding: str) -> int:
        text = source.data[: 2**16].decode(encoding, "replace")
        return sum(word in text for word in words)

    best = max([str(guessed), *ENCODINGS], key=found)
    return None if best == guessed else best


def _headers(
    source: Source, way: Reading, stored: Reading, wanted: Sequence[str]
) -> Iterator[Reading]:
    """For when guessing finds other names, as it may in a file of one or two rows."""
    try:
        top = peek(source, way)
    except Problem:
        return
    names = set(map(name_key, wanted))
    for number, row in zip(top.index, top.to_numpy(object), strict=True):
        if len(names.intersection(map(name_key, row))) > len(names) / 2:
            yield way.changed(header_rows=int(number))
            return
    if stored.header_rows:  # several rows, perhaps under a longer or shorter title
        first, span = stored.header_rows[0], stored.header_rows[-1] - stored.header_rows[0]
        for start in dict.fromkeys([first, *top.index[:10]] if span else []):
            yield way.changed(header_rows=[row - first + int(start) for row in stored.header_rows])
    elif stored.header_rows == () and way.separator is None:
        yield way.changed(header_rows=(), first_row=stored.first_row)
