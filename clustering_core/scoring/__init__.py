"""How good a clustering is."""

from clustering_core.scoring.external import contingency, external_scores
from clustering_core.scoring.internal import internal_scores, scores_of, scores_of_each
from clustering_core.scoring.score import Score
from clustering_core.scoring.separation import EXACT_ROWS, estimate_note

__all__ = [
    "EXACT_ROWS",
    "Score",
    "contingency",
    "estimate_note",
    "external_scores",
    "internal_scores",
    "scores_of",
    "scores_of_each",
]
