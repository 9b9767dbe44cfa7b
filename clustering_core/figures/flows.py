"""The same rows grouped in several ways, one after another, and how many pass between groups."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from clustering_core.arrays import Ints
from clustering_core.cache import cached
from clustering_core.choosing import sweep
from clustering_core.comparing import agreement
from clustering_core.figures.colours import colour_slots, swept_slots
from clustering_core.numerics import overlap
from clustering_core.run import LEFT_OUT, Run
from clustering_core.wording import number

MOST_GROUPS = 40
OTHERS = MOST_GROUPS + 1  # the label of all smaller clusters together


@dataclass(frozen=True, eq=False)
class Stage:
    """One grouping. Its groups are in drawing order, so that few flows cross."""

    title: str
    labels: Ints  # a cluster's number, 0 for noise, LEFT_OUT or OTHERS
    sizes: Ints
    slots: Ints  # the colours of clusters 1 to k


@dataclass(frozen=True, eq=False)
class Flows:
    stages: tuple[Stage, ...]
    counts: tuple[Ints, ...]  # rows from each group of a stage to each group of the next


@cached
def moves(first: Run, second: Run) -> Flows:
    """Who went where from one result to the other."""
    found = agreement(first, second)
    used = (found.before != LEFT_OUT) | (found.after != LEFT_OUT)
    slots = [colour_slots(r) for r in (first, second)]
    return _flows(["", ""], [found.before[used], found.after[used]], slots)


@cached
def splits(run: Run, values: list[float]) -> Flows:
    """From few clusters to many over these values of the tuned setting, one value for a count."""
    points, algorithm = run.features.points, run.analysis.algorithm
    swept = sweep(points, algorithm, values)
    found = swept.frame["clusters"].dropna().drop_duplicates().sort_values()
    values = found.index.tolist()
    return _flows(
        [number(value) for value in values],
        [swept.labelings[value] for value in values],
        [swept_slots(points, algorithm.with_setting(swept.setting, v)) for v in values],
    )


def _flows(titles: Sequence[str], labelings: Sequence[Ints], slots: Sequence[Ints]) -> Flows:
    # Counted from 0 here, which is LEFT_OUT.
    groupings = [np.minimum(labels, OTHERS, dtype=np.int32) - LEFT_OUT for labels in labelings]
    between = [overlap(old, new).toarray() for old, new in pairwise(groupings)]
    stages: list[Stage] = []
    counts = []
    for at, groups in enumerate(groupings):
        sizes = np.bincount(groups)
        present = np.flatnonzero(sizes)
        place = present.astype(float)
        if stages:
            inflow = between[at - 1][stages[-1].labels - LEFT_OUT]
            place = np.arange(len(inflow)) @ inflow[:, present] / sizes[present]
        below_clusters = np.maximum(1 - (present + LEFT_OUT), 0)
        order = present[np.lexsort((place, below_clusters))]
        if stages:
            counts.append(inflow[:, order])
        stages.append(Stage(titles[at], order + LEFT_OUT, sizes[order], slots[at]))
    return Flows(tuple(stages), tuple(counts))
