"""Suggest: tries methods and settings, and offers the best few that differ."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from clustering_core import progress
from clustering_core.algorithms import Algorithm, Clustering, KMeans, algorithm_named, fit
from clustering_core.analysis import Analysis
from clustering_core.arrays import Ints
from clustering_core.cache import Cache, cached, keeping
from clustering_core.choosing.ranking import (
    COMPONENTS,
    FEW_COLUMNS,
    SAMPLED_ROWS,
    Criterion,
    Partition,
    Subsample,
)
from clustering_core.choosing.sweeps import sweep
from clustering_core.numerics import adjusted_rand, overlap
from clustering_core.points import Points
from clustering_core.preparing import Features
from clustering_core.problems import Notice, Problem
from clustering_core.run import Run
from clustering_core.shaping import shaping_of
from clustering_core.validating import verdict

NESTED = 0.9  # the share of rows that must fit for one result to be a finer form of another
MUCH_NOISE = 0.1

ONLY_SEGMENTS = Notice(
    "no_clear_groups",
    "No natural groups were found, which is usual. Suggestions marked reproducible are sound to "
    "use as segments.",
)
ONLY_CUTS = Notice(
    "no_clear_groups",
    "No natural groups were found, nor segments that come back when the rows are resampled. "
    "Other columns may show more.",
    "warning",
)

TASK = "Trying methods and settings"
OFFERED = 3
ALIKE = 0.7  # results with this adjusted Rand index or more are not both offered
NEAR_COUNT = 1.3  # nor are one method's results whose counts of clusters are within this ratio
# Spectral cuts are made on much the graph that judges them, and their models have to hold rows.
SPECTRAL_HANDICAP = 0.1
MOST_FULL_FITS = 8
MOST_CLUSTERS = 50

FAMILIES = ("compact", "mixtures", "others")  # of methods, which can be tried side by side
USUAL_CLUSTERS = 16
NEIGHBOURS = (3, 6, 12)
SMALLEST_SHARES = (0.01, 0.025, 0.06, 0.15)
SMALLEST_CLUSTER = 5
# Few tables have so many groups, but these cuts also show where coarser clusters are weakest.
FINE_CUTS = (20, 24, 32, 40, 80)
ROWS_PER_FINE_CLUSTER = 6


@dataclass(frozen=True, eq=False)
class Suggestion:
    run: Run
    why: str


@dataclass(frozen=True, eq=False)
class Advice:
    suggestions: tuple[Suggestion, ...]  # best first
    on_search: tuple[Notice, ...]

    def notices(self) -> tuple[Notice, ...]:
        """These take the verdicts, which can take as long as the search."""
        kinds = set()
        for each in self.suggestions:
            kinds.add(verdict(each.run).kind)
            if "natural" in kinds:
                return self.on_search
        return ONLY_SEGMENTS if "reproducible" in kinds else ONLY_CUTS, *self.on_search

    @property
    def runs(self) -> list[Run]:
        """Each carrying the notices, for a script that sees nothing else."""
        notices = self.notices()
        return [
            replace(run, clustering=replace(found, notices=notices + found.notices))
            for run, found in ((each.run, each.run.clustering) for each in self.suggestions)
        ]


@dataclass(frozen=True)
class _Candidate:
    """Of candidates that group the rows alike, the first is offered."""

    quick: Algorithm  # for the sampled rows
    full: Algorithm  # what means the same for all rows


@dataclass(frozen=True, eq=False)
class _Ranked:
    algorithm: Algorithm  # for every row
    partition: Partition
    merit: float
    is_final: bool = False  # fitted to the whole table, not just to the sample
    clustering: Clustering | None = None  # of every row, if that was needed to rank it


Trials = list[tuple[_Candidate, Ints | None]]  # the sample's labels, where the method gave any
Searches = Sequence[Callable[[], Trials]]


def suggest(features: Features, start: Callable[[Searches], Searches] = list) -> Advice:
    """Only the clustered columns are looked at, and only as they are prepared now.

    `start` may set the searches going side by side, and give functions that wait for them.
    """
    with keeping():
        for index, search in enumerate(start(_searches(features))):
            with progress.part(TASK, index, len(FAMILIES) + 1):
                search()
        with progress.part(TASK, len(FAMILIES), len(FAMILIES) + 1):
            chosen, notices = _choose(features)
    offered = (Suggestion(_run(features, method, found), why) for method, found, why in chosen)
    return Advice(tuple(offered), notices)


def best_setting(features: Features, algorithm: Algorithm) -> Run | None:
    """The best in this method's own sweep, by the same ranking: quick, once that is made."""
    best = _best_swept(features, algorithm.with_setting(algorithm.tuned, None))
    return _run(features, best, fit(features.points, best)) if best else None


def _run(features: Features, algorithm: Algorithm, found: Clustering) -> Run:
    table = features.table
    steps = {"reading": table.reading, "shaping": shaping_of(table), "algorithm": algorithm}
    return Run(Analysis.of(**steps, preparation=features.preparation), table, features, found)


@cached
def _sample(features: Features) -> Subsample:
    return Subsample.of(features)


@cached
def _best_swept(features: Features, algorithm: Algorithm) -> Algorithm | None:
    fits = _SampleFits(_sample(features))
    for value, labels in sweep(features.points, algorithm).labelings.items():
        tried = algorithm.with_setting(algorithm.tuned, value)
        fits.add([(_Candidate(tried, tried), labels[fits.sample.rows])])
    return fits.ranked()[1][0].algorithm if fits.found else None


def _searches(features: Features) -> Searches:
    sampled = _sample(features).points
    return [partial(_trials, sampled, features.points.total, family) for family in FAMILIES]


@cached
def _trials(sampled: Points, rows: float, family: str) -> Trials:
    with keeping(Cache()):  # what is learnt on the sample must not crowd out the analyst's results
        with progress.listening(None):
            candidates = _first_candidates(sampled, rows, family)
        return _tried(sampled, candidates)


def _tried(sampled: Points, candidates: Sequence[_Candidate]) -> Trials:
    trials: Trials = []
    for index, candidate in enumerate(candidates):
        progress.report(TASK, index / len(candidates))
        labels = None
        with progress.listening(None), suppress(Problem):  # it can't cluster these rows
            labels = candidate.quick.specified(sampled).quick_labels(sampled)
        trials.append((candidate, labels))
    return trials


@cached
def _choose(
    features: Features,
) -> tuple[list[tuple[Algorithm, Clustering, str]], tuple[Notice, ...]]:
    sample, rows = _sample(features), len(features.points)
    entries, tried = _search(features, sample)
    if not entries:
        one = KMeans(k=1)
        return [(one, fit(features.points, one), "No method found two groups of any size.")], ()
    chosen = []
    for entry in entries:
        why = f"{_lead(entry, entries[0], tried)}: {_neighbours(sample, entry)}."
        found = entry.clustering or fit(features.points, entry.algorithm)
        chosen.append((entry.algorithm, found, why))
    if len(sample.rows) < SAMPLED_ROWS or rows == SAMPLED_ROWS:
        return chosen, ()
    notice = Notice(
        "suggested_from_sample",
        "Methods were compared on {some:,} of the {rows:,} rows, so a very small group may be "
        "missed. Each suggestion covers every row.",
        some=len(sample.rows),
        rows=rows,
    )
    return chosen, (notice,)


def _lead(entry: _Ranked, best: _Ranked, tried: int) -> str:
    own, first = entry.partition, best.partition
    if entry is best:
        return f"The best of {tried} tried"
    if np.mean(own.labels == 0) > np.mean(first.labels == 0) + MUCH_NOISE:
        return "Keeps only the dense cores"
    if own.k > first.k and _lies_within(own.owners, first.owners):
        return "Splits the first suggestion further"
    if own.k < first.k and _lies_within(first.owners, own.owners):
        return "Joins clusters of the first suggestion"
    return "Draws the borders elsewhere"


def _lies_within(finer: Ints, coarser: Ints) -> bool:
    return bool(overlap(finer, coarser).max(axis=1).sum() >= NESTED * len(finer))


def _neighbours(sample: Subsample, entry: _Ranked) -> str:
    start, end = sample.links
    kept = np.mean(entry.partition.owners[start] == entry.partition.owners[end])
    if kept == 1:
        return "no row has a close neighbour in another cluster"
    return f"on average, {min(kept, 0.99):.0%} of a row’s close neighbours share its cluster"


def _search(features: Features, sample: Subsample) -> tuple[list[_Ranked], int]:
    """The best results that differ, best first, and the number tried.

    Many candidates are fitted to a sample. The leaders are fitted to every row, and ranked on that.
    """
    fits = _SampleFits(sample)
    for search in _searches(features):
        fits.add(search())
    if not fits.found:
        return [], len(fits.tried)
    criterion, entries = fits.ranked()
    # Where the leader has many clusters, the counts around its own have not been tried.
    with keeping(Cache()):
        while more := [t for t in _compact_candidates(_beyond(entries[0])) if t not in fits.tried]:
            with progress.part("Trying more clusters", 0, 1):
                fits.add(_tried(sample.points, more))
            criterion, entries = fits.ranked()
    return _final(features.points, criterion, entries), len(fits.tried)


class _SampleFits:
    def __init__(self, sample: Subsample) -> None:
        self.sample = sample
        self.tried: set[_Candidate] = set()
        self.found: dict[bytes, tuple[_Candidate, Partition]] = {}

    @progress.listening(None)
    def add(self, trials: Trials) -> None:
        for candidate, labels in trials:
            self.tried.add(candidate)
            if labels is not None:
                split = np.r_[pd.factorize(labels)[0], labels.argmin(), labels.min()].tobytes()
                if split not in self.found and (partition := self.sample.partition(labels)):
                    self.found[split] = candidate, partition

    def ranked(self) -> tuple[Criterion, list[_Ranked]]:
        criterion = Criterion(self.sample, [partition for _, partition in self.found.values()])
        entries = [
            _Ranked(candidate.full, partition, criterion.merit(partition))
            for candidate, partition in self.found.values()
        ]
        return criterion, _best_first(entries)


def _beyond(leader: _Ranked) -> range:
    k = leader.partition.k
    if k < 0.75 * USUAL_CLUSTERS:
        return range(0)
    return range(round(0.8 * k), min(round(1.4 * k), MOST_CLUSTERS) + 1)


def _final(points: Points, criterion: Criterion, entries: list[_Ranked]) -> list[_Ranked]:
    chosen: list[_Ranked] = []
    fitted = 0
    while entries and len(chosen) < OFFERED:
        leader, *entries = entries
        if any(_repeats(leader, entry) for entry in chosen):
            continue
        if leader.is_final:
            chosen.append(leader)
        elif fitted < MOST_FULL_FITS or not any(entry.is_final for entry in entries):
            algorithm, done = leader.algorithm.specified(points), min(fitted, MOST_FULL_FITS - 1)
            fitted += 1
            with progress.part(TASK, done, MOST_FULL_FITS), suppress(Problem):
                rows, found = criterion.sample.rows, None
                if (labels := algorithm.labels_at(points, rows)) is None:
                    labels = (found := fit(points, algorithm)).labels[rows]
                if partition := criterion.sample.partition(labels):
                    again = _Ranked(algorithm, partition, criterion.merit(partition), True, found)
                    entries = _best_first([again, *entries])
    return chosen


def _repeats(entry: _Ranked, better: _Ranked) -> bool:
    """The same clusters with more of their rows called noise are nothing new either."""
    new, old = entry.partition, better.partition
    fewer, more = sorted((new.k, old.k))
    if entry.algorithm.name == better.algorithm.name and fewer < more < NEAR_COUNT * fewer:
        return True
    trimmed = new.placed.sum() <= old.placed.sum()
    return adjusted_rand(new.labels, old.labels) >= ALIKE or (
        trimmed and adjusted_rand(new.owners, old.owners) >= ALIKE
    )


def _best_first(entries: Sequence[_Ranked]) -> list[_Ranked]:
    def standing(entry: _Ranked) -> float:
        return round(entry.merit - SPECTRAL_HANDICAP * (entry.algorithm.name == "spectral"), 6)

    return sorted(entries, key=standing, reverse=True)


def _first_candidates(sampled: Points, rows: float, family: str) -> list[_Candidate]:
    """`sampled` are some of a table's `rows`."""
    ks = range(2, min(USUAL_CLUSTERS, len(sampled) // 2, sampled.distinct) + 1) or [2]
    fine = [k for k in FINE_CUTS if k * ROWS_PER_FINE_CLUSTER < len(sampled)]
    columns = sampled.matrix.shape[1]
    components = COMPONENTS if columns > COMPONENTS else None
    wide = ks if columns > FEW_COLUMNS else ()  # with fewer, the other methods find as much
    if family == "compact":
        return [*_compact_candidates(ks), *_each_k(fine, "agglomerative", linkage="ward")]
    if family == "mixtures":
        tied = _each_k(wide[:9], "mixture", covariance="tied", components=components)
        return [*_each_k(ks[:7], "mixture"), *tied]
    return [
        *_dense(sampled, rows / len(sampled)),
        *_each_k(ks, "agglomerative", linkage="average"),
        *_each_k(ks, "agglomerative", linkage="single"),
        *_each_k(wide, "spectral"),
    ]


def _compact_candidates(ks: Sequence[int]) -> list[_Candidate]:
    return [*_each_k(ks, "kmeans"), *_each_k(ks, "agglomerative", linkage="ward")]


def _each_k(ks: Iterable[int], name: str, **settings: object) -> list[_Candidate]:
    algorithms = [algorithm_named(name, k=k, **settings) for k in ks]
    return [_Candidate(algorithm, algorithm) for algorithm in algorithms]


def _dense(sampled: Points, scale: float) -> Iterator[_Candidate]:
    def candidate(algorithm: Algorithm, **counts: int) -> _Candidate:
        grown = {name: round(rows * scale) for name, rows in counts.items()}
        return _Candidate(algorithm.changed(**counts), algorithm.changed(**grown))

    sizes = sorted({max(int(share * len(sampled)), SMALLEST_CLUSTER) for share in SMALLEST_SHARES})
    for selection in ("eom", "leaf"):
        hdbscan = algorithm_named("hdbscan", selection=selection)
        for neighbours in NEIGHBOURS:
            for size in sizes:
                yield candidate(hdbscan, min_cluster_size=size, min_samples=neighbours)
    dbscan = algorithm_named("dbscan", min_samples=SMALLEST_CLUSTER)
    for eps in dbscan.tuning_values(sampled)[2:]:
        yield candidate(dbscan.with_setting("eps", eps), min_samples=SMALLEST_CLUSTER)
