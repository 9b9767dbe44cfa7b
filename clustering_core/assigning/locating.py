"""Finding the table in a new file, which may be laid out and saved unlike the original."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from clustering_core.analysis import Analysis
from clustering_core.assigning.matching import folded, found_columns, required_columns
from clustering_core.problems import Problem
from clustering_core.reading import (
    MOST_SHEETS_TRIED,
    SEPARATORS,
    Reading,
    Source,
    Table,
    file_format,
    peek,
    read,
    sheet_names,
)

_UNICODE = ("utf-8", "utf-16", "utf-16-le")


def locate(source: Source, analysis: Analysis, chosen: Reading) -> Table:
    """The first way to read the file that shows every clustered column. `chosen` always holds."""
    wanted, overrides = analysis.preparation.clustered, chosen.model_dump(exclude_defaults=True)
    tables, problems = [], []
    for layout in _layouts(source, analysis.reading, wanted, chosen):
        try:
            table = read(source, layout.changed(**overrides))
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
    if (form := file_format(source)) == "parquet":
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


def _headers(
    source: Source, way: Reading, stored: Reading, wanted: Sequence[str]
) -> Iterator[Reading]:
    """For when guessing finds other names, as it may in a file of one or two rows."""
    try:
        top = peek(source, way)
    except Problem:
        return
    names = set(map(folded, wanted))
    for number, row in zip(top.index, top.to_numpy(object), strict=True):
        if len(names.intersection(map(folded, row))) > len(names) / 2:
            yield way.changed(header_rows=int(number))
            return
    if stored.header_rows:  # several rows, perhaps under a longer or shorter title
        first, span = stored.header_rows[0], stored.header_rows[-1] - stored.header_rows[0]
        for start in dict.fromkeys([first, *top.index[:10]] if span else []):
            yield way.changed(header_rows=[row - first + int(start) for row in stored.header_rows])
    elif stored.header_rows == () and way.separator is None:
        yield way.changed(header_rows=(), first_row=stored.first_row)
