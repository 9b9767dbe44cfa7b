"""The table as it was read, its columns' types, and the file as it is."""

from contextlib import suppress
from functools import partial

import pandas as pd
import streamlit as st

from clustering_core.problems import Problem
from clustering_core.reading import KINDS, Kind, Table, describe_columns, file_format, peek
from clustering_core.shaping import source_of
from clustering_core.wording import count
from cutline.dashboard import controls, state, tables, text
from cutline.server.workspace import Upload

MOST_ROWS = 1_000
MOST_CELLS = 50_000


def figures(table: Table) -> None:
    rows, columns = table.frame.shape
    empty = int(describe_columns(table)["Empty"].sum())
    share = f" ({empty / table.frame.size:.1%})" if empty >= table.frame.size / 2000 else ""
    counts = count(rows, "row"), count(columns, "column"), count(empty, "empty cell") + share
    text.line(", ".join(counts), strong=True)


def show(upload: Upload) -> None:
    table = upload.table
    if upload.problem:
        text.problem(upload.problem)
    if table is None:
        _original(upload)
        return
    text.notices([notice for notice in table.notices if notice.level == "warning"], key="doubts")
    has_cells = file_format(upload.source) in ("workbook", "text")
    as_read = source_of(table)
    views = ["Table", *["As read"] * (as_read is not table), "Column types"]
    view = controls.views("data_view", [*views, *["Original file"] * has_cells])
    if view in ("Table", "As read"):
        _rows(table if view == "Table" else as_read)
    elif view == "Column types":
        _columns(upload, as_read)
    else:
        _original(upload)
    done = [notice for notice in table.notices if notice.level == "info"]
    text.notices(done, key="done", most=len(done))


def _rows(table: Table) -> None:
    most = min(MOST_ROWS, max(MOST_CELLS // len(table.kinds), 2))
    shown = table.frame.head(most + 1)
    numbers = range(1, len(shown) + 1) if table.row_numbers is None else table.row_numbers
    shown = shown.set_axis(pd.Index(numbers[: len(shown)]))
    tables.rows(shown, table, "The table as read", most, hide_index=False)


def _columns(upload: Upload, table: Table) -> None:
    facts = describe_columns(table)
    if table.codebook:
        facts = facts.copy()
        facts.insert(1, "Question", facts["Column"].map(table.codebook.title))
    chosen = facts["Column"].isin(list(upload.reading.types))
    facts = facts.assign(Type=facts["Type"].mask(chosen, facts["Type"] + " (your choice)"))
    key = f"data-columns-{table.key}"
    picked = tables.grid(
        facts,
        "Each column's type and empty cells",
        hide_index=True,
        key=key,
        on_select="rerun",
        selection_mode="multi-row",
    )
    names = facts["Column"].iloc[picked.selection.rows].tolist()

    def read_as(kind: Kind | None) -> None:
        if (now := state.widget_value(key)) and (shown := state.upload()):
            ticked = facts["Column"].iloc[now["selection"]["rows"]].tolist()
            state.change(shown.reading.with_types(ticked, kind))

    kinds: dict[Kind | None, str] = {**dict(KINDS.items()), None: "Guess"}
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        ticked = f"Read {count(len(names), 'column')} as" if names else ""
        text.line(ticked or "Tick columns to change their type; hold Shift for a range.")
        for kind, label in kinds.items():
            controls.button(
                label,
                partial(read_as, kind),
                key=f"data-type-{kind}",
                disabled=not names,
                size="small",
            )


def _original(upload: Upload) -> None:
    """For finding the row numbers that the controls ask for."""
    with suppress(Problem):  # the page has said why the file can't be opened
        cells = peek(upload.source, upload.reading)
        if cells.empty:
            return
        tables.grid(cells, "The file as it is", hide_index=False)
        text.line("Rows are numbered as in the file. Of a long file, both ends show.", quiet=True)
