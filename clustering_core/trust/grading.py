"""One grade and one sentence from the findings."""

from dataclasses import dataclass, field
from typing import Literal

from clustering_core.algorithms import Algorithm
from clustering_core.cache import cached
from clustering_core.preparing import Features
from clustering_core.run import Run
from clustering_core.trust.examining import examine
from clustering_core.trust.findings import DEEP, DOUBTFUL, HIGHLY_STABLE, STABLE, Findings
from clustering_core.trust.reasons import sentence

Grade = Literal["strong", "fair", "weak", "none"]


@dataclass(frozen=True, repr=False)
class Verdict(Findings):
    grade: Grade
    sentence: str

    def __repr__(self) -> str:
        return f"Verdict({self.grade!r}, {self.sentence!r})"


def verdict(run: Run) -> Verdict:
    """Whether the clusters are natural groups. The same run always gets the same verdict."""
    return _verdict(_Prepared(run.features.points.key, run.features), run.analysis.algorithm)


def grade(findings: Findings) -> Grade:
    judged, groups = findings.judged, len(findings.groups)
    if len(findings.clusters) < 2:
        return "none"
    if groups < 2:
        return "weak" if findings.merged or not judged else "none"
    stability = round(findings.stability or 0, 2)
    real, arbitrary = groups - 1, len(judged) - groups  # the borders between the clusters
    # Clusters that are whole groups can differ between refits only in which groups they pair up.
    enough = STABLE if arbitrary else DOUBTFUL
    # One cut too many is forgiven, or one in four, but not on top of clusters spent on outliers.
    spent = arbitrary + (0 < arbitrary and len(judged) < len(findings.clusters))
    if spent > max(real / 3, 1) or stability < enough or findings.covered < 0.5:
        return "weak"
    flawless = all(
        round(s.stability or 0, 2) >= HIGHLY_STABLE and (s.dip or 0) > DEEP for s in judged
    )
    return "strong" if flawless and not arbitrary and not findings.merged else "fair"


@dataclass(frozen=True)
class _Prepared:
    """Features keyed on their points, so that naming a known label checks nothing again."""

    key: str
    features: Features = field(repr=False)


@cached
def _verdict(prepared: _Prepared, algorithm: Algorithm) -> Verdict:
    findings = examine(prepared.features, algorithm)
    given = grade(findings)
    words = sentence(findings, natural=given in ("strong", "fair"))
    return Verdict(**vars(findings), grade=given, sentence=words)
