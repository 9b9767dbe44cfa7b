"""Writing rows as text, a batch at a time and a column at a time, on every core."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clustering_core.exporting.rows import Field
from clustering_core.progress import report
from clustering_core.reading import Texts, characters, chunks, side_by_side

BATCH_CELLS = 150_000
FEWEST_ROWS = 2_000  # or a wide table spends its time on calls


def in_batches(
    task: str, fields: Sequence[Field], rows: range, lines: Callable[[range], Texts]
) -> Iterator[memoryview]:
    """The bytes of what `lines` gives for each batch of these rows."""
    step = max(BATCH_CELLS // len(fields), FEWEST_ROWS)
    batches = [rows[at : at + step] for at in range(0, len(rows), step)]
    for batch, text in zip(batches, side_by_side(lines, batches), strict=True):
        report(task, batch.start / len(fields[0].values))
        yield from (characters(chunk)[0].data for chunk in chunks(text))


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
