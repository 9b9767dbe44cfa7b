"""Borders of any shape, seen through the links from each row to its nearest neighbours."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from clustering_core.arrays import Flags, Floats, Ints
from clustering_core.numerics import (
    distances_to_own,
    group_quantiles,
    nearest_neighbours,
    without_noise,
)
from clustering_core.validating.valleys import at_least, at_most

TASK = "Looking for gaps"
_FEW_COLUMNS = 3  # with more, the distance to neighbours says little about density
# In one cloud, a third or more of the rows that link across a border do so by a short link.
# A method can pick a border that happens to have fewer, so only well under that counts.
_FEWEST_SHORT = 1 / 8


@dataclass(frozen=True, eq=False)
class Links:
    """A link is as long as its sparser row's reach, so a thin trail of rows is no short cut."""

    owners: Ints  # each row's cluster
    noise: Flags
    neighbours: Ints  # (n, m), the nearest first, which is the row itself
    reach: Floats  # the distance to the last of them
    columns: int

    @classmethod
    def among(cls, matrix: Floats, labels: Ints) -> Self:
        # Enough neighbours to hold any one cloud together.
        count = min(round(2 * np.log(len(matrix))), len(matrix) - 1)
        neighbours = nearest_neighbours(matrix, count + 1)
        reach = distances_to_own(matrix, matrix, neighbours[:, -1])
        # Noise goes to the nearest cluster, or the rim that a method trims would pass for a gap.
        return cls(without_noise(matrix, labels), labels == 0, neighbours, reach, matrix.shape[1])

    def channels(self, k: int) -> Floats:
        """The depth, from 0 to 1, of the empty strip along each border; 1 where nothing links."""
        depths = np.maximum(self._wide(k), self._long(k))
        np.fill_diagonal(depths, 1)
        return depths

    def _wide(self, k: int) -> Floats:
        """1 less the usual reach inside over the shortest link across.

        In one cloud this is 0, because the densest part of a slice is on its border.
        """
        usual = group_quantiles(self.reach[~self.noise], self.owners[~self.noise], k + 1, 0.5)
        # Two standard errors are allowed for: along a thin line of rows, reach varies that much.
        inside = np.maximum.outer(usual, usual) * (1 + 2 / np.sqrt(self.neighbours.shape[1]))
        across = np.full((k + 1, k + 1), np.inf)
        np.minimum.at(across.ravel(), *self._by_clusters(k))
        across = np.minimum(across, across.T)
        ratios = np.divide(inside, across, np.ones_like(inside), where=across > inside)
        return np.asarray(1 - ratios)

    def _long(self, k: int) -> Floats:
        """A narrow strip shows if it is long: many rows link across, but none by a short link."""

        def rows_linked(links: int) -> Floats:
            others = self.owners[self.neighbours[:, :links]]
            others.sort(axis=1)
            pairs = (self.owners[:, None] * (k + 1) + others)[np.diff(others, prepend=-1) > 0]
            counts = np.bincount(pairs, minlength=(k + 1) ** 2).reshape(k + 1, -1).astype(float)
            return np.asarray(counts + counts.T)

        width = self.neighbours.shape[1]
        short, expected = at_most(rows_linked(width // 3 + 1)), at_least(rows_linked(width))
        return np.asarray(1 - short / np.maximum(_FEWEST_SHORT * expected, short))

    def thinning(self, k: int) -> Floats:
        """1 less the density along each border over that inside: no valley is deeper than this.

        The two halves of a ring have a valley between their centres, and are one ring all the same.
        """
        if self.columns > _FEW_COLUMNS:
            return np.ones((k + 1, k + 1))
        pairs, lengths = self._by_clusters(k)
        table = group_quantiles(lengths, pairs, (k + 1) ** 2, 0.25).reshape(k + 1, -1)
        inside, along = np.maximum.outer(table.diagonal(), table.diagonal()), table + table.T
        ratios = np.divide(inside, along, np.ones_like(inside), where=along > inside)
        return np.asarray(1 - ratios**self.columns)

    def _by_clusters(self, k: int) -> tuple[Ints, Floats]:
        """Each link's cell in a table of clusters by clusters, the lower first, and its length."""
        own, other = self.owners[:, None], self.owners[self.neighbours]
        lengths = np.maximum(self.reach[:, None], self.reach[self.neighbours])
        return (np.minimum(own, other) * (k + 1) + np.maximum(own, other)).ravel(), lengths.ravel()
