"""Many trials race on a sample. The leaders are fitted to every row, and judged on that result."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from clustering_core import progress
from clustering_core.algorithms import Algorithm, fit
from clustering_core.arrays import Ints
from clustering_core.cache import Cache, keeping
from clustering_core.choosing.merit import Judge
from clustering_core.choosing.survey import Grouping, Survey
from clustering_core.choosing.trials import USUAL_CLUSTERS, Trial, compact_trials, first_trials
from clustering_core.numerics import adjusted_rand
from clustering_core.points import Points
from clustering_core.problems import Problem

TASK = "Trying methods and settings"
OFFERED = 3
ALIKE = 0.8  # results with this adjusted Rand index or more are not both offered
MOST_FULL_FITS = 8
MOST_CLUSTERS = 50


@dataclass(frozen=True, eq=False)
class Entry:
    algorithm: Algorithm  # for every row
    grouping: Grouping
    merit: float
    final: bool = False  # the grouping comes from a fit to every row


def search(points: Points, survey: Survey) -> tuple[list[Entry], int]:
    """The best results that differ, best first, and the number of trials."""
    heat = _Heat(survey)
    with keeping(Cache()):  # what is learnt on the sample must not crowd out the analyst's results
        with progress.listening(None):
            trials = first_trials(survey.points, len(points))
        with progress.part(TASK, 0, 2):
            heat.run(trials)
        if not heat.found:
            return [], len(heat.tried)
        judge, entries = heat.ranked()
        # Where the leader has many clusters, the counts around its own have not been tried.
        while more := [t for t in compact_trials(_beyond(entries[0])) if t not in heat.tried]:
            with progress.part("Trying more clusters", 0, 1):
                heat.run(more)
            judge, entries = heat.ranked()
    with progress.part(TASK, 1, 2):
        return _final(points, judge, entries), len(heat.tried)


class _Heat:
    def __init__(self, survey: Survey) -> None:
        self.survey = survey
        self.tried: set[Trial] = set()
        self.found: dict[bytes, tuple[Trial, Grouping]] = {}

    def run(self, trials: Sequence[Trial]) -> None:
        self.tried.update(trials)
        for index, trial in enumerate(trials):
            progress.report(TASK, index / len(trials))
            with progress.listening(None):
                labels = _labels(self.survey.points, trial.quick, quick=True)
            split = np.r_[pd.factorize(labels)[0], labels.argmin(), labels.min()].tobytes()
            if split not in self.found and (grouping := self.survey.grouping(labels)):
                self.found[split] = trial, grouping

    def ranked(self) -> tuple[Judge, list[Entry]]:
        judge = Judge(self.survey, [grouping for _, grouping in self.found.values()])
        entries = [
            Entry(trial.full, grouping, judge.merit(grouping))
            for trial, grouping in self.found.values()
        ]
        return judge, _best_first(entries)


def _beyond(leader: Entry) -> range:
    k = leader.grouping.k
    if k < 0.75 * USUAL_CLUSTERS:
        return range(0)
    return range(round(0.8 * k), min(round(1.4 * k), MOST_CLUSTERS) + 1)


def _final(points: Points, judge: Judge, entries: list[Entry]) -> list[Entry]:
    chosen: list[Entry] = []
    fits = 0
    while entries and len(chosen) < OFFERED:
        leader, *entries = entries
        if any(_repeats(leader.grouping, entry.grouping) for entry in chosen):
            continue
        if leader.final:
            chosen.append(leader)
        elif fits < MOST_FULL_FITS or not any(entry.final for entry in entries):
            with progress.part(TASK, min(fits, MOST_FULL_FITS - 1), MOST_FULL_FITS):
                labels = _labels(points, leader.algorithm)[judge.survey.rows]
            fits += 1
            if grouping := judge.survey.grouping(labels):
                again = Entry(leader.algorithm, grouping, judge.merit(grouping), final=True)
                entries = _best_first([again, *entries])
    return chosen


def _repeats(new: Grouping, old: Grouping) -> bool:
    """The same clusters with more of their rows called noise are nothing new either."""
    trimmed = new.placed.sum() <= old.placed.sum()
    return adjusted_rand(new.labels, old.labels) >= ALIKE or (
        trimmed and adjusted_rand(new.owners, old.owners) >= ALIKE
    )


def _best_first(entries: Sequence[Entry]) -> list[Entry]:
    return sorted(entries, key=lambda entry: -round(entry.merit, 6))


def _labels(points: Points, algorithm: Algorithm, quick: bool = False) -> Ints:
    """A method that can't cluster these rows leaves them all as noise."""
    try:
        algorithm = algorithm.specified(points)
        return algorithm.quick_labels(points) if quick else fit(points, algorithm).labels
    except Problem:
        return np.zeros(len(points), np.int32)
