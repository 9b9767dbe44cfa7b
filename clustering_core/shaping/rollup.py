"""Rolling lines up to one row for each key."""

from collections.abc import Iterator, Set
from datetime import date
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, field_validator

from clustering_core.preparing import ColumnType, column_type, require, span_of, vocabulary
from clustering_core.problems import Count, Names, Notice, Problem, Quotation
from clustering_core.progress import report
from clustering_core.reading import Kind, Table
from clustering_core.shaping.aggregates import Aggregate, GroupedLines
from clustering_core.shaping.grouping import Groups
from clustering_core.shaping.step import Applied, Files, Step, check_names, check_size, new_table
from clustering_core.wording import count, listing


class RollUp(Step):
    """One row for each key, in the keys' order."""

    step: Literal["roll_up"] = "roll_up"
    by: tuple[str, ...] = Field(min_length=1)
    measures: tuple[Aggregate, ...] = ()  # left empty, they are proposed
    dated_by: str | None = None  # says which line is first or last, and what time the lines span
    as_of: date | None = None  # "days since" counts from it; by default the lines' last day
    # Of the lines that it was last applied to: where they ended, and how many days they spanned.
    last_day: date | None = None
    days: int | None = Field(default=None, ge=1)

    @field_validator("by", mode="before")
    @classmethod
    def _one_key(cls, keys: Any) -> Any:
        return [keys] if isinstance(keys, str) else keys

    @property
    def counts_days(self) -> bool:
        return any(measure.how == "days_since" for measure in self.measures)

    def apply(self, table: Table, files: Files) -> Applied:
        sources = [name for measure in self.measures for name in measure.sources]
        require([*self.by, *sources, *filter(None, [self.dated_by])], table.kinds)
        lines = GroupedLines(table, Groups.by([table.frame[key] for key in self.by]), self.dated_by)
        lines.drop_stand_ins(self.by)
        groups = lines.groups
        if not groups.size:
            raise Problem("no_keys", f"No row has a {Names(self.by)}. Choose another column.")
        settled = self._dated(lines)
        columns = {key: groups.end(table.frame[key], False) for key in self.by}
        kinds, units = {key: table.kinds[key] for key in self.by}, dict[str, str]()
        measures: list[Aggregate] = []
        for measure in self.measures:
            report("Rolling up the rows", len(measures) / len(self.measures))
            measure, made = lines.measured(measure, settled.as_of)
            check_names(measure.names, columns)
            check_size(groups.size, len(columns) + len(made))
            columns |= dict(zip(measure.names, made, strict=True))
            kind, unit = _kind_and_unit(measure, table)
            kinds |= dict.fromkeys(measure.names, kind)
            units |= dict.fromkeys(measure.names, unit)
            measures.append(measure)
        return Applied(
            settled.changed(measures=measures),
            new_table(table, pd.DataFrame(columns, copy=False), kinds, units),
            np.where(groups.codes < groups.size, groups.codes, -1),
            (*settled._notices(lines, self.days), *lines.notices, *_unweighted(table)),
        )

    def _dated(self, lines: GroupedLines) -> Self:
        """The as-of day moves on only for lines that reach further than those seen before."""
        counted = [m.column for m in self.measures if m.how == "days_since" and m.column]
        if not (name := self.dated_by or next(iter(counted), None)):
            return self
        spans = {own: span_of(lines.days(own)) for own in {name, *counted}}
        if not (span := spans[name]):
            return self
        last = max(each[1] for each in spans.values() if each)
        further = self.last_day is not None and last > self.last_day
        day = max(self.as_of, last) if self.as_of and further else self.as_of or last
        days = (span[1] - span[0]).days + 1
        return self.changed(as_of=day if counted else None, last_day=last, days=days)

    def _notices(self, lines: GroupedLines, then: int | None) -> Iterator[Notice]:
        total = len(lines.groups.codes)
        if keyless := total - int(lines.groups.lines.sum()):
            yield Notice(
                "rows_without_key",
                "Left aside {rows} without a {key}{such}.",
                "warning" if keyless > total / 10 else "info",
                rows=Count(keyless, "row"),
                key=Names(self.by),
                such=Quotation(f", or with {listing(lines.stand_ins)}" if lines.stand_ins else ""),
            )
        for name in dict.fromkeys(m.column for m in self.measures if m.how == "days_since"):
            days = lines.days(str(name))
            if self.as_of and (later := np.count_nonzero(days > self.as_of.toordinal())):
                yield Notice(
                    "after_as_of",
                    "{column} is later than the as-of day, {day}, in {rows}. Days since those are "
                    "negative: move the day, or filter them out.",
                    "warning",
                    column=Names([str(name)]),
                    day=str(self.as_of),
                    rows=Count(int(later), "row"),
                )
        adds = any(m.how in ("sum", "count", "distinct") and not m.share for m in self.measures)
        if adds and then and (now := self.days) and max(then, now) > 1.5 * min(then, now):
            yield Notice(
                "other_span",
                "These rows span {now}, but the original spanned {then}. Totals and counts grow "
                "with time, so they mean something else here. Export a period of about the same "
                "length.",
                "warning",
                now=Count(now, "day"),
                then=Count(then, "day"),
            )

    def sentence(self, before: Table | None = None) -> Notice:
        main = [m for m in self.measures if not m.describes] or self.measures
        words = listing((measure.words for measure in main), 6)
        if others := len(self.measures) - len(main):
            words += f", with {count(others, 'describing measure')}"
        return Notice(
            "roll_up",
            "Roll up to one row for each {key}: {measures}" + (", as of {day}" * self.counts_days),
            key=Names(self.by),
            measures=Quotation(words, words),
            day=str(self.as_of or "the last day"),
        )

    def inputs(self, wanted: Set[str]) -> set[str]:
        kept = self.only_for(wanted)
        sources = (name for measure in kept.measures for name in measure.sources)
        return {*self.by, *sources, *filter(None, [kept.dated_by])}

    def only_for(self, wanted: Set[str]) -> Self:
        measures = [m for m in self.measures if not wanted.isdisjoint(m.names)]
        return self.changed(measures=measures or [Aggregate(how="count", describes=True)])


def _unweighted(table: Table) -> Iterator[Notice]:
    """A survey's weight counts in all else, so it would be taken to count here."""
    named = (name for name in table.kinds if vocabulary.WEIGHT.search(name.casefold()))
    found = [n for n in named if column_type(table, n, slice(5000)) is ColumnType.SURVEY_WEIGHT]
    if weights := [table.codebook.weight] if table.codebook.weight else found:
        template = "The roll-up counts every line alike, and does not weight them by {columns}."
        yield Notice("roll_up_unweighted", template, columns=Names(weights))


def _kind_and_unit(measure: Aggregate, table: Table) -> tuple[Kind, str]:
    if measure.share:
        return "number", "%"
    if measure.column is None or measure.how in ("count", "distinct", "days_since", "days_between"):
        return "number", ""
    kind = table.kinds[measure.column]
    if kind == "yes_no" and measure.how in ("sum", "mean"):
        return "number", "%" if measure.how == "mean" else ""
    return kind, table.units.get(measure.column, "")
