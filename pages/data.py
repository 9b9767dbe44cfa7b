"""Open a file, and check how it was read."""

import streamlit as st

from clustering_core.reading import file_format
from clustering_core.wording import quote
from cutline.dashboard import controls, saved, shell, state, text
from cutline.dashboard.data import opening, preview, reading_controls

shell.enter()
upload = state.upload()
if upload is None:
    opening.welcome()
    text.line("To reopen a saved analysis, open its spreadsheet first.", quiet=True)
else:
    table, work = upload.table, state.current_work()
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        if table:
            preview.figures(table)
        if upload.problem and (work is None or work.source.key != upload.source.key):
            kept = " Your work on the open file is as you left it." if work else ""
            text.line(f"{quote(upload.source.name)} was not opened.{kept}", strong=True)
        with st.container(horizontal=True, horizontal_alignment="right", gap="xsmall"):
            opening.another()
            saved.reopen(upload.source)
            if upload.problem is None:
                if st.button("Choose columns"):
                    shell.switch_to("features")
                if st.button("See the clusters", type="primary"):
                    shell.switch_to("cluster")
            elif table and st.button("Open it and choose columns"):
                state.accept_upload()
                shell.switch_to("features")

    settings, shown = st.columns([1, 3.3], gap="medium")
    card = settings.card("How it was read", caption="Change any wrong guess.", height="content")
    with card.container(gap="xsmall"):
        reading_controls.show(upload)
    with shown:
        notices = table.notices if table else ()
        with st.container(gap="xsmall"):
            if upload.problem:
                text.problem(upload.problem)
            text.notices([n for n in notices if n.level == "warning"], key="doubts")
        if table is None:
            preview.original(upload)
        else:
            parquet = file_format(upload.source) == "parquet"
            view = controls.preference(
                st.segmented_control,
                "Show",
                key="data-view",
                default="Table",
                options=["Table", "Column types", *([] if parquet else ["Original file"])],
                required=True,
                label_visibility="collapsed",
            )
            with st.container(gap="xsmall"):
                if view == "Table":
                    preview.rows(table)
                elif view == "Column types":
                    preview.columns(upload, table)
                else:
                    preview.original(upload)
                done = [n for n in notices if n.level == "info"]
                text.notices(done, key="done", most=len(done))
