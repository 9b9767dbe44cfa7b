"""Row weights: which column holds them, which rows have none, and what the analyst is told."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from clustering_core.arrays import Floats
from clustering_core.points import Points
from clustering_core.preparing.column_names import require
from clustering_core.preparing.preparation import Preparation
from clustering_core.preparing.values import values_of
from clustering_core.problems import Count, Names, Notice, Problem, Remedy
from clustering_core.reading import Table
from clustering_core.wording import quote

ZERO, NEGATIVE, EMPTY = "Has a weight of zero", "Has a negative weight", "Has no weight"
WEIGHTLESS = ZERO, NEGATIVE, EMPTY
UNEVEN = 0.5  # an effective size under this share of the rows deserves a warning


def with_weights(preparation: Preparation, name: Any) -> Preparation:
    """Weighted by the column of this name or, if it is False, by none."""
    if name is not False and not isinstance(name, str):
        message = "Give the name of a column as weights, or False for none. Add them to the table."
        raise Problem("bad_setting", message)
    names = [] if name is False else require([name], preparation.by_name)
    return preparation.with_only(names, "weight")


def check_weights(table: Table, preparation: Preparation) -> None:
    if (name := preparation.weights) is None:
        return
    if name not in table.kinds:
        message = f"{quote(table.name)} has no weights in {quote(name)}. Add them"
    elif table.kinds[name] != "number":
        message = f"{quote(name)} can't weight the rows, as it holds no numbers. Choose another"
    else:
        return
    raise Problem("bad_weights", f"{message}, or go without weights.", _unweighted(preparation))


def weights_of(table: Table, preparation: Preparation) -> Floats | None:
    """One for each table row, NaN if empty."""
    if (name := preparation.weights) is None:
        return None
    return values_of(table, preparation.by_name[name].changed(treat_as="number")).numbers


def weightless_rows(weights: Floats) -> "pd.Series[str]":
    """The reason for each row that counts for nothing, by its position. No weight is made up."""
    rows = np.flatnonzero(~(weights > 0))
    reasons = np.select([weights[rows] == 0, weights[rows] < 0], [ZERO, NEGATIVE], EMPTY)
    return pd.Series(reasons, rows, dtype="str")


def weight_notices(
    points: Points, left_out: "pd.Series[str]", preparation: Preparation
) -> Iterator[Notice]:
    if (name := preparation.weights) is None:
        return
    uneven = points.effective_size < UNEVEN * len(points)
    yield Notice(
        "weighted",
        "Weighted by {column}: the {rows} are worth {effective:,.0f} of equal weight."
        + " So the heaviest decide most of the result." * uneven,
        "warning" if uneven else "info",
        _unweighted(preparation),
        column=Names([name]),
        rows=Count(len(points), "row"),
        effective=points.effective_size,
    )
    for reason, what in ((NEGATIVE, "negative"), (EMPTY, "empty"), (ZERO, "zero")):
        if rows := int((left_out == reason).sum()):
            yield Notice(
                "rows_without_weight",
                "Left out {rows} whose weight in {column} is {what}.",
                "info" if reason == ZERO else "warning",
                _unweighted(preparation),
                rows=Count(rows, "row"),
                column=Names([name]),
                what=what,
            )


def _unweighted(preparation: Preparation) -> tuple[Remedy, ...]:
    return (Remedy("Don’t weight", with_weights(preparation, False)),)
