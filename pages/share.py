"""Take the result away. Each file is built when its button is clicked."""

from functools import partial
from pathlib import Path

import streamlit as st

from clustering_core.explaining import has_crosstab
from clustering_core.exporting import (
    FEWEST,
    Summary,
    check_fits_excel,
    export_bytes,
    has_lines,
    has_sav,
)
from clustering_core.problems import Problem
from cutline.dashboard import (
    controls,
    edits,
    names,
    projects,
    shell,
    state,
    text,
    transfer,
    verdict,
)
from cutline.dashboard.sharing import card, presenting, scoring
from cutline.document import Sharing, View
from cutline.links.rows import Copy

shell.enter()
run = state.run()
called = names.of(run)
amount, report = presenting.amount(run), names.report(run)
source = state.work().source
stem = f"{Path(source.name).stem} clusters"


def download(label: str, suffix: str, *, include_rows: bool = False, primary: bool = False) -> None:
    transfer.download_button(
        label,
        partial(
            export_bytes,
            run,
            suffix,
            called,
            include_rows,
            amount,
            report=report,
            template=presenting.template(),
        ),
        stem + " with rows" * include_rows + suffix,
        key=f"download{suffix}",
        primary=primary,
    )


judgement = verdict.place()
summary = Summary.of(run, called, amount=amount, report=report)
edits.status(run)
text.line(summary.headline)
present, rows, new_ones = st.columns(3)

with present, st.card("Present", height="stretch"):
    text.line("The finding, then each segment. The report opens in any browser.")
    ticked = state.document().sharing.include_rows
    with st.container(horizontal=True):
        download("Download slides", ".pptx", include_rows=ticked, primary=True)
        download("Download report", ".html", include_rows=ticked)
    wording = controls.field(st.toggle, "Wording, template and privacy", View, "wording_shown")
    if wording or ticked:
        controls.field(st.checkbox, "Include row names and rows", Sharing, "include_rows")
    text.line(
        "Readers will see who is in which cluster, and their values."
        if ticked
        else f"No row is named, and every figure stands for at least {FEWEST} rows.",
        quiet=True,
    )

with rows, st.card("Use the rows", height="stretch"):
    added = "fits, profiles and the crosstab" if has_crosstab(run) else "fits and profiles"
    text.line(f"Every row with its cluster and name. Excel adds {added}.")
    with st.container(horizontal=True):
        try:
            check_fits_excel(run.table)
            download("Download Excel", ".xlsx")
        except Problem as problem:
            text.problem(problem, key="excel")
        download("Download CSV", ".csv")
        if has_sav(run.table):
            download("Download SPSS", ".sav")
        if has_lines(run.table):
            transfer.download_button(
                "Download original lines",
                partial(export_bytes, run, ".csv", called, lines=True),
                f"{stem}, original lines.csv",
                key="download-lines",
            )
    with st.expander("Save or repeat this work", type="compact"), st.container(horizontal=True):
        projects.button(Path(source.name).stem)
        text.line("It holds your whole files, with settings, names and pins.", quiet=True)
        transfer.download_button(
            "Download analysis",
            lambda: run.analysis.to_json().encode(),
            f"{stem}.analysis.json",
            key="download-analysis",
        )
        # Pasted cells and a link's copy are no file that a script could read.
        no_file = isinstance(source, Copy) or not Path(source.name).suffix
        download("Download script" + " with rows" * no_file, ".py", include_rows=no_file)

with new_ones, st.card("Score new ones", height="stretch"):
    scoring.show(run, stem)

scoring.typing(run, stem)
if wording:
    presenting.show(summary)

card.show(run)

with judgement:
    verdict.summary(run)  # last, since it takes a moment the first time
