"""Whether the clusters are real: one verdict, and the usual traps. See docs/verdict.md."""

from clustering_core.validating.grading import Grade, Standing, Verdict
from clustering_core.validating.samples import HANDFUL, encoded, independent_rows, jittered_view
from clustering_core.validating.traps import traps
from clustering_core.validating.verdicts import verdict

__all__ = [
    "HANDFUL",
    "Grade",
    "Standing",
    "Verdict",
    "encoded",
    "independent_rows",
    "jittered_view",
    "traps",
    "verdict",
]
