"""Two measures of borders of any shape, from the links between neighbouring rows."""

from collections.abc import Sequence

import numpy as np

from clustering_core.arrays import Floats
from clustering_core.choosing.survey import Grouping, Survey
from clustering_core.numerics import group_means, group_quantiles, group_sums

DOUBT = 24  # links added to every cut, so that a few missing by chance prove nothing


class Cuts:
    """Every way of cutting the rows that some trial found."""

    def __init__(self, survey: Survey, groupings: Sequence[Grouping]) -> None:
        self.start, self.end = survey.links
        self.doubt = min(DOUBT, len(self.start) / 30)
        owners = np.column_stack([grouping.owners for grouping in groupings])
        self.severed = (owners[self.start] != owners[self.end]).astype(np.float32)
        self.firsts = np.cumsum([0, *(grouping.k for grouping in groupings)])
        self.members = np.zeros((len(owners), self.firsts[-1]), np.float32)
        np.put_along_axis(self.members, owners + self.firsts[:-1], 1, axis=1)

    def contrast(self, grouping: Grouping) -> Floats:
        """For each cluster, the log of how much harder it is to cut in two than to cut loose.

        A cut's cost is the links it severs, over those that a random cut as even would sever.
        Slices of one cloud score about 0, and so does a cluster that hides a gap.
        """
        k, sizes = grouping.k, grouping.sizes
        first, second = grouping.owners[self.start], grouping.owners[self.end]
        between = np.bincount(first * k + second, minlength=k * k).reshape(k, k)
        inside = between.diagonal()
        between = between + between.T
        share = sizes[:, None] / (sizes[:, None] + sizes)
        by_chance = (inside[:, None] + inside + between) * 2 * share * (1 - share)
        across = (between + self.doubt) / by_chance.clip(1)
        np.fill_diagonal(across, 0)

        severed = group_sums(self.severed, first, k, (first == second).astype(np.float32))
        pieces = group_means(self.members, grouping.owners, k)
        by_chance = inside[:, None] * (1 - np.add.reduceat(pieces**2, self.firsts[:-1], axis=1))
        within = ((severed + self.doubt) / by_chance.clip(1)).min(axis=1, initial=1)
        return np.asarray(np.log(within / across.max(axis=1)))


def clearance(survey: Survey, grouping: Grouping) -> Floats:
    """For each cluster, 1 less its rows' usual reach over its shortest way to another cluster."""
    owners, passes = grouping.owners, survey.passes
    usual = group_quantiles(passes.cores, owners, grouping.k, 0.5)
    ends = owners[passes.pairs]
    crossing = ends[:, 0] != ends[:, 1]
    ends, across = ends[crossing], passes.heights[crossing]
    inside = usual[ends].max(axis=1)
    depths = 1 - np.divide(inside, across, np.ones_like(inside), where=across > inside)
    found = np.ones(grouping.k)
    np.minimum.at(found, ends.ravel(), depths.repeat(2))
    return found
