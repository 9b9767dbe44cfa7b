"""Spreadsheet-like formulas as a tree of three kinds of node: parsing them, and writing them.

A filter's condition and a derived column's formula are the same tree. It is never run as Python.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from functools import cache
from typing import Any

from clustering_core.preparing import spelled
from clustering_core.problems import Problem
from clustering_core.wording import count, quote

LONGEST = 50_000  # characters; a list of values can be long
DEEPEST = 200
MANY = 10_000

# The fewest and the most arguments of each function. Operators are calls too, under their sign.
FUNCTIONS: dict[str, tuple[int, int]] = {
    "IF": (2, 3),
    **dict.fromkeys(["AND", "OR", "MIN", "MAX", "SUM", "AVERAGE"], (1, MANY)),
    **dict.fromkeys(["IN", "IFBLANK"], (2, MANY)),
    **dict.fromkeys(["NOT", "ISBLANK", "ABS", "SQRT", "LN", "LOG10", "EXP"], (1, 1)),
    **dict.fromkeys(["YEAR", "MONTH", "DAY", "WEEKDAY", "HOUR", "DATEVALUE"], (1, 1)),
    **dict.fromkeys(["DAYS", "CONTAINS", "LEFT", "RIGHT"], (2, 2)),
    "ROUND": (1, 2),
    "DATE": (3, 3),
}
_SYNONYMS = {"==": "=", "!=": "<>", "×": "*", "÷": "/", "−": "-", "LOG": "LOG10"}
_SYNONYMS |= {"IFERROR": "IFBLANK"}  # what would be an error is an empty cell

_GRAMMAR = r"""
?start: "="? either
?either: both (_OR both)*
?both: negation (_AND negation)*
?negation: _NOT negation -> negated | comparison
?comparison: text | text COMPARE text -> binary
    | text _IN "(" arguments ")" -> among | text _NOT_IN "(" arguments ")" -> not_among
?text: sum | text JOIN sum -> binary
?sum: product | sum ADD product -> binary
?product: signed | product MULTIPLY signed -> binary
?signed: power | ADD signed -> signed
?power: atom | atom POWER signed -> binary
?atom: NUMBER -> number | TEXT -> words | BRACKETED -> bracketed | NAME -> name
    | NAME "(" [arguments] ")" -> call | "(" either ")"
arguments: either (("," | ";") either)*
_OR: /or\b/i
_AND: /and\b/i
_IN: /in\b/i
_NOT_IN: /not\s+in\b/i
_NOT.2: /not\b(?!\s*\()/i
COMPARE: /<>|!=|<=|>=|==|[=<>]/
JOIN: "&"
ADD: /[-+−]/
MULTIPLY: /[*\/×÷]/
POWER: "^"
NUMBER: /([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?%?/
TEXT: /"([^"]|"")*"|'([^']|'')*'|“[^”]*”/
BRACKETED: /\[([^\]]|\]\])+\]/
NAME: /[^\W\d][\w.]*/
%ignore /\s+/
"""


@dataclass(frozen=True)
class Reference:
    column: str
    at: int = field(default=0, compare=False)  # where it starts in the formula


@dataclass(frozen=True)
class Constant:
    value: float | str | bool
    at: int = field(default=0, compare=False)


@dataclass(frozen=True)
class Call:
    function: str  # one of `FUNCTIONS`, or of + - * / ^ & = <> < <= > >=
    arguments: tuple["Node", ...]
    at: int = field(default=0, compare=False)


Node = Reference | Constant | Call


def parse(formula: str) -> Node:
    """A mistake raises a `Problem` that points at it."""
    from lark import UnexpectedInput  # late: most files are never reshaped

    if not formula.strip():
        raise Problem("bad_formula", "Type a formula, such as [Profit] / [Sales].")
    if len(formula) > LONGEST:
        raise Problem("bad_formula", f"A formula can have at most {LONGEST:,} characters.")
    try:
        return _node(_parser().parse(formula), formula, 0)
    except UnexpectedInput as error:
        ended = getattr(getattr(error, "token", None), "type", "") == "$END"
        at = len(formula.rstrip()) if ended else error.pos_in_stream or 0
    raise mistake(formula, at, _advice(formula[:at], formula[at:].strip()))


def mistake(formula: str, at: int, advice: str) -> Problem:
    before = ("…" if at > 25 else "") + formula[max(at - 25, 0) : at]
    where = quote(f"{before}▶{formula[at:]}")
    return Problem("bad_formula", f"The formula has a mistake at ▶ in {where}. {advice}")


def _advice(before: str, rest: str) -> str:
    if not rest:
        unclosed = before.count("(") > before.count(")")
        return "A closing bracket is missing." if unclosed else "Something is missing at the end."
    if rest[0] in "\"'“[" and not re.match(r"""".*"|'.*'|“.*”|\[.+\]""", rest, re.S):
        return f"This {'square bracket' if rest[0] == '[' else 'quotation mark'} is never closed."
    if rest[0].isalnum() and before.rstrip()[-1:].isalnum():
        return "Put a name with spaces in square brackets, as in [Order Date], or add an operator."
    if rest[0] in "<>=" and re.search("[<>=]", before):
        return "Compare two things at a time, and join comparisons with AND or OR."
    return f"{quote(rest[0])} can't stand here."


@cache
def _parser() -> Any:
    from lark import Lark

    return Lark(_GRAMMAR, parser="lalr", propagate_positions=True)


def _node(tree: Any, formula: str, depth: int) -> Node:
    at, first = tree.meta.start_pos, tree.children[0]
    if depth > DEEPEST:
        raise mistake(formula, at, "It has too many parts. Split it into several columns.")

    def nodes(*trees: Any) -> tuple[Node, ...]:
        return tuple([_node(each, formula, depth + 1) for each in trees])

    match tree.data:
        case "number":
            return Constant(float(first.rstrip("%")) / (100 if first.endswith("%") else 1), at)
        case "words":
            return Constant(first[1:-1].replace(first[0] * 2, first[0]), at)
        case "bracketed":
            return Reference(first[1:-1].replace("]]", "]"), at)
        case "name" if first.upper() in ("TRUE", "FALSE"):
            return Constant(first.upper() == "TRUE", at)
        case "name":
            return Reference(str(first), at)
        case "either" | "both":
            return Call("OR" if tree.data == "either" else "AND", nodes(*tree.children), at)
        case "negated":
            return Call("NOT", nodes(first), at)
        case "among" | "not_among":
            among = Call("IN", nodes(first, *tree.children[1].children), at)
            return among if tree.data == "among" else Call("NOT", (among,), at)
        case "signed":
            (inner,), sign = nodes(tree.children[1]), 1.0 if first == "+" else -1.0
            if isinstance(inner, Constant) and isinstance(inner.value, float):
                return Constant(sign * inner.value, at)
            return Call("*", (Constant(sign, at), inner), at)
        case "binary":
            left, operator, right = tree.children
            return Call(_SYNONYMS.get(operator, str(operator)), nodes(left, right), at)
    name = _SYNONYMS.get(first.upper(), first.upper())
    arguments = nodes(*tree.children[1].children) if tree.children[1] else ()
    if name in ("TODAY", "NOW"):
        raise mistake(formula, at, 'It would change every day. Write the day, as in "2027-01-31".')
    if name not in FUNCTIONS:
        known = ", ".join(sorted(FUNCTIONS))
        raise mistake(formula, at, f"There is no function {quote(first)}. Choose from {known}.")
    fewest, most = FUNCTIONS[name]
    if not fewest <= len(arguments) <= most:
        also = "" if most == fewest else " or more" if most == MANY else f" or {most}"
        raise mistake(formula, at, f"{name} takes {count(fewest, 'value')}{also}.")
    return Call(name, arguments, at)


def walk(node: Node) -> Iterator[Node]:
    yield node
    for argument in node.arguments if isinstance(node, Call) else ():
        yield from walk(argument)


def columns_in(formula: str) -> list[str]:
    found = (node.column for node in walk(parse(formula)) if isinstance(node, Reference))
    return list(dict.fromkeys(found))


def reference(column: str) -> str:
    """A column as a formula names it."""
    return f"[{column.replace(']', ']]')}]"


def constant(value: object) -> str:
    """A value as a formula spells it."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return repr(value).removesuffix(".0")
    return '"' + cell_words(value).replace('"', '""') + '"'


def cell_words(value: object) -> str:
    """A whole number without its point, and a day without its midnight."""
    return str(value).removesuffix(" 00:00:00") if isinstance(value, date) else spelled(value)
