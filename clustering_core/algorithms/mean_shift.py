"""Mean shift: every row climbs to a peak of density, and each peak is a cluster.

The kernel is flat and the rules are scikit-learn's, but all seeds move at once.
"""

from dataclasses import replace
from typing import Any, Literal

import numpy as np
from pydantic import Field, model_validator

from clustering_core import progress
from clustering_core.algorithms.base import LENGTH, Algorithm, approximated
from clustering_core.algorithms.clustering import Clustering, Rule, around_centres
from clustering_core.arrays import Flags, Floats
from clustering_core.cache import cached
from clustering_core.numerics import (
    MARGIN,
    Distances,
    WeightedSample,
    blocks,
    fair_sample,
    globe,
    lloyd,
    squared_lengths,
    weighted_sample,
)
from clustering_core.points import Points
from clustering_core.problems import Notice, Problem, Remedy

USUAL_QUANTILE = 0.3
CLOSE_QUANTILE = 0.02
EXACT_ROWS = 3_000  # up to this many different rows, every one is a seed
SEEDS = 300
FULLER_ROWS = 30_000

TASK = "Finding the dense spots"
MOST_STEPS = 300
SETTLED = 1e-3  # a seed stops at a step this small a share of the bandwidth


class MeanShift(Algorithm):
    title = "Mean shift"
    summary = "Finds the dense spots, and so the number of groups, by itself."
    tuned = "bandwidth"
    rivals = ("bandwidth", "quantile")

    name: Literal["mean_shift"] = "mean_shift"
    bandwidth: float | None = Field(
        default=None,
        gt=0,
        title="Bandwidth",
        description="How far each row looks for neighbours, in scaled units or, between places, "
        "in km or miles. Smaller gives more clusters.",
        json_schema_extra=LENGTH,
    )
    quantile: float | None = Field(
        default=None,
        gt=0,
        le=1,
        title="Quantile",
        description="Sets the bandwidth from the data: the average distance within which a row "
        f"finds this share of all rows. With neither given, it is {USUAL_QUANTILE}.",
    )
    far_rows_as_noise: bool = Field(
        default=False,
        title="Leave far rows as noise",
        description="A row further than the bandwidth from every centre joins no cluster.",
    )

    @model_validator(mode="before")
    @classmethod
    def _usual_quantile(cls, values: Any) -> Any:
        if isinstance(values, dict) and all(values.get(name) is None for name in cls.rivals):
            return {**values, "quantile": USUAL_QUANTILE}
        return values

    def tuning_values(self, points: Points) -> list[float]:
        """From about a row's closest neighbours to past the usual bandwidth, which is included."""
        usual = _usual_bandwidth(points)
        least = _estimate(points, CLOSE_QUANTILE)
        least = min(max(least, usual / 10), 0.6 * usual)
        others = [*np.geomspace(least, usual, 6, endpoint=False), 1.15 * usual, 1.35 * usual]
        return sorted([usual, *(float(f"{value:.3g}") for value in others)])

    def cluster(self, points: Points) -> Clustering:
        bandwidth = self.bandwidth or _estimate(points, self.quantile or USUAL_QUANTILE)
        if not bandwidth:
            raise Problem(
                "zero_bandwidth",
                f"A quantile of {self.quantile:g} gives a bandwidth of 0, because the rows are too "
                "few or too many of them are identical. Raise the quantile, or type a bandwidth.",
                (
                    Remedy(
                        "Choose a bandwidth",
                        self.with_setting("bandwidth", _usual_bandwidth(points)),
                    ),
                ),
            )
        clustering = _shift(points, bandwidth, self.far_rows_as_noise, self.seed)
        if self.bandwidth or round(points.total) <= EXACT_ROWS:
            return clustering
        estimated = approximated(
            "The bandwidth was estimated from {rows:,} of the rows.", rows=EXACT_ROWS
        )
        return replace(clustering, notices=clustering.notices + estimated)


@cached
def _estimate(points: Points, quantile: float) -> float:
    return estimate_bandwidth(
        points.cells[fair_sample(points, EXACT_ROWS)], quantile, points.radius
    )


def _usual_bandwidth(points: Points) -> float:
    """Never 0, however tied the rows are."""
    return _estimate(points, USUAL_QUANTILE) or _estimate(points, 1.0) / 2 or 1.0


@cached
def _shift(points: Points, bandwidth: float, far_rows_as_noise: bool, seed: int) -> Clustering:
    sample = weighted_sample(points, EXACT_ROWS, seed)
    notices: tuple[Notice, ...] = ()
    width, radius = globe.chord(bandwidth, points.radius), points.radius
    if sample.whole:
        centres = peaks(sample, sample.matrix, width, radius)
    else:
        # A thin sample has false peaks in its tails; they slide off on a fuller one.
        with progress.part(TASK, 0, 2):
            centres = peaks(sample, _seeds(points, seed), width, radius)
        sample = weighted_sample(points, FULLER_ROWS, seed)
        with progress.part(TASK, 1, 2):
            centres = peaks(sample, centres, width, radius)
        notices = approximated(
            "The dense spots were sought from {seeds} well-spread rows of the {rows:,}"
            + ("" if sample.whole else ", over a weighted sample of {sampled:,}")
            + ", so the tiniest clusters may be missed. Every row was then placed.",
            seeds=SEEDS,
            rows=len(points),
            sampled=len(sample),
        )
    reach = width * MARGIN if far_rows_as_noise else None
    groups = Rule(centres, np.arange(1, len(centres) + 1), reach=reach).follow(points.cells).labels
    return around_centres(points, centres, groups, {"bandwidth": bandwidth}, notices, reach)


@cached
def _seeds(points: Points, seed: int) -> Floats:
    """Drawn as k-means++ draws its starts, so that every distant group has one."""
    sample = weighted_sample(points, EXACT_ROWS, seed).exactly()
    starts = lloyd.plus_plus_starts(sample, 1, SEEDS, np.random.default_rng(seed))
    return np.asarray(starts[0] + sample.distances.origin)


def estimate_bandwidth(matrix: Floats, quantile: float, radius: float | None = None) -> float:
    """The mean distance within which a row finds this share of the rows, itself included."""
    rank = max(int(len(matrix) * quantile), 1) - 1
    for exact in (False, True):
        distances, squares = Distances.to(matrix, exact), np.empty(len(matrix))
        for part in blocks(len(matrix), len(matrix), "Choosing a bandwidth"):
            block = distances.squares(distances.rows[part])
            block.partition(rank, axis=1)
            squares[part] = block[:, rank]
        if (squares > 1e8 * distances.errors).all():
            break
    return float(globe.arcs(np.sqrt(squares), radius).mean())


def peaks(
    sample: WeightedSample, seeds: Floats, bandwidth: float, radius: float | None = None
) -> Floats:
    """Where the seeds climb to, densest first, with no two within a bandwidth of each other.

    With a `radius`, they stay on that sphere.
    """
    distances = sample.distances
    reach = float(min(bandwidth * MARGIN, 2 * np.sqrt(distances.targets[:, -1].max()) * MARGIN))
    distances = replace(distances, exact=distances.errors.max() > (MARGIN - 1) * reach**2)
    tops, density = _climb(distances, sample.weights, seeds - distances.origin, reach, radius)
    rounded = (tops / (np.abs(tops).max() or 1)).round(12)  # so that rounding decides no tie
    tops = tops[np.lexsort((*rounded.T[::-1], density))[::-1]] + distances.origin
    return tops[_apart(Distances.to(tops, distances.exact), reach)]


def _climb(
    distances: Distances, weights: Floats, seeds: Floats, reach: float, radius: float | None
) -> tuple[Floats, Floats]:
    """The places where seeds settle, and the weight of the rows around each."""
    # Whole numbers add up exactly, so the sum of these tags names a set of neighbours. Seeds with
    # the same neighbours move as one from there on, and only one of them is followed.
    tags = np.random.default_rng(0).integers(2**52 // len(weights), size=len(weights))
    moments = np.column_stack([distances.rows * weights[:, None], weights, tags])
    settled = []
    for step in range(MOST_STEPS + 1):
        sums = np.empty((len(seeds), moments.shape[1]))
        for part in blocks(len(seeds), len(weights)):
            progress.report(TASK, step / (step + 5))
            squares = distances.squares(seeds[part])
            sums[part] = np.less_equal(squares, reach**2, out=squares) @ moments
        density = sums[:, -2:-1]
        means = np.divide(sums[:, :-2], density, out=seeds.copy(), where=density > 0)
        if radius:
            means = globe.onto_sphere(means + distances.origin, radius) - distances.origin
        done = (squared_lengths(means - seeds) <= (SETTLED * reach) ** 2) | (step == MOST_STEPS)
        settled.append(np.column_stack([means, density])[done])
        seeds = means[~done][np.unique(sums[~done, -1], return_index=True)[1]]
        if not len(seeds):
            break
    tops = np.concatenate(settled)
    return tops[:, :-1], tops[:, -1]


def _apart(tops: Distances, reach: float) -> Flags:
    """Each top in turn, if still there, removes the later ones within reach."""
    kept = np.ones(len(tops.rows), bool)
    for part in blocks(len(kept), len(kept)):
        for top, far in enumerate(tops.squares(tops.rows[part]) > reach**2, part.start):
            if kept[top]:
                kept[top + 1 :] &= far[top + 1 :]
    return kept
