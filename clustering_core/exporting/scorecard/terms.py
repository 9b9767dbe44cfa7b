"""Arithmetic on one row as a tree, in named steps. An empty value behaves as SQL's NULL does.

Besides operators and the usual functions, a term's `op` is one of:

CONSTANT, COLUMN    of a value, and of a column's name
NUMBER, TEXT, DAYS  a cell as a float, as trimmed text, and as days since 1970
FLOAT               a whole number or an exact decimal, as a float
CASE                conditions and results in turn, then the result if none holds
IS_HIGHEST          whether no row has a higher value
YEAR, MONTH, DAY, DAYOFYEAR    of days since 1970
"""

import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import reduce
from typing import Any, TypeAlias

LONGEST = 50  # parts of one sum: Excel and SQLite limit a formula's length and depth
COMPARISONS = ("=", "<>", "<", "<=", ">", ">=")
_BINDING = {"OR": 1, "AND": 2, "NOT": 3, "+": 5, "-": 5, "*": 6, "/": 6}
_BINDING |= dict.fromkeys([*COMPARISONS, "IN", "ISNULL"], 4)

Value: TypeAlias = "Term | float | str | None"


@dataclass(frozen=True, eq=False)
class Term:
    op: str
    args: tuple["Term", ...] = ()
    value: Any = None

    def __add__(self, other: Value) -> "Term":
        if isinstance(other, float | int) and other <= 0:
            return call("-", self, -other) if other else self
        return call("+", self, other)

    def __sub__(self, other: Value) -> "Term":
        return self + -other if isinstance(other, float | int) else call("-", self, other)

    def __mul__(self, other: Value) -> "Term":
        return self if other == 1 else call("*", self, other)

    def __truediv__(self, other: Value) -> "Term":
        return self if other == 1 else call("/", self, other)

    def __lt__(self, other: Value) -> "Term":
        return call("<", self, other)

    def __le__(self, other: Value) -> "Term":
        return call("<=", self, other)

    def __gt__(self, other: Value) -> "Term":
        return call(">", self, other)

    def __ge__(self, other: Value) -> "Term":
        return call(">=", self, other)

    def __and__(self, other: "Term") -> "Term":
        return call("AND", self, other)

    def __or__(self, other: "Term") -> "Term":
        return call("OR", self, other)

    def __invert__(self) -> "Term":
        return call("NOT", self)

    def among(self, values: Sequence[Value]) -> "Term":
        return call("=" if len(values) == 1 else "IN", self, *values)

    @property
    def empty(self) -> "Term":
        return call("ISNULL", self)

    def otherwise(self, other: Value) -> "Term":
        return call("COALESCE", self, other)

    def needs_brackets(self, at: int) -> bool:
        """Around this argument. Floats are added in the order given, so a + (b + c) keeps them."""
        outer, inner = _BINDING.get(self.op, 0), _BINDING.get(self.args[at].op, 9)
        return inner < outer + (at > 0) or self.op == "NOT"

    def walk(self) -> Iterator["Term"]:
        """Not into the steps that it refers to."""
        yield self
        for arg in self.args:
            yield from arg.walk()


@dataclass(frozen=True, eq=False, kw_only=True)
class NamedTerm(Term):
    """A result with a name, which later terms refer to."""

    label: str  # may hold users' text
    term: Term
    section: str  # our words
    level: int  # above that of any step of its section that it refers to


@dataclass(frozen=True, eq=False, kw_only=True)
class AsOf(Term):
    """`day`, unless the latest of `dates` in all rows is past `after`, and `ahead` past `day`."""

    day: date
    dates: tuple[Term, ...]
    after: date
    ahead: int = 0


@dataclass(eq=False)
class Working:
    """One pass over the rows: steps, and then either new columns or the rows to keep."""

    name: str
    steps: list[NamedTerm] = field(default_factory=list)
    adds: dict[str, Term] = field(default_factory=dict)
    keep: Term | None = None
    section: str = ""  # of the steps to come

    def let(self, label: str, term: Term) -> Term:
        if isinstance(term, NamedTerm) or term.op == "CONSTANT":
            return term
        earlier = (t for t in term.walk() if isinstance(t, NamedTerm) and t.section == self.section)
        level = 1 + max((step.level for step in earlier), default=0)
        self.steps.append(
            NamedTerm("STEP", label=label, term=term, section=self.section, level=level)
        )
        return self.steps[-1]

    def total(self, label: str, terms: Iterable[Term]) -> Term:
        return self._folded(label, list(terms) or [constant(0.0)], added)

    def extreme(self, label: str, op: str, terms: Sequence[Term]) -> Term:
        """LEAST or GREATEST, of terms that are never empty."""
        return self._folded(label, terms, lambda some: call(op, *some) if some[1:] else some[0])

    def _folded(
        self, label: str, terms: Sequence[Term], join: Callable[[Sequence[Term]], Term]
    ) -> Term:
        while len(terms) > LONGEST:
            terms = [self.let(f"{label}, so far", join(terms[:LONGEST])), *terms[LONGEST:]]
        return self.let(label, join(terms))

    def stages(self) -> list[list[NamedTerm]]:
        """Each refers only to earlier ones."""
        stages: dict[tuple[str, int], list[NamedTerm]] = {}
        for step in self.steps:
            stages.setdefault((step.section, step.level), []).append(step)
        return list(stages.values())


def constant(value: Value) -> Term:
    if isinstance(value, Term):
        return value
    return Term("CONSTANT", value=float(value) if isinstance(value, float) else value)


def column(name: str) -> Term:
    return Term("COLUMN", value=name)


def call(op: str, *args: Value) -> Term:
    return Term(op, tuple(map(constant, args)))


def case(branches: Iterable[tuple[Term, Value]], otherwise: Value = None) -> Term:
    flat = [part for branch in branches for part in branch]
    return call("CASE", *flat, otherwise) if flat else constant(otherwise)


def when(condition: Term, then: Value, otherwise: Value = None) -> Term:
    return case([(condition, then)], otherwise)


def added(terms: Sequence[Term]) -> Term:
    return reduce(operator.add, terms)


def all_of(conditions: Iterable[Term]) -> Term:
    return reduce(operator.and_, conditions)


def any_of(conditions: Iterable[Term]) -> Term:
    return reduce(operator.or_, conditions)


def squared(term: Term) -> Term:
    return call("POWER", term, 2)


def day_number(day: date) -> Term:
    """Written as a date, for the reader's sake. It may have a time."""
    return call("DAYS", str(day).removesuffix(" 00:00:00"))


def folded(text: Term | str) -> Term:
    """For comparing. Programs differ on other letters and on inner spaces, so each folds those."""
    if isinstance(text, Term):
        return call("LOWER", text)
    if text.isascii() and "  " not in text:
        return constant(text.strip(" ").lower())
    return call("LOWER", call("TRIM", text))
