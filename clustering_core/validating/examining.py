"""Runs the checks on one clustering."""

from dataclasses import dataclass
from itertools import islice

import numpy as np

from clustering_core import progress
from clustering_core.algorithms import Algorithm, KMeans
from clustering_core.arrays import Floats, Ints
from clustering_core.numerics import group_rows
from clustering_core.preparing import Features
from clustering_core.run import Run
from clustering_core.validating.borders import Borders, borders, clearest, condensed
from clustering_core.validating.findings import DEEP, Findings, Standing
from clustering_core.validating.grain import smoothed
from clustering_core.validating.lookalikes import lookalikes
from clustering_core.validating.refitting import RESAMPLED, overlaps, refit, resamples, scaled
from clustering_core.validating.samples import HANDFUL, around, some_of, witnesses
from clustering_core.wording import count

TASK = "Checking whether the clusters are real"
LEAST_DIP = 0.15

RESAMPLES, LOOKALIKES = 12, 6
MANY_CLUSTERS = 15  # past this, each refit is slower and fewer are made, down to a sixth
SURVEYED_ROWS, REFITTED_ROWS, LOOKALIKE_ROWS, OPENED_ROWS = 3000, 1200, 600, 400
RARE = 2 * HANDFUL  # a cluster with fewer rows in the survey gets a close-up
MOST_CLOSE_UPS, MOST_OPENED = 12, 30


def examine(run: Run) -> Findings:
    features, algorithm, clustering = run.features, run.analysis.algorithm, run.clustering
    labels, k = clustering.labels, clustering.k
    rows = witnesses(features)
    # Pinned, since a tree's height means less on fewer rows.
    case = _Case(features, algorithm.pinned(clustering), labels, k, rows)
    groups = [rows[own] for own in group_rows(labels[rows], k + 1)]

    with progress.part(TASK, 0, 4):
        surveyed = some_of(rows, case.rows_for(SURVEYED_ROWS, 20), case.random(0))
        survey = case.view(surveyed)
        parted = _borders(case, survey, surveyed, groups)
    with progress.part(TASK, 1, 4):
        merged = _merged(case, survey, labels[surveyed], np.flatnonzero(parted.judged))
    with progress.part(TASK, 2, 4):
        by_chance = _by_chance(case, survey) if parted.judged.sum() > 1 else ()
    with progress.part(TASK, 3, 4):
        stabilities, refits = _stabilities(case, groups)

    bar = max((LEAST_DIP, *by_chance))
    group_of = parted.groups(bar)
    standings = tuple(
        Standing(
            cluster,
            int(clustering.sizes[cluster - 1]),
            stabilities[cluster - 1],
            float(parted.depths[cluster].min()) if judged and parted.judged.sum() > 1 else None,
            int(np.argmax(group_of == group_of[cluster])) if judged else None,
            cluster in merged,
        )
        for cluster, judged in enumerate(parted.judged[1:], 1)
    )
    return Findings(standings, len(labels), by_chance, bar, refits, _notes(case, survey))


@dataclass(frozen=True, eq=False)
class _Case:
    features: Features
    algorithm: Algorithm
    labels: Ints
    k: int
    rows: Ints  # those that count as evidence

    def random(self, purpose: int) -> np.random.Generator:
        return np.random.default_rng([self.algorithm.seed, purpose])

    def rows_for(self, usual: int, per_cluster: int) -> int:
        """More rows for many clusters, within limits."""
        return min(int(np.clip(per_cluster * self.k, usual, 3 * usual)), len(self.rows))

    def rounds(self, usual: int) -> int:
        return round(usual * float(np.clip(MANY_CLUSTERS / max(self.k, 1), 1 / 6, 1)))

    def view(self, rows: Ints) -> Floats:
        return condensed(smoothed(self.features, rows, self.random(1)))

    def refit(self, matrix: Floats) -> Ints | None:
        points = self.features.points
        algorithm = scaled(self.algorithm, len(matrix) / len(points), matrix)
        same_columns = matrix.shape[1] == points.matrix.shape[1]
        return refit(matrix, algorithm, points.shares if same_columns else None)


def _borders(case: _Case, survey: Floats, surveyed: Ints, groups: list[Ints]) -> Borders:
    """A cluster too rare for the survey is seen among the rows around it, all sampled alike."""
    labels = case.labels[surveyed]
    seen = np.bincount(labels, minlength=case.k + 1)
    rare = [
        cluster
        for cluster in range(1, case.k + 1)
        if seen[cluster] < min(RARE, len(groups[cluster])) and len(groups[cluster]) >= HANDFUL
    ][:MOST_CLOSE_UPS]
    with progress.part(TASK, 0, len(rare) + 1):
        parted = borders(survey, np.where(np.isin(labels, rare), 0, labels), case.k)
    judged, depths = parted.judged.copy(), parted.depths.copy()
    for number, cluster in enumerate(rare, 1):
        with progress.part(TASK, number, len(rare) + 1):
            own = groups[cluster]
            rows = around(case.features, case.rows, own, 4 * len(own) + 200)
            rows = some_of(rows, LOOKALIKE_ROWS, case.random(0))
            close = borders(case.view(rows), case.labels[rows], case.k)
        judged[cluster] = close.judged[cluster] and close.judged.sum() > 1
        depths[cluster] = depths[:, cluster] = np.minimum(depths[cluster], close.depths[cluster])
    # A cluster that touches only unjudged ones would otherwise seem to stand alone.
    for cluster in rare:
        judged[cluster] &= depths[cluster, ~judged].min() > LEAST_DIP
    depths[~judged] = depths[:, ~judged] = 1
    return Borders(judged, depths)


def _merged(case: _Case, survey: Floats, labels: Ints, clusters: Ints) -> set[int]:
    found = set()
    for number, cluster in enumerate(opened := clusters[:MOST_OPENED].tolist()):
        rows = some_of(np.flatnonzero(labels == cluster), OPENED_ROWS, case.random(4))
        with progress.part(TASK, number, len(opened)):
            if _holds_groups(survey[rows]):
                found.add(cluster)
    return found


def _holds_groups(rows: Floats) -> bool:
    """Whether a cluster has a deep dip inside. Halving alone would miss three groups in a line."""
    if len(rows) < 2 * RARE:
        return False
    own = condensed(rows)
    methods = [KMeans(k=pieces, starts=3) for pieces in (2, 3) if len(rows) >= pieces * RARE]
    cuts = (refit(own, method) for method in methods)
    return any(labels is not None and clearest(own, labels) > DEEP for labels in cuts)


def _by_chance(case: _Case, survey: Floats) -> tuple[float, ...]:
    """The clearest dip that the same method finds in each of some tables without groups."""
    rounds = case.rounds(LOOKALIKES)
    tables = lookalikes(survey, case.rows_for(LOOKALIKE_ROWS, 12), case.random(2))
    dips = []
    for number, table in enumerate(islice(tables, rounds)):
        with progress.part(TASK, 2 * number, 2 * rounds):
            labels = case.refit(table)
        with progress.part(TASK, 2 * number + 1, 2 * rounds):
            if labels is not None:
                dips.append(clearest(table, labels))
    return tuple(dips)


def _stabilities(case: _Case, groups: list[Ints]) -> tuple[list[float | None], int]:
    """Each cluster's mean overlap, and the number of refits that succeeded."""
    rounds = case.rounds(RESAMPLES)
    draws = resamples(groups, case.rows_for(REFITTED_ROWS, 8), case.random(3))
    found = []
    for number, rows in enumerate(islice(draws, rounds)):
        with progress.part(TASK, number, rounds):
            again = case.refit(case.features.points.matrix[rows]) if len(rows) > 1 else None
        if again is not None:
            found.append(overlaps(case.labels[rows], again, case.k))
    table = np.ma.masked_invalid(np.reshape(found, (len(found), case.k)))
    return table.mean(axis=0).round(2).tolist() if found else [None] * case.k, len(found)


def _notes(case: _Case, survey: Floats) -> tuple[str, ...]:
    notes = []
    total, columns = case.features.points.matrix.shape
    if copies := total - len(case.rows):
        notes.append(f"{count(copies, 'repeated row')} did not count as further evidence.")
    if (refitted := case.rows_for(REFITTED_ROWS, 8)) < RESAMPLED * len(case.rows):
        notes.append(
            f"Stability is estimated from samples of about {refitted:,} of the "
            f"{count(total, 'row')}, with more taken from small clusters."
        )
    if len(survey) < len(case.rows):
        notes.append(
            f"Gaps are measured on a sample of {count(len(survey), 'row')}, and on the rows "
            "around small clusters."
        )
    if survey.shape[1] < columns:
        notes.append(
            f"Gaps are measured on the {survey.shape[1]} widest principal components of the "
            f"{columns:,} prepared columns."
        )
    return tuple(notes)
