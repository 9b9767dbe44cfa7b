"""Tables that come with types of their own: DataFrames and Parquet files."""

import hashlib
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from clustering_core.cache import digest
from clustering_core.problems import Problem
from clustering_core.reading.cells import Cells, TypedColumn
from clustering_core.reading.columns import type_columns
from clustering_core.reading.header import distinct
from clustering_core.reading.options import Reading
from clustering_core.reading.source import Source, limits
from clustering_core.reading.table import Table, assemble, chosen_kinds


def from_frame(frame: pd.DataFrame) -> Table:
    """Numbers, dates and booleans are taken as they are; text is read as a file's would be."""
    try:
        table = _typed("DataFrame", frame, None)
    except UnicodeEncodeError:
        message = "The DataFrame holds broken text. Read its file again in the right encoding."
        raise Problem("wrong_encoding", message) from None
    content = hashlib.sha256()
    _feed(content, table.frame.index)
    for _, values in table.frame.items():
        _feed(content, values)
    for cells in filter(len, table.written.values()):
        _feed(content, cells.index)
        _feed(content, cells)
    return replace(table, key=digest(dict(table.kinds), dict(table.units), content.hexdigest()))


def parquet_table(source: Source) -> pa.Table:
    """As it is stored, within the limits."""
    file = _parquet(source)
    limit, batches, size = limits(), [], 0
    limit.check_shape(file.metadata.num_rows, len(file.schema_arrow))
    # Repeated text packs into next to nothing, so the file's size is no guard.
    most = min(limit.max_bytes + 100 * len(source.data), 10 * limit.max_bytes)
    _check_unpacked(_repeated_text(source, file.metadata), most)
    for batch in file.iter_batches(10_000):
        size += batch.nbytes
        _check_unpacked(size - 8 * limit.max_cells, most)
        batches.append(batch)
    return pa.Table.from_batches(batches, file.schema_arrow)


def from_parquet(source: Source, reading: Reading) -> Table:
    try:
        stored = parquet_table(source)
        stored = pa.table(list(map(_decoded, stored.columns)), stored.column_names)
        # pandas keeps an unnamed index under this name; a filter's leftovers are no data.
        if "__index_level_0__" in stored.schema.names:
            index = stored.schema.field("__index_level_0__")
            stored = stored.drop_columns(index.name) if pa.types.is_integer(index.type) else stored
        frame = stored.to_pandas(ignore_metadata=True, date_as_object=False, types_mapper=_integers)
    except (pa.ArrowException, OSError, ValueError):
        message = "The Parquet file is damaged or incomplete. Export or download it again."
        raise Problem("parquet_damaged", message) from None
    if frame.empty:
        raise Problem("no_rows", "The file has no rows of data. Choose one with rows.")
    return _typed(source.name, frame, reading)


def _parquet(source: Source, **options: Any) -> Any:
    from pyarrow import parquet

    # In nanoseconds, Spark's and Hive's 9999-12-31 would wrap round to 1816.
    data = pa.BufferReader(source.data)
    return parquet.ParquetFile(data, coerce_int96_timestamp_unit="us", **options)


def _repeated_text(source: Source, metadata: Any) -> int:
    """The bytes that texts stored once, in a dictionary, take when each row has its own copy."""
    size = 0
    for group in range(metadata.num_row_groups):
        parts = map(metadata.row_group(group).column, range(metadata.num_columns))
        paths = [part.path_in_schema for part in parts if _may_repeat(part)]
        if paths:
            file = _parquet(source, metadata=metadata, read_dictionary=paths)
            for column in file.read_row_group(group, paths).columns:
                size += sum(map(_unpacked, column.chunks))
    return size


def _may_repeat(part: Any) -> bool:
    """Whether a column's pages are small enough to hold only places in its dictionary."""
    if part.physical_type != "BYTE_ARRAY" or not part.has_dictionary_page:
        return False
    pages = part.total_compressed_size - (part.data_page_offset - part.dictionary_page_offset)
    # Arrow can't read delta-coded text as a dictionary.
    return pages < 3 * part.num_values + 2**18 and "DELTA_BYTE_ARRAY" not in part.encodings


def _unpacked(values: Any) -> int:
    if pa.types.is_dictionary(values.type):
        return int(pc.sum(pc.binary_length(values.dictionary).take(values.indices)).as_py() or 0)
    if pa.types.is_struct(values.type):
        return sum(map(_unpacked, values.flatten()))
    return _unpacked(values.values) if pa.types.is_nested(values.type) else 0


def _check_unpacked(size: int, most: int) -> None:
    if size > most:
        raise Problem(
            "too_big",
            f"The file's text unpacks to more than {most // 2**20:,} MB, the most that Cutline "
            "reads from a file of this size. Save a copy without its longest texts, or raise "
            "CUTLINE_MAX_MB on the server.",
        )


def _decoded(column: Any) -> Any:
    """Hive and Impala store text as bytes. Bytes that are no text, such as a hash, become hex."""
    stored = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
    if stored not in (pa.binary(), pa.large_binary()) and not pa.types.is_fixed_size_binary(stored):
        return column
    try:
        return column.cast(stored).cast(pa.string())
    except pa.ArrowInvalid:
        return pa.array([cell.hex() if cell else None for cell in column.to_pylist()], pa.string())


def _integers(stored: Any) -> pd.ArrowDtype | None:
    """With a gap among them, long IDs would become floats and lose digits."""
    return pd.ArrowDtype(stored) if pa.types.is_integer(stored) else None


def _typed(name: str, frame: pd.DataFrame, reading: Reading | None) -> Table:
    labels = (" ".join(map(str, c)).strip() if isinstance(c, tuple) else str(c) for c in frame)
    names = distinct(label or f"Column {place}" for place, label in enumerate(labels, 1))
    kinds = chosen_kinds(names, reading or Reading())
    ready, cells = {}, {}
    for label, (_, values) in zip(names, frame.items(), strict=True):
        column = _as_it_is(values)
        if column and kinds.get(label, column.kind) == column.kind:
            ready[label] = column
        else:
            cells[label] = _cells(values)
            if isinstance(values.dtype, pd.CategoricalDtype):
                kinds.setdefault(label, "text")
    typed = type_columns(cells, kinds, reading or Reading(), ",")
    columns = ready | typed.columns
    questions = tuple(q if reading else q.without_remedies() for q in typed.questions)
    typed = replace(typed, columns={label: columns[label] for label in names}, questions=questions)
    return assemble(name, typed, reading, index=frame.index)


def _as_it_is(values: "pd.Series[Any]") -> TypedColumn | None:
    """Copied, so that a later change to the caller's frame can't reach the table."""
    match values.dtype.kind:
        case "b":
            return TypedColumn("yes_no", values.astype("boolean").array.copy())
        case "M":
            times = pd.DatetimeIndex(values).tz_localize(None)
            return TypedColumn("date", times.to_numpy("datetime64[us]", copy=True))
        case "i" | "u" if values.count() and max(int(values.max()), -int(values.min())) > 2**53:
            return None
        case "i" | "u" if not values.hasnans:
            return TypedColumn("number", values.to_numpy(np.int64, copy=True))
        case "i" | "u" | "f":
            return TypedColumn("number", values.to_numpy(np.float64, copy=True, na_value=np.nan))
    return None


def _cells(values: "pd.Series[Any]") -> Cells:
    if values.dtype.kind == "f":
        return Cells.of_numbers(values.to_numpy(np.float64, na_value=np.nan))
    if not isinstance(values.dtype, pd.StringDtype):
        values = values.astype(object).map(str, na_action="ignore").astype("str")
    return Cells.of(pa.array(values, from_pandas=True).cast(pa.string()))


def _feed(content: Any, values: "pd.Series[Any] | pd.Index[Any]") -> None:
    if isinstance(values, pd.RangeIndex):
        content.update(repr(values).encode())
    elif isinstance(values.dtype, np.dtype) and values.dtype.kind in "ifM":
        content.update(values.dtype.str.encode())
        content.update(np.ascontiguousarray(values).view(np.uint8))
    else:
        content.update(np.ascontiguousarray(pd.util.hash_pandas_object(values, index=False)))
