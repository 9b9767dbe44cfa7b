"""The verdict: separation, the null reference and stability, checked on one clustering."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import islice, repeat
from typing import Self, TypeVar

import numpy as np

from clustering_core import progress
from clustering_core.algorithms import Algorithm, Clustering, KMeans
from clustering_core.arrays import Floats, Ints, subset
from clustering_core.cache import remembered
from clustering_core.edits import Edits
from clustering_core.numerics import globe, group_rows, rotation
from clustering_core.points import Points
from clustering_core.preparing import Features
from clustering_core.run import Run
from clustering_core.validating.edited import EDITED_NOTE, edited_overlaps
from clustering_core.validating.grading import (
    DEEP,
    DOUBTFUL,
    MOST,
    Standing,
    Verdict,
)
from clustering_core.validating.null_reference import reference_tables
from clustering_core.validating.samples import (
    HANDFUL,
    around,
    codes,
    evidence,
    independent_rows,
    jittered_view,
    reduced,
    some_of,
    view_without_codes,
)
from clustering_core.validating.separation import (
    Borders,
    border_depths,
    borders,
    deepest_dip,
    linked,
)
from clustering_core.validating.stability import (
    RESAMPLED,
    jaccard_indices,
    refit,
    resamples,
    scaled,
    stability_needed,
)
from clustering_core.wording import count

TASK = "Checking whether the clusters are real"
LEAST_DIP = 0.15
NO_EDITS = Edits()

RESAMPLES, REFERENCE_TABLES = 12, 6
MANY_CLUSTERS = 15  # past this, each refit is slower and fewer are made, down to a sixth
SAMPLED_ROWS, REFITTED_ROWS, REFERENCE_ROWS, OPENED_ROWS = 3000, 1200, 600, 400
RARE = 2 * HANDFUL  # a cluster with fewer rows in the sample gets a close-up
MOST_CLOSE_UPS, MOST_OPENED = 12, 30
WOBBLE = 0.25  # how far one refit's overlap can stray from the mean of all, for cuts in doubt

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class _Check:
    """The sample sizes, random streams and refits for one clustering."""

    features: Features
    algorithm: Algorithm
    labels: Ints
    k: int
    rows: Ints  # those that count as evidence

    @classmethod
    def of(cls, features: Features, algorithm: Algorithm, clustering: Clustering) -> Self:
        # Refits aim at as many clusters as the labels have: a height means less on fewer rows.
        tuned, k = algorithm.tuned, clustering.k
        aimed = algorithm.with_setting(tuned, max(k, 1) if tuned == "k" else clustering.used[tuned])
        return cls(features, aimed, clustering.labels, k, independent_rows(features))

    @cached_property
    def groups(self) -> list[Ints]:
        """The rows of the noise, and of each cluster."""
        return [self.rows[own] for own in group_rows(self.labels[self.rows], self.k + 1)]

    @property
    def needed(self) -> float:
        points = self.features.points
        rows = points.cells if points.weights is None else subset(points.cells, self.rows)
        if points.radius:  # "up" is no third direction to cut in
            rows = np.delete(rows[:], points.place[2], axis=1)
        return stability_needed(rows)

    def random(self, purpose: int) -> np.random.Generator:
        return np.random.default_rng([self.algorithm.seed, purpose])

    def rows_for(self, usual: int, per_cluster: int) -> int:
        """More rows for many clusters, within limits."""
        return min(int(np.clip(per_cluster * self.k, usual, 3 * usual)), len(self.rows))

    def shared(self, key: tuple[object, ...], compute: Callable[[], T]) -> T:
        """For what follows from the sample alone, which most clusterings of these rows share."""
        sample = self.features.points, self.algorithm.seed, self.rows_for(SAMPLED_ROWS, 20)
        return remembered((*key, *sample), compute)

    def rounds(self, usual: int) -> int:
        return round(usual * float(np.clip(MANY_CLUSTERS / max(self.k, 1), 1 / 6, 1)))

    def view(self, rows: Ints) -> Floats:
        return jittered_view(self.features, rows, self.random(1))

    def resample(self, rows: Ints) -> Points:
        return evidence(self.features.points, rows, "refit")

    def made_up(self, matrix: Floats) -> Points:
        points = self.features.points
        same_columns = matrix.shape[1] == points.width
        return Points("refit", matrix, points.shares if same_columns else None)

    def refit(self, some: Points) -> Ints | None:
        share = len(some) / self.features.points.total
        return refit(some, scaled(self.algorithm, share, some.matrix))


def verdict(run: Run) -> Verdict:
    """What kind of result the run's own labels are. The same run gets the same verdict."""
    return verdict_on(run.features, run.analysis.algorithm, run.clustering, run.analysis.edits)


def verdict_on(
    features: Features, algorithm: Algorithm, clustering: Clustering, edits: Edits = NO_EDITS
) -> Verdict:
    # Less than a run's key, so that naming a known label checks nothing again.
    key = "verdict", features.points, algorithm, clustering, edits
    return remembered(key, lambda: _examine(features, algorithm, clustering, edits))


def comes_back(
    features: Features, algorithm: Algorithm, clustering: Clustering, fewest: int = 1
) -> bool:
    """Whether the verdict would find these clusters stable enough to be reproducible.

    It makes the verdict's own refits, but after the `fewest` it stops once the rest are unlikely
    to change the answer.
    """
    check = _Check.of(features, algorithm, clustering)
    judged = np.array([len(group) >= HANDFUL for group in check.groups[1:]])
    sizes, needed, rounds = clustering.sizes[judged], check.needed, check.rounds(RESAMPLES)
    if len(sizes) < 2 or sizes.sum() < MOST * len(clustering.labels):
        return False
    found, lead = [], -1.0
    for overlaps in _overlaps(check):
        found.append(overlaps[judged])
        means = _means(found)
        # Small clusters wobble more.
        lead = min(means @ sizes / sizes.sum() - needed, (means.min() - DOUBTFUL) / 1.5)
        doubt = WOBBLE * np.sqrt(1 / len(found) - 1 / rounds)
        if (len(found) >= fewest and lead < -doubt) or (len(found) > 3 and lead > 1.4 * doubt):
            break
    return bool(lead >= 0)


def gap_finder(features: Features, rows: Ints) -> Callable[[Ints], Iterator[float]]:
    """Gives the borders' depths for any labels of these rows, in the columns that are not codes."""
    view = view_without_codes(features, rows, np.random.default_rng(0))
    if not view.any():
        return lambda _: repeat(0.0)
    return partial(border_depths, view, neighbours=linked(view))


def _examine(
    features: Features, algorithm: Algorithm, clustering: Clustering, edits: Edits
) -> Verdict:
    check = _Check.of(features, algorithm, clustering)
    labels, rows, groups = check.labels, check.rows, check.groups
    with progress.part(TASK, 0, 4):
        sampled = some_of(rows, check.rows_for(SAMPLED_ROWS, 20), check.random(0))
        sample = check.shared(("sample",), lambda: check.view(sampled))
        parted = _borders(check, sample, sampled, groups)
    with progress.part(TASK, 1, 4):
        merged = _merged(check, sample, labels[sampled], np.flatnonzero(parted.judged))
    with progress.part(TASK, 2, 4):
        by_chance = _by_chance(check, sample) if parted.judged.sum() > 1 else ()
    with progress.part(TASK, 3, 4):
        overlaps = list(_overlaps(check))
        if edits:  # the method may find these clusters unaided, or else with the same edits
            again = list(_overlaps_as_edited(check, clustering, edits))
            tried = filter(None, (overlaps, again))
            overlaps = max(tried, key=lambda each: _means(each) @ clustering.sizes, default=[])
    drawn = np.isfinite(np.reshape(overlaps, (len(overlaps), check.k))).any(axis=0)
    stabilities = _means(overlaps)

    bar = max((LEAST_DIP, *by_chance))
    group_of = parted.groups(bar)
    standings = tuple(
        Standing(
            cluster,
            int(clustering.sizes[cluster - 1]),
            float(stabilities[cluster - 1]) if drawn[cluster - 1] else None,
            float(parted.depths[cluster].min()) if judged and parted.judged.sum() > 1 else None,
            int(np.argmax(group_of == group_of[cluster])) if judged else None,
            cluster in merged,
        )
        for cluster, judged in enumerate(parted.judged[1:], 1)
    )
    by_codes = _by_codes(check, sampled, len(set(group_of[parted.judged])), bar)
    notes = _notes(check, sample) + (EDITED_NOTE,) * bool(edits)
    return Verdict(
        standings,
        len(labels),
        by_chance,
        bar,
        len(overlaps),
        notes,
        by_codes,
        check.needed,
        bool(edits),
    )


def _borders(check: _Check, sample: Floats, sampled: Ints, groups: list[Ints]) -> Borders:
    """A cluster too rare for the sample is seen among the rows around it, all sampled alike."""
    labels = check.labels[sampled]
    seen = np.bincount(labels, minlength=check.k + 1)
    rare = [
        cluster
        for cluster in range(1, check.k + 1)
        if seen[cluster] < min(RARE, len(groups[cluster])) and len(groups[cluster]) >= HANDFUL
    ][:MOST_CLOSE_UPS]
    with progress.part(TASK, 0, len(rare) + 1):
        neighbours = check.shared(("neighbours",), lambda: linked(sample)) if check.k > 1 else None
        parted = borders(sample, np.where(np.isin(labels, rare), 0, labels), check.k, neighbours)
    judged, depths = parted.judged.copy(), parted.depths.copy()
    for number, cluster in enumerate(rare, 1):
        with progress.part(TASK, number, len(rare) + 1):
            own = groups[cluster]
            rows = around(check.features, check.rows, own, 4 * len(own) + 200)
            rows = some_of(rows, REFERENCE_ROWS, check.random(0))
            close = borders(check.view(rows), check.labels[rows], check.k)
        judged[cluster] = close.judged[cluster] and close.judged.sum() > 1
        depths[cluster] = depths[:, cluster] = np.minimum(depths[cluster], close.depths[cluster])
    # A cluster that touches only unjudged ones would otherwise seem to stand alone.
    for cluster in rare:
        judged[cluster] &= depths[cluster, ~judged].min() > LEAST_DIP
    depths[~judged] = depths[:, ~judged] = 1
    return Borders(judged, depths)


def _merged(check: _Check, sample: Floats, labels: Ints, clusters: Ints) -> set[int]:
    found = set()
    for number, cluster in enumerate(opened := clusters[:MOST_OPENED].tolist()):
        rows = some_of(np.flatnonzero(labels == cluster), OPENED_ROWS, check.random(4))
        with progress.part(TASK, number, len(opened)):
            # From one k to the next, most clusters stay as they are.
            if check.shared(("holds groups", rows.tobytes()), partial(_holds_groups, sample[rows])):
                found.add(cluster)
    return found


def _holds_groups(rows: Floats) -> bool:
    """Whether a cluster has a deep dip inside. Halving alone would miss three groups in a line."""
    if len(rows) < 2 * RARE:
        return False
    neighbours = linked(own := reduced(rows))
    methods = [KMeans(k=pieces, starts=3) for pieces in (2, 3) if len(rows) >= pieces * RARE]
    cuts = (refit(Points("refit", own), method) for method in methods)
    return any(cut is not None and deepest_dip(own, cut, neighbours) > DEEP for cut in cuts)


def _by_chance(check: _Check, sample: Floats) -> tuple[float, ...]:
    """The deepest dip that the same method finds in each of some tables without groups."""
    rounds, rows = check.rounds(REFERENCE_TABLES), check.rows_for(REFERENCE_ROWS, 12)

    def made_up() -> list[tuple[Floats, Ints]]:
        tables = list(islice(reference_tables(sample, rows, check.random(2)), rounds))
        if radius := (points := check.features.points).radius:  # places lie on the surface
            middle = points.cells[check.rows].mean(axis=0)
            tables = [globe.onto_sphere(table + middle, radius) - middle for table in tables]
        with progress.listening(None):
            return [(table, linked(table)) for table in tables]

    dips = []
    for number, (table, near) in enumerate(check.shared(("reference", rounds, rows), made_up)):
        with progress.part(TASK, 2 * number, 2 * rounds):
            labels = check.refit(check.made_up(table))
        with progress.part(TASK, 2 * number + 1, 2 * rounds):
            if labels is not None:
                dips.append(deepest_dip(table, labels, near))
    return tuple(dips)


def _overlaps(check: _Check) -> Iterator[Floats]:
    """For each refit that succeeds, each cluster's overlap with its best match."""
    for rows, again in _refits(check):
        yield jaccard_indices(check.labels[rows], again, check.k)


def _overlaps_as_edited(check: _Check, clustering: Clustering, edits: Edits) -> Iterator[Floats]:
    method = _Check.of(check.features, check.algorithm, clustering.unedited).algorithm
    for rows, again in _refits(replace(check, algorithm=method)):
        yield edited_overlaps(clustering, edits, rows, check.resample(rows), again)


def _refits(check: _Check) -> Iterator[tuple[Ints, Ints]]:
    """The rows of each resample that could be clustered, and their new labels."""
    rounds, points = check.rounds(RESAMPLES), check.features.points
    if check.algorithm.is_euclidean:
        points = rotation(points).points
    draws = resamples(check.groups, check.rows_for(REFITTED_ROWS, 8), check.random(3))
    for number, rows in enumerate(islice(draws, rounds)):
        with progress.part(TASK, number, rounds):
            again = check.refit(evidence(points, rows, "refit")) if len(rows) > 1 else None
        if again is not None:
            yield rows, again


def _means(overlaps: list[Floats]) -> Floats:
    """Each cluster's stability, to 2 places; 0 for one that no refit drew."""
    drawn = np.isfinite(overlaps).sum(axis=0)
    return np.asarray((np.nansum(overlaps, axis=0) / drawn.clip(1)).round(2))


def _by_codes(check: _Check, sampled: Ints, groups: int, bar: float) -> bool:
    """Whether the gaps are those between categories. One of several may be."""
    coded = codes(check.features)
    if coded.all() or not coded.any() or groups < 2:
        return bool(coded.all())
    view = view_without_codes(check.features, sampled, check.random(1))
    parted = borders(view, check.labels[sampled], check.k)
    return len(set(parted.groups(bar)[parted.judged])) < max(groups - 1, 2)


def _notes(check: _Check, sample: Floats) -> tuple[str, ...]:
    notes = []
    total, columns = check.features.points.cells.shape
    if check.features.points.weights is not None:
        notes.append(
            f"With their weights, the {count(total, 'row')} count as {len(check.rows):,} "
            "in these checks."
        )
    elif copies := total - len(check.rows):
        notes.append(f"{count(copies, 'repeated row')} did not count as further evidence.")
    if (refitted := check.rows_for(REFITTED_ROWS, 8)) < RESAMPLED * len(check.rows):
        notes.append(
            f"Stability is estimated from samples of about {refitted:,} of the "
            f"{count(total, 'row')}, with more taken from small clusters."
        )
    if len(sample) < len(check.rows):
        notes.append(
            f"Gaps are measured on a sample of {count(len(sample), 'row')}, and on the rows "
            "around small clusters."
        )
    if sample.shape[1] < columns:
        notes.append(
            f"Gaps are measured on the {sample.shape[1]} widest principal components of the "
            f"{columns:,} prepared columns."
        )
    return tuple(notes)
