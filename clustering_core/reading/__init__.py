"""From a file's bytes to a typed table.

bytes → `Grid` (cells as the file has them) → `Layout` (where the table is) → `Table` (typed).
"""

from clustering_core.reading.cells import (
    NO_CELLS,
    Texts,
    anywhere,
    characters,
    chunks,
    digits,
    side_by_side,
)
from clustering_core.reading.codebook import Codebook
from clustering_core.reading.columns import MOST_UNREADABLE
from clustering_core.reading.files import SUFFIXES, file_format, peek, read, read_table, sheet_names
from clustering_core.reading.frames import from_frame, parquet_table
from clustering_core.reading.header import distinct
from clustering_core.reading.numbers import unit_ratio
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
from clustering_core.reading.source import Source, limits
from clustering_core.reading.spss import with_variable
from clustering_core.reading.table import (
    Purpose,
    Table,
    describe,
    describe_columns,
    retype,
    unreadable,
)
from clustering_core.reading.workbook import MOST_SHEETS_TRIED
