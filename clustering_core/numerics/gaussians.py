"""A fitted mixture of Gaussians."""

from dataclasses import dataclass

import numpy as np

from clustering_core.arrays import Floats, Ints
from clustering_core.numerics.distances import blocks


@dataclass(frozen=True, eq=False)
class Gaussians:
    means: Floats  # (k, d)
    # (k, d, d), or (k, d) for diagonal ones: makes each Gaussian's rows a standard normal's.
    whitening: Floats
    log_peaks: Floats  # (k,): each one's density at its mean, times its share of the rows

    def memberships(self, rows: Floats) -> tuple[Floats, Floats]:
        """The probabilities, shape (k, n), and the log of the mixture's density at each row."""
        logs = np.empty((len(self.means), len(rows)))
        for part in blocks(len(rows), self.means.size, least=64):
            gaps = np.ascontiguousarray(rows[part].T) - self.means[..., None]
            if self.whitening.ndim == 3:
                gaps = self.whitening @ gaps
            else:
                gaps *= self.whitening[..., None]
            logs[:, part] = self.log_peaks[:, None] - np.einsum("kdn,kdn->kn", gaps, gaps) / 2
        top = logs.max(axis=0)
        logs -= top
        # Not down to zero: denormal numbers are slow, and a Gaussian without rows has no mean.
        chances = np.exp(np.maximum(logs, -200, out=logs), out=logs)
        totals = chances.sum(axis=0)
        chances /= totals
        return chances, top + np.log(totals)

    def likeliest(self, rows: Floats) -> tuple[Ints, Floats, float]:
        """Each row's Gaussian, its probability, and the log-likelihood of all the rows."""
        groups, sureness = np.empty(len(rows), np.intp), np.empty(len(rows), np.float32)
        likelihood = 0.0
        for part in blocks(len(rows), 4 * len(self.means), "Labelling the rows"):
            chances, logs = self.memberships(rows[part])
            groups[part], sureness[part] = chances.argmax(axis=0), chances.max(axis=0)
            likelihood += logs.sum()
        return groups, sureness, likelihood

    def only(self, kept: Ints) -> "Gaussians":
        return Gaussians(self.means[kept], self.whitening[kept], self.log_peaks[kept])
