"""Scores that only a method with a model of the rows has."""

from collections.abc import Collection

from clustering_core.algorithms import Clustering
from clustering_core.scoring.score import Score, wanted

LIKELIHOOD = (
    Score(
        "log_likelihood",
        "Log-likelihood",
        "How probable all the rows are under the model. It rises as clusters are added.",
    ),
    Score("bic", "BIC", "Fit against complexity. Lower is better, on the same rows and columns."),
)
EDITED = "It is of the method’s own clusters, and these were edited by hand."


def likelihood_scores(clustering: Clustering, only: Collection[str] | None = None) -> list[Score]:
    measured = (s for s in wanted(LIKELIHOOD, only) if s.name in clustering.unedited.measures)
    return [score.given(clustering.measures.get(score.name, EDITED)) for score in measured]
