"""Pinned results side by side."""

import streamlit as st

from cutline.dashboard import controls, scatter, shell, state, text
from cutline.dashboard.compare import flows, side_by_side, solutions
from cutline.dashboard.compare.results import compared

shell.enter()
with st.container():
    results = compared(with_current=state.view().compare_view == solutions.VIEW)

toolbar = st.container(horizontal=True, vertical_alignment="bottom", wrap=False)
with toolbar:
    view = controls.views("compare_view", ["Side by side", "Who moved", solutions.VIEW])

if view == "Side by side":
    with toolbar:
        axes = scatter.choose_axes(results[0].run)
        controls.known_label()
    side_by_side.show(results, axes)
elif view == solutions.VIEW:
    with toolbar:
        result = flows.choose("Result", results, -1) if len(results) > 1 else results[0]
    solutions.show(result)
elif len(results) > 1:
    with toolbar:
        first, second = flows.choose("From", results, 0), flows.choose("To", results, -1)
    flows.moves(first, second)
else:
    text.line("Pin a result, then try another method or setting to see which rows move.")
    shell.link("cluster", "Go to Cluster")
