"""Amounts marked CR or DR in place of a sign."""

from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from clustering_core.reading.cells import Cells, Texts, anywhere, matches
from clustering_core.reading.column import Column, Habits, written
from clustering_core.reading.number_columns import as_numbers
from clustering_core.reading.options import Notation
from clustering_core.reading.vocabulary import CURRENCIES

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


def as_signed(cells: Cells, notation: Notation, habits: Habits) -> Column:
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
