"""The number of clusters when none is given: the natural groups, or the finest sound segments."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Literal

import numpy as np

from clustering_core import progress
from clustering_core.algorithms import Algorithm, Clustering, KMeans, algorithm_named, fit
from clustering_core.arrays import Ints
from clustering_core.cache import digest, keeping, remembered
from clustering_core.choosing.sweeps import FEWEST_ROWS, SMALLEST_SHARE, elbow_of, settle
from clustering_core.numerics import (
    even_sample,
    fair_sample,
    lloyd,
    nearest,
    rotation,
    weighted_sample,
)
from clustering_core.points import Points
from clustering_core.preparing import Features
from clustering_core.problems import Count, Notice
from clustering_core.validating import (
    DEEP,
    HANDFUL,
    PLAIN,
    STABLE,
    comes_back,
    gap_finder,
    independent_rows,
    shared_dimensions,
    verdict_on,
)

TASK = "Choosing the number of clusters"
COARSEST, FINEST = 3, 7  # segments that an analyst can tell apart and act on
SLIVER = 0.05  # of the rows
FEWEST_TESTED = 4 * HANDFUL

USUAL_GROUPS, MOST_GROUPS = 10, 30
FURTHER = 1.5  # where gaps part k clusters, up to this many times k are tried
FAINT = 0.2  # a gap too shallow to decide k
SURVEYED_ROWS, ROUGH_STARTS = 1_000, 6
MIXED_COMPONENTS = 5

Reason = Literal[
    "natural", "nearly natural", "finest", "categories", "coarse", "none sound", "untested"
]


@dataclass(frozen=True, eq=False)
class _Rough:
    """k-means from a few starts, on a sample."""

    k: int
    inertia: float
    labels: Ints  # of the surveyed rows
    depths: Iterator[float]  # of its borders, measured on demand

    @property
    def groups(self) -> int:
        """A cluster of a few outliers is no further group."""
        return int((np.bincount(self.labels) >= HANDFUL).sum())


def choose(features: Features, algorithm: Algorithm) -> tuple[Algorithm, Notice | None]:
    """The algorithm with nothing left open and, if k-means' k was chosen here, the reason."""
    points = features.points
    if not isinstance(algorithm, KMeans) or not algorithm.is_open or points.distinct < 2:
        return settle(points, algorithm), None
    with keeping():
        k, reason = remembered(("default k", points, algorithm), lambda: _k(features, algorithm))
    return algorithm.with_setting("k", k), _notice(k, reason)


def _notice(k: int, reason: Reason) -> Notice:
    because = {
        "natural": "that many natural groups stand out",
        "nearly natural": "more help little, and real gaps part nearly all of them",
        "finest": f"the finest reproducible split, up to {FINEST}, with none under {SLIVER:.0%}",
        "categories": "the finest reproducible split, short of cuts that follow a single column",
        "coarse": "finer splits are arbitrary or leave a tiny cluster",
        "none sound": "only a start, as no split is both reproducible and free of tiny clusters",
        "untested": "they fit best, though there are too few rows to test that",
    }
    return Notice(
        "k_chosen",
        "Cutline chose {clusters}: {because}.",
        clusters=Count(k, "cluster"),
        because=because[reason],
    )


def _k(features: Features, algorithm: KMeans) -> tuple[int, Reason]:
    rows = independent_rows(features)
    if len(rows) < FEWEST_TESTED:
        return fit(features.points, settle(features.points, algorithm)).k, "untested"
    with progress.part(TASK, 0, 3):
        fits = _rough_fits(features, algorithm, rows[even_sample(len(rows), SURVEYED_ROWS)])
        usual = list(islice(fits, USUAL_GROUPS))
        elbow = elbow_of(features.points, {each.k: each.inertia for each in usual})
    if elbow and len(rows) < HANDFUL * elbow:
        return elbow, "untested"
    with progress.part(TASK, 1, 3):
        natural = _natural(features, algorithm, chain(usual, fits), elbow)
    with progress.part(TASK, 2, 3):
        return natural or _segments(features, algorithm, usual, _finest(features, rows, elbow))


def _finest(features: Features, rows: Ints, elbow: int | None) -> int:
    """The most segments to try. Categories have no gaps to show where their groups end.

    But k groups span k - 1 shared dimensions. A further cut follows a single column, so it comes
    back in every resample though it halves a group. Groups in a grid span fewer, but make an elbow.
    """
    if (shared := shared_dimensions(features, rows)) is None:
        return FINEST
    return shared + 1 if shared + 1 == elbow else min(max(shared + 1, elbow or 0, COARSEST), FINEST)


def _rough_fits(features: Features, algorithm: KMeans, rows: Ints) -> Iterator[_Rough]:
    """For k from 1 up."""
    points = rotation(features.points).points
    sample = weighted_sample(points, SURVEYED_ROWS, algorithm.seed)
    placed = points.cells[rows] - sample.distances.origin
    depths_of = gap_finder(features, rows)
    for k in range(1, min(MOST_GROUPS, len(sample)) + 1):
        with progress.part(TASK, min(k, USUAL_GROUPS) - 1, USUAL_GROUPS):
            random = np.random.default_rng(algorithm.seed)
            centres, inertia = lloyd.rough_fits(sample, ROUGH_STARTS, k, random, 50)
            labels = nearest(placed, centres[inertia.argmin()]) + 1
        yield _Rough(k, float(inertia.min()), labels, depths_of(labels))


def _natural(
    features: Features, algorithm: KMeans, fits: Iterator[_Rough], elbow: int | None
) -> tuple[int, Reason] | None:
    """Rough fits show where gaps may be. Unless those are plain, the verdict has the last word."""
    parted: dict[_Rough, list[float]] = {}
    for rough in fits:
        # The elbow may cut one group in two, as with two species that overlap.
        depths = _if_parted(rough.depths, forgiven=rough.k == elbow != 2)
        if depths or (depths is not None and rough.k == elbow):
            parted[rough] = depths
        if rough.k >= max(USUAL_GROUPS, FURTHER * max((each.k for each in parted), default=0)):
            break

    # One stretched group bends the curve just as two that overlap do.
    cut = next((each for each in parted if min(parted[each], default=1) <= FAINT), None)
    fewer = cut and any(each.k == cut.k - 1 for each in parted)
    if cut and fewer and _bic(features, cut.k) >= _bic(features, cut.k - 1):
        del parted[cut]

    def plain(rough: _Rough) -> bool:
        least = DEEP if rough.k == elbow else PLAIN
        return rough.groups == rough.k and min(parted[rough], default=0) > least

    # The finest is tried, and then the finest of those that are least likely to fail.
    ranked = sorted(parted, key=lambda each: -(each.k if each.k == elbow else each.groups))
    others = sorted(ranked[1:], key=lambda each: not (each.k == elbow or plain(each)))
    for rough in ranked[:1] + others[:1]:
        if plain(rough):
            return rough.k, "natural"
        k, aimed = rough.k, algorithm.with_setting("k", rough.k)
        verdict = verdict_on(features, aimed, fit(features.points, aimed))
        counted = k == elbow or len(verdict.groups) == len(verdict.judged)
        halved = k == 2 and verdict.merged  # there are more groups than these
        if verdict.kind == "natural" and counted and not halved and verdict.stability >= STABLE:
            return k, "natural" if len(verdict.groups) == k else "nearly natural"
    return None


def _bic(features: Features, k: int) -> float:
    """Of k bell-shaped groups, on a sample: lower is better."""
    points = features.points
    some = Points(digest(points, "surveyed"), points.cells[fair_sample(points, SURVEYED_ROWS)])
    mixture = algorithm_named(
        "mixture", k=min(k, some.distinct), starts=1, components=MIXED_COMPONENTS
    )
    return fit(some, mixture).measures["bic"]


def _if_parted(borders: Iterator[float], forgiven: bool) -> list[float] | None:
    """The depths, or None as soon as too many borders have no gap."""
    depths, shallow = [], 0
    for depth in borders:
        depths.append(depth)
        if (shallow := shallow + (depth <= FAINT)) > forgiven:
            return None
    return depths


def _segments(
    features: Features, algorithm: KMeans, fits: list[_Rough], finest: int
) -> tuple[int, Reason]:
    points = features.points

    def fitted(k: int) -> Clustering:
        return fit(points, algorithm.with_setting("k", k))

    def smallest(k: int) -> float:
        return float(points.sizes(fitted(k).labels)[1:].min() / points.total)

    def roomy(k: int, share: float, rows: int) -> bool:
        if k > min(len(fits), points.effective_size / rows):
            return False
        least, rough = max(share, rows / points.effective_size), fits[k - 1].labels
        # A plain sliver in the rough fit saves making the full one.
        plain = np.bincount(rough, minlength=k + 1)[1:].min() < least / 2 * len(rough)
        return not plain and bool(smallest(k) >= least)

    tries: list[tuple[int, float, Reason]] = [
        (k, SLIVER, "finest" if finest == FINEST else "categories")
        for k in range(finest, min(finest, COARSEST) - 1, -1)
    ]
    # The few who spend most are a small segment, and better kept than halving the table.
    tries += [(k, SMALLEST_SHARE, "coarse") for k in (COARSEST, 2)]
    tested = set()
    for number, (k, share, reason) in enumerate(tries):
        with progress.part(TASK, number, len(tries)):
            if k not in tested and roomy(k, share, HANDFUL):
                # One unlucky refit may cost a finer split, but must not halve the table.
                fewest = 1 if k > COARSEST else 4
                if comes_back(features, algorithm.with_setting("k", k), fitted(k), fewest):
                    return k, reason
                tested.add(k)
    starts = (k for k in (COARSEST, 2) if roomy(k, SMALLEST_SHARE, FEWEST_ROWS))
    return next(starts, min(COARSEST, points.distinct)), "none sound"
