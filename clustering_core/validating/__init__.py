"""Whether the clusters are real: one verdict, and the usual traps. See docs/verdict.md."""

from clustering_core.validating.borders import condensed
from clustering_core.validating.findings import Standing
from clustering_core.validating.grading import Grade, Verdict, verdict
from clustering_core.validating.grain import encoded, smoothed
from clustering_core.validating.pitfalls import traps
from clustering_core.validating.samples import HANDFUL, witnesses

__all__ = [
    "HANDFUL",
    "Grade",
    "Standing",
    "Verdict",
    "condensed",
    "encoded",
    "smoothed",
    "traps",
    "verdict",
    "witnesses",
]
