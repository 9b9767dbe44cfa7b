"""Reading a column as text, as codes, or as yes and no."""

import re
import unicodedata

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from clustering_core.arrays import Flags, Ints
from clustering_core.reading.cells import (
    Cells,
    Texts,
    TypedColumn,
    anywhere,
    levels,
    mask,
    matches,
    strings,
    written,
)
from clustering_core.reading.numbers import LONGEST_NUMBER
from clustering_core.reading.vocabulary import YES_NO, no_number, no_value

_PLACES = re.compile(
    r"(?i)regi[oó]n|région|country|[ck]ontinent|market|territory|geo|area|zone|iso"
    r"|\b(?:land|pa[yií]s)\b"
)
_CODE_NAME = re.compile(
    r"post ?(?:al)? ?code|zip ?code|postleitzahl|post(?:nr|i?numm?er)|индекс|郵便番号|邮编"
    r"|\b(?:zip|plz|cep|postal)\b|\b(?:cp|code|id|sku|well|seat|room)$"
    r"|^(?:code|c[oó]digo|codice|kod|код)\b"
)


def as_text(cells: Cells, name: str) -> TypedColumn:
    distinct, places = levels(cells.as_text())
    counts = np.bincount(places, minlength=len(distinct) + 1)[:-1]
    gaps = no_value(distinct)
    if pc.index(distinct, "+").as_py() >= 0:
        gaps &= ~mask(pc.equal(distinct, "-"))
    if pc.index(distinct, "NA").as_py() >= 0 and not _can_hold_na(name, distinct):
        gaps |= mask(pc.equal(distinct, "NA"))
    usual = _usual_spellings(distinct, counts)
    marked = np.append(gaps, False)[places]
    shown = pa.array(np.append(usual, 0)[places], mask=marked | ~cells.filled)
    respelled = np.append((usual != np.arange(len(usual))) & ~gaps, False)[places]
    categories = _composed(distinct)
    return TypedColumn(
        "text",
        strings(categories.take(shown)),
        categories=categories,
        marked=written(cells, marked),
        respelled=written(cells, respelled),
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


def has_lettered_codes(name: str, cells: Cells, numbers: TypedColumn) -> bool:
    """Whether what passes for numbers is codes, some with letters: EC2 5NT beside 13516, or 2E1."""
    named = _CODE_NAME.search(spaced(name))
    suspect = named or len(numbers.unreadable) or anywhere(cells.text, r"\dE\d")
    if not suspect or (numbers.values % 1 > 0).any() or anywhere(cells.text, r"[.,]\d"):
        return False
    text = pc.unique(cells.text).drop_null()
    lettered = text.filter(matches(text, r"^[A-Za-z\d][-A-Za-z\d ]{1,14}$") & matches(text, r"\d"))
    lettered = lettered.filter(matches(lettered, r"[A-Za-z]|^\d{2,5}[- ]\d{2,4}$"))
    if not len(lettered):
        return False
    if named:
        return not numbers.unit or len(lettered) < len(text) / 2
    # A program writes 2E+01, and nobody writes twenty as 2E1.
    if matches(lettered, r"^\d+E\d+$").any():
        return bool(matches(lettered, r"^\d+[A-DF-Z]\d+$|^\d+E1$|^\d\d+E\d+$").any())
    # Digits before letters may be an amount with its unit, and an O or an I a mistyped digit.
    lost = pa.array(numbers.unreadable.unique())
    shaped = matches(lost, r"^[-A-Z\d ]*[A-HJ-NP-Z][-A-Z ]*\d[-A-Z\d ]*$|^\d{5}-\d{4}$")
    return bool(shaped.sum() >= max(2, len(lost) / 2))


def spaced(name: str) -> str:
    """A column's name as words in lower case: "order date" for OrderDate."""
    return " ".join(re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()


def as_codes(cells: Cells) -> TypedColumn:
    text = cells.as_text()
    marked = no_value(text)
    if matches(text, r"^\d+$").sum() > cells.filled.sum() / 2:
        marked = no_number(text)
    return TypedColumn(
        "code", strings(pc.if_else(marked, None, text)), marked=written(cells, marked)
    )


def is_yes_no(text: Texts) -> bool:
    distinct = pc.unique(text).drop_null()
    if len(distinct) > 50:
        return False
    words = set(_answers(distinct.filter(~no_number(distinct))).to_pylist())
    # On its own, N may be north and F female.
    spelled_out = any(len(word) > 1 for word in words)
    return any(
        words <= yes | no and bool(spelled_out or (words & yes and words & no))
        for yes, no in YES_NO
    )


def as_yes_no(cells: Cells) -> TypedColumn:
    distinct, places = levels(cells.as_text())

    def among(words: set[str]) -> Flags:
        return np.append(mask(pc.is_in(_answers(distinct), pa.array(words))), False)[places]

    yes = among({"1", "x"}.union(*(yes for yes, _ in YES_NO)))
    answered = yes | among({"0"}.union(*(no for _, no in YES_NO)))
    marked = np.append(no_number(distinct), False)[places] & ~answered
    stored = np.append(matches(distinct, "^(?:TRUE|FALSE)$"), False)[places]
    return TypedColumn(
        "yes_no",
        pd.arrays.BooleanArray(yes, ~answered),
        marked=written(cells, marked),
        unreadable=written(cells, ~answered & ~marked),
        respelled=written(cells, answered & ~stored),
    )


def _answers(text: Texts) -> Texts:
    return pc.utf8_rtrim(pc.utf8_lower(_composed(text)), ".")


def _can_hold_na(name: str, distinct: Texts) -> bool:
    """NA is North America or Namibia among places, and a code among other short codes."""
    others = distinct.filter(pc.not_equal(distinct, "NA"))
    named = _PLACES.search(name)
    regions = matches(others, r"(?i)^(?:europ[ae]|asia|emea|apac|latam)\b").any()
    return bool(named or regions or matches(others, "^[A-Z]{2,5}$").sum() > len(others) * 0.6)


def _usual_spellings(distinct: Texts, counts: Ints) -> Ints:
    """For each text, the commonest that differs from it only in case, spacing or a full stop."""
    own = np.arange(len(distinct))
    # IDs such as a0B1 and a0b1 are different things.
    if len(distinct) > counts.sum() / 2 and matches(distinct, r"^\S*\d\S*$").sum() > len(own) / 2:
        return own
    folded = pc.utf8_lower(pc.utf8_normalize(distinct, "NFKD"))
    keys, groups = levels(pc.replace_substring_regex(folded, r"(\s)\s+|\.$", r"\1"))
    # Nor are names, which seldom repeat, categories.
    if len(keys) == len(distinct) or len(keys) > max(counts.sum() / 2, 20):
        return own
    # Equally common spellings go by the alphabet, so that the order of the rows doesn't matter.
    order = np.lexsort(
        (np.asarray(pc.rank(distinct)), mask(pc.utf8_is_upper(distinct)), -counts, groups)
    )
    usual: Ints = order[np.searchsorted(groups[order], groups)]
    return usual


def _composed(text: Texts) -> Texts:
    """With accents joined to their letters: macOS stores them apart."""
    if (
        pc.all(pc.string_is_ascii(text)).as_py()
        or not matches(text, r"[\x{300}-\x{36F}\x{1100}-\x{11FF}\x{3099}\x{309A}]").any()
    ):
        return text
    return pa.array([unicodedata.normalize("NFC", word) for word in text.to_pylist()], text.type)
