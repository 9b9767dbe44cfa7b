"""Put the guesses together into a `Preparation`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date

import pandas as pd

from clustering_core.cache import cached
from clustering_core.preparing.names import require
from clustering_core.preparing.preparation import Column, Preparation, Role
from clustering_core.preparing.proposing.amounts import has_extremes, is_skewed_amount
from clustering_core.preparing.proposing.answers import order_of
from clustering_core.preparing.proposing.blocks import Block, find_blocks
from clustering_core.preparing.proposing.copies import copied_categories, copied_measures
from clustering_core.preparing.proposing.missing_codes import find_missing_codes
from clustering_core.preparing.proposing.natures import Nature, nature_of, natures_in_context
from clustering_core.preparing.proposing.roles import COARSE, GRADED, Verdict, roles_of
from clustering_core.preparing.proposing.summary import Summary, summarise
from clustering_core.preparing.values import TREATMENTS_OF, values_of
from clustering_core.progress import report
from clustering_core.reading import Table

MOST_ANSWERS = 20


@dataclass(frozen=True, eq=False)
class Proposal:
    preparation: Preparation
    reasons: Mapping[str, str]  # for each column's role
    blocks: tuple[Block, ...]


def propose(table: Table, columns: Iterable[str] | None = None) -> Preparation:
    """A sensible start. Any `columns` given are clustered on, with no guess about them."""
    return proposal_for(table).preparation if columns is None else _asked(table, columns)


def plain_column(table: Table, name: str, role: Role = "cluster") -> Column:
    """The column as it was read, with no guess."""
    treat_as = TREATMENTS_OF[table.kinds[name]][0]
    days_before = None
    if treat_as == "date":
        # The file's latest day rather than today, so that the result is the same tomorrow.
        latest = table.frame[name].max()
        days_before = date(2000, 1, 1) if pd.isna(latest) else latest.date()
    return Column(name=name, role=role, treat_as=treat_as, days_before=days_before)


def _asked(table: Table, names: Iterable[str]) -> Preparation:
    asked = set(require(names, table.kinds))
    columns = {
        n: plain_column(table, n, "cluster" if n in asked else "describe") for n in table.kinds
    }
    # Only text is looked into, for a row name and a known label: numbers could be many and long.
    texts = [n for n, kind in table.kinds.items() if kind in ("text", "code") and n not in asked]
    natures = {name: nature_of(summarise(table, columns[name]), ordered=False) for name in texts}
    for name, (role, _) in roles_of(natures).items():
        columns[name] = columns[name].changed(role="describe" if role == "cluster" else role)
    return Preparation(columns=tuple(columns.values()))


@cached
def proposal_for(table: Table) -> Proposal:
    """Costs about one sort of each column."""
    columns = {name: plain_column(table, name) for name in table.kinds}
    numbers = [column for column in columns.values() if column.treat_as == "number"]
    for name, codes in find_missing_codes(
        {column.name: values_of(table, column).numbers for column in numbers}
    ).items():
        columns[name] = columns[name].changed(missing_codes=codes)
    summaries: dict[str, Summary] = {}
    for name, column in columns.items():
        report("Looking at the columns", len(summaries) / len(columns))
        summaries[name] = summarise(table, column)
    orders = _orders(summaries.values())
    natures = {name: nature_of(summary, name in orders) for name, summary in summaries.items()}
    natures |= natures_in_context(summaries)

    blocks = find_blocks(summaries, natures, orders)
    # In a block, a column with few values or a misleading name is like its neighbours.
    for name in (name for block in blocks for name in block.names):
        if natures[name] in COARSE:
            natures[name] = Nature.ORDERED if name in orders else Nature.MEASURE
    logs = _logs([summaries[n] for n in columns if natures[n] is Nature.MEASURE], blocks)
    for name, nature in natures.items():
        if name in orders:
            columns[name] = columns[name].changed(treat_as="ordered", order=orders[name])
        elif summaries[name].whole and nature in (Nature.CATEGORY, Nature.CODE, Nature.LABEL):
            columns[name] = columns[name].changed(treat_as="categories")

    roles = _roles(table, columns, natures, blocks)
    extreme = any(
        has_extremes(summaries[name].ascending, name in logs)
        for name, (role, _) in roles.items()
        if role == "cluster" and columns[name].is_amount
    )
    preparation = Preparation(
        columns=tuple(c.changed(role=roles[n][0], log=n in logs) for n, c in columns.items()),
        extremes="cap" if extreme else "keep",
    )
    return Proposal(
        preparation, {name: reason for name, (_, reason) in roles.items()}, tuple(blocks)
    )


def _orders(summaries: Iterable[Summary]) -> dict[str, tuple[str, ...]]:
    """Columns on one scale share it whole, though nobody gave some answer to some question."""
    few = [s for s in summaries if s.kind == "text" and s.distinct <= MOST_ANSWERS]
    levels = {summary.name: frozenset(summary.levels) for summary in few}
    of_levels = {found: order_of(found) for found in set(levels.values())}
    scales: list[tuple[str, ...]] = []
    scale_of = {}
    for order in sorted(set(filter(None, of_levels.values())), key=lambda o: (-len(o), o)):
        scale_of[order] = next((scale for scale in scales if set(order) <= set(scale)), order)
        scales.append(scale_of[order])
    orders = {name: scale_of.get(of_levels[found], ()) for name, found in levels.items()}
    # Two answers alone are two categories, whichever comes first.
    return {name: order for name, order in orders.items() if len(order) > 2}


def _logs(measures: Sequence[Summary], blocks: Sequence[Block]) -> set[str]:
    """A block's columns stay comparable: the log is taken of all of them or of none."""
    numbers = {summary.name for summary in measures}
    logs = {summary.name for summary in measures if is_skewed_amount(summary.ascending)}
    for block in blocks:
        members = numbers.intersection(block.names)
        logs = logs | members if len(logs & members) > len(members) / 3 else logs - members
    return logs


def _roles(
    table: Table,
    columns: Mapping[str, Column],
    natures: Mapping[str, Nature],
    blocks: Sequence[Block],
) -> dict[str, Verdict]:
    graded = {n: values_of(table, columns[n]).numbers for n in columns if natures[n] in GRADED}
    copies = copied_measures(graded, blocks)
    copies |= copied_categories(table.frame, [n for n in columns if natures[n] in COARSE])
    roles = roles_of({name: nature for name, nature in natures.items() if name not in copies})
    return roles | {name: ("describe", reason) for name, reason in copies.items()}
