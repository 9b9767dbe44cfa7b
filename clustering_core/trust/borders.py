"""How clearly each cluster is parted from each other one, and the natural groups that leaves."""

from dataclasses import dataclass

import numpy as np

from clustering_core.arrays import Flags, Floats, Ints
from clustering_core.numerics.distances import blocks
from clustering_core.trust.channels import Links
from clustering_core.trust.samples import HANDFUL
from clustering_core.trust.valleys import Landscape

MOST_DIRECTIONS = 30
_ROWS_PER_DIRECTION = 5


@dataclass(frozen=True, eq=False)
class Borders:
    """Indexed by cluster number, so position 0 is unused."""

    judged: Flags  # the clusters with enough rows to tell
    depths: Floats  # (k + 1, k + 1), from 0 to 1; 1 between clusters that don't touch

    def groups(self, bar: float) -> Ints:
        """Each cluster's natural group: joined, even through others, where no dip passes `bar`."""
        from scipy.sparse.csgraph import connected_components

        return np.asarray(connected_components(self.depths <= bar, directed=False)[1])

    @property
    def clearest(self) -> float:
        """The dip along the best line that parts the judged clusters into two sets."""
        from scipy.cluster.hierarchy import single

        depths = self.depths[np.ix_(self.judged, self.judged)]
        if len(depths) < 2:
            return 0.0
        return float(single(depths[np.triu_indices(len(depths), 1)])[-1, 2])


def condensed(matrix: Floats) -> Floats:
    """Centred, and on its widest components if it has too many columns for its rows."""
    centred = matrix - matrix.mean(axis=0)
    most = int(np.clip(len(matrix) // _ROWS_PER_DIRECTION, 2, MOST_DIRECTIONS))
    if matrix.shape[1] <= most:
        return np.asarray(centred)
    from sklearn.utils.extmath import randomized_svd

    scores, lengths, _ = randomized_svd(centred, most, random_state=0)
    return np.asarray(scores * lengths)


def borders(matrix: Floats, labels: Ints, k: int) -> Borders:
    """A border's depth is that of the valley across it, or of the channel along it if deeper."""
    judged = np.bincount(labels, minlength=k + 1) >= HANDFUL
    judged[0] = False
    depths: Floats = np.ones((k + 1, k + 1))
    if judged.sum() > 1:
        labels = np.where(judged[labels], labels, 0)
        links = Links.among(matrix, labels)
        depths, thinning = links.channels(k), links.thinning(k)
        landscape = Landscape(matrix, labels)
        touching = np.argwhere(np.triu(depths < thinning, 1))
        for part in blocks(len(touching), len(matrix), "Looking for gaps"):
            for a, b in touching[part]:
                valley = min(landscape.depth(a, b), thinning[a, b])
                depths[a, b] = depths[b, a] = max(depths[a, b], valley)
    return Borders(judged, depths)
