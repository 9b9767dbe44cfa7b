"""Conditions on one column, which a form can build and plain words can say, as formulas."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from clustering_core.problems import Problem
from clustering_core.shaping.formula import Call, Constant, Node, Reference, constant, reference
from clustering_core.wording import listing, quote

# By its words, each test's formula.
TESTS = {
    "is": "{column} IN ({values})",
    "is not": "{column} NOT IN ({values})",
    "is between": "{column} >= {0} AND {column} <= {1}",
    "is at least": "{column} >= {0}",
    "is at most": "{column} <= {0}",
    "is above": "{column} > {0}",
    "is below": "{column} < {0}",
    "contains": "CONTAINS({column}, {0})",
    "is empty": "ISBLANK({column})",
    "is not empty": "NOT(ISBLANK({column}))",
}
_WORDS = {"IN": "is", "=": "is", "<>": "is not", ">=": "is at least", "<=": "is at most"}
_WORDS |= {">": "is above", "<": "is below", "CONTAINS": "contains", "ISBLANK": "is empty"}
_OPPOSITES = {"is": "is not", "is empty": "is not empty"}


@dataclass(frozen=True)
class Condition:
    column: str
    test: str  # of `TESTS`
    values: tuple[Any, ...] = ()

    @property
    def formula(self) -> str:
        column, values = reference(self.column), list(map(constant, self.values))
        if self.test in ("is", "is not") and len(values) == 1:
            return f"{column} {'=' if self.test == 'is' else '<>'} {values[0]}"
        return TESTS[self.test].format(*values, column=column, values=", ".join(values))

    @property
    def words(self) -> str:
        shown = [quote(v) if isinstance(v, str) else constant(v) for v in self.values]
        if self.test in ("is", "is not") and 1 < len(shown) <= 5:
            shown = [f"{', '.join(shown[:-1])} or {shown[-1]}"]
        one_of = " one of" * (len(shown) > 5)
        return f"{quote(self.column)} {self.test}{one_of} {listing(shown, 5)}".rstrip()


def condition_of(node: Node) -> Condition | None:
    """None if the formula says more than one condition can."""
    if not isinstance(node, Call):
        return None
    first, *rest = node.arguments
    values = tuple(each.value for each in rest if isinstance(each, Constant))
    if node.function in _WORDS and isinstance(first, Reference) and len(values) == len(rest):
        return Condition(first.column, _WORDS[node.function], values)
    match node.function, [condition_of(each) for each in node.arguments]:
        case "NOT", [Condition(column, test, values)] if test in _OPPOSITES:
            return Condition(column, _OPPOSITES[test], values)
        case "AND", [Condition(column, "is at least", low), Condition(other, "is at most", high)]:
            return Condition(column, "is between", low + high) if column == other else None
    return None


def where_formulas(where: object) -> Sequence[str]:
    """From formulas, or from a value or a list of values for each column. None is empty."""
    if isinstance(where, str):
        return [where]
    if isinstance(where, list | tuple) and all(isinstance(each, str) for each in where):
        return where
    if not isinstance(where, Mapping):
        message = 'Give where as a formula, or as values by column, such as {"year": 2007}.'
        raise Problem("bad_setting", message)
    formulas = []
    for column, given in where.items():
        several = isinstance(given, Iterable) and not isinstance(given, str)
        values = tuple(map(_plain, given if several else [given]))
        if not values:
            raise Problem("bad_setting", f"Give at least one value of {quote(column)} to keep.")
        formulas.append(Condition(str(column), "is", values).formula)
    return formulas


def _plain(value: Any) -> object:
    if pd.isna(value) is True:
        return ""
    if isinstance(value, np.datetime64):
        return pd.Timestamp(value)
    return value.item() if isinstance(value, np.generic) else value
