"""A table prepared for clustering, with the way back to its rows and columns."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from clustering_core.arrays import Ints
from clustering_core.cache import digest
from clustering_core.points import Points
from clustering_core.preparing.fitted import Fitted
from clustering_core.preparing.fitting import fit_and_apply
from clustering_core.preparing.names import require
from clustering_core.preparing.notices import notices_of
from clustering_core.preparing.preparation import Preparation
from clustering_core.preparing.values import without_codes
from clustering_core.problems import Notice, Problem
from clustering_core.reading import Table
from clustering_core.wording import count, quote


@dataclass(frozen=True, eq=False, repr=False)
class Features:
    table: Table
    preparation: Preparation
    points: Points
    rows: Ints  # each matrix row's position in `table.frame`
    left_out: "pd.Series[str]"  # the reason for every other row, by its position
    fitted: Fitted
    notices: tuple[Notice, ...]

    @cached_property
    def key(self) -> str:
        return digest(self.table, self.preparation)

    @property
    def names(self) -> list[str]:
        """The matrix's columns. `fitted.sources` says which table column each comes from."""
        return self.fitted.names

    def column(self, name: str) -> "pd.Series[Any]":
        """Any table column in matrix row order and its own units, with nothing filled in."""
        (name,) = require([name], self.table.kinds)
        settings = self.preparation.by_name.get(name)
        cells = self.table.frame[name].take(self.rows).reset_index(drop=True)
        return without_codes(cells, settings.missing_codes if settings else ())


def prepare(table: Table, preparation: Preparation) -> Features:
    """Guesses nothing. The work is cached on those settings that affect the points."""
    if len(table.frame) < 2:
        raise Problem(
            "too_few_rows",
            f"{quote(table.name)} has {count(len(table.frame), 'row')} of data, and grouping needs "
            "at least two. Check which rows were read, or open another file.",
        )
    if not preparation.clustered and (table.frame.nunique(dropna=False) == 1).all():
        raise Problem(
            "identical_rows",
            f"The rows of {quote(table.name)} are all alike, so there is nothing to group. "
            "Check which sheet and rows were read, or open another file.",
        )
    if not preparation.clustered:
        raise Problem(
            "no_features",
            "There is no column to cluster on. Choose at least one whose values vary; IDs, "
            "free text and constants are not chosen for you.",
        )
    clustered = preparation.for_matrix()
    for column in clustered.columns:
        if column.treat_as == "ordered" and len(column.order) < 2:
            raise Problem("no_order", f"Pick the answers of {quote(column.name)}, lowest first.")
    outcome = fit_and_apply(table, clustered)
    return Features(
        table,
        preparation,
        outcome.points,
        outcome.rows,
        outcome.left_out,
        outcome.fitted,
        notices_of(outcome, preparation),
    )
