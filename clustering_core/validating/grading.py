"""One grade and one sentence from the findings."""

from dataclasses import dataclass
from typing import Literal

from clustering_core.cache import cached, digest
from clustering_core.run import Run
from clustering_core.validating.examining import examine
from clustering_core.validating.findings import DOUBTFUL, MOST, STABLE, Findings
from clustering_core.validating.reasons import sentence

Grade = Literal["strong", "fair", "weak", "none"]


@dataclass(frozen=True, repr=False)
class Verdict(Findings):
    grade: Grade
    sentence: str

    def __repr__(self) -> str:
        return f"Verdict({self.grade!r}, {self.sentence!r})"


def verdict(run: Run) -> Verdict:
    """Whether the clusters are natural groups. The same run always gets the same verdict."""
    return _verdict(_Result(digest(run.features.points, run.analysis.algorithm), run))


def grade(findings: Findings) -> Grade:
    judged, groups = findings.judged, len(findings.groups)
    if len(findings.clusters) < 2:
        return "none"
    if groups < 2:
        return "weak" if findings.merged or not judged else "none"
    real, arbitrary = groups - 1, len(judged) - groups  # the borders between the clusters
    deep = all(each.clear for each in judged)
    # Clusters made of whole groups can still be paired up differently in a refit.
    enough = DOUBTFUL if not arbitrary and (deep or findings.merged) else STABLE
    # One cut too many is forgiven, or one in four, but not on top of clusters spent on outliers.
    wasted = arbitrary + (arbitrary > 0 and len(judged) < len(findings.clusters))
    if wasted > max(real / 3, 1) or findings.stability < enough or findings.covered < MOST:
        return "weak"
    flawed = arbitrary or findings.shaky or findings.merged
    return "strong" if deep and not flawed else "fair"


@dataclass(frozen=True)
class _Result:
    """A run keyed on its points and method, so that naming a known label checks nothing again."""

    key: str
    run: Run


@cached
def _verdict(result: _Result) -> Verdict:
    findings = examine(result.run)
    given = grade(findings)
    words = sentence(findings, natural=given in ("strong", "fair"))
    return Verdict(**vars(findings), grade=given, sentence=words)
