"""Tune an algorithm against the scatter and elbow plots."""

import streamlit as st

from clustering_core import figures, validating
from clustering_core.problems import Problem
from cutline.dashboard import edits, pins, scatter, shell, state, tables, text, verdict
from cutline.dashboard.cluster import medoids, method, scores, suggestions, tuning

shell.enter()
state.work().features()  # without features, the shell says what is needed

with st.container(gap="xxsmall"):
    judgement, edited = verdict.place(), st.container()
settings, picture, elbow = st.columns([2, 5.2, 3.3], gap="medium")
try:
    run = state.run()
except Problem as problem:
    with settings:
        method.controls_for(None)
    with picture:
        text.problem(problem)
    st.stop()

[summary] = verdict.coming(run)
with edited:
    edits.status(run)
with settings:
    slider = method.controls_for(run)
    with st.container(horizontal=True, gap="xsmall"):
        suggestions.button()
        pins.button(run)
    shell.link("explain", "Name the clusters")
with picture:
    with st.container(horizontal=True, wrap=False):
        view = scatter.choose_axes(run)
        by_known = scatter.choose_colour(run)
    scatter.show(view, height=500, by_known=by_known)
swept = tuning.sweep_for(run)  # after the picture, which never waits for it
with slider:
    tuning.dial(run, swept)
with elbow:
    tuning.plot(view, swept, height=330)
    if run.why_k:
        text.line(run.why_k.message, quiet=True)

with st.container(gap="xsmall"):
    # What reading and preparing did is on their own pages, so only their warnings are repeated.
    steps = [n for n in run.notices if n.level == "warning" or n in run.clustering.notices]
    notices = [*validating.traps(run), *figures.hidden_variance(run, tuple(view.names)), *steps]
    notices = [n for n in notices if n != run.why_k and not edits.is_about_edits(n)]
    own = [n for n in notices if n.level == "warning" or n in run.clustering.notices]
    text.notices([*own, *(n for n in notices if n not in own)], most=min(len(own), 2))
    tables.loners(run)
    scatter.lassoed_rows(view, movable=True)

tables.centres(run)
medoids.show(run)
scores.internal(run)
if known := run.analysis.preparation.known_label:
    scores.against_known_label(run, known)

with judgement:
    summary()  # last, so that tuning never waits for it
