"""How far the rows thin out between each two clusters, and the natural groups that leaves.

A dip is sought on the straight way between the centres: one bell-shaped, skewed or flat cloud has
none, however it is cut. An empty margin, of any shape, is sought in the neighbour graph.
"""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from clustering_core import progress
from clustering_core.arrays import Flags, Floats, Ints
from clustering_core.numerics import (
    by_differences,
    distances_to_own,
    group_means,
    group_quantiles,
    nearest_neighbours,
    squared_lengths,
    without_noise,
)
from clustering_core.validating.samples import HANDFUL

TASK = "Looking for gaps"
_FEW_COLUMNS = 3  # with more, the distance to neighbours says little about density
# In one cloud, a third or more of the rows that link across a border do so by a short link.
# A method can pick a border that happens to have fewer, so only well under that counts.
_FEWEST_SHORT = 1 / 8

_STEPS = 24  # bins from one centre to the other
_BEYOND = 10  # bins past each centre
_DOUBT = 1.645 / 2  # a one-sided 95% bound on a count's square root, whose standard error is 1/2
_STRAYS = 0.15  # the share of a cluster that may be on the wrong side of its dip
_CORRIDOR = 0.8  # the share of each cluster's rows that the corridor is wide enough for

# Every window of these widths, by its first bin and the one after its last.
_BINS = _STEPS + 2 * _BEYOND
_FROM, _TO = np.array(
    [(at, at + width) for width in (2, 3, 4, 6, 8, 12, 16, 20) for at in range(_BINS - width + 1)]
).T


@dataclass(frozen=True, eq=False)
class Borders:
    """Indexed by cluster number, so position 0 is unused."""

    judged: Flags  # the clusters with enough rows to tell
    depths: Floats  # (k + 1, k + 1), from 0 to 1; 1 between clusters that don't touch

    def groups(self, bar: float) -> Ints:
        """Each cluster's natural group: joined, even through others, where no dip passes `bar`."""
        groups = np.arange(len(self.depths))
        for a, b in np.argwhere(np.triu(self.depths <= bar, 1)):
            groups[groups == groups[b]] = groups[a]
        return groups


def borders(matrix: Floats, labels: Ints, k: int, neighbours: Ints | None = None) -> Borders:
    """`neighbours` are those of `linked`, which serve every clustering of the matrix."""
    judged = _judged(labels, k)
    depths: Floats = np.ones((k + 1, k + 1))
    if judged.sum() > 1:
        measured = _Depths(matrix, labels, judged, neighbours)
        depths = measured.margins.copy()
        for a, b in np.argwhere(np.triu(measured.may_be_deeper, 1)):
            depths[a, b] = depths[b, a] = measured.depth(a, b)
    return Borders(judged, depths)


def deepest_dip(matrix: Floats, labels: Ints, neighbours: Ints | None = None) -> float:
    """The dip along the best line that parts the clusters into two sets.

    That is the last border crossed when they are joined shallowest first, so most borders are
    never measured.
    """
    judged = _judged(labels, int(labels.max()))
    if judged.sum() < 2:
        return 0.0
    measured = _Depths(matrix, labels, judged, neighbours)
    joined, dip = np.arange(len(judged)), 0.0
    apart = by_differences(measured.projections.centres, measured.projections.centres)
    waiting = sorted(
        (measured.margins[a, b], measured.may_be_deeper[a, b], apart[a, b], a, b)
        for a, b in np.argwhere(np.triu(np.outer(judged, judged) & (measured.margins < 1), 1))
    )
    while waiting:
        depth, unmeasured, _, a, b = heapq.heappop(waiting)
        if joined[a] == joined[b]:
            continue
        if unmeasured:
            heapq.heappush(waiting, (measured.depth(a, b), False, 0, a, b))
        else:
            joined[joined == joined[a]], dip = joined[b], float(depth)
    return 1.0 if np.ptp(joined[judged]) else dip


def border_depths(matrix: Floats, labels: Ints, neighbours: Ints) -> Iterator[float]:
    """One at a time, the nearest clusters first, so that a search can stop at a shallow one."""
    judged = _judged(labels, int(labels.max()))
    if judged.sum() > 1:
        measured = _Depths(matrix, labels, judged, neighbours)
        apart = by_differences(measured.projections.centres, measured.projections.centres)
        pairs = np.argwhere(np.triu(np.outer(judged, judged), 1))
        for a, b in pairs[apart[*pairs.T].argsort(kind="stable")]:
            yield measured.depth(a, b) if measured.may_be_deeper[a, b] else measured.margins[a, b]


def linked(matrix: Floats) -> Ints:
    """For each row, enough neighbours to hold any one cloud together."""
    return nearest_neighbours(matrix, min(round(2 * np.log(len(matrix))), len(matrix) - 1) + 1)


def _judged(labels: Ints, k: int) -> Flags:
    judged = np.bincount(labels, minlength=k + 1) >= HANDFUL
    judged[0] = False
    return judged


class _Depths:
    """A border's depth is that of the dip across it, or of the margin along it if deeper."""

    def __init__(
        self, matrix: Floats, labels: Ints, judged: Flags, neighbours: Ints | None
    ) -> None:
        labels, k = np.where(judged[labels], labels, 0), len(judged) - 1
        links = _NeighbourGraph(
            matrix, labels, linked(matrix) if neighbours is None else neighbours
        )
        self.projections = _Projections(matrix, labels)
        self.margins, self.thinning = links.margins(k), links.thinning(k)
        self.may_be_deeper = self.margins < self.thinning

    def depth(self, a: int, b: int) -> float:
        progress.report(TASK, 1)
        dip = min(self.projections.depth(a, b), self.thinning[a, b])
        return float(max(self.margins[a, b], dip))


class _NeighbourGraph:
    """A link is as long as its sparser row's reach, so a thin trail of rows is no short cut."""

    def __init__(self, matrix: Floats, labels: Ints, neighbours: Ints) -> None:
        self.neighbours = neighbours
        self.reach = distances_to_own(matrix, matrix, self.neighbours[:, -1])
        # Noise goes to the nearest cluster, or the rim that a method trims would pass for a gap.
        self.owners, self.noise = without_noise(matrix, labels), labels == 0
        self.columns = matrix.shape[1]

    def margins(self, k: int) -> Floats:
        """The depth, from 0 to 1, of the empty strip along each border; 1 where nothing links."""
        depths = np.maximum(self._wide(k), self._long(k))
        np.fill_diagonal(depths, 1)
        return depths

    def _wide(self, k: int) -> Floats:
        """1 less the usual reach inside over the shortest link across.

        In one cloud this is 0, because the densest part of a slice is on its border.
        """
        usual = group_quantiles(self.reach[~self.noise], self.owners[~self.noise], k + 1, 0.5)
        # Two standard errors are allowed for: along a thin line of rows, reach varies that much.
        inside = np.maximum.outer(usual, usual) * (1 + 2 / np.sqrt(self.neighbours.shape[1]))
        across = np.full((k + 1, k + 1), np.inf)
        np.minimum.at(across.ravel(), *self._by_clusters(k))
        across = np.minimum(across, across.T)
        ratios = np.divide(inside, across, np.ones_like(inside), where=across > inside)
        return np.asarray(1 - ratios)

    def _long(self, k: int) -> Floats:
        """A narrow strip shows if it is long: many rows link across, but none by a short link."""

        def rows_linked(links: int) -> Floats:
            others = self.owners[self.neighbours[:, :links]]
            others.sort(axis=1)
            pairs = (self.owners[:, None] * (k + 1) + others)[np.diff(others, prepend=-1) > 0]
            counts = np.bincount(pairs, minlength=(k + 1) ** 2).reshape(k + 1, -1).astype(float)
            return np.asarray(counts + counts.T)

        width = self.neighbours.shape[1]
        short, expected = _at_most(rows_linked(width // 3 + 1)), _at_least(rows_linked(width))
        return np.asarray(1 - short / np.maximum(_FEWEST_SHORT * expected, short))

    def thinning(self, k: int) -> Floats:
        """1 less the density along each border over that inside: no dip is deeper than this.

        The two halves of a ring have a dip between their centres, and are one ring all the same.
        """
        if self.columns > _FEW_COLUMNS:
            return np.ones((k + 1, k + 1))
        pairs, lengths = self._by_clusters(k)
        table = group_quantiles(lengths, pairs, (k + 1) ** 2, 0.25).reshape(k + 1, -1)
        inside, along = np.maximum.outer(table.diagonal(), table.diagonal()), table + table.T
        ratios = np.divide(inside, along, np.ones_like(inside), where=along > inside)
        return np.asarray(1 - ratios**self.columns)

    def _by_clusters(self, k: int) -> tuple[Ints, Floats]:
        """Each link's cell in a table of clusters by clusters, the lower first, and its length."""
        own, other = self.owners[:, None], self.owners[self.neighbours]
        lengths = np.maximum(self.reach[:, None], self.reach[self.neighbours])
        return (np.minimum(own, other) * (k + 1) + np.maximum(own, other)).ravel(), lengths.ravel()


class _Projections:
    """Rows and their clusters. Rows labelled 0 belong to none, but can fill a dip."""

    def __init__(self, matrix: Floats, labels: Ints) -> None:
        self.matrix, self.labels = matrix, labels
        self.centres = group_means(matrix, labels, labels.max() + 1)  # by label
        self.offsets = matrix - self.centres[labels]
        self.means = self.centres[np.unique(labels[labels > 0])]
        inside = self.offsets[labels > 0]
        self.usual_shape = inside.T @ inside / len(inside)

    def depth(self, first: int, second: int) -> float:
        """From 0 for no dip to 1 for an empty one: what is left after allowing for chance."""
        own: list[Ints] = [np.flatnonzero(self.labels == cluster) for cluster in (first, second)]
        start, end = self.centres[first], self.centres[second]
        if np.array_equal(start, end):
            return 0.0
        rows, sphere = self.matrix - start, self._sphering(own)
        inside = self._corridor(rows, own, sphere, start, end)
        weight = 1 / (len(own[0]) + len(own[1]) + len(start))  # of one row, in the sphering
        # Sphering blurs the view if a cluster holds several groups in a line, so look both ways.
        depths = [0.0]
        for lens, pull in ((sphere, weight), (np.eye(len(start)), 0.0)):
            way = (end - start) @ lens
            places = rows @ (lens @ way) / (way @ way)
            for side, members in enumerate(own):
                places[members] = _held_out(self.offsets[members] @ lens, way, side, pull)
            near, far = (_quantile(places[members], 0.5) for members in own)
            if near < far:
                places = (places - near) / (far - near)
                border = _quantile(places[own[0]], 1 - _STRAYS), _quantile(places[own[1]], _STRAYS)
                depths.append(dip_depth(places[inside], *border))
        return max(depths)

    def _corridor(
        self, rows: Floats, own: list[Ints], sphere: Floats, start: Floats, end: Floats
    ) -> Flags:
        """The rows, of any cluster, near the line through both centres.

        On their own, two slices that meet at a narrow border would seem to have a dip.
        """
        way, others = (end - start) @ sphere, (self.means - start) @ sphere
        beside = others - np.outer(others @ way, way) / (way @ way)
        _, lengths, sideways = np.linalg.svd(beside, full_matrices=False)
        sideways = sideways[lengths > 1e-6 * np.abs(others).max()]
        aside = squared_lengths(rows @ (sphere @ sideways.T))
        return aside <= max(_quantile(aside[members], _CORRIDOR) for members in own)

    def _sphering(self, own: list[Ints]) -> Floats:
        """Makes the two clusters round, so that a dip is seen between stretched ones too."""
        columns = self.matrix.shape[1]
        offsets = self.offsets[np.concatenate(own)]
        shape = (offsets.T @ offsets + columns * self.usual_shape) / (len(offsets) + columns)
        variances, axes = np.linalg.eigh(shape)
        # With few rows for each column, the thinnest directions are thin by accident.
        floor = variances.mean() * max((columns / len(offsets)) ** 2, 1e-9) or 1.0
        return np.asarray(axes / np.sqrt(variances.clip(0) + floor))


def _held_out(offsets: Floats, way: Floats, side: int, pull: float) -> Floats:
    """Each row's place from centre 0 to centre 1, on the line that the other rows would draw.

    A line drawn with a row's help pushes that row away from the border, which digs a dip where
    there are many columns. This is leave-one-out by the Sherman-Morrison formula: `offsets` are
    from the centre `side`, and each makes up `pull` of the covariance that they were sphered by.
    """
    shift = 1 / (len(offsets) - 1)
    sign, pull = 2 * side - 1, pull * (1 + shift)
    along, squares = offsets @ way, squared_lengths(offsets)
    along_new = along - sign * shift * squares
    length_new = way @ way - sign * shift * (along + along_new)
    kept = (1 - pull * squares).clip(1e-9)
    scale = (length_new * kept + pull * along_new**2).clip(np.finfo(float).tiny ** 0.5)
    return np.asarray(side + (1 + shift) * along_new / scale)


def dip_depth(places: Floats, low: float, high: float) -> float:
    """1 less the density of the thinnest stretch over that of the lower peak beside it.

    The clusters' centres are at 0 and 1, and the stretch is centred from `low` to `high`. It is
    taken to be denser than counted and the peaks thinner, so that few rows show no dip.
    """
    bins = np.floor(places * _STEPS + _BEYOND)
    counts = np.bincount(bins[(bins >= 0) & (bins < _BINS)].astype(int), minlength=_BINS)
    before = np.r_[0, counts.cumsum()]
    rows, widths = before[_TO] - before[_FROM], _TO - _FROM
    lowest, highest = _at_least(rows) / widths, _at_most(rows) / widths

    left, right = np.zeros((2, _BINS + 1))
    np.maximum.at(left, _TO, lowest)
    np.maximum.at(right, _FROM, lowest)
    left, right = np.maximum.accumulate(left), np.maximum.accumulate(right[::-1])[::-1]
    peaks = np.minimum(left[_FROM], right[_TO])
    middles = ((_FROM + _TO) / 2 - _BEYOND) / _STEPS
    fit = (low <= middles) & (middles <= high) & (peaks > highest)
    return float(1 - (highest[fit] / peaks[fit]).min(initial=1))


def _at_least(counts: Floats) -> Floats:
    """The lowest expected counts that could well have given these."""
    return np.asarray((np.sqrt(counts) - _DOUBT).clip(0) ** 2)


def _at_most(counts: Floats) -> Floats:
    return np.asarray((np.sqrt(counts + 1) + _DOUBT) ** 2)


def _quantile(values: Floats, share: float) -> float:
    """`np.quantile` without interpolation, which would take most of the time here."""
    rank = round(share * (len(values) - 1))
    return float(np.partition(values, rank)[rank])
