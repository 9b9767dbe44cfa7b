"""A mixture of Gaussians, fitted to weighted rows by expectation and maximisation."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from clustering_core import progress
from clustering_core.arrays import Floats, Ints
from clustering_core.numerics import lloyd
from clustering_core.numerics.distances import blocks, nearest
from clustering_core.numerics.summaries import Sample

TASK = "Fitting the mixture"
MOST_STEPS = 200
PATCHES, THINNEST = 10, 0.15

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


def thinnest_variances(sample: Sample) -> Floats:
    """For each column, a small share of its spread within patches of like rows, whatever k is.

    Where one column is computed from others, ever flatter Gaussians would fit ever better.
    """
    ruler, weights, patches = sample.ruler, sample.weights, min(PATCHES, len(sample))
    starts = lloyd.spread_starts(ruler, weights, 1, patches, np.random.default_rng(0))
    centres = lloyd.descend(ruler, weights, starts, 10, 1e-3)[0][0]
    gaps = np.abs(ruler.rows - centres[nearest(ruler.rows, centres)])
    return np.asarray((THINNEST * np.median(gaps, axis=0)) ** 2)


def least_variances(rows: Floats, table: Floats) -> Floats:
    """For each cell of `rows`, the variance at which a Gaussian puts all its weight on one step.

    Anything narrower would fit ratings, counts and categories infinitely well. A step is the
    usual one in that column of `table`, or wider around a repeated value, such as a logged count.
    """
    steps = np.ones(rows.shape)
    for at, column in enumerate(table.T):
        levels, counts = np.unique(column, return_counts=True)
        if len(gaps := np.diff(levels)):
            usual = max(np.median(gaps), 1e-3 * np.ptp(np.quantile(levels, [0.25, 0.75])))
            own = np.minimum(np.r_[np.inf, gaps], np.r_[gaps, np.inf]) * (counts > 1)
            steps[:, at] = np.interp(rows[:, at], levels, np.maximum(own, usual))
    return steps**2 / (2 * np.pi)


@dataclass(frozen=True, eq=False)
class Fitter:
    covariance: Covariance
    sample: Sample
    floors: Floats  # for each cell of the sample, the least variance of a Gaussian around it

    def around(self, groups: Ints) -> Gaussians:
        """One Gaussian for each group."""
        return self._maximise((groups == np.unique(groups)[:, None]).astype(float))

    def climb(self, model: Gaussians, tolerance: float) -> tuple[Gaussians, float]:
        """Until a step adds under `tolerance` to the mean log-likelihood, which is returned too."""
        before = -np.inf
        for step in range(MOST_STEPS):
            progress.report(TASK, step / (step + 10))
            chances, logs = model.memberships(self.sample.matrix)
            likelihood = float(np.average(logs, weights=self.sample.weights))
            model = self._maximise(chances)
            if likelihood - before < tolerance:
                break
            before = likelihood
        return model, likelihood

    def _maximise(self, chances: Floats) -> Gaussians:
        sample = self.sample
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
        shares, floors = sizes / sizes.sum(), chances @ self.floors
        if self.covariance == "tied":
            spreads[:], floors[:] = np.average(spreads, axis=0, weights=shares), shares @ floors
        if self.covariance == "spherical":
            spreads[:], floors[:] = spreads.mean(axis=1)[:, None], floors.min(axis=1)[:, None]
        whitening, log_volumes = (_tilted if tilted else _upright)(spreads, floors)
        log_peaks = np.log(shares) - (log_volumes + columns * np.log(2 * np.pi)) / 2
        return Gaussians(means, whitening, log_peaks)


def _tilted(covariances: Floats, floors: Floats) -> tuple[Floats, Floats]:
    """The whitening and the log-determinants, with no direction narrower than the floors."""
    units = np.sqrt(floors)[:, None]
    variances, axes = np.linalg.eigh(covariances / units / units.mT)
    variances = np.maximum(variances, 1)
    whitening = axes.mT / units / np.sqrt(variances)[..., None]
    return whitening, (np.log(variances) + np.log(floors)).sum(axis=1)


def _upright(variances: Floats, floors: Floats) -> tuple[Floats, Floats]:
    variances = np.maximum(variances, floors)
    return variances**-0.5, np.log(variances).sum(axis=1)
