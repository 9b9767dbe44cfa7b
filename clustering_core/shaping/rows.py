"""The steps that work row by row (filter and derive), and the one that turns a table over."""

from collections.abc import Set
from typing import Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, field_validator, model_validator

from clustering_core.preparing import require
from clustering_core.problems import Count, Names, Notice, Problem, Quotation
from clustering_core.reading import Kind, Table, distinct
from clustering_core.shaping.conditions import Condition, condition_of
from clustering_core.shaping.evaluation import evaluate
from clustering_core.shaping.formula import Constant, cell_words, columns_in, mistake, parse, walk
from clustering_core.shaping.step import (
    Applied,
    Files,
    Step,
    check_size,
    new_table,
    with_columns,
    with_rows,
)
from clustering_core.wording import listing, quote

MOST_CATEGORIES = 60
FEWEST_ROWS = 5


class Filter(Step):
    """Keeps the rows for which a formula holds."""

    step: Literal["filter"] = "filter"
    formula: str
    latest: bool = False  # the formula names one period, which moves to the rows' last

    @model_validator(mode="after")
    def _parses(self) -> Self:
        if len(columns_in(self.formula)) != 1 and self.latest:
            raise ValueError("The latest period takes a formula on one column")
        return self

    @classmethod
    def of_latest(cls, column: str, table: Table) -> Self:
        """The last year or day in this column."""
        require([column], table.kinds)
        last = table.frame[column].dropna().drop_duplicates().sort_values().tolist()[-1:] or [""]
        return cls(formula=Condition(column, "is", (*last,)).formula, latest=True)

    def apply(self, table: Table, files: Files) -> Applied:
        if self.latest and (moved := self.of_latest(columns_in(self.formula)[0], table)) != self:
            return moved.apply(table, files)
        result, _ = evaluate(self.formula, table)
        if result.kind != "yes_no":
            advice = "A filter needs a condition, such as [Sales] > 100."
            raise mistake(self.formula, len(self.formula), advice)
        rows = np.flatnonzero(result.cells.to_numpy(bool, na_value=False))
        if not len(rows):
            message = f"{quote(table.name)} has no row where {self.words}."
            raise Problem("no_rows_kept", f"{message} Change the filter, or remove it.")
        return Applied(self, *with_rows(table, rows))

    @property
    def words(self) -> str:
        simple = condition_of(parse(self.formula))
        return simple.words if simple else self.formula

    def sentence(self, before: Table | None = None) -> Notice:
        vague = f"a condition on {listing(map(quote, columns_in(self.formula)))} holds"
        words = _quoted(self.formula, self.words, vague, before)
        template = "Keep the rows where {condition}" + ", the latest there is" * self.latest
        return Notice("filter", template, condition=words)

    def inputs(self, wanted: Set[str]) -> set[str]:
        return {*wanted, *columns_in(self.formula)}


class Derive(Step):
    """Adds a column, worked out by a formula."""

    step: Literal["derive"] = "derive"
    name: str = Field(min_length=1)
    formula: str

    @field_validator("formula")
    @classmethod
    def _parses(cls, formula: str) -> str:
        parse(formula)
        return formula

    def apply(self, table: Table, files: Files) -> Applied:
        result, undefined = evaluate(self.formula, table)
        name = self.name
        made = with_columns(
            table, {name: result.cells.array}, {name: result.kind}, {name: result.unit}
        )
        notice = Notice(
            "undefined_cells",
            "{column} is empty in {rows} where its formula divides by zero or has no answer.",
            column=Names([name]),
            rows=Count(undefined, "row"),
        )
        return Applied(self, made, notices=(notice,) if undefined else ())

    def sentence(self, before: Table | None = None) -> Notice:
        vague = f"a formula on {listing(map(quote, columns_in(self.formula)))}"
        words = _quoted(self.formula, self.formula.lstrip("= "), vague, before)
        template = "Work out {column} as {formula}"
        return Notice("derive", template, column=Names([self.name]), formula=words)

    def inputs(self, wanted: Set[str]) -> set[str]:
        own = columns_in(self.formula) if self.name in wanted else []
        return {*wanted - {self.name}, *own}

    def only_for(self, wanted: Set[str]) -> Self | None:
        return self if self.name in wanted else None


def _quoted(formula: str, words: str, vague: str, table: Table | None) -> Quotation:
    """A value in a formula gives a row away if it picks out a name or an ID, not a category."""
    nodes, simple = list(walk(parse(formula))), condition_of(parse(formula))
    values = [node.value for node in nodes if isinstance(node, Constant)]
    picks = simple is not None and simple.test in ("is", "is not")
    if not picks and not any(isinstance(value, str) for value in values):
        return Quotation(words, words)
    if table is None:
        return Quotation(words, vague)
    for name in columns_in(formula):
        if picks or table.kinds[name] in ("text", "code"):
            sizes = table.frame[name].value_counts()
            named = sizes[sizes.index.isin(values)]
            if len(sizes) > MOST_CATEGORIES or (named < FEWEST_ROWS).any():
                return Quotation(words, vague)
    return Quotation(words, words)


class Transpose(Step):
    """Makes a row of each column of numbers."""

    step: Literal["transpose"] = "transpose"
    names_from: str | None = None  # its cells name the new columns; "" numbers them
    name: str = Field(default="Name", min_length=1)  # of the column that takes the old names

    def apply(self, table: Table, files: Files) -> Applied:
        labels = _naming_column(table) if self.names_from is None else self.names_from
        require([labels] if labels else [], table.kinds)
        rows = [name for name, kind in table.kinds.items() if kind == "number" and name != labels]
        if not rows:
            message = f"{quote(table.name)} has no columns of numbers to make rows of."
            raise Problem("nothing_to_transpose", message)
        check_size(len(rows), len(table.frame))
        index = table.frame.index
        if labels:
            cells = table.frame[labels].tolist()
        else:  # a DataFrame may name its rows in its index
            cells = [None] * len(index) if index.dtype.kind == "i" else index.tolist()
        given = [
            f"Row {place}" if pd.isna(cell) is True else cell_words(cell)
            for place, cell in enumerate(cells, 1)
        ]
        names = distinct(given, [self.name])
        frame = pd.DataFrame(table.frame[rows].to_numpy(np.float64).T, columns=names)
        frame.insert(0, self.name, pd.Series(rows, dtype="str"))
        kinds: dict[str, Kind] = {self.name: "text"}
        kinds |= dict.fromkeys(names, "number")
        unit, *other_units = {table.units.get(name, "") for name in rows}
        made = new_table(table, frame, kinds, dict.fromkeys(names, "" if other_units else unit))
        notices = []
        if left := [name for name in table.kinds if name not in {labels, *rows}]:
            template = "Transposing left out what holds no numbers: {columns}."
            notices.append(Notice("not_transposed", template, columns=Names(left)))
        if repeats := sum(old != new for old, new in zip(given, names, strict=True)):
            template = "Transposing added a number to {names}."
            notices.append(
                Notice("repeated_names", template, names=Count(repeats, "repeated name"))
            )
        places = np.full(len(table.frame), -1)
        return Applied(self.changed(names_from=labels), made, places, tuple(notices))

    def sentence(self, before: Table | None = None) -> Notice:
        return Notice("transpose", "Turn the columns into rows")

    def inputs(self, wanted: Set[str]) -> set[str]:
        return {self.names_from} if self.names_from else set()


def _naming_column(table: Table) -> str:
    """The first column of text or dates, or a first column that counts up, as wavelengths do."""
    if labels := [name for name, kind in table.kinds.items() if kind in ("text", "code", "date")]:
        return labels[0]
    first = table.frame.iloc[:, 0]
    counts = first.is_unique and first.is_monotonic_increasing and len(first) > 7
    return str(first.name) if counts else ""
