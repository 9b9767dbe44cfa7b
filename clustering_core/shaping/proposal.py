"""What an analyst would do with a table whose rows are not yet the things to group."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations

import numpy as np
import pandas as pd

from clustering_core.cache import cached
from clustering_core.preparing import ColumnType, column_type, require
from clustering_core.preparing import vocabulary as general
from clustering_core.preparing.location import find_location
from clustering_core.reading import Table, distinct
from clustering_core.shaping import vocabulary as said
from clustering_core.shaping.aggregates import MOST_LEVELS, Aggregate
from clustering_core.shaping.evaluation import as_dates
from clustering_core.shaping.formula import cell_words, reference
from clustering_core.shaping.grouping import Groups, codes_of
from clustering_core.shaping.rollup import RollUp
from clustering_core.shaping.rows import Derive, Filter, Transpose
from clustering_core.shaping.step import Step
from clustering_core.shaping.vocabulary import hints, only_names
from clustering_core.wording import count, quote

SAMPLED_ROWS = 10_000
FEWEST_THINGS = 10
MOST_KEYS = 3
WIDEST = 80  # columns; a wider table is no list of lines
_QUANTITIES = (ColumnType.MEASURE, ColumnType.FEW_VALUES, ColumnType.NEARLY_CONSTANT)
_QUANTITIES_TOO = (*_QUANTITIES, ColumnType.CONSTANT, ColumnType.MOSTLY_EMPTY)


@dataclass(frozen=True)
class Option:
    label: str  # safe on a button
    steps: tuple[Step, ...]


@dataclass(frozen=True)
class Offer:
    """A question for the first screen. Nothing is reshaped until an option is chosen."""

    question: str
    options: tuple[Option, ...]
    as_is: str  # the label of leaving the rows as they are


class _Columns:
    """The part that each column plays in a table of lines, judged on a sample."""

    def __init__(self, table: Table, keys: Sequence[str] = ()) -> None:
        self.steps: list[Step] = []  # that it takes to have the columns below
        if "date" not in table.kinds.values() and (name := _date_in_digits(table)):
            (day,) = distinct([f"{name} as a date"], table.written)
            self.steps.append(Derive(name=day, formula=f"DATEVALUE({reference(name)})"))
            table, keys = self.steps[0].apply(table, ()).table, [*keys, name]
        location = find_location(table)
        self.placed = [name for name in (location.columns if location else ()) if name not in keys]
        self.table, self.keys = table, [*keys, *self.placed]  # these play no other part
        self.sample = table.frame.iloc[:SAMPLED_ROWS]

    def of_kind(self, *kinds: str) -> list[str]:
        return [n for n, kind in self.table.kinds.items() if kind in kinds and n not in self.keys]

    @cached_property
    def numbers(self) -> list[str]:
        """Those that measure, rather than name or date."""
        money = said.AMOUNT | said.PRICE | said.QUANTITY
        rows = slice(None, None, len(self.table.frame) // SAMPLED_ROWS + 1)
        return [
            name
            for name in self.of_kind("number")
            if not self.is_thing(name)
            and not only_names(name, said.ORDER | general.words("line row position pos"))
            and (
                column_type(self.table, name, rows) in _QUANTITIES_TOO
                or (hints(name, money) and said.IDENTIFYING.isdisjoint(general.words_of(name)))
            )
        ]

    def is_thing(self, name: str) -> bool:
        return any(only_names(name, words) for words in said.THINGS.values())

    @cached_property
    def labels(self) -> list[str]:
        """Those that could be keys."""
        return [n for n in self.of_kind("text", "code", "number") if n not in self.numbers]

    @cached_property
    def date(self) -> str | None:
        dates = [n for n in self.of_kind("date") if self.sample[n].count() > len(self.sample) / 2]
        ranked = sorted(dates, key=lambda n: (hints(n, said.OTHER_DATE), not hints(n, said.ORDER)))
        return next(iter(ranked), None)

    @cached_property
    def order(self) -> str | None:
        """Named so, or else a label that many lines don't share, and only lines of one day."""
        named = [name for name in self.labels if only_names(name, said.ORDER)]
        if named := [name for name in named if self.sample[name].nunique() > 3]:
            return min(named, key=lambda name: -self.sample[name].nunique())
        for name in self.labels if self.date else []:
            cells = self.sample[name]
            grouped = 0.05 * len(cells) < cells.nunique() < 0.9 * cells.count()
            if grouped and not self.is_thing(name) and _fixed(self.sample, [name], str(self.date)):
                return name
        return None

    def _number(self, words: frozenset[str], *unless: frozenset[str]) -> list[str]:
        return [
            name
            for name in self.numbers
            if hints(name, words)
            and not any(hints(name, other) for other in unless)
            and self.table.units.get(name) != "%"
        ]

    @cached_property
    def product(self) -> tuple[str | None, ...]:
        """A quantity, a price and an amount that is the one times the other, in any language."""
        head = self.sample.head(500)
        some = {n: head[n].clip(-1e15, 1e15).to_numpy(np.float64) for n in self.numbers[:8]}
        for names in permutations(some, 3):
            units, price, amount = map(some.__getitem__, names)
            several = (np.rint(units) == units) & (units > 1) & (price > 1)
            fits = np.isclose(units * price, amount, atol=0.01)[several]
            if len(fits) > 10 and fits.mean() > 0.9 and (units < price)[several].mean() >= 0.5:
                return names
        return None, None, None

    @cached_property
    def quantity(self) -> str | None:
        return (
            next(iter(self._number(said.QUANTITY, said.PRICE, said.SIDE_AMOUNT)), None)
            or self.product[0]
        )

    @cached_property
    def price(self) -> str | None:
        """Of one unit."""
        prices = self._number(
            said.PRICE, said.AMOUNT - general.words("net gross netto brutto sales")
        )
        prices += [n for n in self._number(said.EACH) if hints(n, said.AMOUNT | said.SIDE_AMOUNT)]
        return (
            min(prices, key=lambda name: hints(name, said.SIDE_AMOUNT), default=None)
            or self.product[1]
        )

    @cached_property
    def amount(self) -> str | None:
        """What a line came to. None if that takes a quantity and a price."""
        unless = said.SIDE_AMOUNT, said.RATE, said.EACH, said.QUANTITY
        named = [n for n in self._number(said.AMOUNT, *unless) if n != self.price]
        own = [name for name in named if not self.is_of_order(name)]
        if own or (named and not (self.quantity and self.price)):
            return min(own or named, key=lambda name: hints(name, general.words("gross brutto")))
        if self.quantity and self.price:
            return self.product[2]
        others = [n for n in self.numbers if n != self.quantity and not self.is_rate(n)]
        in_money = [name for name in others if self.table.units.get(name)]
        return self.price or next(iter(in_money or others * (len(others) == 1)), None)

    def is_of_order(self, name: str) -> bool:
        """Whether an order's figure is repeated on each of its lines, as postage often is."""
        if not self.order or name == self.quantity:
            return False
        cells = self.sample.loc[self.sample[name] != 0, [self.order, name]].dropna()
        several = cells[self.order].duplicated().sum() >= 10 and cells[name].nunique() > 1
        return bool(several) and _fixed(cells, [self.order], name)

    def is_rate(self, name: str) -> bool:
        """Whether adding it up would mean nothing."""
        cells = self.sample[name].dropna()
        fractions = cells.between(0, 1).all() and not cells.isin([0, 1]).all()
        if self.table.units.get(name) == "%" or "%" in name or fractions:
            return True
        in_money = hints(name, said.AMOUNT) or bool(self.table.units.get(name))
        if name == self.price or hints(name, said.EACH) or hints(name, said.PRICE):
            return not hints(name, general.words("total extended gesamt"))
        if not (in_money or hints(name, said.SIDE_AMOUNT | said.QUANTITY | said.RATE)):
            return bool(cells.std() < cells.mean() / 4)  # a level, such as a year or a pulse
        return hints(name, said.RATE) and not (in_money and hints(name, said.SIDE_AMOUNT))


def _date_in_digits(table: Table) -> str | None:
    """A column that is named as a date, but was read as numbers such as 20270131."""
    for name, kind in table.kinds.items():
        named = kind in ("number", "code") and hints(name, said.DATE)
        if named and pd.notna(as_dates(table.frame[name].head(200))).mean() > 0.9:
            return name
    return None


def _fixed(lines: pd.DataFrame, keys: Sequence[str], name: str) -> bool:
    """Whether nearly every key with several lines has one value in this column."""
    groups, cells = Groups.by([lines[key] for key in keys]), lines[name]
    cells = cells.dt.normalize() if cells.dtype.kind == "M" else cells
    varying = np.count_nonzero(groups.distinct(cells) > 1)
    return bool(cells.count() and varying <= np.count_nonzero(groups.count(cells) > 1) // 50)


@cached
def roll_up_steps(table: Table, keys: Sequence[str]) -> tuple[Step, ...]:
    """Recency, frequency and amount to cluster on, and the rest to describe the clusters."""
    keys = require(keys, table.kinds)
    columns = _Columns(table, keys)
    table, steps = columns.table, columns.steps
    lines = _some_keys(table.frame, keys)
    fixed = [name for name in table.kinds if name not in columns.keys and _fixed(lines, keys, name)]
    if not lines.duplicated(keys).any():
        fixed = [name for name in fixed if name not in columns.numbers and name != columns.date]
    day, order, amount = columns.date, columns.order, columns.amount
    if amount in fixed and not (day or order):
        amount = None
    if amount is None and columns.quantity and columns.price:
        (amount,) = distinct(["Amount"], table.written)
        formula = f"{reference(columns.quantity)} * {reference(columns.price)}"
        for name in columns.numbers:
            if hints(name, said.DISCOUNT) and table.frame[name].dropna().between(0, 1).all():
                formula += f" * (1 - IFBLANK({reference(name)}, 0))"
                break
        steps.append(Derive(name=amount, formula=formula))

    def once_per(name: str) -> str | None:
        return order if name in table.kinds and columns.is_of_order(name) else None

    measures = []
    if day:
        name = f"Days since last {'order' if order else 'date'}"
        measures.append(Aggregate(how="days_since", column=day, name=name))
    # Without order numbers, lines at one time are one order, if that is usual.
    baskets = day if day and lines.duplicated([*keys, day]).mean() > 0.1 else None
    if counted := order or baskets:
        measures.append(Aggregate(how="distinct", column=counted, name="Orders"))
    else:
        measures.append(Aggregate(how="count"))
    if amount:
        total = Aggregate(how="sum", column=amount, once_per=once_per(amount))
        measures.append(total)
        how = {"per": counted, "name": "Average order"} if counted else {"how": "mean"}
        measures.append(total.changed(**how, describes=True))
    if day:
        measures.append(
            Aggregate(how="days_between", column=day, name="Tenure days", describes=True)
        )
    main = amount or columns.quantity
    for name in columns.numbers:
        if name != amount and (name not in fixed or name == columns.quantity):
            # Beside no amount, numbers are readings, such as temperatures.
            measure = Aggregate(how="mean", column=name, describes=bool(main) and name != main)
            if main and not columns.is_rate(name):
                measure = measure.changed(how="sum", once_per=once_per(name))
            measures.append(measure)
    # How often something was measured says little about it, unlike how often it was visited.
    if not (main or order) and any(measure.how == "mean" for measure in measures):
        measures = [m.changed(describes=m.how != "mean") for m in measures]
    for name in columns.of_kind("yes_no"):
        if name not in fixed:
            measures.append(Aggregate(how="mean", column=name, describes=True))
    for name in fixed:
        if name not in (amount, day, order, columns.quantity) and lines[name].nunique() > 1:
            measures.append(Aggregate(how="first", column=name, name=name, describes=True))
    # The latest of a key's places is a real one, which an average or a total of degrees is not.
    measures += [Aggregate(how="last", column=n, name=n, describes=True) for n in columns.placed]
    names = distinct((measure.title for measure in measures), keys)
    measures = [
        m if m.title == n else m.changed(name=n) for m, n in zip(measures, names, strict=True)
    ]
    return (*steps, RollUp(by=tuple(keys), measures=tuple(measures), dated_by=day))


def _some_keys(frame: pd.DataFrame, keys: Sequence[str]) -> pd.DataFrame:
    """About `SAMPLED_ROWS` lines, spread over all the lines of some keys."""
    if len(frame) <= SAMPLED_ROWS:
        return frame
    cells = frame[keys[0]]
    spread = cells.iloc[:: len(frame) // 200].dropna().unique()
    rows = np.flatnonzero(cells.isin(spread).to_numpy())
    return frame.take(rows[:: len(rows) // SAMPLED_ROWS + 1]) if len(rows) else frame.head(1)


@cached
def offer(table: Table) -> Offer | None:
    """None for a table that is ready as it is."""
    if len(table.frame) < FEWEST_THINGS and len(table.kinds) < FEWEST_THINGS:
        return None
    if turned := _transposed(table):
        return turned
    if len(table.kinds) > WIDEST or len(table.frame) < 2 * FEWEST_THINGS:
        return None
    timed = "date" in table.kinds.values() or any(map(_is_period, table.kinds))
    timed = timed or bool(_date_in_digits(table))
    ordered = any(only_names(name, said.ORDER) for name in table.kinds)
    if not (timed or ordered or len(table.kinds) == 3):
        return None
    columns = _Columns(table)
    return (None if columns.steps else _panel(columns)) or _lines(columns)


def _transposed(table: Table) -> Offer | None:
    (first, kind), *rest = table.kinds.items()
    words = set(general.words_of(first))
    named = words == {"id", "ref"} or bool(words & said.VARIABLES and len(words) <= 2)
    numbers = sum(own == "number" for _, own in rest)
    if not (named and kind != "number" and numbers >= max(6, len(rest) - 2)):
        return None
    if not table.frame[first].nunique() > 0.8 * len(table.frame):
        return None
    return Offer(
        f"The rows look like what was measured, and the {numbers:,} columns like samples. Group:",
        (Option(f"the {numbers:,} columns", (Transpose(),)),),
        "the rows",
    )


def _is_period(name: str) -> bool:
    words = set(general.words_of(name)) - said.IDENTIFYING
    periods = general.CALENDAR | general.words("period wave time hour woche semaine semana 年 月")
    return bool(words) and words <= periods and not any(map(str.isdigit, name))


def _things(columns: _Columns) -> dict[str, str]:
    """The labels that are named as things, likeliest first, each with its noun."""
    things: dict[str, str] = {}
    for noun, words in said.THINGS.items():
        for name in sorted(columns.labels, key=lambda name: hints(name, said.NAMING)):
            if only_names(name, words):
                things.setdefault(name, noun)
    return things


def _buyer(columns: _Columns) -> str | None:
    """With no word to go by: of the labels that repeat but never change in an order, the finest.

    Where there are no orders, it takes a name like an ID's.
    """
    sizes = {}
    for name in columns.labels:
        words, size = general.words_of(name), columns.sample[name].nunique()
        places = general.POSTAL | general.GROUPING | general.AREAS | said.PLACE
        if name == columns.order or _is_period(name) or not places.isdisjoint(words):
            continue
        coded = not said.IDENTIFYING.isdisjoint(words)
        if columns.order:
            fewer = size < 0.95 * columns.sample[columns.order].nunique()
            likely = (
                (coded or size > 30) and fewer and _fixed(columns.sample, [columns.order], name)
            )
        else:
            likely = coded and columns.sample[name].duplicated().mean() > 0.1
        if likely and not columns.is_thing(name):
            sizes[name] = size
    return max(sizes, key=sizes.__getitem__, default=None)


def _lines(columns: _Columns) -> Offer | None:
    table, rows, things = columns.table, len(columns.table.frame), _things(columns)
    if not (columns.date or columns.order):
        return None
    sold = columns.quantity or any(hints(n, said.AMOUNT | said.PRICE) for n in columns.numbers)
    sold = sold or bool(columns.amount and (columns.order or table.units.get(columns.amount)))
    if sold and set(things.values()) <= said.NOT_BUYERS and (buyer := _buyer(columns)):
        # Only its letters and digits: a button's label is Markdown.
        letters = " ".join(re.findall(r"[^\W_]+", buyer))
        things = {buyer: f"by {quote(letters)}", **things}
    options: dict[str, Option] = {}
    for name, noun in things.items():
        if noun in options or len(options) == MOST_KEYS:
            continue
        size = table.frame[name].nunique()
        if size > 0.98 * rows and not options:
            return None  # one row for each already
        if FEWEST_THINGS <= size <= table.frame[name].count() / (1.1 if sold else 3):
            options[noun] = Option(f"{size:,} {noun}", (RollUp(by=(name,)),))
    what = "order lines" if columns.quantity else "transactions" if sold else "a log of events"
    question = f"{count(rows, 'row')} look like {what}. Group:"
    return Offer(question, (*options.values(),), "the lines") if options else None


def _panel(columns: _Columns) -> Offer | None:
    """One row for each thing and period, with most of the pairs there."""
    table, rows = columns.table, len(columns.table.frame)
    periods = [n for n in table.kinds if _is_period(n) or table.kinds[n] == "date"]
    values = [name for name in columns.numbers if name not in periods]
    if not periods and len(values) == 1 and len(columns.labels) == 2:  # thing, variable, value
        periods = [min(columns.labels, key=lambda name: columns.sample[name].nunique())]
    things = [name for name in columns.labels if name not in periods and name != columns.order]
    for period, key in ((p, k) for p in periods[:3] for k in things[:6] if values):
        if columns.sample.duplicated([key, period]).mean() > 0.002:
            continue
        (_, size), (times, steps) = (codes_of(table.frame[n], sort=True) for n in (key, period))
        if size < FEWEST_THINGS or steps < 2 or rows < max(0.5 * size * steps, 1.5 * size):
            continue
        noun = next((n for n, words in said.THINGS.items() if only_names(key, words)), "rows")
        options = []
        if len(values) > 1 and table.kinds[period] in ("number", "date"):
            shown = cell_words(table.frame[period].max())
            label = f"the {np.count_nonzero(times == steps - 1):,} {noun} of {shown}"
            options.append(Option(label, (Filter.of_latest(period, table),)))
        if 2 < steps <= MOST_LEVELS:
            value = columns.amount if columns.amount in values else values[0]
            sales = hints(value, (said.AMOUNT | said.QUANTITY) - {"value", "valor", "wert"})
            how = "sum" if sales and not columns.is_rate(value) else "mean"
            lines = _some_keys(table.frame, [key])
            fixed = [n for n in table.kinds if n not in (key, value) and _fixed(lines, [key], n)]
            measures = [Aggregate.of(how=how, column=value, across=period)]
            measures += [Aggregate(how="first", column=n, name=n, describes=True) for n in fixed]
            wide = RollUp(by=(key,), measures=tuple(measures))
            options.append(Option(f"{size:,} {noun}, over {steps:,} columns", (wide,)))
        if options:
            question = f"{count(rows, 'row')} list each {quote(key)} by {quote(period)}. Group:"
            return Offer(question, tuple(options), "all rows")
    return None
