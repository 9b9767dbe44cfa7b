"""Take the result away."""

from functools import partial
from pathlib import Path

import streamlit as st

from clustering_core.exporting import export_bytes
from clustering_core.wording import count
from cutline.dashboard import shell, state, tables, text

shell.enter()
run = state.run()
stem = f"{Path(state.work().source.name).stem} clusters"

words = (
    f"{run.analysis.algorithm.title} put {count(int(run.clustering.sizes.sum()), 'row')} "
    f"in {count(run.clustering.k, 'cluster')}."
)
if left_out := len(run.features.left_out):
    words += f" Left out, but in the download with the reason: {count(left_out, 'row')}."
text.line(words)

rows, analysis = st.columns(2)
with rows, st.card("Labelled rows"):
    text.line("Every original row, in its order, with its cluster.")
    with st.container(horizontal=True):
        for label, suffix in (("Download Excel", ".xlsx"), ("Download CSV", ".csv")):
            st.download_button(
                label,
                partial(export_bytes, run, suffix),
                file_name=stem + suffix,
                on_click="ignore",
                type="primary" if suffix == ".xlsx" else "secondary",
                icon=":material/download:",
            )
with analysis, st.card("Analysis"):
    text.line("Every setting and no rows, to repeat this result with cutline run --analysis.")
    st.download_button(
        "Download analysis",
        run.analysis.to_json,
        file_name=f"{stem}.analysis.json",
        on_click="ignore",
        icon=":material/download:",
    )

st.subheader("Sizes and centres", anchor=False)
tables.centres(run)
