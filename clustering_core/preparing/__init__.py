"""From a table to points: each column's role and treatment, proposed once and then applied."""

from clustering_core.preparing.decisions import Decision, blocks_of, decisions
from clustering_core.preparing.distributions import Distribution, distribution, transformed
from clustering_core.preparing.editing import (
    answers_of,
    carry_over,
    copy_treatment,
    treatments_for,
    with_treatment,
)
from clustering_core.preparing.effects import (
    correlations,
    curves,
    distance_shares,
    near_duplicates,
    rows_lost,
)
from clustering_core.preparing.features import Features, prepare
from clustering_core.preparing.fitted import Categories, Fitted, Measure, Replayed
from clustering_core.preparing.fitting import MOST_CELLS
from clustering_core.preparing.names import find_columns, named_columns, require
from clustering_core.preparing.options import OPTIONS, split_options, with_options
from clustering_core.preparing.outliers import outliers, outliers_note
from clustering_core.preparing.preparation import (
    EMPTY_CELLS,
    EXTREMES,
    MOST_OUTLIER_ROUNDS,
    ROLES,
    SCALINGS,
    TREATMENTS,
    Column,
    Preparation,
    Role,
)
from clustering_core.preparing.proposing.blocks import SERIES, Block
from clustering_core.preparing.proposing.proposal import propose
from clustering_core.preparing.scaling import mean_and_deviation, shapes
from clustering_core.preparing.values import TREATMENTS_OF, Values, spelled, values_of

__all__ = [
    "EMPTY_CELLS",
    "EXTREMES",
    "MOST_CELLS",
    "MOST_OUTLIER_ROUNDS",
    "OPTIONS",
    "ROLES",
    "SCALINGS",
    "SERIES",
    "TREATMENTS",
    "TREATMENTS_OF",
    "Block",
    "Categories",
    "Column",
    "Decision",
    "Distribution",
    "Features",
    "Fitted",
    "Measure",
    "Preparation",
    "Replayed",
    "Role",
    "Values",
    "answers_of",
    "blocks_of",
    "carry_over",
    "copy_treatment",
    "correlations",
    "curves",
    "decisions",
    "distance_shares",
    "distribution",
    "find_columns",
    "mean_and_deviation",
    "named_columns",
    "near_duplicates",
    "outliers",
    "outliers_note",
    "prepare",
    "propose",
    "require",
    "rows_lost",
    "shapes",
    "spelled",
    "split_options",
    "transformed",
    "treatments_for",
    "values_of",
    "with_options",
    "with_treatment",
]
