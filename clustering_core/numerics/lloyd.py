"""k-means from many starts at once. Centres are (starts, k, d), from the sample's origin."""

import numpy as np
from numpy.random import Generator

from clustering_core import progress
from clustering_core.arrays import Floats
from clustering_core.numerics.distances import EVERY, blocks, squared_lengths, steady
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
    centres = centres.copy()
    starts, k, columns = centres.shape
    inertia, moving = np.empty(starts), np.arange(starts)
    moments, lightest = sample.distances.moments(sample.weights), sample.weights.min()
    numbers = np.arange(1, k + 1, dtype=np.min_scalar_type(k))[:, None]
    labels = np.zeros((starts, len(sample)), numbers.dtype)
    sums = np.zeros((starts, k, columns + 1))
    for step in range(iterations):
        progress.report(TASK, step / (step + 10))
        old, before = centres[moving], labels
        labels, left = np.empty_like(before), np.zeros(len(old))
        for part in blocks(len(sample), len(old) * k, least=256):
            gaps = squares(sample, old, part)
            least = gaps.min(axis=1, keepdims=True)
            labels[:, part] = ((gaps == least).view(np.uint8) * numbers).max(axis=1)
            left += least[:, 0] @ sample.weights[part]
        # After the first steps few rows change cluster, and only they are added up again.
        changed = np.flatnonzero((labels != before).any(axis=0))
        most = 2 * len(changed) > len(sample)
        for part in blocks(len(sample) if most else len(changed), len(old) * k, least=256):
            rows = part if most else changed[part]
            joined, parted = (of[:, None, rows] == numbers for of in (labels, before))
            moves = (joined.view(np.int8) - parted.view(np.int8)).reshape(len(old) * k, -1)
            sums += (moves.astype(float) @ moments[rows]).reshape(sums.shape)
        sums[sums[..., -1] < lightest / 2] = 0  # an emptied cluster keeps only rounding errors
        sizes = sums[..., -1]
        new = sums[..., :-1] / np.where(sizes, sizes, 1)[..., None]
        gain = (sizes * squared_lengths(new - old)).sum(axis=1)
        centres[moving], inertia[moving] = new, left - gain
        if not (going := gain > tolerance * np.abs(left)).any():
            break
        moving, labels, sums = moving[going], labels[going], sums[going]
    return centres, inertia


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
    stretch = 1 + 1e-10 * (np.arange(starts * k) % k)[:, None]
    found = sample.distances.squares(centres.reshape(-1, columns), part, stretch)
    return found.reshape(starts, k, -1)
