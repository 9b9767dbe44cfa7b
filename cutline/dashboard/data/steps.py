"""Reshaping on the Data page: the question that a file raises, and the list of steps taken."""

from functools import partial

import streamlit as st

from clustering_core.shaping import Within, offer, shaping_of, source_of, stages_of
from clustering_core.wording import count
from cutline.dashboard import controls, files, places, state, text
from cutline.dashboard.data import step_forms
from cutline.document import Document
from cutline.links.rows import Copy
from cutline.server.workspace import Work


def menu() -> None:
    """All that a file shows which needs no reshaping."""
    forms = {
        title: partial(step_forms.open_form, kind) for kind, title in step_forms.TITLES.items()
    }
    controls.menu("Reshape", forms, key="reshape", icon=":material/transform:")


def question(work: Work) -> None:
    settled = work.analysis.shaping or state.document().as_is or isinstance(work.source, Copy)
    if settled or not (found := offer(work.table)):
        places.question(unless_survey=True)  # one question at a time
        return
    box = text.box("info", found.question, "offer")
    with box, st.container(horizontal=True, width="content", gap="xsmall"):
        for at, option in enumerate(found.options):
            controls.button(
                option.label,
                partial(files.reshape, work.analysis.shaping.then(*option.steps)),
                key=f"offer-{at}",
                type="secondary" if at else "primary",
            )
        controls.button(found.as_is, partial(state.edit, Document, as_is=True), key="offer-as-is")


def listed(work: Work) -> None:
    """Steps that were done before the rows came by link can only be read."""
    steps, done = work.analysis.shaping.steps, len(shaping_of(source_of(work.table)).steps)
    if not steps:
        return
    with st.container(border=True, gap="xxsmall", key="cl-steps"):
        for at, (step, stage) in enumerate(zip(steps, stages_of(work.table), strict=True)):
            row = st.container(horizontal=True, vertical_alignment="center", gap="xsmall")
            with row.container(width="stretch"):
                text.line(f"{at + 1}. {stage.sentence.message}.")
            if at < done:
                continue
            with row.container(width="content"):
                text.line(count(stage.rows or 0, "row"), strong=True)
            with row:
                button = partial(controls.button, about=step, size="small")
                if not isinstance(step, Within):
                    button(
                        "Edit", partial(step_forms.open_form, step.step, at, step), key=f"edit-{at}"
                    )
                button("Remove", partial(_remove, at, step), key=f"remove-{at}")


def _remove(at: int, step: object) -> None:
    if state.work().analysis.shaping.steps[at : at + 1] == (step,):
        step_forms.replace_steps(at, 1)
