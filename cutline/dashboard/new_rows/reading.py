"""The few questions that a new file can leave open."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

import streamlit as st

from clustering_core.assigning import Assignment
from clustering_core.problems import Problem
from clustering_core.reading import (
    DATE_ORDERS,
    DECIMALS,
    ENCODINGS,
    Reading,
    Source,
    Table,
    file_format,
    sheet_names,
)
from cutline.dashboard import state, text
from cutline.dashboard.data import reading_controls
from cutline.document import NewRows
from cutline.server.workspace import Upload

QUESTIONS = {"ambiguous_decimal": "decimal", "ambiguous_date_order": "date_order"}


def choices(source: Source, table: Table | None) -> None:
    """Also for a file that couldn't be read: these are the way to mend that."""
    upload = Upload(source, state.document().new_rows.overrides, table)
    guess = partial(reading_controls.choice, upload=upload, on_change=_override)
    with st.popover("How it was read"):
        if (form := file_format(source)) == "workbook":
            with suppress(Problem):  # a workbook that can't be opened has said why already
                guess("sheet", {name: name for name in sheet_names(source)})
        elif form == "text":
            guess("encoding", ENCODINGS)
        guess("decimal", DECIMALS)
        guess("date_order", DATE_ORDERS)


def _override(name: str, value: object) -> None:
    state.edit(NewRows, overrides=state.document().new_rows.overrides.with_setting(name, value))


def notices(assigned: Assignment, field: str = "overrides") -> None:
    """A question's buttons answer it for the new rows, in this field of `NewRows`.

    Other remedies are left out: they would change how the open file is read.
    """

    def answer(habit: str, step: Reading) -> None:
        chosen: Reading = getattr(state.document().new_rows, field)
        state.edit(NewRows, **{field: chosen.with_setting(habit, getattr(step, habit))})

    def taking(habit: str, step: Reading) -> Callable[[], None]:
        return partial(answer, habit, step)

    for notice in assigned.notices:
        if habit := QUESTIONS.get(notice.code):
            text.notices([notice], key=habit, taking=partial(taking, habit))
    others = [each.without_remedies() for each in assigned.notices if each.code not in QUESTIONS]
    text.notices(others, most=2)
