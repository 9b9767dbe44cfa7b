"""A scorecard as one SELECT, built as a sqlglot tree and written in any of `DIALECTS`.

Users' text enters only as quoted identifiers and literals, and in the heading's one-line comments.
"""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import sqlglot
from sqlglot import exp

from clustering_core.exporting.scorecard.card import DIALECTS, Scorecard, too_large
from clustering_core.exporting.scorecard.rollup import Grouping, Window
from clustering_core.exporting.scorecard.terms import (
    AsOf,
    NamedTerm,
    Term,
    Working,
    call,
    case,
    day_number,
)
from clustering_core.exporting.text import printable
from clustering_core.preparing import EPOCH, NEVER
from clustering_core.reading import KINDS
from clustering_core.version import __version__
from clustering_core.wording import listing, quote

TABLE = "new_rows"
MOST_STEPS = 1_500  # PostgreSQL has room for 1,664 columns, and SQLite for 2,000
NEVER_RUN = ("tsql", "snowflake", "bigquery")

Sql = Any  # a node of sqlglot's tree
_OPERATORS = {"+": exp.Add, "-": exp.Sub, "*": exp.Mul, "AND": exp.And, "OR": exp.Or}
_OPERATORS |= {"=": exp.EQ, "<>": exp.NEQ, "<": exp.LT, "<=": exp.LTE, ">": exp.GT, ">=": exp.GTE}
# The rest are functions of the same name. x and y stand for the arguments.
_PORTABLE = {
    "NUMBER": "CAST(x AS DOUBLE)",
    "FLOAT": "CAST(x AS DOUBLE)",
    "TEXT": "NULLIF(TRIM(CAST(x AS TEXT)), '')",
    "POSITION": "STRPOS(x, y)",
    "CONCAT": "(x || y)",
    "COUNT_DISTINCT": "COUNT(DISTINCT x)",
}
# What sqlglot does not translate. PART is a part of the date that is x days after 1970.
_STANDARD = {
    "SECONDS": "CAST(EXTRACT(EPOCH FROM CAST(x AS TIMESTAMP)) AS DOUBLE PRECISION)",
    "PART": "EXTRACT({} FROM CAST('1970-01-01' AS DATE) + CAST(FLOOR(x) AS INT))",
}
_OWN = {
    "postgres": _STANDARD,
    "duckdb": _STANDARD,
    "sqlite": {
        "SECONDS": "CAST(STRFTIME('%s', x) AS REAL)",
        "PART": "CAST(STRFTIME('{}', FLOOR(x) * 86400, 'unixepoch') AS INTEGER)",
        # Its columns can hold anything, and it would take '' or 'NA' for 0.
        "NUMBER": "CASE WHEN x GLOB '*[0-9]*' THEN CAST(x AS REAL) END",
        "LEFT": "SUBSTR(x, 1, y)",
        "RIGHT": "SUBSTR(x, -y)",
    },
    "tsql": {
        "SECONDS": "CAST(DATEDIFF_BIG(SECOND, '1970-01-01', x) AS FLOAT)",
        "PART": "DATEPART({}, DATEADD(DAY, FLOOR(x), CAST('1970-01-01' AS DATE)))",
        "TEXT": "NULLIF(TRIM(CAST(x AS NVARCHAR(4000))), '')",
    },
    "snowflake": {
        "SECONDS": "CAST(DATE_PART(EPOCH_SECOND, CAST(x AS TIMESTAMP_NTZ)) AS DOUBLE)",
        "PART": "DATE_PART({}, DATEADD(DAY, FLOOR(x), CAST('1970-01-01' AS DATE)))",
    },
    "bigquery": {
        "SECONDS": "CAST(UNIX_SECONDS(CAST(x AS TIMESTAMP)) AS FLOAT64)",
        "PART": "EXTRACT({} FROM DATE_FROM_UNIX_DATE(CAST(FLOOR(x) AS INT64)))",
    },
}
_PARTS = {"YEAR": "%Y", "MONTH": "%m", "DAY": "%d", "DAYOFYEAR": "%j"}
# `preparing.latest_ordinal`, of the days in a table x: a few slips far beyond the rest don't count.
_LATEST = """
SELECT MIN(d) FROM (
  SELECT d, LEAD(d) OVER (ORDER BY d) - d AS gap, SUM(n) OVER () AS total,
    SUM(n) OVER (ORDER BY d ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING) AS later,
    d - MIN(d) OVER (ORDER BY d ROWS BETWEEN 20 PRECEDING AND CURRENT ROW) AS span,
    COUNT(*) OVER (ORDER BY d ROWS BETWEEN 20 PRECEDING AND 1 PRECEDING) AS gaps
  FROM (SELECT d, COUNT(*) AS n FROM x WHERE d < y GROUP BY d) AS days
) AS spaced
WHERE gap IS NULL OR gap > 31 AND (gaps = 0 OR gap * gaps > 15 * span)
  AND (later * 50 <= total OR later = 1 AND total >= 10)
"""


def sql_bytes(card: Scorecard, names: Sequence[str], dialect: str) -> bytes:
    if any(len(work.steps) > MOST_STEPS for work in card.passes):
        raise too_large("a database")
    query = _Query(dialect, {name.lower() for name in card.inputs.table.kinds})
    *earlier, last = card.passes
    for work in earlier:
        query.then(work.name, query.select(work))
    select = query.select(last)
    if query.tables:
        select.set("with_", exp.With(expressions=query.tables))
    body = _tidied(select, dialect).sql(dialect, pretty=True, max_text_width=90, copy=False)
    return f"{_heading(card, names, dialect)}\n{body};\n".encode()


def _tidied(select: Sql, dialect: str) -> Sql:
    """sqlglot gives every bracket three lines, and a long sum one."""

    def tidy(node: Sql) -> Sql:
        if not isinstance(node, exp.Paren) and not isinstance(node.parent, exp.Alias):
            return node
        if isinstance(node, exp.Identifier) or node.find(exp.Select):
            return node
        parts = [node]
        while isinstance(parts[0], exp.Add):
            parts[:1] = parts[0].this, parts[0].expression
        lines = [part.sql(dialect) for part in parts]
        if any("\n" in line or len(line) > 100 for line in lines):  # text must not be indented
            return node
        return exp.Var(this=(" + " if sum(map(len, lines)) < 70 else "\n  + ").join(lines))

    return select.transform(tidy, copy=False)


def _heading(card: Scorecard, names: Sequence[str], dialect: str) -> str:
    needed = (f"{quote(n)} ({KINDS[kind].lower()})" for n, kind in card.inputs.kinds.items())
    lines = [
        *(notice.message for notice in card.notices),
        f"Written by Cutline {__version__} for {DIALECTS[dialect]}"
        + (", on which its tests have never run." if dialect in NEVER_RUN else "."),
        f"It reads a table or view named {TABLE}, with {listing(needed, 30)}.",
        "The last column is the cluster: 0 for noise, NULL for a row that is left out, or",
        *(f"{number}: {name}" for number, name in enumerate(names, 1)),
    ]
    return "\n".join(f"-- {part}" for line in lines for part in textwrap.wrap(printable(line), 96))


@cache
def _template(text: str, dialect: str) -> Sql:
    return sqlglot.parse_one(text, dialect=dialect)


def _filled(text: str, dialect: str, *args: Sql) -> Sql:
    given = dict(zip("xy", args, strict=False))

    def fill(node: Sql) -> Sql:
        return (
            given[node.name].copy() if isinstance(node, exp.Column) and node.name in given else node
        )

    return _template(text, dialect).transform(fill)


def _named(node: Sql, name: str, quoted: bool = False) -> Sql:
    return exp.Alias(this=node, alias=exp.Identifier(this=name, quoted=quoted))


def _from(source: str, *columns: Sql) -> Sql:
    return exp.Select(expressions=list(columns)).from_(exp.table_(source), copy=False)


def _alias(name: str) -> Sql:
    return exp.TableAlias(this=exp.to_identifier(name))


@dataclass(eq=False)
class _Query:
    dialect: str
    taken: set[str]
    source: str = TABLE  # that holds the rows so far
    tables: list[Sql] = field(default_factory=list)
    names: dict[Term, str] = field(default_factory=dict)

    def fresh(self, wish: str) -> str:
        """Plain letters, which every database takes as they are."""
        name = stem = re.sub("[^a-z0-9]+", "_", wish.lower())[:40].rstrip("_") or "_column"
        copies = 1
        while name in self.taken:
            name = f"{stem}_{(copies := copies + 1)}"
        self.taken.add(name)
        return name

    def then(self, wish: str, select: Sql) -> None:
        self.source = self.fresh(wish)
        self.tables.append(exp.CTE(this=select, alias=_alias(self.source)))

    def select(self, work: Working) -> Sql:
        terms = [*work.adds.values(), *(step.term for step in work.steps)]
        for day in dict.fromkeys(t for term in terms for t in term.walk() if isinstance(t, AsOf)):
            self.as_of(day)
        self.names |= {step: self.fresh(f"_{step.label}") for step in work.steps}
        if isinstance(work, Grouping):
            return self.grouped(work)
        # Only some databases can say "all columns but these". The others work beside the row.
        if not work.steps or self.dialect in ("postgres", "tsql"):
            return self.beside(work)
        return self.nested(work) if self.dialect == "sqlite" else self.chained(work)

    def stage(self, steps: Sequence[NamedTerm]) -> Sql:
        columns = [_named(self.sql(step.term), self.names[step]) for step in steps]
        select = exp.Select(expressions=columns)
        select.comments = [steps[0].section] if steps[0].level == 1 else None
        return select

    def ending(self, work: Working, star: Sql, wrap: Any = lambda node: node) -> Sql:
        added = [_named(wrap(self.sql(term)), name, True) for name, term in work.adds.items()]
        select = _from(self.source, star, *added)
        return select.where(wrap(self.sql(work.keep)), copy=False) if work.keep else select

    def star(self) -> Sql:
        return exp.Column(this=exp.Star(), table=exp.to_identifier(self.source))

    def beside(self, work: Working) -> Sql:
        select = self.ending(work, self.star())
        for steps in work.stages():
            stage = self.stage(steps)
            if self.dialect == "postgres":  # or it works a step out again wherever it is used
                stage = stage.offset(0, copy=False)
            lateral = exp.Lateral(this=exp.Subquery(this=stage), alias=_alias(self.fresh("step")))
            if self.dialect == "tsql":
                lateral.set("cross_apply", True)
            select.append("joins", exp.Join(this=lateral, kind="CROSS" * (self.dialect != "tsql")))
        return select

    def nested(self, work: Working) -> Sql:
        tables: list[Sql] = []
        for steps in work.stages():
            stage = self.stage(steps)
            if tables:
                stage = stage.from_(exp.table_(tables[-1].alias), copy=False)
                stage.set("expressions", [exp.Star(), *stage.expressions])
            tables.append(exp.CTE(this=stage, alias=_alias(self.fresh("step")), materialized=True))

        def inside(node: Sql) -> Sql:
            select = _from(tables[-1].alias, node)
            select.set("with_", exp.With(expressions=tables))
            return exp.Subquery(this=select)

        return self.ending(work, self.star(), inside)

    def chain(self, work: Working) -> None:
        for steps in work.stages():
            stage = self.stage(steps).from_(exp.table_(self.source), copy=False)
            stage.set("expressions", [exp.Star(), *stage.expressions])
            self.then("step", stage)

    def chained(self, work: Working) -> Sql:
        self.chain(work)
        return self.ending(work, exp.Star(except_=[exp.column(self.names[s]) for s in work.steps]))

    def grouped(self, work: Grouping) -> Sql:
        self.then("keyed", self.ending(Working("", keep=work.keep), self.star()))
        self.chain(work)
        keys = [self.sql(Term("COLUMN", value=key)) for key in work.keys]
        added = [_named(self.sql(term), name, True) for name, term in work.adds.items()]
        return _from(self.source, *keys, *added).group_by(*(k.copy() for k in keys), copy=False)

    def as_of(self, day: AsOf) -> None:
        """A table of one cell."""
        source, latest = self.source, []
        for dates in day.dates:
            days = _from(source, _named(self.sql(call("FLOOR", dates)), "d"))
            found = _template(_LATEST, self.dialect).copy()
            found.find(exp.Table).replace(exp.Subquery(this=days, alias=_alias("dates")))
            never = next(each for each in found.find_all(exp.Column) if each.name == "y")
            never.replace(self.literal((NEVER - EPOCH).days))
            found.set("expressions", [_named(found.expressions[0], "d")])
            latest.append(found)
        self.then("latest_days", exp.union(*latest, distinct=False) if latest[1:] else latest[0])
        last, own = call("MAX", Term("COLUMN", value="d")), day_number(day.day)
        moved = last - day.ahead > own
        if day.after > day.day:
            moved &= last > day_number(day.after)
        select = _from(self.source, _named(self.sql(case([(moved, last - day.ahead)], own)), "d"))
        select.comments = ["Dates count back from the model's day, or the rows' latest if later."]
        self.then("as_of", select)
        self.names[day], self.source = self.source, source

    def sql(self, term: Term) -> Sql:
        if isinstance(term, NamedTerm):
            return exp.column(self.names[term])
        if isinstance(term, AsOf):
            return exp.Subquery(this=_from(self.names[term], exp.column("d")))
        op, own = term.op, _OWN[self.dialect]
        args = [
            exp.Paren(this=self.sql(arg)) if term.needs_brackets(at) else self.sql(arg)
            for at, arg in enumerate(term.args)
        ]
        if isinstance(term, Window):
            order = [exp.Ordered(this=self.sql(each), nulls_first=True) for each in term.order]
            return exp.Window(
                this=exp.Count(this=args[0]) if args else exp.RowNumber(),
                partition_by=[self.sql(each) for each in term.partition],
                order=exp.Order(expressions=order) if order else None,
            )
        if op in _OPERATORS:
            return _OPERATORS[op](this=args[0], expression=args[1])
        if op in own or op in _PORTABLE:
            text, dialect = (own[op], self.dialect) if op in own else (_PORTABLE[op], "duckdb")
            return _filled(text, dialect, *args)
        match op:
            case "CONSTANT":
                return self.literal(term.value)
            case "COLUMN":  # with its table, or SQLite takes an unknown name for text
                name = exp.Identifier(this=term.value, quoted=True)
                return exp.Column(this=name, table=exp.to_identifier(self.source))
            case "/":
                return exp.Div(this=args[0], expression=args[1], typed=True)
            case "NOT":
                return exp.Not(this=args[0])
            case "ISNULL":
                return exp.Is(this=args[0], expression=exp.Null())
            case "IN":
                return exp.In(this=args[0], expressions=args[1:])
            case "CASE":
                pairs = zip(args[:-1:2], args[1::2], strict=True)
                default = None if isinstance(args[-1], exp.Null) else args[-1]
                return exp.Case(ifs=[exp.If(this=a, true=b) for a, b in pairs], default=default)
            case "LEAST" | "GREATEST":
                kind = exp.Least if op == "LEAST" else exp.Greatest
                skips = self.dialect in ("postgres", "duckdb", "tsql")  # their way needs no help
                return kind(this=args[0], expressions=args[1:], ignore_nulls=skips)
            case "DAYS":
                seconds = _filled(own["SECONDS"], self.dialect, *args)
                return exp.Paren(
                    this=exp.Div(this=seconds, expression=self.literal(86400), typed=True)
                )
            case "YEAR" | "MONTH" | "DAY" | "DAYOFYEAR":
                part = "DOY" if op == "DAYOFYEAR" and own is _STANDARD else op
                text = own["PART"].format(_PARTS[op] if self.dialect == "sqlite" else part)
                return _filled(text, self.dialect, *args)
            case "IS_HIGHEST":
                highest = _from(self.source, exp.Max(this=args[0].copy()))
                return exp.EQ(this=args[0], expression=exp.Subquery(this=highest))
            case "LN":
                return exp.Ln(this=args[0])
        return exp.Anonymous(this=op, expressions=args)

    def literal(self, value: float | str | None) -> Sql:
        if value is None:
            return exp.Null()
        if isinstance(value, str):
            wide = self.dialect == "tsql" and not value.isascii()
            return exp.National(this=value) if wide else exp.Literal.string(value)
        digits = repr(value + 0)
        # Without an exponent most databases take it for an exact decimal, and round it.
        exact = isinstance(value, int) or "e" in digits
        return exp.Literal(
            this=digits if exact else f"{digits.removesuffix('.0')}e0", is_string=False
        )
