"""Reading a column as numbers, or finding that its digits are a code."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clustering_core.arrays import Floats, Ints
from clustering_core.reading.cells import Cells, Mask, Texts, levels, mask, matches
from clustering_core.reading.column import Column, Habits, written
from clustering_core.reading.numbers import parse_numbers
from clustering_core.reading.vocabulary import no_number

LONGEST_NUMBER = 15  # digits; a float, like a spreadsheet, would round a longer ID

_USUAL_GAPS = pa.array(["NA", "N/A", "n/a", "#N/A", "NULL", "null", "None", "-", "?", "."])


def plain_numbers(cells: Cells) -> Column | None:
    """A short cut for numbers as programs write them. It gives what `as_numbers` would, or None."""
    if cells.text.null_count == len(cells):
        values = cells.numbers
        if values is None or np.isinf(values).any() or _long_ids(values):
            return None
        return Column("number", narrowed(values))
    if cells.numbers is not None:
        return None
    head = cells.text[:200].drop_null()
    gaps = pc.is_in(head, _USUAL_GAPS)
    first = "\n".join(head.filter(pc.invert(gaps)).to_pylist())
    if not first or first.strip("0123456789.,-+eE\n"):
        return None
    mark = "," if "," in first else "." if "." in first else ""
    # Some cell must prove that the mark doesn't stand between thousands.
    if mark and not re.search(rf"(?m)[{mark}](?!\d{{3}}\b)|(?:^-?0?|\d{{4}})[{mark}]", first):
        return None
    text = cells.text
    if mark == ",":
        if pc.any(pc.or_(pc.ends_with(text, ","), pc.match_substring(text, ",e"))).as_py():
            return None
        text = pc.replace_substring(pc.replace_substring(text, ".", "?"), ",", ".")
    marked = np.zeros(len(cells), bool)
    values = None if pc.any(gaps).as_py() else _cast(text)
    if values is None:
        marked = mask(pc.is_in(cells.text, _USUAL_GAPS))
        text = pc.if_else(marked, None, text)
        values = _cast(text)
    if values is None or (not mark and not _bare_integers(text)):
        return None
    shows = {"decimal": mark} if mark else {}
    return Column("number", narrowed(values), marked=written(cells, marked), shows=shows)


def as_numbers(cells: Cells, habits: Habits) -> Column:
    distinct, places = levels(cells.text)
    counts = np.bincount(places, minlength=len(distinct) + 1)[:-1]
    parsed = parse_numbers(distinct)
    points = counts[~np.isnan(parsed.point) & np.isnan(parsed.comma)].sum()
    commas = counts[~np.isnan(parsed.comma) & np.isnan(parsed.point)].sum()
    either = (parsed.point < parsed.comma) | (parsed.point > parsed.comma)
    mark = "." if points > commas else "," if commas > points else habits.decimal
    chosen, other = (parsed.point, parsed.comma) if mark == "." else (parsed.comma, parsed.point)
    # A 3,5 typed among 2.5 and 4.5 has only one meaning.
    by_level = np.where(np.isnan(chosen), other, chosen)
    values = np.append(by_level, np.nan)[places]
    if cells.numbers is not None:
        values = np.where(np.isnan(cells.numbers), values, cells.numbers)
    unit, odd = _unit(parsed.unit, places, values)
    values[odd | np.isinf(values)] = np.nan
    marked = np.append(no_number(distinct), False)[places]
    says_more = parsed.flagged | matches(distinct, r"^'?0\d+$")
    undecided = points == commas and either.any()
    return Column(
        "number",
        narrowed(values),
        marked=written(cells, marked),
        unreadable=written(cells, np.isnan(values) & ~marked),
        respelled=written(cells, np.append(says_more, False)[places] & ~np.isnan(values)),
        shows={"decimal": mark} if points != commas else {},
        needs={"decimal": distinct[int(either.argmax())].as_py()} if undecided else {},
        unit=unit,
    )


def is_code(cells: Cells) -> bool:
    """Whether the digits are padded with zeros, too many for a number, or phone numbers."""
    text = cells.as_text().drop_null()
    # Shops put an apostrophe before a code, so that a spreadsheet keeps its zeros.
    text = pc.ascii_ltrim(text.filter(~no_number(text)), "'")
    if matches(text, r"^\+(?: ?\d){10,15}$").sum() > len(text) * 0.8:
        return True
    bare = text.filter(matches(text, r"^\d+$"))
    if len(bare) <= len(text) / 2 or matches(text, r"^-?\d+[.,]\d+$").any():
        return False
    widths, padded = np.asarray(pc.binary_length(bare)), matches(bare, r"^0\d")
    if np.mean(widths > LONGEST_NUMBER) > 0.05:
        return True
    # One 05 among 5, 12 and 130 is a slip of the hand.
    return bool(padded.any() and (padded.mean() > 0.2 or widths.min() >= widths[padded].min()))


def narrowed(values: Floats) -> Floats | Ints:
    """Whole numbers as integers, so that 12 and 12.0 give the same table."""
    for part in (values[:100], values):
        if not ((part == np.trunc(part)) & (np.abs(part) <= 2**53)).all():
            return values
    return values.astype(np.int64)


def _cast(text: Texts) -> Floats | None:
    try:
        # Chunk by chunk: a cast goes on to the end of its array after a failure, slowly.
        numbers = pa.chunked_array([chunk.cast(pa.float64()) for chunk in text.chunks])
    except pa.ArrowInvalid:
        return None
    values: Floats = numbers.to_numpy()
    return values if np.count_nonzero(np.isfinite(values)) == len(text) - text.null_count else None


def _bare_integers(text: Texts) -> bool:
    widths = pc.binary_length(text)
    return bool(
        pc.max(widths).as_py() <= LONGEST_NUMBER
        and not pc.any(pc.and_(pc.starts_with(text, "0"), pc.greater(widths, 1))).as_py()
        and pc.all(pc.ascii_is_decimal(pc.ascii_ltrim(text, "-"))).as_py()
    )


def _long_ids(values: Floats) -> bool:
    return bool(np.mean(np.abs(values) >= 10**LONGEST_NUMBER) > 0.05)


def _unit(units: Texts, places: Ints, values: Floats) -> tuple[str, Mask]:
    """The column's unit, and the cells in another: 500 g is no number among kilograms."""
    singular = pc.replace_substring_regex(units, r"^(?:USD|US\$)$", "$")
    for word, sign in (("EUR", "€"), ("GBP", "£"), (r"(\w\w)s$", r"\1")):
        singular = pc.replace_substring_regex(singular, word, sign)
    distinct, unit_of_level = levels(singular)
    names = distinct.to_pylist()
    if not any(names):
        return "", np.zeros(len(values), bool)
    names += [] if "" in names else [""]
    bare = names.index("")
    unit = np.where(np.isnan(values), -1, np.append(unit_of_level, bare)[places])
    # A bare number is in the column's unit, but among percentages 50 could be 50% or 5,000%.
    fits_any = (unit == bare) & ((np.abs(values) <= 1) | ("%" not in names))
    voting = (unit >= 0) & ~fits_any
    commonest = int(np.bincount(unit[voting], minlength=1).argmax())
    return names[commonest], voting & (unit != commonest)
