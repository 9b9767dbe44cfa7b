"""Clustering methods, one to a file."""

from clustering_core.algorithms.base import Algorithm, fit
from clustering_core.algorithms.catalogue import ALGORITHMS, AnyAlgorithm, algorithm_named
from clustering_core.algorithms.clustering import (
    Clustering,
    Division,
    GowerRule,
    Prediction,
    Rule,
    Tree,
    numbers_with_noise,
)
from clustering_core.algorithms.density import DensityRule
from clustering_core.algorithms.kmeans import KMeans
from clustering_core.algorithms.latent_class import Classes
from clustering_core.algorithms.mixture import Gaussians, MixtureRule
