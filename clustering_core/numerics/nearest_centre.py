"""Each row's nearest anchor: a centre, a medoid, or any row that stands for others."""

from collections.abc import Iterator

import numpy as np

from clustering_core import progress
from clustering_core.arrays import (
    Flags,
    Floats,
    Held,
    Ints,
    Matrix,
    SparseMatrix,
    by_blocks,
    held,
    largest,
    subset,
)
from clustering_core.numerics.distances import (
    Metric,
    as_probes,
    as_targets,
    blocks,
    by_differences,
    even_sample,
    middle,
    product_error,
    squared_lengths,
)
from clustering_core.numerics.labels import group_rows

TASK = "Labelling the rows"
FEW_ANCHORS = 255  # counted in a byte
# From both of these, it pays to rule anchors out by the triangle inequality.
MANY_ANCHORS, MANY_ROWS = 200, 20_000
PIVOTS, BATCH = 32, 4_096


def nearest(rows: Matrix, anchors: Floats, metric: Metric = "euclidean") -> Ints:
    """Each row's nearest anchor, exactly; of equally near ones, the first. Shape (n,)."""
    if len(anchors) < MANY_ANCHORS or len(rows) < MANY_ROWS or isinstance(rows, SparseMatrix):
        return _among_all(rows, anchors, metric)
    found = np.empty(len(rows), np.intp)
    done = 0
    for batch, pivot, near in _batches(rows, anchors, metric):
        progress.report(TASK, done / len(rows))
        some = rows.take(batch, axis=0)
        if metric == "manhattan":
            found[batch] = near[by_differences(some, anchors[near], metric).argmin(axis=1)]
        else:
            found[batch] = near[_screened(some, anchors[near], pivot)]
        done += len(batch)
    return found


def roughly_nearest(rows: Matrix, anchors: Floats) -> Ints:
    """A row looks only at its own region's anchors: far fewer distances, much the same answer."""
    pivots = anchors[:: round(len(anchors) ** 0.5)]
    with progress.part("Summarising the rows", 0, 2):
        region_of_anchor, region_of_row = nearest(anchors, pivots), nearest(rows, pivots)
    found = np.empty(len(rows), np.intp)
    for region in range(len(pivots)):
        with progress.part("Summarising the rows", len(pivots) + region, 2 * len(pivots)):
            here, own = (np.flatnonzero(of == region) for of in (region_of_row, region_of_anchor))
            if len(here):
                found[here] = own[nearest(subset(rows, here), anchors[own])]
    return found


def without_noise(matrix: Floats, labels: Ints) -> Ints:
    """The labels, with each 0 replaced by the label of the nearest row that has one."""
    filled, noise = labels.astype(np.intp), labels == 0
    if noise.any():
        filled[noise] = labels[~noise][nearest(matrix[noise], matrix[~noise])]
    return filled


def _among_all(rows: Matrix, anchors: Floats, metric: Metric = "euclidean") -> Ints:
    found = np.zeros(len(rows), np.intp)
    if len(anchors) == 1:
        return found
    # Squared distances less a term that is the same for every anchor, so rows need no centring.
    origin = middle(anchors)
    arms = anchors - origin
    pulls, offsets = np.asfortranarray(-2 * arms), squared_lengths(arms) + 2 * arms @ origin
    error = 8 * product_error(rows.shape[1]) * np.abs(arms).sum(axis=1).max()
    extent = np.abs(anchors).max()
    pick = _lowest_of_many if len(anchors) > FEW_ANCHORS else _lowest_of_few
    least = 16 if len(anchors) > FEW_ANCHORS else 256
    width = 16 if isinstance(rows, SparseMatrix) and not rows.steps else rows.shape[1]

    def exactly(some: Floats) -> Ints:
        return np.asarray(by_differences(some, anchors, metric).argmin(axis=1))

    for part in blocks(len(rows), len(anchors) + width, TASK, least):
        block, chosen = subset(rows, part), found[part]
        doubtful = np.ones(len(block), bool)
        if metric != "manhattan":
            slack = error * max(extent, largest(block))
            chosen[:], doubtful = pick(held(block), pulls, offsets, slack)
        if doubtful.any():
            chosen[doubtful] = by_blocks(subset(block, doubtful), exactly)
    return found


def _lowest_of_few(rows: Held, pulls: Floats, offsets: Floats, slack: float) -> tuple[Ints, Flags]:
    """Each row's anchor of lowest score, and whether another is within `slack` of it."""
    scores = np.ascontiguousarray(pulls @ rows.T)  # a sparse product comes the other way round
    scores += offsets[:, None]
    close = scores <= scores.min(axis=0) + slack
    places = np.arange(len(pulls), dtype=np.uint8)[:, None]
    return (close * places).max(axis=0), close.sum(axis=0, dtype=np.uint8) != 1


def _lowest_of_many(rows: Held, pulls: Floats, offsets: Floats, slack: float) -> tuple[Ints, Flags]:
    """The same with the scores the other way round, since NumPy is quick along the longer side."""
    scores = rows @ pulls.T
    scores += offsets
    best = np.arange(len(scores)), scores.argmin(axis=1)
    least, scores[best] = scores[best], np.inf
    return best[1], scores.min(axis=1) <= least + slack


def _batches(rows: Floats, anchors: Floats, metric: Metric) -> Iterator[tuple[Ints, Floats, Ints]]:
    """Rows around one anchor, their pivot, with the only anchors that could be nearer to them.

    An anchor more than twice as far from the pivot as a row is can't be nearer to that row.
    """
    pivots = anchors[even_sample(len(anchors), PIVOTS)]
    regions = group_rows(_among_all(rows, pivots))
    twice = 2.000001 if metric == "manhattan" else 4.000001  # the others come squared
    for pivot, region in zip(pivots, regions, strict=False):
        apart = by_differences(pivot[None], anchors, metric)[0]
        gaps = by_differences(pivot[None], rows.take(region, axis=0), metric)[0]
        order = np.argsort(gaps)
        for start in range(0, len(order), BATCH):
            batch = order[start : start + BATCH]
            yield region[batch], pivot, np.flatnonzero(apart <= twice * gaps[batch[-1]])


def _screened(rows: Floats, anchors: Floats, origin: Floats) -> Ints:
    """In single precision, with close calls measured again."""
    unit = np.abs(anchors - origin).max() or 1.0
    found, lead = np.empty(len(rows), np.intp), np.empty(len(rows), np.float32)
    with np.errstate(all="ignore"):  # a row that overflows is a close call
        targets = np.ascontiguousarray(as_targets((anchors - origin) / unit).T, np.float32)
        probes = as_probes((rows - origin) / unit).astype(np.float32)
        error = 12 * product_error(rows.shape[1], np.float32)
        for part in blocks(len(rows), len(anchors)):
            squares = probes[part] @ targets
            best = np.arange(len(squares)), squares.argmin(axis=1)
            found[part], least = best[1], squares[best]
            squares[best] = np.inf
            second = squares[best[0], squares.argmin(axis=1)]
            lead[part] = second - least - error * (probes[part, -2] + np.abs(least))
    if len(close := np.flatnonzero(~(lead > 1e-30))):
        found[close] = _among_all(rows[close], anchors)
    return found
