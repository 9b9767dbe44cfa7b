"""How good a clustering is, and which setting to choose."""

from clustering_core.judging.external import contingency, external_scores
from clustering_core.judging.internal import internal_scores, scores_of
from clustering_core.judging.score import Score
from clustering_core.judging.sweeping import Sweep, settle, sweep

__all__ = [
    "Score",
    "Sweep",
    "contingency",
    "external_scores",
    "internal_scores",
    "scores_of",
    "settle",
    "sweep",
]
