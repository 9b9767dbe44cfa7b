"""An analysis applied to a table."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from clustering_core.algorithms import Clustering, MixtureRule
from clustering_core.analysis import Analysis
from clustering_core.arrays import Floats, Ints
from clustering_core.cache import digest
from clustering_core.preparing import Features
from clustering_core.problems import Notice, Problem
from clustering_core.reading import Table

LEFT_OUT = -1


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """`analysis` leaves nothing to guess: applied to the same file, it gives the same labels."""

    analysis: Analysis
    table: Table
    features: Features
    clustering: Clustering
    why_k: Notice | None = None  # if the number of clusters was left to Cutline

    @cached_property
    def key(self) -> str:
        analysis = self.analysis
        steps = analysis.algorithm, analysis.edits, analysis.colours
        return digest(self.features, *steps, self.clustering)

    def row_labels(self) -> Ints:
        """`labels` as plain numbers, with `LEFT_OUT` for <NA>."""
        labels = np.full(len(self.table.frame), LEFT_OUT, np.int32)
        labels[self.features.rows] = self.clustering.labels
        return labels

    @cached_property
    def labels(self) -> "pd.Series[int]":
        """One per table row: 1 to k by size, 0 for noise, <NA> for a row left out."""
        values = nullable(self.row_labels())
        return pd.Series(values, index=self.table.frame.index, name="cluster")

    @cached_property
    def weights(self) -> "pd.Series[float] | None":
        """One per table row, as the table gives them; 0 for a row left out. None if unweighted."""
        if (name := self.analysis.preparation.weights) is None:
            return None
        weights = np.zeros(len(self.table.frame))
        weights[self.features.rows] = self.features.column(name).to_numpy(float)
        return pd.Series(weights, index=self.table.frame.index, name="weight")

    @property
    def effective_size(self) -> float:
        """The rows that take part, or the fewer that they are worth if their weights differ."""
        return self.features.points.effective_size

    @cached_property
    def shares(self) -> Floats:
        """Of clusters 1 to k, by weight, among all rows that take part. The rest is noise."""
        points = self.features.points
        return points.sizes(self.clustering.labels)[1:] / points.total

    def probabilities(self) -> pd.DataFrame | None:
        """For each table row and each cluster, if the method has them. Empty for a row left out."""
        rule, k = self.clustering.rule, self.clustering.k
        if not isinstance(rule, MixtureRule):
            return None
        found = np.full((len(self.labels), k), np.nan)
        found[self.features.rows] = rule.probabilities(self.features.points.cells, k).T
        return pd.DataFrame(found, self.labels.index, pd.RangeIndex(1, k + 1, name="cluster"))

    @property
    def notices(self) -> tuple[Notice, ...]:
        """Every step's notices: warnings first, then the latest step first."""
        steps = (*self.clustering.notices, *self.features.notices)
        steps += (*self.analysis.toned(self.table.notices),)
        notices = (self.why_k, *steps) if self.why_k else steps
        return tuple(sorted(notices, key=lambda notice: notice.level != "warning"))

    def __repr__(self) -> str:
        return f"Run({self.analysis.algorithm!r}, sizes={self.clustering.sizes.tolist()})"


def as_run(given: object) -> Run:
    if not isinstance(given, Run):
        raise Problem("not_a_run", "Pass the run that cluster(table) returns.")
    return given


def nullable(labels: Ints) -> "pd.arrays.IntegerArray":
    return pd.arrays.IntegerArray(labels.astype(np.int64), mask=labels == LEFT_OUT)
