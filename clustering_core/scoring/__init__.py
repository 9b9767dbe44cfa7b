"""How good a clustering is."""

from clustering_core.scoring.external import contingency, external_scores
from clustering_core.scoring.internal import internal_scores, scores_of
from clustering_core.scoring.score import Score
from clustering_core.scoring.separation import EXACT_ROWS

__all__ = ["EXACT_ROWS", "Score", "contingency", "external_scores", "internal_scores", "scores_of"]
