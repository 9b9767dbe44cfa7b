"""The suggestions as runs, each with a line on why."""

from dataclasses import dataclass, replace

import numpy as np

from clustering_core import validating
from clustering_core.algorithms import Algorithm, algorithm_named, fit
from clustering_core.analysis import Analysis
from clustering_core.arrays import Ints
from clustering_core.cache import cached
from clustering_core.choosing.searching import Entry, search
from clustering_core.choosing.survey import SURVEYED_ROWS, Survey
from clustering_core.numerics import overlap
from clustering_core.preparing import Features
from clustering_core.problems import Notice
from clustering_core.run import Run

NESTED = 0.9  # the share of rows that must fit for one result to be a finer form of another
MUCH_NOISE = 0.1

NO_CLEAR_GROUPS = Notice(
    "no_clear_groups",
    "No clear groups were found. The suggestions are convenient slices rather than natural "
    "groups; other columns may show more.",
    "warning",
)


@dataclass(frozen=True, eq=False)
class Suggestion:
    run: Run
    why: str


@dataclass(frozen=True, eq=False)
class Advice:
    suggestions: tuple[Suggestion, ...]  # best first
    notices: tuple[Notice, ...]

    @property
    def runs(self) -> list[Run]:
        """Each carrying the notices, for a script that sees nothing else."""
        return [
            replace(run, clustering=replace(found, notices=self.notices + found.notices))
            for run, found in ((each.run, each.run.clustering) for each in self.suggestions)
        ]


def suggest(features: Features) -> Advice:
    """Only the clustered columns are looked at, and only as they are prepared now."""
    chosen, notices = _choose(features)
    suggestions = tuple(Suggestion(_run(features, algorithm), why) for algorithm, why in chosen)
    if not any(validating.verdict(each.run).grade in ("strong", "fair") for each in suggestions):
        notices = (NO_CLEAR_GROUPS, *notices)
    return Advice(suggestions, notices)


def _run(features: Features, algorithm: Algorithm) -> Run:
    table, preparation = features.table, features.preparation
    analysis = Analysis.of(reading=table.reading, preparation=preparation, algorithm=algorithm)
    return Run(analysis, table, features, fit(features.points, algorithm))


@cached
def _choose(features: Features) -> tuple[list[tuple[Algorithm, str]], tuple[Notice, ...]]:
    survey, rows = Survey.of(features), len(features.points)
    entries, tried = search(features.points, survey)
    if not entries:
        return [(algorithm_named("kmeans", k=1), "No method found two groups of any size.")], ()
    chosen = [
        (entry.algorithm, f"{_lead(entry, entries[0], tried)}: {_neighbours(survey, entry)}.")
        for entry in entries
    ]
    if len(survey.rows) < SURVEYED_ROWS or rows == SURVEYED_ROWS:
        return chosen, ()
    message = (
        f"Methods were compared on {len(survey.rows):,} of the {rows:,} rows, so a very small "
        "group may be missed. Each suggestion covers every row."
    )
    return chosen, (Notice("suggested_from_sample", message),)


def _lead(entry: Entry, best: Entry, tried: int) -> str:
    own, first = entry.grouping, best.grouping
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


def _neighbours(survey: Survey, entry: Entry) -> str:
    start, end = survey.links
    kept = np.mean(entry.grouping.owners[start] == entry.grouping.owners[end])
    if kept == 1:
        return "no row has a close neighbour in another cluster"
    return f"on average, {min(kept, 0.99):.0%} of a row’s close neighbours share its cluster"
