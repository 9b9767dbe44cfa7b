"""What a workbook's number formats say of a column: its unit, or that it is a padded code."""

import re
from collections import Counter
from dataclasses import replace
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clustering_core.reading.cells import Cells, digits
from clustering_core.reading.numbers import parse_numbers

# Quoted or escaped text, a currency such as [$€-407], then what shows nothing: colours, padding.
_LITERAL = re.compile(r'"([^"]*)"|\\(.)|\[\$([^-\]]*)[^\]]*\]|\[[^\]]*\]|[_*].')
_PLACES = re.compile(r"[#0?](?:[#0?.,'\s]*[#0?])?[.,]*|General")


def shown_units(cells: Cells) -> Counter[str]:
    """How many of the numbers are shown in each unit, with "" for none."""
    units: Counter[str] = Counter()
    for code, count in _formats(cells).items():
        units[_unit(code)] += count
    return units


def padded(cells: Cells) -> Cells | None:
    """The cells as shown, if their format fills whole numbers up with zeros, as 00000 does."""
    shown = Counter({_shown(code): count for code, count in _formats(cells).items()})
    masks = [code for code, _ in shown.most_common() if re.fullmatch(r"[-A-Z(]*00[-0 /)]*", code)]
    # An .ods file tells the format only of the numbers that it did pad.
    agreeing = sum(shown[code] for code in masks) + sum(shown[c.replace("0", "#")] for c in masks)
    if cells.numbers is None or agreeing <= shown.total() / 2:
        return None
    mask, numbers = masks[0], cells.numbers[~np.isnan(cells.numbers)]
    width = mask.count("0")
    if (numbers % 1).any() or numbers.min() < 0 or (width < 5 and numbers.min() >= 10**width / 10):
        return None
    text = pc.utf8_lpad(digits(cells.numbers), width, "0")
    # The zeros of 000-0000 take the last digits, and the first of them any that are left over.
    first, *others = re.findall("0+", mask)
    groups = rf"^(\d{{{len(first)},}})" + "".join(rf"(\d{{{len(run)}}})" for run in others) + "$"
    numbered = iter(range(1, 100))
    layout = re.sub("0+", lambda _: rf"\{next(numbered)}", mask)
    text = pc.replace_substring_regex(text, groups, layout) if len(others) < 9 else text
    return replace(cells, text=pc.coalesce(cells.text, text), numbers=None, formats=None)


@lru_cache(1024)
def _unit(code: str) -> str:
    # Only a bare % multiplies by 100. In quotes, it is printed after a number such as 45.
    if "%" in _LITERAL.sub("", code):
        return "%"
    example = _PLACES.sub("1", _shown(code).replace("%", ""), 1)
    return "" if example in ("", "1") else str(parse_numbers(pa.array([example])).unit[0].as_py())


def _formats(cells: Cells) -> Counter[str]:
    return Counter([] if cells.formats is None else cells.formats.drop_null().to_pylist())


def _shown(code: str) -> str:
    """The format's part for positive numbers, with its text as it appears."""
    plain = _LITERAL.sub(lambda found: "".join(filter(None, found.groups())), code)
    return plain.split(";")[0].strip()
