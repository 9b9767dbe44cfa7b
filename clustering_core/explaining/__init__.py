"""Who the clusters are: plain values for the screen and for every export."""

from clustering_core.explaining.amounts import (
    amount_unit,
    amounts,
    most_of,
    overall_summary,
    size_words,
    summary_table,
)
from clustering_core.explaining.blocks import Span, spans
from clustering_core.explaining.centres import centres
from clustering_core.explaining.conditions import Among
from clustering_core.explaining.contrasts import FEWEST, Line, full_contrast
from clustering_core.explaining.fits import Fits, Outline, fits, outlines
from clustering_core.explaining.given import (
    LONGEST_NAME,
    SAME_GROUP,
    Given,
    cluster_names,
    with_name,
)
from clustering_core.explaining.members import MOST_DESCRIBED, members
from clustering_core.explaining.naming import NOISE, numbered, proposed_names
from clustering_core.explaining.portraits import Portrait, loners, portraits, stability_of
from clustering_core.explaining.profile import Profile, profile
from clustering_core.explaining.row_names import printed, row_names, row_table
from clustering_core.explaining.rows import row_fits, rows_matching
from clustering_core.explaining.rules import Rule, rules
from clustering_core.explaining.separating import Separation, separating_columns
from clustering_core.explaining.spreads import Curves, Spread, curves, spread
from clustering_core.explaining.traits import Trait
from clustering_core.explaining.variable import Variable, day, in_units, percent
from clustering_core.explaining.variables import all_variables
from clustering_core.preparing import outliers_note

__all__ = [
    "FEWEST",
    "LONGEST_NAME",
    "MOST_DESCRIBED",
    "NOISE",
    "SAME_GROUP",
    "Among",
    "Curves",
    "Fits",
    "Given",
    "Line",
    "Outline",
    "Portrait",
    "Profile",
    "Rule",
    "Separation",
    "Span",
    "Spread",
    "Trait",
    "Variable",
    "all_variables",
    "amount_unit",
    "amounts",
    "centres",
    "cluster_names",
    "curves",
    "day",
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
