"""How far each row must reach to find a given number of rows: its core distance."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from clustering_core.arrays import Floats, Ints
from clustering_core.numerics.distances import Ruler, blocks, middle, squares_to_own, steady
from clustering_core.numerics.summaries import Sample, even_sample

TASK = "Measuring how crowded each row is"
CLOSEST = 16
FEWEST_SAMPLED = 5  # fewer rows of a sample say nothing about density, whatever they stand for
PROBES, MOST_PROBED_RANK = 400, 20


@dataclass(frozen=True, eq=False)
class Neighbourhoods:
    """For each row of a sample. A row is its own first neighbour."""

    closest: Ints  # (m, at most CLOSEST), nearest first
    cores: Mapping[int, Floats]  # by the number of rows to find
    places: Mapping[int, Ints]  # the place of the neighbour that completes that number, from 0
    exact: bool  # whether these rows must be measured by differences


def neighbourhoods(sample: Sample, counts: Sequence[int]) -> Neighbourhoods:
    """One pass over all pairs of rows serves every count."""
    found = _measure(sample, sample.ruler, counts)
    some = found.closest[:, : FEWEST_SAMPLED + 1][:, -1]
    if (sample.ruler.errors > 1e-6 * squares_to_own(sample.matrix, sample.matrix, some)).any():
        return _measure(sample, replace(sample.ruler, exact=True), counts)
    return found


def counted(sample: Sample, count: int, fewest: int = FEWEST_SAMPLED) -> Floats:
    """The weights, held down in a partial sample so that `count` takes `fewest` rows at least."""
    return sample.weights if sample.whole else np.minimum(sample.weights, (count + 1e-6) / fewest)


def lengths(squares: Floats) -> Floats:
    """Distances without their last bits, so that those equal but for rounding are equal."""
    return steady(np.sqrt(squares), 11)


def probed_cores(matrix: Floats, count: int) -> Floats:
    """The core distances of a few hundred rows among all rows, in rising order."""
    from sklearn.neighbors import NearestNeighbors

    step = max(count // MOST_PROBED_RANK, 1)
    origin = middle(matrix)
    rows = matrix[::step] - origin
    probes = rows[even_sample(len(rows), PROBES)]
    search = NearestNeighbors(n_neighbors=min(round(count / step), len(rows)), algorithm="brute")
    last = search.fit(rows).kneighbors(probes, return_distance=False)[:, -1]
    return np.sort(lengths(squares_to_own(probes, rows, last)))


def _measure(sample: Sample, ruler: Ruler, counts: Sequence[int]) -> Neighbourhoods:
    size = len(sample)
    weights = {count: counted(sample, count) for count in counts}
    # No count needs more neighbours than it would if they were the lightest rows.
    most = {c: int(np.sort(weights[c]).cumsum().searchsorted(c)) + 1 for c in counts}
    width = min(max(CLOSEST, *most.values()), size)
    closest = np.empty((size, min(CLOSEST, size)), np.int32)
    places = {count: np.full(size, min(most[count], size) - 1) for count in counts}
    lasts = {count: np.empty(size, np.intp) for count in counts}
    even = sample.whole and sample.weights.max() == 1
    for part in blocks(size, size, TASK):
        order = nearest_first(ruler.squares(ruler.rows[part]), width)
        closest[part] = order[:, :CLOSEST]
        for count in counts:
            if not even:
                totals = weights[count].take(order[:, : most[count]]).cumsum(axis=1)
                places[count][part] = (totals[:, :-1] < count).sum(axis=1)
            lasts[count][part] = order[np.arange(len(order)), places[count][part]]
    cores = {c: lengths(squares_to_own(sample.matrix, sample.matrix, lasts[c])) for c in counts}
    return Neighbourhoods(closest, cores, places, ruler.exact)


def nearest_first(squares: Floats, width: int) -> Ints:
    """Each row's `width` lowest columns. Spoils `squares`.

    Each square carries its column in its last bits: sorting beats `argsort` severalfold.
    """
    mask = 2 ** squares.shape[1].bit_length() - 1
    keys = squares.view(np.int64)
    keys &= np.iinfo(np.int64).max - mask  # drops the sign too, which only rounding can set
    keys |= np.arange(squares.shape[1])
    keys.partition(width - 1, axis=1)
    return np.asarray(np.sort(keys[:, :width], axis=1) & mask)
