"""Latent class analysis: within a class, each question is answered independently of the others."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import Field

from clustering_core import progress
from clustering_core.algorithms.base import ADVANCED, Algorithm
from clustering_core.algorithms.clustering import Clustering
from clustering_core.algorithms.mixture import (
    FINAL_ROWS,
    FIRST_ROWS,
    LIKELIHOOD_CURVES,
    MOST_CLUSTERS,
    GaussianFitter,
    Gaussians,
    Mixture,
    clustering_of,
    least_variances,
    normalised,
    parameters,
    thinnest_variances,
)
from clustering_core.arrays import Floats, Ints
from clustering_core.cache import cached
from clustering_core.numerics import WeightedSample, lloyd, nearest, weighted_sample
from clustering_core.points import Answers, Points
from clustering_core.problems import Count, Notice

TASK = "Fitting the latent classes"
RACED_ROWS = 5_000
# Left open, the starts together take about this many products a step, for each class.
RACED_CELLS, FEWEST_STARTS, MOST_STARTS = 3_000_000, 16, 128
QUICK_STARTS = 8
HELD_CHANCES = 2_000_000  # in one race, for the sake of memory; more starts make more races
HEAT, MOST_CYCLES = 8, 500  # cycles of three steps: between cuts of the field, and at the end
TIGHT, LOOSE = 1e-9, 1e-5  # gains in a row's log-likelihood at which a climb stops
LONGEST_LEAP = 50.0
RAREST = 1e-12  # no answer is impossible in a class, so every new row has a likeliest one


@dataclass(frozen=True, eq=False)
class Classes(Gaussians):
    """Each class's chance of each answer. The Gaussians are upright, and span only the amounts."""

    answers: Answers
    log_chances: Floats  # (k, answers)

    def logs(self, rows: Floats) -> Floats:
        of_amounts = super().logs(rows) if self.whitening.any() else self.log_peaks[:, None]
        return np.asarray(of_amounts + self.log_chances @ self.answers.given(rows).T)

    def only(self, kept: Ints) -> Self:
        return replace(super().only(kept), log_chances=self.log_chances[kept])


class LatentClass(Algorithm):
    title = "Latent classes"
    summary = "Categories, ticks and ratings, with gaps. Gives each row's probability of belonging."
    chosen_by = Mixture.chosen_by
    curves: ClassVar[Mapping[str, str]] = LIKELIHOOD_CURVES
    reads_answers = True

    name: Literal["latent_class"] = "latent_class"
    k: int | None = Field(
        default=None,
        ge=1,
        le=MOST_CLUSTERS,
        title="Clusters (k)",
        description="How many classes to fit. Left empty, it is the number with the lowest BIC.",
    )
    starts: int | None = Field(
        default=None,
        ge=1,
        le=500,
        title="Starts",
        description="How many different starting points to try. The best result is kept. Left "
        f"empty, it is from {FEWEST_STARTS} on a large table to {MOST_STARTS} on a small one.",
        json_schema_extra=ADVANCED,
    )

    def cluster(self, points: Points) -> Clustering:
        if self.k is None:
            return min(self.fits(points), key=lambda each: each.measures["bic"])
        if not len(_answers(points)):
            return self._of_amounts().cluster(points)
        self.check_cluster_count(self.k, points.distinct)
        model, fitter = self._fit(points, self.k, TIGHT)
        spent = fitter.parameters(self.k)
        with progress.part(TASK, 2, 3):
            found = clustering_of(points, model, self.k, spent, fitter.sample)
        return replace(found, notices=fitter.unidentified(self.k) + found.notices)

    def quick_labels(self, points: Points) -> Ints:
        if not len(_answers(points)):
            return self._of_amounts().quick_labels(points)
        if self.k is None:
            return self.cluster(points).labels
        self.check_cluster_count(self.k, points.distinct)
        model, _ = self.changed(starts=QUICK_STARTS)._fit(points, self.k, LOOSE)
        return model.likeliest(points.cells)[0] + 1

    def _of_amounts(self) -> Mixture:
        """The same model, where no column holds answers."""
        return Mixture(k=self.k, covariance="diag", seed=self.seed)

    def _fit(self, points: Points, k: int, tolerance: float) -> tuple[Classes, "_Fitter"]:
        """The starts race on a small sample, and the best goes on to a large one."""
        first, final = (_fitter(points, rows, self.seed) for rows in (RACED_ROWS, FINAL_ROWS))
        afforded = np.clip(RACED_CELLS // first.given.size, FEWEST_STARTS, MOST_STARTS)
        starts = 1 if k == 1 else self.starts or int(afforded)
        random, field = np.random.default_rng(self.seed), HELD_CHANCES // (k * len(first.sample))
        with progress.part(TASK, 0, 3):
            fields = (
                first.starts(min(field, starts - at), k, random) for at in range(0, starts, field)
            )
            winners = (first.race(each, tolerance) for each in fields)
            chances, _ = max(winners, key=lambda won: won[1])
        with progress.part(TASK, 1, 3):
            if not first.sample.whole:
                chances = first.model(chances[0]).memberships(final.sample.matrix)[0][None]
            return final.model(final.climb(chances, MOST_CYCLES, tolerance)[0][0]), final


@cached
def _answers(points: Points) -> Answers:
    return Answers.of_points(points) if points.answers is None else points.answers


@cached
def _fitter(points: Points, rows: int, seed: int) -> "_Fitter":
    sample, answers = weighted_sample(points, rows, seed), _answers(points)
    amounts = np.setdiff1d(np.arange(points.width), answers.columns)
    gaussians = None
    if len(amounts):
        few = weighted_sample(points, FIRST_ROWS, seed)
        own = WeightedSample.of(sample.matrix[:, amounts], sample.weights)
        thinnest = thinnest_variances(WeightedSample.of(few.matrix[:, amounts], few.weights))
        floors = np.maximum(least_variances(own.matrix, own.matrix), thinnest)
        gaussians = GaussianFitter("diag", own, floors)
    return _Fitter(sample, answers, answers.given(sample.matrix), amounts, gaussians)


@dataclass(frozen=True, eq=False)
class _Fitter:
    """Expectation and maximisation for many starts at once.

    A start is held as each row's chance of being in each class: shape (starts, k, rows).
    """

    sample: WeightedSample
    answers: Answers
    given: Floats  # (rows, answers): 1 where the row gave it, so a gap has no part in any sum
    amounts: Ints  # the matrix columns that hold no answers
    gaussians: GaussianFitter | None  # of those columns

    def parameters(self, k: int) -> int:
        free = len(self.answers) - len(self.answers.counts)
        return k * free + parameters("diag", k, len(self.amounts))

    def unidentified(self, k: int) -> tuple[Notice, ...]:
        """With more parameters than the table of answers has cells, many fits are equally good."""
        if self.gaussians or self.parameters(k) < math.prod(self.answers.counts.tolist()):
            return ()
        notice = Notice(
            "unidentified",
            "These questions have too few combinations of answers to pin down {classes}: other "
            "classes would fit just as well. Ask for fewer, or cluster on more questions.",
            "warning",
            classes=Count(k, "class", "classes"),
        )
        return (notice,)

    def starts(self, count: int, k: int, random: np.random.Generator) -> Floats:
        """A quarter from k-means, and the others from random chances of each answer."""
        logs = self._log_chances(random.exponential(size=(count * k, len(self.answers))))
        logs = (logs @ self.given.T).reshape(count, k, -1)
        if placed := count // 4:
            for at, centres in enumerate(lloyd.rough_fits(self.sample, placed, k, random, 10)[0]):
                own = nearest(self.sample.distances.rows, centres) == np.arange(k)[:, None]
                logs[at] = own * math.log(10 * k)
        return normalised(logs)[0]

    def race(self, chances: Floats, tolerance: float) -> tuple[Floats, float]:
        """The best start and its mean log-likelihood. The lower half drops out after each heat."""
        while True:
            chances, likelihoods = self.climb(chances, HEAT, tolerance)
            order = np.argsort(-likelihoods.round(9), kind="stable")
            chances = chances[order[: max(len(order) // 2, 1)]]
            if len(chances) == 1:
                return chances, round(likelihoods.max(), 9)

    def climb(self, chances: Floats, cycles: int, tolerance: float) -> tuple[Floats, Floats]:
        """Also each start's mean log-likelihood. Two steps show the way for a leap (SQUAREM)."""
        before: Floats | float = -np.inf
        for cycle in range(cycles):
            progress.report(TASK, cycle / (cycle + 10))
            once = self._step(chances)[0]
            twice, likelihoods = self._step(once)
            leapt, higher = self._step(_leap(chances, once, twice))
            failed = higher < likelihoods
            leapt[failed] = twice[failed]
            chances, likelihoods = leapt, np.maximum(higher, likelihoods)
            if (likelihoods - before < tolerance).all():
                break
            before = likelihoods
        return chances, likelihoods

    def model(self, chances: Floats) -> Classes:
        """From one start's chances, shape (k, rows)."""
        counted = chances * self.sample.weights
        sizes = counted.sum(axis=1)
        means = counted @ self.sample.distances.rows / sizes[:, None] + self.sample.distances.origin
        whitening, log_peaks = np.zeros(means.shape), np.log(sizes / sizes.sum())
        if self.gaussians:
            gaussians = self.gaussians.maximise(chances.copy())
            whitening[:, self.amounts], log_peaks = gaussians.whitening, gaussians.log_peaks
        log_chances = self._log_chances(counted @ self.given)
        return Classes(means, whitening, log_peaks, self.answers, log_chances)

    def _step(self, chances: Floats) -> tuple[Floats, Floats]:
        """The next chances, and the mean log-likelihood of the classes that these ones make."""
        weights, classes = self.sample.weights, chances.reshape(-1, chances.shape[2])
        counted = classes * weights
        logs = self._log_chances(counted @ self.given) @ self.given.T
        if self.gaussians:  # as one mixture of all the starts' classes, so each share is too small
            logs += self.gaussians.maximise(classes.copy()).logs(self.gaussians.sample.matrix)
            logs += math.log(len(chances))
        else:
            logs += np.log(counted.sum(axis=1, keepdims=True) / weights.sum())
        chances, densities = normalised(logs.reshape(chances.shape))
        return chances, densities @ weights / weights.sum()

    def _log_chances(self, counts: Floats) -> Floats:
        """From how often each class gave each answer."""
        sizes = self.answers.counts
        asked = np.add.reduceat(counts, sizes.cumsum() - sizes, axis=1).repeat(sizes, axis=1)
        return np.asarray(np.log(np.maximum(counts / np.maximum(asked, 1e-300), RAREST)))


def _leap(chances: Floats, once: Floats, twice: Floats) -> Floats:
    """Along the curve through the three, and the further the straighter it is."""
    stride, bend = once - chances, twice - once
    bend -= stride
    strides, bends = (np.einsum("skn,skn->s", each, each) for each in (stride, bend))
    length = np.sqrt(strides / np.maximum(bends, 1e-200)).clip(1, LONGEST_LEAP)[:, None, None]
    bend *= length**2
    stride *= 2 * length
    bend += stride
    bend += chances
    leapt = np.maximum(bend, twice / 100, out=bend)  # a chance of zero would never recover
    leapt /= leapt.sum(axis=1, keepdims=True)
    return np.asarray(leapt)
