"""Telling the analyst what reading set aside or changed, with counts and examples."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import permutations

import numpy as np
import pandas as pd

from clustering_core.arrays import Ints
from clustering_core.problems import Notice, Remedy
from clustering_core.reading.cells import Grid, TypedColumn
from clustering_core.reading.layout import Layout
from clustering_core.reading.options import Kind, Notation, Reading
from clustering_core.wording import count, listing, quote

EXAMPLES = 3


def about_rows(grid: Grid, layout: Layout, totals: Ints, reading: Reading) -> Iterator[Notice]:
    def examples(positions: Ints) -> str:
        shown = positions[:EXAMPLES]
        rows = zip(grid.row_numbers[shown], grid.rows(shown), strict=True)
        words = [f"row {n:,} {quote(' · '.join(filter(None, row)))}" for n, row in rows]
        more = len(positions) - len(shown)
        return listing([*words, f"{more:,} more"] if more else words, EXAMPLES + 1)

    if len(rows := layout.overlong):
        yield Notice(
            "overlong_rows",
            f"In {count(len(rows), 'row')} there are more values than columns, so none could be "
            f"trusted: {examples(rows)}. Put quotation marks around any value that holds the "
            "separator, and open the file again.",
            "warning",
        )
    if len(rows := np.setdiff1d(np.arange(layout.start), layout.header)):
        message = f"Set aside {count(len(rows), 'row')} above the data: {examples(rows)}."
        yield Notice("rows_above", message)
    if len(layout.header) > 1 and reading.header_rows is None:
        message = f"Joined {len(layout.header)} rows into the column names: "
        yield Notice("joined_header", f"{message}{examples(np.array(layout.header))}.")
    if len(rows := np.arange(layout.end, len(grid))):
        second = layout.second_table is not None
        what = "below the data, where another table begins" if second else "below the data"
        to_the_end = reading.changed(last_row=int(grid.row_numbers[-1]))
        yield Notice(
            "rows_below",
            f"Set aside {count(len(rows), 'row')} {what}: {examples(rows)}.",
            "warning" if second else "info",
            (Remedy("Read to the end", to_the_end),),
        )
    if len(totals):
        yield Notice(
            "total_rows",
            f"Set aside {count(len(totals), 'total row')}, worked out from other rows: "
            f"{examples(totals)}.",
            remedies=(Remedy("Keep as data", reading.changed(keep_totals=True)),),
        )
    if len(rows := layout.repeats):
        message = f"Set aside {count(len(rows), 'repeat')} of the header: {examples(rows)}."
        yield Notice("repeated_header", message)
    numbers = grid.row_numbers[layout.start : layout.end]
    if empty := int(numbers[-1] - numbers[0] + 1 - len(numbers)):
        first = numbers[np.argmax(np.diff(numbers) > 1)] + 1
        which = f"row {first:,}" if empty == 1 else f"the first is row {first:,}"
        yield Notice("empty_rows", f"Skipped {count(empty, 'empty row')} in the table ({which}).")
    if not layout.header and reading.header_rows is None:
        first_as_header = reading.with_setting("header_rows", int(numbers[0]))
        yield Notice(
            "no_header",
            f"Row {numbers[0]:,} looks like data, so the columns are named by letter.",
            remedies=(Remedy("Use it as the header", first_as_header),),
        )


def about_empty_columns(names: Sequence[str]) -> Iterator[Notice]:
    if names:
        message = f"Set aside {count(len(names), 'column')} with no values: "
        yield Notice("empty_columns", f"{message}{listing(map(quote, names))}.")


def about_cells(columns: Mapping[str, TypedColumn], reading: Reading | None) -> Iterator[Notice]:
    """`reading` is what a remedy builds on; a DataFrame has none."""

    def retyped(label: str, names: list[str], kind: Kind) -> tuple[Remedy, ...]:
        return (Remedy(label, reading.with_types(names, kind)),) if reading else ()

    if cells := {name: c.unreadable for name, c in columns.items() if len(c.unreadable)}:
        yield Notice(
            "unreadable_cells",
            f"{_total(cells)} didn't fit the column's type and became missing: {_where(cells)}.",
            "warning",
            retyped("Read as text", list(cells), "text"),
        )
    if names := [name for name, column in columns.items() if column.nearly_numbers]:
        yield Notice(
            "mixed_columns",
            f"Read as text, since too many cells aren't numbers of one unit: "
            f"{listing(map(quote, names))}.",
            remedies=retyped("Read as numbers", names, "number"),
        )
    if cells := {name: c.marked for name, c in columns.items() if len(c.marked)}:
        yield Notice("missing_marks", f"Read {_total(cells)} as missing: {_where(cells)}.")
    for kind, code, words in (
        ("text", "merged_spellings", "Took {} as another spelling of a category: {}."),
        ("number", "flagged_numbers", "Kept only the number from {}: {}."),
    ):
        changed = {
            n: c for n, c in columns.items() if c.kind == kind and not c.needs and not c.notation
        }
        if cells := {name: c.respelled for name, c in changed.items() if len(c.respelled)}:
            yield Notice(code, words.format(_total(cells), _where(cells)))
    if names := [name for name, column in columns.items() if column.day_counts]:
        yield Notice(
            "day_counts",
            f"Read {listing(map(quote, names))} as dates, counted in days as a spreadsheet does.",
            remedies=retyped("Read as numbers", names, "number"),
        )
    yield from _about_notations(columns, reading)


def _about_notations(
    columns: Mapping[str, TypedColumn], reading: Reading | None
) -> Iterator[Notice]:
    def using(notation: str) -> list[str]:
        return [name for name, column in columns.items() if column.notation == notation]

    for notation, how in (("duration", "in minutes"), ("two_parts", "in their larger unit")):
        if names := using(notation):
            example = "".join(f": {quote(cell)}" for cell in columns[names[0]].respelled.iloc[:1])
            as_text = reading and reading.with_types(names, "text")
            message = f"Read {listing(map(quote, names))} as lengths of time, {how}{example}."
            remedies = (Remedy("Read as text", as_text),) if as_text else ()
            yield Notice("durations", message, remedies=remedies)
    sides: dict[Notation, str] = {"cr_negative": "CR", "dr_negative": "DR"}
    for own, other in permutations(sides):
        if names := using(own):
            message = (
                f"Read amounts marked {sides[own]} as negative in {listing(map(quote, names))}."
            )
            turned = reading and reading.changed(
                notations={**reading.notations, **dict.fromkeys(names, other)}
            )
            remedies = (Remedy(f"Make {sides[other]} negative", turned),) if turned else ()
            yield Notice(own, message, remedies=remedies)


def _total(cells: Mapping[str, "pd.Series[str]"]) -> str:
    return count(sum(map(len, cells.values())), "cell")


def _where(cells: Mapping[str, "pd.Series[str]"]) -> str:
    most, parts = sorted(cells, key=lambda name: -len(cells[name])), []
    for name in most[:EXAMPLES]:
        examples = ", ".join(map(quote, cells[name].unique()[:2]))
        share = f" ({len(cells[name]):,})" if len(cells) > 1 else ""
        parts.append(f"{examples} in {quote(name)}{share}")
    if rest := most[EXAMPLES:]:
        parts.append(f"more in {count(len(rest), 'other column')}")
    return "; ".join(parts)
