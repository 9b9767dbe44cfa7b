"""Ward's tree, exactly and in linear memory.

Two groups that are each other's cheapest partner will join whatever else happens, so all such pairs
join in one round. Only groups whose partner has joined another need to search again.
"""

import numpy as np

from clustering_core import progress
from clustering_core.arrays import Floats, Ints
from clustering_core.numerics.distances import (
    as_probes,
    as_targets,
    blocks,
    blur,
    by_differences,
    middle,
)

TASK = "Building the tree"


def ward_joins(leaves: Floats, weights: Floats) -> tuple[Ints, Floats]:
    """A leaf from each side of every join, shape (m - 1, 2), and the joins' heights."""
    total = len(leaves)
    centres, weights, names = leaves - middle(leaves), weights.astype(float), np.arange(total)
    partner, cost, stale = np.zeros(total, int), np.zeros(total), np.ones(total, bool)
    pairs, costs = [np.empty((0, 2), int)], [np.empty(0)]
    while (count := len(names)) > 1:
        searching = np.flatnonzero(stale)
        searching = searching[np.argsort(weights[searching], kind="stable")]
        partner[searching], cost[searching] = _cheapest(centres, weights, searching, total)
        places = np.arange(count)
        first = np.flatnonzero((partner[partner] == places) & (places < partner))
        second = partner[first]
        pairs.append(np.column_stack([names[first], names[second]]))
        costs.append(cost[first])

        weights[first] += weights[second]
        share = (weights[second] / weights[first])[:, None]
        centres[first] += share * (centres[second] - centres[first])
        # Ties can leave old choices pointing in a ring. Fresh ones always hold a pair.
        joined = np.full(count, not len(first))
        joined[first] = joined[second] = True
        kept = np.ones(count, bool)
        kept[second] = False
        stale, partner = joined[partner][kept], (np.cumsum(kept) - 1)[partner[kept]]
        centres, weights, names, cost = centres[kept], weights[kept], names[kept], cost[kept]
    return np.concatenate(pairs), np.sqrt(2 * np.concatenate(costs))


def _cheapest(centres: Floats, weights: Floats, groups: Ints, total: int) -> tuple[Ints, Floats]:
    """Each group's best partner and the inertia that joining it adds. `groups` go by weight.

    Single-precision products draw up a shortlist, wide enough to cover their error, and
    differences decide among it.
    """
    scaled = centres / (np.abs(centres).max() or 1)
    targets = as_targets(scaled).astype(np.float32).T
    probes = as_probes(scaled[groups]).astype(np.float32)
    lightness = 1 / weights
    rough_lightness = lightness.astype(np.float32)
    error = 6 * blur(centres.shape[1], np.float32)
    slack = (error * probes[:, -2] * weights[groups] + 1e-30).astype(np.float32)
    partner, cost = np.empty(len(groups), int), np.empty(len(groups))
    weighed_for, weighed = None, targets
    for part in blocks(len(groups), len(centres) + 1000, least=32):
        progress.report(TASK, 1 - len(centres) / total)
        asking = groups[part]
        own = rough_lightness[asking]
        if own[0] == own[-1]:  # as most are: the product can then take in the weights
            if weighed_for != own[0]:
                weighed_for, weighed = own[0], targets / (own[0] + rough_lightness)
            rough = probes[part] @ weighed
        else:
            rough = probes[part] @ targets
            rough /= own[:, None] + rough_lightness
        rough[np.arange(len(asking)), asking] = np.inf
        least = rough.min(axis=1)
        limit = least + error * np.abs(least) + slack[part]
        shortlist = np.flatnonzero((rough <= limit[:, None]).any(axis=0))

        exact = by_differences(centres[asking], centres[shortlist])
        exact /= lightness[asking, None] + lightness[shortlist]
        exact[asking[:, None] == shortlist] = np.inf
        cost[part] = exact.min(axis=1)
        # Both sides rank a tie alike, and no one group is everybody's choice.
        rank = np.where(exact == cost[part, None], asking[:, None] ^ shortlist, 2 * total)
        partner[part] = shortlist[rank.argmin(axis=1)]
    return partner, cost
