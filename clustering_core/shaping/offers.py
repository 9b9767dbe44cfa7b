"""What an analyst would do with a table whose rows are not yet the things to group."""

import re
from dataclasses import dataclass

import numpy as np

from clustering_core.cache import cached
from clustering_core.preparing import vocabulary as general
from clustering_core.reading import Table
from clustering_core.shaping import vocabulary as said
from clustering_core.shaping.aggregates import MOST_LEVELS, Aggregate
from clustering_core.shaping.formula import cell_words
from clustering_core.shaping.grouping import codes_of
from clustering_core.shaping.proposal import (
    SAMPLED_ROWS,
    LineColumns,
    date_in_digits,
    is_fixed,
    some_keys,
)
from clustering_core.shaping.rollup import RollUp
from clustering_core.shaping.rows import Filter, Transpose
from clustering_core.shaping.step import Step
from clustering_core.shaping.vocabulary import hints, only_names
from clustering_core.wording import count, quote

FEWEST_THINGS = 10
MOST_KEYS = 3
WIDEST = 80  # columns; a wider table is no list of lines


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
    timed = timed or bool(date_in_digits(table))
    ordered = any(only_names(name, said.ORDER) for name in table.kinds)
    if not (timed or ordered or len(table.kinds) == 3):
        return _long(table)
    columns = LineColumns(table)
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


def _things(columns: LineColumns) -> dict[str, str]:
    """The labels that are named as things, likeliest first, each with its noun."""
    things: dict[str, str] = {}
    for noun, words in said.THINGS.items():
        for name in sorted(columns.labels, key=lambda name: hints(name, said.NAMING)):
            if only_names(name, words):
                things.setdefault(name, noun)
    return things


def _buyer(columns: LineColumns) -> str | None:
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
                (coded or size > 30) and fewer and is_fixed(columns.sample, [columns.order], name)
            )
        else:
            likely = coded and columns.sample[name].duplicated().mean() > 0.1
        if likely and not columns.is_thing(name):
            sizes[name] = size
    return max(sizes, key=sizes.__getitem__, default=None)


def _by(name: str) -> str:
    """With only its letters and digits: a button's label is Markdown."""
    return "by " + quote(" ".join(re.findall(r"[^\W_]+", name)))


def _lines(columns: LineColumns) -> Offer | None:
    table, rows, things = columns.table, len(columns.table.frame), _things(columns)
    if not (columns.date or columns.order):
        return None
    sold = columns.quantity or any(hints(n, said.AMOUNT | said.PRICE) for n in columns.numbers)
    sold = sold or bool(columns.amount and (columns.order or table.units.get(columns.amount)))
    if sold and set(things.values()) <= said.NOT_BUYERS and (buyer := _buyer(columns)):
        things = {buyer: _by(buyer), **things}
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


def _panel(columns: LineColumns) -> Offer | None:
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
            wide = widening(table, key, Aggregate.of(how=how, column=value, across=period))
            options.append(Option(f"{size:,} {noun}, over {steps:,} columns", (wide,)))
        if options:
            question = f"{count(rows, 'row')} list each {quote(key)} by {quote(period)}. Group:"
            return Offer(question, tuple(options), "all rows")
    return None


def _long(table: Table) -> Offer | None:
    """One row for each thing and category, such as a district and a party, with every pair."""
    labels = [name for name, kind in table.kinds.items() if kind in ("text", "code")]
    labels.sort(key=lambda name: not hints(name, said.NAMING))
    sample, rows = table.frame.iloc[:SAMPLED_ROWS], len(table.frame)
    sizes = {name: sample[name].nunique() for name in labels}
    keys = [name for name in labels if FEWEST_THINGS <= sizes[name] <= len(sample) / 3]
    kinds = [name for name in labels if 2 < sizes[name] <= MOST_LEVELS]
    for key, across in ((k, a) for k in keys[:6] for a in kinds[:6] if sizes[a] < sizes[k]):
        full = len(sample) >= 0.9 * sizes[key] * sizes[across]
        if not full or sample.duplicated([key, across]).any():
            continue
        varying = [
            name
            for name in LineColumns(table).numbers
            if not is_fixed(sample, [key], name) and not is_fixed(sample, [across], name)
        ]
        # Shares come first: they add up to the same for each thing, whatever its size.
        totals = sample.groupby(key)[varying].sum()
        values = (totals.std() / totals.mean().abs()).sort_values(kind="stable").index[:MOST_KEYS]
        measures = (Aggregate.of(how="mean", column=name, across=across) for name in values)
        options = tuple(Option(_by(str(m.column)), (widening(table, key, m),)) for m in measures)
        question = (
            f"{count(rows, 'row')} list each {quote(key)} by {quote(across)}. "
            f"Group the {table.frame[key].nunique():,}:"
        )
        return Offer(question, options, "all rows") if options else None
    return None


def widening(table: Table, key: str, measure: Aggregate) -> RollUp:
    """A long table turned wide. What a key's lines all share stays, to describe the clusters."""
    lines, spent = some_keys(table.frame, [key]), (key, measure.column, measure.across)
    fixed = [name for name in table.kinds if name not in spent and is_fixed(lines, [key], name)]
    kept = (Aggregate(how="first", column=name, name=name, describes=True) for name in fixed)
    dated_by = measure.across if measure.period else None
    return RollUp.of(by=key, measures=[measure, *kept], dated_by=dated_by)
