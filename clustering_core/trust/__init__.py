"""Whether the clusters are real: one verdict, and the usual traps. See docs/verdict.md."""

from clustering_core.trust.findings import Standing
from clustering_core.trust.grading import Grade, Verdict, verdict
from clustering_core.trust.pitfalls import traps, traps_of_clusters

__all__ = ["Grade", "Standing", "Verdict", "traps", "traps_of_clusters", "verdict"]
