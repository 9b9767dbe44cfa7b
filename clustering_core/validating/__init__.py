"""Whether the clusters are real: one verdict, and the usual traps. See docs/verdict.md."""

from clustering_core.validating.findings import Standing
from clustering_core.validating.grading import Grade, Verdict, verdict
from clustering_core.validating.grain import encoded
from clustering_core.validating.pitfalls import traps

__all__ = ["Grade", "Standing", "Verdict", "encoded", "traps", "verdict"]
