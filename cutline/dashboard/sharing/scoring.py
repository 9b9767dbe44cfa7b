"""Placing new rows without Cutline: SQL, a workbook of formulas, and the typing tool."""

from functools import partial
from typing import Any

import streamlit as st

from clustering_core import exporting, figures
from clustering_core.explaining import percent
from clustering_core.exporting import DIALECTS, TypingTool, basis, typing_tool
from clustering_core.problems import Problem
from clustering_core.run import Run
from clustering_core.wording import count
from cutline.dashboard import charts, controls, names, saved, state, text, transfer
from cutline.document import Sharing, View


def show(run: Run, stem: str) -> None:
    try:
        based = basis(run)
    except Problem as problem:
        text.line(problem.message, quiet=True)
        saved.model_button(run, stem)
        return
    text.line("The SQL places new rows in your database, and the model on the New rows page.")
    with st.container(horizontal=True):
        _sql(run, f"{stem}, scoring")
        saved.model_button(run, stem)
    if based.code != "model_formula":
        text.line(f"SQL and sheet: {based.message}", quiet=True)
    with st.expander("Database, Excel and typing tool", type="compact"), st.container(gap="xsmall"):
        controls.field(
            st.selectbox,
            "Database",
            Sharing,
            "dialect",
            options=DIALECTS,
        )
        _sheet(run, f"{stem}, scoring")
        controls.field(st.checkbox, "Find the fewest questions or columns", View, "typing_tool")


def _sql(run: Run, stem: str, questions: int | None = None) -> None:
    _download(run, "SQL", stem, ".sql", questions, dialect=state.document().sharing.dialect)


def _sheet(run: Run, stem: str, questions: int | None = None) -> None:
    _download(run, "sheet", stem, ".xlsx", questions, formulas=True)


def _download(
    run: Run, noun: str, stem: str, suffix: str, questions: int | None, **options: Any
) -> None:
    what = "scoring" if questions is None else "typing"
    transfer.download_button(
        f"Download {what} {noun}",
        partial(exporting.export_bytes, run, suffix, names.of(run), questions=questions, **options),
        stem + suffix,
        key=f"{what}-{suffix[1:]}",
    )


def typing(run: Run, stem: str) -> None:
    """A card of its own, once it is asked for."""
    if not state.part(View).typing_tool:
        return
    with st.card("Typing tool"):
        try:
            tool = typing_tool(run)
        except Problem as problem:
            text.problem(problem, key="typing")
            return
        choice, chart = st.columns([2, 3])
        with choice:
            lengths = list(range(1, len(tool.columns) + 1))
            length = controls.field(
                st.selectbox,
                "Questions or columns",
                Sharing,
                "questions",
                tool.proposed,
                options=lengths,
                format_func=lambda n: f"{n}: {percent(tool.accuracy[n - 1])} placed correctly",
            )
            with st.container(horizontal=True):
                for button in (_sql, _sheet):
                    button(run, f"{stem}, typing tool of {length}", length)
            text.line(basis(run, length).message, quiet=True)
            for number, each in enumerate(tool.columns[:length], 1):
                text.line(f"{number}. {run.table.codebook.named(each.column.name)}", quiet=True)
        with chart:
            _chart(run, tool, length)


def _chart(run: Run, tool: TypingTool, length: int) -> None:
    legend = figures.Legend.of(run, names.of(run))
    drawn = figures.accuracy_curves(tool.accuracy, tool.by_cluster, legend, length)
    label = f"Accuracy against the number of questions, with {count(length, 'question')} marked"
    charts.plot(drawn, key="typing-accuracy", height=300, label=label)
