"""Each guess about the file, as a control that overrides it."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import streamlit as st

from clustering_core.problems import Problem
from clustering_core.reading import (
    DATE_ORDERS,
    DECIMALS,
    ENCODINGS,
    SEPARATORS,
    Reading,
    describe,
    file_format,
    sheet_names,
)
from clustering_core.shaping import source_of
from cutline.dashboard import controls, state, text
from cutline.server.workspace import Upload


def show(upload: Upload) -> None:
    """Also for a file that couldn't be read: these are the way to mend that."""
    form, guess = file_format(upload.source), partial(choice, upload=upload, on_change=_override)
    if form == "workbook":
        try:
            guess("sheet", {name: name for name in sheet_names(upload.source)})
        except Problem:
            text.line("No setting helps with a workbook that can't be opened.", quiet=True)
            return
    if form == "text":
        guess("encoding", ENCODINGS)
        guess("separator", SEPARATORS)
    if form in ("workbook", "text"):
        _rows(upload, "header_rows")
        for place, name in zip(st.columns(2, gap="xsmall"), ("first_row", "last_row"), strict=True):
            with place:
                _rows(upload, name)
    else:
        text.line("A file of this kind says where its table is.", quiet=True)
    marks: dict[str, Mapping[Any, str]] = {"decimal": DECIMALS, "date_order": DATE_ORDERS}
    idle = [name for name in marks if upload.table and not getattr(upload.table.in_effect, name)]
    for name in marks:
        if name not in idle:
            guess(name, marks[name])
    if idle:
        with st.expander("Advanced", type="compact"):
            for name in idle:
                guess(name, marks[name])
    if upload.reading != Reading():
        undo = partial(state.change, Reading())
        controls.button("Go back to the guesses", undo, key="guesses", icon=":material/undo:")


def _override(name: str, value: object) -> None:
    if shown := state.upload():
        state.change(shown.reading.with_setting(name, value))


def choice(
    name: str, choices: Mapping[Any, str], upload: Upload, on_change: Callable[[str, Any], object]
) -> None:
    """One guess, as it took effect in the table, or as it was chosen if there is none."""
    value = getattr(upload.table.in_effect if upload.table else upload.reading, name)
    _control(
        partial(st.selectbox, index=None),
        upload,
        name,
        value if value in choices else None,
        on_change,
        options=choices,
        placeholder="Not needed" if upload.table else "Guess",
    )


def _rows(upload: Upload, name: str) -> None:
    chosen = getattr(upload.reading, name)
    if upload.table:
        shown = dict(describe(source_of(upload.table)))[str(Reading.model_fields[name].title)]
    elif isinstance(chosen, tuple):
        shown = ", ".join(map(str, chosen)) or "none"
    else:
        shown = str(chosen or "")
    _control(st.text_input, upload, name, shown, _override, placeholder="Guess")


def _control(
    widget: Callable[..., Any],
    upload: Upload,
    name: str,
    value: object,
    on_change: Callable[[str, Any], object],
    **options: Any,
) -> None:
    """An emptied control goes back to the guess."""
    field = Reading.model_fields[name]
    controls.bound(
        widget,
        f"{field.title}{'' if getattr(upload.reading, name) is None else ' (yours)'}",
        key=f"reading-{name}",
        value=value,
        on_change=lambda new: on_change(name, new or None),
        about=upload.source.key,
        help=field.description,
        **options,
    )
