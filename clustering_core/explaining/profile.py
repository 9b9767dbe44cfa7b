"""Every cluster's average of every column."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from clustering_core.arrays import Floats
from clustering_core.cache import cached
from clustering_core.explaining.contrasts import Line, full_contrast
from clustering_core.run import Run

MOST_LEVELS = 8


@dataclass(frozen=True, eq=False)
class Profile:
    """Arrays are (lines, clusters). Columns clustered on come first, each part in file order."""

    lines: tuple[Line, ...]
    clusters: tuple[int, ...]  # 1 to k, then any noise as 0
    values: Floats  # means in the file's units (dates in days since 1970), or shares
    differences: Floats  # from `overall`, in standard deviations of all rows
    overall: Floats

    def figures(self, line: int, places: Sequence[int]) -> list[str]:
        """One line's values as they are printed, at these places in `clusters`, then overall."""
        values = [*self.values[line, list(places)], self.overall[line]]
        return [self.lines[line].variable.figure(value) for value in values]


@cached
def profile(run: Run) -> Profile:
    """Of categories, the commonest levels, and any other that makes up half of some cluster."""
    found = full_contrast(run)
    noisy = run.clustering.sizes.sum() < len(run.features.points)
    clusters = [*range(1, run.clustering.k + 1), *[0] * int(noisy)]
    kept = [
        at
        for at, line in enumerate(found.lines)
        if line.variable.part != "stretch"
        and ((line.level or 0) < MOST_LEVELS or (found.means[:, at] >= 0.5).any())
    ]
    kept.sort(key=lambda at: _place(found.lines[at]))
    cells = np.ix_(clusters, kept)
    return Profile(
        tuple(found.lines[at] for at in kept),
        tuple(clusters),
        found.means[cells].T,
        found.differences[cells].T,
        found.overall[kept],
    )


def _place(line: Line) -> tuple[bool, bool]:
    return not line.variable.clustered, line.variable.part == "column"
