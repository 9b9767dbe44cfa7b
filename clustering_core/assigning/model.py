"""The saved model: all that it takes to give new rows their clusters, as plain data.

Every later release must open these fields. A new one needs a default that means what older files
meant.
"""

import hashlib
from dataclasses import replace
from datetime import date
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from clustering_core import figures
from clustering_core.algorithms import Rule
from clustering_core.aligning import latest_day
from clustering_core.analysis import Analysis, parsed
from clustering_core.arrays import Floats, SparseMatrix
from clustering_core.assigning.baselines import Baseline, baseline
from clustering_core.assigning.rules import (
    Length,
    Natural,
    StoredRule,
    as_if_new,
    copies_of_anchors,
    extents,
    usual_gap,
)
from clustering_core.cache import cached
from clustering_core.edits import Move, moved_rows
from clustering_core.explaining import ReportSettings, percent, proposed_names
from clustering_core.numerics import even_sample
from clustering_core.preparing import (
    TREATMENTS_OF,
    Categories,
    Fitted,
    Location,
    Measure,
    values_of,
)
from clustering_core.problems import Count, Names, Notice, Problem
from clustering_core.reading import Source, Table
from clustering_core.run import Run
from clustering_core.settings import Settings, omitted_at
from clustering_core.wording import quote

FORMAT = "cutline-model"
MOST_LEVELS = 1_000
TRIED_ROWS = 5_000
SUMMARISED_ROWS = 20_000
MOST_MB = 50

Saved = Source | str | PathLike[str]
RELIABLE = 0.9
UNSAID = ReportSettings()


class Cluster(Settings):
    name: str = Field(min_length=1)
    colour: Natural  # a slot of the palette
    size: Natural
    radius: Length  # nine in ten of its rows are this near to their anchor
    limit: Length  # a row further than this is far from every cluster


class Holdout(Settings):
    """What the rule did with a sample of the fitted rows."""

    rows: Natural = Field(ge=1)
    exact: bool  # the rule is the method itself, not a stand-in for it
    reproduced: Natural  # got their fitted label
    reproduced_as_new: Natural  # the same, with each row held out of the rule; so too what follows
    far: Natural
    labels: tuple[Natural, ...]  # how many got each label, from 0

    @model_validator(mode="after")
    def _adds_up(self) -> Self:
        most = max(self.reproduced, self.reproduced_as_new, self.far)
        if sum(self.labels) != self.rows or most > self.rows:
            raise ValueError("the counts don't add up")
        return self


class Model(Settings):
    format: Literal["cutline-model"] = "cutline-model"
    version: Literal[1] = 1
    rows_held: Natural  # how many of the rule's anchors are rows of the file
    clusters: tuple[Cluster, ...]  # 1 to k
    noise: Natural
    left_out: Natural
    trial: Holdout
    analysis: Analysis
    fitted: Fitted
    baselines: tuple[Baseline, ...]  # for each of `fitted.columns`
    rule: StoredRule
    # How far the original's dates ran past `day`, which can be set by hand. Older files don't say.
    days_ahead: Natural | None = omitted_at(None)
    report: ReportSettings = Field(default=UNSAID, exclude_if=lambda report: not report)

    @model_validator(mode="after")
    def _parts_fit_together(self) -> Self:
        if not self.fitted.columns or len(self.baselines) != len(self.fitted.columns):
            raise ValueError("the columns and their summaries differ")
        if self.columns != self.analysis.preparation.clustered:
            raise ValueError("the columns are not those of the analysis")
        for pair in zip(self.fitted.columns, self.baselines, strict=True):
            _check_column(*pair)
        _check_blocks_and_projection(self.fitted)
        _check_location(self.fitted, self.analysis.preparation.clustered_location)
        self.rule.check_shapes(len(self.fitted.names))
        k = len(self.clusters)
        if not self.rule.ends_within(k) or len(self.trial.labels) != k + 1:
            raise ValueError("the rule names a cluster that isn't there")
        if not any(self.sizes):
            raise ValueError("there are no rows")
        return self

    @cached_property
    def stored(self) -> bytes:
        return self.model_dump_json().encode() + b"\n"

    @cached_property
    def key(self) -> str:
        return hashlib.sha256(self.stored).hexdigest()

    @property
    def nbytes(self) -> int:
        """For the cache. Parsed, the numbers take about twice the room of their text."""
        return 3 * len(self.stored)

    @property
    def columns(self) -> list[str]:
        """Those that new rows must have."""
        return [fitted.column.name for fitted in self.fitted.columns]

    @property
    def day(self) -> date | None:
        """The day that the original's dates were counted from; None if it clusters on no date."""
        return self.fitted.day

    @property
    def as_of(self) -> date | None:
        """`day`, or that of a roll-up's "days since"."""
        return self.analysis.shaping.day or self.day

    def day_for(self, table: Table) -> date | None:
        """The default as-of day: the model's own, or the rows' latest if that is later."""
        if not self.day or not (latest := latest_day(self.analysis.preparation, table)):
            return self.day
        dated = (each for each in self.baselines if each.kind == "date")
        if self.days_ahead is None and any(edge < -1 for each in dated for edge in each.edges):
            return self.day  # they ran past it, by who knows how much
        reached = latest.toordinal() - (self.days_ahead or 0)
        return date.fromordinal(max(self.day.toordinal(), reached))

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(cluster.name for cluster in self.clusters)

    @property
    def sizes(self) -> list[int]:
        """By label, so the noise comes first."""
        return [self.noise, *(cluster.size for cluster in self.clusters)]


def _check_column(fitted: Measure | Categories, baseline: Baseline) -> None:
    baseline.check_shape(fitted)
    treat_as = fitted.column.treat_as
    right = treat_as in TREATMENTS_OF[baseline.kind] and (fitted.spread or 0) >= 0
    if isinstance(fitted, Categories):
        right &= treat_as == "categories" and 0 < len(fitted.levels) <= MOST_LEVELS
    else:
        low, high = fitted.limits or (0, 0)
        right &= treat_as != "categories" and (fitted.log_unit or 0) >= 0 and low <= high
        right &= treat_as != "ordered" or len(fitted.column.order) > len(baseline.edges)
    if not right:
        raise ValueError("a column's treatment is impossible")


def _check_blocks_and_projection(fitted: Fitted) -> None:
    measures = {each.column.name for each in fitted.columns if isinstance(each, Measure)}
    if not all(block and measures.issuperset(block) for block in fitted.by_shape):
        raise ValueError("a block names a column that isn't there")
    estimated = len(fitted.factors.means) if fitted.factors else 0
    if estimated != len(fitted.sources) * (fitted.empty_cells == "estimate"):
        raise ValueError("the factors don't fit the columns")
    if projection := fitted.projection:
        widths = {len(projection.centre), *map(len, projection.axes)}
        if not projection.axes or widths != {len(fitted.sources)}:
            raise ValueError("the components don't fit the columns")


def _check_location(fitted: Fitted, location: Location | None) -> None:
    axes = {c.column.name: c.axes for c in fitted.columns if isinstance(c, Measure) and c.axes}
    if axes != (location.axes if location else {}) or location != (
        fitted.sphere and fitted.sphere.location
    ):
        raise ValueError("the location doesn't fit the columns")


def model_of(run: Run, names: tuple[str, ...], report: ReportSettings = UNSAID) -> Model:
    """With these names for clusters 1 to k, and the colours that the screen shows."""
    slots = figures.colour_slots(run)
    return _named(run, run.analysis, names, tuple(slots.tolist()), report)


def plain_model(run: Run) -> Model:
    """For labels alone: finding the screen's colours can take a whole sweep."""
    return _named(run, run.analysis, proposed_names(run), tuple(range(run.clustering.k)), UNSAID)


@cached
def _named(
    run: Run,
    analysis: Analysis,
    names: tuple[str, ...],
    colours: tuple[int, ...],
    report: ReportSettings,
) -> Model:
    """`analysis` is the run's. Its key tells a guessed reading from one set by hand."""
    features, clustering, table = run.features, run.clustering, run.table
    matrix, rule, k = features.points.cells, clustering.rule, clustering.k
    if not k:  # all is noise, and it takes no rows to say so
        rule = rule.with_only(np.zeros(len(rule.anchors), bool))
    exact = not (analysis.algorithm.grows_tree or clustering.by_neighbours)
    copies = copies_of_anchors(rule, matrix)

    some = even_sample(len(matrix), TRIED_ROWS)
    sample = matrix[some]
    plain = rule.follow(sample)
    labels = np.where(moved_rows(clustering)[some], plain.labels, clustering.labels[some])
    tried = as_if_new(rule, sample, plain, len(matrix) / len(sample), copies)
    radii, limits = extents(tried, k, usual_gap(rule, sample))
    reproduced = np.count_nonzero(plain.labels == labels)
    trial = Holdout.of(
        rows=len(sample),
        exact=exact and reproduced == len(sample),
        reproduced=reproduced,
        reproduced_as_new=np.count_nonzero(tried.labels == labels),
        far=np.count_nonzero(tried.gaps > np.r_[0, limits][tried.closest]),
        labels=np.bincount(tried.labels, minlength=k + 1).tolist(),
    )

    rows = features.rows[even_sample(len(matrix), SUMMARISED_ROWS)]
    baselines = []
    for fitted in features.fitted.columns:
        values, name = values_of(table, fitted.column).take(rows), fitted.column.name
        found = baseline(fitted, values, table.kinds[name], table.units.get(name, ""))
        if entry := table.codebook.entries.get(name):
            answers = entry.labels if table.kinds[name] in ("text", "yes_no") else {}
            found = found.changed(title=entry.text and table.codebook.title(name), labels=answers)
        baselines.append(found)
    facts = zip(names, colours, clustering.sizes.tolist(), radii, limits, strict=True)
    day, latest = features.fitted.day, latest_day(analysis.preparation, table)
    return Model.of(
        days_ahead=max((latest - day).days, 0) if day and latest else None,
        rows_held=np.count_nonzero(copies) + _rows_among_centres(rule, matrix),
        clusters=[dict(zip(Cluster.model_fields, each, strict=True)) for each in facts],
        noise=clustering.noise,
        left_out=len(features.left_out),
        trial=trial,
        report=report,
        analysis=analysis,
        fitted=features.fitted,
        baselines=baselines,
        rule=StoredRule.from_rule(rule, matrix.shape[1]),
    )


def _rows_among_centres(rule: Rule, matrix: Floats | SparseMatrix) -> int:
    """A part of a split can be one row, which is then its centre."""
    parts = (replace(rule, anchors=division.centres) for division in rule.divisions)
    return sum(int(np.count_nonzero(copies_of_anchors(each, matrix))) for each in parts)


def model_bytes(made: Model) -> bytes:
    if len(made.stored) > MOST_MB * 2**20:
        raise Problem(
            "model_too_big",
            f"This model would be larger than {MOST_MB} MB, the most that Cutline opens. Cluster "
            "on fewer columns, reduce them with PCA, or use k-means.",
        )
    return made.stored


def load(file: Saved) -> Model | Analysis:
    if not isinstance(file, Source):
        if (path := Path(file)).is_file():
            _check_file_size(path.name, path.stat().st_size)
        file = Source.from_path(path)
    _check_file_size(file.name, len(file.data))
    return _parsed(file)


def load_model(file: Saved) -> Model:
    if isinstance(found := load(file), Analysis):
        raise Problem(
            "not_a_model",
            "This is a saved analysis: it holds settings, but no clusters to put new rows in. "
            "Download the model from the dashboard's Share page.",
        )
    return found


def _check_file_size(name: str, size: int) -> None:
    if size > MOST_MB * 2**20:
        message = f"{quote(name)} is larger than {MOST_MB} MB, so it is no saved model or analysis."
        raise Problem("saved_too_big", f"{message} Choose the .json file from the Share page.")


@cached
def _parsed(file: Source) -> Model | Analysis:
    kinds: dict[str | None, type[Model | Analysis]] = {None: Analysis, FORMAT: Model}
    return parsed(file.data, quote(file.name), kinds)


def disclosure(model: Model) -> Notice:
    """What somebody who is given the file can learn from it."""
    anchors, held, pairs = len(model.rule.anchors), model.rows_held, model.sizes[1:].count(2)
    listed = [each.column.name for each in model.fitted.columns if isinstance(each, Categories)]
    template = "The model holds no rows, only settings and figures such as averages and medians."
    if held:
        template = (
            "The model holds the clustered values of {rows}, which it needs for placing new ones. "
            "Share it as carefully as the data."
        )
    elif anchors > (model.analysis.edits.clusters or len(model.clusters)):
        template = "The model holds no rows, but the averages of {groups} of them."
    elif pairs:
        template = "The model holds no rows, but the average of {pairs} of only two."
    if model.analysis.edits and not held:
        template += " It has the averages of the clusters before the edits too, however small."
    if model.fitted.scaling == "minmax" and not held:
        template += " Min-max scaling keeps each column’s lowest and highest value in it."
    if model.analysis.shaping:
        template += " It holds the reshaping steps, with any value that a filter or formula names."
    if model.report:
        template += " It has your wording for the slides."
    if listed:
        template += " It lists every category of {columns}."
    return Notice(
        "model_holds",
        template,
        "warning" if held else "info",
        rows=Count(held, "row"),
        groups=Count(anchors, "small group"),
        pairs=Count(pairs, "cluster"),
        columns=Names(listed),
    )


def approximation(model: Model) -> tuple[Notice, ...]:
    """How well the rule for new rows stands in for the method, where it is not the method."""
    trial, edits = model.trial, model.analysis.edits
    edited = Notice(
        "edited_model",
        "The model’s clusters were edited by hand ({tally}). New rows follow merges and splits"
        + (
            ", but not moves: a row like a moved one goes where that came from."
            if any(isinstance(step, Move) for step in edits.steps)
            else "."
        ),
        tally=edits.tally,
    )
    notices = (edited,) if edits else ()
    if trial.exact:
        return notices
    share = trial.reproduced_as_new / trial.rows
    template = (
        "With this method, a new row follows the original rows nearest to it. Treated as new, "
        "{share} of {rows} got their fitted cluster back."
    )
    if trial.reproduced < trial.rows:
        template += " Assigning the original file itself gives back {same}."
    notice = Notice(
        "approximate_rule",
        template,
        "info" if share >= RELIABLE else "warning",
        share=percent(share),
        rows=Count(trial.rows, "original row"),
        same=percent(trial.reproduced / trial.rows),
    )
    return (notice, *notices)
