"""A result in small, for showing several side by side."""

from collections.abc import Sequence

import plotly.graph_objects as go
import streamlit as st

from clustering_core import figures
from clustering_core.run import Run
from clustering_core.wording import count
from cutline.dashboard import charts, tables

MOST_SIZES = 7


def picture(run: Run, figure: go.Figure, slots: Sequence[int], *, key: str, height: int) -> None:
    """Its scatter plot, over its clusters' sizes."""
    label = f"Scatter plot of {count(run.clustering.k, 'cluster')}"
    charts.plot(figure, key=key, height=height, label=label)
    sizes(run, slots)


def sizes(run: Run, slots: Sequence[int]) -> None:
    clustering, weighted = run.clustering, run.weights is not None
    tags = [
        tables.cluster_tag(f"{size:,}" + f" · {share:.0%}" * weighted, figures.colour(slot))
        for size, share, slot in zip(clustering.sizes[:MOST_SIZES], run.shares, slots, strict=False)
    ]
    if clustering.k > MOST_SIZES:
        tags.append(f"and {clustering.k - MOST_SIZES:,} more")
    if clustering.noise:
        tags.append(tables.cluster_tag(f"{clustering.noise:,} noise", figures.NOISE_COLOUR))
    if left_out := len(run.features.left_out):
        tags.append(f"{left_out:,} left out")
    tags.insert(0, f"<b>{count(clustering.k, 'cluster')}</b>")
    spans = "".join(f"<span>{tag}</span>" for tag in tags)
    st.html(f'<p class="cl-line cl-sizes">{spans}</p>')
