"""The scatter plot of the rows, its controls, and the rows a lasso catches."""

from dataclasses import dataclass
from functools import partial
from typing import Any, cast

import numpy as np
import pandas as pd
import streamlit as st

from clustering_core import explaining, figures
from clustering_core.arrays import Ints
from clustering_core.cache import cached, digest
from clustering_core.preparing import Features
from clustering_core.run import Run
from clustering_core.shortening import labels
from clustering_core.wording import count
from cutline.dashboard import bridge, controls, edits, state, tables, text
from cutline.dashboard.names import of_columns
from cutline.document import Charts, View

MOST_HOVER_COLUMNS = 8
MAP_PIXELS = 1_200  # the outlines bear some zooming in
COLOURS = {"palette": figures.PALETTE, "grey": figures.NOISE_COLOUR}


@dataclass(frozen=True, eq=False)
class Scatter:
    """A choice of axes, and the matrix rows drawn on them."""

    key: str
    run: Run
    names: tuple[figures.AxisName, ...]  # none for a projection
    x: figures.Axis
    y: figures.Axis
    rows: Ints
    caveat: str  # what a projection distorts


def choose_axes(run: Run) -> Scatter:
    """Draws the pickers."""
    names: tuple[figures.AxisName, ...] = ()
    if projection := _choose_projection(run):
        found = figures.projection(run, projection)
        x, y, caveat = found.x, found.y, found.caveat
    else:
        names, caveat = _choose_names(run), ""
        x, y = (figures.axis(run.features, name) for name in names)
    rows = figures.plotted_rows(x, y, run.clustering.labels)
    preparation = run.analysis.preparation
    key = digest(x, y, rows.tobytes(), preparation.row_name, preparation.known_label)
    return Scatter(key, run, names, x, y, rows, caveat)


def _choose_projection(run: Run) -> figures.ProjectionName | None:
    if not (offered := figures.projections_for(run.features)):
        return None
    views = {"axes": "Two axes"} | {name: figures.PROJECTIONS[name] for name in offered}
    first = "map" if run.analysis.preparation.clustered_location and "map" in views else "axes"
    chosen = controls.field(
        st.selectbox,
        "View",
        Charts,
        "projection",
        first,
        options=views,
    )
    return None if chosen == "axes" else cast(figures.ProjectionName, chosen)


def _choose_names(run: Run) -> tuple[figures.AxisName, ...]:
    options = figures.axis_names(run.table, run.features)
    defaults = figures.default_axes(run.table, run.features, run.analysis.preparation.clustered)
    columns = of_columns([name for name in options if isinstance(name, str)])
    return tuple(
        controls.field(
            st.selectbox,
            label,
            Charts,
            f"axis_{label.lower()}",
            default,
            options=options,
            format_func=lambda name: columns.get(name) or figures.made_axis(name),
        )
        for label, default in zip(("Across", "Up"), defaults, strict=True)
    )


def choose_colour(run: Run) -> bool:
    """Draws the picker if there is a known label; true to colour by it."""
    known = run.analysis.preparation.known_label
    return known is not None and controls.field(
        st.selectbox,
        "Colour by",
        Charts,
        "colour_by_known",
        options={False: "Cluster", True: known},
    )


def show(scatter: Scatter, height: int, by_known: bool = False) -> None:
    """The colours come from the tuning plot or the dendrogram on the same page."""
    known = scatter.run.analysis.preparation.known_label
    data = {
        "height": height,
        "known": _known_grouping(scatter, known) if by_known and known else None,
        "lasso": _lasso(scatter),
        **COLOURS,
    }
    bridge.mount(
        "scatter",
        data,
        key="scatter",
        bulk=_points(scatter),
        on_event=partial(_keep_lasso, scatter),
    )
    if caveats := _caveats(scatter):
        text.line(" ".join(caveats), quiet=True)


def lassoed_rows(scatter: Scatter, movable: bool = False) -> None:
    if len(outline := _lasso(scatter)) < 3:
        return
    rows = figures.rows_inside(scatter.x, scatter.y, outline)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.header(f"{count(len(rows), 'row')} in the lasso", anchor=False, width="content")
        controls.button("Clear", partial(state.edit, View, lasso={}), key="unlasso", size="small")
        if movable and len(rows):
            edits.move_picker(scatter.run, rows)
    tables.rows(explaining.row_table(scatter.run, rows), scatter.run.table, "Rows in the lasso")


def _view(scatter: Scatter) -> str:
    """Zoom and lasso last while this stays the same."""
    if not scatter.names:
        return scatter.x.key
    moving = any(isinstance(name, int) for name in scatter.names)
    return digest(scatter.run.table, scatter.names, moving and scatter.run.features.points.key)


def _keep_lasso(scatter: Scatter, outline: list[list[float]]) -> None:
    state.edit(View, lasso={_view(scatter): outline})


def _lasso(scatter: Scatter) -> list[list[float]]:
    return state.view().lasso.get(_view(scatter), [])


def _caveats(scatter: Scatter) -> list[str]:
    drawable = int((~np.isnan(scatter.x.values + scatter.y.values)).sum())
    caveats = [scatter.caveat] if scatter.caveat else []
    if len(scatter.rows) < drawable:
        caveats.append(
            f"A sample of {len(scatter.rows):,} of {drawable:,} rows is drawn, with outliers and "
            "small clusters kept. Sizes and downloads use every row."
        )
    if undrawn := len(scatter.x.values) - drawable:
        lack = "no place" if scatter.x.map else "an empty cell on these axes"
        caveats.append(f"Not drawn: {count(undrawn, 'row')} with {lack}.")
    if scatter.x.spread is not None or scatter.y.spread is not None:
        caveats.append("Equal values are spread out a little, so that every point shows.")
    return caveats


@cached
def _points(scatter: Scatter) -> bridge.Bulk:
    run, rows = scatter.run, scatter.rows
    preparation = run.analysis.preparation
    found, location = scatter.x.map, preparation.location
    on_axes = location.columns if found and location else scatter.names
    shown = [*on_axes, preparation.known_label, *preparation.clustered]
    columns = [*dict.fromkeys(name for name in shown if isinstance(name, str))][:MOST_HOVER_COLUMNS]
    return bridge.bulk(
        scatter.key,
        {
            "view": _view(scatter),
            "x": _axis(scatter.x, rows),
            "y": _axis(scatter.y, rows),
            "map": found
            and {
                "layout": found.basemap.layout(MAP_PIXELS, scale_bar=False),
                "unit": found.projection.unit,
            },
            "rowNames": explaining.row_names(run, rows),
            "hover": [
                {"name": label, **_cells(run.features, name, rows)}
                for name, label in zip(columns, labels(columns, 28), strict=True)
            ],
        },
    )


def _axis(axis: figures.Axis, rows: Ints) -> dict[str, Any]:
    return {
        "title": labels([axis.title], 64)[0],
        "kind": axis.kind,
        "ticks": axis.ticks,
        "values": axis.placed[rows],
    }


def _cells(features: Features, name: str, rows: Ints) -> dict[str, Any]:
    cells = features.column(name).iloc[rows]
    if pd.api.types.is_any_real_numeric_dtype(cells):
        return {"values": cells.to_numpy(float, na_value=np.nan)}
    codes, levels = pd.factorize(cells.astype("str"))
    return {"values": codes, "levels": list(levels)}


@cached
def _known_grouping(scatter: Scatter, name: str) -> dict[str, Any]:
    known = scatter.run.features.column(name)
    sizes = known.value_counts()
    return {
        "labels": sizes.index.get_indexer(pd.Index(known.iloc[scatter.rows])) + 1,
        "slots": np.arange(len(sizes)),
        "sizes": sizes.to_numpy(int),
        "names": [str(level) for level in sizes.index],
        "noise": int(known.isna().sum()),
        "noiseName": "No label",
    }
