"""A mixture of Gaussians, fitted to weighted rows by expectation and maximisation."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from clustering_core import progress
from clustering_core.arrays import Floats, Ints
from clustering_core.numerics.distances import blocks
from clustering_core.numerics.summaries import Sample

TASK = "Fitting the mixture"
MOST_STEPS = 200

Covariance = Literal["full", "tied", "diag", "spherical"]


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


def parameters(covariance: Covariance, k: int, columns: int) -> int:
    """How many numbers are fitted."""
    whole = columns * (columns + 1) // 2
    spreads = {"full": k * whole, "tied": whole, "diag": k * columns, "spherical": k}
    return spreads[covariance] + k * columns + k - 1


def least_variances(matrix: Floats) -> Floats:
    """For each column, the variance at which a Gaussian puts all its weight on one step.

    Anything narrower would fit ratings, counts and categories infinitely well.
    """
    steps = np.ones(matrix.shape[1])
    for at, column in enumerate(matrix.T):
        if len(levels := np.unique(column)) > 1:
            low, high = np.quantile(levels, [0.25, 0.75])
            steps[at] = max(np.median(np.diff(levels)), 1e-3 * (high - low))
    return steps**2 / (2 * np.pi)


@dataclass(frozen=True, eq=False)
class Fitter:
    covariance: Covariance
    floors: Floats  # from `least_variances`

    def around(self, sample: Sample, groups: Ints) -> Gaussians:
        """One Gaussian for each group."""
        return self._maximise(sample, (groups == np.unique(groups)[:, None]).astype(float))

    def climb(self, sample: Sample, model: Gaussians, tolerance: float) -> tuple[Gaussians, float]:
        """Until a step adds under `tolerance` to the mean log-likelihood, which is returned too."""
        before = -np.inf
        for step in range(MOST_STEPS):
            progress.report(TASK, step / (step + 10))
            chances, logs = model.memberships(sample.matrix)
            likelihood = float(np.average(logs, weights=sample.weights))
            model = self._maximise(sample, chances)
            if likelihood - before < tolerance:
                break
            before = likelihood
        return model, likelihood

    def _maximise(self, sample: Sample, chances: Floats) -> Gaussians:
        chances *= sample.weights
        sizes = chances.sum(axis=1)
        chances /= sizes[:, None]
        means = chances @ sample.ruler.rows + sample.ruler.origin
        (k, columns), tilted = means.shape, self.covariance in ("full", "tied")
        spreads = np.zeros((k, columns, columns) if tilted else (k, columns))
        for part in blocks(len(sample), means.size, least=64):
            gaps = np.ascontiguousarray(sample.matrix[part].T) - means[..., None]
            if tilted:
                spreads += (gaps * chances[:, None, part]) @ gaps.mT
            else:
                spreads += (np.square(gaps, out=gaps) @ chances[:, part, None])[..., 0]
        shares = sizes / sizes.sum()
        if self.covariance == "tied":
            spreads[:] = np.average(spreads, axis=0, weights=shares)
        whitening, log_volumes = self._tilted(spreads) if tilted else self._upright(spreads)
        log_peaks = np.log(shares) - (log_volumes + columns * np.log(2 * np.pi)) / 2
        return Gaussians(means, whitening, log_peaks)

    def _tilted(self, covariances: Floats) -> tuple[Floats, Floats]:
        """The whitening and the log-determinants, with no direction narrower than the floors."""
        units = np.sqrt(self.floors)
        variances, axes = np.linalg.eigh(covariances / np.outer(units, units))
        variances = np.maximum(variances, 1)
        whitening = axes.mT / units / np.sqrt(variances)[..., None]
        return whitening, np.log(variances).sum(axis=1) + np.log(self.floors).sum()

    def _upright(self, variances: Floats) -> tuple[Floats, Floats]:
        if self.covariance == "spherical":
            variances[:] = np.maximum(variances.mean(axis=1, keepdims=True), self.floors.min())
        else:
            variances = np.maximum(variances, self.floors)
        return variances**-0.5, np.log(variances).sum(axis=1)
