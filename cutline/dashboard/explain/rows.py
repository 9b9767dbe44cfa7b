"""The silhouette plot, and the table of rows with the way to set outliers aside."""

import numpy as np
import pandas as pd
import streamlit as st

from clustering_core import explaining, figures
from clustering_core.arrays import Ints
from clustering_core.figures import MOST_DRAWN, Legend
from clustering_core.preparing import MOST_OUTLIER_ROUNDS, outliers_note
from clustering_core.reading import distinct
from clustering_core.run import Run
from clustering_core.wording import count
from cutline.dashboard import charts, controls, names, state, tables, text
from cutline.dashboard.explain import footnotes
from cutline.document import View

MOST_CELLS = 100_000
KINDS = ["All rows", "Most typical", "Worst fit first", "Outliers", "Left out"]


def show(run: Run) -> None:
    legend, fits = names.legend(run), explaining.row_fits(run)
    if outlines := explaining.outlines(run):
        charts.plot(figures.silhouette_plot(outlines, legend), "Silhouette plot")
    with st.container(horizontal=True, vertical_alignment="center"):
        hint = "Search the rows"
        query = controls.search(hint, "row_search", hint, label_visibility="collapsed", width=240)
        clusters = list(range(1, min(run.clustering.k, explaining.MOST_DESCRIBED) + 1))
        kind = controls.field(
            st.selectbox,
            "Rows to list",
            View,
            "row_kind",
            KINDS[0],
            options=[*KINDS, *clusters, *[0] * bool((fits["cluster"] == 0).any())],
            format_func=lambda kind: kind if isinstance(kind, str) else legend.title(kind),
            label_visibility="collapsed",
            width=300,
        )
        _outliers(run, int(fits["outlier"].sum()))
    done = [notice for notice in run.features.notices if notice.code == "outliers_set_aside"]
    text.notices(done, key="outliers")
    places = _listed(run, fits, kind)
    places = places[explaining.rows_matching(run.table, query)[places]]
    most = min(tables.MOST_LISTED, max(MOST_CELLS // len(run.table.kinds), 100))
    if len(places):
        _table(run, fits, places[:most], legend)
    footnotes.show(
        run,
        MOST_DRAWN,
        f"{count(len(places), 'row')}"
        + (f"; the first {most:,} are listed." if len(places) > most else "."),
        "A silhouette near 1 is a row deep inside its cluster; below 0, it is nearer to the "
        "runner-up. An outlier has almost no other rows near it.",
        explaining.fits(run).note,
        outliers_note(run.features.points),
    )


def _outliers(run: Run, flagged: int) -> None:
    preparation = run.analysis.preparation
    rounds = preparation.outlier_rounds + 1
    if flagged and rounds <= MOST_OUTLIER_ROUNDS:
        controls.button(
            f"Set {count(flagged, 'more outlier' if rounds > 1 else 'outlier')} aside",
            state.changing_to(preparation.changed(outlier_rounds=rounds)),
            key="set-aside",
            about=rounds,
            help="Cluster again without them. They stay in the downloads, with the reason.",
        )
    else:
        words = count(flagged, "outlier") if flagged else "No row stands alone as an outlier."
        text.line(words, quiet=True)


def _listed(run: Run, fits: pd.DataFrame, kind: str | int) -> Ints:
    """Positions in the table."""
    if kind == "Most typical":
        typical = [row for portrait in explaining.portraits(run) for row in portrait.typical]
        return run.features.rows[typical]
    if kind == "Worst fit first":
        return np.argsort(fits["silhouette"].to_numpy(), kind="stable")
    if kind == "Outliers":
        return np.flatnonzero(fits["outlier"])
    if kind == "Left out":
        return np.flatnonzero(fits["left_out"].notna())
    if kind == "All rows":
        return np.arange(len(fits))
    return np.flatnonzero((fits["cluster"] == kind).to_numpy(bool, na_value=False))


def _table(run: Run, fits: pd.DataFrame, places: Ints, legend: Legend) -> None:
    shown, numbers = fits.iloc[places].reset_index(drop=True), run.table.row_numbers
    cells = run.table.frame.iloc[places].reset_index(drop=True)

    def titles(clusters: "pd.Series[int]") -> "pd.Series[str]":
        return clusters.astype(object).map(legend.title, na_action="ignore").astype("str")

    added = {
        "Row": places + 1 if numbers is None else numbers[places],
        "Cluster": titles(shown["cluster"]).fillna("Left out: " + shown["left_out"]),
        **shown[["probability"]].dropna(axis=1, how="all").round(3).rename(columns=str.title),
        "Silhouette": shown["silhouette"].round(2),
        "Runner-up": titles(shown["runner_up"]),
        "Outlier": np.where(shown["outlier"], "Outlier", ""),
    }
    # The file may have a "Cluster" of its own.
    frame = pd.DataFrame(added).set_axis(distinct(added, run.table.kinds), axis=1)
    frame = pd.concat([frame, cells], axis=1)
    if name := run.analysis.preparation.row_name:
        frame.insert(1, name, frame.pop(name))
    tables.rows(frame, run.table, "Each row's cluster and fit", height=282, hide_index=True)
