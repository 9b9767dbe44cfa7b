"""The few questions that a new file can leave open."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import streamlit as st

from clustering_core.assigning import Assignment
from clustering_core.problems import Notice, Problem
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
from cutline.dashboard import controls
from cutline.dashboard.new_rows import inputs


def choices(source: Source, table: Table | None) -> None:
    """Also for a file that couldn't be read: these are the way to mend that."""
    with st.popover("How it was read"):
        if (form := file_format(source)) == "workbook":
            with suppress(Problem):  # a workbook that can't be opened has said why already
                _choice(source, table, "sheet", {name: name for name in sheet_names(source)})
        elif form == "text":
            _choice(source, table, "encoding", ENCODINGS)
        _choice(source, table, "decimal", DECIMALS)
        _choice(source, table, "date_order", DATE_ORDERS)


def notices(assigned: Assignment) -> list[Notice]:
    """Without their remedies, which would change how the open file is read."""
    hint = " Choose under “How it was read”."
    return [
        replace(n, message=n.message + hint * n.code.startswith("ambiguous"), remedies=())
        for n in assigned.notices
    ]


def _choice(source: Source, table: Table | None, name: str, labels: Mapping[Any, str]) -> None:
    chosen, field = inputs.overrides(source), Reading.model_fields[name]
    value = getattr(table.in_effect if table else chosen, name)
    controls.bound(
        st.selectbox,
        str(field.title),
        key=f"new-rows-{name}",
        value=value if value in labels else None,
        on_change=lambda new: inputs.override(source, chosen.changed(**{name: new})),
        options=list(labels),
        format_func=labels.get,
        index=None,
        placeholder="Not needed" if table else "Guess",
        help=field.description,
    )
