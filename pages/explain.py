"""Who the clusters are, and whether they can be trusted."""

from pathlib import Path

import streamlit as st

from clustering_core import explaining, validating
from cutline.dashboard import controls, edits, explain, shell, state, text, verdict
from cutline.dashboard.explain import cards, columns, crosstab, listings, pictures, rows

shell.enter()
run = state.run()
st.html(Path(explain.__file__).with_name("style.css"))

judgement = st.container(key="cl-verdict", gap=None)
judgement.space(1)  # an empty container would keep no room
edits.status(run)
with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
    curves = ["Curves"] * bool(explaining.spans(run.features))
    later = ["Columns", "Rules", "Rows", "Evidence"]
    first = ["Groups", "Profile", *["Crosstab"] * explaining.has_crosstab(run), "Distributions"]
    view = controls.views("explain_view", [*first, *curves, *later])
    picker = st.container(width=340)

feet = []
with st.container(key=f"explain-{view}"):
    if view == "Groups":
        with picker:
            amount = cards.choose_amount(run)
        feet = cards.show(run, amount)
        if amount:
            listings.summary(run, amount)
    elif view == "Profile":
        pictures.profile(run, picker)
    elif view == "Crosstab":
        crosstab.show(run, picker)
    elif view == "Distributions":
        pictures.distributions(run, picker)
    elif view == "Curves":
        pictures.curves(run, picker)
    elif view == "Columns":
        columns.show(run)
    elif view == "Rules":
        listings.rules(run)
    elif view == "Rows":
        rows.show(run)
    else:
        verdict.details(run)
        text.notices([trap for trap in validating.traps(run) if trap.level == "info"], key="lesser")

# Last, since it takes a moment the first time.
with judgement:
    traps = [trap for trap in validating.traps(run) if trap.level == "warning"]
    grade, warnings = st.columns(2, gap="medium") if traps else (st.container(), None)
    with grade:
        verdict.summary(run)
    if warnings:
        with warnings:
            text.notices(traps, key="traps", most=1)
cards.add_stability(run, feet)
