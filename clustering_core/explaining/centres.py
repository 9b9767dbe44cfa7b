"""Each cluster's centre in the columns clustered on, as it is printed."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from clustering_core.arrays import Floats
from clustering_core.cache import cached
from clustering_core.explaining.contrasts import contrast
from clustering_core.explaining.members import MOST_DESCRIBED
from clustering_core.explaining.variable import Variable, percent
from clustering_core.run import Run


@cached
def centres(run: Run) -> dict[str, list[str]]:
    """By column, for the largest clusters: the average, or the commonest category and its share.

    A block's average comes before the columns.
    """
    found = contrast(run, True)
    lines_of = defaultdict(list)
    for part in ("average", "column"):
        for place, line in enumerate(found.lines):
            if line.variable.part == part:
                lines_of[line.variable].append(place)
    means = found.means[1 : MOST_DESCRIBED + 1]
    return {v.name: list(_printed(v, means[:, places])) for v, places in lines_of.items()}


def _printed(variable: Variable, means: Floats) -> Iterator[str]:
    for row in means:
        if variable.kind in ("categories", "yes_no") and not np.isnan(row).any():
            shares = row if variable.kind == "categories" else np.r_[1 - row, row]
            yield f"{variable.levels[shares.argmax()]} ({percent(shares.max())})"
        else:
            yield variable.figure(row[0])
