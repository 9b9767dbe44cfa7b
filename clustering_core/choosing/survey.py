"""The rows on which all trials are compared, and a trial's result as the criteria see it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from clustering_core.arrays import Floats, Ints
from clustering_core.cache import digest
from clustering_core.numerics import (
    SpanningTree,
    WeightedSample,
    even_sample,
    nearest_neighbours,
    neighbourhoods,
    spanning_tree,
    without_noise,
)
from clustering_core.points import Points
from clustering_core.preparing import Features
from clustering_core.validating import HANDFUL, condensed, smoothed, witnesses

SURVEYED_ROWS = 1_500
LINKS = 7


@dataclass(frozen=True, eq=False)
class Grouping:
    """Clusters of a mere handful count as noise, and the rest are numbered from 0."""

    labels: Ints  # as the method gave them
    owners: Ints  # noise goes to the nearest cluster, or a trimmed rim would pass for a gap
    placed: Ints  # how many of each cluster's rows are its own, rather than noise
    scraps: int  # clusters of a mere handful

    @property
    def k(self) -> int:
        return len(self.placed)

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.owners)

    @property
    def shares(self) -> Floats:
        return self.sizes / len(self.owners)


@dataclass(frozen=True, eq=False)
class Survey:
    rows: Ints  # of the whole matrix
    points: Points
    view: Floats  # as the verdict sees them: the steps of ratings and categories are no gaps
    links: tuple[Ints, Ints]  # from each row to each of its nearest few

    @classmethod
    def of(cls, features: Features) -> Self:
        rows, whole = witnesses(features), features.points
        rows = rows[even_sample(len(rows), SURVEYED_ROWS)]
        points = Points(digest(whole, "survey"), whole.matrix[rows], whole.shares)
        view = condensed(smoothed(features, rows, np.random.default_rng(0)))
        count = _fitting(LINKS, len(rows))
        near = nearest_neighbours(view, min(count + 1, len(rows)))[:, 1:]
        return cls(rows, points, view, (np.arange(near.size) // count, near.ravel()))

    @cached_property
    def passes(self) -> SpanningTree:
        """The shortest ways between rows, where no step is shorter than its rows' reach."""
        sample = WeightedSample.of(self.view, np.ones(len(self.view)), whole=True)
        count = _fitting(round(2 * np.log(len(sample))), len(sample)) + 1  # with the row itself
        return spanning_tree(sample, neighbourhoods(sample, [count]), count)

    def grouping(self, labels: Ints) -> Grouping | None:
        """None unless there are two clusters or more to judge."""
        sizes = np.bincount(labels)
        kept = sizes >= min(HANDFUL, len(labels) / 20)
        kept[0] = False
        if kept.sum() < 2:
            return None
        owners = without_noise(self.view, (kept.cumsum() * kept)[labels]) - 1
        return Grouping(labels, owners, sizes[kept], int(np.count_nonzero(sizes[1:]) - kept.sum()))


def _fitting(neighbours: int, rows: int) -> int:
    """A tiny table can't spare so many."""
    return max(min(neighbours, rows // 4), 1)
