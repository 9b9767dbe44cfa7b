"""The heat map under a dendrogram's leaves."""

import numpy as np

from clustering_core.algorithms import Tree
from clustering_core.arrays import Floats
from clustering_core.figures.means import cluster_means
from clustering_core.preparing import Features

MOST_FEATURES = 60


def leaf_profiles(features: Features, tree: Tree) -> dict[str, Floats]:
    """For each prepared feature, how many standard deviations each leaf is from the average.

    Of a very wide table, the features that vary most, in their own order.
    """
    matrix = features.points.matrix
    spreads = matrix.std(axis=0)
    shown = np.sort(np.argsort(-spreads.round(9), kind="stable")[:MOST_FEATURES])
    return {
        features.names[j]: cluster_means(matrix[:, j] - matrix[:, j].mean(), tree.leaf_of_row + 1)
        / (spreads[j] or 1)
        for j in shown
    }
