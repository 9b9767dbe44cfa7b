"""The few questions that a new file can leave open."""

from contextlib import suppress
from functools import partial

import streamlit as st

from clustering_core.assigning import Assignment
from clustering_core.problems import Notice, Problem
from clustering_core.reading import (
    DATE_ORDERS,
    DECIMALS,
    ENCODINGS,
    Source,
    Table,
    file_format,
    sheet_names,
)
from cutline.dashboard import state
from cutline.dashboard.data import reading_controls
from cutline.document import NewRows
from cutline.server.workspace import Upload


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


def notices(assigned: Assignment) -> list[Notice]:
    """Without their remedies, which would change how the open file is read."""
    hint = " Choose under “How it was read”."
    return [
        Notice(n.code, n.template + hint * n.code.startswith("ambiguous"), n.level, (), **n.fields)
        for n in assigned.notices
    ]
