"""Placing new rows without Cutline: SQL, a workbook of formulas, and the typing tool."""

from functools import partial

import streamlit as st

from clustering_core import exporting, figures
from clustering_core.explaining import percent
from clustering_core.exporting import DIALECTS, TypingTool, basis, typing_tool
from clustering_core.problems import Problem
from clustering_core.run import Run
from clustering_core.wording import count
from cutline.dashboard import charts, controls, names, state, text, transfer
from cutline.document import Sharing, View


def show(run: Run, stem: str) -> None:
    try:
        based = basis(run)
    except Problem as problem:
        text.line(problem.message, quiet=True)
        return
    text.line("Place new rows in your database, or by pasting them into Excel.")
    _buttons(run, f"{stem}, scoring")
    if based.code != "model_formula":
        text.line(based.message, quiet=True)
    with st.expander("Database and typing tool", type="compact"):
        controls.field(
            st.selectbox,
            "Database",
            Sharing,
            "dialect",
            options=list(DIALECTS),
            format_func=DIALECTS.get,
        )
        controls.field(st.checkbox, "Find the fewest questions or columns", View, "typing_tool")


def _buttons(run: Run, stem: str, questions: int | None = None) -> None:
    dialect = state.document().sharing.dialect
    build = partial(exporting.export_bytes, run, names=names.of(run), questions=questions)
    what = "scoring" if questions is None else "typing"
    with st.container(horizontal=True):
        transfer.download_button(
            f"Download {what} SQL",
            partial(build, ".sql", dialect=dialect),
            f"{stem}.sql",
            key=f"{what}-sql",
        )
        transfer.download_button(
            f"Download {what} sheet",
            partial(build, ".xlsx", formulas=True),
            f"{stem}.xlsx",
            key=f"{what}-xlsx",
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
            _buttons(run, f"{stem}, typing tool of {length}", length)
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
