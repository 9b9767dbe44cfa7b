"""Scores that need only the prepared rows and their labels. Noise takes no part in them."""

from collections.abc import Collection

from clustering_core.algorithms import Algorithm, fit
from clustering_core.arrays import Ints
from clustering_core.cache import cached
from clustering_core.judging.score import Score, wanted
from clustering_core.numerics.groups import group_means
from clustering_core.points import Points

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
    from sklearn import metrics

    k = labels.max()
    found = []
    for score in wanted(INTERNAL, only):
        if score.name == "inertia":
            means = group_means(points.matrix, labels, k + 1)
            found.append(score.given(((points.matrix - means[labels]) ** 2).sum()))
        elif 1 < k < len(points):
            found.append(
                score.given(getattr(metrics, score.name + "_score")(points.matrix, labels))
            )
        else:
            found.append(score.given("It needs at least two clusters."))
    return found


@cached
def scores_of(points: Points, algorithm: Algorithm) -> list[Score]:
    return internal_scores(points, fit(points, algorithm).labels)
