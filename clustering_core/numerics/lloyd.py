"""k-means from many starts at once. Centres have shape (starts, k, d) throughout."""

import numpy as np
from numpy.random import Generator

from clustering_core import progress
from clustering_core.arrays import Floats
from clustering_core.numerics.distances import EVERY, Distances, blocks, squared_lengths, steady

TASK = "Placing the centres"


def plus_plus_starts(
    distances: Distances, weights: Floats, starts: int, k: int, random: Generator
) -> Floats:
    """Greedy k-means++: each centre is the best of a few rows drawn far from the earlier ones."""
    centres = [distances.rows[random.choice(len(weights), starts, p=weights / weights.sum())]]
    gaps = distances.squares(centres[0])
    while len(centres) < k:
        progress.report(TASK, 0)
        centre, gaps = next_centre(distances, weights, gaps, 2 + int(np.log(k)), random)
        centres.append(centre)
    return np.stack(centres, axis=1)


def descend(
    distances: Distances, weights: Floats, centres: Floats, iterations: int, tolerance: float
) -> tuple[Floats, Floats]:
    """Lloyd's steps, until one gains under `tolerance` of the inertia. Returns that too."""
    centres = centres.copy()
    starts, k, _ = centres.shape
    inertia = np.empty(starts)
    moments = distances.targets[:, :-1] * weights[:, None]
    moving = np.arange(starts)
    for step in range(iterations):
        progress.report(TASK, step / (step + 10))
        old = centres[moving]
        sums = np.zeros((len(old) * k, moments.shape[1]))
        left = np.zeros(len(old))
        for part in blocks(len(weights), len(sums), least=256):
            squares = squares_to_centres(distances, old, part)
            least = squares.min(axis=1, keepdims=True)
            members = np.equal(squares, least, out=squares)
            sums += members.reshape(len(sums), -1) @ moments[part]
            left += least[:, 0] @ weights[part]
        sizes = sums[:, -1].reshape(-1, k)
        new = sums[:, :-1].reshape(old.shape) / np.where(sizes, sizes, 1)[..., None]
        gain = (sizes * squared_lengths(new - old)).sum(axis=1)
        centres[moving], inertia[moving] = new, left - gain
        moving = moving[gain > tolerance * np.abs(left)]
        if not len(moving):
            break
    return centres, inertia


def next_centre(
    distances: Distances, weights: Floats, gaps: Floats, tries: int, random: Generator
) -> tuple[Floats, Floats]:
    """For each start, a row drawn by its squared gap to the centres so far, and the gaps left."""
    each = np.arange(len(gaps))
    totals = np.cumsum(np.abs(gaps) * weights, axis=1)
    marks = random.random((len(gaps), tries)) * totals[:, -1:]
    drawn = np.array([totals[start].searchsorted(marks[start]) for start in each])
    squares = distances.squares(distances.rows[drawn.ravel()]).reshape(*drawn.shape, -1)
    np.minimum(squares, gaps[:, None], out=squares)
    best = steady(squares @ weights).argmin(axis=1)
    return distances.rows[drawn[each, best]], squares[each, best]


def squares_to_centres(distances: Distances, centres: Floats, part: slice = EVERY) -> Floats:
    """Shape (starts, k, rows). Later centres seem a hair further, so rounding decides no tie."""
    starts, k, columns = centres.shape
    stretch = 1 + 1e-10 * (np.arange(starts * k) % k)[:, None]
    return distances.squares(centres.reshape(-1, columns), part, stretch).reshape(starts, k, -1)
