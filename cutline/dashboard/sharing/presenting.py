"""The words and the template of the slides and the report. They are part of the document."""

from dataclasses import replace
from functools import partial

import streamlit as st

from clustering_core import explaining, exporting
from clustering_core.explaining import LONGEST_DESCRIPTION, ReportSettings
from clustering_core.exporting import MOST_TEMPLATE_MB, Summary
from clustering_core.figures import MOST_DRAWN
from clustering_core.reading import Source
from clustering_core.run import Run
from clustering_core.shortening import titles
from clustering_core.wording import quote
from cutline.dashboard import controls, events, files, names, state, tables, text, transfer
from cutline.document import Charts, Document


def amount(run: Run) -> str | None:
    """As chosen here or on Explain: "" for none, and None to have one proposed."""
    chosen = state.document().charts.amount
    return chosen if not chosen or chosen in explaining.amounts(run.features) else None


def template() -> Source | None:
    return files.source_of(state.document().template)


def show(summary: Summary) -> None:
    with st.card("Wording and template"):
        headline = st.empty()
        with st.container(horizontal=True, vertical_alignment="bottom"):
            _typed("title", summary.title, width="stretch")
            _typed("noun", summary.noun, width=140)
            _amount(summary)
            _template()
        with headline:
            text.line(f"Headline: {exporting.finding(summary).headline}", strong=True)
        # What is edited travels with links and models, so it starts from what gives no row away.
        for group in replace(summary, include_rows=False).clusters(MOST_DRAWN):
            _description(summary, group.cluster, group.description)


def _typed(field: str, shown: str, **looks: object) -> None:
    """Emptied, it is proposed again."""
    label = ReportSettings.model_fields[field].title or field.capitalize()
    controls.bound(
        st.text_input,
        label,
        key=f"report-{field}",
        value=shown,
        on_change=lambda new: state.edit(ReportSettings, **{field: new}),
        **looks,
    )


def _amount(summary: Summary) -> None:
    if offered := titles(list(explaining.amounts(summary.run.features))):
        controls.bound(
            st.selectbox,
            "Amount",
            key="report-amount",
            value=summary.amount or "",
            on_change=lambda new: state.edit(Charts, amount=new),
            options={"": "None", **offered},
            help="Added up in each segment, and set against its size.",
            width=190,
        )
        _typed("unit", summary.report.unit or summary.unit, width=130, placeholder="$, EUR, kg")


def _template() -> None:
    source = template()
    with st.popover("Your template" if source else "Add a template", key="report-template"):
        if source:
            text.line(quote(source.name), strong=True)
            remove = partial(state.edit, Document, template=None)
            controls.button("Remove template", remove, key="remove-template")
        text.line("The slides take its layouts, fonts and colours. Its own slides are left out.")
        transfer.uploader(
            "PowerPoint template",
            [".pptx", ".potx"],
            events.later(_use_template),
            key="template-file",
            max_mb=MOST_TEMPLATE_MB,
        )


def _use_template(source: Source) -> None:
    exporting.check_template(source)
    files.attach_template(source)


def _description(summary: Summary, cluster: int, shown: str) -> None:
    name, words = st.columns([1, 3], vertical_alignment="center")
    name.html(f'<p class="cl-line">{tables.tag(names.legend(summary.run), cluster)}</p>')
    with words:
        controls.bound(
            st.text_input,
            f"Description of cluster {cluster}",
            key=f"description-{cluster}",
            value=shown,
            about=summary.run.key,
            on_change=partial(names.describe, summary.run, cluster),
            max_chars=LONGEST_DESCRIPTION,
            label_visibility="collapsed",
        )
