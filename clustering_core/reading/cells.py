"""Columns of cells: as a file has them, and once they are typed."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self, TypeAlias, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from clustering_core.arrays import Flags, Floats, Ints
from clustering_core.reading.options import DateOrder, Decimal, Kind, Notation

Texts: TypeAlias = Any  # an Arrow array of strings, chunked or not

_TEXT = pd.StringDtype(na_value=np.nan)  # what "str" names, found once for all columns
_SPACES = " \t\r\n\x00\x1a\xa0\u2007\u2009\u200b\u200e\u200f\u202f\u3000\ufeff"


@dataclass(frozen=True, eq=False)
class Cells:
    """One column. A cell holds text, or a number that the file stored as one, or nothing."""

    text: Texts
    numbers: Floats | None = None  # NaN where the cell holds none
    formats: Texts | None = None  # of a workbook's first numbers, such as "0.0%"
    from_1904: bool = False  # the workbook counts its days from then

    @classmethod
    def of(cls, text: Texts, numbers: Floats | None = None) -> Self:
        """Without outer spaces, so that a cell of spaces is empty."""
        return cls(pa.chunked_array(map(_trimmed, chunks(text)), text.type), numbers)

    @classmethod
    def of_numbers(cls, numbers: Floats) -> Self:
        return cls(pa.chunked_array([pa.nulls(len(numbers), pa.string())]), numbers)

    def __len__(self) -> int:
        return len(self.text)

    @property
    def nbytes(self) -> int:
        return int(self.text.nbytes) + (0 if self.numbers is None else self.numbers.nbytes)

    @cached_property
    def filled(self) -> Flags:
        filled = mask(self.text.is_valid()) if self.text.null_count else np.ones(len(self), bool)
        return filled if self.numbers is None else filled | ~np.isnan(self.numbers)

    def take(self, rows: Ints | slice) -> "Cells":
        text, formats = (
            None if part is None else _taken(part, rows) for part in (self.text, self.formats)
        )
        numbers = None if self.numbers is None else self.numbers[rows]
        return Cells(text, numbers, formats, self.from_1904)

    def without(self, emptied: Flags) -> "Cells":
        numbers = None if self.numbers is None else np.where(emptied, np.nan, self.numbers)
        return replace(self, text=pc.if_else(emptied, None, self.text), numbers=numbers)

    def as_text(self) -> Texts:
        return self.text if self.numbers is None else pc.coalesce(self.text, digits(self.numbers))


@dataclass(frozen=True, eq=False)
class Grid:
    """A sheet or a text file, without its empty rows and columns."""

    columns: Sequence[Cells]
    row_numbers: Ints  # as a spreadsheet shows them, from 1
    column_numbers: Sequence[int]
    lengths: Ints | None = None  # fields in each line of a text file, where they differ
    merged: Sequence[tuple[int, int, int, int]] = ()  # numbers of top, left, bottom and right
    uncalculated: Sequence[int] = ()  # numbers of the columns whose formulas have no saved value
    unclosed: bool = False  # a text file ends inside quotation marks

    def __len__(self) -> int:
        return len(self.row_numbers)

    def position(self, row_number: int) -> int:
        """Of that row, or of the next that isn't empty."""
        return int(np.searchsorted(self.row_numbers, row_number))

    def rows(self, positions: Ints | slice) -> list[tuple[str, ...]]:
        columns = (
            column.take(positions).as_text().fill_null("").to_pylist() for column in self.columns
        )
        return list(zip(*columns, strict=True))


def compact(columns: Sequence[Cells], row_numbers: Ints, lengths: Ints | None = None) -> Grid:
    """A grid of the rows and columns that hold something."""
    kept = {number: cells for number, cells in enumerate(columns, 1) if cells.filled.any()}
    filled = np.zeros(len(row_numbers), bool)
    for cells in kept.values():
        filled |= cells.filled
    rows = stretch(filled)
    return Grid(
        [cells.take(rows) for cells in kept.values()],
        row_numbers[rows],
        list(kept),
        None if lengths is None else lengths[rows],
    )


def stretch(kept: Flags) -> Ints | slice:
    """The positions marked: as a slice where they adjoin, since that copies nothing."""
    count = np.count_nonzero(kept)
    first = int(kept.argmax()) if count else 0
    return (
        slice(first, first + count) if kept[first : first + count].all() else np.flatnonzero(kept)
    )


def levels(text: Texts) -> tuple[Texts, Ints]:
    """The distinct texts, and each cell's place among them; an empty cell's is past the last."""
    coded = (
        text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text
    ).dictionary_encode()
    return coded.dictionary, np.asarray(coded.indices.fill_null(len(coded.dictionary)), np.int64)


def digits(numbers: Floats | Ints) -> Texts:
    """Numbers in their shortest exact spelling; whole ones in full, with no decimal point."""
    if numbers.dtype.kind == "i":
        return pa.array(numbers).cast(pa.string())
    gaps = np.isnan(numbers)
    whole = (np.abs(numbers) < 2**63) & (numbers == np.trunc(numbers))
    # Arrow spells whole floats slowly, and large ones with an exponent.
    rest = pa.array(numbers, mask=whole | gaps).cast(pa.string())
    if not whole.any():
        return rest
    return pc.replace_with_mask(rest, pa.array(whole), digits(numbers[whole].astype(np.int64)))


def mask(flags: Any) -> Flags:
    return np.asarray(flags.fill_null(False) if flags.null_count else flags, bool)


def matches(text: Texts, pattern: str) -> Flags:
    return mask(pc.match_substring_regex(text, pattern))


def captured(parts: Texts, name: str) -> Floats:
    """The number that a pattern's group caught in each cell; 0 where it caught nothing."""
    padded = pc.ascii_lpad(pc.replace_substring(pc.struct_field(parts, name), ",", "."), 1, "0")
    return np.asarray(padded.cast(pa.float64()), np.float64)


def longest(text: Texts) -> int:
    """In characters."""
    return int(pc.max(pc.utf8_length(text)).as_py() or 0)


def anywhere(text: Texts, pattern: str) -> bool:
    """False if no cell can match. The cells are searched as one text, which is far quicker."""
    run_together = [characters(chunk)[0].tobytes() for chunk in chunks(text)]
    return bool(matches(pa.array(run_together, pa.large_string()), pattern).any())


def characters(chunk: Texts) -> tuple[NDArray[np.uint8], Ints]:
    """The bytes of its cells end to end, and where each starts and the last ends among them."""
    _, offsets, data = chunk.buffers()
    width = np.int64 if pa.types.is_large_string(chunk.type) else np.int32
    bounds = np.frombuffer(offsets, width)[chunk.offset : chunk.offset + len(chunk) + 1]
    return np.frombuffer(data or b"", np.uint8)[bounds[0] : bounds[-1]], bounds - bounds[0]


def chunks(text: Texts) -> list[Texts]:
    parts = text.chunks if isinstance(text, pa.ChunkedArray) else [text]
    return [part for part in parts if len(part)]


def letter(column_number: int) -> str:
    """A column's name in a spreadsheet: A for 1, AA for 27."""
    before, last = divmod(column_number - 1, 26)
    return (letter(before) if before else "") + chr(ord("A") + last)


def _taken(text: Texts, rows: Ints | slice) -> Texts:
    if isinstance(rows, slice):
        return text[rows]
    # Arrow first copies all the chunks into one, so it is given only those that the rows span.
    first, last = (rows.min(), rows.max()) if len(rows) else (0, 0)
    return text[first : last + 1].take(rows - first)


def _trimmed(chunk: Texts) -> Texts:
    codes, bounds = characters(chunk)
    # Signed, every byte of a space or of a non-ASCII letter is at most 32.
    if codes.view(np.int8).min(initial=127) <= 32:
        chunk = pc.utf8_trim(chunk, _SPACES)
        _, bounds = characters(chunk)
    empty = bounds[1:] == bounds[:-1]
    return pc.if_else(empty, None, chunk) if empty.any() else chunk


def strings(text: Texts) -> Any:
    """As pandas holds text."""
    return pd.array(text.cast(pa.large_string()), dtype=_TEXT)


def writable(values: Any) -> Any:
    """A fresh Arrow column for NumPy. Arrow lends its memory read-only, and users edit frames."""
    array = values.to_numpy()
    if array.flags.writeable:
        return array
    whole = values.chunk(0) if values.num_chunks == 1 else values.combine_chunks()
    return np.frombuffer(whole.buffers()[1], array.dtype, len(array))


def written(cells: Cells, rows: Flags) -> "pd.Series[str]":
    """The cells marked, as the file has them, by position."""
    positions = np.flatnonzero(rows & cells.filled)
    if not len(positions):
        return NO_CELLS
    return pd.Series(strings(cells.take(positions).as_text()), index=positions)


NO_CELLS: "pd.Series[str]" = pd.Series([], index=np.empty(0, np.int64), dtype="str")


@dataclass(frozen=True)
class Habits:
    """What the analyst or the rest of the file says, for columns that read either way."""

    decimal: Decimal | None = None
    date_order: DateOrder = "day_first"
    notations: Mapping[str, Notation] = field(default_factory=dict)  # by casefolded column name


@dataclass(frozen=True, eq=False)
class TypedColumn:
    kind: Kind
    values: Any  # a NumPy or pandas array
    # Cells by position:
    marked: "pd.Series[str]" = field(default_factory=lambda: NO_CELLS)  # said to be missing
    unreadable: "pd.Series[str]" = field(default_factory=lambda: NO_CELLS)  # became missing
    respelled: "pd.Series[str]" = field(default_factory=lambda: NO_CELLS)  # say more than the value
    # By the name of a habit:
    shows: Mapping[str, str] = field(default_factory=dict)  # what the column proves
    needs: Mapping[str, str] = field(default_factory=dict)  # a cell that reads either way
    unit: str = ""
    mixed_units: tuple[str, ...] = ()  # that a workbook's formats show, if they disagree
    dittos: int = 0  # cells that repeat the one above
    notation: Notation | None = None
    categories: Texts | None = None  # of text: each value at least once
    day_counts: bool = False  # dates, taken from plain numbers because of the column's name
    nearly_numbers: bool = False  # text, though half of it or more is numbers


Part = TypeVar("Part")
Result = TypeVar("Result")


def side_by_side(step: Callable[[Part], Result], parts: Iterable[Part]) -> Iterator[Result]:
    """As `map`. Unlike a pool's, it keeps only a few parts ahead, so results never pile up."""
    workers = min(os.cpu_count() or 1, 8)
    started: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(workers) as pool:
        for part in parts:
            started.append(pool.submit(step, part))
            if len(started) > 2 * workers:
                yield started.popleft().result()
        while started:
            yield started.popleft().result()
