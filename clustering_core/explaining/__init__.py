"""Who the clusters are: plain values for the screen and for every export."""

from clustering_core.explaining.given import LONGEST_NAME, Given, cluster_names, with_name
from clustering_core.explaining.naming import NOISE, proposed_names
from clustering_core.explaining.traits import Trait, traits

__all__ = [
    "LONGEST_NAME",
    "NOISE",
    "Given",
    "Trait",
    "cluster_names",
    "proposed_names",
    "traits",
    "with_name",
]
