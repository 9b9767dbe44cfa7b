"""The controls that choose an algorithm and its settings."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from clustering_core.algorithms import ALGORITHMS
from clustering_core.run import Run
from cutline.dashboard import controls, places, state, text
from cutline.dashboard.compare import solutions


def controls_for(run: Run | None) -> DeltaGenerator:
    """Gives the place for the slider. Without a result they are still drawn, to get one."""
    algorithm = state.work().algorithm
    controls.method(algorithm, list(ALGORITHMS), key="algorithm")
    text.line(algorithm.summary, quiet=True)
    with st.container(gap="xsmall"):
        used = run.clustering.used[algorithm.tuned] if run else None
        controls.setting(algorithm, algorithm.tuned, state.change, shown=used)
        slider = st.container(key="cl-slider", gap=None)
        if run:
            slider.space(1)  # an empty container would keep no room
            solutions.link()
    # A tree's height is set on the Dendrogram page, where it can be seen.
    controls.settings(algorithm, state.change, without=(algorithm.tuned, "height"))
    with st.expander("Advanced", type="compact"):
        if state.work().preparation.clustered_location:
            places.unit()
        controls.settings(algorithm, state.change, advanced=True)
    return slider
