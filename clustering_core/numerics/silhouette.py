"""Each row's silhouette, exactly, for several labelings in one pass over the distances."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np

from clustering_core import progress
from clustering_core.arrays import Floats, Ints, Matrix
from clustering_core.numerics.distances import (
    EVERY,
    Distances,
    as_probes,
    as_targets,
    blocks,
    even_sample,
    product_error,
)
from clustering_core.numerics.globe import arcs
from clustering_core.numerics.labels import group_rows

TASK = "Scoring the clusters"
TILE = 384
FEW_CLUSTERS = 64  # up to here, every row's distance to every cluster is held at once


@dataclass(frozen=True, eq=False)
class Silhouettes:
    """One entry a row; those of noise rows mean nothing."""

    values: Floats  # 0 for a row alone in its cluster
    runner_up: Ints  # the other cluster whose rows are nearest on average
    scale: Floats  # the larger of the mean distances to its own cluster and to the runner-up


def silhouettes(
    matrix: Floats,
    labelings: Sequence[Ints],
    weights: Floats | None = None,
    radius: float | None = None,
) -> list[Silhouettes]:
    """Each labeling uses every number from 1 to k, with k at least 2. Rows labelled 0 sit out.

    With a `radius`, distances run along that sphere.
    """
    few = [labels for labels in labelings if labels.max() <= FEW_CLUSTERS]
    sums = iter(_sums_together(matrix, few, weights, radius) if few else ())
    errors = np.sqrt(Distances.to(matrix).errors)
    found = []
    for labels in labelings:
        if labels.max() <= FEW_CLUSTERS:
            sizes, itself = np.bincount(labels, weights)[1:], _itself(weights)
            result = silhouettes_from_sums([(EVERY, next(sums))], labels, sizes, itself)
        else:
            result = sampled_silhouettes(matrix, labels, len(labels), weights, radius)
        if (errors / np.maximum(result.scale, 1e-300))[labels > 0].mean() > 1e-5:
            result = sampled_silhouettes(matrix, labels, len(labels), weights, radius, exact=True)
        found.append(result)
    return found


def sampled_silhouettes(
    matrix: Matrix,
    labels: Ints,
    each: int,
    weights: Floats | None = None,
    radius: float | None = None,
    exact: bool = False,
) -> Silhouettes:
    """Every row against an even sample of up to `each` rows of each cluster.

    It takes a few rows at a time, so any number of clusters fits in memory.
    """
    drawn = [rows[even_sample(len(rows), each)] for rows in group_rows(labels)[1:]]
    sizes, sample = np.array([len(rows) for rows in drawn]), np.concatenate(drawn)
    distances = Distances.to(matrix[sample], exact)
    itself = np.bincount(sample, minlength=len(labels)) * _itself(weights)
    starts = sizes.cumsum() - sizes
    counts = np.ones(len(sample)) if weights is None else weights[sample]
    rough = len(sample) < np.count_nonzero(labels) and len(sizes) <= FEW_CLUSTERS and not exact

    def sums(rows: Floats) -> Floats:
        found: Floats = np.empty((len(rows), len(sizes)))
        doubtful: Ints = np.arange(len(rows))
        if rough and not radius:
            found, doubtful = _rough_sums(rows, distances.rows, counts, starts)
        for part in blocks(len(doubtful), len(sample)):
            stripe = distances.squares(rows[doubtful[part]])
            stripe = arcs(np.sqrt(np.abs(stripe, out=stripe), out=stripe), radius)
            stripe = stripe if weights is None else stripe * counts
            found[doubtful[part]] = np.add.reduceat(stripe, starts, axis=1)
        return found

    parts = blocks(len(matrix), matrix.shape[1] + len(sizes), TASK)
    stripes = ((part, sums(matrix[part] - distances.origin)) for part in parts)
    return silhouettes_from_sums(stripes, labels, np.add.reduceat(counts, starts), itself)


def _rough_sums(rows: Floats, sample: Floats, counts: Floats, starts: Ints) -> tuple[Floats, Ints]:
    """Total distances to each cluster in single precision, and the rows for which it won't do.

    For the others, its error is at worst a hundredth of their second lowest mean distance, which
    is less than a sample's own error.
    """
    sums = np.empty((len(starts), len(rows)), np.float32)
    with np.errstate(all="ignore"):  # a row that overflows is doubtful
        targets = as_targets(rows).astype(np.float32)
        probes, shares = (
            np.split(each.astype(np.float32), starts[1:]) for each in (as_probes(sample), counts)
        )
        for total, own, share in zip(sums, probes, shares, strict=True):
            for part in blocks(len(rows), len(own)):
                tile = own @ targets[part].T
                total[part] = share @ np.sqrt(np.abs(tile, out=tile), out=tile)
        errors = np.sqrt(2 * product_error(rows.shape[1], np.float32) * targets[:, -1] + 1e-30)
        near = sums < np.outer(100 * np.add.reduceat(counts, starts), errors)
    return sums.T.astype(float), np.flatnonzero((near.sum(0) > 1) | ~np.isfinite(sums).all(axis=0))


def _itself(weights: Floats | None) -> Floats | int:
    """The rest of a heavy row counts as its copies."""
    return 1 if weights is None else np.minimum(weights, 1)


def silhouettes_from_sums(
    stripes: Iterable[tuple[slice, Floats]],
    labels: Ints,
    sizes: Floats | Ints,
    itself: Floats | Ints | int = 1,
) -> Silhouettes:
    """From rows' total distances to `sizes` rows of each cluster, of which a row is `itself`."""
    within, between, runner_up = np.empty(len(labels)), np.empty(len(labels)), np.empty_like(labels)
    for part, sums in stripes:
        own = np.arange(len(sums)), labels[part] - 1
        within[part] = sums[own]
        means = sums / sizes
        means[own] = np.inf
        between[part], runner_up[part] = means.min(axis=1), means.argmin(axis=1) + 1
    companions = sizes[labels - 1] - itself
    within /= np.where(companions > 0, companions, 1)
    scale = np.maximum(within, between)
    values = np.zeros(len(labels))
    np.divide(between - within, scale, out=values, where=(companions > 0) & (scale > 0))
    return Silhouettes(values, runner_up, scale)


def _sums_together(
    matrix: Floats, labelings: Sequence[Ints], weights: Floats | None, radius: float | None
) -> list[Floats]:
    """For each labeling, every row's total distance to each cluster, shape (n, k).

    A tile of distances serves its mirror image too. Rows are sorted by label, so a tile meets few
    of the clusters.
    """
    order = np.lexsort(labelings[::-1])
    distances = Distances.to(matrix[order])
    unit = distances.targets[:, -1].max() or 1  # keeps any square within single precision
    members = np.vstack([of[order] == np.arange(1, of.max() + 1)[:, None] for of in labelings])
    tiles = []
    for part in blocks(len(matrix), len(matrix) * TILE, least=TILE):
        met = np.flatnonzero(members[:, part].any(axis=1))
        counts = (
            members[met, part] if weights is None else members[met, part] * weights[order[part]]
        )
        tiles.append((part, met, counts.astype(np.float32)))
    sums = np.zeros(members.shape)
    pairs = list(combinations_with_replacement(tiles, 2))
    for index, ((down, met_down, of_down), (across, met_across, of_across)) in enumerate(pairs):
        progress.report(TASK, index / len(pairs))
        tile = distances.squares(distances.rows[down], across, 1 / unit).astype(np.float32)
        tile = arcs(np.sqrt(np.abs(tile, out=tile), out=tile), radius and float(radius / unit**0.5))
        sums[met_down, across] += of_down @ tile
        if down != across:
            sums[met_across, down] += of_across @ tile.T
    ends = np.cumsum([labels.max() for labels in labelings])
    return np.split(np.sqrt(unit) * sums.T[np.argsort(order)], ends[:-1], axis=1)
