"""One row, typed in."""

import re
from functools import partial

import streamlit as st

from clustering_core import assigning
from clustering_core.assigning import Assignment, Model
from clustering_core.cache import digest
from clustering_core.problems import Problem
from clustering_core.wording import count
from cutline.dashboard import controls, state, text
from cutline.dashboard.new_rows import inputs, placed, reading
from cutline.document import NewRows

MOST_FIELDS = 60
MOST_CHOICES = 500
ACROSS = 4


def show(model: Model) -> None:
    if len(model.columns) > MOST_FIELDS:
        text.line(f"{count(len(model.columns), 'column')} are too many to type. Upload a file.")
        return
    fields, answer = st.columns([3, 1], gap="medium")
    with fields, st.grid(ACROSS, gap="small"):
        values = {name: _field(model, at) for at, name in enumerate(model.columns)}
    with answer, st.container(border=True):
        day = st.container()
        assigned = _answer(model, values)
        with day:
            inputs.as_of(model, assigned.as_of if assigned else model.day)
    if assigned:
        reading.notices(assigned, "typed_overrides")


def _field(model: Model, at: int) -> str:
    """The column's name is users' text, so the label, which is Markdown, has only its words."""
    fitted, baseline = model.fitted.columns[at], model.baselines[at]
    if len(answers := assigning.known_answers(fitted)) > MOST_CHOICES:
        answers = ()
    widget = partial(st.text_input, placeholder=assigning.usual_values(fitted, baseline))
    if answers:
        widget = partial(st.selectbox, options=answers, index=None, placeholder="")
    name = fitted.column.name
    typed = state.document().new_rows.typed.get(name, "")
    with st.container(gap="xxsmall", vertical_alignment="bottom", height="stretch"):
        text.line(baseline.title or name)
        value = controls.bound(
            widget,
            " ".join(re.findall(r"[^\W_]+", name)) or f"Value {at + 1}",
            key=f"new-rows-value-{digest(name)[:12]}",
            value=typed if not answers or typed in answers else None,
            on_change=lambda new: state.edit(
                NewRows, typed={**state.document().new_rows.typed, name: new or ""}
            ),
            label_visibility="collapsed",
        )
    return value or ""


def _answer(model: Model, values: dict[str, str]) -> Assignment | None:
    if not any(map(str.strip, values.values())):
        text.line("Fill in the row’s values to see its cluster.", quiet=True)
        return None
    chosen = state.document().new_rows
    try:
        assigned = assigning.assign_typed(model, values, chosen.as_of, chosen.typed_overrides)
    except Problem as problem:
        text.problem(problem, key="typed", remedies=False)
        return None
    row = assigned.frame.iloc[0]
    if row["left_out"]:
        text.line("No cluster yet.", strong=True)
    else:
        tag = placed.tag(model, int(row["cluster"]))
        st.html(f'<p class="cl-line cl-strong" role="status">{tag}</p>')
    if isinstance(row["reason"], str):
        text.line(f"{row['reason']}.")
    return assigned
