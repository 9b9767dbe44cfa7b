"""The findings in a plain sentence or two, short enough to sit beside a chart."""

from clustering_core.validating.findings import MOST, STABLE, Findings
from clustering_core.wording import count, listing

SLICES = "convenient slices rather than natural groups"


def sentence(findings: Findings, natural: bool) -> str:
    if not findings.clusters:
        return "Every row is noise, so there are no clusters to judge. Try other settings."
    if len(findings.clusters) == 1:
        if findings.merged:
            return "There is only one cluster, yet it seems to hold separate groups: try for more."
        return f"There is only one cluster, with no gap seen in it. More are likely to be {SLICES}."
    if natural:
        return " ".join([_support(findings), *_reservations(findings)[:2]])
    return f"{_doubt(findings)}. Treat the clusters as {SLICES}."


def cluster_list(numbers: list[int]) -> str:
    return f"cluster{'s' * (len(numbers) > 1)} {listing(map(str, numbers), 4)}"


def _support(findings: Findings) -> str:
    if sliced := _sliced(findings):
        return (
            f"The clusters are stable and real gaps separate {len(findings.groups)} groups, but "
            f"{sliced} run together: they may be one group cut up."
        )
    if findings.stability < STABLE:
        return "Real gaps separate the clusters, but they shift when the rows are resampled."
    return (
        "The clusters come back when the rows are resampled, and the gaps between them are "
        "clearer than in data without groups."
    )


def _reservations(findings: Findings) -> list[str]:
    if findings.merged:
        return [f"{_merged(findings).capitalize()}: try more clusters."]
    if _sliced(findings):
        return []
    said = []
    if findings.shaky and findings.stability >= STABLE:
        said.append(f"Less stable: {cluster_list(findings.shaky)}.")
    if shallow := [each.cluster for each in findings.judged if not each.clear]:
        said.append(f"Some overlap at the edge of {cluster_list(shallow)}.")
    if small := len(findings.clusters) - len(findings.judged):
        said.append(f"Too small to judge: {count(small, 'cluster')}.")
    return said


def _doubt(findings: Findings) -> str:
    judged, groups = findings.judged, len(findings.groups)
    if not judged:
        return "Each cluster has too few rows to tell whether it is real"
    if groups == 1 and findings.merged:
        return f"No real gap separates the clusters, yet {_merged(findings)}: try other settings"
    if len(judged) == 1:
        return "Only one cluster has more than a handful of rows"
    if groups == 1:
        if all((each.stability or 0) >= STABLE for each in judged):
            return (
                "The cuts are repeatable, but the gaps are no clearer than in data without groups"
            )
        return "The gaps are no clearer than in data without groups, and resampling moves the cuts"
    if findings.covered < MOST:
        return f"Only {findings.covered:.0%} of the rows are in clusters large enough to judge"
    if sliced := _sliced(findings):
        return f"Gaps show only {groups} groups, and {sliced} run together: try fewer clusters"
    if findings.merged:
        return f"The clusters change when the rows are resampled, and {_merged(findings)}"
    return "There are gaps, but the clusters change when the rows are resampled"


def _sliced(findings: Findings) -> str:
    """The clusters of the group that is cut into most, if any is cut."""
    most = max(findings.groups, key=len)
    return cluster_list(most) if len(most) > 1 else ""


def _merged(findings: Findings) -> str:
    verb = "seems" if len(findings.merged) == 1 else "each seem"
    return f"{cluster_list(findings.merged)} {verb} to hold separate groups"
