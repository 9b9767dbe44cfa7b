"""Drag the cut line through the tree."""

from functools import partial

import streamlit as st

from clustering_core import figures
from cutline.dashboard import controls, pins, scatter, shell, state, tables, text, tree, verdict

shell.enter()
# Its notes come and go. Loose on the page they would shift the charts, which then start afresh.
with st.container():
    run = tree.run_with_tree()

judgement = verdict.place()
left, right = st.columns([3, 2], gap="medium")
with right:
    with st.container(horizontal=True, wrap=False):
        view = scatter.choose_axes(run)
    scatter.show(view, height=480)
with left:
    with st.container(horizontal=True, vertical_alignment="bottom", wrap=False, gap="xsmall"):
        tree.cut_controls(run)
    tree.show(view, height=480)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        tree.widest_gap(run)
        pins.button(run)
        if (in_use := state.work().algorithm).grows_tree:
            text.line("Drag the dashed line, or select it and use the arrow keys.", quiet=True)
        else:
            cut = run.analysis.algorithm
            controls.button("Use this cut", partial(state.change, cut), key="use-cut", size="small")
            text.line(f"Your result stays {in_use.title} until you move the line.", quiet=True)
with right:
    tables.loners(run)

with st.container(gap="xsmall"):
    if note := figures.leaf_profiles_note(run.features):
        text.line(note, quiet=True)
    text.notices(run.clustering.notices)
    scatter.lassoed_rows(view)
tables.centres(run)

with judgement:  # last, so that a drag never waits for it
    verdict.summary(run, "" if in_use.grows_tree else "This cut of the tree:")
