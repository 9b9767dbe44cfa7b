"""Rows fewer than their columns, turned into as many columns as rows with no distance changed."""

from dataclasses import dataclass, replace

import numpy as np

from clustering_core.arrays import Floats, Ints
from clustering_core.cache import cached, digest
from clustering_core.points import Points

MOST_ROWS = 2_000  # the time grows with their cube
FEWEST_COLUMNS = 256  # fewer cost too little to be worth it
CLOSEST = 1e-6  # of the widest direction's sum of squares: a smaller square would lose digits


@dataclass(frozen=True, eq=False)
class Rotation:
    points: Points  # for Euclidean distances alone: their columns mean nothing
    rows: Ints  # the different ones
    axes: Floats | None = None  # (new columns, rows): each as a mixture of the centred rows

    def back(self, places: Floats, original: Points) -> Floats:
        """Places among the turned points, in the columns of the original ones."""
        if self.axes is None:
            return places
        centred, mean = _centred(original, self.rows)
        return np.asarray(places @ self.axes @ centred + mean)


def rotation(points: Points) -> Rotation:
    """It leaves the points as they are unless it would halve their columns."""
    wide = points.width >= FEWEST_COLUMNS and 1 < points.distinct <= min(
        MOST_ROWS, points.width / 2
    )
    return (_rotation(points) if wide else None) or Rotation(points, np.empty(0, int))


@cached
def _rotation(points: Points) -> Rotation | None:
    rows = np.flatnonzero(points.first_of_kind)
    centred = _centred(points, rows)[0]
    products = centred @ centred.T
    sums, vectors = np.linalg.eigh(products)
    lengths = products.diagonal()
    squares = lengths[:, None] + lengths - 2 * products
    np.fill_diagonal(squares, np.inf)
    if squares.min() <= CLOSEST * sums[-1]:
        return None
    # No direction is dropped, so that the mean of one row turns back into just that row.
    sizes = np.sqrt(sums.clip(1e-15 * sums[-1]))
    cells = (vectors * sizes)[points.kinds]
    turned = replace(points, key=digest(points, "turned"), cells=cells, shares=None, answers=None)
    return Rotation(turned, rows, (vectors / sizes).T)


def _centred(points: Points, rows: Ints) -> tuple[Floats, Floats]:
    centred = points.cells[rows]
    centred -= (mean := centred.mean(axis=0))
    return centred, mean
