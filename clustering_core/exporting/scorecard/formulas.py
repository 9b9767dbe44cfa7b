"""A filter's or a derived column's formula as arithmetic, meaning what `shaping` takes it to.

The formula has been worked out on the original, so its kinds are known to fit.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, time
from functools import reduce

from clustering_core.exporting.scorecard.cells import CellReader
from clustering_core.exporting.scorecard.terms import (
    COMPARISONS,
    Term,
    added,
    all_of,
    any_of,
    call,
    case,
    constant,
    day_number,
    folded,
    when,
)
from clustering_core.exporting.sheets import DAYS_TO_1970
from clustering_core.preparing import spelled
from clustering_core.problems import Problem
from clustering_core.reading import KINDS, Kind
from clustering_core.shaping import Constant, Node, Reference, walk


@dataclass(frozen=True, eq=False)
class TypedTerm:
    kind: Kind
    term: Term  # as `CellReader.read` gives it
    test: Term | None = None  # a yes or no as a condition, which SQL Server tells from a value

    @property
    def condition(self) -> Term:
        return self.test or call("<>", self.term, 0)

    @property
    def key(self) -> Term:
        if self.kind not in ("text", "code"):
            return self.term
        return folded(
            self.term.value if isinstance(self.term.value, str) and self.typed else self.term
        )

    @property
    def typed(self) -> bool:
        return self.term.op == "CONSTANT"


def _test(condition: Term) -> TypedTerm:
    return TypedTerm("yes_no", case([(condition, 1), (~condition, 0)]), condition)


def _floor(term: Term) -> Term:
    return call("FLOOR", term)


def weekday(days: Term) -> Term:
    """Monday is 0."""
    return _floor(days) + 3.0 - _floor((days + 3.0) / 7.0) * 7.0


def hour(days: Term) -> Term:
    return _floor((days - _floor(days)) * 24.0 + 1e-7)  # 1/24 has no exact float


@dataclass(frozen=True, eq=False)
class Formulas:
    cells: CellReader

    def value(self, node: Node) -> TypedTerm:
        if isinstance(node, Reference):
            return TypedTerm(self.cells.kinds[node.column], self.cells.read(node.column))
        if isinstance(node, Constant):
            kinds: dict[type, Kind] = {bool: "yes_no", float: "number", str: "text"}
            return self.as_kind(kinds[type(node.value)], node)
        function, nodes = node.function, node.arguments
        if function in (*COMPARISONS, "IN"):
            return _test(self.compared(function, nodes))
        match function:
            case "AND" | "OR" | "NOT":
                tests = [self.as_kind("yes_no", each).condition for each in nodes]
                join = all_of if function == "AND" else any_of
                return _test(~tests[0] if function == "NOT" else join(tests))
            case "ISBLANK":
                return _test(self.value(nodes[0]).term.empty)
            case "IF":
                test = self.as_kind("yes_no", nodes[0]).condition
                then, other = self.alike([*nodes[1:], Constant("")][:2])
                return _result(then.kind, case([(test, then.term), (~test, other.term)]))
            case "IFBLANK":
                values = self.alike(nodes)
                return _result(values[0].kind, reduce(Term.otherwise, (v.term for v in values)))
            case "MIN" | "MAX" | "SUM" | "AVERAGE":
                return self.across(function, nodes)
            case "&" | "CONTAINS" | "LEFT" | "RIGHT":
                return self.textual(function, nodes)
            case "YEAR" | "MONTH" | "DAY" | "WEEKDAY" | "HOUR" | "DAYS" | "DATE" | "DATEVALUE":
                return self.calendar(function, nodes)
        return self.arithmetic(function, nodes)

    def as_kind(self, kind: Kind, node: Node) -> TypedTerm:
        if not isinstance(node, Constant):
            found = self.value(node)
            return (
                _result(kind, found.term) if (found.kind, kind) == ("yes_no", "number") else found
            )
        if not (text := spelled(node.value)):
            return TypedTerm(kind, constant(None))
        match kind:
            case "number":
                return TypedTerm(kind, constant(float(node.value)))
            case "date":
                return TypedTerm(
                    kind, day_number(datetime.fromisoformat(text).replace(tzinfo=None))
                )
            case "yes_no":
                return TypedTerm(kind, constant(int(text.lower() in ("true", "yes", "1"))))
        return TypedTerm(kind, constant(text))

    def alike(self, nodes: Sequence[Node]) -> list[TypedTerm]:
        first = min(nodes, key=lambda node: (isinstance(node, Constant), node == Constant("")))
        kind = self.value(first).kind
        return [self.as_kind(kind, node) for node in nodes]

    def compared(self, function: str, nodes: Sequence[Node]) -> Term:
        values = self.alike(nodes)
        typed = [str(node.value) for node in nodes if isinstance(node, Constant) and node.value]
        columns = (part for node in nodes for part in walk(node) if isinstance(part, Reference))
        texts = [c.column for c in columns if self.cells.kinds[c.column] in ("text", "code")]
        folds = all(map(self.cells.folds, texts))
        keys = [
            value.key if folds else value.term
            for value in values
            if not value.typed or value.term.value is not None
        ]
        days = values[0].kind == "date" and typed
        if days and all(datetime.fromisoformat(each).time() == time.min for each in typed):
            keys = list(map(_floor, keys))  # a day typed without a time stands for all of it
        if function not in ("=", "<>", "IN"):
            return call(function, *keys) if len(keys) == 2 else call(function, None, 0)
        # An empty cell equals nothing but "", so it differs from everything else.
        first, *others = keys or [constant(None)]
        blank, given = len(keys) < len(values), [v for v in values if not v.typed]
        if len(given) > 1:
            equal = when(first.among(others), 1, 0).among([1])
        elif not others:
            equal = first.empty
        else:
            cell = given[0].term.empty if given else first.empty
            equal = first.among(others) | cell if blank else first.among(others) & ~cell
        return ~equal if function == "<>" else equal

    def arithmetic(self, function: str, nodes: Sequence[Node]) -> TypedTerm:
        kinds = [self.value(node).kind for node in nodes]
        if function == "-" and "date" in kinds and {*kinds} <= {"date", "text"}:
            return TypedTerm(
                "number", call("-", *(self.as_kind("date", node).term for node in nodes))
            )
        x, *rest = (self.as_kind("number", node).term for node in nodes)
        y = rest[0] if rest else constant(0.0)
        match function:
            case "/":
                term = x / call("NULLIF", y, 0)
            case "^":
                real = (x > 0) | (x.among([0]) & (y >= 0)) | ((x < 0) & _floor(y).among([y]))
                term = when(real, call("POWER", x, y))
            case "SQRT":
                term = when(x >= 0, call("SQRT", x))
            case "LN" | "LOG10":
                term = when(x > 0, call("LN", x) / (call("LN", 10.0) if function != "LN" else 1))
            case "EXP":
                term = case([(x < -700, 0.0), (x < 709, call("EXP", x))])
            case "ROUND":
                scale = call("POWER", call("FLOAT", 10), y)
                term = call("SIGN", x) * _floor(call("ABS", x) * scale + 0.500000005) / scale
            case _:
                term = call(function, x, *rest)
        return TypedTerm("date" if kinds[0] == "date" else "number", term)

    def across(self, function: str, nodes: Sequence[Node]) -> TypedTerm:
        """These skip empty cells."""
        dated = function in ("MIN", "MAX") and self.value(nodes[0]).kind == "date"
        kind: Kind = "date" if dated else "number"
        terms = [self.as_kind(kind, node).term for node in nodes]
        if len(terms) == 1:
            return TypedTerm(kind, terms[0])
        given = added([when(term.empty, 0, 1) for term in terms])
        if function in ("MIN", "MAX"):
            op, beyond = ("LEAST", 1e300) if function == "MIN" else ("GREATEST", -1e300)
            result = call(op, *(term.otherwise(beyond) for term in terms))
        else:
            result = added([term.otherwise(0.0) for term in terms])
        return _result(kind, when(given > 0, result / given if function == "AVERAGE" else result))

    def textual(self, function: str, nodes: Sequence[Node]) -> TypedTerm:
        text = self.text(function, nodes[0])
        if function == "&":
            both = call("CONCAT", text.otherwise(""), self.text(function, nodes[1]).otherwise(""))
            return TypedTerm("text", call("NULLIF", both, ""))
        if function == "CONTAINS":
            part = call("LOWER", self.text(function, nodes[1]))
            return _test((call("POSITION", folded(text), part) > 0) & ~text.empty)
        return TypedTerm(
            "text", call(function, text, int(self.as_kind("number", nodes[1]).term.value))
        )

    def text(self, function: str, node: Node) -> Term:
        if isinstance(node, Constant):
            return constant(spelled(node.value))
        if (found := self.value(node)).kind not in ("text", "code"):
            raise Problem(
                "not_expressible",
                f"A formula uses {function} on a {KINDS[found.kind].lower()}, which every program "
                "spells its own way. Read that column as a code, or place new rows with the model.",
            )
        return found.term

    def calendar(self, function: str, nodes: Sequence[Node]) -> TypedTerm:
        if function == "DATE":
            return TypedTerm("date", _day(*(self.as_kind("number", node).term for node in nodes)))
        if function == "DATEVALUE":
            found = self.value(nodes[0])
            x = found.term
            if found.kind == "number":  # 20270131, or a spreadsheet's 46418
                year, month = _floor(x / 10_000.0), _floor(x / 100.0)
                written = _day(year, month - year * 100.0, x - month * 100.0)
                x = case(
                    [(x >= 1e7, written), ((x >= 1e4) & (x < 1e5), _floor(x) - float(DAYS_TO_1970))]
                )
            return TypedTerm("date", call("DAYS", x) if found.kind in ("text", "code") else x)
        days, *start = (self.as_kind("date", node).term for node in nodes)
        match function:
            case "DAYS":
                return TypedTerm("number", _floor(days) - _floor(start[0]))
            case "WEEKDAY":  # Sunday is 1
                return TypedTerm("number", weekday(days + 1.0) + 1.0)
        return _result("number", hour(days) if function == "HOUR" else call(function, days))


def _result(kind: Kind, term: Term) -> TypedTerm:
    """Else a database may take it for a whole number, and divide it as one."""
    return TypedTerm(kind, call("FLOAT", term) if kind == "number" else term)


def _day(year: Term, month: Term, day: Term) -> Term:
    """Counting years from March, so that a leap day is the last. Empty if there is no such day."""
    early = when(month <= 2, 1.0, 0.0)
    years, months = year - early, month - 3.0 + early * 12.0
    leaps = _floor(years / 4.0) - _floor(years / 100.0) + _floor(years / 400.0)
    days = years * 365.0 + leaps + _floor((months * 153.0 + 2.0) / 5.0) + day - 719_469.0
    possible = (year >= 1000) & (year <= 9999) & (month >= 1) & (month <= 12) & (day <= 31)
    return when(possible & (day >= 1), when(call("DAY", days).among([day]), days))
