"""Open a file, see a first result, and check how the file was read."""

import streamlit as st

from clustering_core.wording import quote
from cutline.dashboard import controls, files, saved, shell, state, text
from cutline.dashboard.data import opening, preview, reading_controls, result, step_forms, steps

shell.enter()
upload = state.upload()
if upload is None:
    opening.welcome()
    text.line(
        "Upload a saved project as it is. For a saved analysis, open its spreadsheet first.",
        quiet=True,
    )
else:
    table, work = upload.table, state.current_work()
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        if table:
            preview.figures(table)
        if upload.problem and (work is None or work.source.key != upload.source.key):
            kept = " Your work on the open file is as you left it." if work else ""
            text.line(f"{quote(upload.source.name)} was not opened.{kept}", strong=True)
        with st.container(horizontal=True, width="content", gap="xsmall"):
            if upload.problem is None:
                steps.menu()
            opening.another()
            saved.reopen(upload.source)
            if upload.problem is None:
                if st.button("Choose columns"):
                    shell.switch_to("features")
                if st.button("Tune the clusters", type="primary"):
                    shell.switch_to("cluster")
            elif table:
                label = "Open it and choose columns"
                controls.button(label, files.accept_attempt, key="accept", then="features")

    with st.container():  # always there, so that what follows keeps its place
        if work and upload.problem is None:
            steps.question(work)
            steps.listed(work)
            if step_forms.show(work):
                st.stop()

    *clusters, shown, settings = st.columns([3.8, 1] if upload.problem else [1.6, 2.2, 1])
    card = settings.card("How it was read", key="cl-reading", height="content")
    with card.container(gap="xsmall"):
        reading_controls.show(upload)
    with shown.container(gap="xsmall", key="cl-preview"):
        preview.show(upload)
    for place in clusters:
        with place.card("Clusters", key="cl-result", height="content").container(gap="xsmall"):
            result.show()
