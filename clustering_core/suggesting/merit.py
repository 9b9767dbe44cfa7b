"""One figure by which groupings of the same rows are ranked."""

from collections.abc import Sequence

import numpy as np

from clustering_core.suggesting.bells import bell_fit
from clustering_core.suggesting.gaps import Cuts, clearance
from clustering_core.suggesting.survey import Grouping, Survey

# Weights beside the contrast's 1. They are round because results change little around them.
CLEARANCE, PLACED, BELLS, SCRAP = 2, 3, 2, 0.05
# Up to here, neighbours show any shape, and enough bells would tile any shape.
FEW_COLUMNS = 3
SLIGHT_GAIN = 0.2


class Judge:
    """Knows what the given groupings found, and measures any other against that."""

    def __init__(self, survey: Survey, groupings: Sequence[Grouping]) -> None:
        self.survey, self.cuts = survey, Cuts(survey, groupings)
        self.fits: dict[Grouping, float] = {}
        self.best_fit = max(map(self._fit, groupings))
        one_cloud = bell_fit(survey.view, np.zeros(len(survey.rows), int))
        self.best_gain = abs(self.best_fit - one_cloud) + SLIGHT_GAIN

    def merit(self, grouping: Grouping) -> float:
        contrast, shares = self.cuts.contrast(grouping), grouping.shares
        placed = grouping.placed / len(grouping.owners)
        # Weighed by what each cluster tells about a row, so that more real groups count for more.
        clear = clearance(self.survey, grouping) @ (placed * -np.log(shares))
        shortfall = min((self.best_fit - self._fit(grouping)) / self.best_gain, 2)
        return float(
            (contrast @ shares + contrast.min()) / 2
            + CLEARANCE * clear
            + PLACED * placed.sum()
            - BELLS * shortfall
            - SCRAP * grouping.scraps
        )

    def _fit(self, grouping: Grouping) -> float:
        if self.survey.view.shape[1] <= FEW_COLUMNS:
            return 0.0
        if grouping not in self.fits:
            self.fits[grouping] = bell_fit(self.survey.view, grouping.owners)
        return self.fits[grouping]
