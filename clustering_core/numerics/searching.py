"""The nearest of many anchors: exactly what `nearest` finds, several times faster."""

from collections.abc import Iterator

import numpy as np

from clustering_core import progress
from clustering_core.arrays import Floats, Ints
from clustering_core.numerics.distances import (
    Metric,
    as_probes,
    as_targets,
    blocks,
    blur,
    by_differences,
    nearest,
)
from clustering_core.numerics.summaries import even_sample

MANY_ANCHORS, MANY_ROWS = 200, 20_000
CAPITALS = 32
BATCH = 4_096


def nearest_anchor(rows: Floats, anchors: Floats, metric: Metric) -> Ints:
    if len(anchors) < MANY_ANCHORS or len(rows) < MANY_ROWS:
        return nearest(rows, anchors, metric)
    found = np.empty(len(rows), np.intp)
    done = 0
    for batch, capital, near in _batches(rows, anchors, metric):
        progress.report("Labelling the rows", done / len(rows))
        some = rows.take(batch, axis=0)
        if metric == "manhattan":
            found[batch] = near[by_differences(some, anchors[near], metric).argmin(axis=1)]
        else:
            found[batch] = near[_screened(some, anchors[near], capital)]
        done += len(batch)
    return found


def _batches(rows: Floats, anchors: Floats, metric: Metric) -> Iterator[tuple[Ints, Floats, Ints]]:
    """Rows around one anchor, their capital, with the only anchors that could be nearer to them.

    An anchor more than twice as far from the capital as a row is can't be nearer to that row.
    """
    capitals = anchors[even_sample(len(anchors), CAPITALS)]
    homes = nearest(rows, capitals).astype(np.uint8)
    regions = np.split(np.argsort(homes, kind="stable"), np.bincount(homes).cumsum()[:-1])
    twice = 2.000001 if metric == "manhattan" else 4.000001  # the others come squared
    for capital, region in zip(capitals, regions, strict=False):
        apart = by_differences(capital[None], anchors, metric)[0]
        gaps = by_differences(capital[None], rows.take(region, axis=0), metric)[0]
        order = np.argsort(gaps)
        for start in range(0, len(order), BATCH):
            batch = order[start : start + BATCH]
            yield region[batch], capital, np.flatnonzero(apart <= twice * gaps[batch[-1]])


def _screened(rows: Floats, anchors: Floats, origin: Floats) -> Ints:
    """In single precision, with close calls measured again."""
    unit = np.abs(anchors - origin).max() or 1.0
    found, lead = np.empty(len(rows), np.intp), np.empty(len(rows), np.float32)
    with np.errstate(all="ignore"):  # a row that overflows is a close call
        targets = np.ascontiguousarray(as_targets((anchors - origin) / unit).T, np.float32)
        probes = as_probes((rows - origin) / unit).astype(np.float32)
        error = 12 * blur(rows.shape[1], np.float32)
        for part in blocks(len(rows), len(anchors)):
            squares = probes[part] @ targets
            best = np.arange(len(squares)), squares.argmin(axis=1)
            found[part], least = best[1], squares[best]
            squares[best] = np.inf
            second = squares[best[0], squares.argmin(axis=1)]
            lead[part] = second - least - error * (probes[part, -2] + np.abs(least))
    if len(close := np.flatnonzero(~(lead > 1e-30))):
        found[close] = nearest(rows[close], anchors)
    return found
