"""Mean shift: every row climbs to a peak of density, and each peak is a cluster."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np
from pydantic import Field, model_validator

from clustering_core import progress
from clustering_core.algorithms.base import Algorithm, approximated
from clustering_core.algorithms.clustering import Clustering, around_centres
from clustering_core.algorithms.rules import Rule
from clustering_core.arrays import Floats
from clustering_core.cache import cached
from clustering_core.numerics.distances import MARGIN, Ruler
from clustering_core.numerics.lloyd import spread_starts
from clustering_core.numerics.modes import TASK, estimate_bandwidth, peaks
from clustering_core.numerics.summaries import even_sample, weighted_sample
from clustering_core.points import Points
from clustering_core.problems import Notice, Problem, Remedy

USUAL_QUANTILE = 0.3
CLOSE_QUANTILE = 0.02
EXACT_ROWS = 3_000  # up to this many different rows, every one is a seed
SEEDS = 300
FULLER_ROWS = 30_000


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
        description="How far each row looks for neighbours, in scaled units. Smaller gives more "
        "clusters.",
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
        if self.bandwidth or len(points) <= EXACT_ROWS:
            return clustering
        estimated = approximated(f"The bandwidth was estimated from {EXACT_ROWS:,} of the rows.")
        return replace(clustering, notices=clustering.notices + estimated)


@cached
def _estimate(points: Points, quantile: float) -> float:
    return estimate_bandwidth(points.matrix[even_sample(len(points), EXACT_ROWS)], quantile)


def _usual_bandwidth(points: Points) -> float:
    """Never 0, however tied the rows are."""
    return _estimate(points, USUAL_QUANTILE) or _estimate(points, 1.0) / 2 or 1.0


@cached
def _shift(points: Points, bandwidth: float, far_rows_as_noise: bool, seed: int) -> Clustering:
    sample = weighted_sample(points, EXACT_ROWS, seed)
    notices: tuple[Notice, ...] = ()
    if sample.whole:
        centres = peaks(sample, sample.matrix, bandwidth)
    else:
        # A thin sample has false peaks in its tails; they slide off on a fuller one.
        with progress.part(TASK, 0, 2):
            centres = peaks(sample, _seeds(points, seed), bandwidth)
        sample = weighted_sample(points, FULLER_ROWS, seed)
        with progress.part(TASK, 1, 2):
            centres = peaks(sample, centres, bandwidth)
        over = "" if sample.whole else f", over a weighted sample of {len(sample):,}"
        notices = approximated(
            f"The dense spots were sought from {SEEDS} well-spread rows of the {len(points):,}"
            f"{over}, so the tiniest clusters may be missed. Every row was then placed."
        )
    reach = bandwidth * MARGIN if far_rows_as_noise else None
    groups = Rule(centres, np.arange(1, len(centres) + 1), reach=reach).follow(points.matrix).labels
    return around_centres(centres, groups, {"bandwidth": bandwidth}, notices, reach)


@cached
def _seeds(points: Points, seed: int) -> Floats:
    """Drawn as k-means++ draws its starts, so that every distant group has one."""
    sample = weighted_sample(points, EXACT_ROWS, seed)
    ruler = Ruler.to(sample.matrix, exact=True)
    starts = spread_starts(ruler, sample.weights, 1, SEEDS, np.random.default_rng(seed))
    return np.asarray(starts[0] + ruler.origin)
