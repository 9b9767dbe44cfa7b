"""The heat map under the dendrogram: its settings, its files, and its data for the browser."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import streamlit as st

from clustering_core import figures
from clustering_core.algorithms import Tree
from clustering_core.cache import digest
from clustering_core.explaining import MOST_STRIPS, HeatMapSettings, ReportSettings
from clustering_core.exporting import export_bytes
from clustering_core.figures import HeatMap
from clustering_core.figures.heat_picture import LONGEST_ON_SCREEN
from clustering_core.run import Run
from clustering_core.wording import count
from cutline.dashboard import controls, names, state, text, transfer
from cutline.dashboard.features import panels

END, EMPTY = 1000, -(2**15)  # shades, as heat.js reads them
COLOURS = {"z_scores": "Z-scores", "values": "Values"}
MOST_LISTED = 26


def settings() -> HeatMapSettings:
    return state.document().report.heat_map


def _change(field: str, value: object) -> None:
    """A cleared box brings back the default."""
    value = HeatMapSettings.model_fields[field].default if value is None else value
    state.edit(ReportSettings, heat_map=settings().changed(**{field: value}))


def cut_columns(groups: int) -> None:
    _change("column_groups", groups)


def _setting(widget: Callable[..., Any], field: str, value: object, **options: Any) -> None:
    about = HeatMapSettings.model_fields[field]
    controls.bound(
        widget,
        str(about.title),
        key=f"heat-{field}",
        value=value,
        on_change=partial(_change, field),
        help=about.description,
        **options,
    )


def choose(run: Run, heat: HeatMap) -> None:
    chosen, row = heat.settings, partial(st.container, horizontal=True, wrap=False, gap="xsmall")
    with row():
        _setting(st.selectbox, "colours", chosen.colours, options=COLOURS)
        if heat.column_tree:
            _setting(partial(st.number_input, value=None), "column_groups", heat.groups, step=1)
        panels.most_varying()
    shown = [strip.column for strip in heat.strips]
    if offered := list(dict.fromkeys([*figures.strip_columns(run.features)[0], *shown])):
        _setting(
            st.multiselect,
            "strips",
            shown,
            options=names.of_columns(offered),
            max_selections=MOST_STRIPS,
            placeholder="None",
        )
    with row(gap="small"):
        _setting(st.toggle, "column_tree", heat.column_tree is not None)
        if min(len(heat.across), len(heat.down)) <= figures.MOST_ORDERED:
            _setting(st.toggle, "optimal_order", chosen.optimal_order)
    if heat.cells.note:
        text.line(heat.cells.note, quiet=True)


def downloads(run: Run) -> None:
    stem = Path(state.work().source.name).stem
    report = ReportSettings(heat_map=settings().naming_only(run.table.kinds))
    for suffix in ("png", "svg"):
        build = partial(export_bytes, run, f".{suffix}", names.of(run), report=report)
        label = f"Save {suffix.upper()}"
        transfer.download_button(label, build, f"{stem} heat map.{suffix}", key=f"heat-{suffix}")


def column_groups(heat: HeatMap) -> None:
    """Their members in full, to copy into a paper or another program."""
    if heat.groups == 1:
        return
    with st.expander("Columns in each group", type="compact"):
        for group in range(min(heat.groups, MOST_LISTED)):
            members = [heat.cells.names[at] for at in heat.down if heat.group_of[at] == group]
            text.line(f"{figures.letters(group)}: {count(len(members), 'column')}", strong=True)
            st.code(", ".join(members), language=None, wrap_lines=True)
        if heat.groups > MOST_LISTED:
            text.line(f"Listed: the first {MOST_LISTED} groups.", quiet=True)


def merges(tree: Tree) -> dict[str, Any]:
    """As tree.js takes them."""
    return {
        "first": tree.merges[:, 0].astype(int),
        "second": tree.merges[:, 1].astype(int),
        "heights": np.ascontiguousarray(tree.heights),
        "leafSizes": np.bincount(tree.leaf_of_row),
    }


def as_data(heat: HeatMap, key: str, two_way: bool) -> dict[str, Any]:
    shades = np.nan_to_num(np.rint(END * heat.shades).clip(EMPTY + 1, -EMPTY - 1), nan=EMPTY)
    with np.errstate(over="ignore"):
        values = heat.arranged(heat.cells.values).astype(np.float32)
    strips = [
        {
            "title": s.title,
            "levels": s.levels,
            "colours": s.colours,
            "ofPlace": s.of_leaf[heat.across],
        }
        for s in heat.strips
    ]
    cells = {
        "key": key,
        "names": [heat.cells.names[at] for at in heat.down],
        "answers": [heat.cells.answers[at] for at in heat.down],
        "labels": heat.column_labels(LONGEST_ON_SCREEN if two_way else 20),
        "shades": shades.astype(np.int16),
        "values": values,
        "endScore": heat.colour_key.high if heat.settings.colours == "z_scores" else None,
        "colours": heat.colour_key.colours,
        "strips": strips,
    }
    columns = heat.column_tree
    return {
        "cells": cells,
        "leafAt": heat.across,
        "columns": columns and merges(columns),
        "columnsKey": digest(heat.cells, columns and columns.merges.tobytes()),
        "margins": asdict(figures.Margins.of(heat)) if two_way else None,
        "colourKey": figures.key_picture(heat).svg(on_paper=False) if two_way else "",
    }
