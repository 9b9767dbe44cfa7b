"""Each row's silhouette, exactly, for several labelings in one pass over the distances."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np

from clustering_core import progress
from clustering_core.arrays import Floats, Ints
from clustering_core.numerics.distances import Ruler, blocks

TASK = "Scoring the clusters"
TILE = 384
FEW_CLUSTERS = 64  # up to here, every row's distance to every cluster is held at once


@dataclass(frozen=True, eq=False)
class Silhouettes:
    """One entry a row; those of noise rows mean nothing."""

    values: Floats  # 0 for a row alone in its cluster
    runner_up: Ints  # the other cluster whose rows are nearest on average
    scale: Floats  # the larger of the mean distances to its own cluster and to the runner-up


def silhouettes(matrix: Floats, labelings: Sequence[Ints]) -> list[Silhouettes]:
    """Each labeling uses every number from 1 to k, with k at least 2. Rows labelled 0 sit out."""
    few = [labels for labels in labelings if labels.max() <= FEW_CLUSTERS]
    sums = iter(_sums_together(matrix, few) if few else ())
    errors = np.sqrt(Ruler.to(matrix).errors)
    found = []
    for labels in labelings:
        if labels.max() <= FEW_CLUSTERS:
            result = _from_sums(iter([(slice(None), next(sums))]), labels)
        else:
            result = _from_sums(_sums_in_stripes(matrix, labels, exact=False), labels)
        if (errors / np.maximum(result.scale, 1e-300))[labels > 0].mean() > 1e-5:
            result = _from_sums(_sums_in_stripes(matrix, labels, exact=True), labels)
        found.append(result)
    return found


def _sums_together(matrix: Floats, labelings: Sequence[Ints]) -> list[Floats]:
    """For each labeling, every row's total distance to each cluster, shape (n, k).

    A tile of distances serves its mirror image too. Rows are sorted by label, so a tile meets few
    of the clusters.
    """
    order = np.lexsort(labelings[::-1])
    ruler = Ruler.to(matrix[order])
    unit = ruler.targets[:, -1].max() or 1  # keeps any square within single precision
    members = np.vstack([of[order] == np.arange(1, of.max() + 1)[:, None] for of in labelings])
    tiles = []
    for part in blocks(len(matrix), len(matrix) * TILE, least=TILE):
        met = np.flatnonzero(members[:, part].any(axis=1))
        tiles.append((part, met, members[met, part].astype(np.float32)))
    sums = np.zeros(members.shape)
    pairs = list(combinations_with_replacement(tiles, 2))
    for index, ((down, met_down, of_down), (across, met_across, of_across)) in enumerate(pairs):
        progress.report(TASK, index / len(pairs))
        tile = ruler.squares(ruler.rows[down], across, 1 / unit).astype(np.float32)
        np.sqrt(np.abs(tile, out=tile), out=tile)
        sums[met_down, across] += of_down @ tile
        if down != across:
            sums[met_across, down] += of_across @ tile.T
    ends = np.cumsum([labels.max() for labels in labelings])
    return np.split(np.sqrt(unit) * sums.T[np.argsort(order)], ends[:-1], axis=1)


def _sums_in_stripes(matrix: Floats, labels: Ints, exact: bool) -> Iterator[tuple[slice, Floats]]:
    """The same totals for a few rows at a time, so that any number of clusters fits in memory."""
    order = np.argsort(labels, kind="stable")
    ruler = Ruler.to(matrix[order], exact)
    starts = np.cumsum(np.bincount(labels))[:-1]
    for part in blocks(len(matrix), len(matrix), TASK):
        stripe = ruler.squares(matrix[part] - ruler.origin)
        yield part, np.add.reduceat(np.sqrt(np.abs(stripe, out=stripe), out=stripe), starts, axis=1)


def _from_sums(stripes: Iterator[tuple[slice, Floats]], labels: Ints) -> Silhouettes:
    sizes = np.bincount(labels)[1:]
    within, between, runner_up = np.empty(len(labels)), np.empty(len(labels)), np.empty_like(labels)
    for part, sums in stripes:
        own = np.arange(len(sums)), labels[part] - 1
        within[part] = sums[own]
        means = sums / sizes
        means[own] = np.inf
        between[part], runner_up[part] = means.min(axis=1), means.argmin(axis=1) + 1
    companions = sizes[labels - 1] - 1
    within /= np.maximum(companions, 1)
    scale = np.maximum(within, between)
    values = np.zeros(len(labels))
    np.divide(between - within, scale, out=values, where=(companions > 0) & (scale > 0))
    return Silhouettes(values, runner_up, scale)
