"""Any Plotly figure, in the page's theme, keeping its zoom when it changes."""

import json

import plotly.graph_objects as go

from cutline.dashboard import bridge


def plot(figure: go.Figure, label: str, *, key: str = "", height: int = 0) -> None:
    """`label` describes the chart to a screen reader. Users' text needs `figures.literal`."""
    data = {"figure": as_data(figure), "height": height or figure.layout.height, "label": label}
    bridge.mount("plot", data, key=key or label)


def as_data(figure: go.Figure) -> object:
    figure.layout.template = None  # the browser applies the page's theme
    return json.loads(figure.to_json())
