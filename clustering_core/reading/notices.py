"""Telling the analyst what reading set aside or changed, with counts and examples."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import permutations

import numpy as np
import pandas as pd

from clustering_core.arrays import Ints
from clustering_core.problems import Count, Detail, Names, Notice, Quotation, Remedy
from clustering_core.reading.cells import Grid, TypedColumn, letter
from clustering_core.reading.codebook import Codebook
from clustering_core.reading.layout import Layout
from clustering_core.reading.options import Kind, Notation, Reading
from clustering_core.wording import count, listing, quote

EXAMPLES = 3

_CALCULATE = "Open the workbook in Excel or LibreOffice, let it calculate, and save it again."
UNCALCULATED = f"The sheet's formulas were saved without their results. {_CALCULATE}"


def about_rows(grid: Grid, layout: Layout, totals: Ints, reading: Reading) -> Iterator[Notice]:
    def these(positions: Ints, noun: str = "row") -> dict[str, Detail]:
        shown = positions[:EXAMPLES]
        rows = zip(grid.row_numbers[shown], grid.rows(shown), strict=True)
        words = [f"row {n:,} {quote(' · '.join(filter(None, row)))}" for n, row in rows]
        more = len(positions) - len(shown)
        examples = listing([*words, f"{more:,} more"] if more else words, EXAMPLES + 1)
        return {"rows": Count(len(positions), noun), "examples": Quotation(f": {examples}")}

    if len(rows := layout.overlong):
        template = (
            "In {rows} there are more values than columns, so none could be trusted{examples}. Put "
            "quotation marks around any value that holds the separator, and open the file again."
        )
        yield Notice("overlong_rows", template, "warning", (), **these(rows))
    if layout.cut_short:
        template = (
            "The last line is incomplete{examples}. The file may have been cut short, even inside "
            "a number: if so, export or download it again."
        )
        yield Notice("cut_short", template, "warning", (), **these(np.array([layout.end - 1])))
    if len(rows := np.setdiff1d(np.arange(layout.start), layout.header)):
        template = "Set aside {rows} above the data{examples}."
        yield Notice("rows_above", template, "info", (), **these(rows))
    if len(layout.header) > 1 and reading.header_rows is None:
        template = "Joined {rows} into the column names{examples}."
        yield Notice("joined_header", template, "info", (), **these(np.array(layout.header)))
    if len(rows := np.arange(layout.end, len(grid))):
        remedies = (Remedy("Read to the end", reading.changed(last_row=int(grid.row_numbers[-1]))),)
        if layout.second_table is None:
            template = "Set aside {rows} below the data{examples}."
            yield Notice("rows_below", template, "info", remedies, **these(rows))
        else:
            template = "Set aside {rows} below the data, where another table begins{examples}."
            yield Notice("rows_below", template, "warning", remedies, **these(rows))
    if len(totals):
        template = "Set aside {rows}, worked out from other rows{examples}."
        remedies = (Remedy("Keep as data", reading.changed(keep_totals=True)),)
        yield Notice("total_rows", template, "info", remedies, **these(totals, "total row"))
    if len(rows := layout.repeats):
        template = "Set aside {rows} of the header{examples}."
        yield Notice("repeated_header", template, "info", (), **these(rows, "repeat"))
    numbers = grid.row_numbers[layout.start : layout.end]
    if empty := int(numbers[-1] - numbers[0] + 1 - len(numbers)):
        yield Notice(
            "empty_rows",
            "Skipped {rows} in the table (row {first:,})."
            if empty == 1
            else "Skipped {rows} in the table (the first is row {first:,}).",
            rows=Count(empty, "empty row"),
            first=int(numbers[np.argmax(np.diff(numbers) > 1)] + 1),
        )
    if not layout.header and reading.header_rows is None:
        first_as_header = reading.with_setting("header_rows", int(numbers[0]))
        yield Notice(
            "no_header",
            "Row {row:,} looks like data, so the columns are named by letter.",
            remedies=(Remedy("Use it as the header", first_as_header),),
            row=int(numbers[0]),
        )


def about_columns(grid: Grid, layout: Layout, empty: Sequence[str]) -> Iterator[Notice]:
    if grid.uncalculated:
        names = dict(zip(grid.column_numbers, layout.names, strict=True))
        yield Notice(
            "uncalculated",
            "Formulas in {columns} were saved without their results, so they read as empty or as "
            "0. {remedy}",
            "warning",
            columns=Names(names.get(n, f"Column {letter(n)}") for n in grid.uncalculated),
            remedy=_CALCULATE,
        )
    if empty:
        template = "Set aside {count} with no values: {columns}."
        size = Count(len(empty), "column")
        yield Notice("empty_columns", template, count=size, columns=Names(empty))


def about_cells(
    columns: Mapping[str, TypedColumn], reading: Reading | None, codebook: Codebook
) -> Iterator[Notice]:
    """`reading` is what a remedy builds on; a DataFrame has none."""

    def retyped(label: str, names: list[str], kind: Kind) -> tuple[Remedy, ...]:
        return (Remedy(label, reading.with_types(names, kind)),) if reading and names else ()

    if cells := {name: c.unreadable for name, c in columns.items() if len(c.unreadable)}:
        template = "{cells} didn't fit the column's type and became missing: {where}."
        remedies = retyped("Read as text", list(cells), "text")
        yield Notice("unreadable_cells", template, "warning", remedies, **_these(cells, codebook))
    if names := [name for name, column in columns.items() if column.mixed_units]:
        template = (
            "The workbook shows the numbers of {columns} in several units, such as {units}. They "
            "are read as stored: convert them to one unit if they are to be compared."
        )
        units = listing(columns[names[0]].mixed_units)
        yield Notice("mixed_units", template, "warning", columns=Names(names), units=units)
    if names := [name for name, column in columns.items() if column.nearly_numbers]:
        template = "Read as text, since too many cells aren't numbers of one unit: {columns}."
        remedies = retyped("Read as numbers", names, "number")
        yield Notice("mixed_columns", template, "info", remedies, columns=Names(names))
    if cells := {name: c.marked for name, c in columns.items() if len(c.marked)}:
        names = [n for n in cells if columns[n].kind == "text" and (cells[n] == "NA").any()]
        template = "Read {cells} as missing: {where}."
        remedies = retyped("Keep NA as a value", names, "code")
        yield Notice("missing_marks", template, "info", remedies, **_these(cells, codebook))
    if names := [name for name, column in columns.items() if column.dittos]:
        marks = Count(sum(column.dittos for column in columns.values()), "ditto mark")
        template = "Read {marks} as the cell above, in {columns}."
        yield Notice("ditto_marks", template, marks=marks, columns=Names(names))
    for kind, code, template in (
        ("text", "merged_spellings", "Took {cells} as another spelling of a category: {where}."),
        ("number", "flagged_numbers", "Kept only the number from {cells}: {where}."),
    ):
        changed = {
            n: c for n, c in columns.items() if c.kind == kind and not c.needs and not c.notation
        }
        if cells := {name: c.respelled for name, c in changed.items() if len(c.respelled)}:
            yield Notice(code, template, "info", (), **_these(cells, codebook))
    if names := [name for name, column in columns.items() if column.day_counts]:
        template = "Read {columns} as dates, counted in days as a spreadsheet does."
        remedies = retyped("Read as numbers", names, "number")
        yield Notice("day_counts", template, "info", remedies, columns=Names(names))
    for notation, how in (("duration", "in minutes"), ("two_parts", "in their larger unit")):
        if names := [name for name, column in columns.items() if column.notation == notation]:
            first = columns[names[0]].respelled.iloc[:1]
            yield Notice(
                "durations",
                "Read {columns} as lengths of time, {how}{example}.",
                remedies=retyped("Read as text", names, "text"),
                columns=Names(names),
                how=how,
                example=Quotation("".join(f": {quote(cell)}" for cell in first)),
            )
    yield from _about_signs(columns, reading)


def _about_signs(columns: Mapping[str, TypedColumn], reading: Reading | None) -> Iterator[Notice]:
    sides: dict[Notation, str] = {"cr_negative": "CR", "dr_negative": "DR"}
    for own, other in permutations(sides):
        if names := [name for name, column in columns.items() if column.notation == own]:
            turned = reading and reading.changed(
                notations={**reading.notations, **dict.fromkeys(names, other)}
            )
            remedies = (Remedy(f"Make {sides[other]} negative", turned),) if turned else ()
            template = "Read amounts marked {mark} as negative in {columns}."
            yield Notice(own, template, "info", remedies, mark=sides[own], columns=Names(names))


def _these(cells: Mapping[str, "pd.Series[str]"], codebook: Codebook) -> dict[str, Detail]:
    """How many cells there are, and examples from the columns with the most."""
    columns, cells = Names(cells), {codebook.named(name): own for name, own in cells.items()}
    most, parts = sorted(cells, key=lambda name: -len(cells[name])), []
    for name in most[:EXAMPLES]:
        examples = ", ".join(map(quote, cells[name].unique()[:2]))
        share = f" ({len(cells[name]):,})" if len(cells) > 1 else ""
        parts.append(f"{examples} in {quote(name)}{share}")
    if rest := most[EXAMPLES:]:
        parts.append(f"more in {count(len(rest), 'other column')}")
    return {
        "columns": columns,
        "cells": Count(sum(map(len, cells.values())), "cell"),
        "where": Quotation("; ".join(parts), instead=f"in {Names(most)}"),
    }
