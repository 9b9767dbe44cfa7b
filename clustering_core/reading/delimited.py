"""Text files: their encoding, separator and quotation marks."""

import csv
import io
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

import numpy as np
from charset_normalizer import from_bytes

from clustering_core.cache import cached
from clustering_core.problems import Problem
from clustering_core.reading.cells import Grid, anywhere, matches
from clustering_core.reading.options import ENCODINGS, SEPARATORS, Reading
from clustering_core.reading.source import Source
from clustering_core.reading.splitting import BLOCK, lines_of, records, split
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


_NUMBER = re.compile(r"[^\w;|\t]{0,3}\d[\d.,' \xa0\u202f]*(?:[eE][-+]?\d+)?[^\w;|\t]{0,3}")
_ONE_NUMBER = re.compile(r"-?\W?(?:\d{1,3}(?:[., ]\d{3})*|\d+)(?:[.,]\d+)?\W{0,2}")
# What a cell holds when the line was split at the wrong mark.
_UNSPLIT = re.compile(r'[\t;|"]|,(?! )|, .*, ')


def guess_separator(lines: list[str]) -> str:
    """The mark that splits most lines into equally many tidy cells."""
    lines = [line for line in lines if line.strip()]
    sample = "".join(lines)
    scores = {mark: _score(lines, mark) if mark in sample else 0 for mark in SEPARATORS}
    best = max(scores, key=scores.__getitem__)
    # One column of numbers under one name: their commas and spaces separate nothing.
    one_column = len(lines) > 1 and best not in lines[0] and best in ", "
    if scores[best] > 0.1 and not (
        one_column and all(_ONE_NUMBER.fullmatch(line.strip()) for line in lines[1:])
    ):
        return best
    return next((mark for mark in ",;\t|" if mark not in sample), "\t")


def _score(lines: list[str], separator: str) -> float:
    rows: list[list[str]] = []
    with suppress(csv.Error):  # under the wrong separator, a quotation may never end
        rows.extend(records(lines, separator))
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return 0
    width = max(widths, key=lambda width: (widths[width], width))
    cells = [cell.strip() for row in rows if len(row) == width for cell in row[:20]]
    numbers = [bool(_NUMBER.fullmatch(cell)) for cell in cells]
    tidy = sum(n or not _UNSPLIT.search(cell) for cell, n in zip(cells, numbers, strict=True))
    # Some programs leave out the empty cells at the end of a line.
    even = (widths[width] + (widths.total() - widths[width]) / 3) / len(rows)
    score = even * (0.2 + 0.8 * tidy / len(cells))
    if separator == " ":
        # Any sentence has spaces: only columns of numbers show that they separate.
        return score * 0.8 if even > 0.75 and sum(numbers) >= len(cells) / 5 else 0
    sentences = separator == "," and not any(re.search(r",\S", line) for line in lines)
    return 0 if sentences and even < 0.9 and not any(numbers) else score
