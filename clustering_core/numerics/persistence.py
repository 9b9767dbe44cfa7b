"""HDBSCAN's choice: of the groups that form as rows are linked, those that last longest."""

from dataclasses import dataclass, field

import numpy as np

from clustering_core.arrays import Floats, Ints
from clustering_core.numerics.reachability import Links


@dataclass(eq=False)
class _Group:
    """Rows that are connected and numerous enough, from when they are until they meet others."""

    formed: float  # a height
    mass: float  # the density, 1 / height, at which each row came in, added up
    parts: list["_Group"] = field(default_factory=list)
    ended: float = np.inf
    size: float = 0.0  # when it ended


def lasting_groups(
    links: Links, weights: Floats, counted: Floats, least: int, finest: bool
) -> tuple[Ints, Floats]:
    """Each row's cluster, counted from 1 with 0 for noise, and the height at which each ends.

    A group needs `counted` to add up to `least`. With `finest`, every group without parts is a
    cluster. The group of all rows never is.
    """
    top, entered = _grow(links, weights, counted, least)
    groups = [top] if top else []
    for group in groups:
        groups.extend(group.parts)
    worth: dict[_Group, float] = {}
    whole = set()
    for group in reversed(groups[1:]):
        own = group.mass - group.size / group.ended
        parts = sum(worth[part] for part in group.parts)
        worth[group] = max(own, parts)
        if not group.parts or (own >= parts and not finest):
            whole.add(group)
    cluster_of: dict[_Group | None, int] = {}
    ends = []
    for group in groups:
        if group in whole and group not in cluster_of:
            ends.append(group.ended)
            cluster_of[group] = len(ends)
        if group in cluster_of:
            cluster_of |= dict.fromkeys(group.parts, cluster_of[group])
    return np.array([cluster_of.get(group, 0) for group in entered]), np.array(ends)


def _grow(
    links: Links, weights: Floats, counted: Floats, least: int
) -> tuple[_Group | None, list[_Group | None]]:
    """The last group, and the first group that each row was in.

    Links of equal height act as one, so a group that ends as soon as it forms never existed.
    """
    # Identical rows are infinitely dense. This stands in for their height of 0.
    tiny = 1e-12 * links.heights.min(initial=1, where=links.heights > 0)
    size, count = weights.tolist(), counted.tolist()
    leader = list(range(len(size)))
    group: list[_Group | None] = [None] * len(size)
    entered = group.copy()
    loose = [[row] for row in leader]  # the rows that came in at the latest height, or not yet

    def settle(side: int) -> None:
        for row in loose[side]:
            entered[row] = group[side]
        loose[side] = []

    for row in np.flatnonzero(counted >= least).tolist():
        height = max(float(links.cores[row]), tiny)
        group[row] = _Group(height, size[row] / height)
    for (one, other), height in zip(
        links.pairs.tolist(), np.maximum(links.heights, tiny).tolist(), strict=True
    ):
        while leader[one] != one:
            leader[one] = one = leader[leader[one]]
        while leader[other] != other:
            leader[other] = other = leader[leader[other]]
        if size[one] < size[other]:
            one, other = other, one
        parts: list[_Group] = []
        older, arriving = [], 0.0
        for side in (one, other):
            if (own := group[side]) and own.formed < height:
                settle(side)
                own.ended, own.size = height, size[side]
                older.append(own)
            else:
                parts += own.parts if own else []
                arriving += size[side]
        leader[other] = one
        size[one] += size[other]
        count[one] += count[other]
        loose[one] += loose[other]
        if len(older) == 1 and not parts:
            older[0].mass += arriving / height
            group[one] = older[0]
        elif count[one] >= least:
            group[one] = _Group(height, size[one] / height, parts + older)
    last = next(row for row, own in enumerate(leader) if row == own)
    settle(last)
    return group[last], entered
