"""What every output says about a run. Each part is worked out when an output first needs it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import zip_longest
from typing import Any, Self

import numpy as np

from clustering_core import explaining, scoring, validating
from clustering_core.arrays import Floats
from clustering_core.assigning.model import UNSAID
from clustering_core.explaining import (
    FEWEST,
    NOISE,
    DecisionRule,
    Line,
    Profile,
    ReportSettings,
    Trait,
    Variable,
    percent,
)
from clustering_core.exporting.privacy import Screen, shares_shown
from clustering_core.exporting.text import printable
from clustering_core.figures import HeatMap, Legend, heat_picture, is_two_way
from clustering_core.figures.picture import Picture, Point
from clustering_core.preparing import require
from clustering_core.problems import Notice, Problem
from clustering_core.reading import Source
from clustering_core.run import Run
from clustering_core.shortening import abridged
from clustering_core.wording import count, quote

ClusterNames = Sequence[str] | Mapping[int, str]

MOST_TEMPLATE_MB = 50
FEW = 6  # clusters, whose names fit side by side
WITHHELD = f"With under {FEWEST} rows, its figures would give a row away, so none are shown."


@dataclass(frozen=True)
class Group:
    """A cluster or, as cluster 0, the noise."""

    cluster: int
    name: str
    size: int
    share: float  # of the rows that were clustered, noise included, by weight
    traits: tuple[Trait, ...] = ()
    typical: tuple[str, ...] = ()  # row names
    standing: validating.Standing | None = None
    withheld: bool = False
    description: str = ""
    # Of the amount. There are no parts where a total is negative.
    total: float | None = None
    mean: float | None = None
    part: float | None = None
    losing: float | None = None  # of a profit: the share of the rows that make a loss

    @property
    def title(self) -> str:
        return f"{self.cluster} · {self.name}" if self.cluster else self.name

    @property
    def stability(self) -> str:
        return explaining.stability_of(self.standing) if self.standing else ""


@dataclass(frozen=True, eq=False)
class Summary:
    run: Run
    given: Mapping[int, str]  # the analyst's names, by cluster
    include_rows: bool  # whether single rows may be named and described
    chosen_amount: str | None = None  # "" for none; else one is proposed
    report: ReportSettings = UNSAID
    template: Source | None = None

    @classmethod
    def of(
        cls,
        run: Run,
        names: ClusterNames | None = None,
        include_rows: bool = False,
        amount: str | None = None,
        report: ReportSettings | Mapping[str, Any] | None = None,
        template: Source | None = None,
    ) -> Self:
        k = run.clustering.k
        if names is not None and not isinstance(names, Mapping):
            if isinstance(names, str) or not hasattr(names, "__len__") or len(names) != k:
                message = f"Give a list of {count(k, 'name')}, or a dict such as {{1: 'Regulars'}}."
                raise Problem("bad_names", message)
            names = dict(enumerate(names, 1))
        for cluster, name in (names or {}).items():
            if cluster not in range(1, k + 1) or not isinstance(name, str) or not printable(name):
                raise Problem("bad_names", f"Give names as text, for clusters from 1 to {k}.")
        given = {at: name.encode(errors="replace").decode() for at, name in (names or {}).items()}
        if amount:
            (amount,) = require([amount], explaining.amounts(run.features))
        return cls(run, given, include_rows, amount, _report(report or {}, k), template)

    @cached_property
    def names(self) -> tuple[str, ...]:
        """For clusters 1 to k."""
        if len(self.given) == self.run.clustering.k:
            return tuple(name for _, name in sorted(self.given.items()))
        proposed = explaining.proposed_names(self.run)
        return tuple(self.given.get(cluster, name) for cluster, name in enumerate(proposed, 1))

    @property
    def title(self) -> str:
        return printable(self.report.title or explaining.proposed_title(self.run, self.noun))

    @cached_property
    def noun(self) -> str:
        """What the rows are called, in the plural."""
        return printable(self.report.noun) or explaining.proposed_noun(self.run)

    @property
    def headline(self) -> str:
        run = self.run
        words = (
            f"{run.analysis.algorithm.title} put {count(int(run.clustering.sizes.sum()), 'row')} "
            f"in {count(run.clustering.k, 'cluster')}."
        )
        if edits := run.analysis.edits:
            words = (
                f"{count(int(run.clustering.sizes.sum()), 'row')} are in "
                f"{count(run.clustering.k, 'cluster')}, made by {run.analysis.algorithm.title} and "
                f"edited by hand ({edits.tally})."
            )
        if not run.clustering.k:
            words = f"{run.analysis.algorithm.title} found no clusters."
        if self.noise:
            words += f" Noise, in no cluster: {count(self.noise, 'row')}."
        if left_out := len(run.features.left_out):
            words += f" Left out: {count(left_out, 'row')}."
        if name := run.analysis.preparation.weights:
            words += f" Shares and averages are weighted by {quote(printable(name))}."
        return words

    @property
    def noise(self) -> int:
        return self.run.clustering.noise

    @property
    def fewest(self) -> int:
        """How many rows must stand behind a figure."""
        return 1 if self.include_rows else FEWEST

    @cached_property
    def groups(self) -> dict[int, Group]:
        """Clusters 1 to k, then any noise as 0."""
        shares, groups = shares_shown(self.run, self.fewest).tolist(), {}
        texts = self.report.descriptions
        for standing, name, portrait, text in zip_longest(
            self.verdict.clusters, self.names, self._portraits, texts
        ):
            cluster, size = standing.cluster, standing.size
            traits = self._screen.traits(portrait.traits if portrait else (), cluster)
            traits = tuple(replace(own, line=self._with_unit(own.line)) for own in traits)
            text = text or (explaining.description(traits) if traits else "")
            if withheld := size < self.fewest:  # its words may be made of its cells
                name, text = "Very small cluster", ""
            typical = portrait.typical_names if portrait and self.include_rows else ()
            groups[cluster] = Group(
                cluster, name, size, shares[cluster - 1], traits, typical, standing, withheld, text
            )
        if noise := self.noise:
            rest = 1 - sum(shares)
            groups[0] = Group(0, NOISE, noise, rest, withheld=noise < self.fewest)
        figures = self._amounts(self.amount) if self.amount else {}
        return {at: replace(group, **figures.get(at, {})) for at, group in groups.items()}

    @cached_property
    def amount(self) -> str | None:
        """Unless one is chosen, the sales or profit that is spread most unevenly."""
        if self.chosen_amount is not None:
            return self.chosen_amount or None

        def unevenness(amount: str) -> float:
            totals = explaining.summary_table(self.run, amount)["sum"]
            parts = totals.drop(0, errors="ignore") / (totals.abs().sum() or 1)
            return float(np.abs(parts - self.run.shares).sum())

        return max(explaining.proposed_amounts(self.run), key=unevenness, default=None)

    def _amounts(self, amount: str) -> dict[int, dict[str, Any]]:
        table = explaining.summary_table(self.run, amount)
        few = table["count"] < self.fewest
        if 0 < table["count"][few].sum() < self.fewest:  # theirs would be the rest of the whole
            return {}
        figures = {
            at: {"total": total, "mean": mean, "part": None if np.isnan(part) else part}
            for at, total, mean, part in table.loc[~few, ["sum", "mean", "share"]].itertuples()
        }
        if explaining.is_gain(self.amount_title):
            losses = explaining.losses(self.run, amount)
            for at, rows, share in losses.itertuples() if losses["rows"].any() else ():
                sides = rows, table["count"][at] - rows
                if at in figures and not any(0 < side < self.fewest for side in sides):
                    figures[at]["losing"] = share
        return figures

    @property
    def amount_title(self) -> str:
        return printable(self.run.table.codebook.title(self.amount or ""))

    @cached_property
    def units(self) -> dict[str, str]:
        """By column, where the analyst's unit stands in for the file's."""
        unit = printable(self.report.unit)
        return explaining.units_given(self.run, self.amount, unit) if unit else {}

    @property
    def unit(self) -> str:
        """The amount's."""
        if not self.amount:
            return ""
        first = explaining.amounts(self.run.features)[self.amount][0]
        return self.units.get(first) or self.run.table.units.get(first, "")

    def in_units(self, value: float) -> str:
        """Beside amounts in the hundreds, one in the tens goes without a decimal too."""
        large = self.unit != "%" and any(abs(g.mean or 0) >= 100 for g in self.groups.values())
        return explaining.in_units(
            round(value) if large and abs(value) >= 10 else value, self.unit, 3
        )

    @property
    def value_titles(self) -> list[str]:
        """Of the figures after the total in a table of size against value."""
        return ["Average", *["At a loss"] * any(g.losing is not None for g in self.groups.values())]

    def values(self, group: Group) -> list[str]:
        """The total, then those of `value_titles`."""
        amounts = ("–" if v is None else self.in_units(v) for v in (group.total, group.mean))
        losing = "–" if group.losing is None else percent(group.losing)
        return [*amounts, losing][: 1 + len(self.value_titles)]

    def with_unit(self, variable: Variable) -> Variable:
        unit = self.units.get(variable.name)
        return replace(variable, unit=unit) if unit else variable

    def _with_unit(self, line: Line) -> Line:
        return replace(line, variable=self.with_unit(line.variable)) if self.units else line

    def size_words(self, group: Group) -> str:
        """Such as "12% of customers (108), 48% of Revenue"."""
        base = "base " * (self.run.weights is not None)
        words = f"{percent(group.share)} of {self.noun} ({base}{group.size:,})"
        if group.total is None:
            return words
        much = self.in_units(group.total) if group.part is None else percent(group.part)
        return f"{words}, {much} of {self.amount_title}"

    def clusters(self, most: int) -> list[Group]:
        """The largest, without the noise."""
        return [group for group in self.groups.values() if 0 < group.cluster <= most]

    def rules(self, cluster: int) -> list[str]:
        """A sentence for each rule that picks the cluster out."""
        if not cluster or self.groups[cluster].withheld:
            return []
        shown = filter(self._screen.shows_rule, explaining.rules(self.run)[cluster - 1])
        return [
            f"{'Or' if at else 'Rule of thumb'}: {_conditions(rule, self.with_unit)}. That finds "
            f"{percent(rule.coverage)} of them, and is right {percent(rule.precision)} of "
            "the time."
            for at, rule in enumerate(shown)
        ]

    @cached_property
    def legend(self) -> Legend:
        clusters = self.clusters(self.run.clustering.k)
        return Legend.of(self.run, tuple(printable(group.name) for group in clusters))

    def colour(self, cluster: int) -> str:
        """As "#rrggbb"."""
        return self.legend.code(cluster)

    @cached_property
    def verdict(self) -> validating.Verdict:
        return validating.verdict(self.run)

    @cached_property
    def cautions(self) -> list[str]:
        """Reasons to doubt the result, most important first."""
        traps = validating.traps(self.run)
        return self.told([n for n in (*traps, *self.run.notices) if n.level == "warning"])

    def told(self, notices: Sequence[Notice]) -> list[str]:
        titled = (notice.titled(self.run.table.codebook.named) for notice in notices)
        return [(n if self.include_rows else n.without_cells()).message for n in titled]

    @cached_property
    def scores(self) -> list[scoring.Score]:
        """Those against the known label last."""
        run, known = self.run, self.run.analysis.preparation.known_label
        scores = scoring.scores_of(run.features.points, run.clustering)
        scores = scores + scoring.likelihood_scores(run.clustering)
        if known is None or known not in run.table.kinds:
            return scores
        truth, weights = run.features.column(known), run.features.points.weights
        return scores + scoring.external_scores(run.clustering.labels, truth, weights=weights)

    @cached_property
    def profile(self) -> Profile:
        found = self._screen.profile(explaining.profile(self.run))
        return replace(found, lines=tuple(map(self._with_unit, found.lines)))

    def figures(self, line: int, places: Sequence[int]) -> list[str]:
        """A line of the profile as printed. Among many clusters, "Agree (4.1)" is just "4.1"."""
        return self.profile.figures(line, places, brief=len(places) > FEW)

    def shading(self, places: Sequence[int]) -> str:
        """How to read the profile's table."""
        words = f"Averages, or shares of {self.noun}. Orange is above overall, and blue below."
        if len(places) > FEW and any(ln.variable.kind == "ordered" for ln in self.profile.lines):
            words += " Ordered answers count up from 1."
        return words

    def averages(self, line: Line) -> Floats:
        """By cluster, noise first; NaN where too few rows stand behind one."""
        return next(own for at, own in self._screen.averages.items() if self._with_unit(at) == line)

    def telling_lines(self, most: int, only_clustered: bool = False) -> list[int]:
        """The profile's lines on which the clusters differ most, in its order.

        A series is there as its average: a table of 52 weeks says less than their curve.
        """
        sizes = [self.groups[cluster].size for cluster in self.profile.clusters]
        strength = (self.profile.differences**2 @ np.sqrt(sizes)).round(9)
        variables = [line.variable for line in self.profile.lines]
        ranked = np.argsort(-strength, kind="stable").tolist()
        alone = [at for at in ranked if not variables[at].block or variables[at].part != "column"]
        return sorted([at for at in alone if variables[at].clustered >= only_clustered][:most])

    @cached_property
    def _portraits(self) -> tuple[explaining.Portrait, ...]:
        return explaining.portraits(self.run)

    @cached_property
    def _screen(self) -> Screen:
        return Screen.of(self.run, self.fewest)


def _report(given: ReportSettings | Mapping[str, Any], k: int) -> ReportSettings:
    """Descriptions are a list for clusters 1 to k, or a dict for some of them."""
    if not isinstance(given, ReportSettings | Mapping):
        raise Problem("bad_setting", "Give the report as a dict, such as {'noun': 'customers'}.")
    fields = {str(name): value for name, value in dict(given).items()}
    texts = fields.get("descriptions", ())
    if isinstance(texts, Mapping) and all(cluster in range(1, k + 1) for cluster in texts):
        fields["descriptions"] = texts = [texts.get(at, "") for at in range(1, k + 1) if texts]
    if not isinstance(texts, list | tuple) or len(texts) not in (0, k):
        raise Problem("bad_setting", f"Give descriptions as text, for clusters from 1 to {k}.")
    return ReportSettings.of(**fields)


def _conditions(rule: DecisionRule, with_unit: Callable[[Variable], Variable]) -> str:
    """A name of several words is quoted, or a survey's questions would run together."""
    names = (abridged(c.variable.title, c.variable.short, 56) for c in rule.conditions)
    return ", and ".join(
        f"{quote(name) if ' ' in name and '“' not in name else name} "
        f"{replace(own, variable=with_unit(own.variable)).words}"
        for name, own in zip(names, rule.conditions, strict=True)
    )


def saved_heat_map(summary: Summary) -> Picture:
    """It is a file of rows, as a CSV is, so it has them all."""
    run, settings = summary.run, summary.report.heat_map
    require(settings.strips or (), [*run.table.kinds])
    heat = HeatMap.of(run, settings)
    return heat_picture(heat, Legend.of(run, summary.names), run.clustering.used["height"])


def reported_heat_map(summary: Summary, most: int, size: Point | None = None) -> Picture | None:
    """Of up to `most` columns. None for a result that has no tree, or few columns."""
    run, settings = summary.run, summary.report.heat_map
    if not (run.clustering.tree and is_two_way(run.features)):
        return None
    if summary.include_rows:
        heat = HeatMap.of(run, settings, most)
    elif sum(not group.withheld for group in summary.groups.values()) > 1:
        heat = HeatMap.of_clusters(run, settings, most, summary.fewest)
    else:
        return None
    return heat_picture(heat, summary.legend, run.clustering.used["height"], size)
