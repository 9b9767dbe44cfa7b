"""Drag the cut line through the tree."""

from functools import partial

import streamlit as st

from clustering_core import figures
from cutline.dashboard import (
    controls,
    heat_map,
    pins,
    scatter,
    shell,
    state,
    tables,
    text,
    tree,
    verdict,
)

shell.enter()
# Its notes come and go. Loose on the page they would shift the charts, which then start afresh.
with st.container():
    run = tree.run_with_tree()
    heat, two_way = figures.HeatMap.of(run, heat_map.settings()), figures.is_two_way(run.features)

judgement = verdict.place()
left, right = st.columns([2, 1] if two_way else [3, 2], gap="medium")
with right:
    if two_way:
        with st.container():  # which holds the scatter plot's place as controls come and go
            heat_map.choose(run, heat)
    with st.container(horizontal=True, wrap=False):
        view = scatter.choose_axes(run)
    scatter.show(view, height=320 if two_way else 480)
with left:
    with st.container(horizontal=True, vertical_alignment="bottom", wrap=False, gap="xsmall"):
        tree.cut_controls(run)
    above = st.container(horizontal=True, gap="xsmall", key="cl-beside-tools") if two_way else None
    tree.show(view, heat, height=500 if two_way else 480)
    below = st.container(horizontal=True, vertical_alignment="center", gap="xsmall")
    with above or below:
        tree.widest_gap(run)
        pins.button(run)
        if (in_use := state.work().algorithm).grows_tree:
            hint = "Drag the dashed line, or select it and use the arrow keys."
        else:
            cut = run.analysis.algorithm
            controls.button("Use this cut", partial(state.change, cut), key="use-cut", size="small")
            hint = f"Your result stays {in_use.title} until you move the line."
        if two_way:
            heat_map.downloads(run)
    with below:
        text.line(hint, quiet=True)
with right:
    tables.loners(run)

with st.container(gap="xsmall"):
    if heat.cells.note and not two_way:
        text.line(heat.cells.note, quiet=True)
    heat_map.column_groups(heat)
    text.notices(run.clustering.notices)
    scatter.lassoed_rows(view)
tables.centres(run)

with judgement:  # last, so that a drag never waits for it
    verdict.summary(run, "" if in_use.grows_tree else "This cut of the tree:")
