"""The k rows to which all rows are nearest in total (Kaufman and Rousseeuw's PAM)."""

from typing import Literal

import numpy as np

from clustering_core import progress
from clustering_core.arrays import Floats, Ints
from clustering_core.numerics.distances import blocks, by_differences, steady
from clustering_core.numerics.summaries import Sample

TASK = "Choosing the medoids"
WORK = 1_000_000  # a small table gets as many starts as have this many distances between them
MOST_STARTS = 12
CANDIDATES, ROUNDS = 60, 3

Straight = Literal["euclidean", "manhattan"]


def apart(rows: Floats, others: Floats, metric: Straight) -> Floats:
    """Distances, shape (rows, others)."""
    found = by_differences(rows, others, metric)
    return np.sqrt(found, out=found) if metric == "euclidean" else found


def medoids(between: Floats, weights: Floats, k: int, seed: int) -> Ints:
    """Positions of k rows that no swap with another row improves on, from all distances."""
    if k == 1:
        return np.array([steady(between @ weights).argmin()])
    random = np.random.default_rng(seed)
    starts = int(np.clip(WORK // between.size, 1, MOST_STARTS))
    found = [
        _swap(between, weights, _spread(between, weights, k, random, tries=1 if start else 30))
        for start in range(starts)
    ]
    totals = np.array([between[each].min(axis=0) @ weights for each in found])
    return found[steady(totals).argmin()]


def refined(sample: Sample, centres: Floats, metric: Straight) -> Floats:
    """Each medoid gives way to a better one among the rows near it, in a fuller sample."""
    centres = centres.copy()
    for done in range(ROUNDS):
        progress.report(TASK, done / ROUNDS)
        gaps = apart(sample.matrix, centres, metric)
        groups = gaps.argmin(axis=1)
        for group in np.unique(groups):
            own = np.flatnonzero(groups == group)
            rows, weights = sample.matrix[own], sample.weights[own]
            middle = np.average(rows, axis=0, weights=weights)
            nearness = gaps[own, group] + apart(middle[None], rows, metric)[0]
            tried = np.vstack([centres[group], rows[np.argsort(nearness)[:CANDIDATES]]])
            centres[group] = tried[steady(apart(tried, rows, metric) @ weights).argmin()]
    return centres


def _spread(
    between: Floats, weights: Floats, k: int, random: np.random.Generator, tries: int
) -> Ints:
    """Each is the best of some rows drawn far from the earlier ones."""
    chosen, gaps = [], np.full(len(weights), between.max())
    for _ in range(k):
        drawn = random.choice(len(gaps), tries, p=gaps * weights / (gaps @ weights))
        left = np.minimum(between[drawn], gaps)
        best = steady(left @ weights).argmin()
        chosen.append(drawn[best])
        gaps = left[best]
    return np.array(chosen)


def _swap(between: Floats, weights: Floats, chosen: Ints) -> Ints:
    """Make the best swap that each block of rows offers, until none offers any.

    A row's cost after a swap is its distance to the newcomer or to its own medoid, whichever is
    less; if its own medoid is the one to go, its second nearest takes that place.
    """
    parts = list(blocks(len(weights), 2 * len(weights)))
    quiet, turn = 0, 0
    while quiet < len(parts):
        if not quiet:
            progress.report(TASK, turn / (turn + len(parts)))
            gaps = between[chosen]
            first, second = np.partition(gaps, 1, axis=0)[:2]
            members = (gaps.argmin(axis=0)[:, None] == np.arange(len(chosen))) * weights[:, None]
            total = first @ weights
        part = parts[turn % len(parts)]
        staying = np.minimum(between[part], first) @ members
        leaving = np.minimum(between[part], second) @ members
        totals = staying.sum(axis=1, keepdims=True) - staying + leaving
        newcomer, gone = np.unravel_index(steady(totals).argmin(), totals.shape)
        quiet, turn = quiet + 1, turn + 1
        if totals[newcomer, gone] < total * (1 - 1e-10):
            chosen[gone], quiet = part.start + newcomer, 0
    return chosen
