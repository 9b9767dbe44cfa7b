"""How good a clustering is: by the rows alone, or against known labels."""

from clustering_core.scoring.external import contingency, external_scores
from clustering_core.scoring.internal import (
    EXACT_ROWS,
    internal_scores,
    likelihood_scores,
    scores_of,
    scores_of_each,
    silhouette_notices,
)
from clustering_core.scoring.score import Score
