"""The rows of each cluster: what they are called, how well they fit, and a search through them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from clustering_core.arrays import Flags, Floats, Ints
from clustering_core.cache import cached
from clustering_core.numerics import (
    group_rows,
    sampled_silhouettes,
    silhouettes,
    taken,
    with_copies,
)
from clustering_core.preparing import outliers, spelled
from clustering_core.reading import Table, distinct
from clustering_core.run import Run
from clustering_core.scoring import EXACT_ROWS

MOST_DESCRIBED = 100  # clusters; any smaller ones get a size and a number only
REFERENCE_ROWS = 600
OUTLINE_STEPS = 120


@cached
def members(run: Run) -> dict[int, Ints]:
    """Matrix rows by cluster, from 1 to at most `MOST_DESCRIBED`, then any noise as 0."""
    noise, *clusters = group_rows(np.minimum(run.clustering.labels, MOST_DESCRIBED + 1))
    return dict(enumerate(clusters[:MOST_DESCRIBED], 1)) | ({0: noise} if len(noise) else {})


def quantiles(values: Floats, shares: tuple[float, ...], weights: Floats | None = None) -> Floats:
    """Of the cells that are filled in; NaN if there are none."""
    filled = ~np.isnan(values)
    present = np.sort(with_copies(values[filled], taken(weights, filled)))
    if not len(present):
        return np.full(len(shares), np.nan)
    if weights is not None:  # the least and the greatest, however light
        present[[0, -1]] = np.nanmin(values), np.nanmax(values)
    places = np.array(shares) * (len(present) - 1)
    below, above = present[np.floor(places).astype(int)], present[np.ceil(places).astype(int)]
    return np.asarray(below + (above - below) * (places % 1))


def row_names(run: Run, rows: Ints) -> list[str]:
    """For these matrix rows: the cell in the row-name column, or else the row's place."""
    places = run.features.rows[rows]
    in_file = places + 1 if run.table.row_numbers is None else run.table.row_numbers[places]
    numbered = [f"Row {number}" for number in in_file.tolist()]
    if (name := run.analysis.preparation.row_name) is None:
        return numbered
    cells = run.table.frame[name].iloc[places]
    cells = (cells.map(spelled, "ignore") if cells.dtype.kind == "f" else cells).astype("str")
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


@dataclass(frozen=True, eq=False)
class Fits:
    """For each matrix row. Noise, and the rows of a lone cluster, have NaN and no runner-up (0)."""

    silhouette: Floats
    runner_up: Ints  # the other cluster whose rows are nearest on average
    note: str = ""  # says so if they are estimates


@dataclass(frozen=True, eq=False)
class Outline:
    """One cluster's part of a silhouette plot."""

    cluster: int
    size: int
    mean: float
    misfits: int  # rows that are on average nearer to another cluster
    heights: Floats  # evenly spaced among its rows, from the best fit to the worst


@cached
def fits(run: Run) -> Fits:
    matrix, labels, k = run.features.points.cells, run.clustering.labels, run.clustering.k
    weights, radius = run.features.points.weights, run.features.points.radius
    if k < 2:
        return Fits(np.full(len(labels), np.nan), np.zeros_like(labels))
    if len(labels) <= EXACT_ROWS:
        (found,), note = silhouettes(matrix[:], [labels], weights, radius), ""
    else:
        each = int(np.clip(REFERENCE_ROWS // k, 2 if k >= 100 else 30, 200))
        found = sampled_silhouettes(matrix, labels, each, weights, radius)
        note = (
            f"Silhouettes and runners-up are estimated against a sample of up to {each} rows of "
            "each cluster."
        )
    return Fits(np.where(labels > 0, found.values, np.nan), found.runner_up * (labels > 0), note)


@cached
def outlines(run: Run) -> tuple[Outline, ...]:
    """For clusters 1 to at most `MOST_DESCRIBED`; none unless there are two clusters."""
    found = []
    for cluster, rows in members(run).items():
        if cluster and run.clustering.k > 1:
            values, weights = fits(run).silhouette[rows], taken(run.features.points.weights, rows)
            heights = quantiles(
                values, tuple(np.linspace(1, 0, min(len(rows), OUTLINE_STEPS))), weights
            )
            misfits, mean = int(np.sum(values < 0)), float(np.average(values, weights=weights))
            found.append(Outline(cluster, len(rows), mean, misfits, heights))
    return tuple(found)


@cached
def row_fits(run: Run) -> pd.DataFrame:
    """By position in the table: `cluster`, `silhouette`, `runner_up` and `outlier`, or else the
    reason why the row was `left_out`. What a row lacks is missing.
    """
    features, found = run.features, fits(run)
    total = len(run.table.frame)
    place = np.full(total, -1)
    place[features.rows] = np.arange(len(features.rows))
    runner_up = np.pad(found.runner_up, (0, 1))[place].astype(np.int32)
    columns = {
        "cluster": run.labels.array,
        "silhouette": np.append(found.silhouette, np.nan)[place],
        "probability": pd.Series(run.clustering.probabilities, features.rows, float),
        "runner_up": pd.arrays.IntegerArray(runner_up, mask=runner_up == 0),
        "outlier": np.append(outliers(features.points), False)[place],
        "left_out": features.left_out,
    }
    return pd.DataFrame(columns, pd.RangeIndex(total))


@cached
def rows_matching(table: Table, query: str) -> Flags:
    """Rows with this text in some cell, in any letter case, or with a number equal to it."""
    query = query.strip()
    found = np.full(len(table.frame), not query)
    number = pd.to_numeric(query.replace(",", ""), errors="coerce")
    for name, kind in table.kinds.items() if query else ():
        cells = table.frame[name]
        if kind == "number":
            found |= cells.to_numpy(float, na_value=np.nan) == number
        elif kind != "yes_no":
            texts = cells.astype("str")
            found |= texts.str.contains(query, case=False, regex=False, na=False).to_numpy(bool)
    return found
