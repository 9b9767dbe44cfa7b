"""Every row and column of the file with its cluster, and those rows as CSV or SPSS cases."""

import codecs
import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from clustering_core.arrays import Ints
from clustering_core.assigning import Assignment
from clustering_core.edits import MARKS
from clustering_core.explaining import NOISE
from clustering_core.problems import Problem
from clustering_core.progress import report
from clustering_core.reading import (
    Kind,
    Table,
    Texts,
    anywhere,
    characters,
    chunks,
    digits,
    distinct,
    from_frame,
    side_by_side,
    with_variable,
)
from clustering_core.run import LEFT_OUT, Run
from clustering_core.shaping import Shaped, shaping_of, source_of

BATCH_CELLS = 150_000
FEWEST_ROWS = 2_000  # or a wide table spends its time on calls

# A spreadsheet runs text that starts with one of these. A number or a bare dash does nothing.
_SIGNS = r"[=+\-@＝＋－＠]"
_FORMULA = rf"^[\s\x00]*{_SIGNS}|^[\t\r]"
_HARMLESS = r"^(?:-+|\+|[-+]?[\d.,]*\d(?:[eE][-+]?\d+)?%?)$"
# Semicolons and tabs too: in some countries Excel splits at those.
_NEEDS_QUOTES = r'[",;\t\r\n]'


@dataclass(frozen=True, eq=False)
class Field:
    """One column to write."""

    name: str
    kind: Kind
    values: "pd.Series[Any]"  # numbers are NumPy's, with NaN for none
    written: "pd.Series[str] | None" = None  # by position: text to write in place of the value
    unit: str = ""

    @cached_property
    def has_clock(self) -> bool:
        """Whether any date has a time of day."""
        times = self.values.dropna()
        return bool((times != times.dt.normalize()).any())


def labelled_rows(run: Run, names: Sequence[str], more: Sequence[Field] = ()) -> list[Field]:
    """`more` follows the cluster and its name."""
    labels = run.row_labels()
    added = [*_cluster_and_name(labels, names), *more]
    if (marks := run.clustering.marks) is not None:
        by_row = np.zeros(len(labels), np.intp)
        by_row[run.features.rows] = marks
        words = pd.array(MARKS[1:], "str").take(by_row - 1, allow_fill=True)
        added.append(Field("edited_by_hand", "text", pd.Series(words)))
    if len(left_out := run.features.left_out):
        reasons = left_out.astype("str").reindex(range(len(labels)))
        added.append(Field("left_out_reason", "text", reasons))
    return with_added(run.table, added)


def labelled_lines(table: Table, labels: Ints, names: Sequence[str]) -> list[Field]:
    """The file's own rows, each with the cluster of the row that it went into, if any."""
    if shaping_of(table).key_columns and not has_lines(table):
        message = (
            "These rows were transposed or came by link, so no original lines lie behind them."
        )
        raise Problem("no_lines", f"{message} Download the rows themselves.")
    labels = _by_line(table, labels)
    return with_added(source_of(table), _cluster_and_name(labels, names))


def _by_line(table: Table, labels: Ints) -> Ints:
    return np.append(labels, LEFT_OUT)[table.places()] if isinstance(table, Shaped) else labels


def _cluster_and_name(labels: Ints, names: Sequence[str]) -> list[Field]:
    called = pd.array([None, NOISE, *names], dtype="str").take(labels - LEFT_OUT)
    numbers = pd.Series(np.where(labels == LEFT_OUT, np.nan, labels))
    return [Field("cluster", "number", numbers), Field("cluster_name", "text", pd.Series(called))]


def has_lines(table: Table) -> bool:
    """Whether other rows lie behind the table's."""
    return isinstance(table, Shaped) and bool(table.moves) and bool((table.places() >= 0).any())


def assigned_rows(assigned: Assignment) -> list[Field]:
    added = []
    for name, values in assigned.results.reset_index(drop=True).items():
        if values.dtype.kind == "i":
            numbers = pd.Series(values.to_numpy(np.float64, na_value=np.nan))
            added.append(Field(str(name), "number", numbers))
        elif values.dtype.kind == "b":
            added.append(Field(str(name), "yes_no", values.astype("boolean")))
        else:
            added.append(Field(str(name), "text", values))
    return with_added(assigned.table, added)


def with_added(table: Table, added: Sequence[Field]) -> list[Field]:
    """An added column gives way to one of the user's with its name."""
    own = [*_row_names(table), *_fields(table)]
    # Excel and SQL ignore the case of column names.
    names = distinct([field.name for field in added], {field.name.casefold() for field in own})
    return own + [replace(field, name=name) for field, name in zip(added, names, strict=True)]


def _fields(table: Table) -> Iterator[Field]:
    for name, written in table.written.items():
        if name in table.kinds:
            unit = table.units.get(name, "")
            yield Field(name, table.kinds[name], table.frame[name], written, unit)
        else:
            yield Field(name, "text", pd.Series(index=table.frame.index, dtype="str"), written)


def _row_names(table: Table) -> Iterator[Field]:
    """A DataFrame's index, where it is more than a count of rows."""
    index = table.frame.index
    if index.names != [None] or index.dtype.kind != "i":
        names = distinct(("row" if n is None else str(n) for n in index.names), table.written)
        levels = pd.DataFrame({name: index.get_level_values(n) for n, name in enumerate(names)})
        yield from _fields(from_frame(levels))


def in_batches(
    task: str, fields: Sequence[Field], rows: range, lines: Callable[[range], Texts]
) -> Iterator[memoryview]:
    """The bytes of what `lines` gives for each batch of these rows."""
    step = max(BATCH_CELLS // len(fields), FEWEST_ROWS)
    batches = [rows[at : at + step] for at in range(0, len(rows), step)]
    for batch, text in zip(batches, side_by_side(lines, batches), strict=True):
        report(task, batch.start / len(fields[0].values))
        yield from (characters(chunk)[0].data for chunk in chunks(text))


def spelled(field: Field, rows: range) -> Texts:
    values = field.values.iloc[rows.start : rows.stop]
    match field.kind:
        case "number":
            return digits(values.to_numpy())
        case "date" if field.has_clock:
            return pc.replace_substring(pa.array(values).cast(pa.string()), ".000000", "")
        case "date":
            return pa.array(values).cast(pa.date32()).cast(pa.string())
        case "yes_no":
            return pc.if_else(pa.array(values), "TRUE", "FALSE")
    return pa.array(values)


def with_written(
    cells: Texts, field: Field, rows: range, as_text: Callable[[Texts], Texts]
) -> Texts:
    """These rows' cells, with what the file said in place of any value that says less."""
    if field.written is None or field.written.empty:
        return cells
    written = field.written.loc[rows.start : rows.stop - 1]
    positions = np.zeros(len(rows), np.int64)
    positions[written.index - rows.start] = np.arange(1, len(written) + 1)
    said = as_text(pa.array(written)).take(pa.array(positions - 1, mask=positions == 0))
    return pc.coalesce(said, cells)


def joined(*parts: Texts | str, between: str = "", **options: Any) -> Texts:
    """Cell by cell."""
    large = (pc.cast(part, pa.large_string()) for part in (*parts, between))
    return pc.binary_join_element_wise(*large, **options)


def csv_bytes(fields: list[Field]) -> bytes:
    def lines(rows: range) -> Texts:
        *cells, last = (_cells(field, rows) for field in fields)
        ended = joined(last, "\r\n", null_handling="replace")
        return joined(*cells, ended, between=",", null_handling="replace")

    file = io.BytesIO()
    header = ",".join(_as_text(pa.array([field.name for field in fields])).to_pylist())
    # Without the byte-order mark, Excel reads UTF-8 as the local code page.
    file.write(codecs.BOM_UTF8 + f"{header}\r\n".encode())
    file.writelines(in_batches("Writing the CSV file", fields, range(len(fields[0].values)), lines))
    return file.getvalue()


def _cells(field: Field, rows: range) -> Texts:
    cells = spelled(field, rows)
    cells = _as_text(cells) if field.kind in ("text", "code") else cells
    return with_written(cells, field, rows, _as_text)


def _as_text(text: Texts) -> Texts:
    if anywhere(text, rf"{_SIGNS}|[\t\r]"):
        live = pc.and_not(*(pc.match_substring_regex(text, sign) for sign in (_FORMULA, _HARMLESS)))
        text = pc.if_else(live, joined("'", text), text)
    if anywhere(text, _NEEDS_QUOTES):
        quoted = joined('"', pc.replace_substring(text, '"', '""'), '"')
        text = pc.if_else(pc.match_substring_regex(text, _NEEDS_QUOTES), quoted, text)
    return text


def has_sav(table: Table) -> bool:
    """Whether the rows come from the cases of an SPSS file that is at hand."""
    from_cases = has_lines(table) or not shaping_of(table).key_columns
    return source_of(table).codebook.file is not None and from_cases


def sav_bytes(table: Table, labels: Ints, names: Sequence[str]) -> bytes:
    source = source_of(table)
    if not (source.codebook.file and has_sav(table)):
        raise Problem(
            "not_from_spss",
            "A .sav file is the SPSS file that was opened with the clusters added, and these rows "
            "are not the cases of one. Write .xlsx or .csv instead.",
        )
    labels = _by_line(table, labels)
    taken = {name.casefold() for name in source.kinds}
    free = (f"cluster_{n}".removesuffix("_1") for n in count(1))
    return with_variable(
        source.codebook.file.data,
        source.in_effect.encoding or "ascii",
        next(name for name in free if name not in taken),
        "Cluster",
        np.where(labels == LEFT_OUT, np.nan, labels),
        ({0: NOISE} if (labels == 0).any() else {}) | dict(enumerate(names, 1)),
    )
