"""Who moved between two results."""

from collections.abc import Sequence

import pandas as pd
import streamlit as st

from clustering_core import comparing, figures
from clustering_core.arrays import Ints
from clustering_core.figures import move_diagram
from cutline.dashboard import charts, controls, names, tables, text
from cutline.dashboard.compare.results import Result
from cutline.document import View


def choose(label: str, results: Sequence[Result], default: int) -> Result:
    by_id = {result.id: result for result in results}
    chosen = controls.field(
        st.selectbox,
        label,
        View,
        f"compare_{label.lower()}",
        results[default].id,
        options={result.id: result.name for result in results},
    )
    return by_id[chosen]


def moves(first: Result, second: Result) -> None:
    found = comparing.agreement(first.run, second.run)
    text.line(found.sentence, strong=True)
    diagram, listed = st.columns([7, 5], gap="medium")
    with diagram:
        figure = move_diagram(
            figures.moves(first.run, second.run, [first.slots, second.slots]),
            [first.name, second.name],
            [names.numbered(each.run) for each in (first, second)],
        )
        charts.plot(figure, key="moves", height=510, label="Flow of rows between the two results")
    if not len(found.moved):
        return
    with listed:
        rows = found.moved[: tables.MOST_LISTED + 1]
        index = pd.MultiIndex.from_arrays(
            [
                found.row_numbers[: len(rows)],
                *map(_spelled, (found.before[rows], found.after[rows])),
            ],
            names=["Row\u00a0", "From\u00a0", "To\u00a0"],
        )
        table = first.run.table
        tables.rows(table.frame.iloc[rows].set_axis(index), table, "Rows that moved", height=440)
        text.line("A row moved if it left the cluster that matches its old one best.", quiet=True)


def _spelled(labels: Ints) -> list[str]:
    return [str(label or "Noise") for label in labels.tolist()]
