"""Text files: CSV and its relatives, and ranges pasted from a spreadsheet."""

import csv
import io
import re
from dataclasses import dataclass
from itertools import islice

import numpy as np
from charset_normalizer import from_bytes

from clustering_core.cache import cached
from clustering_core.problems import Problem
from clustering_core.reading.cells import Grid, anywhere, matches
from clustering_core.reading.options import ENCODINGS, Reading
from clustering_core.reading.separator import guess_separator
from clustering_core.reading.source import Source
from clustering_core.reading.splitting import BLOCK, lines_of, split
from clustering_core.wording import quote


@dataclass(frozen=True, eq=False)
class TextFile:
    grid: Grid
    encoding: str | None
    separator: str


@cached
def split_text(source: Source, encoding: str | None, separator: str | None) -> TextFile:
    data, used = _as_utf8(source, encoding)
    head = list(islice(lines_of(io.BytesIO(data[:BLOCK])), 200))
    if len(data) > BLOCK and 1 < len(head) < 200:
        head.pop()  # cut short
    _check_is_table(source, "".join(head)[:4000], encoding)
    declared = re.fullmatch(r'(?i)"?sep=([^"\r\n])"?[,;\t]*\s*', head[0]) if head else None
    separator = separator or (declared[1] if declared else guess_separator(head))
    try:
        grid = split(data, head, separator, skip_first=bool(declared))
    except csv.Error:
        raise _open_quote("A cell") from None
    if b'"' in data:
        _check_quotes(grid, separator)
    return TextFile(grid, Reading.of(encoding=used).encoding, separator)


def _as_utf8(source: Source, encoding: str | None) -> tuple[bytes, str]:
    """The text, and the encoding it was in."""
    if not encoding and source.data.isascii():
        return source.data, "utf_8"
    # A table is no prose: judged on its looks, a lone "−31" in UTF-8 loses to garbled cp1252.
    # With one character to look at and no threshold, the first encoding that fits wins.
    decoded = from_bytes(
        source.data,
        steps=1,
        chunk_size=1,
        threshold=np.inf,
        cp_isolation=[encoding] if encoding else ["utf_8", "utf_16", "cp1252"],
        preemptive_behaviour=False,
    ).best()
    if decoded is None:
        raise _not_text(source, encoding)
    return source.data if decoded.encoding == "utf_8" else decoded.output(), decoded.encoding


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


def _check_quotes(grid: Grid, separator: str) -> None:
    """A quotation mark that is never closed swallows the lines after it into one cell."""
    marks = len(grid.columns) - 1
    if marks < 1 or separator == " ":
        return
    mark = re.escape(separator) if separator != "\t" else r"\t"
    row = rf"[\r\n](?:[^\r\n{mark}]*{mark}){{{min(marks, 50)}}}"
    for cells in grid.columns:
        if not anywhere(cells.text, r"\n"):
            continue
        for position in np.flatnonzero(matches(cells.text, row))[:100]:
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
