"""DBSCAN: crowded rows within a fixed distance of each other are one cluster."""

from collections.abc import Mapping
from dataclasses import replace
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from clustering_core.algorithms import density
from clustering_core.algorithms.base import Algorithm
from clustering_core.algorithms.clustering import Clustering, Rule
from clustering_core.arrays import Floats
from clustering_core.cache import cached
from clustering_core.numerics.modes import MARGIN
from clustering_core.numerics.neighbours import PROBES, probed_cores
from clustering_core.points import Points
from clustering_core.problems import Notice, Remedy
from clustering_core.wording import number

SHARES = (np.arange(PROBES) + 0.5) / PROBES
SWEPT = np.arange(1, 13) / 6  # times the proposed eps
FURTHEST = 6  # times the median: past this, outliers would flatten the rest of the curve


class Dbscan(Algorithm):
    title = "DBSCAN"
    summary = "Groups of any shape and similar density. Leaves stray rows out as noise."
    tuned = "eps"
    chosen_by = (
        "A row's k-distance is the radius that it needs to find its neighbours. Past the knee, at "
        "{}, only stray rows need more."
    )
    curves: ClassVar[Mapping[str, str]] = {
        "cores": "k-distance (% of rows within eps)",
        **density.NOISE_CURVE,
    }

    name: Literal["dbscan"] = "dbscan"
    eps: float | None = Field(
        default=None,
        gt=0,
        title="Radius (eps)",
        description="How close rows must be to count as neighbours, in scaled units. Smaller gives "
        "more noise. Left empty, it is the knee of the k-distance plot.",
    )
    min_samples: int = Field(
        default=5,
        ge=1,
        lt=10**9,
        title="Neighbours",
        description="How many rows, itself included, a row needs within the radius to be the core "
        "of a cluster.",
        json_schema_extra=density.COUNTS_ROWS,
    )

    def tuning_values(self, points: Points) -> list[float]:
        knee = self._knee(points)
        return [_rounded(knee * times) for times in SWEPT]

    def cluster(self, points: Points) -> Clustering:
        eps = self.eps or self._knee(points)
        sample = density.surveyed(points, self.seed)
        links = density.linked(points, self.min_samples, (), self.seed)
        reach = eps
        if not sample.whole:
            # A sample is sparser. It gets the radius at which the same share of its rows are cores.
            curves = self._k_distances(points), _curve(links.cores, sample.weights)
            reach = max(eps, float(np.interp(eps, *curves, left=0)))
        groups = links.groups_at(reach * MARGIN) * (self.min_samples <= len(points))
        cores, others = np.flatnonzero(groups), np.flatnonzero(groups == 0)
        if len(cores):
            borders = Rule(sample.matrix[cores], groups[cores], reach=reach * MARGIN)
            groups[others] = borders.assign(sample.matrix[others])
        anchors = cores if sample.whole else np.arange(len(sample))
        reaches = np.full(len(sample), reach)
        found = density.spread(points, self.seed, groups, reaches, anchors, {"eps": eps})
        within = 100 * np.mean(self._k_distances(points) <= eps * MARGIN) * bool(len(cores))
        found = replace(found, measures={"cores": float(within), **found.measures})
        return found if found.k else replace(found, notices=(self._no_cores(eps), *found.notices))

    def _k_distances(self, points: Points) -> Floats:
        return _k_distances(points, self.min_samples, self.seed)

    def _knee(self, points: Points) -> float:
        """Where the curve lies furthest below the straight line between its ends. Never 0."""
        curve = self._k_distances(points)
        if not curve[-1]:  # nearly every row has enough copies: stop short of the next such row
            heights = density.linked(points, self.min_samples, (), self.seed).heights
            return _rounded(heights[heights > 0].min(initial=2) / 2)
        curve = curve[curve > 0]
        curve = curve[curve <= FURTHEST * np.median(curve)]
        knee = curve[(np.linspace(curve[0], curve[-1], len(curve)) - curve).argmax()]
        return _rounded(1.005 * knee)  # rounding must not leave the rows at the knee outside

    def _no_cores(self, eps: float) -> Notice:
        return Notice(
            "all_noise",
            f"Every row is noise: none has {self.min_samples:,} rows within {number(eps)} of it. "
            "Raise the radius, or ask for fewer neighbours.",
            "warning",
            (Remedy("Choose the radius for me", self.with_setting("eps", None)),),
        )


@cached
def _k_distances(points: Points, count: int, seed: int) -> Floats:
    """The radius that each of `SHARES` of the rows needs to find `count` rows."""
    sample = density.surveyed(points, seed)
    if sample.whole:
        return _curve(density.linked(points, count, (), seed).cores, sample.weights)
    cores = probed_cores(points.matrix, min(count, len(points)))
    return _curve(cores, np.ones(len(cores)))


def _curve(cores: Floats, weights: Floats) -> Floats:
    return np.asarray(np.quantile(cores, SHARES, weights=weights, method="inverted_cdf"))


def _rounded(value: float) -> float:
    return float(f"{value:.3g}")
