"""Every method, in the order they are offered. A new one is added to `AnyAlgorithm`."""

from collections.abc import Mapping
from typing import Annotated, Any, get_args

from pydantic import Field

from clustering_core.algorithms.agglomerative import Agglomerative
from clustering_core.algorithms.base import Algorithm
from clustering_core.algorithms.dbscan import Dbscan
from clustering_core.algorithms.divisive import Divisive
from clustering_core.algorithms.hdbscan import Hdbscan
from clustering_core.algorithms.kmeans import KMeans
from clustering_core.algorithms.kmedoids import KMedoids
from clustering_core.algorithms.latent_class import LatentClass
from clustering_core.algorithms.mean_shift import MeanShift
from clustering_core.algorithms.mixture import Mixture
from clustering_core.algorithms.spectral import Spectral
from clustering_core.problems import Problem
from clustering_core.wording import quote

AnyAlgorithm = Annotated[
    KMeans
    | MeanShift
    | Agglomerative
    | Hdbscan
    | Dbscan
    | Mixture
    | LatentClass
    | Spectral
    | KMedoids
    | Divisive,
    Field(discriminator="name"),
]

ALGORITHMS: Mapping[str, type[Algorithm]] = {
    kind.model_fields["name"].default: kind for kind in get_args(get_args(AnyAlgorithm)[0])
}


def algorithm_named(name: str, /, **settings: Any) -> Algorithm:
    if not isinstance(name, str) or name not in ALGORITHMS:
        raise Problem(
            "unknown_algorithm",
            f"There is no method called {quote(name)}. Choose from: {', '.join(ALGORITHMS)}.",
        )
    return ALGORITHMS[name].of(**settings)
