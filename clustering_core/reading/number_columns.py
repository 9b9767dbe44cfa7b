"""Reading a column as numbers, or finding that its digits are a code."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clustering_core.arrays import Floats, Ints
from clustering_core.reading.cells import (
    Cells,
    Mask,
    Texts,
    characters,
    chunks,
    levels,
    mask,
    matches,
)
from clustering_core.reading.column import Column, Habits, writable, written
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
    marked = np.zeros(len(cells), bool)
    values = None if pc.any(gaps).as_py() else _cast(cells.text, mark)
    if values is None:
        marked = mask(pc.is_in(cells.text, _USUAL_GAPS))
        values = _cast(pc.if_else(marked, None, cells.text), mark) if marked.any() else None
    if values is None:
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
    if not points and not commas:  # one long ID among whole numbers, which a float rounds
        says_more |= matches(distinct, rf"^\d{{{LONGEST_NUMBER + 1},}}$")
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


def _cast(text: Texts, mark: str) -> Floats | None:
    """None unless every cell is a finite number with this decimal mark, or a whole one for ""."""
    parts = [_with_points(part) if mark == "," else part for part in chunks(text)]
    if any(part is None for part in parts) or not (mark or all(map(_bare_integers, parts))):
        return None
    try:
        values: Floats = writable(pa.chunked_array(parts).cast(pa.float64()))
    except pa.ArrowInvalid:
        return None
    return values if np.count_nonzero(np.isfinite(values)) == len(text) - text.null_count else None


def _with_points(chunk: Texts) -> Texts | None:
    """Decimal commas as points. None if one has no digit after it: "1," starts a list."""
    codes, bounds = characters(chunk)
    commas = codes == ord(",")
    ends = bounds[bounds > 0] - 1
    if (
        (codes == ord(".")).any()
        or commas[ends].any()
        or (commas[:-1] & (codes[1:] > ord("9"))).any()
    ):
        return None
    swapped = codes + commas.view(np.uint8) * np.uint8(ord(".") - ord(","))
    filled = chunk.is_valid().buffers()[1] if chunk.null_count else None
    return pa.Array.from_buffers(
        chunk.type, len(chunk), [filled, *map(pa.py_buffer, (bounds, swapped))]
    )


def _bare_integers(chunk: Texts) -> bool:
    """Whether it has only digits and minus signs, and nothing padded or long enough for a code."""
    codes, bounds = characters(chunk)
    widths = np.diff(bounds)
    return bool(
        widths.max() <= LONGEST_NUMBER
        and ((codes - np.uint8(ord("0")) <= 9) | (codes == ord("-"))).all()
        and not (codes[bounds[:-1][widths > 1]] == ord("0")).any()
    )


def _long_ids(values: Floats) -> bool:
    return bool(np.mean(np.abs(values) >= 10**LONGEST_NUMBER) > 0.05)


def _unit(units: Texts, places: Ints, values: Floats) -> tuple[str, Mask]:
    """The column's unit, and the cells in another: 500 g is no number among kilograms."""
    spellings, spelling_of_level = levels(units)
    singular = pc.replace_substring_regex(spellings, r"^(?:USD|US\$)$", "$")
    for word, sign in (("EUR", "€"), ("GBP", "£"), (r"(\w\w)s$", r"\1")):
        singular = pc.replace_substring_regex(singular, word, sign)
    distinct, unit_of_spelling = levels(singular)
    unit_of_level = unit_of_spelling[spelling_of_level]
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
