"""What the checks found about each cluster, as a kind, a grade and a plain sentence or two."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Literal

from clustering_core.wording import count, listing

Grade = Literal["strong", "fair", "weak", "none"]
Kind = Literal["natural", "reproducible", "arbitrary"]  # Dolnicar and Leisch's distinction

# Hennig's readings of the mean Jaccard overlap.
HIGHLY_STABLE, STABLE, DOUBTFUL = 0.85, 0.75, 0.6
MOST = 0.5  # of the rows must be in clusters that can be judged
DEEP = 0.5  # a dip in which the rows are at most half as dense as on either side
SHALLOW = 0.3  # one cloud in thirty has a dip that passes the bar, but seldom one this deep
PLAIN = 0.75  # a dip that needs no other evidence

REPRODUCIBLE = 0.8  # the mean stability from which cuts count as coming back

TITLES = {
    "natural": "Natural groups",
    "reproducible": "Reproducible segments",
    "arbitrary": "Arbitrary cuts",
}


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
    by_codes: bool = False  # the gaps are gone without the category and yes/no columns
    needed: float = REPRODUCIBLE  # the stability that counts as reproducible for this table
    edited: bool = False

    @cached_property
    def grade(self) -> Grade:
        return _grade(self)

    @cached_property
    def kind(self) -> Kind:
        return _kind(self)

    @property
    def title(self) -> str:
        """The kind as a heading, or why there is nothing to judge."""
        if len(self.clusters) < 2:
            return "One cluster" if self.clusters else "No clusters"
        return TITLES[self.kind] if self.testable else "Too few rows to judge"

    @property
    def sentence(self) -> str:
        """What the analyst may claim. Short enough to sit beside a chart."""
        return _sentence(self, True)

    @property
    def statement(self) -> str:
        """The same facts for a report's readers, without the advice to the analyst."""
        return _sentence(self, False)

    @property
    def evidence(self) -> str:
        """The grade in words. That of segments is no fault, and must not read as one."""
        words = f"Evidence of gaps between the clusters: {self.grade}"
        return words + (", and segments need no gaps." if self.kind == "reproducible" else ".")

    def __repr__(self) -> str:
        return f"Verdict({self.kind!r}, {self.grade!r}, {self.sentence!r})"

    @property
    def testable(self) -> bool:
        return len(self.judged) > 1 and self.covered >= MOST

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
    def faint(self) -> bool:
        """Whether the grade rests on one gap alone, which is too slight for a claim."""
        unsteady = self.less_stable_than(DOUBTFUL) and not self.merged
        deepest = max((each.dip or 0 for each in self.judged), default=0)
        alone = self.grade in ("strong", "fair") and len(self.groups) == 2
        return alone and deepest <= (PLAIN if unsteady else SHALLOW)

    @property
    def merged(self) -> list[int]:
        return [standing.cluster for standing in self.judged if standing.holds_groups]

    @property
    def covered(self) -> float:
        """The share of the rows that are in clusters large enough to judge."""
        return sum(standing.size for standing in self.judged) / self.rows

    def less_stable_than(self, bar: float) -> list[int]:
        return [each.cluster for each in self.judged if (each.stability or 0) < bar]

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
    flawed = arbitrary or verdict.less_stable_than(HIGHLY_STABLE) or verdict.merged
    return "strong" if deep and not flawed else "fair"


def _kind(verdict: Verdict) -> Kind:
    slices = {cluster for group in verdict.groups if len(group) > 1 for cluster in group}
    gaps = verdict.grade in ("strong", "fair") and not (verdict.by_codes or verdict.faint)
    if gaps and slices.isdisjoint(verdict.less_stable_than(STABLE)):
        return "natural"
    steady = verdict.stability >= verdict.needed and not verdict.less_stable_than(DOUBTFUL)
    return "reproducible" if verdict.testable and steady else "arbitrary"


def _sentence(verdict: Verdict, advice: bool) -> str:
    words = {"natural": _natural, "reproducible": _reproducible, "arbitrary": _arbitrary}
    said = (words[verdict.kind] if verdict.testable else _unproven)(verdict, advice)
    return " ".join(islice(said, 3)) + " Judged as edited by hand." * verdict.edited


def _unproven(verdict: Verdict, advice: bool) -> Iterator[str]:
    if not verdict.clusters:
        yield "Every row is noise, so there are no clusters to judge."
        yield from ["Try other settings."] * advice
    elif len(verdict.clusters) > 1:
        yield f"{_untestable(verdict)}. The clusters describe these rows, and prove nothing more."
    elif verdict.merged:
        more = ": try for more" * advice
        yield f"There is only one cluster, yet it seems to hold separate groups{more}."
    else:
        yield "There is only one cluster, with no gap seen in it. More may make useful segments."


def cluster_list(numbers: list[int]) -> str:
    return f"cluster{'s' * (len(numbers) > 1)} {listing(map(str, numbers), 4)}"


def _untestable(verdict: Verdict) -> str:
    if not verdict.judged:
        return "Each cluster has too few rows to tell whether it is real"
    if len(verdict.judged) == 1:
        return "Only one cluster has more than a handful of rows"
    return f"Only {verdict.covered:.0%} of the rows are in clusters large enough to judge"


def _natural(verdict: Verdict, advice: bool) -> Iterator[str]:
    if sliced := _sliced(verdict):
        start = "You can report" if advice else "There are"
        yield f"{start} {len(verdict.groups)} distinct groups: real gaps separate them."
        yield f"Within one of them, {sliced} run together but come back on resampling."
    elif verdict.stability < STABLE:
        yield "Real gaps separate the clusters, but they shift when the rows are resampled."
    else:
        yield (
            f"{'You can call these' if advice else 'These are'} distinct groups: real gaps "
            "separate them, and they come back when the rows are resampled."
        )
    if verdict.merged:
        yield f"{_merged(verdict).capitalize()}{': try more clusters' * advice}."
    elif not sliced:
        if (shaky := verdict.less_stable_than(HIGHLY_STABLE)) and verdict.stability >= STABLE:
            yield f"Less stable: {cluster_list(shaky)}."
        if shallow := [each.cluster for each in verdict.judged if not each.clear]:
            yield f"Some overlap at the edge of {cluster_list(shallow)}."
        yield from _unjudged(verdict)


def _reproducible(verdict: Verdict, advice: bool) -> Iterator[str]:
    called = "call them segments" if advice else "they are segments"
    yield "Sound to use: the same segments come back when the rows are resampled."
    if verdict.by_codes:
        yield f"Only categories set them apart, so {called} rather than natural groups."
    elif verdict.faint:
        yield f"The one gap is faint and may be chance, so {called} rather than groups."
    elif len(verdict.groups) > 1 and _sliced(verdict):
        start = "Call them segments: they" if advice else "They"
        yield f"{start} are finer than the {_gaps(verdict)}."
    else:
        yield f"No real gaps part them, so {called} rather than natural groups."
    if shaky := verdict.less_stable_than(STABLE):
        yield f"Less stable: {cluster_list(shaky)}."
    if verdict.merged and not verdict.by_codes:
        yield f"{_merged(verdict).capitalize()}."
    yield from _unjudged(verdict)


def _arbitrary(verdict: Verdict, advice: bool) -> Iterator[str]:
    moving = verdict.less_stable_than(STABLE)
    if moving and len(moving) <= len(verdict.judged) / 2:
        cause = f"Resampling the rows changes {cluster_list(moving)}"
    elif not moving and verdict.needed > REPRODUCIBLE:
        cause = "The rows form one round cloud that could as well be cut elsewhere"
    else:
        cause = "The clusters change when the rows are resampled"
    if not advice:
        yield f"{cause}, so this is one way to divide the rows, and not a finding."
        return
    yield f"{cause}, so don’t present this result as a finding."
    if len(verdict.groups) > 1 and _sliced(verdict) and not (verdict.by_codes or verdict.faint):
        yield f"Try fewer clusters: there are {_gaps(verdict)}."
    elif verdict.merged:
        yield f"{_merged(verdict).capitalize()}: try other settings."
    else:
        yield "Try another number of clusters, or other columns."


def _gaps(verdict: Verdict) -> str:
    return f"{len(verdict.groups)} groups that gaps separate"


def _unjudged(verdict: Verdict) -> Iterator[str]:
    if small := len(verdict.clusters) - len(verdict.judged):
        yield f"Too small to judge: {count(small, 'cluster')}."


def _sliced(verdict: Verdict) -> str:
    """The clusters of the group that is cut into most, if any is cut."""
    most = max(verdict.groups, key=len)
    return cluster_list(most) if len(most) > 1 else ""


def _merged(verdict: Verdict) -> str:
    verb = "seems" if len(verdict.merged) == 1 else "each seem"
    return f"{cluster_list(verdict.merged)} {verb} to hold separate groups"
