"""Users' text inside a Plotly figure."""

from collections.abc import Sequence
from html import escape
from typing import Any


def literal(words: object, longest: int | None = None) -> str:
    """Users' text as a Plotly title, tick or hover value, where tags would otherwise work."""
    text = str(words)
    if longest and len(text) > longest:
        text = text[: longest - 1] + "…"
    return escape(text, quote=False).replace("%{", "%&#123;")


def named_axis(ticks: Sequence[str], every: int = 1) -> dict[str, Any]:
    """Ticks at positions 0, 1, 2..., since shortened names can coincide."""
    places = list(range(0, len(ticks), every))
    return {
        "tickvals": places,
        "ticktext": [ticks[place] for place in places],
        "showgrid": False,
        "ticks": "",
        "ticklabelstandoff": 4,
    }
