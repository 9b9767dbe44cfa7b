"""Each row's nearest neighbours, its core distance, and the tree of mutual reachability."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from clustering_core import progress
from clustering_core.arrays import Floats, Ints
from clustering_core.numerics.distances import (
    EVERY,
    Distances,
    blocks,
    squared_lengths,
    squares_to_own,
    steady,
)
from clustering_core.numerics.samples import WeightedSample

TASK = "Measuring how crowded each row is"
CLOSEST = 16
FEWEST_SAMPLED = 5  # fewer rows of a sample say nothing about density, whatever they stand for


@dataclass(frozen=True, eq=False)
class Neighbourhoods:
    """For each row of a sample. A row is its own first neighbour."""

    closest: Ints  # (m, at most CLOSEST), nearest first
    cores: Mapping[int, Floats]  # by the number of rows to find
    places: Mapping[int, Ints]  # the place of the neighbour that completes that number, from 0
    exact: bool  # whether these rows must be measured by differences


def nearest_neighbours(matrix: Floats, count: int, of: slice = EVERY) -> Ints:
    """The `count` nearest rows to each of `matrix[of]`, nearest first: itself, or a copy."""
    for exact in (False, True):
        distances = Distances.to(matrix, exact)
        found = np.concatenate([order for _, order in _nearest_first(distances, count, of)])
        if _precise(distances, matrix, found[:, -1], of):
            break
    return found


def neighbourhoods(sample: WeightedSample, counts: Sequence[int]) -> Neighbourhoods:
    """One pass over all pairs of rows serves every count."""
    found = _measure(sample, counts)
    some = found.closest[:, : FEWEST_SAMPLED + 1][:, -1]
    if not _precise(sample.distances, sample.matrix, some):
        return _measure(sample.exactly(), counts)
    return found


def capped_weights(sample: WeightedSample, count: int, fewest: int = FEWEST_SAMPLED) -> Floats:
    """The weights, held down in a partial sample so that `count` takes `fewest` rows at least."""
    return sample.weights if sample.whole else np.minimum(sample.weights, (count + 1e-6) / fewest)


def steady_lengths(squares: Floats) -> Floats:
    """Distances without their last bits, so that those equal but for rounding are equal."""
    return steady(np.sqrt(squares), 11)


def _precise(distances: Distances, matrix: Floats, neighbours: Ints, of: slice = EVERY) -> bool:
    """Whether products can tell rows as close as these neighbours apart."""
    return not (distances.errors[of] > 1e-6 * squares_to_own(matrix[of], matrix, neighbours)).any()


def _measure(sample: WeightedSample, counts: Sequence[int]) -> Neighbourhoods:
    size, matrix, distances = len(sample), sample.matrix, sample.distances
    weights = {count: capped_weights(sample, count) for count in counts}
    # No count needs more neighbours than it would if they were the lightest rows.
    most = {c: int(np.sort(weights[c]).cumsum().searchsorted(c)) + 1 for c in counts}
    width = min(max(CLOSEST, *most.values()), size)
    closest = np.empty((size, min(CLOSEST, size)), np.int32)
    places = {count: np.full(size, min(most[count], size) - 1) for count in counts}
    lasts = {count: np.empty(size, np.intp) for count in counts}
    even = sample.whole and (sample.weights == 1).all()
    for part, order in _nearest_first(distances, width):
        closest[part] = order[:, :CLOSEST]
        for count in counts:
            if not even:
                totals = weights[count].take(order[:, : most[count]]).cumsum(axis=1)
                places[count][part] = (totals[:, :-1] < count).sum(axis=1)
            lasts[count][part] = order[np.arange(len(order)), places[count][part]]
    cores = {c: steady_lengths(squares_to_own(matrix, matrix, lasts[c])) for c in counts}
    return Neighbourhoods(closest, cores, places, distances.exact)


def _nearest_first(
    distances: Distances, count: int, of: slice = EVERY
) -> Iterator[tuple[slice, Ints]]:
    """A block of rows at a time, so that thousands of neighbours each fit in memory.

    Each square carries its column in its last bits: sorting beats `argsort` severalfold.
    """
    rows, size = distances.rows[of], len(distances.rows)
    mask = 2 ** size.bit_length() - 1
    for part in blocks(len(rows), size, TASK):
        keys = distances.squares(rows[part]).view(np.int64)
        keys &= np.iinfo(np.int64).max - mask  # drops the sign too, which only rounding can set
        keys |= np.arange(size)
        keys.partition(count - 1, axis=1)
        yield part, np.sort(keys[:, :count], axis=1) & mask


@dataclass(frozen=True, eq=False)
class SpanningTree:
    """At every height, its links connect the same rows as all links up to that height would."""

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


def spanning_tree(sample: WeightedSample, around: Neighbourhoods, count: int) -> SpanningTree:
    """Time grows with the square of the rows, and memory with the rows.

    Two rows are linked at the largest of their distance and their two core distances. So a row with
    a more crowded neighbour inside its core distance is linked to it as early as it can be linked
    to anything. Following such links gathers the rows around a few peaks, and only the passes
    between peaks need Prim's method.
    """
    cores = around.cores[count]
    peak = _peaks(cores, around.closest, around.places[count])
    slopes = np.flatnonzero(peak != np.arange(len(peak)))
    distances = replace(sample.distances, exact=around.exact)
    passes, pass_heights = _passes(sample.matrix, distances, cores, peak)
    pairs = np.r_[np.column_stack([slopes, peak[slopes]]), passes]
    heights = np.r_[cores[slopes], pass_heights]
    order = np.argsort(heights, kind="stable")
    return SpanningTree(cores, pairs[order], heights[order])


def _peaks(cores: Floats, closest: Ints, places: Ints) -> Ints:
    """Where each row ends up if it keeps stepping to its nearest more crowded neighbour."""
    rows, rank = np.arange(len(cores)), cores.argsort(kind="stable").argsort()
    uphill = (rank[closest] < rank[:, None]) & (np.arange(closest.shape[1]) <= places[:, None])
    peak = np.where(uphill.any(axis=1), closest[rows, uphill.argmax(axis=1)], rows)
    while not np.array_equal(higher := peak[peak], peak):
        peak = higher
    return peak


def _passes(matrix: Floats, distances: Distances, cores: Floats, peak: Ints) -> tuple[Ints, Floats]:
    """Prim's spanning tree, taking in all the rows of a peak at each step."""
    order = np.argsort(peak, kind="stable")
    peaks, starts = np.unique(peak[order], return_index=True)
    rows_of = dict(zip(peaks.tolist(), np.split(order, starts[1:]), strict=True))
    floors, rows = cores**2, np.ascontiguousarray(distances.rows)
    # For the rows still outside, and some that have just come in, whose floor is infinite.
    outside, floor, place = np.arange(len(peak)), floors.copy(), np.arange(len(peak))
    lowest, source = np.full(len(peak), np.inf), np.zeros(len(peak), int)
    pairs, heights = np.empty((len(peaks) - 1, 2), int), np.empty(len(peaks) - 1)
    newest, left = int(peaks[0]), len(peak)
    for step in range(len(pairs)):
        own = rows_of[newest]
        floor[place[own]], left = np.inf, left - len(own)
        if left < 0.9 * len(outside):
            progress.report("Linking the crowded rows", 1 - (left / len(peak)) ** 2)
            kept = floor < np.inf
            outside, floor, lowest, source = outside[kept], floor[kept], lowest[kept], source[kept]
            distances = replace(distances, targets=np.asfortranarray(distances.targets[kept]))
            place[outside] = np.arange(left)
        for part in blocks(len(own), len(outside)):
            squares = distances.squares(rows[own[part]])
            least = np.maximum(squares, floors[own[part], None], out=squares).min(axis=0)
            source[least < lowest] = newest
            np.minimum(lowest, least, out=lowest)
        best = np.maximum(lowest, floor).argmin()
        row, across = outside[best], rows_of[source[best]]
        steps = np.maximum(squared_lengths(matrix[across] - matrix[row]), floors[across])
        newest = int(peak[row])
        pairs[step], heights[step] = (source[best], newest), max(steps.min(), floors[row])
    return pairs, steady_lengths(heights)
