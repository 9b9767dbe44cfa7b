"""k-means from many starts at once. Centres have shape (starts, k, d) throughout."""

import numpy as np
from numpy.random import Generator

from clustering_core import progress
from clustering_core.arrays import Floats
from clustering_core.numerics.distances import EVERY, Ruler, blocks, squared_lengths, steady

TASK = "Placing the centres"


def random_starts(ruler: Ruler, weights: Floats, starts: int, k: int, random: Generator) -> Floats:
    shares = weights / weights.sum()
    return ruler.rows[[random.choice(len(shares), k, False, shares) for _ in range(starts)]]


def spread_starts(ruler: Ruler, weights: Floats, starts: int, k: int, random: Generator) -> Floats:
    """Greedy k-means++: each centre is the best of a few rows drawn far from the earlier ones."""
    centres = [ruler.rows[random.choice(len(weights), starts, p=weights / weights.sum())]]
    gaps = ruler.squares(centres[0])
    while len(centres) < k:
        progress.report(TASK, 0)
        centre, gaps = _fill_gap(ruler, weights, gaps, 2 + int(np.log(k)), random)
        centres.append(centre)
    return np.stack(centres, axis=1)


def shaken(ruler: Ruler, weights: Floats, best: Floats, starts: int, random: Generator) -> Floats:
    """Copies of `best`, shape (k, d), each with one centre moved to where it is missed."""
    moved = np.resize(random.permutation(len(best)), starts)
    squares = ruler.squares(best)
    least, second = np.partition(squares, 1, axis=0)[:2]
    gaps = np.where(squares[moved] == least, second, least)
    centres = np.repeat(best[None], starts, axis=0)
    centres[np.arange(starts), moved] = _fill_gap(ruler, weights, gaps, 1, random)[0]
    return centres


def descend(
    ruler: Ruler, weights: Floats, centres: Floats, iterations: int, tolerance: float
) -> tuple[Floats, Floats]:
    """Lloyd's steps, until one gains under `tolerance` of the inertia. Returns that too."""
    centres = centres.copy()
    starts, k, _ = centres.shape
    inertia = np.empty(starts)
    moments = ruler.targets[:, :-1] * weights[:, None]
    moving = np.arange(starts)
    for step in range(iterations):
        progress.report(TASK, step / (step + 10))
        old = centres[moving]
        sums = np.zeros((len(old) * k, moments.shape[1]))
        left = np.zeros(len(old))
        for part in blocks(len(weights), len(sums), least=256):
            squares = _squares(ruler, old, part)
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


def trade(ruler: Ruler, weights: Floats, centres: Floats, moves: int) -> Floats:
    """Hartigan's steps: move the one row that gains most, counting how both centres then shift.

    They get out of places where Lloyd's steps stop, which matters when clusters are small.
    """
    k = centres.shape[1]
    members = _squares(ruler, centres).argmin(axis=1)[:, None] == np.arange(k)[:, None]
    for _ in range(moves):
        progress.report(TASK, 1)
        sizes = (members @ weights)[..., None]
        centres = members * weights @ ruler.rows / np.maximum(sizes, 1)
        # What each row adds to the inertia of its own cluster, or would add to another's.
        after = np.where(members, sizes - weights, sizes + weights)
        costs = _squares(ruler, centres) * sizes / np.where(after, after, np.inf)
        gains = weights * ((1 - 1e-7) * (costs * members).sum(axis=1) - costs.min(axis=1))
        start = np.flatnonzero(gains.max(axis=1) > 0)
        if not len(start):
            break
        row = steady(gains[start]).argmax(axis=1)
        members[start, :, row] = np.eye(k, dtype=bool)[costs[start, :, row].argmin(axis=1)]
    return centres


def _fill_gap(
    ruler: Ruler, weights: Floats, gaps: Floats, tries: int, random: Generator
) -> tuple[Floats, Floats]:
    """For each start, a row drawn by its squared gap to the centres so far, and the gaps left."""
    each = np.arange(len(gaps))
    totals = np.cumsum(np.abs(gaps) * weights, axis=1)
    marks = random.random((len(gaps), tries)) * totals[:, -1:]
    drawn = np.array([totals[start].searchsorted(marks[start]) for start in each])
    squares = ruler.squares(ruler.rows[drawn.ravel()]).reshape(*drawn.shape, -1)
    np.minimum(squares, gaps[:, None], out=squares)
    best = steady(squares @ weights).argmin(axis=1)
    return ruler.rows[drawn[each, best]], squares[each, best]


def _squares(ruler: Ruler, centres: Floats, part: slice = EVERY) -> Floats:
    """Shape (starts, k, rows). Later centres seem a hair further, so rounding decides no tie."""
    starts, k, columns = centres.shape
    stretch = 1 + 1e-10 * (np.arange(starts * k) % k)[:, None]
    return ruler.squares(centres.reshape(-1, columns), part, stretch).reshape(starts, k, -1)
