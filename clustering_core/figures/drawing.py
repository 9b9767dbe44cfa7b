"""Plotly figures from plain values, and users' text inside them."""

from collections.abc import Sequence
from html import escape
from textwrap import wrap
from typing import TYPE_CHECKING, Any, TypeAlias

from clustering_core.shortening import labels
from clustering_core.wording import shortened

if TYPE_CHECKING:
    import plotly.graph_objects as go

Figure: TypeAlias = "go.Figure"
Trace = dict[str, Any]


def trace(kind: str, **style: Any) -> Trace:
    return {"type": kind, **style}


def figure(traces: Sequence[Trace], layout: dict[str, Any]) -> Figure:
    """Plotly loads only here, since tables and models need the colours but draw nothing."""
    import plotly.graph_objects as go

    return go.Figure(traces, layout)


def literal(words: object, longest: int | None = None) -> str:
    """Users' text as a Plotly title, tick or hover value, where tags would otherwise work."""
    text = shortened(str(words), longest) if longest else str(words)
    return escape(text, quote=False).replace("%{", "%&#123;")


def wrapped(words: str) -> str:
    """A long name in full, for hover text."""
    return "<br>".join(map(literal, wrap(words, 70, max_lines=5, placeholder="…")))


def column_ticks(names: Sequence[str], longest: int) -> list[str]:
    """Column names for an axis. Long ones keep the words that tell them apart."""
    return [literal(label) for label in labels(names, longest)]


def named_axis(ticks: Sequence[str], every: int = 1) -> dict[str, Any]:
    """Ticks at positions 0, 1, 2..., since shortened names can coincide."""
    places = list(range(0, len(ticks), every))
    return {
        "tickvals": places,
        "ticktext": [ticks[place] for place in places],
        "showgrid": False,
        "ticks": "",
        "ticklabelstandoff": 4,
        "ticklabeloverflow": "allow",  # or a slanted last name would be hidden
    }
