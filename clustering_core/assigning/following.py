"""Applying a rule, and measuring how far each row is from the clusters in the rule's own terms."""

from dataclasses import dataclass, replace

import numpy as np

from clustering_core.algorithms import Rule
from clustering_core.algorithms.rules import Reaching, Stretched
from clustering_core.arrays import Flags, Floats, Ints
from clustering_core.numerics.distances import embed, nearest, squares_to_own


@dataclass(frozen=True, eq=False)
class Followed:
    """For each row. Where there is no cluster at all, `closest` and `gaps` are 0."""

    labels: Ints
    closest: Ints  # its own cluster or, for noise, the nearest one
    gaps: Floats  # to the anchor of that cluster


def follow(rule: Rule, matrix: Floats) -> Followed:
    # With a number of its own for each anchor, one pass finds the anchor and so the label.
    numbered = replace(rule, clusters=np.arange(1, len(rule.anchors) + 1))
    anchors = numbered.assign(matrix) - 1 if len(matrix) else np.empty(0, int)
    labels = np.append(rule.clusters, 0)[anchors]
    clustered = np.flatnonzero(rule.clusters)
    if not len(clustered) or not len(matrix):
        return Followed(labels, labels, np.zeros(len(matrix)))
    rows = placed(rule, matrix)
    if len(noise := np.flatnonzero(labels == 0)):
        anchors[noise] = clustered[nearest(rows[noise], rule.anchors[clustered], rule.metric)]
    return Followed(labels, rule.clusters[anchors], gaps_to(rule, rows, anchors))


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
