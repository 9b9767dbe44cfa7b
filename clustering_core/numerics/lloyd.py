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
    starts, k, _ = centres.shape
    inertia = np.empty(starts)
    moments = sample.distances.moments(sample.weights)
    moving = np.arange(starts)
    for step in range(iterations):
        progress.report(TASK, step / (step + 10))
        old = centres[moving]
        sums = np.zeros((len(old) * k, moments.shape[1]))
        left = np.zeros(len(old))
        for part in blocks(len(sample), len(sums), least=256):
            gaps = squares(sample, old, part)
            least = gaps.min(axis=1, keepdims=True)
            members = np.equal(gaps, least, out=gaps)
            sums += members.reshape(len(sums), -1) @ moments[part]
            left += least[:, 0] @ sample.weights[part]
        sizes = sums[:, -1].reshape(-1, k)
        new = sums[:, :-1].reshape(old.shape) / np.where(sizes, sizes, 1)[..., None]
        gain = (sizes * squared_lengths(new - old)).sum(axis=1)
        centres[moving], inertia[moving] = new, left - gain
        moving = moving[gain > tolerance * np.abs(left)]
        if not len(moving):
            break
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
