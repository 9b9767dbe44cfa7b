"""A link's rows, as they were read and reshaped, in Parquet. Nothing is done to them again."""

import io
import json
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from clustering_core.arrays import Ints
from clustering_core.cache import digest
from clustering_core.problems import Count, Names, Notice, Problem
from clustering_core.reading import NO_CELLS, Codebook, Reading, Source, Table
from clustering_core.shaping import Shaping, ready_shaped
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
    names = [name for name in table.kinds if name in shared.analysis.preparation.by_name]
    columns = {name: pa.array(table.frame[name], from_pandas=True) for name in names}
    about = {
        "kinds": {name: table.kinds[name] for name in names},
        "units": {name: unit for name, unit in table.units.items() if name in names},
        "answers": {n: _answers(table, n) for n in names if table.kinds[n] == "yes_no"},
        "codebook": table.codebook.stored(set(names)),
        "row_spans": None if table.row_numbers is None else _spans(table.row_numbers),
        "in_effect": table.in_effect.model_dump(exclude={"types"}),
    }
    file = io.BytesIO()
    stored = pa.table(columns, metadata={"cutline": json.dumps(about)})
    parquet.write_table(stored, file, compression="zstd")
    return file.getvalue()


def unpack(rows: bytes, shared: Shared) -> tuple[Copy, Table]:
    stored = parquet.ParquetFile(pa.BufferReader(rows)).read()
    source, analysis = Copy(shared.file, rows), shared.analysis
    return source, table_of(source, stored, analysis.reading, analysis.shaping)


def table_of(source: Copy, stored: pa.Table, reading: Reading, shaping: Shaping) -> Table:
    """`stored` is the source's Parquet, whose rows came of this reading and shaping."""
    about = json.loads(stored.schema.metadata[b"cutline"])
    spans = about["row_spans"]
    if spans and sum(abs(last - first) + 1 for first, last in spans) != len(stored):
        raise ValueError("The row numbers are not those of these rows.")
    kinds = about.get("kinds", reading.types)
    notice = Notice(
        "from_link",
        "This is your own copy of {columns} of {file}, which came by link. Your changes reach "
        "nobody else.",
        columns=Count(len(kinds), "column"),
        file=Names([source.name]),
    )
    frame = stored.to_pandas(types_mapper=_DTYPES.get)
    written = dict.fromkeys(kinds, NO_CELLS)
    for name, (no, yes) in about.get("answers", {}).items():
        written[name] = frame[name].map({False: no, True: yes}).dropna().astype("str")
    table = Table(
        name=source.name,
        key=digest(source, reading),
        frame=frame,
        kinds=kinds,
        notices=(notice,),
        reading=reading,
        in_effect=Reading.of(**about["in_effect"], types=reading.types),
        written=written,
        units=about["units"],
        codebook=Codebook.from_stored(about.get("codebook", {})),
        row_numbers=spans and np.concatenate([np.arange(first, last + 1) for first, last in spans]),
    )
    return ready_shaped(table, shaping) if shaping else table


def _answers(table: Table, name: str) -> list[str | None]:
    """The file's usual words for no and yes, or None for FALSE and TRUE.

    Cells that are neither stay behind: they can be anybody's remarks.
    """
    cells, written = table.frame[name], table.written[name]
    words = []
    for value in (False, True):
        rows = np.flatnonzero((cells == value).to_numpy(bool, na_value=False))
        usual = written.reindex(rows).mode(dropna=False).dropna()
        words.append(next(iter(usual), None))
    return words


def _spans(numbers: Ints) -> list[list[int]]:
    """The first and last of each unbroken stretch."""
    stretches = np.split(numbers, np.flatnonzero(np.diff(numbers) != 1) + 1)
    return [[int(stretch[0]), int(stretch[-1])] for stretch in stretches]
