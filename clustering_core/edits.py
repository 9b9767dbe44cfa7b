"""Edits by hand: merging clusters, splitting one and moving rows, as data and as new labels.

An edit names clusters by number, which means something only on the result that it was made on. So
the edits record that result, and are applied to no other.
"""

import zlib
from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field

from clustering_core.algorithms import (
    Algorithm,
    Clustering,
    Division,
    KMeans,
    MixtureRule,
    Rule,
    fit,
    numbers_with_noise,
)
from clustering_core.arrays import Flags, Floats, Ints, Matrix, packed, subset, unpacked
from clustering_core.cache import cached, digest
from clustering_core.numerics import group_means, nearest
from clustering_core.points import Points
from clustering_core.preparing import Features
from clustering_core.problems import Count, Notice, Problem, Remedy
from clustering_core.settings import Settings
from clustering_core.wording import count, listing

MOST_EDITS = 50
MOST_PARTS = 20
MARKS = ("", "merged", "split", "moved")  # by the values of `Clustering.marks`
MERGED, SPLIT, MOVED = 1, 2, 3
EDITED, LAPSED = "edited", "edits_lapsed"  # the codes of the notices


class Merge(Settings):
    kind: Literal["merge"] = "merge"
    clusters: tuple[int, ...] = Field(min_length=2)

    @property
    def words(self) -> str:
        return f"merged clusters {listing(map(str, self.clusters), 12)}"


class Split(Settings):
    """By k-means on the cluster's own rows, whichever method made it."""

    kind: Literal["split"] = "split"
    cluster: int
    k: int = Field(default=2, ge=2, le=MOST_PARTS)

    @property
    def words(self) -> str:
        return f"split cluster {self.cluster} in {self.k}"


class Move(Settings):
    kind: Literal["move"] = "move"
    # A bit for each matrix row, packed. Their order is a shuffle that takes the data to
    # repeat, so this holds no row's name, cells or place in the file.
    rows: str
    size: int
    to: int

    @classmethod
    def of_rows(cls, moved: Flags, to: int) -> Self:
        return cls.of(rows=packed(moved), size=int(moved.sum()), to=to)

    def among(self, total: int) -> Flags:
        moved = unpacked(self.rows, total)
        # If damaged, it moves none, and the result is then not the one recorded.
        return np.zeros(total, bool) if moved is None else moved

    @property
    def words(self) -> str:
        return f"moved {count(self.size, 'row')} to cluster {self.to}"


Edit = Annotated[Merge | Split | Move, Field(discriminator="kind")]


class Edits(Settings):
    """In order. Clusters are numbered by size again after each."""

    steps: tuple[Edit, ...] = Field(default=(), max_length=MOST_EDITS)
    clusters: int = 0  # how many the method made
    before: str = ""  # fingerprints of the method's labels, and of the edited ones
    after: str = ""

    def __bool__(self) -> bool:
        return bool(self.steps)

    @property
    def tally(self) -> str:
        """Such as "1 merge and 2 moves"."""
        kinds = [step.kind for step in self.steps]
        return listing(count(kinds.count(kind), kind) for kind in dict.fromkeys(kinds))


def with_edit(
    features: Features, clustering: Clustering, edits: Edits, step: Edit
) -> tuple[Edits, Clustering]:
    """One more edit of a clustering that `edits` made."""
    if len(edits.steps) == MOST_EDITS:
        message = f"A result can have up to {MOST_EDITS} edits. Undo some, or change the settings."
        raise Problem("too_many_edits", message)
    edited, unedited = _after(features.points, clustering, step), clustering.unedited
    edits = Edits.of(
        steps=(*edits.steps, step),
        clusters=unedited.k,
        before=_fingerprint(features, unedited),
        after=_fingerprint(features, edited),
    )
    return edits, _completed(features.points, edited, edits)


@cached
def replayed(features: Features, algorithm: Algorithm, edits: Edits) -> tuple[Edits, Clustering]:
    """The edits in effect, and their result. On other clusters there are none, and a warning."""
    clustering = fitted = fit(features.points, algorithm)
    if _fingerprint(features, fitted) == edits.before:
        with suppress(Problem):  # the same clusters can split otherwise under another scaling
            for step in edits.steps:
                clustering = _after(features.points, clustering, step)
            if _fingerprint(features, clustering) == edits.after:
                return edits, _completed(features.points, clustering, edits)
    lapsed = Notice(
        LAPSED,
        "The edits by hand ({tally}) are not applied, as they were made on another result. They "
        "come back with the settings and rows that they were made on.",
        "warning",
        (Remedy("Discard the edits", Edits()),),
        tally=edits.tally,
    )
    return Edits(), replace(fitted, notices=(lapsed, *fitted.notices))


def _fingerprint(features: Features, clustering: Clustering) -> str:
    """The same for a file in another order, unless it matters which of two equal rows is which."""
    labels, points = clustering.labels, features.points
    if np.diff(labels)[~points.first_of_kind[1:]].any():
        return digest(clustering, zlib.crc32(features.rows.astype("<i8").tobytes()))[:16]
    return clustering.key[:16]


def _after(points: Points, clustering: Clustering, step: Edit) -> Clustering:
    """The labels and the rule after one edit."""
    old, k, rule = clustering.labels, clustering.k, clustering.rule
    for cluster in _named(step):
        if not 1 <= cluster <= k:
            choice = f"Choose from 1 to {k:,}." if k else "Every row is noise."
            raise Problem("no_cluster", f"There is no cluster {cluster}. {choice}")
    groups, heirs, centres = old.copy(), np.arange(k + 1), None
    if isinstance(step, Merge):
        touched, mark = np.isin(old, step.clusters), MERGED
        groups[touched] = heirs[list(step.clusters)] = step.clusters[0]
    elif isinstance(step, Move):
        touched, mark = step.among(len(old)), MOVED
        groups[touched] = step.to
        # New rows can't go to a cluster that has none left.
        heirs[1:][np.bincount(groups, minlength=k + 1)[1:] == 0] = step.to
    else:
        touched, mark = old == step.cluster, SPLIT
        rows = rule.placed(subset(points.cells, touched))
        key = digest(points, type(rule).__name__, rule.metric, clustering, step.cluster)
        weights = None if points.weights is None else points.weights[touched]
        centres = _centres(replace(points, key=key, cells=rows, shares=None, weights=weights), step)
        groups[touched] = k + 1 + nearest(rows, centres)

    numbers = numbers_with_noise(points, groups, int(groups.max(initial=k)))
    labels, made = numbers.take(groups), int(numbers.max())
    # A cluster that was split keeps a number past the last, by which the rule reaches its parts.
    renumbered = np.r_[numbers[heirs], made + 1 + np.arange(len(rule.divisions))].astype(np.int32)
    added = []
    if isinstance(step, Split) and centres is not None:
        renumbered[step.cluster] = made + 1 + len(rule.divisions)
        added = [Division(int(renumbered[step.cluster]), centres, numbers[k + 1 :])]
    divisions = [
        Division(int(renumbered[each.cluster]), each.centres, renumbered[each.clusters])
        for each in rule.divisions
    ]
    rule = replace(rule, clusters=renumbered[rule.clusters], divisions=(*divisions, *added))
    marks = np.zeros(len(old), np.int8) if clustering.marks is None else clustering.marks
    marks = np.where(touched & (marks != MOVED), np.int8(mark), marks)
    return Clustering(labels, rule, clustering.used, before=clustering, marks=marks)


def _named(step: Edit) -> tuple[int, ...]:
    if isinstance(step, Merge):
        return step.clusters
    return (step.cluster if isinstance(step, Split) else step.to,)


def _centres(rows: Points, step: Split) -> Floats:
    if rows.distinct >= step.k:
        with suppress(Problem):
            if (parts := fit(rows, KMeans(k=step.k))).k == step.k:
                return parts.rule.anchors
    raise Problem(
        "too_many_clusters",
        f"Cluster {step.cluster} has too few different rows to be split in {step.k}.",
    )


def _completed(points: Points, edited: Clustering, edits: Edits) -> Clustering:
    """What else the method gave, where it still holds. Its medoids and its BIC don't."""
    fitted, labels = edited.unedited, edited.labels
    centres = group_means(points.cells, labels, edited.k + 1, points.weights)[1:]
    return replace(
        edited,
        centres=None if fitted.centres is None else centres,
        tree=fitted.tree,
        notices=(_notice(edited, edits), *(n for n in fitted.notices if n.code != LAPSED)),
        probabilities=_probabilities(points.cells, edited.rule, labels),
    )


def _probabilities(matrix: Matrix, rule: Rule, labels: Ints) -> Floats | None:
    if not isinstance(rule, MixtureRule):
        return None
    chances = rule.probabilities(matrix, int(labels.max()))
    return np.asarray(chances[labels - 1, np.arange(len(labels))], np.float32)


def _notice(edited: Clustering, edits: Edits) -> Notice:
    moved = int(moved_rows(edited).sum())
    return Notice(
        EDITED,
        "Edited by hand: {tally}."
        + " The {rows} won’t change where the model puts new rows." * bool(moved),
        remedies=(Remedy("Remove the edits", Edits()),),
        tally=edits.tally,
        rows=Count(moved, "moved row"),
    )


def moved_rows(clustering: Clustering) -> Flags:
    marks = clustering.marks
    return np.zeros(len(clustering.labels), bool) if marks is None else np.asarray(marks == MOVED)
