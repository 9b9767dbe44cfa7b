"""The measures that a roll-up can take of each key's lines, whole or split into columns."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from clustering_core.arrays import Floats, Ints
from clustering_core.preparing import MONTHS, WEEKDAYS, day_numbers, places_in, span_of, spelled
from clustering_core.problems import Count, Names, Notice, Problem
from clustering_core.reading import KINDS, Kind, Table
from clustering_core.settings import Settings
from clustering_core.shaping.formula import cell_words
from clustering_core.shaping.grouping import Groups
from clustering_core.shaping.step import check_size
from clustering_core.shaping.vocabulary import natural_order, no_key
from clustering_core.wording import count, quote

Statistic = Literal["count", "distinct", "sum", "mean", "median", "min", "max"]
How = Literal[Statistic, "first", "last", "days_since", "days_between"]
Period = Literal["weekday", "week", "month", "quarter", "year", "year_week", "year_month", "hour"]

HOWS: dict[How, str] = {
    "count": "Count",
    "distinct": "Distinct count",
    "sum": "Total",
    "mean": "Average",
    "median": "Median",
    "min": "Lowest",
    "max": "Highest",
    "first": "First",
    "last": "Last",
    "days_since": "Days since last",
    "days_between": "Days between first and last",
}
PERIODS: dict[Period, str] = {
    "month": "month of the year",
    "week": "week of the year",
    "weekday": "weekday",
    "quarter": "quarter of the year",
    "hour": "hour of the day",
    "year": "year",
    "year_month": "month",
    "year_week": "week",
}
MOST_LEVELS = 1_000
# A number that puts a time's period in order, and the period's name. Weeks are ISO's.
_PERIOD_OF: dict[Period, Callable[[Any], tuple[int, str]]] = {
    "weekday": lambda t: (t.weekday(), WEEKDAYS[t.weekday()]),
    "week": lambda t: (t.week, f"W{t.week:02}"),
    "month": lambda t: (t.month, MONTHS[t.month - 1]),
    "quarter": lambda t: (t.quarter, f"Q{t.quarter}"),
    "hour": lambda t: (t.hour, f"{t.hour:02}h"),
    "year": lambda t: (0, f"{t.year}"),
    "year_month": lambda t: (0, f"{t.year}-{t.month:02}"),
    "year_week": lambda t: (0, "{}-W{:02}".format(*t.isocalendar())),
}
_NEEDS: dict[How, tuple[Kind, ...]] = {
    "sum": ("number", "yes_no"),
    "mean": ("number", "yes_no"),
    "median": ("number",),
    "min": ("number", "date"),
    "max": ("number", "date"),
    "days_since": ("date",),
    "days_between": ("date",),
}


class Aggregate(Settings):
    """One measure of a key's lines. With `across`, a column for each category or period."""

    how: How
    column: str | None = None  # a count needs none
    name: str = ""  # left empty, it is made from the rest
    per: str | None = None  # a total is divided by the distinct count of this, such as orders
    once_per: str | None = None  # a total takes one line of each, as for an order's postage
    across: str | None = None
    period: Period | None = None  # if `across` holds dates
    share: bool = False  # of the key's total
    levels: tuple[str, ...] | None = Field(default=None, max_length=MOST_LEVELS)
    describes: bool = False  # it is not proposed for clustering

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.column is None and self.how != "count":
            raise ValueError(f"Choose the column for {quote(HOWS[self.how])}")
        if self.across is None and (self.period or self.share):
            raise ValueError("A share or a period needs a column to go across")
        if self.share and (self.how not in ("sum", "count", "distinct") or self.per):
            raise ValueError("Only a total or a count can be split into shares")
        if (self.per or self.once_per) and self.how != "sum":
            raise ValueError("Only a total can be divided by a count, or taken once for each")
        return self

    @staticmethod
    def kinds_for(how: How) -> tuple[Kind, ...]:
        """The types of column that it can be taken of."""
        return _NEEDS.get(how, tuple(KINDS))

    @property
    def title(self) -> str:
        if self.across is None or self.name:
            return self._stem
        return f"{self._stem} by {PERIODS[self.period] if self.period else self.across}"

    @property
    def _stem(self) -> str:
        if self.name or self.column is None:
            return self.name or ("Share of lines" if self.share else "Lines")
        if self.per:
            return f"{self.column} per {self.per}"
        if self.across and self.how in ("sum", "mean"):
            return self.column + " share" * self.share
        words = {"count": "Count of", "distinct": "Distinct"}.get(self.how, HOWS[self.how])
        said = self.column.casefold().startswith(words.casefold())
        return (
            f"{self.column} in all" if said else f"{words} {self.column}"
        ) + " share" * self.share

    @property
    def names(self) -> list[str]:
        """Of the columns that it makes."""
        if self.across is None:
            return [self.title]
        return [f"{self._stem}: {level}" for level in self.levels or ()]

    @property
    def is_series(self) -> bool:
        """Whether its columns follow each other, as periods do."""
        patterns = {re.sub("[0-9]+", "#", level) for level in self.levels or ()}
        in_calendar = all(not natural_order(level)[1] for level in self.levels or ())
        return bool(self.period) or len(patterns) == 1 or in_calendar

    @property
    def sources(self) -> list[str]:
        return [
            name for name in (self.column, self.per, self.once_per, self.across) if name is not None
        ]

    @property
    def words(self) -> str:
        what = quote(self.column) if self.column else "lines"
        how = HOWS[self.how].lower() + " of" * (self.how in ("count", "distinct"))
        words = f"{'share of ' * self.share}{how} {what}"
        if self.once_per:
            words += f" (once for each {quote(self.once_per)})"
        if self.per:
            words += f" per {quote(self.per)}"
        if self.across:
            words += f" by {f'{PERIODS[self.period]} of ' if self.period else ''}"
            words += quote(self.across)
        return words


@dataclass(eq=False)
class GroupedLines:
    """The lines being rolled up, with what several measures share."""

    table: Table
    groups: Groups
    dated_by: str | None
    stand_ins: list[str] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    _known: dict[tuple[object, ...], Any] = field(default_factory=dict)

    def _once(self, key: tuple[object, ...], compute: Callable[[], Any]) -> Any:
        if key not in self._known:
            self._known[key] = compute()
        return self._known[key]

    def days(self, name: str) -> Floats:
        self._check(name, ("date",), "Dating the rows")
        days: Floats = self._once(("days", name), lambda: day_numbers(self.table.frame[name]))
        return days

    @cached_property
    def order(self) -> Ints | None:
        if self.dated_by is None:
            return None
        times = self.table.frame[self.dated_by].to_numpy()
        return np.argsort(times.view(np.int64), kind="stable")  # lines with no date come first

    def _check(self, name: str, kinds: Sequence[Kind], what: str) -> None:
        if (kind := self.table.kinds[name]) not in kinds:
            raise Problem(
                "wrong_kind",
                f"{what} needs a column of the type {KINDS[kinds[0]].lower()}, but {quote(name)} "
                f"is read as {KINDS[kind].lower()}. Choose another column, or change its type.",
            )

    def drop_stand_ins(self, keys: Sequence[str]) -> None:
        """A key such as "Guest" or 0 that holds far more lines than most is no key at all."""
        groups = self.groups
        if len(keys) > 1 or groups.size < 20:
            return
        giants = np.flatnonzero(groups.lines > 5 * np.median(groups.lines))
        cells = self.table.frame[keys[0]]
        names = groups.end(cells, False).take(giants) if len(giants) else []
        if found := [at for at, name in zip(giants, names, strict=True) if no_key(spelled(name))]:
            self.stand_ins = [quote(spelled(name)) for name in names if no_key(spelled(name))]
            size = groups.size - len(found)
            renumbered = np.full(groups.size + 1, size)
            renumbered[np.delete(np.arange(groups.size), found)] = np.arange(size)
            self.groups = Groups(renumbered[groups.codes], size)

    def measured(self, measure: Aggregate, as_of: date | None) -> tuple[Aggregate, list[Any]]:
        """With its levels settled, and its columns."""
        if measure.column and measure.how in _NEEDS:
            self._check(measure.column, _NEEDS[measure.how], quote(HOWS[measure.how]))
        if measure.across is None:
            return measure, [self._figures(self.groups, measure, as_of)]
        codes, levels = self._levels(measure)
        check_size(self.groups.size, len(levels))
        figures = self._figures(self.groups.across(codes, len(levels)), measure, as_of)
        columns = [figures[at :: len(levels)] for at in range(len(levels))]
        if measure.share:
            totals = np.asarray(self._figures(self.groups, measure, as_of), np.float64)
            columns = [column / np.where(totals > 0, totals, np.nan) for column in columns]
        return measure.changed(levels=levels), columns

    def _figures(self, groups: Groups, measure: Aggregate, as_of: date | None) -> Any:
        if measure.column is None:
            return groups.lines
        name, how = measure.column, measure.how
        cells = self.table.frame[name]

        def distinct(of: str) -> Any:
            return self._once((groups, of), lambda: groups.distinct(self.table.frame[of]))

        def end(last: bool) -> Any:
            return self._once((groups, name, last), lambda: groups.extreme(self.days(name), last))

        match how:
            case "count":
                return groups.count(cells)
            case "distinct":
                return distinct(name)
            case "sum" | "mean":
                if once := measure.once_per:
                    lines = pd.DataFrame({"key": groups.codes, "of": self.table.frame[once]})
                    again = lines.assign(filled=cells.notna()).duplicated() & lines["of"].notna()
                    cells = cells.mask(again.to_numpy()).astype(float)
                total = self._once((groups, name, "sum", once), lambda: groups.total(cells))
                if how == "sum" and not measure.per:
                    return total
                parts = distinct(measure.per) if measure.per else groups.count(cells)
                return total / np.where(parts > 0, parts, np.nan)
            case "first" | "last":
                constant = how == "first" and measure.name == name  # sorting would change nothing
                return groups.end(cells, how == "last", None if constant else self.order)
            case "days_since":
                return (as_of.toordinal() if as_of else np.nan) - end(True)
            case "days_between":
                return end(True) - end(False)
        return groups.by_pandas(cells, how)

    def _levels(self, measure: Aggregate) -> tuple[Ints, Sequence[str]]:
        """Each line's level, or -1. Periods in which nothing happened are levels too."""
        name, period = str(measure.across), measure.period
        cells = self.table.frame[name]
        if period:
            self._check(name, ("date",), f"Going by {PERIODS[period]}")
            codes, times = pd.factorize(cells.dt.floor("h" if period == "hour" else "D"))
            named = [_PERIOD_OF[period](time) for time in times]
            found = [label for _, label in named]
            if period != "hour" and (span := span_of(self.days(name))):
                named = list(map(_PERIOD_OF[period], pd.date_range(*span)))
            levels = [label for _, label in sorted(set(named))]
        else:
            codes, values = pd.factorize(cells, sort=True)
            found = [cell_words(value) for value in values.tolist()]
            levels = sorted(found, key=natural_order) if cells.dtype == "str" else found
        levels = list(measure.levels or levels)
        if not 0 < len(levels) <= MOST_LEVELS:
            raise Problem(
                "too_many_levels",
                f"{quote(name)} would make {count(len(levels), 'column')}, and 1 to "
                f"{MOST_LEVELS:,} are possible. Choose another column, or a longer period.",
            )
        places = np.nan_to_num(places_in(levels, found), nan=-1).astype(np.int64)
        codes = np.append(places, -1)[codes]
        if outside := np.count_nonzero((codes < 0) & (self.groups.codes < self.groups.size)):
            notice = Notice(
                "outside_pivot",
                "No column of {measure} takes {rows}, where {column} is empty or new.",
                "warning" if outside > len(codes) / 10 else "info",
                measure=Names([measure.title]),
                rows=Count(int(outside), "row"),
                column=Names([name]),
            )
            self.notices.append(notice)
        return codes, levels
