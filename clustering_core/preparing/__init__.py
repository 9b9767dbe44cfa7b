"""From a table to points: each column's role and treatment, proposed once and then applied."""

from clustering_core.preparing.decisions import Decision, blocks_of, decisions
from clustering_core.preparing.distributions import Distribution, distribution, transformed
from clustering_core.preparing.editing import answers_of, treatments_for, with_treatment
from clustering_core.preparing.effects import (
    correlations,
    curves,
    distance_shares,
    near_duplicates,
    rows_lost,
)
from clustering_core.preparing.features import Features, prepare
from clustering_core.preparing.fitted import Fitted, Replayed
from clustering_core.preparing.names import find_columns, named_columns
from clustering_core.preparing.options import split_options, with_options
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
    "Distribution",
    "Features",
    "Fitted",
    "Preparation",
    "Replayed",
    "Role",
    "answers_of",
    "blocks_of",
    "carry_over",
    "correlations",
    "curves",
    "decisions",
    "distance_shares",
    "distribution",
    "find_columns",
    "named_columns",
    "near_duplicates",
    "prepare",
    "propose",
    "rows_lost",
    "split_options",
    "transformed",
    "treatments_for",
    "with_options",
    "with_treatment",
]
