"""How clearly each cluster is parted from each other one, and the natural groups that leaves."""

import heapq
from dataclasses import dataclass

import numpy as np

from clustering_core import progress
from clustering_core.arrays import Flags, Floats, Ints
from clustering_core.numerics import by_differences
from clustering_core.validating.channels import TASK, Links
from clustering_core.validating.samples import HANDFUL
from clustering_core.validating.valleys import Landscape

MOST_DIRECTIONS = 30
_ROWS_PER_DIRECTION = 5
_EXACT_COLUMNS = 500  # up to here, exact components take less time than loading scikit-learn


@dataclass(frozen=True, eq=False)
class Borders:
    """Indexed by cluster number, so position 0 is unused."""

    judged: Flags  # the clusters with enough rows to tell
    depths: Floats  # (k + 1, k + 1), from 0 to 1; 1 between clusters that don't touch

    def groups(self, bar: float) -> Ints:
        """Each cluster's natural group: joined, even through others, where no dip passes `bar`."""
        from scipy.sparse.csgraph import connected_components

        return np.asarray(connected_components(self.depths <= bar, directed=False)[1])


def condensed(matrix: Floats) -> Floats:
    """Centred, and on its widest components if it has too many columns for its rows."""
    centred = matrix - matrix.mean(axis=0)
    most = int(np.clip(len(matrix) // _ROWS_PER_DIRECTION, 2, MOST_DIRECTIONS))
    if matrix.shape[1] <= most:
        return np.asarray(centred)
    if matrix.shape[1] <= _EXACT_COLUMNS:
        return np.asarray(centred @ np.linalg.eigh(centred.T @ centred)[1][:, : -most - 1 : -1])
    from sklearn.utils.extmath import randomized_svd

    scores, lengths, _ = randomized_svd(centred, most, random_state=0)
    return np.asarray(scores * lengths)


def borders(matrix: Floats, labels: Ints, k: int) -> Borders:
    judged = _judged(labels, k)
    depths: Floats = np.ones((k + 1, k + 1))
    if judged.sum() > 1:
        gauge = _Gauge(matrix, labels, judged)
        depths = gauge.channels.copy()
        for a, b in np.argwhere(np.triu(gauge.may_be_deeper, 1)):
            depths[a, b] = depths[b, a] = gauge.depth(a, b)
    return Borders(judged, depths)


def clearest(matrix: Floats, labels: Ints) -> float:
    """The dip along the best line that parts the clusters into two sets.

    That is the last border crossed when they are joined shallowest first, so most borders are
    never measured.
    """
    judged = _judged(labels, int(labels.max()))
    if judged.sum() < 2:
        return 0.0
    gauge, joined, dip = _Gauge(matrix, labels, judged), np.arange(len(judged)), 0.0
    apart = by_differences(gauge.landscape.centres, gauge.landscape.centres)
    waiting = sorted(
        (gauge.channels[a, b], gauge.may_be_deeper[a, b], apart[a, b], a, b)
        for a, b in np.argwhere(np.triu(np.outer(judged, judged) & (gauge.channels < 1), 1))
    )
    while waiting:
        depth, unmeasured, _, a, b = heapq.heappop(waiting)
        if joined[a] == joined[b]:
            continue
        if unmeasured:
            heapq.heappush(waiting, (gauge.depth(a, b), False, 0, a, b))
        else:
            joined[joined == joined[a]], dip = joined[b], float(depth)
    return 1.0 if np.ptp(joined[judged]) else dip


def _judged(labels: Ints, k: int) -> Flags:
    judged = np.bincount(labels, minlength=k + 1) >= HANDFUL
    judged[0] = False
    return judged


class _Gauge:
    """A border's depth is that of the valley across it, or of the channel along it if deeper."""

    def __init__(self, matrix: Floats, labels: Ints, judged: Flags) -> None:
        labels, k = np.where(judged[labels], labels, 0), len(judged) - 1
        links, self.landscape = Links.among(matrix, labels), Landscape(matrix, labels)
        self.channels, self.thinning = links.channels(k), links.thinning(k)
        self.may_be_deeper = self.channels < self.thinning

    def depth(self, a: int, b: int) -> float:
        progress.report(TASK, 1)
        return float(max(self.channels[a, b], min(self.landscape.depth(a, b), self.thinning[a, b])))
