"""Tune an algorithm against the scatter and elbow plots."""

import streamlit as st

from clustering_core.problems import Problem
from cutline.dashboard import method, scatter, scores, shell, state, tables, text, tuning

shell.enter()
state.work().features()  # without features, the shell says what is needed

settings, picture, elbow = st.columns([2, 5.2, 3.3], gap="medium")
try:
    run = state.run()
except Problem as problem:
    with settings:
        method.controls_for(None, None)
    with picture:
        text.problem(problem)
    st.stop()

swept = tuning.sweep_for(run)
with settings:
    method.controls_for(run, swept)
with picture:
    with st.container(horizontal=True, wrap=False):
        view = scatter.choose_axes(run)
        by_known = scatter.choose_colour(run)
    scatter.show(view, height=500, by_known=by_known)
with elbow:
    tuning.plot(view, swept, height=300)
    text.notices(run.clustering.notices, most=1)

with st.container():
    scatter.lassoed_rows(view)

st.subheader("Sizes and centres", anchor=False)
tables.centres(run)

st.subheader("Scores", anchor=False)
scores.internal(run)
if known := run.analysis.preparation.known_label:
    st.subheader("Against the known label", anchor=False)
    scores.against_known_label(run, known)

text.notices(run.table.notices + run.features.notices, key="earlier", most=0)
