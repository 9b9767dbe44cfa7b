"""Numbers as people type them."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clustering_core.arrays import Floats
from clustering_core.reading.cells import Mask, Texts, anywhere, levels, mask, matches
from clustering_core.reading.vocabulary import CURRENCIES, UNITS

_DIGITS = r"[.,]?\d(?:[\d.,' ]*\d)?[.,]?"
# What may stand around the digits, which are replaced by one 0.
_SHAPE = (
    rf"^'?(?P<before>[-+( ]*)(?:(?P<currency>{CURRENCIES}) ?)?(?P<between>[-+( ]*)"
    r"0(?P<exponent>[eE][-+]?\d{1,3})?"
    rf"(?P<scale> ?[kK]| ?bn| ?mn|[MB])??(?P<inner>[-)]?) ?(?P<unit>%|{CURRENCIES}|{UNITS})?"
    r"(?P<after> ?[-)]?)"
    # Statistics offices mark breaks, estimates and provisional figures with these letters.
    r"(?P<flag> [bcdefnprsuz]{1,3}| ?[*†‡]+| ?\([a-z]{1,2}\)| ?\[\w{1,4}\])?$"
)
# Digits with at most one mark, which can't be one between thousands.
_PLAIN = r"^-?(?:\d+(?:[.,](?:\d\d?|\d{4,}))?|(?:0|\d{4,})[.,]\d{3})$"
# What any such cell holds, the spelling, and what it stands for.
_RESPELLINGS = (
    (r"[spr]\.", r"(Rs|Rp|Fr|kr)\.", r"\1 "),
    # Excel's accounting format shows zero as a dash beside the currency.
    ("-", r"^([$€£¥]) *-$|^- *([$€£¥])$", r"\1\2 0"),
    # A price of 12.- has no cents; it isn't negative.
    ("[.,]-", r"(\d[.,])--?(\D*)$", r"\100\2"),
)
_SCALES = {"k": "e3", "K": "e3", "M": "e6", "mn": "e6", "B": "e9", "bn": "e9"}


@dataclass(frozen=True, eq=False)
class Numbers:
    """What each text is worth under either decimal mark; NaN where it is no number."""

    point: Floats
    comma: Floats
    unit: Texts  # "%", a currency, a unit or ""
    flagged: Mask

    @property
    def readable(self) -> Mask:
        return ~(np.isnan(self.point) & np.isnan(self.comma))


def parse_numbers(text: Texts) -> Numbers:
    """`text` has no empty cells."""
    # One word among a million plain numbers must not send them all through the patterns.
    plain = matches(text, _PLAIN)
    bare, typed = text.filter(plain), _as_people_type(text.filter(~plain))
    values = np.asarray(pc.replace_substring(bare, ",", ".").cast(pa.float64()))
    point, comma = np.empty((2, len(text)))
    for parsed, other_mark, rest in ((point, ",", typed.point), (comma, ".", typed.comma)):
        parsed[plain] = np.where(mask(pc.match_substring(bare, other_mark)), np.nan, values)
        parsed[~plain] = rest
    flagged = np.zeros(len(text), bool)
    flagged[~plain] = typed.flagged
    unit = typed.unit.take(pa.array(np.cumsum(~plain) - 1, mask=plain)).fill_null("")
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
    unit, scale = part("currency", "unit"), part("scale")
    percent = _among(unit, "%")
    # Scaling in the text keeps 7% exactly 0.07, which 7 * 0.01 is not.
    power = pa.array(_SCALES.values()).take(pc.index_in(scale, pa.array(_SCALES)))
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
    return Numbers(point, comma, unit.fill_null("").take(shape_of), flagged[shape_of])


def _value(digits: Texts, exponent: Texts, valid: Mask, mark: str, group: str) -> Floats:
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


def _among(text: Texts, *choices: str) -> Mask:
    return mask(pc.is_in(text, pa.array(choices)))
