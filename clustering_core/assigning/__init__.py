"""A result's saved model, and new rows measured against it. See docs/new-rows.md."""

from clustering_core.assigning.assignment import Assignment, assign, assign_typed
from clustering_core.assigning.describing import approximation, disclosure
from clustering_core.assigning.drift import Change, Drift, drift
from clustering_core.assigning.making import model_of, plain_model
from clustering_core.assigning.model import Model
from clustering_core.assigning.moving import Moves, id_columns, who_moved
from clustering_core.assigning.ranges import known_answers, usual_values
from clustering_core.assigning.refitting import (
    Refit,
    adapted,
    algorithm_for_refit,
    analysis_of,
    names_for,
    refit,
    reopen,
)
from clustering_core.assigning.saved import MOST_MB, load, load_model, model_bytes

__all__ = [
    "MOST_MB",
    "Assignment",
    "Change",
    "Drift",
    "Model",
    "Moves",
    "Refit",
    "adapted",
    "algorithm_for_refit",
    "analysis_of",
    "approximation",
    "assign",
    "assign_typed",
    "disclosure",
    "drift",
    "id_columns",
    "known_answers",
    "load",
    "load_model",
    "model_bytes",
    "model_of",
    "names_for",
    "plain_model",
    "refit",
    "reopen",
    "usual_values",
    "who_moved",
]
