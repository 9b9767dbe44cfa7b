"""What is done with each column and why, in the words that every interface shows."""

from dataclasses import dataclass

from clustering_core.preparing.preparation import ROLES, TREATMENTS, Column, Preparation
from clustering_core.preparing.proposing.blocks import Block
from clustering_core.preparing.proposing.proposal import proposal_for
from clustering_core.reading import Table
from clustering_core.wording import listing, number, quote


@dataclass(frozen=True)
class Decision:
    column: str
    role: str
    treatment: str
    reason: str


def decisions(table: Table, preparation: Preparation) -> list[Decision]:
    """One for each column of the table, in file order."""
    proposal = proposal_for(table)
    chosen = preparation.by_name
    shaped = {name for block in preparation.shapes for name in block}
    made = []
    for proposed in proposal.preparation.columns:
        column = chosen.get(proposed.name) or proposed.changed(role="ignore")
        reason = proposal.reasons[column.name]
        if column.role != proposed.role:
            reason = f"Your choice (proposed: {ROLES[proposed.role].lower()})"
        treatment = _treatment(column, column.name in shaped)
        made.append(Decision(column.name, ROLES[column.role], treatment, reason))
    return made


def blocks_of(table: Table) -> tuple[Block, ...]:
    """The table's blocks of like columns, whatever their roles."""
    return proposal_for(table).blocks


def _treatment(column: Column, shaped: bool) -> str:
    if column.role not in ("cluster", "describe"):
        return ""
    parts = [TREATMENTS[column.treat_as]]
    if column.treat_as == "ordered" and column.order:
        parts = [f"Ordered, {quote(column.order[0])} to {quote(column.order[-1])}"]
    if column.missing_codes:
        parts.append(f"{listing(number(code, 6) for code in column.missing_codes)} means missing")
    if column.role == "cluster":
        if column.treat_as == "date":
            parts[0] = f"Days before {column.days_before}"
        if shaped:
            parts.append("by shape")
        elif column.log and column.is_amount:
            parts.append("log")
        if column.weight != 1:
            parts.append(f"weight {number(column.weight)}")
    return ", ".join(parts)
