"""Give new rows the clusters of the current result, or of a saved model."""

import streamlit as st

from clustering_core import assigning
from clustering_core.problems import Problem
from cutline.dashboard import controls, files, shell, state, text, verdict
from cutline.dashboard.new_rows import inputs, placed, reading, refitted, typed

shell.enter()
left, right = st.columns(2, gap="medium")
with left.container(gap="xsmall"):
    model, original = inputs.choose_model()
    if original:
        verdict.summary(original)
if model is None:
    if state.current_work() is None:
        text.line(
            "Choose a model that was saved on the Share page. No model yet? Upload a spreadsheet "
            "or open a sample first."
        )
        shell.link("data", "Go to Data")
    st.stop()

with right.container(gap="xsmall"):
    is_typed = inputs.is_typed()
    source = None if is_typed else inputs.new_file()
    if not is_typed:
        files.ask_for_lookups(model.analysis.shaping, "new-rows-lookup")
if is_typed:
    typed.show(model)
    st.stop()
if source is None:
    needs = "The file needs the columns that were clustered on, in any order."
    if model.analysis.shaping:
        needs = "Upload the raw export: it is reshaped in the same way as the original."
    text.line(needs, quiet=True)
    text.notices(assigning.approximation(model))
    st.stop()

chosen = state.document().new_rows
try:
    assigned = assigning.assign(model, source, chosen.overrides, chosen.as_of, files.lookups())
except Problem as problem:
    text.problem(problem, remedies=False)
    reading.choices(source, None)
    inputs.as_of(model, model.as_of)
    st.stop()

with st.container(horizontal=True, vertical_alignment="bottom" if model.as_of else "center"):
    text.line(assigned.sentence, strong=True)
    inputs.as_of(model, assigned.as_of)
    reading.choices(source, assigned.table)
    placed.downloads(assigned)
drift = assigning.drift(assigned)
shares, changes = st.columns(2, gap="medium")
with shares:
    placed.shares(assigned)
with changes.container(gap="xsmall"):
    placed.changes(drift)
    reading.notices(assigned)

mapped = ["Map"] * bool(model.analysis.preparation.clustered_location)
view = controls.views("new_rows_view", ["Rows", *mapped, "Columns", "Refit on these rows"])
if view == "Rows":
    placed.rows(assigned)
elif view == "Map":
    placed.on_map(assigned)
elif view == "Columns":
    placed.columns(drift)
else:
    refitted.show(assigned, source, original)
