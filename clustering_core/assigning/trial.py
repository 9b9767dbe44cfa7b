"""Trying a rule on the fitted rows as if they were new.

A row that helped to place an anchor is flattered by it, and one that is an anchor proves nothing.
So each row is measured against what would be left without it.
"""

import numpy as np

from clustering_core.algorithms import Followed, Likeliest, Rule
from clustering_core.arrays import Floats, Ints
from clustering_core.numerics import middle, nearest

FOLDS = 50
SAME = 1e-9  # of the rows' size: closer than this, two points differ by rounding alone
FEW_ROWS = 5


def copies_of_anchors(rule: Rule, matrix: Floats) -> Ints:
    """How many rows each anchor is, to the last digits. Costs one sort of a column."""
    if not len(rule.anchors):
        return np.empty(0, int)
    rows = rule.placed(matrix)
    direction = np.random.default_rng(0).uniform(1, 2, rows.shape[1])
    along, anchors = np.sort(rows @ direction), rule.anchors @ direction
    slack = 1e-13 * (np.abs(rule.anchors) + np.abs(middle(rows))) @ direction
    ends = along.searchsorted(anchors + slack, "right")
    return np.asarray(ends - along.searchsorted(anchors - slack))


def as_if_new(rule: Rule, sample: Floats, plain: Followed, scale: float, copies: Ints) -> Followed:
    """Each row of `sample` stands for `scale` fitted rows."""
    if not rule.clusters.any():
        return plain
    rows = rule.placed(sample)
    own = nearest(rows, rule.anchors, rule.metric)
    gaps = rule.gaps(rows, own)
    # Without one of its m rows, a mean is m / (m - 1) times as far from that row.
    members = np.maximum(np.bincount(own, plain.labels > 0)[own] * scale, 2)
    stretch = np.where((copies[own] > 0) | (plain.labels == 0), 1, members / (members - 1))
    labels, closest, found = plain.labels.copy(), plain.closest.copy(), plain.gaps * stretch
    if isinstance(rule, Likeliest):  # no row is tied to the anchor nearest to it
        return Followed(labels, closest, found)
    if rule.reach is not None:
        labels[found > rule.reach] = 0
    alone = (copies[own] == 1) & (gaps <= SAME * np.abs(rows).max(axis=1))
    folds = np.arange(len(rule.anchors)) % FOLDS
    for fold in np.unique(folds[own]):
        at = np.flatnonzero((folds[own] == fold) & (alone | (stretch > 1)))
        if len(at) and rule.clusters[folds != fold].any():
            other = rule.with_only(folds != fold).follow(sample[at])
            taken = alone[at] | (other.gaps < found[at])
            at = at[taken]
            labels[at], closest[at] = other.labels[taken], other.closest[taken]
            found[at] = other.gaps[taken]
    return Followed(labels, closest, found)


def extents(tried: Followed, k: int, across: float) -> tuple[Floats, Floats]:
    """For clusters 1 to k: the gap within which nine rows in ten lie, and the one that is far.

    `across` is the usual gap between any two rows.
    """
    inside = tried.labels > 0
    labels, gaps = tried.labels[inside], tried.gaps[inside]
    if not k or not len(gaps):
        return np.zeros(k), np.zeros(k)
    # On a grid of ratings most gaps are equal, and along one column all are tiny: hence the floors.
    radius, limit = _extent(gaps)[0], _extent(tried.gaps)[1]  # noise too shows what is usual
    radii, limits = np.full(k, radius), np.full(k, max(limit, 0.25 * across))
    for cluster in np.flatnonzero(np.bincount(labels) >= FEW_ROWS):
        radii[cluster - 1], limit = _extent(gaps[labels == cluster])
        limits[cluster - 1] = max(limits[cluster - 1], limit)
    return np.maximum(radii, 0.05 * across), limits


def usual_gap(rule: Rule, sample: Floats) -> float:
    """The median gap between rows half the sample apart, which are unrelated."""
    rows = rule.placed(sample)
    between = Rule(rows, np.empty(0, int), rule.metric)
    gaps = between.gaps(rows, np.roll(np.arange(len(rows)), len(rows) // 2))
    return float(np.median(gaps[gaps > 0])) if gaps.any() else 0.0


def _extent(gaps: Floats) -> tuple[float, float]:
    usual, wide = np.quantile(gaps, [0.5, 0.9])
    return float(wide), float(max(wide + 3 * (wide - usual), 1.6 * wide))
