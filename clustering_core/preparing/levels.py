"""Features for a method that models the answers themselves, and not distances between rows."""

from dataclasses import replace

import numpy as np

from clustering_core.cache import cached, digest
from clustering_core.points import Answers, Points, few_values
from clustering_core.preparing.features import Features, prepare
from clustering_core.preparing.fitting import fit_and_apply
from clustering_core.preparing.preparation import Preparation
from clustering_core.preparing.transform import Categories
from clustering_core.preparing.values import values_of
from clustering_core.problems import Names, Notice
from clustering_core.reading import Table


def prepare_answers(table: Table, preparation: Preparation) -> Features:
    """As `prepare`, with each answer left as it was given and no typical one put in a gap."""
    filled = preparation.empty_cells in ("median", "mean")
    plain = preparation.changed(
        empty_cells="estimate" if filled else preparation.empty_cells,
        by_shape=(),
        variance_kept=None,
    )
    features = prepare(table, plain)
    points, amounts = _with_answers(table, plain.for_matrix())
    as_given = Notice(
        "answers_as_given",
        "This method reads the answers as they were given, so it makes no use of {unused}.",
        unused="PCA" if preparation.variance_kept else "shapes or response styles",
    )
    as_amounts = Notice(
        "amounts_in_classes",
        "Took {columns} as bell-shaped within each class, having too many values to be answers.",
        columns=Names(amounts),
    )
    notices = (as_given,) * bool(preparation.shapes or preparation.variance_kept)
    notices += (as_amounts,) * bool(amounts)
    return replace(features, points=points, notices=(*notices, *features.notices))


@cached
def _with_answers(table: Table, preparation: Preparation) -> tuple[Points, list[str]]:
    """Also the columns that hold amounts."""
    outcome = fit_and_apply(table, preparation)
    points, questions, amounts, start = outcome.points, [], [], 0
    for fitted in outcome.fitted.columns:
        columns = np.arange(start, start := start + len(fitted.names))
        cells = points.cells[:, columns]
        if preparation.empty_cells == "estimate":
            cells = cells[~np.isnan(values_of(table, fitted.column).numbers[outcome.rows])]
        if isinstance(fitted, Categories):
            questions.append((columns, cells.max(axis=0)))
        elif fitted.axes:
            amounts.append(fitted.column.name)
        elif few_values(values := np.unique(cells), points.total) or not fitted.column.is_amount:
            questions.append((columns.repeat(len(values)), values))
        else:
            amounts.append(fitted.column.name)
    return replace(points, key=digest(points, "answers"), answers=Answers.of(questions)), amounts
