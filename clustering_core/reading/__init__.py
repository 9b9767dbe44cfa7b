"""From a file's bytes to a typed table.

bytes → `Grid` (cells as the file has them) → `Layout` (where the table is) → `Table` (typed).
"""

from clustering_core.reading.building import assemble
from clustering_core.reading.cells import Cells, Texts, anywhere, characters, chunks, digits
from clustering_core.reading.column import NO_CELLS
from clustering_core.reading.columns import type_columns
from clustering_core.reading.describing import describe, describe_columns
from clustering_core.reading.files import SUFFIXES, file_format, peek, read, read_table, sheet_names
from clustering_core.reading.frames import from_frame
from clustering_core.reading.kinds import MOST_UNREADABLE
from clustering_core.reading.limits import limits
from clustering_core.reading.names import distinct
from clustering_core.reading.options import (
    DATE_ORDERS,
    DECIMALS,
    ENCODINGS,
    KINDS,
    SEPARATORS,
    SIGNS,
    Kind,
    Notation,
    Reading,
)
from clustering_core.reading.sheet_choice import MOST_SHEETS_TRIED
from clustering_core.reading.source import Source
from clustering_core.reading.table import Table
from clustering_core.reading.threads import side_by_side
from clustering_core.reading.vocabulary import no_number

__all__ = [
    "DATE_ORDERS",
    "DECIMALS",
    "ENCODINGS",
    "KINDS",
    "MOST_SHEETS_TRIED",
    "MOST_UNREADABLE",
    "NO_CELLS",
    "SEPARATORS",
    "SIGNS",
    "SUFFIXES",
    "Cells",
    "Kind",
    "Notation",
    "Reading",
    "Source",
    "Table",
    "Texts",
    "anywhere",
    "assemble",
    "characters",
    "chunks",
    "describe",
    "describe_columns",
    "digits",
    "distinct",
    "file_format",
    "from_frame",
    "limits",
    "no_number",
    "peek",
    "read",
    "read_table",
    "sheet_names",
    "side_by_side",
    "type_columns",
]
