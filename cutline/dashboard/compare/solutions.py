"""As k grows: a table of one method's results to choose from, over how its clusters split."""

from collections.abc import Sequence
from functools import partial
from html import escape
from pathlib import Path

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from clustering_core import comparing, figures, progress
from clustering_core.comparing import Solution
from clustering_core.explaining import percent
from clustering_core.figures import split_diagram
from clustering_core.problems import Problem
from cutline.dashboard import charts, controls, names, pins, state, tables, text, verdict
from cutline.dashboard.cluster import tuning
from cutline.dashboard.compare.results import Result
from cutline.document import View

VIEW = "As k grows"
BUTTON_WIDTH = 76
FIGURES = {
    "Clusters": "How many there are",
    "Kind": "Natural: real gaps. Reproducible: no gaps, but sound to use. Arbitrary: neither.",
    "Stability": "How well the clusters come back when the rows are resampled, from 0 to 1",
    "Smallest": "The smallest cluster’s share of the rows",
    "Variance explained": "The share of the rows’ differences that lies between the clusters",
    "Names": "Largest first",
}


def link() -> None:
    """The way here from where k is chosen."""

    def aim() -> None:
        pin = pins.kept().find(state.run().analysis)
        state.edit(View, compare_view=VIEW, compare_result=pin.id if pin else None)

    controls.button(
        "Compare 2 to 8 clusters",
        aim,
        key="solutions",
        then="compare",
        type="tertiary",
        icon=":material/table_rows:",
        size="small",
    )


def show(result: Result) -> None:
    run, algorithm = result.run, result.run.analysis.algorithm
    st.html(Path(__file__).with_name("tables.css"))
    flows = figures.splits(run, tuning.sweep_for(run).frame.index.tolist(), result.slots)
    colours = {len(stage.slots): stage.slots.tolist() for stage in flows.stages}
    found, in_use = comparing.solutions(run), _in_use()
    places = []
    with st.container(gap=None, key="cl-solutions"):
        if found:
            with _line():
                st.space(BUTTON_WIDTH)
                titles = (f'<span title="{why}">{title}</span>' for title, why in FIGURES.items())
                st.html(f'<div class="cl-solution cl-quiet">{"".join(titles)}</div>')
        for each in found:
            with _line():
                used = each.run.key == in_use
                controls.button(
                    "In use" if used else f"Use {each.k}",
                    partial(_adopt, result, each),
                    key=f"use-{each.k}",
                    about=each.run.analysis.algorithm,
                    then="cluster",
                    type="primary" if used else "secondary",
                    size="small",
                    width=BUTTON_WIDTH,
                )
                place = st.empty()
                cells = _cells(each, colours.get(each.k) or figures.colour_slots(each.run).tolist())
                place.html(_row(each.k, ['<span class="cl-quiet">Checking…</span>', ""], cells))
                places.append((place, cells))
    if run.why_k:
        text.line(run.why_k.message, quiet=True)
    if len(flows.stages) < 2:
        text.line(f"{algorithm.title} finds as many clusters at every setting that was tried.")
    else:
        text.line(
            "Each step of a tree splits one cluster in two. A real group splits off and then holds."
            if algorithm.grows_tree
            else "A real group splits off cleanly and then holds. Where ribbons cross and mix, the "
            "cuts are arbitrary."
        )
        setting = str(type(algorithm).model_fields[algorithm.tuned].title)
        label = "How the clusters split as their number grows"
        charts.plot(split_diagram(flows, setting), key="splits", height=440, label=label)

    # Last, and one by one, since each takes a moment the first time.
    for index, (each, (place, cells)) in enumerate(zip(found, places, strict=True)):
        with progress.part("Checking each number of clusters", index, len(found)):
            stability = "–" if each.stability is None else f"{each.stability:.2f}"
        place.html(_row(each.k, [verdict.badge(each.verdict, brief=True), stability], cells))


def _line() -> DeltaGenerator:
    return st.container(horizontal=True, vertical_alignment="center", wrap=False, gap="small")


def _in_use() -> str | None:
    try:
        return state.run().key
    except Problem:  # only pins give a result
        return None


def _adopt(result: Result, solution: Solution) -> None:
    analysis = solution.run.analysis
    if result.pin:
        pins.return_to(result.pin.changed(analysis=analysis))
    else:
        state.change(analysis.algorithm)
        state.change(analysis.edits)


def _cells(solution: Solution, slots: Sequence[int]) -> list[str]:
    tags = map(tables.cluster_tag, names.of(solution.run), map(figures.colour, slots))
    listed = "".join(f"<span>{tag}</span>" for tag in tags)
    return [escape(percent(solution.smallest)), f"{solution.explained:.0%}", listed]


def _row(k: int, checks: list[str], cells: list[str]) -> str:
    values = zip(FIGURES, [f"<b>{k}</b>", *checks, *cells], strict=True)
    spans = "".join(f'<span role="group" aria-label="{title}">{v}</span>' for title, v in values)
    return f'<div class="cl-solution">{spans}</div>'
