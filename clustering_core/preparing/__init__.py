"""From a table to points: each column's role and treatment, proposed once and then applied."""

from clustering_core.preparing.decisions import Decision, blocks_of, decisions
from clustering_core.preparing.features import Features, prepare
from clustering_core.preparing.fitted import Fitted, Replayed
from clustering_core.preparing.names import find_columns
from clustering_core.preparing.preparation import (
    EMPTY_CELLS,
    EXTREMES,
    ROLES,
    SCALINGS,
    TREATMENTS,
    Column,
    Preparation,
    Role,
)
from clustering_core.preparing.proposing.blocks import Block
from clustering_core.preparing.proposing.proposal import carry_over, propose

__all__ = [
    "EMPTY_CELLS",
    "EXTREMES",
    "ROLES",
    "SCALINGS",
    "TREATMENTS",
    "Block",
    "Column",
    "Decision",
    "Features",
    "Fitted",
    "Preparation",
    "Replayed",
    "Role",
    "blocks_of",
    "carry_over",
    "decisions",
    "find_columns",
    "prepare",
    "propose",
]
