"""Whether the rows thin out on the straight way from one cluster to another.

One bell-shaped, skewed or flat cloud has no such valley, however it is cut.
"""

import numpy as np

from clustering_core.arrays import Flags, Floats, Ints
from clustering_core.numerics import group_means, squared_lengths

_STEPS = 24  # bins from one centre to the other
_BEYOND = 10  # bins past each centre
_DOUBT = 1.645 / 2  # a one-sided 95% bound on a count's square root, whose standard error is 1/2
_STRAYS = 0.15  # the share of a cluster that may be on the wrong side of its valley
_CORRIDOR = 0.8  # the share of each cluster's rows that the corridor is wide enough for

# Every window of these widths, by its first bin and the one after its last.
_BINS = _STEPS + 2 * _BEYOND
_FROM, _TO = np.array(
    [(at, at + width) for width in (2, 3, 4, 6, 8, 12, 16, 20) for at in range(_BINS - width + 1)]
).T


class Landscape:
    """Rows and their clusters. Rows labelled 0 belong to none, but can fill a valley."""

    def __init__(self, matrix: Floats, labels: Ints) -> None:
        self.matrix, self.labels = matrix, labels
        self.centres = group_means(matrix, labels, labels.max() + 1)  # by label
        self.offsets = matrix - self.centres[labels]
        self.means = self.centres[np.unique(labels[labels > 0])]
        inside = self.offsets[labels > 0]
        self.usual_shape = inside.T @ inside / len(inside)

    def depth(self, first: int, second: int) -> float:
        """From 0 for no valley to 1 for an empty one: what is left after allowing for chance."""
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
                depths.append(valley_depth(places[inside], *border))
        return max(depths)

    def _corridor(
        self, rows: Floats, own: list[Ints], sphere: Floats, start: Floats, end: Floats
    ) -> Flags:
        """The rows, of any cluster, near the line through both centres.

        On their own, two slices that meet at a narrow border would seem to have a valley.
        """
        way, others = (end - start) @ sphere, (self.means - start) @ sphere
        beside = others - np.outer(others @ way, way) / (way @ way)
        _, lengths, sideways = np.linalg.svd(beside, full_matrices=False)
        sideways = sideways[lengths > 1e-6 * np.abs(others).max()]
        aside = squared_lengths(rows @ (sphere @ sideways.T))
        return aside <= max(_quantile(aside[members], _CORRIDOR) for members in own)

    def _sphering(self, own: list[Ints]) -> Floats:
        """Makes the two clusters round, so that a valley is seen between stretched ones too."""
        columns = self.matrix.shape[1]
        offsets = self.offsets[np.concatenate(own)]
        shape = (offsets.T @ offsets + columns * self.usual_shape) / (len(offsets) + columns)
        variances, axes = np.linalg.eigh(shape)
        # With few rows for each column, the thinnest directions are thin by accident.
        floor = variances.mean() * max((columns / len(offsets)) ** 2, 1e-9) or 1.0
        return np.asarray(axes / np.sqrt(variances.clip(0) + floor))


def _held_out(offsets: Floats, way: Floats, side: int, pull: float) -> Floats:
    """Each row's place from centre 0 to centre 1, on the line that the other rows would draw.

    A line drawn with a row's help pushes that row away from the border, which digs a valley where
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


def valley_depth(places: Floats, low: float, high: float) -> float:
    """1 less the density of the thinnest stretch over that of the lower peak beside it.

    The clusters' centres are at 0 and 1, and the stretch is centred from `low` to `high`. It is
    taken to be denser than counted and the peaks thinner, so that few rows show no valley.
    """
    bins = np.floor(places * _STEPS + _BEYOND)
    counts = np.bincount(bins[(bins >= 0) & (bins < _BINS)].astype(int), minlength=_BINS)
    before = np.r_[0, counts.cumsum()]
    rows, widths = before[_TO] - before[_FROM], _TO - _FROM
    lowest, highest = at_least(rows) / widths, at_most(rows) / widths

    left, right = np.zeros((2, _BINS + 1))
    np.maximum.at(left, _TO, lowest)
    np.maximum.at(right, _FROM, lowest)
    left, right = np.maximum.accumulate(left), np.maximum.accumulate(right[::-1])[::-1]
    peaks = np.minimum(left[_FROM], right[_TO])
    middles = ((_FROM + _TO) / 2 - _BEYOND) / _STEPS
    fit = (low <= middles) & (middles <= high) & (peaks > highest)
    return float(1 - (highest[fit] / peaks[fit]).min(initial=1))


def at_least(counts: Floats) -> Floats:
    """The lowest expected counts that could well have given these."""
    return np.asarray((np.sqrt(counts) - _DOUBT).clip(0) ** 2)


def at_most(counts: Floats) -> Floats:
    return np.asarray((np.sqrt(counts + 1) + _DOUBT) ** 2)


def _quantile(values: Floats, share: float) -> float:
    """`np.quantile` without interpolation, which would take most of the time here."""
    rank = round(share * (len(values) - 1))
    return float(np.partition(values, rank)[rank])
