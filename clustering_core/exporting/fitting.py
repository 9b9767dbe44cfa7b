"""Making text fit a box or a cell, which Office does only once someone edits it."""

import unicodedata

from clustering_core.exporting.text import printable

LINE_HEIGHT = 1.2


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
