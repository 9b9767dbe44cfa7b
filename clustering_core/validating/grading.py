"""What the checks found about each cluster, as one grade and a plain sentence or two."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from clustering_core.wording import count, listing

Grade = Literal["strong", "fair", "weak", "none"]

# Hennig's readings of the mean Jaccard overlap.
HIGHLY_STABLE, STABLE, DOUBTFUL = 0.85, 0.75, 0.6
MOST = 0.5  # of the rows must be in clusters that can be judged
DEEP = 0.5  # a dip in which the rows are at most half as dense as on either side

SLICES = "convenient slices rather than natural groups"


@dataclass(frozen=True)
class Standing:
    """One cluster. With too few rows to judge, `dip` and `group` are None."""

    cluster: int
    size: int
    stability: float | None  # its mean Jaccard overlap with its best match in refits, to 2 places
    dip: float | None  # how far the rows thin out at its least clear border, from 0 to 1
    group: int | None  # the first cluster of the natural group that it is, or is a slice of
    holds_groups: bool  # there is a deep dip inside it

    @property
    def clear(self) -> bool:
        """Whether all of its borders are deep."""
        return (self.dip or 0) > DEEP

    @property
    def reading(self) -> str:
        if self.group is None or self.stability is None:
            return "too few rows to judge"
        if self.stability >= STABLE:
            return "highly stable" if self.stability >= HIGHLY_STABLE else "stable"
        return "doubtful" if self.stability >= DOUBTFUL else "not to be trusted"


@dataclass(frozen=True, repr=False)
class Verdict:
    clusters: tuple[Standing, ...]
    rows: int  # noise included
    by_chance: tuple[float, ...]  # the deepest dip between clusters in each table without groups
    bar: float  # a dip above this is real
    resamples: int
    notes: tuple[str, ...]  # what was approximated

    @cached_property
    def grade(self) -> Grade:
        return _grade(self)

    @property
    def sentence(self) -> str:
        """Short enough to sit beside a chart."""
        return _sentence(self)

    def __repr__(self) -> str:
        return f"Verdict({self.grade!r}, {self.sentence!r})"

    @property
    def judged(self) -> list[Standing]:
        return [standing for standing in self.clusters if standing.group is not None]

    @property
    def groups(self) -> list[list[int]]:
        """The clusters that make up each natural group."""
        groups: dict[int | None, list[int]] = {}
        for standing in self.judged:
            groups.setdefault(standing.group, []).append(standing.cluster)
        return list(groups.values())

    @property
    def merged(self) -> list[int]:
        return [standing.cluster for standing in self.judged if standing.holds_groups]

    @property
    def covered(self) -> float:
        """The share of the rows that are in clusters large enough to judge."""
        return sum(standing.size for standing in self.judged) / self.rows

    @property
    def shaky(self) -> list[int]:
        return [each.cluster for each in self.judged if (each.stability or 0) < HIGHLY_STABLE]

    @property
    def stability(self) -> float:
        """The mean over the judged clusters, weighted by size."""
        total = sum((each.stability or 0) * each.size for each in self.judged)
        return total / max(sum(each.size for each in self.judged), 1)


def _grade(verdict: Verdict) -> Grade:
    judged, groups = verdict.judged, len(verdict.groups)
    if len(verdict.clusters) < 2:
        return "none"
    if groups < 2:
        return "weak" if verdict.merged or not judged else "none"
    real, arbitrary = groups - 1, len(judged) - groups  # the borders between the clusters
    deep = all(each.clear for each in judged)
    # Clusters made of whole groups can still be paired up differently in a refit.
    enough = DOUBTFUL if not arbitrary and (deep or verdict.merged) else STABLE
    # One cut too many is forgiven, or one in four, but not on top of clusters spent on outliers.
    wasted = arbitrary + (arbitrary > 0 and len(judged) < len(verdict.clusters))
    if wasted > max(real / 3, 1) or verdict.stability < enough or verdict.covered < MOST:
        return "weak"
    flawed = arbitrary or verdict.shaky or verdict.merged
    return "strong" if deep and not flawed else "fair"


def _sentence(verdict: Verdict) -> str:
    if not verdict.clusters:
        return "Every row is noise, so there are no clusters to judge. Try other settings."
    if len(verdict.clusters) == 1:
        if verdict.merged:
            return "There is only one cluster, yet it seems to hold separate groups: try for more."
        return f"There is only one cluster, with no gap seen in it. More are likely to be {SLICES}."
    if verdict.grade in ("strong", "fair"):
        return " ".join([_support(verdict), *_reservations(verdict)[:2]])
    return f"{_doubt(verdict)}. Treat the clusters as {SLICES}."


def cluster_list(numbers: list[int]) -> str:
    return f"cluster{'s' * (len(numbers) > 1)} {listing(map(str, numbers), 4)}"


def _support(verdict: Verdict) -> str:
    if sliced := _sliced(verdict):
        return (
            f"The clusters are stable and real gaps separate {len(verdict.groups)} groups, but "
            f"{sliced} run together: they may be one group cut up."
        )
    if verdict.stability < STABLE:
        return "Real gaps separate the clusters, but they shift when the rows are resampled."
    return (
        "The clusters come back when the rows are resampled, and the gaps between them are "
        "clearer than in data without groups."
    )


def _reservations(verdict: Verdict) -> list[str]:
    if verdict.merged:
        return [f"{_merged(verdict).capitalize()}: try more clusters."]
    if _sliced(verdict):
        return []
    said = []
    if verdict.shaky and verdict.stability >= STABLE:
        said.append(f"Less stable: {cluster_list(verdict.shaky)}.")
    if shallow := [each.cluster for each in verdict.judged if not each.clear]:
        said.append(f"Some overlap at the edge of {cluster_list(shallow)}.")
    if small := len(verdict.clusters) - len(verdict.judged):
        said.append(f"Too small to judge: {count(small, 'cluster')}.")
    return said


def _doubt(verdict: Verdict) -> str:
    judged, groups = verdict.judged, len(verdict.groups)
    if not judged:
        return "Each cluster has too few rows to tell whether it is real"
    if groups == 1 and verdict.merged:
        return f"No real gap separates the clusters, yet {_merged(verdict)}: try other settings"
    if len(judged) == 1:
        return "Only one cluster has more than a handful of rows"
    if groups == 1:
        if all((each.stability or 0) >= STABLE for each in judged):
            return (
                "The cuts are repeatable, but the gaps are no clearer than in data without groups"
            )
        return "The gaps are no clearer than in data without groups, and resampling moves the cuts"
    if verdict.covered < MOST:
        return f"Only {verdict.covered:.0%} of the rows are in clusters large enough to judge"
    if sliced := _sliced(verdict):
        return f"Gaps show only {groups} groups, and {sliced} run together: try fewer clusters"
    if verdict.merged:
        return f"The clusters change when the rows are resampled, and {_merged(verdict)}"
    return "There are gaps, but the clusters change when the rows are resampled"


def _sliced(verdict: Verdict) -> str:
    """The clusters of the group that is cut into most, if any is cut."""
    most = max(verdict.groups, key=len)
    return cluster_list(most) if len(most) > 1 else ""


def _merged(verdict: Verdict) -> str:
    verb = "seems" if len(verdict.merged) == 1 else "each seem"
    return f"{cluster_list(verdict.merged)} {verb} to hold separate groups"
