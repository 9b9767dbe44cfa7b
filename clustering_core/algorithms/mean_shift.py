"""Mean shift: every row climbs to a peak of density, and each peak is a cluster."""

from typing import Any, Literal

import numpy as np
from pydantic import Field, model_validator

from clustering_core.algorithms.base import Algorithm
from clustering_core.algorithms.clustering import Clustering, Rule
from clustering_core.numerics.groups import numbers_by_size
from clustering_core.points import Points

USUAL_QUANTILE = 0.3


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
        from sklearn.cluster import estimate_bandwidth

        return [estimate_bandwidth(points.matrix) * f for f in (0.5, 0.7, 1, 1.4)]

    def cluster(self, points: Points) -> Clustering:
        from sklearn.cluster import MeanShift, estimate_bandwidth

        bandwidth = self.bandwidth or estimate_bandwidth(points.matrix, quantile=self.quantile)
        model = MeanShift(bandwidth=bandwidth, bin_seeding=True).fit(points.matrix)
        centres = model.cluster_centers_
        numbers = numbers_by_size(model.labels_, len(centres))
        return Clustering(
            numbers[model.labels_],
            Rule(centres, numbers),
            {"bandwidth": bandwidth},
            centres[np.argsort(numbers)],
        )
