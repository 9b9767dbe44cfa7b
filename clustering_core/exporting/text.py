"""Text and numbers in a cell or on a slide. Office fits text only once someone edits it."""

import math
import re
import unicodedata

from clustering_core.explaining import Variable

# XML can hold few of these, and no font has a picture for any.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")

LINE_HEIGHT = 1.2


def printable(text: str) -> str:
    """On one line."""
    return " ".join(_UNPRINTABLE.sub(" ", text).split())


def _ems(sign: str) -> float:
    """A little wider than Calibri, in case another font stands in."""
    if unicodedata.east_asian_width(sign) in "WF" or sign in "MWmw@%…":
        return 1.0
    if sign in " .,:;!'’|()iljtfI":
        return 0.32
    return 0.53 if sign.isascii() and not sign.isupper() else 0.66


def wrapped(text: str, inches: float, size: float) -> list[str]:
    """The lines of `text` at this font size."""
    room, lines, line, used = inches * 72 / size, [], "", 0.0
    for sign in printable(text):
        line, used = line + sign, used + _ems(sign)
        if used > room and len(line) > 1:
            cut = line.rfind(" ") + 1 or len(line) - 1
            lines.append(line[:cut])
            line = line[cut:]
            used = sum(map(_ems, line))
    return [*lines, line]


def clipped(text: str, inches: float, height: float, size: float) -> str:
    """As much as fits a box. The end is kept, where a long question has its answer."""
    text, most = printable(text), max(1, int(height * 72 / (size * LINE_HEIGHT)))
    lines = wrapped(text, inches, size)
    if len(lines) <= most:
        return text
    kept = len("".join(lines[:most]))
    while True:
        short = f"{text[: kept - kept // 3].rstrip()}…{text[len(text) - kept // 3 :].lstrip()}"
        if kept <= 1 or len(wrapped(short, inches, size)) <= most:
            return short
        kept -= 1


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
    scale = 100 if variable.unit == "%" else 1
    size = scale * min(abs(variable.mean) or math.inf, 10 * variable.spread or math.inf)
    size = max(size, scale * variable.spread) if size < math.inf else 100
    if not 1e-8 < size < 1e15:
        return "0.00E+00"
    decimals = max(0, 2 - math.floor(math.log10(size)))
    digits = "#,##0" + "." * (decimals > 0) + "0" * decimals
    return digits + "%" if variable.unit == "%" else with_unit(digits, variable.unit)
