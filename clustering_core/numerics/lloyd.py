"""k-means from many starts at once. Centres are (starts, k, d), from the sample's origin."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.random import Generator

from clustering_core import progress
from clustering_core.arrays import Flags, Floats, Ints
from clustering_core.numerics.distances import EVERY, blocks, steady
from clustering_core.numerics.samples import WeightedSample

TASK = "Placing the centres"


def rough_fits(
    sample: WeightedSample, starts: int, k: int, random: Generator, steps: int
) -> tuple[Floats, Floats]:
    """Each start's centres and inertia, to a loose tolerance."""
    return descend(sample, plus_plus_starts(sample, starts, k, random), steps, 1e-3)


def plus_plus_starts(sample: WeightedSample, starts: int, k: int, random: Generator) -> Floats:
    """Greedy k-means++: each centre is the best of a few rows drawn far from the earlier ones."""
    shares = sample.weights / sample.weights.sum()
    centres = [sample.distances.rows[random.choice(len(sample), starts, p=shares)]]
    gaps = sample.distances.squares(centres[0])
    while len(centres) < k:
        progress.report(TASK, 0)
        centre, gaps = next_centre(sample, gaps, 2 + int(np.log(k)), random)
        centres.append(centre)
    return np.stack(centres, axis=1)


def descend(
    sample: WeightedSample, centres: Floats, iterations: int, tolerance: float
) -> tuple[Floats, Floats]:
    """Lloyd's steps, until one gains under `tolerance` of the inertia. Returns that too."""
    starts, k, _ = centres.shape
    found, inertia, moving = np.empty(centres.shape), np.empty(starts), np.arange(starts)
    sums, numbers = _Sums(sample, starts, k), np.arange(k, dtype=np.min_scalar_type(k))[:, None]
    for step in range(iterations):
        progress.report(TASK, step / (step + 10))
        labels, left = np.empty((len(moving), len(sample)), numbers.dtype), np.zeros(len(moving))
        # Half blocks: the last one's distances are still held while the next are made.
        for part in blocks(len(sample), 2 * len(moving) * k, least=256):
            gaps = squares(sample, centres, part)
            least = gaps.min(axis=1, keepdims=True)
            ((gaps == least).view(np.uint8) * numbers).max(axis=1, out=labels[:, part])
            left += least[:, 0] @ sample.weights[part]
        old, (centres, sizes) = centres, sums.means(labels)
        moves = centres - old
        gain = np.vecdot(sizes, np.vecdot(moves, moves))
        going = gain > tolerance * np.abs(left)
        if step + 1 == iterations or not going.all():
            found[moving], inertia[moving] = centres, left - gain
            if not len(moving := moving[going]):
                break
            centres = centres[going]
            sums.keep(going)
    return found, inertia


class _Sums:
    """Each start's clusters added up. Only rows that change cluster, soon few, are added again."""

    def __init__(self, sample: WeightedSample, starts: int, k: int) -> None:
        from scipy.sparse import coo_array

        self.moments, self.lightest = sample.distances.moments(sample.weights), sample.weights.min()
        self.sums = np.zeros((starts, k, self.moments.shape[1]))
        self.labels: Ints | None = None
        # It is filled anew at each step: making one takes longer than multiplying by it.
        self.members: Any = coo_array((starts * k, len(sample)))

    def means(self, labels: Ints) -> tuple[Floats, Floats]:
        """The clusters' means and sizes under these labels, which are (starts, rows)."""
        before, self.labels = self.labels, labels
        changed = np.arange(labels.size) if before is None else np.flatnonzero(labels != before)
        start = changed // labels.shape[1]
        rows, first = changed - start * labels.shape[1], start * self.sums.shape[1]
        self.members.data = np.ones(len(rows))
        self.sums += self._added(first + labels.take(changed), rows)
        if before is not None:
            self.sums -= self._added(first + before.take(changed), rows)
        sizes = divisors = self.sums[..., -1]
        if sizes.min() < self.lightest / 2:  # an emptied cluster keeps only rounding errors
            self.sums[sizes < self.lightest / 2] = 0
            divisors = np.where(sizes, sizes, 1)
        return self.sums[..., :-1] / divisors[..., None], sizes

    def keep(self, starts: Flags) -> None:
        assert self.labels is not None
        self.sums, self.labels = self.sums[starts], self.labels[starts]

    def _added(self, clusters: Ints, rows: Ints) -> Floats:
        self.members.coords = clusters, rows
        added = self.members @ self.moments
        added = added if isinstance(added, np.ndarray) else added.toarray()
        return added.reshape(-1, *self.sums.shape[1:])[: len(self.sums)]


def next_centre(
    sample: WeightedSample, gaps: Floats, tries: int, random: Generator
) -> tuple[Floats, Floats]:
    """For each start, a row drawn by its squared gap to the centres so far, and the gaps left."""
    rows, each = sample.distances.rows, np.arange(len(gaps))
    totals = np.cumsum(np.abs(gaps) * sample.weights, axis=1)
    marks = random.random((len(gaps), tries)) * totals[:, -1:]
    drawn = np.array([totals[start].searchsorted(marks[start]) for start in each])
    left = sample.distances.squares(rows[drawn.ravel()]).reshape(*drawn.shape, -1)
    np.minimum(left, gaps[:, None], out=left)
    best = steady(left @ sample.weights).argmin(axis=1)
    return rows[drawn[each, best]], left[each, best]


def squares(sample: WeightedSample, centres: Floats, part: slice = EVERY) -> Floats:
    """Shape (starts, k, rows). Later centres seem a hair further, so rounding decides no tie."""
    starts, k, columns = centres.shape
    found = sample.distances.squares(centres.reshape(-1, columns), part, _stretch(starts, k))
    return found.reshape(starts, k, -1)


@lru_cache(256)
def _stretch(starts: int, k: int) -> Floats:
    return 1 + 1e-10 * (np.arange(starts * k) % k)[:, None]
