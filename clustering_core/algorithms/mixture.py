"""Gaussian mixture: bell-shaped groups that may overlap, and each row's odds of being in one."""

from collections.abc import Mapping
from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import Field

from clustering_core import progress
from clustering_core.algorithms.base import ADVANCED, Algorithm, approximated
from clustering_core.algorithms.clustering import Clustering
from clustering_core.algorithms.rules import Likeliest
from clustering_core.arrays import Ints
from clustering_core.cache import cached
from clustering_core.numerics import lloyd
from clustering_core.numerics.distances import nearest, steady
from clustering_core.numerics.gaussians import (
    TASK,
    Covariance,
    Fitter,
    Gaussians,
    least_variances,
    parameters,
    thinnest_variances,
)
from clustering_core.numerics.groups import numbers_by_size
from clustering_core.numerics.summaries import Sample, weighted_sample
from clustering_core.points import Points
from clustering_core.problems import Notice
from clustering_core.wording import count

MOST_CLUSTERS = 100
QUICK_STARTS = 2
HEAT_ROWS, FINAL_ROWS = 1_000, 20_000
LOOSE, TIGHT = 2e-3, 2e-4  # gains in a row's log-likelihood at which a climb stops
ROWS_PER_PARAMETER, MOST_TILTED_COLUMNS = 4, 30


class Mixture(Algorithm):
    title = "Gaussian mixture"
    summary = "Overlapping or stretched groups, with each row's probability of belonging."
    chosen_by = "BIC weighs fit against complexity. Up to ten clusters, it is lowest at k = {}."
    curves: ClassVar[Mapping[str, str]] = {"bic": "BIC (lower is better)"}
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
        self.check_cluster_count(self.k, points.distinct)
        model, sample = self._fit(points, self.k)
        with progress.part(TASK, 2, 3):
            groups, sureness, likelihood = model.likeliest(points.matrix)
        spent = parameters(self._shape(points), self.k, points.matrix.shape[1])
        bic = spent * np.log(len(points)) - 2 * likelihood
        if len(kept := np.flatnonzero(np.bincount(groups))) < len(model.means):
            model = model.only(kept)
            groups, sureness, _ = model.likeliest(points.matrix)
        numbers = numbers_by_size(groups, np.bincount(groups))
        return Clustering(
            numbers.take(groups),
            Likeliest(model.means, numbers, model=model),
            {"k": self.k},
            model.means[np.argsort(numbers)],
            notices=_notices(self.k - len(kept), sample, len(points)),
            probabilities=sureness,
            measures={"bic": float(bic)},
        )

    def quick_labels(self, points: Points) -> Ints:
        return self.changed(starts=min(self.starts, QUICK_STARTS)).cluster(points).labels

    def _shape(self, points: Points) -> Covariance:
        if self.covariance != "automatic":
            return self.covariance
        columns = points.matrix.shape[1]
        enough = len(points) >= ROWS_PER_PARAMETER * parameters("full", 1, columns)
        return "full" if enough and columns <= MOST_TILTED_COLUMNS else "diag"

    def _fit(self, points: Points, k: int) -> tuple[Gaussians, Sample]:
        """Starts from k-means race on a small sample, and the best goes on to a large one."""
        heat, final = (
            _fitter(points, self._shape(points), rows, self.seed)
            for rows in (max(HEAT_ROWS, 30 * k), FINAL_ROWS)
        )
        ruler, weights = heat.sample.ruler, heat.sample.weights
        with progress.part(TASK, 0, 3):
            random = np.random.default_rng(self.seed)
            starts = lloyd.spread_starts(ruler, weights, 2 * self.starts, k, random)
            starts, inertia = lloyd.descend(ruler, weights, starts, 50, 1e-3)
            different = np.unique(steady(inertia), return_index=True)[1]
            climbs = [
                heat.climb(heat.around(nearest(ruler.rows, centres)), LOOSE)
                for centres in starts[different[: self.starts]]
            ]
        best = max(climbs, key=lambda climb: round(climb[1], 9))[0]
        with progress.part(TASK, 1, 3):
            return final.climb(best, TIGHT)[0], final.sample


@cached
def _fitter(points: Points, covariance: Covariance, rows: int, seed: int) -> Fitter:
    sample, fullest = (weighted_sample(points, size, seed) for size in (rows, FINAL_ROWS))
    thinnest = thinnest_variances(weighted_sample(points, HEAT_ROWS, seed))
    floors = np.maximum(least_variances(sample.matrix, fullest.matrix), thinnest)
    return Fitter(covariance, sample, floors)


def _notices(unused: int, sample: Sample, rows: int) -> tuple[Notice, ...]:
    notices: tuple[Notice, ...] = ()
    if unused:
        message = (
            f"{count(unused, 'group')} of the mixture turned out the likeliest for no row, so "
            "there are fewer clusters than you asked for."
        )
        notices += (Notice("fewer_clusters", message),)
    if not sample.whole:
        notices += approximated(
            f"The mixture was fitted to a weighted sample of {len(sample):,} of the {rows:,} "
            "rows. The clusters, the probabilities and the BIC are of every row."
        )
    return notices
