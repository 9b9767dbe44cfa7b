"""One figure by which groupings of the same rows are ranked."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from clustering_core.choosing.bells import bell_fit
from clustering_core.choosing.gaps import Cuts, clearance
from clustering_core.choosing.survey import Grouping, Survey

# Weights beside the contrast's 1.
CLEARANCE, PLACED, SCRAP, BELLS, DETAIL = 3, 3, 0.05, 3, 0.2
# Up to here, empty space is easy to see, and enough bells would tile any shape. With more columns,
# distances say little about density and real groups often touch, so the bells count instead.
FEW_COLUMNS = 3
AMPLE = 2  # contrast levels off here: a border that is plainly real gains little by being wider
SLIGHT_GAIN, WORST_SHORTFALL = 0.2, 2


class Judge:
    """Knows what the given groupings found, and measures any other against that."""

    def __init__(self, survey: Survey, groupings: Sequence[Grouping]) -> None:
        self.survey, self.cuts = survey, Cuts(survey, groupings)
        self.wide = survey.view.shape[1] > FEW_COLUMNS
        self.fit = cache(lambda grouping: bell_fit(survey.view, grouping.owners))
        self.best_fit = max(map(self.fit, groupings)) if self.wide else 0.0
        one_cloud = bell_fit(survey.view, np.zeros(len(survey.rows), int))
        self.best_gain = abs(self.best_fit - one_cloud) + SLIGHT_GAIN

    def merit(self, grouping: Grouping) -> float:
        contrast = AMPLE * np.tanh(self.cuts.contrast(grouping) / AMPLE)
        placed = grouping.placed / len(grouping.owners)
        # What each cluster tells about a row, so that more real groups count for more.
        information = placed * -np.log(grouping.shares)
        merit = (contrast @ grouping.shares + contrast.min()) / 2
        merit += PLACED * placed.sum() - SCRAP * grouping.scraps
        if not self.wide:
            return float(merit + CLEARANCE * clearance(self.survey, grouping) @ information)
        shortfall = min((self.best_fit - self.fit(grouping)) / self.best_gain, WORST_SHORTFALL)
        return float(merit + DETAIL * information.sum() - BELLS * shortfall)
