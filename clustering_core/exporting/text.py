"""Text and numbers in a cell or on a slide. Office fits text only once someone edits it."""

import math
import re
import unicodedata
from bisect import bisect
from functools import cache
from itertools import accumulate

from clustering_core.explaining import Variable, is_currency
from clustering_core.shortening import capitalised
from clustering_core.wording import shortened

# XML can hold few of these, and no font has a picture for any.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_IDEOGRAPHS = "\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef"
_PIECE = re.compile(f"(?:[{_IDEOGRAPHS}][、。）」ー]?|[^ {_IDEOGRAPHS}]+) ?")
_CODED = re.compile(r"[^\W\d_]{2,}(?:_[^\W_]+)+(?=$|: )")
_UNITS = ("mm", "cm", "m", "km", "mg", "g", "kg", "ml", "kwh", "usd", "eur", "gbp")

LINE_HEIGHT = 1.2


def printable(text: str) -> str:
    """On one line."""
    return " ".join(_UNPRINTABLE.sub(" ", text).split())


def readable(title: str) -> str:
    """For a client: "flipper_length_mm: high" as "Flipper length (mm): high"."""
    if not (name := _CODED.match(title)):
        return title
    *words, last = name[0].split("_")
    words.append(f"({last})" if last.lower() in _UNITS else last)
    return capitalised(" ".join(words)) + title[name.end() :]


@cache
def _ems(sign: str) -> float:
    """Arial's, rounded up."""
    if unicodedata.east_asian_width(sign) in "WF" or sign in "MWmw@%…—▲▼≈":
        return 1.0
    if sign in " .,:;!'’|()-“”iljtfrI":
        return 0.32
    return 0.72 if sign.isupper() else 0.56 if sign.isascii() else 0.64


def _width(text: str) -> float:
    return sum(map(_ems, text))


def _pieces(text: str) -> list[str]:
    """What a line may not break in, each with its space. Japanese and Chinese break anywhere."""
    return _PIECE.findall(printable(text))


def wrapped(text: str, inches: float, size: float) -> list[str]:
    """The lines of `text` at this font size."""
    room, lines, used = inches * 72 / size, [""], 0.0
    for piece in _pieces(text):
        for part in piece if _width(piece.rstrip()) > room else [piece]:
            if used + _width(part.rstrip()) > room and lines[-1]:
                lines, used = [*lines, ""], 0
            lines[-1] += part
            used += _width(part)
    return lines


def words_fit(text: str, inches: float, size: float) -> bool:
    return all(_width(piece.rstrip()) <= inches * 72 / size for piece in _pieces(text))


def clipped(text: str, inches: float, height: float, size: float) -> str:
    """As much as fits a box, with no word too long for a line.

    The end is kept, where a long question has its answer.
    """
    room, most = inches * 72 / size, max(1, int(height * 72 / (size * LINE_HEIGHT) + 1e-6))
    pieces = [_narrowed(piece, room) for piece in _pieces(text)]
    lines = wrapped(text := "".join(pieces), inches, size)
    if len(lines) <= most:
        return text
    for kept in range(len(_pieces("".join(lines[:most]))), 0, -1):
        start, end = pieces[: kept - kept // 3], pieces[len(pieces) - kept // 3 :]
        short = f"{''.join(start).rstrip()}… {''.join(end)}".rstrip()
        if len(wrapped(short, inches, size)) <= most and words_fit(short, inches, size):
            return short
    return _narrowed(pieces[0].rstrip() + "…", room)


def first_line(text: str, inches: float, size: float) -> str:
    """As much of the start as fits one line."""
    text, room = printable(text), inches * 72 / size
    kept = bisect(list(accumulate(map(_ems, text))), room)
    return shortened(text, max(kept, 2))


def _narrowed(piece: str, room: float) -> str:
    word = piece.rstrip()
    if _width(word) <= room:
        return piece
    end = f"…{word.removesuffix('…')[-2:]}"  # which may be all that tells two names apart
    kept = bisect(list(accumulate(map(_ems, word))), room - _width(end))
    return word[:kept] + end + piece[len(word) :]


def height_of(text: str, inches: float, size: float) -> float:
    return len(wrapped(text, inches, size)) * size * LINE_HEIGHT / 72


def with_unit(digits: str, unit: str) -> str:
    """A unit is users' text, so each of its characters is marked as a plain one."""
    marked = "".join(f"\\{sign}" for sign in unit)
    if unit and unicodedata.category(unit[-1]) == "Sc":  # a currency leads, as on the screen
        return marked + digits
    return f"{digits}\\ {marked}" if unit else digits


def average_format(variable: Variable) -> str:
    """About as many digits as the screen gives an average."""
    if variable.kind in ("share", "yes_no", "categories"):
        return "0%"
    if variable.kind == "date":
        return "yyyy-mm-dd"
    if variable.kind in ("year", "ordered"):
        return "0" if variable.kind == "year" and variable.spread > 3 else "0.0"
    if variable.axis:
        return "0.0000"
    scale = 100 if variable.unit == "%" else 1
    size = scale * min(abs(variable.mean) or math.inf, 10 * variable.spread or math.inf)
    size = max(size, scale * variable.spread) if size < math.inf else 100
    if not 1e-8 < size < 1e15:
        return "0.00E+00"
    decimals = max(0, 2 - math.floor(math.log10(size)))
    return fixed_format(decimals, variable.unit)


def figure_format(variable: Variable, value: float) -> str:
    """With the very digits that `Variable.figure` prints."""
    figure = variable.figure(value)
    digits = figure.replace(variable.unit, "").strip()
    if variable.kind != "number" or "e" in digits:
        return average_format(variable)
    return fixed_format(len(digits.partition(".")[2]), variable.unit)


def fixed_format(decimals: int, unit: str) -> str:
    decimals += decimals == 1 and is_currency(unit)  # cents come in pairs
    digits = f"{0:.{decimals}f}"
    return f"{digits}%" if unit == "%" else with_unit(f"#,##{digits}", unit)
