"""The fewest columns that place a new row: stepwise linear discriminant analysis.

Columns join one at a time, by Wilks's lambda. Each fold chooses its own columns too, so the
accuracy is that of rows which had no say in anything.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from clustering_core import progress
from clustering_core.arrays import Flags, Floats, Ints
from clustering_core.cache import cached
from clustering_core.numerics import even_sample
from clustering_core.points import MOST_ANSWERS
from clustering_core.preparing import Categories, Fitted, Measure, Values, values_of
from clustering_core.problems import Problem
from clustering_core.run import Run

FOLDS = 5
MOST_COLUMNS, MOST_CANDIDATES = 25, 1_000
MOST_ROWS, FEWEST_ROWS = 10_000, 2 * FOLDS
RIDGE = 1e-4  # of a column's variance: a category's columns add up to one, and may not vary
NEARLY = 0.05  # the proposed length is the shortest whose accuracy is this near to the best


@dataclass(frozen=True, eq=False)
class Discriminant:
    """A row joins the cluster with the highest `row @ weights + constants`."""

    weights: Floats  # (d, k)
    constants: Floats
    clusters: Ints

    def labels(self, rows: Floats) -> Ints:
        return np.asarray(self.clusters[(rows @ self.weights + self.constants).argmax(axis=1)])


@dataclass(frozen=True, eq=False)
class TypingTool:
    """Each field has an entry for each length, from one column up."""

    columns: tuple[Measure | Categories, ...]  # in the order in which they join
    functions: tuple[Discriminant, ...]
    accuracy: Floats
    by_cluster: Floats  # (lengths, k): the share of a cluster's rows that are placed in it
    rows: int  # that it was measured on
    preparation: Fitted

    @property
    def proposed(self) -> int:
        return int(np.argmax(self.accuracy >= self.accuracy.max() - NEARLY)) + 1

    @property
    def frame(self) -> pd.DataFrame:
        shares = {f"cluster_{n}": own for n, own in enumerate(self.by_cluster.T, 1)}
        names = [each.column.name for each in self.columns]
        index = pd.RangeIndex(1, len(names) + 1, name="questions")
        return pd.DataFrame({"column": names, "accuracy": self.accuracy, **shares}, index)

    def fitted(self, length: int) -> Fitted:
        if type(length) is not int or not 1 <= length <= len(self.columns):
            message = f"Choose from 1 to {len(self.columns)} questions for this typing tool."
            raise Problem("bad_setting", message)
        return self.preparation.changed(columns=self.columns[:length])


@dataclass(frozen=True, eq=False)
class _Scatter:
    """Covariances of the rows, in all and within their clusters."""

    total: Floats
    within: Floats
    means: Floats  # (k, d)
    shares: Floats
    clusters: Ints

    @classmethod
    def of(cls, rows: Floats, labels: Ints, weights: Floats) -> Self:
        clusters, own = np.unique(labels, return_inverse=True)
        members = (own == np.arange(len(clusters))[:, None]) * weights / weights.sum()
        shares = members.sum(axis=1)
        means = members @ rows / shares[:, None]
        gaps, arms = rows - means[own], means - shares @ means
        within = (gaps.T * members.sum(axis=0)) @ gaps
        between = (arms.T * shares) @ arms
        sizes = np.diag(within + between)
        within += np.diag(RIDGE * np.where(sizes > 1e-24, sizes, 1))
        return cls(within + between, within, means, shares, clusters)

    def order(self, groups: Sequence[Ints]) -> list[int]:
        """Of the table's columns, each of which is a group of the matrix's."""
        left, chosen = [self.within.copy(), self.total.copy()], list[int]()

        def wilks(at: int) -> float:
            own = np.ix_(groups[at], groups[at])
            return float(np.subtract(*(np.linalg.slogdet(each[own])[1] for each in left)))

        for _ in range(min(len(groups), MOST_COLUMNS)):
            chosen.append(min((at for at in range(len(groups)) if at not in chosen), key=wilks))
            own = groups[chosen[-1]]
            for each in left:  # what the chosen columns leave unexplained
                each -= each[:, own] @ np.linalg.solve(each[np.ix_(own, own)], each[own])
        return chosen

    def function(self, columns: Ints) -> Discriminant:
        means = self.means[:, columns]
        weights = np.linalg.solve(self.within[np.ix_(columns, columns)], means.T)
        constants = np.log(self.shares) - (means.T * weights).sum(axis=0) / 2
        return Discriminant(weights, constants, self.clusters)


@cached
def typing_tool(run: Run) -> TypingTool:
    """Noise takes no part. A row that lacks over half of the answers counts as misplaced."""
    features, k = run.features, run.clustering.k
    inside = np.flatnonzero(run.clustering.labels)
    if k < 2 or len(inside) < FEWEST_ROWS:
        message = f"A typing tool needs at least two clusters, with {FEWEST_ROWS} rows in all."
        raise Problem("no_typing_tool", message)
    if features.fitted.sphere:
        message = (
            "A typing tool picks a few questions to ask, and a location can't be asked in part."
        )
        raise Problem("no_typing_tool", f"{message} Use the model’s own formulas.")
    if len(features.fitted.sources) > MOST_CANDIDATES:
        message = f"A typing tool chooses among at most {MOST_CANDIDATES:,} columns and categories."
        raise Problem("no_typing_tool", f"{message} Cluster on fewer.")
    inside = inside[even_sample(len(inside), MOST_ROWS)]
    labels, weights = run.clustering.labels[inside], features.points.weights
    weights = np.ones(len(inside)) if weights is None else weights[inside]
    columns = features.fitted.columns
    if run.analysis.algorithm.reads_answers:
        columns = tuple(_as_answers(run, each) for each in columns)
    values = [values_of(run.table, each.column).take(features.rows[inside]) for each in columns]
    plain = Fitted(
        columns=tuple(map(_with_fill, columns, values)),
        scaling=features.fitted.scaling,
        empty_cells="median",
        extremes="cap",
    )
    matrix, empty = plain.encode(values), np.isnan([each.numbers for each in values])
    ends = np.cumsum([len(each.names) for each in columns])
    groups = np.split(np.arange(ends[-1]), ends[:-1])

    def fit(rows: Flags) -> tuple[list[int], list[tuple[Ints, Discriminant]]]:
        scatter = _Scatter.of(matrix[rows], labels[rows], weights[rows])
        order = scatter.order(groups)
        used = (np.concatenate([groups[at] for at in order[: n + 1]]) for n in range(len(order)))
        return order, [(own, scatter.function(own)) for own in used]

    # Dealt out cluster by cluster. Equal rows lie side by side, and the others in a random order.
    folds = np.argsort(np.argsort(labels, kind="stable")) % FOLDS
    right = np.zeros((min(len(groups), MOST_COLUMNS), len(labels)))
    for fold in range(FOLDS):
        progress.report("Trying shorter lists of columns", fold / FOLDS)
        held = folds == fold
        order, functions = fit(~held)
        gaps, rows = empty[order][:, held].cumsum(axis=0), matrix[held]
        for at, (own, function) in enumerate(functions):
            placed = gaps[at] <= (at + 1) // 2
            right[at, held] = placed & (function.labels(rows[:, own]) == labels[held])
    members = (labels[:, None] == np.arange(1, k + 1)) * weights[:, None]
    sizes = members.sum(axis=0)
    order, functions = fit(np.ones(len(labels), bool))
    return TypingTool(
        tuple(plain.columns[at] for at in order),
        tuple(function for _, function in functions),
        right @ weights / weights.sum(),
        right @ members / np.where(sizes > 0, sizes, np.nan),
        len(labels),
        plain,
    )


def _as_answers(run: Run, fitted: Measure | Categories) -> Measure | Categories:
    """Latent classes can differ in liking a scale's ends, which no weight on a rating shows."""
    if fitted.column.treat_as not in ("number", "ordered"):
        return fitted
    column = fitted.column.changed(treat_as="categories")
    values = values_of(run.table, column).take(run.features.rows)
    levels = tuple(values.levels[at] for at in values.commonest()[0])
    return Categories(column=column, levels=levels) if len(levels) <= MOST_ANSWERS else fitted


def _with_fill(fitted: Measure | Categories, values: Values) -> Measure | Categories:
    """The model may fill a cell from the row's other answers, which are no longer asked for."""
    if isinstance(fitted, Categories) or fitted.fill is not None:
        return fitted
    present = fitted.unscaled(Values(values.present))
    return fitted.changed(fill=float(np.median(present)) if len(present) else fitted.centre)
