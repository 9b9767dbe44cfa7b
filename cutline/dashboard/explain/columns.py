"""Which columns separate the clusters, and the way to drop one."""

from functools import partial

import streamlit as st

from clustering_core import explaining, figures
from clustering_core.problems import Count, Names, Notice, Remedy
from clustering_core.run import Run
from clustering_core.wording import listing, quote
from cutline.dashboard import charts, controls, state, text
from cutline.dashboard.names import of_columns
from cutline.document import View

MOST_BARS = 60


def show(run: Run) -> None:
    found = explaining.separating_columns(run)
    chart, actions = st.columns([2, 1], gap="medium")
    with chart:
        if not found:
            text.line("Comparing columns needs two clusters, and one with more than a row.")
        elif len(found) <= MOST_BARS:
            charts.plot(figures.separation_bars(found), "How well each column separates")
        else:
            half = MOST_BARS // 2
            text.line(f"The best {half} and the worst {half} of {len(found):,}.", quiet=True)
            ends = found[:half] + found[-half:]
            charts.plot(figures.separation_bars(ends), "How well each column separates")
    with actions:
        if len(found) > 1:
            _offer([one.column for one in reversed(found)], [o.column for o in found if o.is_noise])
        _dropped(run)


def _offer(worst_first: list[str], noise: list[str]) -> None:
    if noise:
        title = state.work().table.codebook.title
        text.line(
            f"The clusters hardly differ in {listing(quote(title(name)) for name in noise)}. "
            "Dropping such a column can sharpen them."
        )
    else:
        text.line("No column is only noise: each helps to tell the clusters apart.")
    with st.container(horizontal=True, wrap=False, vertical_alignment="bottom"):
        name = controls.field(
            st.selectbox,
            "Column to drop",
            View,
            "to_drop",
            worst_first[0],
            options=of_columns(worst_first),
        )

        def drop_chosen() -> None:
            chosen = state.view().to_drop
            _drop([chosen if chosen in worst_first else name])

        controls.button("Drop", drop_chosen, key="drop", about=worst_first)
    if 1 < len(noise) < len(worst_first):
        label = f"Drop all {len(noise)} noise columns"
        controls.button(label, partial(_drop, noise), key="drop-noise", about=noise)


def _drop(columns: list[str]) -> None:
    state.change(state.work().preparation.with_role(columns, "describe"))
    state.edit(View, dropped=tuple(dict.fromkeys([*state.view().dropped, *columns])))


def _dropped(run: Run) -> None:
    preparation = run.analysis.preparation
    dropped = [name for name in preparation.described if name in state.view().dropped]
    if dropped:
        notice = Notice(
            "columns_dropped",
            "Dropped {count}: {columns}. A dropped column still describes the clusters.",
            remedies=(Remedy("Bring back", preparation.with_role(dropped, "cluster")),),
            count=Count(len(dropped), "column"),
            columns=Names(dropped),
        )
        text.notices([notice], key="dropped")
