"""A result's saved model, and new rows measured against it. See docs/reference/models.md."""

from clustering_core.assigning.assignment import Assignment, Day, assign, assign_typed, day_from
from clustering_core.assigning.baselines import known_answers, usual_values
from clustering_core.assigning.drift import Change, Drift, drift
from clustering_core.assigning.migration import Moves, id_columns, who_moved
from clustering_core.assigning.model import (
    MOST_MB,
    Model,
    approximation,
    disclosure,
    load,
    load_model,
    model_bytes,
    model_of,
    plain_model,
)
from clustering_core.assigning.refitting import (
    Refit,
    names_for,
    refit,
    repeat,
)
