"""The rows on which all trials are compared, and a trial's result as the criteria see it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from clustering_core.arrays import Floats, Ints
from clustering_core.cache import digest
from clustering_core.numerics.distances import Ruler
from clustering_core.numerics.neighbours import neighbourhoods
from clustering_core.numerics.reachability import Links, links
from clustering_core.numerics.summaries import Sample, even_sample
from clustering_core.points import Points
from clustering_core.preparing import Features
from clustering_core.validating.borders import condensed
from clustering_core.validating.grain import smoothed
from clustering_core.validating.samples import HANDFUL, witnesses

SURVEYED_ROWS = 1_500
LINKS = 7


@dataclass(frozen=True, eq=False)
class Grouping:
    """Clusters of a mere handful count as noise, and the rest are numbered from 0."""

    labels: Ints  # as the method gave them
    owners: Ints  # noise goes to the nearest cluster, or a trimmed rim would pass for a gap
    placed: Ints  # how many of each cluster's rows are its own, rather than noise
    scraps: int  # clusters of a mere handful

    @property
    def k(self) -> int:
        return len(self.placed)

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.owners)

    @property
    def shares(self) -> Floats:
        return self.sizes / len(self.owners)


@dataclass(frozen=True, eq=False)
class Survey:
    rows: Ints  # of the whole matrix
    points: Points
    view: Floats  # as the verdict sees them: the steps of ratings and categories are no gaps
    squares: Floats  # the squared distance between every two rows of the view
    links: tuple[Ints, Ints]  # from each row to each of its nearest few

    @classmethod
    def of(cls, features: Features) -> Self:
        rows, whole = witnesses(features), features.points
        rows = rows[even_sample(len(rows), SURVEYED_ROWS)]
        points = Points(digest(whole, "survey"), whole.matrix[rows], whole.shares)
        view = condensed(smoothed(features, rows, np.random.default_rng(0)))
        ruler = Ruler.to(view)
        squares = ruler.squares(ruler.rows).clip(0)
        np.fill_diagonal(squares, np.inf)
        count = _fitting(LINKS, len(rows))
        near = np.argpartition(squares, count - 1, axis=1)[:, :count]
        return cls(rows, points, view, squares, (np.arange(near.size) // count, near.ravel()))

    @cached_property
    def passes(self) -> Links:
        """The shortest ways between rows, where no step is shorter than its rows' reach."""
        sample = Sample.of(self.view, np.ones(len(self.view)), whole=True)
        count = _fitting(round(2 * np.log(len(sample))), len(sample)) + 1  # with the row itself
        return links(sample, neighbourhoods(sample, [count]), count)

    def grouping(self, labels: Ints) -> Grouping | None:
        """None unless there are two clusters or more to judge."""
        sizes = np.bincount(labels)
        kept = sizes >= min(HANDFUL, len(labels) / 20)
        kept[0] = False
        if kept.sum() < 2:
            return None
        owners, loose = (kept.cumsum() - 1)[labels], ~kept[labels]
        if loose.any():
            owners[loose] = owners[np.where(loose, np.inf, self.squares[loose]).argmin(axis=1)]
        return Grouping(labels, owners, sizes[kept], int(np.count_nonzero(sizes[1:]) - kept.sum()))


def _fitting(neighbours: int, rows: int) -> int:
    """A tiny table can't spare so many."""
    return max(min(neighbours, rows // 4), 1)
