"""A form for each step of reshaping, beside a preview of the rows that it gives."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from clustering_core.cache import digest
from clustering_core.problems import Problem
from clustering_core.reading import Reading, Table, file_format, read, sheet_names
from clustering_core.shaping import (
    FUNCTIONS,
    HOWS,
    PERIODS,
    TESTS,
    Aggregate,
    Condition,
    Derive,
    Filter,
    Join,
    RollUp,
    Shaping,
    Step,
    Transpose,
    condition_of,
    parse,
    roll_up_steps,
    shaping_of,
    source_of,
    stages_of,
    widening,
)
from clustering_core.wording import count
from cutline.dashboard import controls, files, state, tables, text
from cutline.document import StepForm, View
from cutline.links.rows import Copy
from cutline.server.workspace import Work

TITLES = {
    "roll_up": "Roll up to one row for each…",
    "filter": "Filter the rows",
    "derive": "Work out a column",
    "wide": "Turn a long table wide",
    "transpose": "Turn columns into rows",
    "join": "Add columns from another sheet or file",
}
MOST_VALUES = 2_000
PREVIEWED = 100
_LATEST = "is the latest"
_RANGES = ("is between", "is at least", "is at most", "is above", "is below")


@dataclass(frozen=True)
class _Form:
    """A draft lives in its widgets. Nothing reaches the document before Apply."""

    id: str
    table: Table  # the rows that the step starts from
    step: Any  # as it is now; None if it is new

    def key(self, *parts: object) -> str:
        return "-".join(map(str, ["step", *parts, self.id]))

    def column(self, label: str, value: str | None, *kinds: str, **looks: Any) -> str | None:
        names = [name for name, kind in self.table.kinds.items() if kind in kinds or not kinds]
        key, named = self.key(label, *kinds), self.table.codebook.named
        looks = {"placeholder": "Choose a column", **looks}
        chosen: str | None = _select(label, names, value, key, format_func=named, **looks)
        return chosen


def _select(label: str, options: list[Any], value: Any, key: str, **looks: Any) -> Any:
    place = options.index(value) if value in options else None
    return st.selectbox(label, options, place, key=key, **looks)


def open_form(kind: str, at: int | None = None, step: Step | None = None) -> None:
    form = StepForm(id=secrets.token_hex(4), kind=kind, at=at, digest=digest(step))
    state.edit(View, step_form=form)


def replace_steps(at: int, old: int, *new: Step) -> None:
    """Put these in place of so many, and close the form, unless a later step would then fail."""
    shaping = state.work().analysis.shaping.replacing(at, *new, count=old)
    for end in range(at + len(new), len(shaping.steps)):
        try:
            files.shaped(Shaping(steps=shaping.steps[: end + 1]))
        except Problem as problem:
            number = end - len(new) + old + 1
            message = f"Step {number} would no longer work, so edit or remove that one first."
            raise Problem(problem.code, f"{message} {problem.message}") from None
    files.reshape(shaping)
    state.edit(View, step_form=None)


def show(work: Work) -> bool:
    """False if no form is open."""
    opened, shaping = state.view().step_form, work.analysis.shaping
    if opened is None:
        return False
    steps, is_new = shaping.steps, opened.at is None
    at = len(steps) if opened.at is None else opened.at
    if not is_new and [*map(digest, steps[at : at + 1])] != [opened.digest]:  # undone since
        return False
    left, right = st.columns(2)
    with left.card(TITLES[opened.kind], height="content"), st.container(gap="xsmall"):
        if is_new:
            at = _place(work, opened)
        before = files.shaped(Shaping(steps=steps[:at]))
        form = _Form(f"{opened.id}-{at}", before, None if is_new else steps[at])
        fields, buttons, made = st.container(gap="xsmall"), st.container(horizontal=True), None
        try:
            with fields:
                drafted = _FORMS[opened.kind](form)
            if drafted:
                made = files.shaped(Shaping(steps=steps[:at]).then(*drafted))
        except Problem as problem:
            with fields:
                text.problem(problem, key="step", remedies=False)
        with buttons:
            # Never disabled: a formula typed just before the click arrives with it.
            applied = st.button("Apply", type="primary", key=form.key("apply"))
            controls.button("Cancel", partial(state.edit, View, step_form=None), key="step-cancel")
        if applied and made:
            try:
                replace_steps(at, 0 if is_new else 1, *drafted)
            except Problem as problem:  # with a later step
                text.problem(problem, key="step-later", remedies=False)
            else:
                st.rerun()
    with right.container(gap="xsmall"):
        _preview(before, made, len(stages_of(before)))
    return True


def _place(work: Work, opened: StepForm) -> int:
    """A new step goes last, or before the latest roll-up if it is about the lines."""
    steps, done = work.analysis.shaping.steps, len(shaping_of(source_of(work.table)).steps)
    rolled = [at for at, step in enumerate(steps) if isinstance(step, RollUp) and at >= done]
    if not rolled or opened.kind not in ("filter", "derive", "join"):
        return len(steps)
    places = {len(steps): "After the roll-up", rolled[-1]: "Before it, on the lines"}
    key = f"step-when-{opened.id}"
    return int(
        st.radio("When", list(places), format_func=places.__getitem__, horizontal=True, key=key)
    )


def _preview(before: Table, made: Table | None, earlier: int) -> None:
    shown = made or before
    size = f"{count(len(shown.frame), 'row')}, {count(len(shown.kinds), 'column')}"
    text.line(f"{'After' if made else 'Before'} this step: {size}", strong=True)
    now = state.work().table
    new = [name for name in shown.kinds if name not in before.kinds and name not in now.kinds]
    names = [*dict.fromkeys([*shaping_of(shown).key_columns, *new, *shown.kinds])]
    rows = shown.frame[names[: tables.MOST_COLUMNS]].head(PREVIEWED)
    tables.rows(rows, shown, "The rows after this step", hide_index=True)
    text.notices(
        [notice for stage in stages_of(shown)[earlier:] for notice in stage.notices], "step"
    )


def _filter(form: _Form) -> list[Step]:
    was = condition_of(parse(form.step.formula)) if form.step else None
    if st.toggle("Write a formula", bool(form.step and not was), key=form.key("as-formula")):
        typed = _formula(form, '[Sales] > 100 AND [Region] <> "West"')
        return [Filter.of(formula=typed)] if typed else []
    if not (name := form.column("Keep the rows where", was.column if was else None)):
        return []
    kind, cells = form.table.kinds[name], form.table.frame[name]
    was = was if was and was.column == name else None
    unsuited = ("contains",) if kind in ("number", "date") else _RANGES
    tests = [test for test in TESTS if test not in unsuited]
    # An end that nobody chose would cut off next month's rows.
    usual = "is at least" if kind == "date" or cells.dtype.kind == "f" else "is"
    if was:
        usual = _LATEST if form.step.latest else was.test
    tests += [_LATEST] * (kind in ("number", "date"))
    test = _select("Test", tests, usual, form.key("test", name)) or usual
    if test == _LATEST:
        return [Filter.of_latest(name, form.table)]
    given = list(was.values) if was and was.test == test else []
    if kind == "date":
        given = [pd.Timestamp(day) for day in given if day]
    key = form.key("values", name, test)
    if test in ("is", "is not"):
        found = (cells.dt.normalize() if kind == "date" else cells).value_counts().index
        options = [*dict.fromkeys([*given, *found[:MOST_VALUES].sort_values().tolist()])]
        values = st.multiselect(
            "Any of",
            options,
            given,
            format_func=lambda value: str(value).removesuffix(".0").removesuffix(" 00:00:00"),
            accept_new_options=len(found) > MOST_VALUES,
            key=key,
        )
        if not values:
            return []
    elif test == "contains":
        values = [st.text_input("Text", "".join(map(str, given)), key=key)]
    elif test in _RANGES:
        labels = ["From", "To"] if test == "is between" else ["Value"]
        ends = given or [cells.min(), cells.max()][test in ("is at most", "is below") :]
        with st.container(horizontal=True):
            pairs = zip(labels, ends, strict=False)
            values = [_bound(label, end, kind == "date", key + label) for label, end in pairs]
    else:
        values = []
    if any(value in (None, "") for value in values) and test not in ("is", "is not"):
        return []
    return [Filter.of(formula=Condition(name, test, tuple(values)).formula)]


def _bound(label: str, value: Any, dated: bool, key: str) -> Any:
    if dated:
        return _day(label, None if pd.isna(value) else value.date(), key=key)
    return st.number_input(
        label, value=None if pd.isna(value) else float(value), format="%g", key=key
    )


def _day(label: str, value: date | None, **looks: Any) -> Any:
    return st.date_input(label, value, date.min, date.max, format="YYYY-MM-DD", **looks)


def _formula(form: _Form, example: str) -> str:
    typed = st.text_input(
        "Formula",
        form.step.formula if form.step else "",
        placeholder=example,
        key=form.key("formula"),
        help="As in a spreadsheet, with column names in square brackets. One date minus another "
        f"gives days. Functions: {', '.join(sorted(FUNCTIONS))}.",
    )
    return (typed or "").strip()


def _derive(form: _Form) -> list[Step]:
    name = st.text_input(
        "Name", form.step.name if form.step else "New column", key=form.key("name")
    )
    typed = _formula(form, "IF([Sales] > 0, [Profit] / [Sales], 0)")
    return [Derive.of(name=(name or "").strip() or "New column", formula=typed)] if typed else []


def _roll_up(form: _Form) -> list[Step]:
    was = list(form.step.by) if form.step else []
    names, named = list(form.table.kinds), form.table.codebook.named
    keys = st.multiselect("One row for each", names, was, named, key=form.key("by"))
    if not keys:
        return []
    *before, step = [form.step] if keys == was else roll_up_steps(form.table, tuple(keys))
    assert isinstance(step, RollUp)
    # Measures added on this form join those offered, and are chosen.
    added: list[Aggregate] = st.session_state.setdefault(form.key("added", *keys), [])
    offered = {measure.title: measure for measure in (*step.measures, *added)}
    chosen_key = form.key("measures", *keys)
    st.session_state.setdefault(chosen_key, list(offered))
    chosen = st.multiselect("Measures", list(offered), key=chosen_key)

    def add(measure: Aggregate) -> None:
        added.append(measure)
        st.session_state[chosen_key] = [
            *dict.fromkeys([*st.session_state[chosen_key], measure.title])
        ]

    _new_measure(form, add)
    step = step.changed(measures=[offered[title] for title in chosen] or [Aggregate(how="count")])
    if step.counts_days:
        help = "“Days since” counts from this day. Left empty, it is the last day in the rows."
        day = _day("As of", step.as_of, key=form.key("as-of", *keys), help=help, width=160)
        step = step.changed(as_of=day, last_day=None) if day != step.as_of else step
    return [*before, step]


def _new_measure(form: _Form, add: Callable[[Aggregate], None]) -> None:
    with st.expander("Add a measure, or split one by category or period", type="compact"):
        with st.container(horizontal=True, gap="xsmall"):
            how = _select("Measure", list(HOWS), "sum", form.key("how"), format_func=HOWS.get)
            kinds = Aggregate.kinds_for(how)
            column = form.column(
                "Of", None, *kinds, placeholder="Lines" if how == "count" else None
            )
            across, period = _across(form, "Split by", placeholder="Not split")
        with st.container(horizontal=True, vertical_alignment="center"):
            can_share = bool(across) and how in ("sum", "count", "distinct")
            share = can_share and st.checkbox("As shares of its total", key=form.key("share"))
            clustered = st.checkbox("Cluster on it", True, key=form.key("clustered"))
            measure = None
            if how and (column or how == "count"):
                spread = {"across": across, "period": period, "share": share}
                measure = Aggregate.of(how=how, column=column, describes=not clustered, **spread)
            st.button("Add", on_click=add, args=(measure,), disabled=not measure, size="small")


def _across(form: _Form, label: str, **looks: Any) -> tuple[str | None, str | None]:
    across = form.column(label, None, **looks)
    if not across or form.table.kinds[across] != "date":
        return across, None
    periods = {str(key): words.capitalize() for key, words in PERIODS.items()} | {"": "Each date"}
    period = _select("Period", list(periods), "month", form.key("period"), format_func=periods.get)
    return across, period or None


def _wide(form: _Form) -> list[Step]:
    key = form.column("One row for each", None)
    across, period = _across(form, "One column for each")
    value = form.column("Values from", None, "number")
    hows = {"sum": "Amounts: add them up, and none is 0", "mean": "Readings: none is empty"}
    how = st.radio("The values are", list(hows), format_func=hows.__getitem__, key=form.key("how"))
    if not (key and across and value):
        return []
    measure = Aggregate.of(how=how, column=value, across=across, period=period)
    return [widening(form.table, key, measure)]


def _transpose(form: _Form) -> list[Step]:
    was = form.step.names_from if form.step else None
    names = form.column("Name the new columns from", was, placeholder="The first column of labels")
    return [Transpose.of(names_from=names)]


def _join(form: _Form) -> list[Step]:
    own, was = state.work().source, form.step
    files.lookup_uploader("Another file", key="step-lookup")
    places: dict[str, tuple[Any, str | None]] = {}
    for source in (*files.lookups(), *[own] * (not isinstance(own, Copy))):
        sheets: list[str | None] = [None]
        if file_format(source) == "workbook":
            sheets = [*sheet_names(source)]
        for sheet in sheets:
            if source is not own or sheet not in (None, form.table.in_effect.sheet):
                places[", ".join(filter(None, [source.name, sheet]))] = source, sheet
    used = (title for title, (s, sheet) in places.items() if was and was.title == (sheet or s.name))
    first = next(used, next(iter(places), None))
    if not (title := places and _select("From", list(places), first, form.key("from", first))):
        return []
    source, sheet = places[title]
    other = read(source, Reading(sheet=sheet))
    common = next((name for name in other.kinds if name in form.table.kinds), None)
    with st.container(horizontal=True, gap="xsmall"):
        here, there = form.table.codebook.named, other.codebook.named
        start = was.on if was else common
        on = _select(
            "Key here", [*form.table.kinds], start, form.key("on", title), format_func=here
        )
        start = was.other_on or was.on if was else on
        key = _select(
            "Key there", [*other.kinds], start, form.key("other-on", title, on), format_func=there
        )
    if not (on and key):
        return []
    theirs = [name for name in other.kinds if name != key]
    start = [name for name in was.columns.values() if name in theirs] if was else theirs
    chosen = st.multiselect(
        "Columns to add", theirs, start, there, key=form.key("columns", title, key)
    )
    step = Join(on=on, file=None if source is own else source.name, sheet=sheet, other_on=key)
    return [step.adding(chosen, form.table)] if chosen else []


_FORMS: dict[str, Callable[[_Form], list[Step]]] = {
    "roll_up": _roll_up,
    "filter": _filter,
    "derive": _derive,
    "wide": _wide,
    "transpose": _transpose,
    "join": _join,
}
