"""Any Plotly figure, in the page's theme, keeping its zoom when it changes."""

import json
from html import escape

import plotly.graph_objects as go

from cutline.dashboard import bridge


def plot(figure: go.Figure, *, key: str, height: int = 320, label: str = "Chart") -> None:
    """`label` describes the chart to a screen reader. Pass users' text through `literal`."""
    bridge.mount("plot", {"figure": as_data(figure), "height": height, "label": label}, key=key)


def literal(words: object, longest: int | None = None) -> str:
    """Users' text as a Plotly title, tick or hover value, where tags would otherwise work."""
    text = str(words)
    if longest and len(text) > longest:
        text = text[: longest - 1] + "…"
    return escape(text, quote=False).replace("%{", "%&#123;")


def as_data(figure: go.Figure) -> object:
    figure.layout.template = None  # the browser applies the page's theme
    return json.loads(figure.to_json())
