"""Applying a rule, and measuring how far each row is from the clusters in the rule's own terms."""

from dataclasses import dataclass, replace

import numpy as np

from clustering_core.algorithms import Rule
from clustering_core.algorithms.rules import Likeliest, Reaching, Stretched
from clustering_core.arrays import Flags, Floats, Ints
from clustering_core.numerics.distances import embed, squares_to_own
from clustering_core.numerics.searching import nearest_anchor


@dataclass(frozen=True, eq=False)
class Followed:
    """For each row. Where there is no cluster at all, `closest` and `gaps` are 0."""

    labels: Ints
    closest: Ints  # its own cluster or, for noise, the nearest one
    gaps: Floats  # to the anchor of that cluster


def follow(rule: Rule, matrix: Floats) -> Followed:
    """The labels of `rule.assign`. One search for each row's anchor gives its gap as well."""
    if not len(matrix) or not rule.clusters.any():
        nowhere = np.zeros(len(matrix), np.int32)
        return Followed(nowhere, nowhere, np.zeros(len(matrix)))
    rows = placed(rule, matrix)
    if isinstance(rule, Likeliest):
        anchors = rule.model.likeliest(rows)[0]
    else:
        anchors = nearest_anchor(rows, rule.anchors, rule.metric)
    labels, gaps = rule.clusters[anchors], gaps_to(rule, rows, anchors)
    if len(strays := np.flatnonzero(labels == 0)):  # their anchor is itself noise
        clustered, some = np.flatnonzero(rule.clusters), rows[strays]
        anchors[strays] = clustered[nearest_anchor(some, rule.anchors[clustered], rule.metric)]
        gaps[strays] = gaps_to(rule, some, anchors[strays])
    reach = rule.reaches[anchors] if isinstance(rule, Reaching) else rule.reach
    if reach is not None:
        labels[gaps > reach] = 0
    return Followed(labels, rule.clusters[anchors], gaps)


def placed(rule: Rule, matrix: Floats) -> Floats:
    """Prepared rows, in the space of the rule's anchors."""
    return embed(matrix * rule.stretch if isinstance(rule, Stretched) else matrix, rule.metric)


def gaps_to(rule: Rule, rows: Floats, anchors: Ints) -> Floats:
    """From each placed row to the anchor given for it."""
    if rule.metric == "manhattan":
        gaps = rule.anchors.take(anchors, axis=0)
        gaps -= rows
        return np.asarray(np.einsum("ij->i", np.abs(gaps, out=gaps)))
    return np.sqrt(squares_to_own(rows, rule.anchors, anchors))


def with_only(rule: Rule, kept: Flags) -> Rule:
    """The rule without its other anchors."""
    if isinstance(rule, Reaching):
        rule = replace(rule, reaches=rule.reaches[kept])
    return replace(rule, anchors=rule.anchors[kept], clusters=rule.clusters[kept])
