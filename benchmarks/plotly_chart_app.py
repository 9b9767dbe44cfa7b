"""The peer for repainting: `st.plotly_chart` with the same points, and nothing else to do."""

import numpy as np
import plotly.graph_objects as go
import streamlit as st

import clustering_core as cc
from benchmarks.inputs import groups
from clustering_core import figures


@st.cache_resource
def points_and_labels() -> tuple[np.ndarray, np.ndarray, dict[int, np.ndarray]]:
    runs = {k: cc.cluster(groups(10_000), k=k) for k in range(1, 11)}
    x, y = (figures.axis(runs[1].features, component).values for component in (1, 2))
    return x, y, {k: run.clustering.labels for k, run in runs.items()}


x, y, labelings = points_and_labels()
k = st.number_input("Clusters (k)", 1, 10, 3)
traces = [
    go.Scattergl(x=x[labelings[k] == c], y=y[labelings[k] == c], mode="markers", marker_size=4.5)
    for c in range(1, k + 1)
]
st.plotly_chart(go.Figure(traces), width=620, height=460, key="scatter")
