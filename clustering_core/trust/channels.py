"""Borders of any shape, seen through the links from each row to its nearest neighbours."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from clustering_core.arrays import Flags, Floats, Ints
from clustering_core.numerics.distances import Ruler, blocks, nearest

_FEW_COLUMNS = 3  # with more, the distance to neighbours says little about density
_AS_DENSE = 0.8


@dataclass(frozen=True, eq=False)
class Links:
    """A link is as long as its sparser row's reach, so a thin trail of rows is no short cut."""

    owners: Ints  # each row's cluster
    noise: Flags
    neighbours: Ints  # (n, m), each row itself among them
    reach: Floats  # the distance to the last of them
    columns: int

    @classmethod
    def among(cls, matrix: Floats, labels: Ints) -> Self:
        # Enough neighbours to hold any one cloud together.
        count = min(round(2 * np.log(len(matrix))), len(matrix) - 1)
        ruler = Ruler.to(matrix)
        neighbours, reach = np.empty((len(matrix), count + 1), np.intp), np.empty(len(matrix))
        for part in blocks(len(matrix), len(matrix), "Looking for gaps"):
            squares = ruler.squares(ruler.rows[part])
            neighbours[part] = np.argpartition(squares, count, axis=1)[:, : count + 1]
            reach[part] = squares[np.arange(len(squares)), neighbours[part, -1]]
        # Noise goes to the nearest cluster, or the rim that a method trims would pass for a gap.
        owners, noise = labels.copy(), labels == 0
        owners[noise] = labels[~noise][nearest(matrix[noise], matrix[~noise])]
        return cls(owners, noise, neighbours, np.sqrt(reach.clip(0)), matrix.shape[1])

    def channels(self, k: int) -> Floats:
        """1 less the usual reach inside over the shortest link across; 1 where there is no link.

        In one cloud this is 0, because the densest part of a slice is on its border.
        """
        usual = np.zeros(k + 1)
        medians = pd.Series(self.reach[~self.noise]).groupby(self.owners[~self.noise]).median()
        usual[medians.index] = medians
        # Two standard errors are allowed for: along a thin line of rows, reach varies that much.
        inside = np.maximum.outer(usual, usual) * (1 + 2 / np.sqrt(self.neighbours.shape[1]))
        across = np.full((k + 1, k + 1), np.inf)
        np.minimum.at(across, *self._by_clusters())
        across = np.minimum(across, across.T)
        np.fill_diagonal(across, np.inf)
        ratios = np.divide(inside, across, np.ones_like(inside), where=across > inside)
        return np.asarray(1 - ratios)

    def bridges(self, k: int) -> Flags:
        """The borders that run through rows as dense as those inside.

        The two halves of a ring have a valley between their centres, and are one ring all the same.
        """
        if self.columns > _FEW_COLUMNS:
            return np.zeros((k + 1, k + 1), bool)
        (first, second), lengths = self._by_clusters()
        short = pd.Series(lengths).groupby(first * (k + 1) + second).quantile(0.25)
        table = np.full((k + 1, k + 1), np.inf)
        table.flat[short.index] = short.to_numpy()
        inside = np.maximum.outer(table.diagonal(), table.diagonal())
        return np.asarray(np.minimum(table, table.T) * _AS_DENSE ** (1 / self.columns) < inside)

    def _by_clusters(self) -> tuple[tuple[Ints, Ints], Floats]:
        """Each link's two clusters, the lower first, and its length."""
        own, other = self.owners[:, None].astype(np.intp), self.owners[self.neighbours]
        lengths = np.maximum(self.reach[:, None], self.reach[self.neighbours])
        return (np.minimum(own, other).ravel(), np.maximum(own, other).ravel()), lengths.ravel()
