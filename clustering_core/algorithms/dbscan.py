"""DBSCAN: crowded rows within a fixed distance of each other are one cluster."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from clustering_core import libraries
from clustering_core.algorithms import density
from clustering_core.algorithms.base import LENGTH, Algorithm
from clustering_core.algorithms.clustering import Clustering, Rule
from clustering_core.arrays import Floats, Ints, centred, held, subset
from clustering_core.cache import cached
from clustering_core.numerics import (
    MARGIN,
    SpanningTree,
    WeightedSample,
    even_sample,
    globe,
    middle,
    repeated,
    squares_to_own,
    steady_lengths,
)
from clustering_core.points import Points
from clustering_core.problems import Notice, Remedy
from clustering_core.wording import number

PROBES, MOST_PROBED_RANK = 400, 20
SHARES = (np.arange(PROBES) + 0.5) / PROBES
STEPS_TO_KNEE, STEPS = 5, 15  # of the radii on the tuning plot
FURTHEST = 6  # times the median: past this, outliers would flatten the rest of the curve
ISOLATED = 10  # times the knee: groups that are still apart there are islands
SPECK = 0.03  # a cluster with less than this share of the rows may be swallowed by another
FEWEST_CORES = 8  # nor is one with fewer large, however small the table
TRIED_SHARES = np.linspace(0.5, 0.95, 10)  # of the rows as cores, in search of groups that touch
ROUNDING = 1.005  # so that a radius, once rounded, still takes in the rows at that distance


class Dbscan(Algorithm):
    title = "DBSCAN"
    summary = "Groups of any shape and similar density. Leaves stray rows out as noise."
    tuned = "eps"
    chosen_by = (
        "A row's k-distance is the radius that it needs to find its neighbours. Around the knee "
        "of this curve, {} keeps large clusters apart best, with the fewest specks."
    )
    curves: ClassVar[Mapping[str, str]] = {"cores": "k-distance (% of rows within eps)"}

    name: Literal["dbscan"] = "dbscan"
    eps: float | None = Field(
        default=None,
        gt=0,
        title="Radius (eps)",
        description="How close rows must be to count as neighbours, in scaled units or, between "
        "places, in km or miles. Smaller gives more noise. Left empty, it is near the knee of the "
        "k-distance plot.",
        json_schema_extra=LENGTH,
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
        measured = _k_distances(points, self.min_samples, self.seed)
        return sorted({*measured.radii(), measured.proposal})

    def cluster(self, points: Points) -> Clustering:
        measured = _k_distances(points, self.min_samples, self.seed)
        eps, sample = self.eps or measured.proposal, measured.sample
        reach, groups = (
            measured.reach(eps),
            measured.cores(eps) * (self.min_samples <= round(points.total)),
        )
        cores, others = np.flatnonzero(groups), np.flatnonzero(groups == 0)
        if len(cores):
            borders = Rule(sample.matrix[cores], groups[cores], reach=reach * MARGIN)
            groups[others] = borders.follow(sample.matrix[others]).labels
        anchors = cores if sample.whole else np.arange(len(sample))
        reaches = np.full(len(sample), reach)
        found = density.label_all(points, self.seed, groups, reaches, anchors, {"eps": eps})
        within = 100 * measured.share_within(eps) * bool(len(cores))
        found = replace(found, measures={"cores": within})
        return found if found.k else replace(found, notices=(self._no_cores(eps), *found.notices))

    def _no_cores(self, eps: float) -> Notice:
        return Notice(
            "all_noise",
            "Every row is noise: none has {rows:,} rows within {radius} of it. Raise the radius, "
            "or ask for fewer neighbours.",
            "warning",
            (Remedy("Choose the settings for me", Dbscan(seed=self.seed)),),
            rows=self.min_samples,
            radius=number(eps),
        )


@dataclass(frozen=True, eq=False)
class _KDistances:
    """What serves every radius. A curve holds the k-distances at `SHARES` of the rows.

    Between places, curves and eps are along the globe, and a reach is the straight line.
    """

    sample: WeightedSample
    links: SpanningTree
    curve: Floats  # among all rows
    sample_curve: Floats
    sphere: float | None  # its radius

    def share_within(self, eps: float) -> float:
        return float(np.mean(self.curve <= eps * MARGIN))

    def reach(self, eps: float) -> float:
        """A sample is sparser, so it gets the radius that makes the same share of rows cores."""
        if not self.sample.whole:
            eps = max(eps, float(np.interp(eps, self.curve, self.sample_curve, left=0)))
        return globe.chord(eps, self.sphere)

    def cores(self, eps: float) -> Ints:
        """The cluster of each core row of the sample, and 0 for the others."""
        return self.links.groups_at(self.reach(eps) * MARGIN)

    def radii(self) -> list[float]:
        step = ROUNDING * self._knee() / STEPS_TO_KNEE
        return [_rounded(step * steps) for steps in range(1, STEPS + 1)]

    @cached_property
    def proposal(self) -> float:
        """Groups that touch are one cluster by the knee, and are apart only at a smaller radius."""
        tidy = self._tidiest()
        if len(self._large(tidy)) > 1:
            return tidy
        smaller = {_rounded(ROUNDING * eps) for eps in np.quantile(self.curve, TRIED_SHARES)}
        large = {eps: self._large(eps) for eps in sorted(smaller) if 0 < eps < tidy}
        parted = {eps: of[1:].sum() for eps, of in large.items() if len(of) > 1 and of.sum() >= 0.5}
        return max(reversed(parted), key=parted.__getitem__, default=tidy)

    def _large(self, eps: float) -> Floats:
        """The share of the rows that are cores of each cluster but the specks, largest first."""
        rows = self.sample.weights.sum()
        sizes = np.sort(np.bincount(self.cores(eps), self.sample.weights)[1:])[::-1]
        return np.asarray(sizes[sizes >= max(SPECK * rows, FEWEST_CORES)] / rows)

    def _tidiest(self) -> float:
        """At the knee itself, the thin edge of every cluster breaks up into specks."""
        radii = self.radii()[STEPS_TO_KNEE - 1 :]
        cores = [self.cores(eps) for eps in radii]
        islands, specks = self.cores(ISOLATED * radii[0]), []
        for before, groups in zip([cores[0], *cores], cores, strict=False):
            shares = np.bincount(before, self.sample.weights)[before] / self.sample.weights.sum()
            large = (before > 0) & (shares >= SPECK)
            if len(np.unique(groups[large])) < len(np.unique(before[large])):
                break
            # Every cluster counts against a radius, but the first on each island counts for it.
            found = len(np.unique(islands[groups > 0]))
            specks.append(len(np.unique(groups[groups > 0])) - 2 * found)
        return radii[int(np.argmin(specks))]

    def _knee(self) -> float:
        """Where the curve lies furthest below the straight line between its ends. Never 0."""
        curve = self.curve[self.curve > 0]
        if not len(curve):  # every row has enough copies: stop short of the next row
            gaps = self.links.heights[self.links.heights > 0]
            return float(gaps[0] / 2) if len(gaps) else 1.0
        curve = curve[curve <= FURTHEST * np.median(curve)]
        return float(curve[(np.linspace(curve[0], curve[-1], len(curve)) - curve).argmax()])


def _rounded(radius: float) -> float:
    return float(f"{radius:.3g}")


@cached
def _k_distances(points: Points, count: int, seed: int) -> _KDistances:
    count = min(count, round(points.total))
    sample, links = density.sample_of(points, seed), density.tree_of(points, count, (), seed)
    own = np.quantile(links.cores, SHARES, weights=sample.weights, method="inverted_cdf")
    curve = own if sample.whole else np.quantile(_probed_cores(points, count), SHARES)
    sphere = points.radius
    return _KDistances(sample, links, globe.arcs(curve, sphere), globe.arcs(own, sphere), sphere)


def _probed_cores(points: Points, count: int) -> Floats:
    """The core distances of a few hundred rows among all rows, in rising order."""
    with libraries.LOCK:
        from sklearn.neighbors import NearestNeighbors

    step = max(count // MOST_PROBED_RANK, 1)
    origin = middle(points.cells)
    counted = (
        slice(None, None, step) if points.weights is None else repeated(points.weights)[::step]
    )
    rows = centred(subset(points.cells, counted), origin)
    probes = rows[even_sample(len(rows), PROBES)]
    search = NearestNeighbors(n_neighbors=min(round(count / step), len(rows)), algorithm="brute")
    last = search.fit(held(rows)).kneighbors(probes, return_distance=False)[:, -1]
    return np.sort(steady_lengths(squares_to_own(probes, rows, last)))
