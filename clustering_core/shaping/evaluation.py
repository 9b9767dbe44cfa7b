"""Working a formula out for every row of a table.

An empty cell makes arithmetic and < or > empty. It equals nothing, so it differs from everything.
"""

import operator
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from clustering_core.arrays import Flags
from clustering_core.preparing import require, spelled
from clustering_core.problems import Problem
from clustering_core.reading import Kind, Table
from clustering_core.shaping.formula import Call, Constant, Node, Reference, mistake, parse
from clustering_core.wording import quote

DAY = np.timedelta64(1, "D")
LONGEST_SHIFT = 100_000  # in days; pandas can't add many more to a date
_NOUNS: dict[Kind, str] = {
    "number": "a number",
    "text": "text",
    "code": "a code",
    "date": "a date",
    "yes_no": "a condition",
}
_ANSWERS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_DTYPES = {"number": "float64", "date": "datetime64[us]", "yes_no": "boolean"}
_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_ARITHMETIC: dict[str, Callable[..., Any]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
    "ABS": np.abs,
    "SQRT": np.sqrt,
    "LN": np.log,
    "LOG10": np.log10,
    "EXP": np.exp,
    # Halves go away from zero, as in a spreadsheet, where 1.005 is also not 1.00499….
    "ROUND": lambda x, n=0: np.sign(x) * np.floor(np.round(abs(x) * 10.0**n, 8) + 0.5) / 10.0**n,
}
_ACROSS = {"MIN": "min", "MAX": "max", "SUM": "sum", "AVERAGE": "mean"}  # these skip empty cells


@dataclass(frozen=True, eq=False)
class Evaluated:
    kind: Kind
    cells: "pd.Series[Any]"  # by position
    unit: str = ""


def evaluate(formula: str, table: Table) -> tuple[Evaluated, int]:
    """The result, and how many of its cells are empty for a division by zero or the like."""
    evaluator = _Evaluator(formula, table, np.zeros(len(table.frame), bool))
    with np.errstate(all="ignore"):
        result = evaluator.value(parse(formula))
    return result, int((evaluator.undefined & result.cells.isna().to_numpy()).sum())


@dataclass(eq=False)
class _Evaluator:
    formula: str
    table: Table
    undefined: Flags

    def value(self, node: Node) -> Evaluated:
        if isinstance(node, Constant):
            kinds: dict[type, Kind] = {bool: "yes_no", float: "number", str: "text"}
            return self.of(kinds[type(node.value)], node.value)
        if isinstance(node, Call):
            return self.call(node.function, node.arguments)
        try:
            (name,) = require([node.column], self.table.kinds)
        except Problem as unknown:
            raise mistake(self.formula, node.at, unknown.message) from None
        cells = self.table.frame[name].reset_index(drop=True)
        return self.of(self.table.kinds[name], cells, self.table.units.get(name, ""))

    def of(self, kind: Kind, cells: Any, unit: str = "") -> Evaluated:
        rows, dtype = pd.RangeIndex(len(self.undefined)), _DTYPES.get(kind, "str")
        return Evaluated(kind, pd.Series(cells, rows, dtype=dtype), unit)

    def as_kind(self, kind: Kind, node: Node, found: Evaluated | None = None) -> Evaluated:
        """What is typed in the formula is read as the kind that it stands beside."""
        if isinstance(node, Constant):
            return self.of(kind, self.converted(node, kind))
        found = found or self.value(node)
        if (found.kind, kind) == ("number", "yes_no"):
            return self.of(kind, _known(found.cells != 0, found))
        if found.kind == kind or {found.kind, kind} in ({"text", "code"}, {"number", "yes_no"}):
            return self.of(kind, found.cells, found.unit)
        raise self.wrong(node, _NOUNS[found.kind], kind)

    def converted(self, node: Constant, kind: Kind) -> Any:
        text = spelled(node.value)
        if not text:
            return None
        with suppress(ValueError, KeyError):
            match kind:
                case "number":
                    return float(node.value)
                case "date":
                    return datetime.fromisoformat(text).replace(tzinfo=None)
                case "yes_no":
                    return _ANSWERS[text.lower()]
            return text
        raise self.wrong(node, quote(text), kind)

    def wrong(self, node: Node, found: str, kind: Kind) -> Problem:
        subject = quote(node.column) if isinstance(node, Reference) else "This"
        hint = ' Write a day in quotes with the year first, as in "2027-01-31".' * (kind == "date")
        advice = f"{subject} is {found}, where {_NOUNS[kind]} is needed.{hint}"
        return mistake(self.formula, node.at, advice)

    def alike(self, nodes: Sequence[Node]) -> list[Evaluated]:
        """All as the kind of the first that is not typed in."""
        found = [self.value(node) for node in nodes]
        order = [(isinstance(node, Constant), node == Constant("")) for node in nodes]
        kind = found[order.index(min(order))].kind
        return [self.as_kind(kind, node, own) for node, own in zip(nodes, found, strict=True)]

    def call(self, function: str, nodes: Sequence[Node]) -> Evaluated:
        if function in _ARITHMETIC:
            return self.arithmetic(function, nodes)
        if function in (*_COMPARISONS, "=", "<>", "IN"):
            return self.of("yes_no", self.compared(function, nodes))
        match function:
            case "IF":
                test = self.as_kind("yes_no", nodes[0]).cells
                then, other = self.alike([*nodes[1:], Constant("")][:2])
                cells = then.cells.where(test.fillna(False), other.cells).mask(test.isna())
                return self.of(then.kind, cells, _unit([then, other]))
            case "IFBLANK":
                values = self.alike(nodes)
                cells = reduce(lambda a, b: a.fillna(b), (each.cells for each in values))
                return self.of(values[0].kind, cells, _unit(values))
            case "AND" | "OR":
                tests = (self.as_kind("yes_no", node).cells for node in nodes)
                join = operator.and_ if function == "AND" else operator.or_
                return self.of("yes_no", reduce(join, tests))
            case "NOT":
                return self.of("yes_no", ~self.as_kind("yes_no", nodes[0]).cells)
            case "ISBLANK":
                return self.of("yes_no", self.value(nodes[0]).cells.isna())
            case "MIN" | "MAX" | "SUM" | "AVERAGE":
                dated = function in ("MIN", "MAX") and self.value(nodes[0]).kind == "date"
                values = [self.as_kind("date" if dated else "number", node) for node in nodes]
                frame = pd.concat([each.cells for each in values], axis=1)
                cells = getattr(frame, _ACROSS[function])(axis=1).where(frame.notna().any(axis=1))
                return self.of(values[0].kind, cells, _unit(values))
            case "&" | "CONTAINS" | "LEFT" | "RIGHT":
                return self.textual(function, nodes)
        return self.calendar(function, nodes)

    def arithmetic(self, function: str, nodes: Sequence[Node]) -> Evaluated:
        found = [self.value(node) for node in nodes]
        kinds = [each.kind for each in found]
        if function == "-" and "date" in kinds and {*kinds} <= {"date", "text"}:
            end, start = (self.as_kind("date", *pair) for pair in zip(nodes, found, strict=True))
            return self.of("number", (end.cells - start.cells).to_numpy() / DAY)
        if function in "+-" and kinds == ["date", "number"]:
            days = found[1].cells.where(found[1].cells.abs() < LONGEST_SHIFT)
            shift = pd.to_timedelta(days if function == "+" else -days, unit="D").dt.as_unit("us")
            return self.of("date", found[0].cells + shift)
        values = [self.as_kind("number", *pair) for pair in zip(nodes, found, strict=True)]
        numbers = [each.cells.to_numpy() for each in values]
        result, given = _ARITHMETIC[function](*numbers), ~np.isnan(numbers).any(axis=0)
        self.undefined |= given & ~np.isfinite(result)
        units = [each.unit for each in values if each.unit not in ("", "%")]
        unit = _unit(values) if function in ("+", "-", "ABS", "ROUND") else ""
        if len(units) == 1 and (function == "*" or (function == "/" and values[0].unit in units)):
            unit = units[0]
        return self.of("number", np.where(given & np.isfinite(result), result + 0.0, np.nan), unit)

    def compared(self, function: str, nodes: Sequence[Node]) -> "pd.Series[Any]":
        if function == "<>":
            return ~self.compared("=", nodes)
        typed = [node for node in nodes if isinstance(node, Constant)]
        if function in ("=", "IN") and len(typed) == len(nodes) - 1:
            column = self.value(next(node for node in nodes if not isinstance(node, Constant)))
            listed = [self.converted(node, column.kind) for node in typed]
            cells = _days(column.cells, listed) if column.kind == "date" else column.cells
            found = cells.isin([value for value in listed if value is not None])
            return found | cells.isna() if None in listed else found
        first, *others = values = self.alike(nodes)
        cells, *rest = (each.cells for each in values)
        if first.kind == "date" and typed:
            listed = [self.converted(node, "date") for node in typed]
            cells, *rest = (_days(each.cells, listed) for each in values)
        if function in _COMPARISONS:
            return _known(_COMPARISONS[function](cells, rest[0]), first, *others)
        return reduce(operator.or_, ((cells == other).fillna(False) for other in rest))

    def textual(self, function: str, nodes: Sequence[Node]) -> Evaluated:
        text, second = _as_text(self.value(nodes[0])), nodes[1]
        if function == "&":
            joined = text.fillna("") + _as_text(self.value(second)).fillna("")
            return self.of("text", joined.mask(joined == ""))
        if not isinstance(second, Constant):
            raise mistake(self.formula, second.at, f"Type the second value of {function} itself.")
        if function == "CONTAINS":
            part = spelled(second.value).lower()
            return self.of("yes_no", text.str.lower().str.contains(part, regex=False))
        if not 1 <= (length := self.converted(second, "number") or 0) < 2**31:
            raise mistake(self.formula, second.at, "Take at least one character.")
        cut = slice(int(length)) if function == "LEFT" else slice(-int(length), None)
        return self.of("text", text.str[cut])

    def calendar(self, function: str, nodes: Sequence[Node]) -> Evaluated:
        if function == "DATE":
            year, month, day = (self.as_kind("number", node).cells for node in nodes)
            return self.of("date", as_dates(year * 10_000 + month * 100 + day))
        if function == "DATEVALUE":
            return self.of("date", as_dates(self.value(nodes[0]).cells))
        dates = [self.as_kind("date", node).cells.dt for node in nodes]
        if function == "DAYS":
            return self.of("number", (dates[0].normalize() - dates[1].normalize()) / DAY)
        if function == "WEEKDAY":  # Sunday is 1, as in a spreadsheet
            return self.of("number", (dates[0].day_of_week + 1) % 7 + 1)
        return self.of("number", getattr(dates[0], function.lower()))


def as_dates(cells: "pd.Series[Any]") -> Any:
    """From 20270131, 2027-01-31, or a spreadsheet's own number for a day, such as 46418."""
    codes, found = pd.factorize(cells)
    text = pd.Series(found).astype("str").str.removesuffix(".0")
    serial = pd.to_numeric(text.where(text.str.fullmatch(r"[0-9]{5}(\.[0-9]+)?")))
    dates = pd.to_datetime(
        text.where(text.str.len() >= 8), format="ISO8601", errors="coerce", utc=True
    )
    counted = pd.Timestamp("1899-12-30") + pd.to_timedelta(serial // 1, unit="D")
    return (
        dates.dt.tz_localize(None)
        .dt.as_unit("us")
        .fillna(counted)
        .array.take(codes, allow_fill=True)
    )


def _known(tests: "pd.Series[Any]", *values: Evaluated) -> "pd.Series[Any]":
    return tests.astype("boolean").mask(reduce(operator.or_, (v.cells.isna() for v in values)))


def _days(dates: "pd.Series[Any]", typed: Sequence[datetime | None]) -> "pd.Series[Any]":
    """A day typed without a time stands for all of that day."""
    whole = all(each.time() == datetime.min.time() for each in typed if each)
    return dates.dt.normalize() if whole else dates


def _as_text(value: Evaluated) -> "pd.Series[Any]":
    text = value.cells.astype("str")
    return text.str.removesuffix(".0") if value.kind == "number" else text


def _unit(values: Sequence[Evaluated]) -> str:
    units = {each.unit for each in values} - {""}
    return units.pop() if len(units) == 1 else ""
