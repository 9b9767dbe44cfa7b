"""Clustering methods, one to a file. Their mathematics is in `numerics`."""

from clustering_core.algorithms.base import Algorithm, fit
from clustering_core.algorithms.catalogue import ALGORITHMS, AnyAlgorithm, algorithm_named
from clustering_core.algorithms.clustering import Clustering
from clustering_core.algorithms.kmeans import KMeans
from clustering_core.algorithms.rules import Followed, Likeliest, Reaching, Rule, Stretched
from clustering_core.algorithms.tree import Tree

__all__ = [
    "ALGORITHMS",
    "Algorithm",
    "AnyAlgorithm",
    "Clustering",
    "Followed",
    "KMeans",
    "Likeliest",
    "Reaching",
    "Rule",
    "Stretched",
    "Tree",
    "algorithm_named",
    "fit",
]
