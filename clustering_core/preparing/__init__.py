"""From a table to points: each column's role and treatment, proposed once and then applied."""

from clustering_core.preparing import vocabulary
from clustering_core.preparing.blocks import SERIES, Block
from clustering_core.preparing.column_types import ColumnType
from clustering_core.preparing.diagnostics import (
    Distribution,
    correlations,
    curves,
    distance_shares,
    distribution,
    near_duplicates,
    rows_lost,
    transformed,
)
from clustering_core.preparing.editing import (
    OPTIONS,
    answers_of,
    carry_over,
    copy_treatment,
    split_options,
    treatments_for,
    with_options,
    with_treatment,
)
from clustering_core.preparing.features import Features, prepare
from clustering_core.preparing.fitting import MOST_CELLS, outliers, outliers_note
from clustering_core.preparing.gaps import OFF_SCALE, Factors
from clustering_core.preparing.levels import prepare_answers
from clustering_core.preparing.location import (
    PLACELESS,
    coordinates,
    is_swapped,
    placeless_notices,
    swapped,
    with_location,
)
from clustering_core.preparing.preparation import (
    EMPTY_CELLS,
    EXTREMES,
    MOST_OUTLIER_ROUNDS,
    ROLES,
    SCALINGS,
    TREATMENTS,
    Column,
    Location,
    Preparation,
    Role,
    find_columns,
    named_columns,
    require,
)
from clustering_core.preparing.proposal import (
    blocks_of,
    column_type,
    decisions,
    propose,
    questions_of,
)
from clustering_core.preparing.questions import Question, with_question
from clustering_core.preparing.scales import order_of
from clustering_core.preparing.scaling import mean_and_deviation, shapes
from clustering_core.preparing.transform import (
    FEWEST_RATINGS,
    STRAIGHT_LINER,
    Categories,
    Fitted,
    Measure,
    Sphere,
)
from clustering_core.preparing.values import (
    NEVER,
    TREATMENTS_OF,
    Values,
    latest_date,
    latest_ordinal,
    places_in,
    spelled,
    values_of,
)
from clustering_core.preparing.varying import with_most_varying
from clustering_core.preparing.vocabulary import words_of

__all__ = [
    "EMPTY_CELLS",
    "EXTREMES",
    "FEWEST_RATINGS",
    "MOST_CELLS",
    "MOST_OUTLIER_ROUNDS",
    "NEVER",
    "OFF_SCALE",
    "OPTIONS",
    "PLACELESS",
    "ROLES",
    "SCALINGS",
    "SERIES",
    "STRAIGHT_LINER",
    "TREATMENTS",
    "TREATMENTS_OF",
    "Block",
    "Categories",
    "Column",
    "ColumnType",
    "Distribution",
    "Factors",
    "Features",
    "Fitted",
    "Location",
    "Measure",
    "Preparation",
    "Question",
    "Role",
    "Sphere",
    "Values",
    "answers_of",
    "blocks_of",
    "carry_over",
    "column_type",
    "coordinates",
    "copy_treatment",
    "correlations",
    "curves",
    "decisions",
    "distance_shares",
    "distribution",
    "find_columns",
    "is_swapped",
    "latest_date",
    "latest_ordinal",
    "mean_and_deviation",
    "named_columns",
    "near_duplicates",
    "order_of",
    "outliers",
    "outliers_note",
    "placeless_notices",
    "places_in",
    "prepare",
    "prepare_answers",
    "propose",
    "questions_of",
    "require",
    "rows_lost",
    "shapes",
    "spelled",
    "split_options",
    "swapped",
    "transformed",
    "treatments_for",
    "values_of",
    "vocabulary",
    "with_location",
    "with_most_varying",
    "with_options",
    "with_question",
    "with_treatment",
    "words_of",
]
