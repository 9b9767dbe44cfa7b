"""The saved model: all that it takes to give new rows their clusters, as plain data.

Every later release must open these fields. Add one only with a default, and raise `version`.
"""

import hashlib
from functools import cached_property
from typing import Literal, Self

from pydantic import Field, model_validator

from clustering_core.analysis import Analysis
from clustering_core.assigning.baselines import Baseline
from clustering_core.assigning.stored_rule import Count, Length, StoredRule
from clustering_core.preparing import TREATMENTS_OF, Categories, Fitted, Measure
from clustering_core.settings import Settings

FORMAT = "cutline-model"
MOST_LEVELS = 1_000


class Cluster(Settings):
    name: str = Field(min_length=1)
    colour: Count  # a slot of the palette
    size: Count
    radius: Length  # nine in ten of its rows are this near to their anchor
    limit: Length  # a row further than this is far from every cluster


class Trial(Settings):
    """What the rule did with a sample of the fitted rows."""

    rows: Count = Field(ge=1)
    exact: bool  # the rule is the method itself, not a stand-in for it
    reproduced: Count  # got their fitted label
    reproduced_as_new: Count  # the same, with each row held out of the rule; so too what follows
    far: Count
    labels: tuple[Count, ...]  # how many got each label, from 0

    @model_validator(mode="after")
    def _adds_up(self) -> Self:
        most = max(self.reproduced, self.reproduced_as_new, self.far)
        if sum(self.labels) != self.rows or most > self.rows:
            raise ValueError("the counts don't add up")
        return self


class Model(Settings):
    format: Literal["cutline-model"] = "cutline-model"
    version: Literal[1] = 1
    rows_held: Count  # how many of the rule's anchors are rows of the file
    clusters: tuple[Cluster, ...]  # 1 to k
    noise: Count
    left_out: Count
    trial: Trial
    analysis: Analysis
    fitted: Fitted
    baselines: tuple[Baseline, ...]  # for each of `fitted.columns`
    rule: StoredRule

    @model_validator(mode="after")
    def _parts_fit_together(self) -> Self:
        if not self.fitted.columns or len(self.baselines) != len(self.fitted.columns):
            raise ValueError("the columns and their summaries differ")
        if self.columns != self.analysis.preparation.clustered:
            raise ValueError("the columns are not those of the analysis")
        for column, baseline in zip(self.fitted.columns, self.baselines, strict=True):
            _check_column(column, baseline)
        _check_blocks_and_projection(self.fitted)
        self.rule.check_shapes(len(self.fitted.names))
        k = len(self.clusters)
        if max(self.rule.clusters, default=0) > k or len(self.trial.labels) != k + 1:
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
    if projection := fitted.projection:
        widths = {len(projection.centre), *map(len, projection.axes)}
        if not projection.axes or widths != {len(fitted.sources)}:
            raise ValueError("the components don't fit the columns")
