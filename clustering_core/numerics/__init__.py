"""The mathematics that several steps share, over arrays. It knows no settings or messages."""

from clustering_core.numerics import globe, lloyd
from clustering_core.numerics.distances import (
    EVERY,
    MARGIN,
    Distances,
    Metric,
    as_probes,
    as_targets,
    blocks,
    by_differences,
    distances_to_own,
    embed,
    even_sample,
    gower,
    middle,
    principal_axes,
    product_error,
    squared_lengths,
    squares_to_own,
    steady,
)
from clustering_core.numerics.labels import (
    adjusted_rand,
    best_matches,
    counterparts,
    first_rows,
    group_means,
    group_quantiles,
    group_rows,
    group_sums,
    numbers_by_size,
    overlap,
    pairs_within,
    shared_rows,
)
from clustering_core.numerics.nearest_centre import nearest, roughly_nearest, without_noise
from clustering_core.numerics.neighbours import (
    Neighbourhoods,
    SpanningTree,
    capped_weights,
    nearest_neighbours,
    neighbourhoods,
    spanning_tree,
    steady_lengths,
)
from clustering_core.numerics.rotation import rotation
from clustering_core.numerics.samples import WeightedSample, effective_sample, weighted_sample
from clustering_core.numerics.silhouette import (
    sampled_silhouettes,
    silhouettes,
    silhouettes_from_sums,
)
from clustering_core.numerics.weights import (
    as_counts,
    fair_sample,
    repeated,
    taken,
    weighed,
    with_copies,
)
