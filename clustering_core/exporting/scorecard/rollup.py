"""A roll-up as aggregates over each key's lines. Only SQL can write these out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date

from clustering_core.exporting.scorecard.cells import CellReader
from clustering_core.exporting.scorecard.formulas import hour, weekday
from clustering_core.exporting.scorecard.terms import (
    AsOf,
    Term,
    Working,
    all_of,
    call,
    case,
    column,
    constant,
    day_number,
    when,
)
from clustering_core.preparing import MONTHS, WEEKDAYS
from clustering_core.problems import Problem
from clustering_core.reading import Kind
from clustering_core.shaping import Aggregate, RollUp
from clustering_core.wording import quote


@dataclass(frozen=True, eq=False, kw_only=True)
class Window(Term):
    """Its `op` is ROW_NUMBER, or COUNT of its argument."""

    partition: tuple[Term, ...]
    order: tuple[Term, ...] = ()

    def walk(self) -> Iterator[Term]:
        for part in (*self.args, *self.partition, *self.order):
            yield from part.walk()


@dataclass(eq=False, kw_only=True)
class Grouping(Working):
    """`keep` picks the lines, the steps are on those, and `adds` are aggregates of them."""

    keys: tuple[str, ...]


def grouping(
    step: RollUp, cells: CellReader, stand_ins: Sequence[str]
) -> tuple[Grouping, CellReader]:
    """And the columns that it leaves. `stand_ins` are keys such as "Guest", which are none."""
    filled = [~cells.read(key).empty for key in step.by]
    if keys := cells.keys(step.by[0], stand_ins):
        filled.append(~cells.key(step.by[0]).among(keys))
    work = Grouping("rolled_up", keys=step.by, keep=all_of(filled))
    work.section = "Read the lines that have a key."
    lines = _Aggregates(step, cells, work)
    after = CellReader(
        {key: cells.kinds[key] for key in step.by}, cells.table, cells.made & {*step.by}
    )
    for measure in step.measures:
        for name, term in zip(measure.names, lines.measured(measure), strict=True):
            kind = lines.kind(measure)
            work.adds[name] = call("FLOAT", term) if kind == "number" else term
            after.add(name, kind)
    return work, after


@dataclass(eq=False)
class _Aggregates:
    step: RollUp
    cells: CellReader
    work: Grouping
    known: dict[object, Term] = field(default_factory=dict)

    def once(self, key: object, label: str, term: Term) -> Term:
        if key not in self.known:
            self.known[key] = self.work.let(label, term)
        return self.known[key]

    def read(self, name: str) -> Term:
        return self.once(name, name, self.cells.read(name))

    def kind(self, measure: Aggregate) -> Kind:
        as_it_was = measure.column and measure.how in ("min", "max", "first", "last")
        return self.cells.kinds[str(measure.column)] if as_it_was else "number"

    def measured(self, measure: Aggregate) -> list[Term]:
        if measure.across is None:
            return [self.figure(measure)]
        level = self.level(measure)
        places = range(1, len(measure.names) + 1)
        figures = [self.figure(measure, level, level.among([at])) for at in places]
        if not measure.share:
            return figures
        whole, rounding = self.figure(measure), constant(0)
        if measure.how == "sum":  # a sale and its return cancel
            rounding = call("SUM", call("ABS", self.read(str(measure.column)))) * 1e-13
        return [call("FLOAT", figure) / when(whole > rounding, whole) for figure in figures]

    def level(self, measure: Aggregate) -> Term:
        """Which of the measure's columns a line goes to, from 1."""
        name, levels = str(measure.across), measure.levels or ()
        if measure.period:
            value, keys = _periods(self.read(name), measure.period, levels)
            value = self.once((name, measure.period), f"{measure.period} of {name}", value)
            tests = [value.among([key]) for key in keys]
        else:
            value = self.once((name, "key"), name, self.cells.key(name))
            tests = [value.among(self.cells.keys(name, [level])) for level in levels]
        numbered = case((test, at) for at, test in enumerate(tests, 1))
        return self.once((name, measure.period, levels), f"Column for {name}", numbered)

    def figure(
        self, measure: Aggregate, level: Term | None = None, only: Term | None = None
    ) -> Term:
        def own(term: Term) -> Term:
            return when(only, term) if only else term

        def window(op: str, *order: Term, by: tuple[Term, ...] = ()) -> Term:
            parts = (*map(column, self.step.by), *filter(None, [level]), *by)
            made = Window(op, () if order else (value,), partition=parts, order=order)
            return self.once((op, measure, level), f"{op.replace('_', ' ')} {name}", made)

        def distinct(of: str) -> Term:
            return call("COUNT_DISTINCT", own(self.read(of)))

        lines = call("COUNT", own(constant(1)))
        if (name := measure.column) is None:
            return lines
        value = self.read(name)
        empty_last = when(value.empty, 1, 0)
        match measure.how:
            case "distinct":
                return distinct(name)
            case "mean":
                return call("AVG", call("FLOAT", own(value)))
            case "sum":
                if measure.once_per:
                    turn = window("ROW_NUMBER", empty_last, by=(column(measure.once_per),))
                    value = when(turn.among([1]) | self.read(measure.once_per).empty, value)
                total = call("SUM", own(value))
                if measure.per:
                    return call("FLOAT", total) / call("NULLIF", distinct(measure.per), 0)
                return when(lines > 0, total, 0) if only else total
            case "median":
                twice, size = window("ROW_NUMBER", empty_last, value) * 2, window("COUNT")
                return call("AVG", own(when((twice >= size) & (twice <= size + 2), value)))
            case "first" if measure.name == name:  # the same on all of a key's lines
                return call("MAX", own(value))
            case "first" | "last":
                turn = window("ROW_NUMBER", empty_last, self.in_turn(measure), value)
                return call("MAX", own(when(turn.among([1]), value)))
            case "days_since":
                return self.day - call("FLOOR", call("MAX", own(value)))
            case "days_between":
                first, last = (call("FLOOR", call(end, own(value))) for end in ("MIN", "MAX"))
                return last - first
        return call(measure.how.upper(), own(value))

    def in_turn(self, measure: Aggregate) -> Term:
        if not self.step.dated_by:
            raise Problem(
                "not_expressible",
                f"{quote(measure.title)} goes by the order of the file's lines, and a database's "
                "have none. Give the roll-up a date to go by, or place new rows with the model.",
            )
        days = self.read(self.step.dated_by).otherwise(-1e9)
        return days * (-1 if measure.how == "last" else 1)

    @property
    def day(self) -> Term:
        step = self.step
        if not step.as_of or not step.last_day:
            return day_number(step.as_of) if step.as_of else constant(None)
        names = [step.dated_by, *(m.column for m in step.measures if m.how == "days_since")]
        dates = tuple(self.cells.read(name) for name in dict.fromkeys(names) if name)
        made = AsOf("AS_OF", day=step.as_of, dates=dates, after=step.last_day)
        return self.known.setdefault(AsOf, made)


def _periods(days: Term, period: str, levels: Sequence[str]) -> tuple[Term, list[Term | int]]:
    """A number for a day's period, and that of each level. Weeks are ISO's."""
    year, month, monday = (
        call("YEAR", days),
        call("MONTH", days),
        call("FLOOR", days) - weekday(days),
    )
    match period:
        case "weekday":
            return weekday(days), [WEEKDAYS.index(level) for level in levels]
        case "month":
            return month, [MONTHS.index(level) + 1 for level in levels]
        case "year_week":
            return monday, [day_number(date.fromisoformat(f"{level}-1")) for level in levels]
    numbers = {
        "week": call("FLOOR", (call("DAYOFYEAR", monday + 3.0) + 6) / 7.0),
        "quarter": call("FLOOR", (month + 2) / 3.0),
        "hour": hour(days),
        "year": year,
        "year_month": year * 100 + month,
    }
    return numbers[period], [int("".join(filter(str.isdigit, level))) for level in levels]
