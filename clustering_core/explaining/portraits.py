"""What a cluster's card or slide says."""

from dataclasses import dataclass

import numpy as np

from clustering_core.arrays import Ints
from clustering_core.cache import cached
from clustering_core.explaining.members import MOST_DESCRIBED, members
from clustering_core.explaining.row_names import row_names
from clustering_core.explaining.traits import Trait, traits
from clustering_core.explaining.variables import variables
from clustering_core.numerics import group_means, squares_to_own
from clustering_core.run import Run
from clustering_core.validating import Standing

TYPICAL = 3
FEW_ROWS, MOST_NAMED = 5, 3


@dataclass(frozen=True, eq=False)
class Portrait:
    cluster: int
    size: int
    share: float  # of the rows that were clustered, noise included
    traits: tuple[Trait, ...]
    typical: Ints  # matrix rows, the most typical first
    typical_names: tuple[str, ...]


@cached
def portraits(run: Run) -> tuple[Portrait, ...]:
    """For clusters 1 to at most `MOST_DESCRIBED`.

    The typical rows are those nearest the cluster's mean, as prepared. A filled-in cell makes a
    row look more typical than it is, so rows with empty cells come last.
    """
    matrix, labels = run.features.points.matrix, run.clustering.labels
    squares = squares_to_own(matrix, group_means(matrix, labels, run.clustering.k + 1), labels)
    gappy = np.zeros(len(labels), bool)
    for variable, values in variables(run.features, True).items():
        if variable.part == "column":
            gappy |= np.isnan(values)
    squares[gappy] += squares.max() or 1
    found = []
    for (cluster, rows), own in zip(members(run).items(), traits(run), strict=False):
        last = min(TYPICAL, len(rows)) - 1
        near = rows[squares[rows] <= np.partition(squares[rows], last)[last]]
        typical = near[np.lexsort((run.features.rows[near], squares[near]))[:TYPICAL]]
        names = tuple(row_names(run, typical))
        found.append(Portrait(cluster, len(rows), len(rows) / len(labels), own, typical, names))
    return tuple(found)


def loners(run: Run) -> dict[int, list[str]]:
    """The rows' names in each cluster of a mere handful, unless many clusters are that small."""
    most = min(FEW_ROWS, len(run.features.points) // 10)
    small = {at: rows for at, rows in members(run).items() if at and len(rows) <= most}
    if len(small) > MOST_NAMED or run.clustering.k > MOST_DESCRIBED:
        return {}
    return {at: sorted(row_names(run, rows)) for at, rows in small.items()}


def stability_of(standing: Standing) -> str:
    """Such as "stable (0.82)"."""
    judged = standing.stability is not None and standing.group is not None
    return f"{standing.reading} ({standing.stability:.2f})" if judged else standing.reading
