"""What an algorithm returns."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from clustering_core.algorithms.rules import Rule
from clustering_core.algorithms.tree import Tree
from clustering_core.arrays import Floats, Ints
from clustering_core.numerics.groups import numbers_by_size
from clustering_core.problems import Notice


@dataclass(frozen=True, eq=False)
class Clustering:
    labels: Ints  # per matrix row: 1 to k by size, equal sizes by their first row; 0 is noise
    rule: Rule
    used: Mapping[str, float]  # the values in effect, the tuned setting among them
    centres: Floats | None = None  # (k, d), in prepared space
    tree: Tree | None = None
    notices: tuple[Notice, ...] = ()
    probabilities: Floats | None = None  # per matrix row, of belonging to its cluster
    medoids: Ints | None = None  # the matrix row at each cluster's centre
    measures: Mapping[str, float] = field(default_factory=dict)  # named by `Algorithm.curves`

    @cached_property
    def key(self) -> str:
        """The same for the same labels, however they came about."""
        return hashlib.sha256(np.ascontiguousarray(self.labels, np.int32).data).hexdigest()

    @cached_property
    def sizes(self) -> Ints:
        """Of clusters 1 to k."""
        return np.bincount(self.labels)[1:]

    @property
    def k(self) -> int:
        return len(self.sizes)


def around_centres(
    centres: Floats,
    groups: Ints,
    used: Mapping[str, float],
    notices: tuple[Notice, ...],
    reach: float | None = None,
) -> Clustering:
    """From each row's centre, counted from 1 with 0 for noise. A centre without rows is dropped."""
    numbers = numbers_with_noise(groups, len(centres))
    kept = np.bincount(groups, minlength=len(centres) + 1)[1:] > 0
    rule = Rule(centres[kept], numbers[1:][kept], reach=reach)
    in_order = rule.anchors[np.argsort(rule.clusters)]
    return Clustering(numbers.take(groups), rule, used, in_order, notices=notices)


def numbers_with_noise(groups: Ints, count: int) -> Ints:
    """The cluster number of each group 0 to `count`. Noise, 0, stays 0, as does an empty group."""
    sizes = np.bincount(groups, minlength=count + 1)
    sizes[0] = 0
    return np.where(sizes > 0, numbers_by_size(groups, sizes), 0)
