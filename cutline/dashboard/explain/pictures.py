"""The clusters against the columns: the heat map, distributions and curves."""

from collections.abc import Callable
from typing import TypeVar

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from clustering_core import explaining, figures
from clustering_core.explaining import Line
from clustering_core.figures import MOST_DRAWN
from clustering_core.run import Run
from clustering_core.wording import count
from cutline.dashboard import charts, controls, names, tables
from cutline.dashboard.explain import footnotes
from cutline.dashboard.names import of_columns
from cutline.document import View

T = TypeVar("T")

LINES_A_PAGE = 60


def profile(run: Run, picker: DeltaGenerator) -> None:
    found, start = explaining.profile(run), 0
    total = len(found.lines)
    if total > LINES_A_PAGE:
        with picker:
            start = _pick(
                "Lines",
                "profile_line",
                list(range(0, total, LINES_A_PAGE)),
                lambda first: f"Lines {first + 1} to {min(first + LINES_A_PAGE, total)} of {total}",
            )
    footnotes.show(
        run,
        MOST_DRAWN,
        "Orange is above the figure for all rows, and blue below it.",
        footnotes.how_to_read(found.lines),
    )
    lines, legend = range(start, min(start + LINES_A_PAGE, total)), names.legend(run)
    charts.plot(figures.profile_map(found, legend, lines), "Profile of each cluster")
    if len(drawn := legend.drawn(found.clusters)) > figures.MOST_NAMED:
        tags = "".join(f"<span>{tables.tag(legend, cluster)}</span>" for cluster in drawn)
        st.html(f'<p class="cl-tags">{tags}</p>')


def distributions(run: Run, picker: DeltaGenerator) -> None:
    variables = {
        Line(variable).title if variable.option else variable.name: variable
        for variable in explaining.all_variables(run.features)
        if variable.part != "stretch"
    }
    ranked = (found.column for found in explaining.separating_columns(run))
    with picker:
        name = _pick(
            "Column",
            "distribution_column",
            list(variables),
            of_columns(list(variables)).__getitem__,
            next((n for n in ranked if n in variables), None),
        )
    found = explaining.spread(run, variables[name])
    charts.plot(figures.distributions(found, names.legend(run)), "Distribution in each cluster")
    footnotes.show(
        run,
        MOST_DRAWN,
        ""
        if found.counted
        else "A box holds the middle half of a cluster’s rows, with a line at the median. "
        "The whiskers reach from 10% to 90%.",
        f"Not counted: {count(found.empty, 'empty cell')}." if found.empty else "",
    )


def curves(run: Run, picker: DeltaGenerator) -> None:
    spans = {span.title: span for span in explaining.spans(run.features)}
    with picker:
        blocks = list(spans)
        span = spans[_pick("Block", "curves_block", blocks, str) if blocks[1:] else blocks[0]]
    footnotes.show(
        run,
        MOST_DRAWN,
        f"{span.title}. The line is the cluster’s average and the band holds 10% to 90% of its "
        "rows. The dotted line is the average of all rows.",
        "Each row is scaled on its own, as it was for clustering." if span.by_shape else "",
    )
    figure = figures.block_curves(explaining.curves(run, span), names.legend(run))
    charts.plot(figure, "Curve of each cluster")


def _pick(
    label: str, name: str, options: list[T], words: Callable[[T], str], first: T | None = None
) -> T:
    chosen: T = controls.field(
        st.selectbox,
        label,
        View,
        name,
        options[0] if first is None else first,
        options=options,
        format_func=words,
        label_visibility="collapsed",
    )
    return chosen
