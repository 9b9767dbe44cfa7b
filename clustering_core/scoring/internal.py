"""Scores that need only the prepared rows and their labels. Noise takes no part in them."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cache

from clustering_core import progress
from clustering_core.algorithms import Clustering
from clustering_core.arrays import Ints
from clustering_core.cache import cached, digest
from clustering_core.points import Points
from clustering_core.scoring.partition import Partition
from clustering_core.scoring.score import Score, wanted
from clustering_core.scoring.separation import estimate_note, mean_silhouettes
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
    return [
        _remember(_Share(digest(points, clustering), together, index))
        for index, clustering in enumerate(clusterings)
    ]


@dataclass(frozen=True)
class _Share:
    key: str
    together: Callable[[], list[list[Score]]]
    index: int


@cached
def _remember(share: _Share) -> list[Score]:
    return share.together()[share.index]


def _score_all(
    points: Points, labelings: Sequence[Ints], only: Collection[str] | None
) -> list[list[Score]]:
    scores = wanted(INTERNAL, only)
    partitions = [Partition(points, labels) for labels in labelings]
    asked = any(score.name == "silhouette" for score in scores)
    comparable = [each for each in partitions if asked and not each.why_incomparable]
    with progress.part(TASK, 0, 2):
        means = mean_silhouettes(points, [each.labels for each in comparable])
    silhouette_of = dict(zip(comparable, means, strict=True))
    found = []
    for index, partition in enumerate(partitions):
        progress.report(TASK, 0.5 + 0.5 * index / len(partitions))
        noise = len(points) - int(partition.sizes.sum())
        notes = [f"These scores leave out {count(noise, 'row')} of noise."] if noise else []
        row = []
        for score in scores:
            if score.name != "silhouette":
                row.append(score.given(getattr(partition, score.name)(), notes))
            elif reason := partition.why_incomparable:
                row.append(score.given(reason))
            else:
                row.append(score.given(silhouette_of[partition], notes + estimate_note(points)))
        found.append(row)
    return found
