"""Mean shift with a flat kernel, by scikit-learn's rules, moving all seeds at once."""

from dataclasses import replace

import numpy as np

from clustering_core import progress
from clustering_core.arrays import Flags, Floats
from clustering_core.numerics.distances import MARGIN, Ruler, blocks, squared_lengths
from clustering_core.numerics.summaries import Sample

TASK = "Finding the dense spots"
MOST_STEPS = 300
SETTLED = 1e-3  # a seed stops at a step this small a share of the bandwidth


def estimate_bandwidth(matrix: Floats, quantile: float) -> float:
    """The mean distance within which a row finds this share of the rows, itself included."""
    rank = max(int(len(matrix) * quantile), 1) - 1
    for exact in (False, True):
        ruler, squares = Ruler.to(matrix, exact), np.empty(len(matrix))
        for part in blocks(len(matrix), len(matrix), "Choosing a bandwidth"):
            block = ruler.squares(ruler.rows[part])
            block.partition(rank, axis=1)
            squares[part] = block[:, rank]
        if (squares > 1e8 * ruler.errors).all():
            break
    return float(np.sqrt(squares).mean())


def peaks(sample: Sample, seeds: Floats, bandwidth: float) -> Floats:
    """Where the seeds climb to, densest first, with no two within a bandwidth of each other."""
    ruler = sample.ruler
    reach = float(min(bandwidth * MARGIN, 2 * np.sqrt(ruler.targets[:, -1].max()) * MARGIN))
    ruler = replace(ruler, exact=ruler.errors.max() > (MARGIN - 1) * reach**2)
    tops, density = _climb(ruler, sample.weights, seeds - ruler.origin, reach)
    rounded = (tops / (np.abs(tops).max() or 1)).round(12)  # so that rounding decides no tie
    tops = tops[np.lexsort((*rounded.T[::-1], density))[::-1]] + ruler.origin
    return tops[_apart(Ruler.to(tops, ruler.exact), reach)]


def _climb(ruler: Ruler, weights: Floats, seeds: Floats, reach: float) -> tuple[Floats, Floats]:
    """The places where seeds settle, and the weight of the rows around each."""
    # Whole numbers add up exactly, so the sum of these tags names a set of neighbours. Seeds with
    # the same neighbours move as one from there on, and only one of them is followed.
    tags = np.random.default_rng(0).integers(2**52 // len(weights), size=len(weights))
    moments = np.column_stack([ruler.rows * weights[:, None], weights, tags])
    settled = []
    for step in range(MOST_STEPS + 1):
        sums = np.empty((len(seeds), moments.shape[1]))
        for part in blocks(len(seeds), len(weights)):
            progress.report(TASK, step / (step + 5))
            squares = ruler.squares(seeds[part])
            sums[part] = np.less_equal(squares, reach**2, out=squares) @ moments
        density = sums[:, -2:-1]
        means = np.divide(sums[:, :-2], density, out=seeds.copy(), where=density > 0)
        done = (squared_lengths(means - seeds) <= (SETTLED * reach) ** 2) | (step == MOST_STEPS)
        settled.append(np.column_stack([means, density])[done])
        seeds = means[~done][np.unique(sums[~done, -1], return_index=True)[1]]
        if not len(seeds):
            break
    tops = np.concatenate(settled)
    return tops[:, :-1], tops[:, -1]


def _apart(tops: Ruler, reach: float) -> Flags:
    """Each top in turn, if still there, removes the later ones within reach."""
    kept = np.ones(len(tops.rows), bool)
    for part in blocks(len(kept), len(kept)):
        for top, far in enumerate(tops.squares(tops.rows[part]) > reach**2, part.start):
            if kept[top]:
                kept[top + 1 :] &= far[top + 1 :]
    return kept
