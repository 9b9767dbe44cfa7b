"""Gaussian mixture: groups that may overlap, and each row's probability of being in one."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import Field

from clustering_core import progress
from clustering_core.algorithms.base import ADVANCED, Algorithm, approximated
from clustering_core.algorithms.clustering import Clustering, Rule
from clustering_core.arrays import Floats, Ints, Matrix, by_blocks
from clustering_core.cache import cached, digest
from clustering_core.numerics import (
    WeightedSample,
    blocks,
    globe,
    group_means,
    lloyd,
    nearest,
    numbers_by_size,
    principal_axes,
    steady,
    weighted_sample,
)
from clustering_core.points import Points
from clustering_core.problems import Count, Notice

MOST_CLUSTERS = 100
QUICK_STARTS = 2
FIRST_ROWS, FINAL_ROWS = 1_000, 20_000
LOOSE, TIGHT = 2e-3, 2e-4  # gains in a row's log-likelihood at which a climb stops
ROWS_PER_PARAMETER, MOST_TILTED_COLUMNS = 4, 30

TASK = "Fitting the mixture"
MOST_STEPS = 200
PATCHES, THINNEST = 10, 0.15
DEPTH = 1 / 8  # of a Gaussian on the globe, in radii: the far side is still out of its reach
LIKELIHOOD_CURVES = {"bic": "BIC (lower is better)", "log_likelihood": "Log-likelihood"}

Covariance = Literal["full", "tied", "diag", "spherical"]


@dataclass(frozen=True, eq=False)
class Gaussians:
    means: Floats  # (k, d)
    # Makes each Gaussian's rows a standard normal's: (k, directions, d), or (k, d) if diagonal.
    whitening: Floats
    log_peaks: Floats  # (k,): each one's density at its mean, times its share of the rows

    def memberships(self, rows: Floats) -> tuple[Floats, Floats]:
        """The probabilities, shape (k, n), and the log of the mixture's density at each row."""
        return normalised(self.logs(rows))

    def logs(self, rows: Floats) -> Floats:
        """Shape (k, n): of each one's density at each row, times its share."""
        logs = np.empty((len(self.means), len(rows)))
        for part in blocks(len(rows), self.means.size, least=64):
            gaps = np.ascontiguousarray(rows[part].T) - self.means[..., None]
            if self.whitening.ndim == 3:
                gaps = self.whitening @ gaps
            else:
                gaps *= self.whitening[..., None]
            logs[:, part] = self.log_peaks[:, None] - np.einsum("kdn,kdn->kn", gaps, gaps) / 2
        return logs

    def likeliest(self, rows: Matrix, weights: Floats | None = None) -> tuple[Ints, Floats, float]:
        """Each row's Gaussian, its probability, and the log-likelihood of all the rows."""
        groups, sureness = np.empty(len(rows), np.intp), np.empty(len(rows), np.float32)
        likelihood = 0.0
        for part in blocks(len(rows), 4 * len(self.means) + rows.shape[1], "Labelling the rows"):
            chances, logs = self.memberships(rows[part])
            groups[part], sureness[part] = chances.argmax(axis=0), chances.max(axis=0)
            likelihood += float(logs.sum() if weights is None else logs @ weights[part])
        return groups, sureness, likelihood

    def only(self, kept: Ints) -> Self:
        means, whitening, log_peaks = self.means[kept], self.whitening[kept], self.log_peaks[kept]
        return replace(self, means=means, whitening=whitening, log_peaks=log_peaks)


def normalised(logs: Floats) -> tuple[Floats, Floats]:
    """In place, from shape (..., k, n) to probabilities. Also the log of each row's total."""
    top = logs.max(axis=-2)
    logs -= top[..., None, :]
    # Not down to zero: denormal numbers are slow, and a Gaussian without rows has no mean.
    chances = np.exp(np.maximum(logs, -200, out=logs), out=logs)
    totals = chances.sum(axis=-2)
    chances /= totals[..., None, :]
    return chances, top + np.log(totals)


class Mixture(Algorithm):
    title = "Gaussian mixture"
    summary = "Overlapping or stretched groups, with each row's probability of belonging."
    chosen_by = "BIC weighs fit against complexity. Up to ten clusters, it is lowest at k = {}."
    curves: ClassVar[Mapping[str, str]] = LIKELIHOOD_CURVES
    labels: ClassVar[Mapping[str, str]] = {
        "full": "Any ellipse (full)",
        "tied": "All the same (tied)",
        "diag": "Upright (diagonal)",
        "spherical": "Round (spherical)",
    }

    name: Literal["mixture"] = "mixture"
    k: int | None = Field(
        default=None,
        ge=1,
        le=MOST_CLUSTERS,
        title="Clusters (k)",
        description="How many groups to fit. Left empty, it is the number with the lowest BIC.",
    )
    covariance: Literal["automatic", Covariance] = Field(
        default="automatic",
        title="Shape",
        description="The shapes that a group may take. Automatic allows any ellipse if there are "
        "enough rows for so many columns, and otherwise upright ones.",
    )
    components: int | None = Field(
        default=None,
        ge=1,
        le=MOST_TILTED_COLUMNS,
        title="Principal components",
        description="Fit the groups along only this many of the widest directions, which helps "
        "with many or correlated columns. Left empty, every direction counts.",
    )
    starts: int = Field(
        default=4,
        ge=1,
        le=50,
        title="Starts",
        description="How many different starting points to try. The best result is kept.",
        json_schema_extra=ADVANCED,
    )

    def specified(self, points: Points) -> Self:
        return self.changed(covariance=self._shape(points))

    def cluster(self, points: Points) -> Clustering:
        if self.k is None:
            return min(self.fits(points), key=lambda each: each.measures["bic"])
        if self.components and self.components < points.width:
            return self._on_components(points, self.components)
        self.check_cluster_count(self.k, points.distinct)
        model, sample = self._fit(points, self.k)
        spent = parameters(self._shape(points), self.k, points.width)
        with progress.part(TASK, 2, 3):
            return clustering_of(points, model, self.k, spent, sample)

    def quick_labels(self, points: Points) -> Ints:
        return self.changed(starts=min(self.starts, QUICK_STARTS)).cluster(points).labels

    def _on_components(self, points: Points, count: int) -> Clustering:
        """The Gaussians are restated over all columns, so new rows need no step of their own."""
        scores, middle, axes = _components(points, count, self.seed)
        found = self.cluster(scores)
        assert isinstance(found.rule, MixtureRule)
        flat, numbers = found.rule.model, found.rule.clusters
        means = group_means(points.cells, found.labels, found.k + 1, points.weights)[numbers]
        means += (flat.means - (means - middle) @ axes.T) @ axes
        upright = flat.whitening.ndim == 2
        whitening = flat.whitening[..., None] * axes if upright else flat.whitening @ axes
        rule = MixtureRule(means, numbers, model=Gaussians(means, whitening, flat.log_peaks))
        return replace(found, rule=rule, centres=means[np.argsort(numbers)])

    def _shape(self, points: Points) -> Covariance:
        if self.covariance != "automatic":
            return self.covariance
        columns = min(points.width, self.components or points.width)
        enough = round(points.total) >= ROWS_PER_PARAMETER * parameters("full", 1, columns)
        return "full" if enough and columns <= MOST_TILTED_COLUMNS else "diag"

    def _fit(self, points: Points, k: int) -> tuple[Gaussians, WeightedSample]:
        """Starts from k-means race on a small sample, and the best goes on to a large one."""
        first, final = (
            _fitter(points, self._shape(points), rows, self.seed)
            for rows in (max(FIRST_ROWS, 30 * k), FINAL_ROWS)
        )
        with progress.part(TASK, 0, 3):
            random = np.random.default_rng(self.seed)
            starts, inertia = lloyd.rough_fits(first.sample, 2 * self.starts, k, random, 50)
            different = np.unique(steady(inertia), return_index=True)[1]
            climbs = [
                first.climb(first.around(nearest(first.sample.distances.rows, centres)), LOOSE)
                for centres in starts[different[: self.starts]]
            ]
        best = max(climbs, key=lambda climb: round(climb[1], 9))[0]
        with progress.part(TASK, 1, 3):
            return final.climb(best, TIGHT)[0], final.sample


@dataclass(frozen=True, eq=False, kw_only=True)
class MixtureRule(Rule):
    """The anchors are the means of Gaussians, and a row joins the one likeliest to have made it."""

    model: Gaussians

    def _anchors_of(self, rows: Matrix) -> Ints:
        return self.model.likeliest(rows)[0]

    def probabilities(self, rows: Matrix, k: int) -> Floats:
        """Shape (k, n). Those of merged clusters add up; the parts of a split have none."""
        own = self.clusters == np.arange(1, k + 1)[:, None]
        chances = by_blocks(rows, lambda block: (own @ self.model.memberships(block)[0]).T).T
        chances = chances.clip(max=1)
        parts = [cluster for each in self.divisions for cluster in each.clusters]
        chances[np.isin(np.arange(1, k + 1), parts)] = np.nan
        return np.asarray(chances)


def clustering_of(
    points: Points, model: Gaussians, k: int, spent: int, sample: WeightedSample
) -> Clustering:
    """Each row in its likeliest part of a model that fitted `spent` numbers to `sample`."""
    groups, probabilities, likelihood = model.likeliest(points.cells, points.weights)
    bic = spent * np.log(points.total) - 2 * likelihood
    if len(kept := np.flatnonzero(np.bincount(groups))) < len(model.means):
        model = model.only(kept)
        groups, probabilities, _ = model.likeliest(points.cells)
    numbers = numbers_by_size(groups, points.sizes(groups))
    return Clustering(
        numbers.take(groups),
        MixtureRule(model.means, numbers, model=model),
        {"k": k},
        model.means[np.argsort(numbers)],
        notices=_notices(k - len(kept), sample, len(points)),
        probabilities=probabilities,
        measures={"bic": float(bic), "log_likelihood": float(points.unit * likelihood)},
    )


@cached
def _components(points: Points, count: int, seed: int) -> tuple[Points, Floats, Floats]:
    """The rows along their widest directions; the middle of the rows; and those directions."""
    sample = weighted_sample(points, FINAL_ROWS, seed)
    middle = np.average(sample.matrix, axis=0, weights=sample.weights)
    axes = principal_axes((sample.matrix - middle) * np.sqrt(sample.weights)[:, None], count)
    if not len(axes):
        axes = np.eye(1, len(middle))
    starts = np.flatnonzero(points.first_of_kind)  # so that equal rows stay equal to the last bit
    parts = blocks(len(starts), len(middle))
    scores = np.concatenate([(points.cells[starts[part]] - middle) @ axes.T for part in parts])
    key = digest(points, "components", count, seed)
    return (
        replace(points, key=key, cells=scores[points.kinds], shares=None, place=(), radius=None),
        middle,
        axes,
    )


@cached
def _fitter(points: Points, covariance: Covariance, rows: int, seed: int) -> "GaussianFitter":
    sample, fullest = (weighted_sample(points, size, seed) for size in (rows, FINAL_ROWS))
    thinnest = thinnest_variances(weighted_sample(points, FIRST_ROWS, seed))
    if place := list(points.place):  # places lie on a surface, which is no reason for flat groups
        thinnest[place] = thinnest[place].max()
    floors = np.maximum(least_variances(sample.matrix, fullest.matrix), thinnest)
    return GaussianFitter(covariance, sample, floors, points.radius)


def _notices(unused: int, sample: WeightedSample, rows: int) -> tuple[Notice, ...]:
    fewer = Notice(
        "fewer_clusters",
        "{groups} of the mixture turned out the likeliest for no row, so there are fewer clusters "
        "than you asked for.",
        groups=Count(unused, "group"),
    )
    sampled = approximated(
        "The mixture was fitted to a weighted sample of {sampled:,} of the {rows:,} rows. The "
        "clusters, the probabilities and the BIC are of every row.",
        sampled=len(sample),
        rows=rows,
    )
    return ((fewer,) if unused else ()) + (() if sample.whole else sampled)


def parameters(covariance: Covariance, k: int, columns: int) -> int:
    """How many numbers are fitted."""
    whole = columns * (columns + 1) // 2
    spreads = {"full": k * whole, "tied": whole, "diag": k * columns, "spherical": k}
    return spreads[covariance] + k * columns + k - 1


def thinnest_variances(sample: WeightedSample) -> Floats:
    """For each column, a small share of its spread within patches of like rows, whatever k is.

    Where one column is computed from others, ever flatter Gaussians would fit ever better.
    """
    rows, patches = sample.distances.rows, min(PATCHES, len(sample))
    centres = lloyd.rough_fits(sample, 1, patches, np.random.default_rng(0), 10)[0][0]
    gaps = np.abs(rows - centres[nearest(rows, centres)])
    return np.asarray((THINNEST * np.median(gaps, axis=0)) ** 2)


def least_variances(rows: Floats, table: Floats) -> Floats:
    """For each cell of `rows`, the variance at which a Gaussian puts all its weight on one step.

    Anything narrower would fit ratings, counts and categories infinitely well. A step is the
    usual one in that column of `table`, or wider around a repeated value, such as a logged count.
    """
    low, high = table.min(axis=0), table.max(axis=0)
    steps = np.tile(np.where(high > low, high - low, 1.0), (len(rows), 1))  # if it has only those
    for at in np.flatnonzero(((table > low) & (table < high)).any(axis=0)):
        levels, counts = np.unique(table[:, at], return_counts=True)
        gaps = np.diff(levels)
        usual = max(np.median(gaps), 1e-3 * np.ptp(np.quantile(levels, [0.25, 0.75])))
        own = np.minimum(np.r_[np.inf, gaps], np.r_[gaps, np.inf]) * (counts > 1)
        steps[:, at] = np.interp(rows[:, at], levels, np.maximum(own, usual))
    return np.asarray(np.square(steps, out=steps) / (2 * np.pi))


@dataclass(frozen=True, eq=False)
class GaussianFitter:
    """Expectation and maximisation on weighted rows."""

    covariance: Covariance
    sample: WeightedSample
    floors: Floats  # for each cell of the sample, the least variance of a Gaussian around it
    radius: float | None = None  # of the sphere that the rows lie on

    def around(self, groups: Ints) -> Gaussians:
        """One Gaussian for each group."""
        return self.maximise((groups == np.unique(groups)[:, None]).astype(float))

    def climb(self, model: Gaussians, tolerance: float) -> tuple[Gaussians, float]:
        """Until a step adds under `tolerance` to the mean log-likelihood, which is returned too."""
        before = -np.inf
        for step in range(MOST_STEPS):
            progress.report(TASK, step / (step + 10))
            chances, logs = model.memberships(self.sample.matrix)
            likelihood = float(np.average(logs, weights=self.sample.weights))
            model = self.maximise(chances)
            if likelihood - before < tolerance:
                break
            before = likelihood
        return model, likelihood

    def maximise(self, chances: Floats) -> Gaussians:
        sample = self.sample
        chances *= sample.weights
        sizes = chances.sum(axis=1)
        chances /= sizes[:, None]
        means = chances @ sample.distances.rows + sample.distances.origin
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
        if self.radius and tilted:  # all equally deep, or a small one gains by being flatter
            ups = globe.onto_sphere(means, DEPTH * self.radius)
            spreads += ups[:, :, None] * ups[:, None]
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
