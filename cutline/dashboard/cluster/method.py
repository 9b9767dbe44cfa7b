"""The controls that choose an algorithm and its settings."""

import streamlit as st

from clustering_core.algorithms import ALGORITHMS
from clustering_core.choosing import Sweep
from clustering_core.run import Run
from cutline.dashboard import controls, state, text
from cutline.dashboard.cluster import tuning


def controls_for(run: Run | None, swept: Sweep | None) -> None:
    """Without a result the controls are still drawn, since changing them may give one."""
    algorithm = state.work().algorithm
    controls.method(algorithm, list(ALGORITHMS), key="algorithm")
    text.line(algorithm.summary, quiet=True)
    with st.container(gap="xsmall"):
        used = run.clustering.used[algorithm.tuned] if run else None
        controls.setting(algorithm, algorithm.tuned, state.change, shown=used)
        if run and swept:
            tuning.dial(run, swept)
    # A tree's height is set on the Dendrogram page, where it can be seen.
    controls.settings(algorithm, state.change, without=(algorithm.tuned, "height"))
    with st.expander("Advanced", type="compact"):
        controls.settings(algorithm, state.change, advanced=True)
