"""Gower's distance: the average over the table's columns of how far two rows differ, from 0 to 1.

A number counts as its difference over the column's range, and a category as 0 or 1. On the prepared
matrix, where each category has a column, that is Manhattan distance once the columns are stretched.
"""

import numpy as np

from clustering_core.arrays import Floats
from clustering_core.cache import cached, digest
from clustering_core.points import Points


@cached
def gower(points: Points) -> tuple[Points, Floats]:
    """The stretched points, and the stretch of each column."""
    ranges = np.ptp(points.matrix, axis=0)
    shares = 1 / len(ranges) if points.shares is None else points.shares
    stretch = shares / np.where(ranges > 0, ranges, np.inf)
    return Points(digest(points, "gower"), points.matrix * stretch), stretch
