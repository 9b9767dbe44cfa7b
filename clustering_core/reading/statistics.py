"""SPSS, Stata and SAS files: labelled answers as their labels, and a codebook beside them."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from clustering_core.arrays import Flags, Ints
from clustering_core.cache import cached
from clustering_core.problems import Problem
from clustering_core.reading.cells import NO_CELLS, Cells, TypedColumn, digits, strings
from clustering_core.reading.children import ask
from clustering_core.reading.codebook import Codebook, Entry, VariableSet
from clustering_core.reading.columns import MOST_UNREADABLE, type_columns
from clustering_core.reading.options import Kind, Reading
from clustering_core.reading.source import Source, limits
from clustering_core.reading.spss import weight_name
from clustering_core.reading.table import Table, assemble, chosen_kinds
from clustering_core.reading.vocabulary import YES_NO

MOST_POINTS = 11  # of a scale that is labelled only at its ends

_SIGNATURES = {
    "sav": re.compile(rb"\$FL[23].{60}(\0\0\0[\x02\x03]|[\x02\x03]\0\0\0)", re.DOTALL),
    "dta": re.compile(rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\0"),
    "sas7bdat": re.compile(rb"\0{12}\xc2\xea\x81\x60"),
}
_FAILURES = {
    "damaged": "The file is damaged or incomplete. Download it again, or save a new copy from the "
    "program that wrote it.",
    "text": "The file's text is not in the encoding that it names. Save a new copy as Unicode.",
    "memory": "The file is damaged, or needs more memory than it is allowed. Save a new copy with "
    "fewer variables, or raise CUTLINE_WORKBOOK_MEMORY_MB on the server.",
    "slow": "The file takes too long to read. Save a copy with fewer variables, or raise "
    "CUTLINE_WORKBOOK_SECONDS on the server.",
}
_SIDES = {word: side for words in YES_NO for side in (1, -1) for word in words[side < 0]}

Ranges = list[dict[str, Any]]  # of missing values, each from "lo" to "hi"


@dataclass(frozen=True, eq=False)
class _Coded:
    """A variable as its different values."""

    codes: list[Any]
    places: Ints  # of each row's among them; past the last for an empty cell
    counts: Ints
    labels: list[str]  # a code without one is its own
    missing: Flags

    def rows(self, flags: Any) -> Flags:
        return np.asarray(np.append(flags, False).astype(bool).take(self.places))

    def shown(self, rows: Flags) -> "pd.Series[str]":
        if not len(positions := np.flatnonzero(rows)):
            return NO_CELLS
        labels = pa.array(self.labels, pa.large_string()).take(self.places[positions])
        return pd.Series(strings(labels), positions, copy=False)

    def text(self) -> Any:
        gaps = np.append(self.missing, True)
        return pa.array([*self.labels, ""], pa.large_string(), mask=gaps).take(self.places)


def statistics_format(source: Source) -> str | None:
    return next((form for form, start in _SIGNATURES.items() if start.match(source.data)), None)


def from_statistics(source: Source, reading: Reading) -> Table:
    about, stored = _stored(source, reading.encoding)
    names = list(about["column_names_to_labels"])
    chosen = chosen_kinds(names, reading)
    sets, ticks = _sets(about["mr_sets"] or {}, names)
    entries, ready, cells, marked = {}, {}, {}, {}
    for name in names:
        values, labels = stored[name], about["variable_value_labels"].get(name, {})
        labels = {
            code: " ".join(label.split())
            for code, label in labels.items()
            # Stata's own missing values have letters for codes.
            if label.strip() and isinstance(code, str) == isinstance(values, list)
        }
        ranges = about["missing_ranges"].get(name, [])
        entries[name] = entry = Entry(
            " ".join((about["column_names_to_labels"][name] or "").split()),
            about["variable_measure"].get(name, "unknown"),
            {_spelled(c): label for c, label in labels.items() if not _is_missing(c, ranges)},
        )
        column, coded = _column(values, labels, ranges, entry, ticks.get(name), chosen.get(name))
        if isinstance(column, Cells):
            cells[name] = column
        else:
            dollars = str(about["original_variable_types"].get(name)).startswith("DOLLAR")
            ready[name] = (
                replace(column, unit="$") if dollars and column.kind == "number" else column
            )
        if coded and ranges:
            marked[name] = coded.shown(coded.rows(coded.missing))
    typed = type_columns(cells, chosen, reading, ",")
    # What the file stores as text is no number, unless the analyst says so.
    digital = [n for n, kind in typed.kinds.items() if kind == "number" and n not in chosen]
    if digital:
        typed = type_columns(cells, chosen | dict.fromkeys(digital, "code"), reading, ",")
    columns = ready | typed.columns
    for name, declared in marked.items():
        both = pd.concat([columns[name].marked, declared]).sort_index()
        columns[name] = replace(columns[name], marked=both)
    encoding, codebook = reading.encoding or about["file_encoding"], Codebook(entries, sets)
    typed = replace(typed, columns={name: columns[name] for name in names})
    table = assemble(source.name, typed, reading, codebook=codebook)
    with suppress(Problem):  # one that iconv knows and Python doesn't
        table = replace(table, in_effect=table.in_effect.changed(encoding=encoding))
    if statistics_format(source) == "sav":
        weight = weight_name(source.data, table.in_effect.encoding or "utf-8")
        codebook = replace(codebook, weight=weight if weight in entries else None, file=source)
    return replace(table, codebook=codebook, row_numbers=np.arange(1, len(table.frame) + 1))


@cached
def _stored(source: Source, encoding: str | None) -> tuple[dict[str, Any], dict[str, Any]]:
    """What the file says of its variables, and their values: an array, or a list of texts."""
    limit, form = limits(), statistics_format(source)
    # pyreadstat spends its time on each cell that it keeps, so two processes take half as long.
    parts = 2 if len(source.data) > 2**20 and (os.cpu_count() or 1) > 1 else 1
    most = limit.max_rows, limit.max_columns, limit.max_cells
    requests = [(form, encoding, part, parts, most) for part in range(parts)]
    columns = {}
    for answer in ask("statistics_process.py", source, requests, "Reading the file"):
        if isinstance(answer, str):
            raise Problem(f"statistics_{answer}", _FAILURES[answer])
        shape, about, packed = answer
        limit.check_shape(*shape)
        if not all(shape):
            raise Problem("no_rows", "The file has no rows of data. Choose one with rows.")
        for name, (dtype, data) in packed.items():
            columns[name] = data if dtype == "text" else np.frombuffer(data, dtype)
    return about, columns


def _sets(
    declared: Mapping[str, Any], names: list[str]
) -> tuple[tuple[VariableSet, ...], dict[str, float]]:
    """And for each tick box, the value that is a tick."""
    own = {name.casefold(): name for name in names}
    sets = []
    ticks: dict[str, float] = {}
    for key, found in declared.items():
        members = (own.get(name.casefold()) for name in found["variable_list"])
        title = " ".join((found["label"] or key).split())
        boxes = found["counted_value"] is not None
        sets.append(VariableSet(title, tuple(dict.fromkeys(filter(None, members))), boxes))
        ticks |= dict.fromkeys(sets[-1].names if boxes else (), found["counted_value"])
    return tuple(found for found in sets if found.names), ticks


def _column(
    values: Any,
    labels: Mapping[Any, str],
    ranges: Ranges,
    entry: Entry,
    tick: float | None,
    kind: Kind | None,
) -> tuple[TypedColumn | Cells, _Coded | None]:
    """Cells are still to be typed, as any file's are."""
    if isinstance(values, list):
        coded = _coded(values, labels, ranges)
        return Cells.of(coded.text().cast(pa.string())), coded
    if values.dtype.kind == "M":
        if kind in (None, "date"):
            return TypedColumn("date", values.copy()), None
        return Cells.of(pa.array(pd.Series(values).astype("str")).cast(pa.string())), None
    if not (labels or ranges or tick is not None or entry.level == "nominal"):
        numbers = _numbers(values)
        return (_measure(numbers) if kind in (None, "number") else Cells.of_numbers(numbers)), None
    coded = _coded(values, labels, ranges)
    if kind in (None, "yes_no") and (column := _yes_no(coded, entry, tick, kind)):
        return column, coded
    kind = kind or _kind(coded, entry)
    if kind == "text":
        return TypedColumn("text", strings(coded.text())), coded
    numbers = np.where(coded.rows(coded.missing), np.nan, _numbers(values))
    if kind == "code":
        return TypedColumn("code", strings(digits(numbers))), coded
    return (_measure(numbers) if kind == "number" else Cells.of_numbers(numbers)), coded


def _numbers(values: Any) -> Any:
    return np.where(values == 255, np.nan, values) if values.dtype.kind == "u" else values.copy()


def _measure(numbers: Any) -> TypedColumn:
    whole = (np.abs(numbers) < 2**53).all() and (numbers == np.rint(numbers)).all()
    return TypedColumn("number", numbers.astype(np.int64) if whole else numbers)


def _coded(values: Any, labels: Mapping[Any, str], ranges: Ranges) -> _Coded:
    if isinstance(values, list) or values.dtype.kind == "f":
        cells = (
            np.array([v or None for v in values], object) if isinstance(values, list) else values
        )
        places, found = pd.factorize(cells)
        places[places < 0] = len(found)
    else:
        found = np.flatnonzero(np.bincount(values)[:255])
        place_of = np.full(256, len(found))
        place_of[found] = np.arange(len(found))
        places = place_of.take(values)
    codes = found.tolist()
    return _Coded(
        codes,
        places,
        np.bincount(places, minlength=len(codes) + 1)[:-1],
        [labels.get(code) or _spelled(code) for code in codes],
        np.array([_is_missing(code, ranges) for code in codes], bool),
    )


def _kind(coded: _Coded, entry: Entry) -> Kind:
    """Labels on a few codes, such as 0 "None" and 99 "Refused", leave an amount a number."""
    codes, counts = np.array(coded.codes, float)[~coded.missing], coded.counts[~coded.missing]
    labelled = np.array([_spelled(code) in entry.labels for code in codes.tolist()], bool)
    whole = bool((codes == np.rint(codes)).all())
    mostly = entry.level != "scale" or counts[labelled].sum() >= 0.9 * counts.sum()
    if len(entry.labels) > 1 and labelled.sum() >= len(codes) / 2 and mostly:
        return "text"
    if entry.level == "nominal" and whole:
        return "text" if entry.labels else "code"
    ends = sorted(map(float, entry.labels))
    ends = [end for end in ends if end - ends[0] < MOST_POINTS]
    if len(ends) < 2 or not whole:
        return "number"
    covered = labelled | ((ends[0] <= codes) & (codes <= ends[-1]))
    return "text" if counts[covered].sum() >= 0.98 * counts.sum() else "number"


def _yes_no(
    coded: _Coded, entry: Entry, tick: float | None, kind: Kind | None
) -> TypedColumn | None:
    """A box of a multiple-response set, or a question whose two answers are yes and no."""
    given = ~coded.missing
    if tick is not None and len(entry.labels) <= 2:
        yes, answered = np.equal(coded.codes, tick), given
    elif sorted(map(_side, entry.labels.values())) == [-1, 1]:
        sides = np.array([_side(entry.labels.get(_spelled(code), "")) for code in coded.codes])
        yes, answered = sides > 0, given & (sides != 0)
    else:
        return None
    strays = given & ~answered
    if not kind and coded.counts[strays].sum() > MOST_UNREADABLE * coded.counts[given].sum():
        return None
    rows = coded.rows(answered)
    return TypedColumn(
        "yes_no",
        pd.arrays.BooleanArray(coded.rows(yes), ~rows),
        unreadable=coded.shown(coded.rows(strays)) if strays.any() else NO_CELLS,
        respelled=coded.shown(rows),
    )


def _side(label: str) -> int:
    """1 for a yes, -1 for a no, or else 0."""
    return _SIDES.get(label.casefold().rstrip("."), 0)


def _is_missing(code: Any, ranges: Ranges) -> bool:
    return any(span["lo"] <= code <= span["hi"] for span in ranges)


def _spelled(code: Any) -> str:
    return str(code).removesuffix(".0") if isinstance(code, float) else str(code)
