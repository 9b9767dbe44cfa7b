"""The heights at which rows become connected, which is all that DBSCAN and HDBSCAN need.

Two rows are linked at the largest of their distance and their two core distances. So a row with a
more crowded neighbour inside its core distance is linked to it as early as it can be linked to
anything. Following such links gathers the rows around a few peaks, and only the passes between
peaks need a spanning tree.
"""

from dataclasses import dataclass, replace

import numpy as np

from clustering_core import progress
from clustering_core.arrays import Floats, Ints
from clustering_core.numerics.distances import Ruler, blocks, squared_lengths
from clustering_core.numerics.neighbours import Neighbourhoods, lengths
from clustering_core.numerics.summaries import Sample

TASK = "Linking the crowded rows"


@dataclass(frozen=True, eq=False)
class Links:
    """At every height, these connect the same rows as all links up to that height would."""

    cores: Floats  # (m,)
    pairs: Ints  # (m - 1, 2)
    heights: Floats  # rising

    def groups_at(self, height: float) -> Ints:
        """Each row's group, counted from 1; 0 if its core distance is greater."""
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components

        one, other = self.pairs[self.heights <= height].T
        graph = coo_array((np.ones(len(one)), (one, other)), shape=(len(self.cores),) * 2)
        return np.where(self.cores <= height, connected_components(graph, False)[1] + 1, 0)


def links(sample: Sample, around: Neighbourhoods, count: int) -> Links:
    """Time grows with the square of the rows, and memory with the rows."""
    cores = around.cores[count]
    peak = _peaks(cores, around.closest, around.places[count])
    slopes = np.flatnonzero(peak != np.arange(len(peak)))
    ruler = replace(sample.ruler, exact=around.exact)
    passes, pass_heights = _passes(sample.matrix, ruler, cores, peak)
    pairs = np.r_[np.column_stack([slopes, peak[slopes]]), passes]
    heights = np.r_[cores[slopes], pass_heights]
    order = np.argsort(heights, kind="stable")
    return Links(cores, pairs[order], heights[order])


def _peaks(cores: Floats, closest: Ints, places: Ints) -> Ints:
    """Where each row ends up if it keeps stepping to its nearest more crowded neighbour."""
    rows, rank = np.arange(len(cores)), cores.argsort(kind="stable").argsort()
    uphill = (rank[closest] < rank[:, None]) & (np.arange(closest.shape[1]) <= places[:, None])
    peak = np.where(uphill.any(axis=1), closest[rows, uphill.argmax(axis=1)], rows)
    while not np.array_equal(higher := peak[peak], peak):
        peak = higher
    return peak


def _passes(matrix: Floats, ruler: Ruler, cores: Floats, peak: Ints) -> tuple[Ints, Floats]:
    """Prim's spanning tree, taking in all the rows of a peak at each step."""
    order = np.argsort(peak, kind="stable")
    peaks, starts = np.unique(peak[order], return_index=True)
    rows_of = dict(zip(peaks.tolist(), np.split(order, starts[1:]), strict=True))
    floors, rows = cores**2, np.ascontiguousarray(ruler.rows)
    # For the rows still outside, and some that have just come in, whose floor is infinite.
    outside, floor, place = np.arange(len(peak)), floors.copy(), np.arange(len(peak))
    lowest, source = np.full(len(peak), np.inf), np.zeros(len(peak), int)
    pairs, heights = np.empty((len(peaks) - 1, 2), int), np.empty(len(peaks) - 1)
    newest, left = int(peaks[0]), len(peak)
    for step in range(len(pairs)):
        own = rows_of[newest]
        floor[place[own]], left = np.inf, left - len(own)
        if left < 0.9 * len(outside):
            progress.report(TASK, 1 - (left / len(peak)) ** 2)
            kept = floor < np.inf
            outside, floor, lowest, source = outside[kept], floor[kept], lowest[kept], source[kept]
            ruler = replace(ruler, targets=np.asfortranarray(ruler.targets[kept]))
            place[outside] = np.arange(left)
        for part in blocks(len(own), len(outside)):
            squares = ruler.squares(rows[own[part]])
            least = np.maximum(squares, floors[own[part], None], out=squares).min(axis=0)
            source[least < lowest] = newest
            np.minimum(lowest, least, out=lowest)
        best = np.maximum(lowest, floor).argmin()
        row, across = outside[best], rows_of[source[best]]
        steps = np.maximum(squared_lengths(matrix[across] - matrix[row]), floors[across])
        newest = int(peak[row])
        pairs[step], heights[step] = (source[best], newest), max(steps.min(), floors[row])
    return pairs, lengths(heights)
