"""What several of the page's views need."""

from collections.abc import Sequence

import plotly.graph_objects as go
import streamlit as st

from clustering_core import explaining
from clustering_core.run import Run
from clustering_core.wording import quote
from cutline.dashboard import charts, controls, text
from cutline.dashboard.names import of_columns
from cutline.document import Charts


def plot(figure: go.Figure, label: str) -> None:
    charts.plot(figure, key=label, height=figure.layout.height, label=label)


def footnote(run: Run, most: int, *sentences: str) -> None:
    """How to read a view, and that it leaves out the smallest clusters if it does."""
    if run.clustering.k > most:
        sentences += (f"Shown: the largest {most} of {run.clustering.k:,} clusters.",)
    if (name := run.analysis.preparation.weights) is not None:
        sentences += (f"Weighted by {quote(name)}; counts are of real rows.",)
    if words := " ".join(filter(None, sentences)):
        text.line(words, quiet=True)


def how_to_read(lines: Sequence[explaining.Line]) -> str:
    words = "Figures are averages, or shares of rows."
    if any(line.variable.kind == "ordered" for line in lines):
        words += " Answers are averaged too, counting the lowest as 1, and the nearest is named."
    if not all(line.variable.clustered for line in lines):
        words += " Columns in italics were not clustered on."
    return words


def choose_amount(run: Run) -> str | None:
    """The cards, the summary, the report and the slides share one choice."""
    offered = list(explaining.amounts(run.features))
    if not offered:
        return None
    shown = of_columns(offered)
    chosen: str | None = controls.field(
        st.selectbox,
        "Amount",
        Charts,
        "amount",
        None,
        options=[None, *offered],
        format_func=lambda name: shown[name] if name else "Add up an amount…",
        placeholder="Add up an amount…",
        label_visibility="collapsed",
    )
    return chosen
