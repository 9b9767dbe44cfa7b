"""Numbers as programs write them and as people type them."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clustering_core.arrays import Flags, Floats, Ints
from clustering_core.reading.cells import (
    Cells,
    Habits,
    Texts,
    TypedColumn,
    anywhere,
    characters,
    chunks,
    levels,
    mask,
    matches,
    writable,
    written,
)
from clustering_core.reading.options import Notation
from clustering_core.reading.vocabulary import (
    CURRENCIES,
    CURRENCY_CODES,
    CURRENCY_WORDS,
    PERIODS,
    UNIT_SPELLINGS,
    UNITS,
    no_number,
)

_DIGITS = r"[.,]?\d(?:[\d.,' ]*\d)?[.,]?"
_SCALES = {
    **dict.fromkeys(("k", "thousand", "tsd", "тыс"), "e3"),
    **dict.fromkeys(("万", "萬", "만"), "e4"),
    **dict.fromkeys(("億", "亿", "억"), "e8"),
    **dict.fromkeys(("lakh", "lakhs"), "e5"),
    **dict.fromkeys(("crore", "crores"), "e7"),
    **dict.fromkeys(("m", "mm", "mn", "mln", "mio", "млн"), "e6"),
    **dict.fromkeys(("million", "millions", "millionen", "millones", "milioni"), "e6"),
    **dict.fromkeys(("b", "bn", "billion", "mrd", "mld", "млрд"), "e9"),
    **dict.fromkeys(("t", "tn", "trillion"), "e12"),
}
_SCALE_WORDS = "|".join(word for word in _SCALES if word not in ("m", "mm", "b", "t"))
_PER = rf"(?: ?/ ?| (?i:per|pro|par|por|an?) )(?i:{PERIODS}|{UNITS})\.?| ?p\.a\.| ?pcm"
# What may stand around the digits, which are replaced by one 0.
_SHAPE = (
    rf"^'?(?P<before>[-+( ]*)(?:(?P<currency>{CURRENCIES}|(?:{CURRENCY_CODES}) ) ?)?"
    r"(?P<between>[-+( ]*)0(?P<exponent>[eE][-+]?\d{1,3})?"
    rf"(?P<scale> ?(?i:{_SCALE_WORDS})\.?|[MB])??(?P<inner>[-)]?) ?"
    rf"(?P<unit>%|{CURRENCIES}|{CURRENCY_CODES}|(?i:{CURRENCY_WORDS})|{UNITS})?(?P<per>{_PER})?"
    r"(?P<after> ?[-)]?)"
    # Statistics offices mark breaks, estimates and provisional figures with these letters.
    r"(?P<flag> [bcdefnprsuz]{1,3}| ?[*†‡]+| ?\([a-z]{1,2}\)| ?\[\w{1,4}\])?$"
)
# Digits with at most one mark, which can't be one between thousands.
_PLAIN = r"^-?(?:\d+(?:[.,](?:\d\d?|\d{4,}))?|(?:0|\d{4,})[.,]\d{3})$"
_MONEY = f"{CURRENCIES}|{CURRENCY_CODES}"
# What any such cell holds, the spelling, and what it stands for.
_RESPELLINGS = (
    (r"[sprб]\.", r"(Rs|Rp|Fr|kr|руб)\.", r"\1 "),
    # Excel's accounting format shows zero as a dash beside the currency.
    ("-", r"^([$€£¥]) *-$|^- *([$€£¥])$", r"\1\2 0"),
    # Beside a currency, a letter that could be a unit or a footnote is a million or more.
    (r"[\d.,] ?[mM]", rf"^(\W*(?:{_MONEY}) ?[-(]?\d[\d.,]*) ?(?i:mm?)\b", r"\1mn"),
    (r"[\d.,] ?[bB]", rf"^(\W*(?:{_MONEY}) ?[-(]?\d[\d.,]*)(?:b| ?B)\b", r"\1bn"),
    (r"[\d.,][tT]", rf"^(\W*(?:{_MONEY}) ?[-(]?\d[\d.,]*)[tT]\b", r"\1tn"),
    (r"\d ?[mM]", rf"(\d) ?[mM] ?({_MONEY}|(?i:{CURRENCY_WORDS}))$", r"\1mn \2"),
    # German accounts count in thousands: TEUR.
    (r"\d ?T[ECU]", r"(\d) ?T(EUR|CHF|USD)\b", r"\1k \2"),
    ("T[ECU]", r"^T(EUR|CHF|USD) ?([-(]?\d(?:[\d.,' ]*\d)?)", r"\1 \2k"),
    # A price of 12.- has no cents; it isn't negative.
    ("[.,]-", r"(\d[.,])--?(\D*)$", r"\100\2"),
)


@dataclass(frozen=True, eq=False)
class Numbers:
    """What each text is worth under either decimal mark; NaN where it is no number."""

    point: Floats
    comma: Floats
    unit: Texts  # "%", a currency, a unit or ""
    flagged: Flags

    @property
    def readable(self) -> Flags:
        return ~(np.isnan(self.point) & np.isnan(self.comma))


def parse_numbers(text: Texts) -> Numbers:
    """`text` has no empty cells."""
    # One word among a million plain numbers must not send them all through the patterns.
    plain = matches(text, _PLAIN)
    bare = text.filter(plain)
    values = np.asarray(pc.replace_substring(bare, ",", ".").cast(pa.float64()))
    point, comma = np.full((2, len(text)), np.nan)
    for parsed, other_mark in ((point, ","), (comma, ".")):
        parsed[plain] = np.where(mask(pc.match_substring(bare, other_mark)), np.nan, values)
    flagged, unit = np.zeros(len(text), bool), pa.repeat("", len(text))
    # Arrow compiles the long patterns on every call, which costs more than a small file does.
    rest = ~plain
    rest[rest] = matches(text.filter(rest), r"\pN|[$€£¥]")
    if rest.any():
        typed = _as_people_type(text.filter(rest))
        point[rest], comma[rest], flagged[rest] = typed.point, typed.comma, typed.flagged
        unit = typed.unit.take(pa.array(np.cumsum(rest) - 1, mask=~rest)).fill_null("")
    return Numbers(point, comma, unit, flagged)


def _as_people_type(text: Texts) -> Numbers:
    text = _plain_characters(text)
    for hint, odd, usual in _RESPELLINGS:
        if anywhere(text, hint):
            text = pc.replace_substring_regex(text, odd, usual)
    # A million amounts have a handful of shapes, so the costly pattern runs on those alone.
    shapes, shape_of = levels(pc.replace_substring_regex(text, _DIGITS, "0", max_replacements=1))
    parts = pc.extract_regex(shapes, _SHAPE)

    def part(*names: str) -> Texts:
        joined = pc.binary_join_element_wise(*(pc.struct_field(parts, n) for n in names), "")
        return pc.ascii_trim_whitespace(joined)

    signs = pc.replace_substring(part("before", "between", "inner", "after"), " ", "")
    negative = _among(signs, "-", "()", "(-)")
    unit, scale = _usual_units(part("currency", "unit", "per")), part("scale")
    percent = _among(part("unit"), "%") & _among(part("currency"), "")
    # Scaling in the text keeps 7% exactly 0.07, which 7 * 0.01 is not.
    word = pc.utf8_rtrim(pc.utf8_lower(scale), ".")
    power = pa.array(_SCALES.values()).take(pc.index_in(word, pa.array(_SCALES)))
    power = pc.if_else(percent, "e-2", power.fill_null(""))
    exponent = pc.binary_join_element_wise(part("exponent"), power, "")
    valid = (negative | _among(signs, "", "+")) & ~matches(exponent, "[eE].*e")
    # Without a currency, 2B is a seat and 5M could be anything, unless a 1.2M stands beside them.
    doubtful = _among(scale, "M", "B") & _among(unit, "")
    if doubtful.any() and not matches(text, r"\d[.,]\d+[kKMB]$").any():
        valid &= ~doubtful
    digits = pc.struct_field(pc.extract_regex(text, f"(?P<digits>{_DIGITS})"), "digits")
    sign, exponent = np.where(negative, -1, 1)[shape_of], exponent.take(shape_of)
    point, comma = (
        sign * _value(digits, exponent, valid[shape_of], mark, group)
        for mark, group in ((".", ","), (",", "."))
    )
    flagged = matches(part("flag"), ".")
    return Numbers(point, comma, unit.take(shape_of), flagged[shape_of])


def unit_ratio(recorded: str, unit: str) -> float | None:
    """How many of `unit` make one of `recorded`, or None: a million for "£m" and "£"."""
    if recorded.casefold() == unit.casefold():
        return 1.0
    parsed = parse_numbers(pa.array([re.sub(r"^(.+?)(mm?|t)?$", r"\1 1\2", recorded) or "1"]))
    return float(parsed.point[0]) if unit and parsed.unit[0].as_py() == unit else None


def _usual_units(units: Texts) -> Texts:
    """One spelling for each unit: "EUR", "euros" and "€" are the same."""
    spellings, places = levels(units)
    names = spellings.to_pylist()
    for pattern, usual in UNIT_SPELLINGS:
        names = [re.sub(pattern, usual, name) for name in names]
    return pa.array([*names, ""], pa.string()).take(places)


def _value(digits: Texts, exponent: Texts, valid: Flags, mark: str, group: str) -> Floats:
    # Groups of three, or of two and then three as in India.
    whole = rf"\d*|[1-9]\d{{0,2}}(?:[{group}' ]\d{{2,3}})*[{group}' ]\d{{3}}"
    # "1." is a number, but "1," is the start of a list.
    fraction = r"\.\d*" if mark == "." else r",\d+"
    valid = valid & matches(digits, rf"^(?:{whole})(?:{fraction})?$")
    digits = digits.filter(valid)
    for sign, usual in ((group, ""), ("'", ""), (" ", ""), (",", ".")):
        if anywhere(digits, f"[{sign}]"):
            digits = pc.replace_substring(digits, sign, usual)
    values = np.full(len(valid), np.nan)
    values[valid] = pc.binary_join_element_wise(digits, exponent.filter(valid), "").cast(
        pa.float64()
    )
    return values


def _plain_characters(text: Texts) -> Texts:
    text = text.cast(pa.string())
    if pc.all(pc.string_is_ascii(text)).as_py():
        return text
    # Normalising would turn the footnote in 125¹ into a digit.
    for odd, plain in (("m²", "m2"), ("[⁰¹²³⁴-⁹]+", "*"), ("[−–‐‑]", "-"), ("[’‘]", "'")):
        text = pc.replace_substring_regex(text, odd, plain)
    wide = matches(text, r"[\x{A0}\x{2000}-\x{200A}\x{202F}\x{3000}\x{FF01}-\x{FFE6}]")
    return pc.if_else(wide, pc.utf8_normalize(text, "NFKC"), text)


def _among(text: Texts, *choices: str) -> Flags:
    return mask(pc.is_in(text, pa.array(choices)))


LONGEST_NUMBER = 15  # digits; a float, like a spreadsheet, would round a longer ID
FEW_CELLS = 2

_BOTH_MARKS = r"[.,' ]\d{3}[.,]"
_USUAL_GAPS = pa.array(["NA", "N/A", "n/a", "#N/A", "NULL", "null", "None", "-", "?", "."])


def plain_numbers(cells: Cells) -> TypedColumn | None:
    """A short cut for numbers as programs write them. It gives what `as_numbers` would, or None."""
    if cells.text.null_count == len(cells):
        values = cells.numbers
        if values is None or np.isinf(values).any() or _long_ids(values):
            return None
        return TypedColumn("number", narrowed(values))
    if cells.numbers is not None:
        return None
    head = cells.text[:200].drop_null()
    gaps = pc.is_in(head, _USUAL_GAPS)
    first = "\n".join(head.filter(pc.invert(gaps)).to_pylist())
    if not first or first.strip("0123456789.,-+eE\n"):
        return None
    mark = "," if "," in first else "." if "." in first else ""
    # Cells must prove that the mark doesn't stand between thousands, unless none could.
    proof = rf"(?m)^(?:-?0?|.*\d{{4}})[{mark or '.'}]|[{mark or '.'}](?!\d{{3}}\b)"
    proofs = len(re.findall(proof, first))
    if mark and proofs <= FEW_CELLS and (len(cells) <= 200 or first.count(mark) > proofs):
        return None
    marked = np.zeros(len(cells), bool)
    values = None if pc.any(gaps).as_py() else _cast(cells.text, mark)
    if values is None:
        marked = mask(pc.is_in(cells.text, _USUAL_GAPS))
        values = _cast(pc.if_else(marked, None, cells.text), mark) if marked.any() else None
    if values is None:
        return None
    shows = {"decimal": mark} if mark else {}
    return TypedColumn("number", narrowed(values), marked=written(cells, marked), shows=shows)


def as_numbers(cells: Cells, habits: Habits) -> TypedColumn:
    distinct, places = levels(cells.text)
    counts = np.bincount(places, minlength=len(distinct) + 1)[:-1]
    parsed = parse_numbers(distinct)
    points = counts[~np.isnan(parsed.point) & np.isnan(parsed.comma)].sum()
    commas = counts[~np.isnan(parsed.comma) & np.isnan(parsed.point)].sum()
    either = (parsed.point < parsed.comma) | (parsed.point > parsed.comma)
    shown = "." if points > commas else "," if commas > points else None
    # A 12.5 or two among cells like 1,234 may be slips of the hand. A 1,234.5 is none.
    few = max(points, commas) <= min(FEW_CELLS, counts[either].sum())
    undecided = either.any() and (not shown or (few and not matches(distinct, _BOTH_MARKS).any()))
    mark = shown if shown and not (undecided and habits.decimal) else habits.decimal or "."
    chosen, other = (parsed.point, parsed.comma) if mark == "." else (parsed.comma, parsed.point)
    # A 3,5 typed among 2.5 and 4.5 has only one meaning.
    by_level = np.where(np.isnan(chosen), other, chosen)
    values = np.append(by_level, np.nan)[places]
    if cells.numbers is not None:
        values = np.where(np.isnan(cells.numbers), values, cells.numbers)
    unit, odd = _unit(parsed.unit, places, values, cells)
    values[odd | np.isinf(values)] = np.nan
    marked = np.append(no_number(distinct), False)[places]
    says_more = parsed.flagged | matches(distinct, r"^'?0\d+$")
    if not points and not commas:  # one long ID among whole numbers, which a float rounds
        says_more |= matches(distinct, rf"^\d{{{LONGEST_NUMBER + 1},}}$")
    return TypedColumn(
        "number",
        narrowed(values),
        marked=written(cells, marked),
        unreadable=written(cells, np.isnan(values) & ~marked),
        respelled=written(cells, np.append(says_more, False)[places] & ~np.isnan(values)),
        shows={"decimal": shown} if shown else {},
        needs={"decimal": distinct[int(either.argmax())].as_py()} if undecided else {},
        unit=unit,
    )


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


def _unit(units: Texts, places: Ints, values: Floats, cells: Cells) -> tuple[str, Flags]:
    """The column's unit, and the cells in another: 500 g is no number among kilograms."""
    distinct, unit_of_level = levels(units)
    names = distinct.to_pylist()
    if not any(names):
        return "", np.zeros(len(values), bool)
    names += [] if "" in names else [""]
    bare = names.index("")
    unit = np.where(np.isnan(values), -1, np.append(unit_of_level, bare)[places])
    # A bare number is in the column's unit, but among percentages 50 could be 50% or 5,000%.
    shown_so = cells.formats is not None and anywhere(cells.formats, "%")
    fits_any = (unit == bare) & ((np.abs(values) <= 1) | ("%" not in names) | shown_so)
    voting = (unit >= 0) & ~fits_any
    commonest = int(np.bincount(unit[voting], minlength=1).argmax())
    return names[commonest], voting & (unit != commonest)


_AMOUNT = (
    rf"[-(]?(?:(?:{CURRENCIES})\.? ?)?[-(]?\d(?:[\d.,' \x{{A0}}]*\d)?\)?(?: ?(?:{CURRENCIES}))?"
)


def marked_with(mark: str) -> str:
    return rf"^({_AMOUNT})\p{{Zs}}*\(?(?i:{mark})\)?\.?$"


def negative_mark(text: Texts) -> Notation | None:
    """Which mark means below zero; None if the amounts have no marks."""
    if not anywhere(text, "(?i)[cd]r"):
        return None
    credits, debits = (text.filter(matches(text, marked_with(mark))) for mark in ("cr", "dr"))
    # 1234CR may be an ID, and in India 5.2 Cr is crores.
    apart = r"[^\d]\d*CR|[^\d]\d*(?i:dr)"
    if not matches(debits, apart).any() and not matches(credits, apart).any():
        return None
    unmarked = matches(text, rf"^{_AMOUNT}$").any()
    if not (len(credits) and len(debits)):
        # One mark alone may count doors or credits. An account has cents, and is not all CR.
        cents = matches(credits if len(credits) else debits, r"[.,]\d\d\D").any()
        if not cents or (len(credits) and not unmarked):
            return None
    # Beside unmarked amounts, the one mark in use is the exception, as on an overdrawn account.
    overdrawn = unmarked and not len(credits)
    return "dr_negative" if overdrawn or matches(debits, "^[-(]").any() else "cr_negative"


def as_signed(cells: Cells, notation: Notation, habits: Habits) -> TypedColumn:
    """An amount with a sign of its own keeps it."""
    bare = pc.replace_substring_regex(cells.text, marked_with("[cd]r"), r"\1")
    below = matches(cells.text, marked_with(notation[:2])) & ~matches(bare, "[-(]")
    signed = pc.if_else(below, pc.utf8_replace_slice(bare, 0, 0, "-"), bare)
    column = as_numbers(Cells(signed, cells.numbers), habits)
    lost = np.zeros(len(cells), bool)
    lost[column.unreadable.index] = True
    says_more = matches(cells.text, marked_with("[cd]r")) & ~lost
    says_more[column.respelled.index] = True
    return replace(
        column,
        unreadable=written(cells, lost),
        respelled=written(cells, says_more),
        notation=notation,
    )
