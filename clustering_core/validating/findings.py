"""What was found about each cluster, before it is graded and put into words."""

from dataclasses import dataclass

# Hennig's readings of the mean Jaccard overlap.
HIGHLY_STABLE, STABLE, DOUBTFUL = 0.85, 0.75, 0.6
MOST = 0.5  # of the rows must be in clusters that can be judged
DEEP = 0.5  # a dip in which the rows are at most half as dense as on either side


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


@dataclass(frozen=True)
class Findings:
    clusters: tuple[Standing, ...]
    rows: int  # noise included
    by_chance: tuple[float, ...]  # the clearest dip between clusters in each table without groups
    bar: float  # a dip above this is real
    resamples: int
    notes: tuple[str, ...]  # what was approximated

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
