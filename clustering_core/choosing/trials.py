"""What is tried. Of trials that group the rows alike, the first is offered."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from clustering_core.algorithms import Algorithm, algorithm_named
from clustering_core.points import Points

USUAL_CLUSTERS = 16
NEIGHBOURS = (3, 6, 12)
SMALLEST_SHARES = (0.01, 0.025, 0.06, 0.15)
SMALLEST_CLUSTER = 5
# Few tables have so many groups, but these cuts also show where coarser clusters are weakest.
FINE_CUTS = (20, 24, 32, 40, 80)
ROWS_PER_FINE_CLUSTER = 6


@dataclass(frozen=True)
class Trial:
    quick: Algorithm  # for the surveyed rows
    full: Algorithm  # what means the same for all rows


def first_trials(surveyed: Points, rows: int) -> list[Trial]:
    """`surveyed` are some of a table's `rows`."""
    ks = range(2, min(USUAL_CLUSTERS, len(surveyed) // 2, surveyed.distinct) + 1) or [2]
    fine = [k for k in FINE_CUTS if k * ROWS_PER_FINE_CLUSTER < len(surveyed)]
    return [
        *compact_trials(ks),
        *_each_k(fine, "agglomerative", linkage="ward"),
        *_each_k(ks[:7], "mixture"),
        *_dense(surveyed, rows / len(surveyed)),
        *_each_k(ks, "agglomerative", linkage="average"),
        *_each_k(ks, "agglomerative", linkage="single"),
    ]


def compact_trials(ks: Sequence[int]) -> list[Trial]:
    return [*_each_k(ks, "kmeans"), *_each_k(ks, "agglomerative", linkage="ward")]


def _each_k(ks: Iterable[int], name: str, **settings: str) -> list[Trial]:
    algorithms = [algorithm_named(name, k=k, **settings) for k in ks]
    return [Trial(algorithm, algorithm) for algorithm in algorithms]


def _dense(surveyed: Points, scale: float) -> Iterator[Trial]:
    def trial(algorithm: Algorithm, **counts: int) -> Trial:
        grown = {name: round(rows * scale) for name, rows in counts.items()}
        return Trial(algorithm.changed(**counts), algorithm.changed(**grown))

    sizes = sorted({max(int(share * len(surveyed)), SMALLEST_CLUSTER) for share in SMALLEST_SHARES})
    for selection in ("eom", "leaf"):
        hdbscan = algorithm_named("hdbscan", selection=selection)
        for neighbours in NEIGHBOURS:
            for size in sizes:
                yield trial(hdbscan, min_cluster_size=size, min_samples=neighbours)
    dbscan = algorithm_named("dbscan", min_samples=SMALLEST_CLUSTER)
    for eps in dbscan.tuning_values(surveyed)[2:]:
        yield trial(dbscan.with_setting("eps", eps), min_samples=SMALLEST_CLUSTER)
