"""The findings in one plain sentence or two, short enough to sit beside a chart."""

from clustering_core.trust.findings import DEEP, HIGHLY_STABLE, STABLE, Findings
from clustering_core.wording import count, listing

SLICES = "convenient slices rather than natural groups"


def sentence(findings: Findings, natural: bool) -> str:
    if natural:
        return _natural(findings)
    return f"{_doubt(findings)}. Treat the clusters as {SLICES}."


def _natural(findings: Findings) -> str:
    steady = (findings.stability or 0) >= STABLE
    stability = "come back when rows are resampled" if steady else "shift when rows are resampled"
    if sliced := _sliced(findings):
        return (
            f"Real gaps part {len(findings.groups)} groups, but none parts {sliced}: "
            f"they may be one group cut up. The clusters {stability}."
        )
    start = f"Real gaps part the clusters, {'and' if steady else 'though'} they {stability}"
    if findings.merged:
        return f"{start}. But {_merged(findings)}: try more clusters."
    if shaky := [s.cluster for s in findings.judged if round(s.stability or 0, 2) < HIGHLY_STABLE]:
        return f"{start}, {cluster_list(shaky)} less reliably." if steady else f"{start}."
    if shallow := [s.cluster for s in findings.judged if (s.dip or 0) <= DEEP]:
        return f"{start}. There is some overlap at the edge of {cluster_list(shallow)}."
    if small := len(findings.clusters) - len(findings.judged):
        return f"{start}. Not judged: {count(small, 'cluster')} of very few rows."
    return f"{start}. Data without groups shows no such gaps."


def _doubt(findings: Findings) -> str:
    judged, groups = findings.judged, len(findings.groups)
    if not findings.clusters:
        return "Every row is noise"
    if not judged:
        return "Each cluster has too few rows to tell whether it is real"
    if groups == 1 and findings.merged:
        return f"No real gap parts the clusters, yet {_merged(findings)}: try other settings"
    if len(findings.clusters) == 1:
        return "There is only one cluster, so nothing was parted"
    if len(judged) == 1:
        return "Only one cluster has more than a handful of rows"
    if groups == 1:
        steady = (findings.stability or 0) >= STABLE
        return (
            "The cuts are repeatable, but the gaps are no clearer than in data without groups"
            if steady
            else "The gaps are no clearer than in data without groups, and resampling moves the cuts"
        )
    if findings.covered < 0.5:
        return f"Only {findings.covered:.0%} of the rows are in clusters large enough to judge"
    if sliced := _sliced(findings):
        return f"Real gaps part only {groups} groups, and none parts {sliced}: try fewer clusters"
    if findings.merged:
        return f"The clusters change when rows are resampled, and {_merged(findings)}"
    return "There are gaps, but the clusters change when rows are resampled"


def _sliced(findings: Findings) -> str:
    """The clusters of the group that is cut into most, if any is cut."""
    most = max(findings.groups, key=len)
    return cluster_list(most) if len(most) > 1 else ""


def _merged(findings: Findings) -> str:
    verb = "seems" if len(findings.merged) == 1 else "each seem"
    return f"{cluster_list(findings.merged)} {verb} to hold separate groups"


def cluster_list(numbers: list[int]) -> str:
    return f"cluster{'s' * (len(numbers) > 1)} {listing(map(str, numbers), 4)}"
