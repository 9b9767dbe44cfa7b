"""Complete and average linkage, without a table of all distances.

A chain runs from group to nearest group until two choose each other, and those join. The steps and
the arithmetic are fastcluster's, in its order, so that tied rows get its tree too. It takes no
weights: with those, the chain goes on from the group just made. Saved analyses rest on both orders.
"""

import numpy as np

from clustering_core import progress
from clustering_core.arrays import Floats, Ints
from clustering_core.numerics.distances import Metric, by_differences
from clustering_core.numerics.ward import TASK

STILL_IN_USE = 0.85  # of the columns, when the rest are cleared away


def chained_joins(leaves: Floats, sizes: Ints, metric: Metric, mean: bool) -> tuple[Ints, Floats]:
    """A leaf from each side of every join, shape (m - 1, 2), and the joins' heights.

    Groups are as far apart as their rows are on average if `mean`, or else at most. Cosine and
    correlation distances come out doubled, as `embed` has them.
    """
    groups, count = _Groups(leaves, sizes, metric), len(leaves) - 1
    pairs, heights = np.empty((count, 2), int), np.empty(count)
    weighted, chain = mean and sizes.max() > 1, [0]
    for step in range(count):
        if not step % 16:
            progress.report(TASK, 1 - (1 - step / count) ** 2)
        if count - step < STILL_IN_USE * len(groups.names):
            chain = groups.close_ranks()[chain].tolist()
        if len(chain) < 2 and not weighted:
            chain = [int(groups.gone.argmin())]
        while True:
            row, closest = groups.search(chain[-1])
            if len(chain) > 1 and row[chain[-2]] <= row[closest]:
                break
            chain.append(closest)
        heights[step] = row[chain[-2]]
        chain, ends = chain[:-2], chain[-2:]
        drop, keep = ends if weighted else sorted(ends)
        pairs[step] = groups.names[drop], groups.names[keep]
        groups.join(drop, keep, mean, weighted)
        chain = chain or [keep]
    return pairs, heights


class _Groups:
    """Distances with a column for every group, but a row only for those that the chain has met.

    Few have a row at once: leaves get theirs late, and each join gives one back.
    """

    def __init__(self, leaves: Floats, sizes: Ints, metric: Metric) -> None:
        count = len(leaves)
        self.leaves, self.sizes, self.metric = leaves.copy(), sizes.astype(float), metric
        self.names = np.arange(count)  # a leaf of each column's group
        self.gone = np.zeros(count)  # infinite once a group has joined another
        self.table: Floats = np.empty((count, count))  # takes memory only where it is written to
        self.row_of: dict[int, int] = {}
        self.spare: list[int] = []
        self.column_of = np.empty(count, np.intp)  # of each row; a spare one's is gone

    def search(self, group: int) -> tuple[Floats, int]:
        """A group's distances, and the first of its nearest."""
        row = self.table[self.row_of[group]] if group in self.row_of else self._measure(group)
        if self.gone[closest := row.argmin()]:
            row += self.gone
            closest = row.argmin()
        return row, int(closest)

    def join(self, drop: int, keep: int, mean: bool, weighted: bool) -> None:
        dropped, kept = self.table[self.row_of[drop]], self.table[self.row_of[keep]]
        total, rows = self.sizes[drop] + self.sizes[keep], len(self.row_of) + len(self.spare)
        if weighted:
            kept[:] = (self.sizes[keep] * kept + self.sizes[drop] * dropped) / total
        elif mean:
            dropped *= self.sizes[drop] / total
            kept *= self.sizes[keep] / total
            kept += dropped
        else:
            np.maximum(kept, dropped, out=kept)
        self.table[:rows, keep] = kept.take(self.column_of[:rows])
        self.sizes[keep], self.gone[drop], self.leaves[drop] = total, np.inf, np.inf
        self.spare.append(self.row_of.pop(drop))

    def close_ranks(self) -> Ints:
        """Clear away what is gone, within the same memory. Returns each old column's new place."""
        left, places = np.flatnonzero(self.gone == 0), np.cumsum(self.gone == 0) - 1
        old, met = self.table, sorted(self.row_of, key=self.row_of.__getitem__)
        self.table = old.ravel()[: len(left) ** 2].reshape(len(left), -1)
        for row, group in enumerate(met):
            self.table[row] = old[self.row_of[group]].take(left, mode="clip")
        self.column_of[: len(met)] = places[met]
        self.row_of = {group: row for row, group in enumerate(places[met].tolist())}
        self.leaves, self.sizes, self.names = self.leaves[left], self.sizes[left], self.names[left]
        self.gone, self.spare = self.gone[left], []
        return np.asarray(places)

    def _measure(self, leaf: int) -> Floats:
        """Its distances to other unmet leaves are measured. The rest are in its column already."""
        rows = len(self.row_of) + len(self.spare)
        found = by_differences(self.leaves[leaf, None], self.leaves, self.metric)[0]
        if self.metric == "euclidean":
            np.sqrt(found, out=found)
        found[self.column_of[:rows]] = self.table[:rows, leaf]
        found[self.column_of[self.spare]] = found[leaf] = np.inf
        own = self.row_of[leaf] = self.spare.pop() if self.spare else rows
        self.table[own], self.column_of[own] = found, leaf
        return np.asarray(self.table[own])
