"""From a file's bytes to a typed table."""

import io
from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from typing import Any, Literal

import pandas as pd

from clustering_core.cache import cached, digest
from clustering_core.problems import Notice
from clustering_core.reading.limits import limits
from clustering_core.reading.source import Source
from clustering_core.settings import Settings

__all__ = ["Kind", "Reading", "Source", "Table", "describe", "from_frame", "limits", "read", "read_table"]

Kind = Literal["number", "text", "code", "date", "yes_no"]


class Reading(Settings):
    sheet: str | None = None


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    key: str
    frame: pd.DataFrame
    reading: Reading
    notices: tuple[Notice, ...]
    kinds: Mapping[str, Kind]


def from_frame(frame: pd.DataFrame, name: str = "DataFrame") -> Table:
    frame = frame.rename(columns=str)
    kinds: dict[str, Kind] = {}
    types = {"i": "int64", "u": "int64", "f": "float64", "b": "boolean"}
    for column, dtype in frame.dtypes.items():
        kind: Any = {"i": "number", "u": "number", "f": "number", "b": "yes_no", "M": "date"}
        kinds[str(column)] = kind.get(dtype.kind, "text")
        if dtype.kind != "M":
            frame[column] = frame[column].astype(types.get(dtype.kind, "str"))
    key = digest(list(frame), pd.util.hash_pandas_object(frame).to_numpy().tobytes().hex())
    return Table(name, key, frame, Reading(), (), kinds)


@cached
def read(source: Source, reading: Reading = Reading()) -> Table:
    stream = io.BytesIO(source.data)
    if source.data.startswith(b"PK"):
        return from_frame(pd.read_excel(stream, reading.sheet or 0, engine="calamine"), source.name)
    return from_frame(pd.read_csv(stream, sep=None, engine="python"), source.name)


def read_table(path: str | PathLike[str], **overrides: Any) -> Table:
    return read(Source.from_path(path), Reading.of(**overrides))


def describe(table: Table) -> list[tuple[str, str]]:
    return [("Rows", f"{len(table.frame):,}")]
