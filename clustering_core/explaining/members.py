"""The rows of each cluster that gets a description."""

import numpy as np

from clustering_core.arrays import Floats, Ints
from clustering_core.cache import cached
from clustering_core.run import Run

MOST_DESCRIBED = 100  # clusters; any smaller ones get a size and a number only


@cached
def members(run: Run) -> dict[int, Ints]:
    """Matrix rows by cluster, from 1 to at most `MOST_DESCRIBED`, then any noise as 0."""
    labels = np.minimum(run.clustering.labels, MOST_DESCRIBED + 1).astype(np.uint8)
    order = np.argsort(labels, kind="stable").astype(np.int32)
    noise, *clusters = np.split(order, np.cumsum(np.bincount(labels))[:-1])
    return dict(enumerate(clusters[:MOST_DESCRIBED], 1)) | ({0: noise} if len(noise) else {})


def quantiles(values: Floats, shares: tuple[float, ...]) -> Floats:
    """Of the cells that are filled in; NaN if there are none."""
    present = np.sort(values[~np.isnan(values)])
    if not len(present):
        return np.full(len(shares), np.nan)
    places = np.array(shares) * (len(present) - 1)
    below, above = present[np.floor(places).astype(int)], present[np.ceil(places).astype(int)]
    return np.asarray(below + (above - below) * (places % 1))
