"""What every output says about a run. Each part is worked out when an output first needs it."""

import platform
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from importlib.metadata import version
from itertools import zip_longest
from typing import Self

import numpy as np

from clustering_core import explaining, scoring, validating
from clustering_core.arrays import Floats
from clustering_core.comparing import spelled_setting
from clustering_core.explaining import FEWEST, NOISE, DecisionRule, Line, Profile, Trait, percent
from clustering_core.exporting.privacy import Screen
from clustering_core.exporting.text import printable
from clustering_core.figures import Legend
from clustering_core.preparing import decisions, require
from clustering_core.problems import Notice, Problem
from clustering_core.reading import describe
from clustering_core.run import Run
from clustering_core.shaping import source_of, stages_of
from clustering_core.shortening import abridged
from clustering_core.version import __version__
from clustering_core.wording import count, listing, quote

ClusterNames = Sequence[str] | Mapping[int, str]

FEW = 6  # clusters, whose names fit side by side
WITHHELD = f"With under {FEWEST} rows, its figures would give a row away, so none are shown."

PACKAGES = ("numpy", "pandas", "scipy", "scikit-learn")
SCALED = {
    "standard": "Each column was turned into z-scores, to give each an equal say.",
    "minmax": "Each column was scaled to run from 0 to 1 (min-max).",
    "robust": "Each column was centred on its median and divided by its interquartile range.",
    "none": "The columns were not scaled, so those with big numbers count for most.",
}
ENCODED = {
    "categories": "Each category became a 0/1 column.",
    "ordered": "Ordered answers were numbered from the lowest.",
    "yes_no": "Yes and no became 1 and 0.",
}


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
    part: float | None = None  # its share of the amount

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
    amount: str | None = None  # to share out among the clusters

    @classmethod
    def of(
        cls,
        run: Run,
        names: ClusterNames | None = None,
        include_rows: bool = False,
        amount: str | None = None,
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
        if amount is not None:
            (amount,) = require([amount], explaining.amounts(run.features))
        return cls(run, given, include_rows, amount)

    @cached_property
    def names(self) -> tuple[str, ...]:
        """For clusters 1 to k."""
        proposed = explaining.proposed_names(self.run)
        return tuple(self.given.get(cluster, name) for cluster, name in enumerate(proposed, 1))

    @property
    def title(self) -> str:
        return f"Clusters in {printable(self.run.table.name)}"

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
        return len(self.run.features.points) - int(self.run.clustering.sizes.sum())

    @property
    def fewest(self) -> int:
        """How many rows must stand behind a figure."""
        return 1 if self.include_rows else FEWEST

    @cached_property
    def groups(self) -> dict[int, Group]:
        """Clusters 1 to k, then any noise as 0."""
        points, groups = self.run.features.points, {}
        shares = (points.sizes(self.run.clustering.labels) / points.total).tolist()
        parts = zip_longest(self.verdict.clusters, self.names, self._portraits)
        for standing, name, portrait in parts:
            cluster, size = standing.cluster, standing.size
            withheld = size < self.fewest
            if withheld:  # its name may be made of its cells
                name = "Very small cluster"
            traits = portrait.traits if portrait else ()
            traits = self._screen.traits(traits, cluster)
            typical = portrait.typical_names if portrait and self.include_rows else ()
            groups[cluster] = Group(
                cluster, name, size, shares[cluster], traits, typical, standing, withheld
            )
        if noise := self.noise:
            groups[0] = Group(0, NOISE, noise, shares[0], withheld=noise < self.fewest)
        return {at: replace(group, part=self._parts.get(at)) for at, group in groups.items()}

    @cached_property
    def _parts(self) -> dict[int, float]:
        if self.amount is None:
            return {}
        table = explaining.summary_table(self.run, self.amount).dropna(subset="share")
        few = table["count"] < self.fewest
        if 0 < table["count"][few].sum() < self.fewest:  # theirs would be the rest of 100%
            return {}
        return dict(zip(table.index[~few], table["share"][~few], strict=True))

    @property
    def most_of_amount(self) -> str:
        """Nothing, if what is withheld could be more."""
        parts = self._parts.values()
        if self.amount is None or not parts or max(parts) <= 1 - sum(parts):
            return ""
        return explaining.most_of(self.run, self.amount, self.names)

    def size_words(self, group: Group) -> str:
        amount = printable(self.amount or "")
        weighted = self.run.weights is not None
        return explaining.size_words(group.size, group.share, amount, group.part, weighted)

    def clusters(self, most: int) -> list[Group]:
        """The largest, without the noise."""
        return [group for group in self.groups.values() if 0 < group.cluster <= most]

    def rules(self, cluster: int) -> list[str]:
        """A sentence for each rule that picks the cluster out."""
        if not cluster or self.groups[cluster].withheld:
            return []
        shown = filter(self._screen.shows_rule, explaining.rules(self.run)[cluster - 1])
        return [
            f"{'Or' if at else 'Rule of thumb'}: {_conditions(rule)}. That finds "
            f"{percent(rule.coverage)} of the cluster, and is right {percent(rule.precision)} of "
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
        return self._screen.profile(explaining.profile(self.run))

    def figures(self, line: int, places: Sequence[int]) -> list[str]:
        """A line of the profile as printed. Among many clusters, "Agree (4.1)" is just "4.1"."""
        return self.profile.figures(line, places, brief=len(places) > FEW)

    def shading(self, places: Sequence[int]) -> str:
        """How to read the profile's table."""
        words = "Averages, or shares of rows. Orange is above all rows, and blue below."
        if len(places) > FEW and any(ln.variable.kind == "ordered" for ln in self.profile.lines):
            words += " Ordered answers count up from 1."
        return words

    def averages(self, line: Line) -> Floats:
        """By cluster, noise first; NaN where too few rows stand behind one."""
        return self._screen.averages[line]

    def telling_lines(self, most: int) -> list[int]:
        """The profile's lines on which the clusters differ most, in its order.

        A series is there as its average: a table of 52 weeks says less than their curve.
        """
        sizes = [self.groups[cluster].size for cluster in self.profile.clusters]
        strength = (self.profile.differences**2 @ np.sqrt(sizes)).round(9)
        variables = [line.variable for line in self.profile.lines]
        ranked = np.argsort(-strength, kind="stable").tolist()
        alone = [at for at in ranked if not variables[at].block or variables[at].part != "column"]
        return sorted(alone[:most])

    @cached_property
    def _portraits(self) -> tuple[explaining.Portrait, ...]:
        return explaining.portraits(self.run)

    @cached_property
    def _screen(self) -> Screen:
        return Screen.of(self.run, self.fewest)


def _conditions(rule: DecisionRule) -> str:
    """A name of several words is quoted, or a survey's questions would run together."""
    names = (abridged(c.variable.title, c.variable.short, 56) for c in rule.conditions)
    return ", and ".join(
        f"{quote(name) if ' ' in name else name} {condition.words}"
        for name, condition in zip(names, rule.conditions, strict=True)
    )


def method(summary: Summary, most: int) -> dict[str, list[str]]:
    """The sentences of each step, by title. A list of columns names up to `most` of them."""
    run = summary.run
    steps = {
        "Data": [_read(run), *summary.told(source_of(run.table).notices)],
        "Reshaping": list(_reshaping(summary)),
        "Columns": list(_columns(run, most, summary.include_rows)),
        "Preparation": [*summary.told(run.features.notices), *_encoding(run)],
        "Clustering": [
            _settings(run),
            *summary.told([*filter(None, [run.why_k]), *run.clustering.notices]),
            *_edits(run),
        ],
        "Checks": list(dict.fromkeys(_checks(summary))),
        "Software": [f"{versions()}."],
    }
    return {title: sentences for title, sentences in steps.items() if sentences}


@cache
def versions() -> str:
    installed = ", ".join(f"{name} {version(name)}" for name in PACKAGES)
    return f"cutline {__version__}, {installed}, Python {platform.python_version()}"


def _read(run: Run) -> str:
    facts = "; ".join(
        f"{label.lower()}: {value}" for label, value in describe(source_of(run.table))
    )
    return f"Read {quote(run.table.name)}. {facts[0].upper()}{facts[1:]}."


def _reshaping(summary: Summary) -> Iterator[str]:
    for stage in stages_of(summary.run.table):
        sentence, *notices = summary.told([stage.sentence, *stage.notices])
        yield sentence + (
            "." if stage.rows is None else f". That gives {count(stage.rows, 'row')}."
        )
        yield from notices


def _columns(run: Run, most: int, include_rows: bool) -> Iterator[str]:
    preparation, alike = run.features.preparation, defaultdict(list)
    clustered, named = set(preparation.clustered), run.table.codebook.named
    for made in decisions(run.table, preparation, with_days=include_rows):
        if made.column in clustered:
            alike[made.treatment].append(quote(named(made.column)))
    parts = (f"{listing(names, most)} ({how[0].lower()}{how[1:]})" for how, names in alike.items())
    yield f"Clustered on {count(len(clustered), 'column')}: {'; '.join(parts)}."
    if described := [*map(named, preparation.described)]:
        yield f"Only to describe the clusters: {listing(map(quote, described), most)}."
    if known := preparation.known_label:
        yield f"Compared with the known label {quote(named(known))}, which took no part."


def _encoding(run: Run) -> Iterator[str]:
    fitted = run.features.fitted
    treatments = {own.column.treat_as for own in fitted.columns}
    if run.features.points.answers:
        yield "The method read the answers themselves. What follows is for the charts and scores."
    yield from (words for treatment, words in ENCODED.items() if treatment in treatments)
    for block in fitted.by_shape:
        first, last = (quote(run.table.codebook.named(block[end])) for end in (0, -1))
        yield (
            f"Across {first} to {last}, each row was scaled on its own, so "
            "that its shape counts and its size does not."
        )
    if sum(map(len, fitted.by_shape)) < len(fitted.columns):
        yield SCALED[fitted.scaling]


def _settings(run: Run) -> str:
    algorithm = run.analysis.algorithm
    values = {**dict(algorithm), **run.clustering.used}
    fields = sorted(type(algorithm).model_fields.items(), key=lambda item: item[0] == "seed")
    settings = [
        f"{str(field.title).lower()}: "
        f"{algorithm.labels.get(value) or spelled_setting(value).lower()}"
        for name, field in fields
        if name != "name" and (value := values[name]) is not None
    ]
    rows = count(len(run.features.points), "row")
    return f"{algorithm.title} on {rows} ({'; '.join(settings)})."


def _edits(run: Run) -> Iterator[str]:
    if steps := run.analysis.edits.steps:
        yield (
            f"The edits, in order: {'; '.join(step.words for step in steps)}. The clusters were "
            "numbered by size again after each."
        )


def _checks(summary: Summary) -> Iterator[str]:
    verdict = summary.verdict
    if verdict.resamples:
        yield (
            "Stability, from 0 to 1, is how well a cluster came back when the clustering was "
            f"repeated {count(verdict.resamples, 'time')} on a random part of the rows."
        )
    if verdict.by_chance:
        yield (
            "The gaps between clusters were compared with those found in "
            f"{count(len(verdict.by_chance), 'made-up table')} without groups."
        )
    yield from verdict.notes
    yield from (score.note for score in summary.scores if score.note)
