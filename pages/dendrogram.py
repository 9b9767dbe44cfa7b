"""Drag the cut line through the tree."""

import streamlit as st

from cutline.dashboard import pins, scatter, shell, state, tables, text, tree

shell.enter()
run = tree.run_with_tree()

with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
    tree.cut_controls(run)
    view = scatter.choose_axes(run)
    pins.button(run)

left, right = st.columns([3, 2], gap="medium")
with left:
    tree.show(view, height=520)
with right:
    scatter.show(view, height=520)

in_use = state.work().algorithm
with st.container(horizontal=True, vertical_alignment="center"):
    if in_use.grows_tree:
        text.line("Drag the dashed line, or select it and use the arrow keys.", quiet=True)
    else:
        st.button(
            "Use this cut", on_click=state.change, args=(run.analysis.algorithm,), size="small"
        )
        text.line(
            f"Your result is still from {in_use.title}. Drag the dashed line to use this tree.",
            quiet=True,
        )
with st.container():
    text.notices(run.clustering.notices)
    scatter.lassoed_rows(view)

st.subheader("Sizes and centres", anchor=False)
tables.centres(run)
