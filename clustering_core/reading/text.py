"""Reading a column as text, as codes, or as yes and no."""

import re
import unicodedata

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from clustering_core.arrays import Ints
from clustering_core.reading.cells import (
    Cells,
    Habits,
    Mask,
    Texts,
    TypedColumn,
    levels,
    mask,
    matches,
    strings,
    written,
)
from clustering_core.reading.vocabulary import YES_NO, no_number, no_value

_PLACES = re.compile(r"region|country|continent|market|territory|geo|area|zone|iso", re.IGNORECASE)


def as_text(cells: Cells, name: str, habits: Habits) -> TypedColumn:
    distinct, places = levels(cells.as_text())
    counts = np.bincount(places, minlength=len(distinct) + 1)[:-1]
    gaps = no_value(distinct)
    if pc.index(distinct, "+").as_py() >= 0:
        gaps &= ~mask(pc.equal(distinct, "-"))
    if habits.writes_na and not _can_hold_na(name, distinct):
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

    def among(words: set[str]) -> Mask:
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
    return bool(_PLACES.search(name)) or matches(others, "^[A-Z]{2,5}$").sum() > len(others) * 0.6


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
