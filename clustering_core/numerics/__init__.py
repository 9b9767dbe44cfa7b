"""The mathematics, as plain functions over arrays. Nothing here knows of settings or messages."""

from clustering_core.numerics.agreement import adjusted_rand
from clustering_core.numerics.distances import (
    Ruler,
    blocks,
    by_differences,
    middle,
    nearest,
    squares_to_own,
)
from clustering_core.numerics.gaussians import Gaussians
from clustering_core.numerics.groups import first_rows, group_means
from clustering_core.numerics.matching import counterparts, overlap
from clustering_core.numerics.searching import nearest_anchor
from clustering_core.numerics.silhouette import silhouettes
from clustering_core.numerics.summaries import even_sample

__all__ = [
    "Gaussians",
    "Ruler",
    "adjusted_rand",
    "blocks",
    "by_differences",
    "counterparts",
    "even_sample",
    "first_rows",
    "group_means",
    "middle",
    "nearest",
    "nearest_anchor",
    "overlap",
    "silhouettes",
    "squares_to_own",
]
