"""Guessing the separator of a text file from its first lines."""

import csv
import re
from collections import Counter
from contextlib import suppress

from clustering_core.reading.options import SEPARATORS
from clustering_core.reading.splitting import records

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
