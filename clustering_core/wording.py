"""Counts, numbers and lists as messages spell them."""

import re
from collections.abc import Iterable

import numpy as np

LONGEST_QUOTE = 60


def count(n: int, noun: str, plural: str | None = None) -> str:
    """Such as "1 row" or "1,200 rows"."""
    return f"{n:,} {noun if n == 1 else plural or noun + 's'}"


def number(value: float, digits: int = 3) -> str:
    """Rounded to significant digits, but never inside the whole part: 0.0123, 45.7, 12,346."""
    if abs(value) >= 1e15 or 0 < abs(value) < 1e-6:
        return f"{value:.{digits}g}"
    if abs(value) >= 10 ** (digits - 1):
        return f"{value:,.0f}"
    return np.format_float_positional(value + 0.0, digits, fractional=False, trim="-")


def quote(value: object) -> str:
    """A name or a cell in quotation marks, on one line and shortened if long."""
    return f"“{shortened(' '.join(str(value).split()), LONGEST_QUOTE)}”"


def unnumbered(answer: str) -> str:
    """Without the 1 of "1 - Very important", which need not be its place on the scale."""
    return re.sub(r"^\(?\d+ ?[-–=.:)] ?(?=[^\W\d]{2})", "", answer)


def shortened(text: str, longest: int) -> str:
    return text if len(text) <= longest else text[: longest - 1].rstrip() + "…"


def listing(items: Iterable[str], most: int = 3) -> str:
    """Such as "a", "a and b" or "a, b, c and 4 more"."""
    shown = list(items)
    if len(shown) > most:
        shown = [*shown[:most], f"{len(shown) - most:,} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))
