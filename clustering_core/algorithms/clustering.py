"""What an algorithm returns."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clustering_core.algorithms.tree import Tree
from clustering_core.arrays import Floats, Ints
from clustering_core.numerics.distances import Metric, embed, nearest
from clustering_core.problems import Notice


@dataclass(frozen=True, eq=False)
class Rule:
    """A row joins the cluster of its nearest anchor. Data only, so that it can be stored."""

    anchors: Floats  # (m, d), as `embed` places rows for this metric
    clusters: Ints  # (m,)
    metric: Metric = "euclidean"
    reach: float | None = None  # a row further than this from every anchor is noise

    def assign(self, matrix: Floats) -> Ints:
        rows = embed(matrix, self.metric)
        closest = nearest(rows, self.anchors, self.metric)
        labels = self.clusters[closest]
        if self.reach is not None:
            labels[np.linalg.norm(rows - self.anchors[closest], axis=1) > self.reach] = 0
        return labels


@dataclass(frozen=True, eq=False)
class Clustering:
    labels: Ints  # per matrix row: 1 to k by size, equal sizes by their first row; 0 is noise
    rule: Rule
    used: Mapping[str, float]  # the values in effect, the tuned setting among them
    centres: Floats | None = None  # (k, d), in prepared space
    tree: Tree | None = None
    notices: tuple[Notice, ...] = ()

    @cached_property
    def sizes(self) -> Ints:
        """Of clusters 1 to k."""
        return np.bincount(self.labels)[1:]

    @property
    def k(self) -> int:
        return len(self.sizes)

    def assign(self, matrix: Floats) -> Ints:
        """Labels for new prepared rows."""
        return self.rule.assign(matrix)
