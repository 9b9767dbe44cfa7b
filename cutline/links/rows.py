"""A link's rows: the values as they were read, as Parquet. Nothing is read or guessed again."""

import io
import json
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from clustering_core.arrays import Ints
from clustering_core.cache import digest
from clustering_core.problems import Notice, Problem
from clustering_core.reading import NO_CELLS, Reading, Source, Table
from clustering_core.wording import count, quote
from cutline.links.shared import Shared

_DTYPES = {pa.bool_(): pd.BooleanDtype()}


@dataclass(frozen=True)
class Copy(Source):
    """Rows that came by link. The file they were read from didn't."""

    NOT_READ_AGAIN = Problem(
        "linked_copy",
        "This table came by link, already read. To read it another way, ask the sender for the "
        "file or for a new link.",
    )


def pack(table: Table, shared: Shared) -> bytes:
    """Only the columns that `shared` names. Notices stay behind: they quote titles and cells."""
    names = list(shared.analysis.reading.types)
    columns = {name: pa.array(table.frame[name], from_pandas=True) for name in names}
    about = {
        "units": {name: unit for name, unit in table.units.items() if name in names},
        "row_spans": None if table.row_numbers is None else _spans(table.row_numbers),
        "in_effect": table.in_effect.model_dump(exclude={"types"}),
    }
    file = io.BytesIO()
    stored = pa.table(columns, metadata={"cutline": json.dumps(about)})
    parquet.write_table(stored, file, compression="zstd")
    return file.getvalue()


def unpack(rows: bytes, shared: Shared) -> tuple[Copy, Table]:
    stored = parquet.ParquetFile(pa.BufferReader(rows)).read()
    about = json.loads(stored.schema.metadata[b"cutline"])
    spans = about["row_spans"]
    source, reading = Copy(shared.file, rows), shared.analysis.reading
    notice = Notice(
        "from_link",
        f"This is your own copy of {count(len(reading.types), 'column')} of "
        f"{quote(shared.file)}, which came by link. Your changes reach nobody else.",
    )
    return source, Table(
        name=shared.file,
        key=digest(source, reading),
        frame=stored.to_pandas(types_mapper=_DTYPES.get),
        kinds=reading.types,
        notices=(notice,),
        reading=reading,
        in_effect=Reading.of(**about["in_effect"], types=reading.types),
        written=dict.fromkeys(reading.types, NO_CELLS),
        units=about["units"],
        row_numbers=spans and np.concatenate([np.arange(first, last + 1) for first, last in spans]),
    )


def _spans(numbers: Ints) -> list[list[int]]:
    """The first and last of each unbroken stretch."""
    stretches = np.split(numbers, np.flatnonzero(np.diff(numbers) != 1) + 1)
    return [[int(stretch[0]), int(stretch[-1])] for stretch in stretches]
