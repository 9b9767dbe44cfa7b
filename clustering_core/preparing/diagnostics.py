"""What a preparation does to the distances, the rows and each column, for the analyst to see."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from clustering_core.arrays import Floats, subset
from clustering_core.cache import cached
from clustering_core.numerics import fair_sample
from clustering_core.preparing import scaling
from clustering_core.preparing.blocks import Block
from clustering_core.preparing.features import Features
from clustering_core.preparing.fitting import extreme_rows, fit_and_apply
from clustering_core.preparing.left_out import incomplete_rows
from clustering_core.preparing.preparation import Column, Preparation
from clustering_core.preparing.transform import Categories, Fitted, Measure
from clustering_core.preparing.values import Values, known_cells, spelled, values_of
from clustering_core.reading import Table
from clustering_core.wording import number

NEAR_DUPLICATE = 0.9
_CORRELATED_CELLS = 5_000_000
BARS = 20


@dataclass(frozen=True)
class RowsLost:
    too_empty: int  # left out however cells are filled
    with_an_empty_cell: int
    extreme: int
    few_answers: int = 0


def rows_lost(table: Table, preparation: Preparation) -> RowsLost:
    """What each way of dealing with empty cells and extreme values would cost."""
    return (
        _rows_lost(table, preparation.for_matrix()) if preparation.clustered else RowsLost(0, 0, 0)
    )


@cached
def _rows_lost(table: Table, preparation: Preparation) -> RowsLost:
    values = [values_of(table, column) for column in preparation.features]
    too_empty, gappy, few = (
        len(incomplete_rows(values, way)) for way in ("median", "leave_out", "estimate")
    )
    return RowsLost(too_empty, gappy, extreme_rows(values, preparation), few)


def distance_shares(features: Features) -> pd.DataFrame:
    """Each clustered column's share of the squared distance between rows, `before` and `after`.

    Before is in the file's own units. After is as prepared, weights included, ahead of any PCA.
    """
    return _distance_shares(features.table, features.preparation.for_matrix())


@cached
def _distance_shares(table: Table, preparation: Preparation) -> pd.DataFrame:
    outcome = fit_and_apply(table, preparation.changed(variance_kept=None))
    before, points, weights = [], outcome.points, outcome.points.weights
    for fitted in outcome.fitted.columns:
        values = values_of(table, fitted.column).take(outcome.rows, weights)
        if isinstance(fitted, Categories):  # unscaled, two different levels are 1 apart
            shares = points.sizes(fitted.places(values)) / points.total
            before.append(np.sqrt(np.sum(shares * (1 - shares)) / 2))
        else:
            before.append(scaling.mean_and_deviation(values.present, values.present_weights)[1])
    sources = [column.name for column in outcome.fitted.sources]
    matrix = (
        points.cells if weights is None else subset(points.cells, fair_sample(points, len(points)))
    )
    after = pd.Series(matrix.var(axis=0)).groupby(sources, sort=False).sum()
    frame = pd.DataFrame({"before": (np.array(before) / max(before)) ** 2, "after": after})
    return frame / frame.sum()


def correlations(features: Features) -> tuple[pd.DataFrame, int]:
    """Between the prepared columns, categories aside, and the number of rows it rests on."""
    return _correlations(features.table, features.preparation.for_matrix())


@cached
def _correlations(table: Table, preparation: Preparation) -> tuple[pd.DataFrame, int]:
    outcome = fit_and_apply(table, preparation.changed(variance_kept=None))
    matrix = outcome.points.cells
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
    sources, up = enumerate(fitted.sources), fitted.place[2:]
    return {c.name: at for at, c in sources if c.treat_as != "categories" and at not in up}


@dataclass(frozen=True)
class Distribution:
    labels: tuple[str, ...]  # of each bar: a level, or where its range starts
    counts: tuple[int, ...]
    empty: int
    continuous: bool = False


def distribution(table: Table, column: Column) -> Distribution:
    """In the file's own units, over all rows. Missing-value codes count as empty."""
    return _distribution(table, column.changed(role="cluster", weight=1, log=False))


@cached
def _distribution(table: Table, column: Column) -> Distribution:
    if column.treat_as == "categories":
        cells = known_cells(table.frame[column.name], column)
        top = cells.value_counts(sort=False).nlargest(BARS)
        levels = tuple(map(spelled, top.index.tolist()))
        return Distribution(levels, tuple(top.tolist()), int(cells.isna().sum()))
    values = values_of(table, column)
    if column.is_amount:
        counts, starts, continuous = _bars(values.present)
        if column.treat_as == "date":  # these count backwards
            return Distribution(_days(starts[::-1], column), counts[::-1], values.empty, continuous)
        return Distribution(_numbers(starts), counts, values.empty, continuous)
    labels, first = (column.order, 1) if column.treat_as == "ordered" else (("No", "Yes"), 0)
    tally = np.bincount(values.present.astype(np.intp) - first, minlength=len(labels))
    return Distribution(labels, tuple(tally.tolist()), values.empty)


def transformed(features: Features, name: str) -> Distribution | None:
    """After the log and the cap; None if the column gets neither."""
    for fitted in features.fitted.columns:
        if fitted.column.name == name and isinstance(fitted, Measure):
            values = values_of(features.table, fitted.column).take(features.rows).present
            after = fitted.unscaled(Values(values))
            if not np.array_equal(after, values):
                counts, starts, continuous = _bars(after)
                return Distribution(_numbers(starts), counts, 0, continuous)
    return None


def _bars(numbers: Floats) -> tuple[tuple[int, ...], Floats, bool]:
    """Counts, where each bar starts, and whether a bar holds a range of values."""
    if not len(numbers):
        return (), numbers, False
    low, span = float(numbers.min()), float(np.ptp(numbers))
    width = span / BARS or 1.0
    whole = bool((numbers == np.rint(numbers)).all())
    if whole:  # bars of unequal numbers of whole values would draw a comb
        width = float(np.ceil((span + 1) / BARS))
    counts = np.bincount(np.minimum((numbers - low) / width, BARS - 1).astype(np.intp))
    return tuple(counts.tolist()), low + width * np.arange(len(counts)), not whole or width > 1


def _numbers(starts: Floats) -> tuple[str, ...]:
    """With as few digits as tell the bars apart."""
    for digits in range(2, 17):
        labels = tuple(number(start, digits) for start in starts)
        if len(set(labels)) == len(labels):
            break
    return labels


def _days(before: Floats, column: Column) -> tuple[str, ...]:
    days = np.datetime64(column.days_before, "D") - np.ceil(before).astype("timedelta64[D]")
    return tuple(np.datetime_as_string(days).tolist())
