"""Who the clusters are: plain values for the screen and for every export."""

from clustering_core.explaining.amounts import (
    amount_unit,
    amounts,
    most_of,
    overall_summary,
    size_words,
    summary_table,
)
from clustering_core.explaining.blocks import spans
from clustering_core.explaining.distributions import Curves, Spread, curves, spread
from clustering_core.explaining.names import (
    NOISE,
    SAME_GROUP,
    Given,
    cluster_names,
    numbered,
    proposed_names,
    with_name,
)
from clustering_core.explaining.profiles import (
    Line,
    Profile,
    Separation,
    centres,
    full_contrast,
    profile,
    separating_columns,
)
from clustering_core.explaining.rows import (
    MOST_DESCRIBED,
    Outline,
    fits,
    members,
    outlines,
    printed,
    row_fits,
    row_names,
    row_table,
    rows_matching,
)
from clustering_core.explaining.rules import Among, DecisionRule, rules
from clustering_core.explaining.traits import Portrait, Trait, loners, portraits, stability_of
from clustering_core.explaining.variables import (
    FEWEST,
    Variable,
    all_variables,
    in_units,
    percent,
)
from clustering_core.preparing import outliers_note

Rule = DecisionRule

__all__ = [
    "FEWEST",
    "MOST_DESCRIBED",
    "NOISE",
    "SAME_GROUP",
    "Among",
    "Curves",
    "DecisionRule",
    "Given",
    "Line",
    "Outline",
    "Portrait",
    "Profile",
    "Rule",
    "Separation",
    "Spread",
    "Trait",
    "Variable",
    "all_variables",
    "amount_unit",
    "amounts",
    "centres",
    "cluster_names",
    "curves",
    "fits",
    "full_contrast",
    "in_units",
    "loners",
    "members",
    "most_of",
    "numbered",
    "outliers_note",
    "outlines",
    "overall_summary",
    "percent",
    "portraits",
    "printed",
    "profile",
    "proposed_names",
    "row_fits",
    "row_names",
    "row_table",
    "rows_matching",
    "rules",
    "separating_columns",
    "size_words",
    "spans",
    "spread",
    "stability_of",
    "summary_table",
    "with_name",
]
