"""Text files: their encoding, separator and quotation marks."""

import codecs
import csv
import io
import re
from collections import Counter, deque
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from clustering_core.cache import cached
from clustering_core.problems import Problem
from clustering_core.reading.cells import Grid, anywhere, longest, matches
from clustering_core.reading.options import ENCODINGS, SEPARATORS, Reading
from clustering_core.reading.source import LONGEST_CELL, Source, long_cell
from clustering_core.reading.splitting import BLOCK, lines_of, records, split
from clustering_core.wording import quote

LONGEST_LINE_MB = 4
SAMPLE = 2**18  # bytes

_USUAL_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252"]
_CODE_PAGES = [name for name in ENCODINGS if name != "cp850"]  # too like Western symbols
# The commonest code page needs less evidence. So does Turkish, which differs in a few letters.
_PRIOR = {"cp1252": 2, "cp1254": 2}

_OTHER_FORMATS = {
    "a PDF": r"%PDF-",
    "a web page or XML": r"(?i)\s*(?:mime-version:|<(?:[!?]|(?:html|head|meta|link|style|script"
    r"|title|body|div|span|p|br|h\d|center|font|form|table|tr|workbook)\b(?!>[,;\t])))",
    "JSON": r'\s*(?:\[\s*[{\[]|\{\s*")',
    "a text document": r"\{\\rtf",
}
# What a spreadsheet saves of a line that it had not split into cells.
_LINE_IN_QUOTES = re.compile(rb'"(?<![^\r\n]")((?:[^"\r\n]|"")++)"([,;\t]*)(?![^\r\n])')
_NUMBER = re.compile(r"[^\w;|\t]{0,3}\d[\d.,' \xa0\u202f]*(?:[eE][-+]?\d+)?[^\w;|\t]{0,3}")
_ONE_NUMBER = re.compile(r"-?\W?(?:\d{1,3}(?:[., ]\d{3})*|\d+)(?:[.,]\d+)?\W{0,2}")
# What a cell holds when the line was split at the wrong mark.
_UNSPLIT = re.compile(r'[\t;|"]|,(?! )|, .*, ')


@dataclass(frozen=True, eq=False)
class TextFile:
    grid: Grid
    encoding: str | None
    separator: str


@cached
def split_text(source: Source, encoding: str | None, separator: str | None) -> TextFile:
    used = encoding or _guess_encoding(source.data)
    try:
        _check_is_table(source, source.data[:8000].decode(used, "ignore"), encoding)
        _check_lines(source.data)
        data = _as_utf8(source.data, used)
    except UnicodeError:
        raise _not_text(source, encoding) from None
    head = _head(data)
    declared = re.fullmatch(r'(?i)"?sep=([^"\r\n])"?[,;\t]*\s*', head[0]) if head else None
    separator = separator or (declared[1] if declared else _guess_inside_quotes(head))
    if quoted := b'"' in data:
        data = _with_ditto_marks(_without_line_quotes(data, separator), separator)
    try:
        grid = split(data, _head(data), separator, skip_first=bool(declared))
    except csv.Error:  # a cell outgrew the module's limit
        unclosed = data.count(b'"') % 2 and not _has_line(data, LONGEST_CELL)
        raise (_open_quote("A cell") if unclosed else long_cell()) from None
    if quoted:
        _check_quotes(grid, separator)
        grid = replace(grid, unclosed=_ends_in_quotes(data, separator))
    # Arrow splits off a cell that the `csv` module would refuse.
    if _has_line(data, LONGEST_CELL) and any(
        longest(cells.text) > LONGEST_CELL for cells in grid.columns
    ):
        raise long_cell()
    return TextFile(grid, Reading.of(encoding=used).encoding, separator)


def split_lines(source: Source, sheet: Grid, separator: str | None) -> TextFile | None:
    """If the sheet is a text file's lines, which a spreadsheet left whole in one column."""
    if len(sheet.columns) != 1 or len(sheet) < 2 or sheet.columns[0].text.null_count:
        return None
    lines = sheet.columns[0].text.to_pylist()
    mark = separator or guess_separator([f"{line}\n" for line in lines[:200]])
    # "Lee, Ann" is a name, and "red,blue" under one heading is a value.
    splits = [mark in line.replace(", ", "") for line in lines[:200]]
    if mark == " " or not splits[0] or np.mean(splits) <= 0.5:
        return None
    breaks = np.diff(sheet.row_numbers, prepend=1)  # so that the rows keep their numbers
    text = "".join("\n" * int(n) + line for n, line in zip(breaks, lines, strict=True))
    return split_text(Source(source.name, text.encode()), "utf-8", mark)


def _guess_encoding(data: bytes) -> str:
    wide = b"\0" in data[:1000]  # UTF-16 or UTF-32, whose bytes can't be split into words
    if not wide and data.isascii():
        return "utf-8"
    import chardet

    words = data[:SAMPLE] if wide else _words_beyond_ascii(data)
    # One or two letters, such as the ø of Tromsø, would fit any code page.
    telling = sum(byte > 127 for byte in set(words)) > 2
    guesses = chardet.detect_all(
        words,
        ignore_threshold=True,
        compat_names=False,
        include_encodings=_USUAL_ENCODINGS + _CODE_PAGES if telling else _USUAL_ENCODINGS,
    )
    best = max(guesses, key=lambda g: g["confidence"] * _PRIOR.get(g["encoding"] or "", 1))
    return best["encoding"] or "utf-8"


def _words_beyond_ascii(data: bytes) -> bytes:
    """chardet is made for prose: among a table's digits, it would overlook the words that tell."""
    lines = b"".join(islice((line for line in io.BytesIO(data) if not line.isascii()), 2000))
    found = (word[0] for word in re.finditer(rb'[^\s,;"]+', lines))
    return b" ".join(dict.fromkeys(islice((w for w in found if not w.isascii()), 20_000))) + b" "


def _as_utf8(data: bytes, encoding: str) -> bytes:
    if encoding == "utf-8" and data.isascii():
        return data
    # In parts, since one emoji makes a string take four bytes for each character.
    parts = codecs.iterdecode(
        (data[at : at + BLOCK] for at in range(0, len(data), BLOCK)), encoding
    )
    if encoding == "utf-8":
        deque(parts, 0)  # only to check them
        return data.removeprefix(codecs.BOM_UTF8)
    return b"".join(map(str.encode, parts)).removeprefix(codecs.BOM_UTF8)


def _head(data: bytes) -> list[str]:
    head = list(islice(lines_of(io.BytesIO(data[:BLOCK])), 200))
    cut_short = len(data) > BLOCK and 1 < len(head) < 200
    return head[:-1] if cut_short else head


def _guess_inside_quotes(head: list[str]) -> str:
    bare, changed = _LINE_IN_QUOTES.subn(_unquoted, "".join(head).encode())
    inner = guess_separator(_head(bare)) if changed > len(head) / 2 else " "
    splits = inner != " " and _commonest_width(bare, inner)[1] > len(head) / 2
    return inner if splits else guess_separator(head)


def _unquoted(line: re.Match[bytes]) -> bytes:
    return line[1].replace(b'""', b'"')


def _without_line_quotes(data: bytes, separator: str) -> bytes:
    mark = separator.encode()

    def unquoted(line: re.Match[bytes]) -> bytes:
        # "Lee, Ann" is a name.
        splits = mark in line[1].replace(b", ", b"") or line[1].count(b", ") > 2
        return _unquoted(line) if splits and mark in line[1] and mark not in line[2] else line[0]

    sample = data[:SAMPLE]
    bare = _LINE_IN_QUOTES.sub(unquoted, sample)
    if separator == " " or bare == sample:
        return data
    (width, rows), (_, before) = (_commonest_width(text, separator) for text in (bare, sample))
    # Under one name, "1,234" and "red,blue" are values.
    under_one_name = not before and mark not in bare.split(b"\n", 1)[0] and width < 4
    return _LINE_IN_QUOTES.sub(unquoted, data) if rows > before and not under_one_name else data


def _with_ditto_marks(data: bytes, separator: str) -> bytes:
    """A quotation mark alone in its cell is quoted properly, if that gives more whole rows."""
    inside = rb"[^\r\n%b]" % re.escape(separator.encode())
    alone = re.compile(rb'"(?:(?<!%b")|(?<= ")(?<!%b ")) *(?!%b)' % (inside, inside, inside))
    sample = data[:SAMPLE]
    mended, marks = alone.subn(b'""""', sample)
    if marks and _commonest_width(mended, separator)[1] > _commonest_width(sample, separator)[1]:
        return alone.sub(b'""""', data)
    return data


def _commonest_width(data: bytes, separator: str) -> tuple[int, int]:
    """Of the rows with several cells: how many cells most have, and how many rows those are."""
    widths: Counter[int] = Counter()
    with suppress(csv.Error):
        widths.update(len(row) for row in records(lines_of(io.BytesIO(data)), separator) if row[1:])
    return widths.most_common(1)[0] if widths else (0, 0)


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
    for what, pattern in _OTHER_FORMATS.items():
        if re.match(pattern, head.removeprefix("\ufeff")):
            disguised = source.name.lower().endswith((".xls", ".xlsx"))
            raise Problem(
                "not_a_table",
                f"{quote(source.name)} is {what}, "
                f"{'though it is named like a workbook' if disguised else 'not a table'}. Open it "
                "in a spreadsheet, or copy its data there, and save that as .xlsx or as CSV.",
            )


def _check_lines(data: bytes) -> None:
    if _has_line(data, LONGEST_LINE_MB * 2**20):
        raise Problem(
            "too_big",
            f"The file has a line longer than {LONGEST_LINE_MB} MB, the most that Cutline reads. "
            "It may have lost its line breaks: export it again, with one row to a line.",
        )


def _has_line(data: bytes, size: int) -> bool:
    """Whether any is longer than this."""
    start = 0
    while len(data) - start > size:
        stop = start + size + 1
        last = data.rfind(b"\n", start, stop)
        last = max(last, data.rfind(b"\r", max(last, start), stop))
        if last < 0:
            return True
        start = last + 1
    return False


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
        # Between two ditto marks lie the end of one line and the start of the next.
        for position in np.flatnonzero(matches(cells.text, rf"^{mark}[^ ].*[\r\n].*{mark}$"))[:1]:
            raise _open_quote(f"A cell in row {grid.row_numbers[position]:,}")
        for position in np.flatnonzero(matches(cells.text, row))[:100]:
            lines = cells.text[int(position)].as_py().splitlines()[1:]
            whole = [line for line in lines if line.count(separator) == marks]
            # An address has commas too, but with a space after each.
            if len(whole) >= len(lines) / 2 and any(f"{separator} " not in line for line in whole):
                raise _open_quote(f"A cell in row {grid.row_numbers[position]:,}")


def _ends_in_quotes(data: bytes, separator: str) -> bool:
    unclosed = rb'(?:[\r\n]|%b) ?"(?:[^"]|"")*+\Z' % re.escape(separator.encode())
    return bool(re.search(unclosed, data[-SAMPLE:]) and data.count(b'"') % 2)


def _open_quote(where: str) -> Problem:
    return Problem(
        "open_quote",
        f"{where} starts with a quotation mark that isn't closed, so the rows after it run "
        "together. Remove or close the mark in a text editor, and open the file again.",
    )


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
