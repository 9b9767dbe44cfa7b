"""What a preparation does to the distances and the rows, for the analyst to see."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from clustering_core.arrays import Floats
from clustering_core.cache import cached
from clustering_core.preparing import scaling
from clustering_core.preparing.features import Features
from clustering_core.preparing.fitted import Categories, Fitted, incomplete_rows
from clustering_core.preparing.fitting import extreme_rows, fit_and_apply
from clustering_core.preparing.preparation import Preparation
from clustering_core.preparing.proposing.blocks import Block
from clustering_core.preparing.values import values_of
from clustering_core.reading import Table

NEAR_DUPLICATE = 0.9
_CORRELATED_CELLS = 5_000_000


@dataclass(frozen=True)
class RowsLost:
    too_empty: int  # left out whatever is chosen
    with_an_empty_cell: int
    extreme: int


def rows_lost(table: Table, preparation: Preparation) -> RowsLost:
    """What each way of dealing with empty cells and extreme values would cost."""
    return (
        _rows_lost(table, preparation.for_matrix()) if preparation.clustered else RowsLost(0, 0, 0)
    )


@cached
def _rows_lost(table: Table, preparation: Preparation) -> RowsLost:
    values = [values_of(table, column) for column in preparation.columns]
    too_empty, gappy = (len(incomplete_rows(values, way)) for way in ("median", "leave_out"))
    return RowsLost(too_empty, gappy, extreme_rows(values, preparation))


def distance_shares(features: Features) -> pd.DataFrame:
    """Each clustered column's share of the squared distance between rows, `before` and `after`.

    Before is in the file's own units. After is as prepared, weights included, ahead of any PCA.
    """
    return _distance_shares(features.table, features.preparation.for_matrix())


@cached
def _distance_shares(table: Table, preparation: Preparation) -> pd.DataFrame:
    outcome = fit_and_apply(table, preparation.changed(variance_kept=None))
    before = []
    for fitted in outcome.fitted.columns:
        values = values_of(table, fitted.column).take(outcome.rows)
        if isinstance(fitted, Categories):  # unscaled, two different levels are 1 apart
            shares = np.bincount(fitted.places(values)) / len(outcome.rows)
            before.append(np.sqrt(np.sum(shares * (1 - shares)) / 2))
        else:
            before.append(scaling.mean_and_deviation(values.present)[1])
    sources = [column.name for column in outcome.fitted.sources]
    after = pd.Series(outcome.points.matrix.var(axis=0)).groupby(sources, sort=False).sum()
    frame = pd.DataFrame({"before": (np.array(before) / max(before)) ** 2, "after": after})
    return frame / frame.sum()


def correlations(features: Features) -> tuple[pd.DataFrame, int]:
    """Between the prepared columns, categories aside, and the number of rows it rests on."""
    return _correlations(features.table, features.preparation.for_matrix())


@cached
def _correlations(table: Table, preparation: Preparation) -> tuple[pd.DataFrame, int]:
    outcome = fit_and_apply(table, preparation.changed(variance_kept=None))
    matrix = outcome.points.matrix
    sample = matrix[:: matrix.size // _CORRELATED_CELLS + 1]
    varying = np.ptp(sample, axis=0) > 0
    places = {name: at for name, at in _measures(outcome.fitted).items() if varying[at]}
    scores = sample[:, list(places.values())]
    scores = scores - scores.mean(axis=0)
    scores /= np.abs(scores).max(axis=0)
    scores /= np.linalg.norm(scores, axis=0)
    names = list(places)
    return pd.DataFrame(np.clip(scores.T @ scores, -1, 1), names, names), len(sample)


def near_duplicates(
    correlations: pd.DataFrame, blocks: Sequence[Block]
) -> dict[str, tuple[str, float]]:
    """Each column that says nearly the same as an earlier one that stays, with that one and r.

    Columns of one block are expected to be alike, and are not counted.
    """
    names, matrix = list(correlations.columns), correlations.to_numpy(copy=True)
    for block in blocks:
        inside = correlations.columns.isin(block.names)
        matrix[np.ix_(inside, inside)] = 0
    stays = np.zeros(len(names), bool)
    found = {}
    for at, name in enumerate(names):
        strengths = np.abs(matrix[at]) * stays
        closest = int(strengths.argmax())
        if strengths[closest] >= NEAR_DUPLICATE:
            found[name] = (names[closest], float(matrix[at, closest]))
        else:
            stays[at] = True
    return found


def curves(features: Features, block: tuple[str, ...], most: int) -> pd.DataFrame:
    """Up to `most` rows across a block: scaled if it is grouped by shape, or else as read."""
    fitted, members = features.fitted, set(block)
    columns = [f.column for f in fitted.columns if f.column.name in members]
    rows = features.rows[:: len(features.rows) // most + 1]
    lines: Floats = np.array([values_of(features.table, c).numbers[rows] for c in columns])
    if features.preparation.is_shaped(*block):
        lines = scaling.shapes(lines, fitted.scaling)
    return pd.DataFrame(lines.T, columns=[column.name for column in columns])


def _measures(fitted: Fitted) -> dict[str, int]:
    return {c.name: at for at, c in enumerate(fitted.sources) if c.treat_as != "categories"}
