"""From a file's bytes to a typed table.

bytes → `Grid` (cells as the file has them) → `Layout` (where the table is) → `Table` (typed).
"""

from clustering_core.reading.cells import digits
from clustering_core.reading.describing import describe, describe_columns
from clustering_core.reading.files import SUFFIXES, file_format, peek, read, read_table, sheet_names
from clustering_core.reading.frames import from_frame
from clustering_core.reading.limits import limits
from clustering_core.reading.names import distinct
from clustering_core.reading.options import (
    DATE_ORDERS,
    DECIMALS,
    ENCODINGS,
    KINDS,
    SEPARATORS,
    Kind,
    Reading,
)
from clustering_core.reading.source import Source
from clustering_core.reading.table import Table
from clustering_core.reading.threads import side_by_side

__all__ = [
    "DATE_ORDERS",
    "DECIMALS",
    "ENCODINGS",
    "KINDS",
    "SEPARATORS",
    "SUFFIXES",
    "Kind",
    "Reading",
    "Source",
    "Table",
    "describe",
    "describe_columns",
    "digits",
    "distinct",
    "file_format",
    "from_frame",
    "limits",
    "peek",
    "read",
    "read_table",
    "sheet_names",
    "side_by_side",
]
