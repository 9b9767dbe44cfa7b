"""Each column's proposed role and treatment, with the reason. Applying them never guesses."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import pandas as pd

from clustering_core.cache import cached
from clustering_core.preparing.answers import as_answered, labelled_orders
from clustering_core.preparing.blocks import RELATED, SERIES, Block, background, find_blocks
from clustering_core.preparing.column_names import require
from clustering_core.preparing.column_types import (
    COARSE,
    GRADED,
    ColumnStats,
    ColumnType,
    is_named_as_weight,
    type_of,
    types_in_context,
)
from clustering_core.preparing.copies import (
    copied_categories,
    copied_measures,
    numbered_categories,
)
from clustering_core.preparing.days import latest_date
from clustering_core.preparing.location import find_location
from clustering_core.preparing.missing_codes import find_missing_codes
from clustering_core.preparing.orders import has_worded_ends, shared_orders, sides_of_ends
from clustering_core.preparing.preparation import ROLES, TREATMENTS, Column, Preparation, Role
from clustering_core.preparing.questions import (
    Question,
    best_question,
    find_questions,
    with_question,
)
from clustering_core.preparing.scaling import has_extremes, is_skewed_amount
from clustering_core.preparing.values import TREATMENTS_OF, values_of
from clustering_core.progress import report
from clustering_core.reading import Table
from clustering_core.wording import listing, number, quote

MOST_ANSWERS = 20
_UNUSABLE = (ColumnType.EMPTY, ColumnType.CONSTANT, ColumnType.MOSTLY_EMPTY)
Reasoned = tuple[Role, str]


@dataclass(frozen=True, eq=False)
class Proposal:
    preparation: Preparation
    reasons: Mapping[str, str]  # for each column's role
    blocks: tuple[Block, ...]
    questions: tuple[Question, ...] = ()


def propose(table: Table, columns: Iterable[str] | None = None) -> Preparation:
    """A sensible start. Any `columns` given are clustered on, with no guess about them."""
    if columns is None:
        return proposal_for(table).preparation
    asked, location = _asked(table, columns), find_location(table)
    plain = location and not set(location.columns).isdisjoint(asked.clustered)
    return asked if plain else asked.changed(location=location)


def plain_column(table: Table, name: str, role: Role = "cluster") -> Column:
    """The column as it was read, with no guess."""
    treat_as = TREATMENTS_OF[table.kinds[name]][0]
    days_before = None
    if treat_as == "date":
        # The file's latest day rather than today, so that the result is the same tomorrow.
        days_before = latest_date(table.frame[name]) or date(2000, 1, 1)
    return Column(name=name, role=role, treat_as=treat_as, days_before=days_before)


def column_type(table: Table, name: str, rows: slice) -> ColumnType:
    """What a column holds, judged on its own from these rows."""
    some = replace(table, frame=table.frame[[name]].iloc[rows])
    return type_of(ColumnStats.of(some, plain_column(some, name)))


def _asked(table: Table, names: Iterable[str]) -> Preparation:
    asked = set(require(names, table.kinds))
    if table.codebook:  # what the file says of its answers is no guess
        proposed = proposal_for(table).preparation.with_only(asked, "cluster")
        if proposed.weights != table.codebook.weight:
            proposed = proposed.with_only([], "weight")
        plain = proposed.with_columns(table.kinds, log=False).columns
        return Preparation(columns=plain, empty_cells=proposed.empty_cells)
    columns = {
        n: plain_column(table, n, "cluster" if n in asked else "describe") for n in table.kinds
    }
    # Only text is looked into, for a row name and a known label: numbers could be many and long.
    texts = [n for n, kind in table.kinds.items() if kind in ("text", "code") and n not in asked]
    types = {name: type_of(ColumnStats.of(table, columns[name])) for name in texts}
    types |= {n: ColumnType.ID for n, p in table.purposes.items() if p == "key" and n not in asked}
    for name, (role, _) in _roles(types).items():
        columns[name] = columns[name].changed(role="describe" if role == "cluster" else role)
    return Preparation(columns=tuple(columns.values()))


@cached
def proposal_for(table: Table) -> Proposal:
    """Costs about one sort of each column."""
    location = find_location(table)
    proposal = _for_columns(table, location.columns if location else ())
    return replace(proposal, preparation=proposal.preparation.changed(location=location))


def _for_columns(table: Table, coordinates: Sequence[str]) -> Proposal:
    columns = {name: plain_column(table, name) for name in table.kinds}
    made = [Block(names, SERIES if series else RELATED) for names, series in table.blocks.items()]
    # No total or count is a code for "missing", but a reading that was only moved may be one.
    moved = {name for block in made for name in block.names}
    figures = {n for n, purpose in table.purposes.items() if purpose != "attribute"} - moved
    figures.update(coordinates)
    numbers = [c for c in columns.values() if c.treat_as == "number" and c.name not in figures]
    for name, codes in find_missing_codes(
        {column.name: values_of(table, column).numbers for column in numbers}
    ).items():
        columns[name] = columns[name].changed(missing_codes=codes)
    stats: dict[str, ColumnStats] = {}
    for name, column in columns.items():
        report("Looking at the columns", len(stats) / len(columns))
        stats[name] = ColumnStats.of(table, column)
    few = [s for s in stats.values() if s.kind == "text" and s.distinct <= MOST_ANSWERS]
    ended = {s.name: table.frame[s.name] for s in few if has_worded_ends(s.levels)}
    numeric = [s.numbers for s in stats.values() if s.kind == "number"]
    sides = sides_of_ends(ended, numeric) if ended else {}
    orders = shared_orders({column.name: frozenset(column.levels) for column in few}, sides)
    orders = labelled_orders(table, stats, orders)
    types = {name: type_of(column, name in orders) for name, column in stats.items()}
    types |= types_in_context(stats, types)
    if table.codebook.weight in types:
        types[str(table.codebook.weight)] = ColumnType.SURVEY_WEIGHT
    for name, purpose in table.purposes.items():
        if purpose == "key":
            types[name] = ColumnType.ID
        elif purpose != "attribute" and stats[name].kind == "number":
            types[name] = types[name] if types[name] in _UNUSABLE else ColumnType.MEASURE
    placed = [name for name in coordinates if types[name] is not ColumnType.SURVEY_RECORD]
    types |= dict.fromkeys(placed, ColumnType.COORDINATE)

    loose = {n: s for n, s in stats.items() if n not in moved and n not in coordinates}
    blocks = made + find_blocks(loose, types, orders)
    # In a block, a column with few values or a misleading name is like its neighbours.
    for name in (name for block in blocks for name in block.names):
        if types[name] in COARSE:
            types[name] = ColumnType.ORDERED if name in orders else ColumnType.MEASURE
    logs = _logs([stats[n] for n in columns if types[n] is ColumnType.MEASURE], blocks)
    nominal = (ColumnType.CATEGORY, ColumnType.CODE, ColumnType.LABEL)
    for name, column in columns.items():
        if name in orders:
            columns[name] = column.changed(treat_as="ordered", order=orders[name])
        elif stats[name].whole and types[name] in nominal:
            columns[name] = column.changed(treat_as="categories")
    questions = find_questions(table, stats, types, orders)
    if questions or table.codebook:
        columns = as_answered(table, columns, stats, questions)
    if questions:
        return _weighted(_for_survey(table, columns, types, questions, blocks), table, stats, types)

    graded = {
        name: values_of(table, column).numbers if name in orders else stats[name].numbers
        for name, column in columns.items()
        if types[name] in GRADED
    }
    coarse = (name for name in columns if types[name] in COARSE)
    groupings = {name: pd.factorize(table.frame[name])[0].astype(np.int8) for name in coarse}
    copies = copied_measures(graded, stats, blocks, list(groupings.values()))
    numbered = numbered_categories(table.frame, stats, types)
    copies |= copied_categories(groupings) | numbered
    types = {name: found for name, found in types.items() if name not in copies}
    roles = _roles(types)
    aside = dict.fromkeys(background(stats, types, orders, blocks), ColumnType.BACKGROUND)
    if all(block.noun != "ratings" for block in blocks):  # tick boxes are what the table holds
        roles = _roles(types | aside)
    roles |= {name: why.value for name, why in aside.items() if roles[name][0] == "cluster"}
    roles.update((name, ("describe", reason)) for name, reason in copies.items())
    for name, reason in numbered.items():  # its average means nothing, and the texts describe
        roles[name], columns[name] = (
            ("ignore", reason),
            columns[name].changed(treat_as="categories"),
        )
    for name, purpose in table.purposes.items():
        if purpose == "measure" and stats[name].kind == "number":
            usable = types.get(name) not in _UNUSABLE
            roles[name] = ("cluster", "A measure of the roll-up") if usable else roles[name]
        elif purpose != "measure" and roles[name][0] == "cluster":
            roles[name] = ("describe", "Rolled up to describe the clusters")
    extreme = any(
        has_extremes(stats[name].ascending, name in logs)
        for name, (role, _) in roles.items()
        if role == "cluster" and columns[name].is_amount
    )
    preparation = Preparation(
        columns=tuple(c.changed(role=roles[n][0], log=n in logs) for n, c in columns.items()),
        extremes="cap" if extreme else "keep",
    )
    reasons = {name: why for name, (_, why) in roles.items()}
    return _weighted(Proposal(preparation, reasons, tuple(blocks)), table, stats, types)


def _weighted(
    proposal: Proposal,
    table: Table,
    stats: Mapping[str, ColumnStats],
    types: Mapping[str, ColumnType],
) -> Proposal:
    """By the weight that the file declares, or else the only one that is named as such.

    A column that merely averages 1, or that would leave most rows out, is the analyst's to choose.
    """
    found = [name for name in types if types[name] is ColumnType.SURVEY_WEIGHT]
    if table.codebook.weight in found:
        found, why = [str(table.codebook.weight)], "The file says to weight by it"
    else:
        found = [name for name in found if is_named_as_weight(stats[name])]
        found = [name for name in found if np.mean(stats[name].numbers > 0) > 0.5]
        why = "A survey weight" if len(found) == 1 else "One of several weights: choose which"
    chosen = proposal.preparation
    if len(found) == 1:
        chosen = chosen.with_columns(found, role="weight")
    reasons = {**proposal.reasons, **dict.fromkeys(found, why)}
    return replace(proposal, preparation=chosen, reasons=reasons)


def _for_survey(
    table: Table,
    columns: Mapping[str, Column],
    types: Mapping[str, ColumnType],
    questions: Sequence[Question],
    blocks: Sequence[Block],
) -> Proposal:
    """One question is clustered on, and all else describes."""
    asked = {name for question in questions for name in question.names}
    roles = _roles({name: found for name, found in types.items() if name not in asked})
    roles |= {n: ColumnType.BACKGROUND.value for n, (role, _) in roles.items() if role == "cluster"}
    best = best_question(table, columns, questions)
    for question in questions:
        why = "The best question to group by" if question is best else "One question at a time"
        for name in question.names:
            varies = types[name] not in (ColumnType.EMPTY, ColumnType.CONSTANT)
            roles[name] = ("describe", why) if varies else types[name].value
    described = Preparation(columns=tuple(c.changed(role=roles[n][0]) for n, c in columns.items()))
    blocks = [block for block in blocks if asked.isdisjoint(block.names)]
    blocks += [Block(q.names, "ratings") for q in questions if q.kind == "ratings"]
    reasons = {name: why for name, (_, why) in roles.items()}
    return Proposal(with_question(table, described, best), reasons, tuple(blocks), tuple(questions))


def _logs(measures: Sequence[ColumnStats], blocks: Sequence[Block]) -> set[str]:
    """A block's columns stay comparable: the log is taken of all of them or of none."""
    numbers = {column.name for column in measures}
    logs = {column.name for column in measures if is_skewed_amount(column.ascending)}
    for block in blocks:
        members = numbers.intersection(block.names)
        logs = logs | members if len(logs & members) > len(members) / 3 else logs - members
    return logs


def _roles(types: Mapping[str, ColumnType]) -> dict[str, Reasoned]:
    """Each column's role, given what the other columns are."""

    def having(*wanted: ColumnType) -> list[str]:
        return [name for each in wanted for name in types if types[name] is each]

    roles = {name: (found.role, found.reason) for name, found in types.items()}
    # A clean split on one category always beats a gradual measure, so a few categories among
    # measures would decide everything. They are clustered on when they are what the table holds.
    graded, coarse = having(*GRADED), having(*COARSE)
    if not graded and (pair := having(ColumnType.COORDINATE)):
        roles |= dict.fromkeys(pair, ("cluster", "The table has places, and no measures"))
    elif len(coarse) >= 2 * len(graded) and coarse:
        roles |= dict.fromkeys(coarse, ("cluster", "The table is mostly categories like this"))
    elif not graded:
        last_resort = having(ColumnType.NEARLY_CONSTANT, ColumnType.TIME)
        roles |= dict.fromkeys(last_resort, ("cluster", "No other kind of column varies"))
    for name in having(ColumnType.LABEL)[:1]:
        roles[name] = ("known_label", types[name].reason)
    for name in having(ColumnType.NAME, ColumnType.ID, ColumnType.COUNTER)[:1]:
        named = types[name] is ColumnType.NAME
        roles[name] = ("row_name", "Names each row" if named else types[name].reason)
    return roles


@dataclass(frozen=True)
class Decision:
    column: str
    role: str
    treatment: str
    reason: str


def decisions(table: Table, preparation: Preparation, with_days: bool = True) -> list[Decision]:
    """One for each column, in file order. The day that dates count from is usually a cell's."""
    proposal = proposal_for(table)
    chosen = preparation.by_name
    shaped = {name for block in preparation.shapes for name in block}
    made, location = [], preparation.location
    placed = dict(zip(location.columns, ("Latitude", "Longitude"), strict=True)) if location else {}
    for proposed in proposal.preparation.columns:
        column = chosen.get(proposed.name) or proposed.changed(role="ignore")
        reason = proposal.reasons[column.name]
        if column.role != proposed.role:
            reason = f"Your choice (proposed: {ROLES[proposed.role].lower()})"
        treatment = _treatment(column, column.name in shaped, with_days)
        if column.name in placed and treatment.startswith(TREATMENTS["number"]):
            treatment = placed[column.name]
        made.append(Decision(column.name, ROLES[column.role], treatment, reason))
    return made


def blocks_of(table: Table) -> tuple[Block, ...]:
    """The table's blocks of like columns, whatever their roles."""
    return proposal_for(table).blocks


def questions_of(table: Table) -> tuple[Question, ...]:
    """A survey's batteries, multiple-response sets and grids. Any other table has none."""
    return proposal_for(table).questions


def _treatment(column: Column, shaped: bool, with_days: bool) -> str:
    if column.role not in ("cluster", "describe"):
        return ""
    parts = [TREATMENTS[column.treat_as]]
    if column.treat_as == "ordered" and column.order:
        parts = [f"Ordered, {quote(column.order[0])} to {quote(column.order[-1])}"]
    codes = (number(code, 6) for code in column.missing_codes)
    if missing := listing([*codes, *map(quote, column.missing_answers)]):
        parts.append(f"{missing} means missing")
    if column.role == "cluster":
        if column.treat_as == "date":
            parts[0] = f"Days before {column.days_before if with_days else 'the as-of day'}"
        if shaped:
            parts.append("by shape")
        elif column.log and column.is_amount:
            parts.append("log")
        if column.weight != 1:
            parts.append(f"weight {number(column.weight)}")
    return ", ".join(parts)
