"""Rows as the analyst knows them."""

from typing import Any

import numpy as np
import pandas as pd

from clustering_core.arrays import Ints
from clustering_core.preparing import spelled
from clustering_core.reading import distinct
from clustering_core.run import Run


def row_names(run: Run, rows: Ints) -> list[str]:
    """For these matrix rows: the cell in the row-name column, or else the row's place."""
    places = run.features.rows[rows]
    in_file = places + 1 if run.table.row_numbers is None else run.table.row_numbers[places]
    numbered = [f"Row {number}" for number in in_file.tolist()]
    if (name := run.analysis.preparation.row_name) is None:
        return numbered
    cells = run.table.frame[name].iloc[places].astype("str")
    return [
        cell if isinstance(cell, str) else number
        for cell, number in zip(cells.tolist(), numbered, strict=True)
    ]


def row_table(run: Run, rows: Ints) -> pd.DataFrame:
    """These matrix rows with all their columns, in file order, indexed by cluster."""
    places = np.sort(run.features.rows[rows])
    (title,) = distinct(["Cluster"], run.table.kinds)
    return run.table.frame.iloc[places].set_axis(pd.Index(run.labels.iloc[places], name=title))


def printed(cell: Any) -> str:
    if pd.isna(cell):
        return ""
    if isinstance(cell, pd.Timestamp):
        return cell.date().isoformat()
    if isinstance(cell, bool):
        return "Yes" if cell else "No"
    return spelled(cell) if isinstance(cell, float) else str(cell)
