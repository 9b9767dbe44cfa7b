"""The measures proposed for a roll-up, from the part that each column of the lines plays."""

from collections.abc import Sequence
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
from clustering_core.shaping.aggregates import Aggregate
from clustering_core.shaping.evaluation import as_dates
from clustering_core.shaping.formula import reference
from clustering_core.shaping.grouping import Groups
from clustering_core.shaping.rollup import RollUp
from clustering_core.shaping.rows import Derive
from clustering_core.shaping.step import Step
from clustering_core.shaping.vocabulary import hints, only_names

SAMPLED_ROWS = 10_000
_QUANTITIES = (ColumnType.MEASURE, ColumnType.FEW_VALUES, ColumnType.NEARLY_CONSTANT)
_QUANTITIES_TOO = (*_QUANTITIES, ColumnType.CONSTANT, ColumnType.MOSTLY_EMPTY)


class LineColumns:
    """The part that each column plays in a table of lines, judged on a sample."""

    def __init__(self, table: Table, keys: Sequence[str] = ()) -> None:
        self.steps: list[Step] = []  # that it takes to have the columns below
        if "date" not in table.kinds.values() and (name := date_in_digits(table)):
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
            if (
                grouped
                and not self.is_thing(name)
                and is_fixed(self.sample, [name], str(self.date))
            ):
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
        return bool(several) and is_fixed(cells, [self.order], name)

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


def date_in_digits(table: Table) -> str | None:
    """A column that is named as a date, but was read as numbers such as 20270131."""
    for name, kind in table.kinds.items():
        named = kind in ("number", "code") and hints(name, said.DATE)
        if named and pd.notna(as_dates(table.frame[name].head(200))).mean() > 0.9:
            return name
    return None


def is_fixed(lines: pd.DataFrame, keys: Sequence[str], name: str) -> bool:
    """Whether nearly every key with several lines has one value in this column."""
    groups, cells = Groups.by([lines[key] for key in keys]), lines[name]
    cells = cells.dt.normalize() if cells.dtype.kind == "M" else cells
    varying = np.count_nonzero(groups.distinct(cells) > 1)
    return bool(cells.count() and varying <= np.count_nonzero(groups.count(cells) > 1) // 50)


@cached
def roll_up_steps(table: Table, keys: Sequence[str]) -> tuple[Step, ...]:
    """Recency, frequency and amount to cluster on, and the rest to describe the clusters."""
    keys = require(keys, table.kinds)
    columns = LineColumns(table, keys)
    table, steps = columns.table, columns.steps
    lines = some_keys(table.frame, keys)
    fixed = [
        name for name in table.kinds if name not in columns.keys and is_fixed(lines, keys, name)
    ]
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


def some_keys(frame: pd.DataFrame, keys: Sequence[str]) -> pd.DataFrame:
    """About `SAMPLED_ROWS` lines, spread over all the lines of some keys."""
    if len(frame) <= SAMPLED_ROWS:
        return frame
    cells = frame[keys[0]]
    spread = cells.iloc[:: len(frame) // 200].dropna().unique()
    rows = np.flatnonzero(cells.isin(spread).to_numpy())
    return frame.take(rows[:: len(rows) // SAMPLED_ROWS + 1]) if len(rows) else frame.head(1)
