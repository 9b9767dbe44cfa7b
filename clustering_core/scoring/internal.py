"""Scores that need no known labels. Noise takes no part in them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from clustering_core import progress
from clustering_core.algorithms import Clustering
from clustering_core.arrays import Flags, Floats, Ints
from clustering_core.cache import remembered
from clustering_core.numerics import (
    blocks,
    by_differences,
    even_sample,
    group_means,
    group_rows,
    silhouettes,
    squared_lengths,
    squares_to_own,
    taken,
    weighed,
)
from clustering_core.points import Points
from clustering_core.problems import Notice
from clustering_core.scoring.score import Score, wanted
from clustering_core.wording import count

TASK = "Scoring the clusters"
INTERNAL = (
    Score(
        "silhouette",
        "Silhouette",
        "From −1 to 1. Above 0.5 the groups stand well apart; near 0 they overlap.",
    ),
    Score(
        "calinski_harabasz",
        "Calinski-Harabasz",
        "Spread between clusters against spread within them. Higher is better, on the same data.",
    ),
    Score(
        "davies_bouldin",
        "Davies-Bouldin",
        "How much each cluster resembles its closest neighbour. Lower is better; 0 is the best.",
    ),
    Score(
        "inertia",
        "Inertia",
        "Squared distances from rows to their cluster's mean. It falls as clusters are added.",
    ),
)

EXACT_ROWS = 20_000  # beyond, the silhouette is estimated
SAMPLE_ROWS = 3_000
LEAST_OF_A_CLUSTER = 20

ALL_NOISE = "Every row is noise, so there are no clusters to score."
LIKELIHOOD = (
    Score(
        "log_likelihood",
        "Log-likelihood",
        "How probable all the rows are under the model. It rises as clusters are added.",
    ),
    Score("bic", "BIC", "Fit against complexity. Lower is better, on the same rows and columns."),
)
EDITED = "It is of the method’s own clusters, and these were edited by hand."


def internal_scores(
    points: Points, labels: Ints, only: Collection[str] | None = None
) -> list[Score]:
    """`labels` run from 1 to k without a gap, with 0 for noise."""
    return _score_all(points, [labels], only)[0]


def scores_of(points: Points, clustering: Clustering) -> list[Score]:
    return scores_of_each(points, [clustering])[0]


def scores_of_each(points: Points, clusterings: Sequence[Clustering]) -> list[list[Score]]:
    """Worked out together, which shares the silhouettes' distances, but remembered one by one."""
    together = cache(lambda: _score_all(points, [each.labels for each in clusterings], None))

    def scores(index: int) -> list[Score]:
        return remembered(("scores", points, clusterings[index]), lambda: together()[index])

    return [scores(index) for index in range(len(clusterings))]


def _score_all(
    points: Points, labelings: Sequence[Ints], only: Collection[str] | None
) -> list[list[Score]]:
    scores = wanted(INTERNAL, only)
    dispersions = [_Dispersion(points, labels) for labels in labelings]
    asked = any(score.name == "silhouette" for score in scores)
    comparable = [each for each in dispersions if asked and not each.why_incomparable]
    with progress.part(TASK, 0, 2):
        means = _mean_silhouettes(points, [each.labels for each in comparable])
    silhouette_of = dict(zip(comparable, means, strict=True))
    found, estimated = [], [notice.message for notice in silhouette_notices(points)]
    for index, dispersion in enumerate(dispersions):
        progress.report(TASK, 0.5 + 0.5 * index / len(dispersions))
        noise = len(points) - int(np.count_nonzero(dispersion.labels))
        notes = [f"These scores leave out {count(noise, 'row')} of noise."] if noise else []
        row = []
        for score in scores:
            if score.name != "silhouette":
                row.append(score.given(getattr(dispersion, score.name)(), notes))
            elif reason := dispersion.why_incomparable:
                row.append(score.given(reason))
            else:
                row.append(score.given(silhouette_of[dispersion], notes + estimated))
        found.append(row)
    return found


def silhouette_notices(points: Points) -> tuple[Notice, ...]:
    estimated = Notice(
        "estimated_silhouette",
        "The silhouette is estimated from about {sampled:,} of the {rows:,} rows, drawn from every "
        "cluster.",
        sampled=SAMPLE_ROWS,
        rows=len(points),
    )
    return (estimated,) if len(points) > EXACT_ROWS else ()


def _mean_silhouettes(points: Points, labelings: Sequence[Ints]) -> list[float]:
    """Each labeling has two clusters or more. Its result doesn't depend on the others."""
    if not labelings:
        return []
    sizes = [points.sizes(labels) for labels in labelings]
    drawn = [_draw(labels, of) for labels, of in zip(labelings, sizes, strict=True)]
    rows = np.flatnonzero(np.any(drawn, axis=0))
    samples = [labels[rows] * own[rows] for labels, own in zip(labelings, drawn, strict=True)]
    means, weights = [], taken(points.weights, rows)
    for labels, of, found in zip(
        samples,
        sizes,
        silhouettes(points.cells[rows], samples, weights, points.radius),
        strict=True,
    ):
        by_cluster = group_means(found.values[:, None], labels, len(of), weights)[1:, 0]
        means.append(float(np.average(by_cluster, weights=of[1:])))
    return means


def _draw(labels: Ints, sizes: Floats) -> Flags:
    """An even sample that all labelings share, with more of any cluster that it barely meets."""
    if len(labels) <= EXACT_ROWS:
        return labels > 0
    drawn = np.zeros(len(labels), bool)
    drawn[even_sample(len(labels), SAMPLE_ROWS)] = True
    least = np.clip(SAMPLE_ROWS // len(sizes), 2, LEAST_OF_A_CLUSTER)
    thin = np.bincount(labels[drawn], minlength=len(sizes)) < least
    thin[0] = False
    rows = np.flatnonzero(thin[labels])
    for own in filter(len, group_rows(labels[rows])):
        drawn[rows[own[even_sample(len(own), least)]]] = True
    return drawn


@dataclass(frozen=True, eq=False)
class _Dispersion:
    """The scores that follow from the means of clusters 1 to k: a value, or why there is none."""

    points: Points
    labels: Ints

    @cached_property
    def sizes(self) -> Floats:
        return self.points.sizes(self.labels)[1:]

    @property
    def why_incomparable(self) -> str | None:
        """Why distances within clusters can't be set against those between them."""
        if len(self.sizes) < 2:
            return "It needs at least two clusters to compare." if len(self.sizes) else ALL_NOISE
        alone = self.sizes.sum() <= len(self.sizes) + 1e-6
        return "Every row is alone in its cluster." if alone else None

    def inertia(self) -> float | str:
        return self._spread[1] * self.points.unit if len(self.sizes) else ALL_NOISE

    def calinski_harabasz(self) -> float | str:
        if reason := self.why_incomparable:
            return reason
        means, within, _ = self._spread
        if not within:
            return "The rows of each cluster are identical, so there is no spread to divide by."
        rows, k = self.sizes.sum(), len(self.sizes)
        between = self.sizes @ squared_lengths(means - self.sizes @ means / rows)
        return float(between / within * (rows - k) / (k - 1))

    def davies_bouldin(self) -> float | str:
        if reason := self.why_incomparable:
            return reason
        means, _, radii = self._spread
        worst = np.empty(len(means))
        for part in blocks(len(means), len(means)):
            apart = np.sqrt(by_differences(means[part], means))
            np.fill_diagonal(apart[:, part], np.inf)
            if not apart.all():
                return "Two clusters have the same centre, so there is no distance to divide by."
            worst[part] = ((radii[part, None] + radii) / apart).max(axis=1)
        return float(worst.mean())

    @cached_property
    def _spread(self) -> tuple[Floats, float, Floats]:
        """The means, the inertia, and each cluster's mean distance from its mean."""
        matrix, labels, weights = self.points.cells, self.labels, self.points.weights
        means = group_means(matrix, labels, len(self.sizes) + 1, weights)
        squares = squares_to_own(matrix, means, labels)
        # The mean of identical rows can be off by a rounding, which is no spread.
        varied = np.bincount(labels[self.points.first_of_kind], minlength=len(means))[1:] > 1
        inertia = np.bincount(labels, weighed(squares, weights))[1:] @ varied
        gaps = weighed(np.sqrt(squares, out=squares), weights)
        radii = np.bincount(labels, gaps)[1:] / self.sizes * varied
        return means[1:], float(inertia), radii


def likelihood_scores(clustering: Clustering, only: Collection[str] | None = None) -> list[Score]:
    measured = (s for s in wanted(LIKELIHOOD, only) if s.name in clustering.unedited.measures)
    return [score.given(clustering.measures.get(score.name, EDITED)) for score in measured]
