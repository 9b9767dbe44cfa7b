"""The table as it was read, its columns' types, and the file as it is."""

from contextlib import suppress
from typing import Any

import pandas as pd
import streamlit as st

from clustering_core.problems import Problem
from clustering_core.reading import KINDS, Kind, Table, describe_columns, peek
from clustering_core.wording import count
from cutline.dashboard import state, text

HEIGHT = 307
ROW_HEIGHT = 30
MOST_ROWS = 1_000
MOST_CELLS = 50_000


def figures(table: Table) -> None:
    rows, columns = table.frame.shape
    empty = int(describe_columns(table)["Empty"].sum())
    share = f" ({empty / table.frame.size:.1%})" if empty >= table.frame.size / 2000 else ""
    for label, value in (
        ("Rows", f"{rows:,}"),
        ("Columns", f"{columns:,}"),
        ("Empty cells", f"{empty:,}{share}"),
    ):
        st.metric(label, value, width="content")


def rows(table: Table) -> None:
    shown = table.frame.head(min(MOST_ROWS, MOST_CELLS // len(table.kinds)))
    numbers = range(1, len(shown) + 1) if table.row_numbers is None else table.row_numbers
    shown = shown.set_axis(pd.Index(numbers[: len(shown)]))
    formats: dict[str, Any] = {}
    for name, kind in table.kinds.items():
        if kind == "date" and (shown[name].dropna().dt.normalize() == shown[name].dropna()).all():
            formats[name] = st.column_config.DateColumn(format="YYYY-MM-DD")
        elif kind == "yes_no":
            # An unticked box would look the same for no and for empty.
            shown[name] = shown[name].map({True: "Yes", False: "No"})
        elif table.units.get(name) == "%":
            formats[name] = st.column_config.NumberColumn(format="percent")
    _grid(shown, "The table as read", column_config=formats, hide_index=False)
    if len(shown) < len(table.frame):
        text.line(f"The first {len(shown):,} rows are shown; all are used.", quiet=True)


def columns(upload: state.Upload, table: Table) -> None:
    facts = describe_columns(table)
    chosen = facts["Column"].isin(list(upload.reading.types))
    facts = facts.assign(Type=facts["Type"].mask(chosen, facts["Type"] + " (your choice)"))
    picked = _grid(
        facts,
        "Each column's type and empty cells",
        hide_index=True,
        key=f"data-columns-{table.key}",
        on_select="rerun",
        selection_mode="multi-row",
    )
    names = facts["Column"].iloc[picked.selection.rows].tolist()
    kinds: dict[Kind | None, str] = {**dict(KINDS.items()), None: "Guess"}
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        ticked = f"Read {count(len(names), 'column')} as" if names else ""
        text.line(ticked or "Tick columns to change their type; hold Shift for a range.")
        for kind, label in kinds.items():
            st.button(
                label,
                key=f"data-type-{kind}",
                on_click=state.change,
                args=(upload.reading.with_types(names, kind),),
                disabled=not names,
                size="small",
            )


def original(upload: state.Upload) -> None:
    """For finding the row numbers that the controls ask for."""
    with suppress(Problem):  # the page has said why the file can't be opened
        cells = peek(upload.source, upload.reading)
        if cells.empty:
            return
        _grid(cells, "The file as it is", hide_index=False)
        text.line("Rows are numbered as in the file. Of a long file, both ends show.", quiet=True)


def _grid(frame: pd.DataFrame, alt: str, **options: Any) -> Any:
    height = min(HEIGHT, ROW_HEIGHT * len(frame) + 37)
    return st.dataframe(
        frame, height=height, row_height=ROW_HEIGHT, placeholder="", alt=alt, **options
    )
