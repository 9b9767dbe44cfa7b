"""Text files: CSV and its relatives, and ranges pasted from a spreadsheet."""

import csv
import io
import re
from dataclasses import dataclass
from itertools import islice, zip_longest

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from charset_normalizer import from_bytes

from clustering_core.cache import cached
from clustering_core.problems import Problem
from clustering_core.progress import report
from clustering_core.reading.cells import Cells, Grid, compact, mask
from clustering_core.reading.limits import limits
from clustering_core.reading.options import ENCODINGS, Reading
from clustering_core.reading.separator import guess_separator, records
from clustering_core.reading.source import Source
from clustering_core.wording import quote

BLOCK = 2**20


@dataclass(frozen=True, eq=False)
class TextFile:
    grid: Grid
    encoding: str | None
    separator: str


@cached
def split_text(source: Source, encoding: str | None, separator: str | None) -> TextFile:
    tried = [encoding] if encoding else ["utf_8", "utf_16", "cp1252"]
    # A table is no prose: judged on its looks, a lone "−31" in UTF-8 loses to garbled cp1252.
    # With one character to look at and no threshold, the first encoding that fits wins.
    decoded = from_bytes(
        source.data,
        steps=1,
        chunk_size=1,
        threshold=np.inf,
        cp_isolation=tried,
        preemptive_behaviour=False,
    ).best()
    if decoded is None:
        raise _not_text(source, encoding)
    data = source.data if decoded.encoding == "utf_8" else decoded.output()
    head = list(islice(_lines(io.BytesIO(data[:BLOCK])), 200))
    if len(data) > BLOCK and 1 < len(head) < 200:
        head.pop()  # cut short
    _check_is_table(source, "".join(head)[:4000], encoding)
    declared = re.fullmatch(r'(?i)"?sep=([^"\r\n])"?[,;\t]*\s*', head[0]) if head else None
    separator = separator or (declared[1] if declared else guess_separator(head))
    try:
        grid = None if declared else _split_even(data, head, separator)
        if grid is None:
            grid = _split_any(data, separator, skip=bool(declared))
    except csv.Error:
        raise _open_quote("A cell") from None
    if b'"' in data:
        _check_quotes(grid, separator)
    return TextFile(grid, Reading.of(encoding=decoded.encoding).encoding, separator)


def _not_text(source: Source, encoding: str | None) -> Problem:
    if encoding:
        message = (
            f"The file isn't in the encoding {ENCODINGS.get(encoding, encoding)}. Choose another."
        )
        return Problem("wrong_encoding", message)
    return Problem(
        "not_a_table",
        f"{quote(source.name)} is not a table that Cutline can read. Save it as an Excel workbook "
        "or as CSV UTF-8. If it is a text file from an older program, choose its encoding.",
    )


def _lines(raw: io.BytesIO) -> io.TextIOWrapper:
    return io.TextIOWrapper(raw, "utf-8-sig", errors="ignore", newline="")


def _check_is_table(source: Source, head: str, encoding: str | None) -> None:
    if len(re.findall(r"[\x00-\x08\x0e-\x19]", head)) > max(len(head) / 10, 2):
        raise _not_text(source, encoding)
    for pattern, what in (
        (r"%PDF-", "a PDF"),
        (r"(?i)\s*<(?:!doctype|html|\?xml|table|meta|head|body|div)\b", "a web page or XML"),
        (r'\s*(?:\[\s*[{\[]|\{\s*")', "JSON"),
        (r"\{\\rtf", "a text document"),
    ):
        if re.match(pattern, head):
            raise Problem(
                "not_a_table",
                f"{quote(source.name)} is {what}, not a table. Bring its data into a spreadsheet, "
                "and save that as an Excel workbook or as CSV.",
            )


def _split_even(data: bytes, head: list[str], separator: str) -> Grid | None:
    """With Arrow, on every core. None unless all lines have equally many cells."""
    widths = {len(row) for row in records(head, separator) if row}
    spaced_quotes = separator == " " or (b'"' in data and f'{separator} "'.encode() in data)
    if len(widths) != 1 or spaced_quotes or not separator.isascii():
        return None
    width, limit = widths.pop(), limits()
    lines = max(_occurrences(data, end) for end in (b"\n", b"\r"))
    if width > limit.max_columns or lines * width > limit.max_cells * 2:
        return None
    names = list(map(str, range(width)))
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(data),
            pyarrow.csv.ReadOptions(column_names=names, block_size=BLOCK * 4),
            pyarrow.csv.ParseOptions(
                delimiter=separator, newlines_in_values=b'"' in data, ignore_empty_lines=False
            ),
            pyarrow.csv.ConvertOptions(
                check_utf8=False, column_types=dict.fromkeys(names, pa.string())
            ),
        )
    except pa.ArrowInvalid:
        return None
    return compact([Cells.of(text) for text in table.columns], np.arange(1, len(table) + 1))


def _split_any(data: bytes, separator: str, skip: bool) -> Grid:
    raw, limit = io.BytesIO(data), limits()
    stream = _lines(raw)
    rows = islice(enumerate(records(stream, separator), 1), int(skip), None)
    filled = ((number, row) for number, row in rows if any(row))
    chunks: list[list[pa.Array]] = []
    numbers: list[int] = []
    lengths: list[int] = []
    while batch := list(islice(filled, max(100, 200_000 // max(len(chunks), 100)))):
        report("Reading the file", raw.tell() / len(data))
        before = len(numbers)
        numbers += [number for number, _ in batch]
        lengths += [len(row) for _, row in batch]
        # A spreadsheet can save thousands of empty cells after each line.
        if any(any(row[limit.max_columns :]) for _, row in batch):
            limit.check_shape(0, limit.max_columns + 1)
        columns = list(islice(zip_longest(*(row for _, row in batch)), limit.max_columns))
        while not any(columns[-1]):
            columns.pop()
        limit.check_grid(len(numbers), max(len(chunks), len(columns)))
        chunks += [[pa.nulls(before, pa.string())] for _ in columns[len(chunks) :]]
        for chunk, cells in zip_longest(chunks, columns):
            chunk.append(
                pa.array(cells, pa.string()) if cells else pa.nulls(len(batch), pa.string())
            )
    cells = [Cells.of(pa.chunked_array(chunk)) for chunk in chunks]
    return compact(cells, np.array(numbers, np.int64), np.array(lengths, np.int64))


def _occurrences(data: bytes, byte: bytes) -> int:
    """Several times faster than `bytes.count`."""
    if byte not in data:
        return 0
    codes = np.frombuffer(data, np.uint8)
    blocks = range(0, len(codes), BLOCK)
    return sum(int(np.count_nonzero(codes[at : at + BLOCK] == ord(byte))) for at in blocks)


def _check_quotes(grid: Grid, separator: str) -> None:
    """A quotation mark that is never closed swallows the lines after it into one cell."""
    marks = len(grid.columns) - 1
    if marks < 1 or separator == " ":
        return
    mark = re.escape(separator) if separator != "\t" else r"\t"
    row = rf"[\r\n](?:[^\r\n{mark}]*{mark}){{{min(marks, 50)}}}"
    for cells in grid.columns:
        if not any(
            b"\n" in (chunk.buffers()[2] or pa.py_buffer(b"")).to_pybytes()
            for chunk in cells.text.chunks
        ):
            continue
        for position in np.flatnonzero(mask(pc.match_substring_regex(cells.text, row)))[:100]:
            lines = cells.text[int(position)].as_py().splitlines()[1:]
            whole = [line for line in lines if line.count(separator) == marks]
            # An address has commas too, but with a space after each.
            if len(whole) >= len(lines) / 2 and any(f"{separator} " not in line for line in whole):
                raise _open_quote(f"A cell in row {grid.row_numbers[position]:,}")


def _open_quote(where: str) -> Problem:
    return Problem(
        "open_quote",
        f"{where} starts with a quotation mark that isn't closed, so the rows after it run "
        "together. Remove or close the mark in a text editor, and open the file again.",
    )
