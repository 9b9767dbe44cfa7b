"""Choose the columns to cluster on, and how they are prepared."""

from contextlib import suppress

import streamlit as st

from clustering_core.preparing import Features
from clustering_core.problems import Problem
from cutline.dashboard import controls, places, shell, state, text, verdict
from cutline.dashboard.features import column, columns, panels

shell.enter()
work = state.work()
listing, detail = st.columns([7, 5], gap="medium")

# The controls stay on screen even without features: they are the way to get some.
features: Features | None = None
with detail:
    message, judgement = st.container(), verdict.place()
try:
    features = work.features()
except Problem as problem:
    with message:
        text.problem(problem)

with listing:
    found = columns.toolbar()
    blocks = columns.blocks_in_use()
    with st.container():
        places.question()
        columns.size_or_shape(blocks)

focused = None
with detail.container(key="features-detail"):
    panel = ["Scaling", "Column", "Empty and extreme", "Correlation", *["Curves"] * bool(blocks)]
    view = controls.views("features_view", panel, width="stretch")
    with st.container(border=True):
        if view == "Scaling":
            panels.scaling(features)
        elif view == "Column":
            focused = column.show(features, found)
        elif view == "Correlation":
            panels.correlation(features)
        elif view == "Curves":
            panels.curves(features, blocks)
        else:
            panels.gaps(features)
    if features:
        panels.notices(features)

with listing:
    columns.table(found, focused)
    if features:
        shell.link("cluster", "See the clusters")

with judgement, suppress(Problem):  # the Cluster page says why there is no result
    verdict.summary(work.run())
