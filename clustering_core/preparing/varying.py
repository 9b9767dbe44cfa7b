"""Keeping only the columns that vary most, as is usual for thousands of genes."""

from collections.abc import Sequence

import numpy as np

from clustering_core.arrays import Floats
from clustering_core.numerics import steady
from clustering_core.preparing.preparation import Column, Preparation
from clustering_core.preparing.scaling import log_unit, mean_and_deviation, signed_log
from clustering_core.preparing.values import Values, values_of
from clustering_core.preparing.weights import check_weights, weights_of
from clustering_core.reading import Table


def mostly_logged(columns: Sequence[Column]) -> bool:
    return 2 * sum(column.log for column in columns) > len(columns)


def spreads(columns: Sequence[Column], values: Sequence[Values]) -> Floats:
    """Each column's standard deviation before scaling, which would give all the same.

    They are compared on one scale: that of a log if most are logged, and else the file's own.
    """
    unit = None
    if mostly_logged(columns):
        unit = log_unit(np.concatenate([cells.present for cells in values]))

    def spread(cells: Values) -> float:
        if not len(numbers := cells.present):
            return 0.0
        numbers = signed_log(numbers, unit) if unit else numbers
        return mean_and_deviation(numbers, cells.present_weights)[1]

    return steady(np.array([spread(cells) for cells in values]))


def with_most_varying(table: Table, preparation: Preparation) -> Preparation:
    """Of the numbers to cluster on, all but its `most_varying` are ignored.

    The roles record the choice, so a model needs only the columns that were kept. Those that an
    earlier choice left out take part in this one.
    """
    if not (preparation.most_varying or preparation.least_varying):
        return preparation
    whole = preparation.with_all_varying().changed(most_varying=preparation.most_varying)
    placed = whole.coordinates
    numbers = [c for c in whole.features if c.treat_as == "number" and c.name not in placed]
    if not whole.most_varying or whole.most_varying >= len(numbers):
        return whole
    check_weights(table, whole)
    values = [values_of(table, column) for column in numbers]
    if (weights := weights_of(table, whole)) is not None:
        rows = np.flatnonzero(weights > 0)
        values = [cells.take(rows, weights[rows]) for cells in values]
    ranked = np.argsort(-spreads(numbers, values), kind="stable")
    rest = (numbers[at].name for at in ranked[whole.most_varying :])
    return whole.with_columns(rest, role="ignore", former_role="cluster")
