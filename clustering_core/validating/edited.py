"""How well clusters that were edited by hand come back.

A refit gets the same merges and splits. Merging can't earn stability: any large union of slices
overlaps itself, so a cluster scores no more than the parts that it was made of. Nothing repeats a
move, so moved rows count against their clusters.
"""

import numpy as np

from clustering_core.algorithms import Clustering, KMeans
from clustering_core.arrays import Floats, Ints
from clustering_core.edits import Edits, Split
from clustering_core.numerics import counterparts, overlap, taken
from clustering_core.points import Points
from clustering_core.validating.stability import jaccard_indices, refit

EDITED_NOTE = (
    "The clusters were edited by hand. Their stability is the better of two tries: asking the "
    "method for as many, and making the same merges and splits on each refit. Moved rows count "
    "against it. The test of gaps doesn’t allow for borders that were chosen by eye."
)


def edited_overlaps(
    clustering: Clustering, edits: Edits, rows: Ints, some: Points, again: Ints
) -> Floats:
    """As `jaccard_indices`. `again` is the method's refit of these matrix rows, `some`."""
    stages = [clustering]
    while before := stages[0].before:
        stages.insert(0, before)
    own = stages[0].labels[rows]
    scores = np.r_[0, jaccard_indices(own, again, stages[0].k)][own]  # of each row's part
    again = counterparts(again, own).clip(0)[again]
    for step, before, after in zip(edits.steps, stages, stages[1:], strict=False):
        old, own = before.labels[rows], after.labels[rows]
        inside = again == step.cluster if isinstance(step, Split) else None
        again = _heirs(before, after)[again]
        if isinstance(step, Split) and inside is not None:
            if inside.sum() > step.k:
                placed = clustering.rule.placed(some.matrix[inside])
                cut_up = Points("refit", placed, weights=taken(some.weights, inside))
                parts = refit(cut_up, KMeans(k=step.k))
                if parts is not None:
                    known = np.where(old[inside] == step.cluster, own[inside], 0)
                    again[inside] = counterparts(parts, known).clip(0)[parts]
            cut = old == step.cluster
            scores[cut] = jaccard_indices(own, again, after.k)[own[cut] - 1]
    sizes = np.bincount(own, minlength=clustering.k + 1)[1:]
    of_parts = np.bincount(own, scores, clustering.k + 1)[1:] / sizes.clip(1)
    return np.asarray(np.minimum(of_parts, jaccard_indices(own, again, clustering.k)))


def _heirs(before: Clustering, after: Clustering) -> Ints:
    """For each label, the one that most of its rows have after the edit. Noise stays noise."""
    return np.append(0, np.ravel(overlap(before.labels, after.labels).argmax(axis=1))[1:])
