"""A typing tool's accuracy against its length."""

from clustering_core.arrays import Floats
from clustering_core.figures.colours import MOST_DRAWN, NOISE_COLOUR, Legend
from clustering_core.figures.drawing import Figure, figure, trace


def accuracy_curves(overall: Floats, by_cluster: Floats, legend: Legend, chosen: int) -> Figure:
    """`by_cluster` is (lengths, k). Lengths count from 1."""
    lengths = list(range(1, len(overall) + 1))
    lines = [("All rows", overall, NOISE_COLOUR, 4.0)]
    for cluster, own in enumerate(by_cluster.T[:MOST_DRAWN], 1):
        lines.append((legend.label(cluster, 30), own, legend.code(cluster), 1.5))
    traces = [
        trace(
            "scatter",
            x=lengths,
            y=shares.tolist(),
            name=name,
            mode="lines+markers",
            line={"color": colour, "width": width},
        )
        for name, shares, colour, width in lines
    ]
    mark = {"x0": chosen, "x1": chosen, "y0": 0, "y1": 1, "yref": "paper", "layer": "below"}
    layout = {
        "xaxis": {
            "title": {"text": "Questions or columns"},
            "dtick": 1 + len(lengths) // 16,
            "showgrid": False,
        },
        "yaxis": {"title": {"text": "Placed correctly"}, "tickformat": ".0%", "range": [0, 1.04]},
        "shapes": [{"type": "line", "line": {"color": NOISE_COLOUR, "dash": "dot"}, **mark}],
        "hovermode": "x unified",
        "showlegend": True,
    }
    return figure(traces, layout)
