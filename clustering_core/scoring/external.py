"""Scores against a column of known labels. Noise counts as one more group."""

from collections.abc import Collection
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from clustering_core.arrays import Ints
from clustering_core.numerics.agreement import Agreement
from clustering_core.problems import Problem
from clustering_core.scoring.score import Score, wanted
from clustering_core.wording import count, quote

MOST_LEVELS = 1_000

EXTERNAL = (
    Score(
        "adjusted_rand",
        "Adjusted Rand",
        "Agreement on which pairs of rows belong together: 1 is perfect, 0 is chance.",
    ),
    Score(
        "adjusted_mutual_info",
        "Adjusted mutual information",
        "How much the clusters tell about the known label: 1 is everything, 0 is chance.",
    ),
    Score("homogeneity", "Homogeneity", "From 0 to 1: 1 when no cluster mixes known labels."),
    Score(
        "completeness",
        "Completeness",
        "From 0 to 1: 1 when no known label is split between clusters.",
    ),
    Score("v_measure", "V-measure", "Homogeneity and completeness in one number, from 0 to 1."),
    Score(
        "fowlkes_mallows",
        "Fowlkes-Mallows",
        "From 0 to 1: how far pairs that share a cluster also share a label, and the reverse.",
    ),
)


def external_scores(
    labels: Ints, truth: "pd.Series[Any]", beta: float = 1.0, only: Collection[str] | None = None
) -> list[Score]:
    """`truth` is in matrix row order. Rows without a known label are left out and counted."""
    if not (isinstance(beta, Real) and 0 < beta < np.inf):
        raise Problem("bad_setting", f"{quote(beta)} can't be used for beta: it must be above 0.")
    codes = pd.factorize(truth)[0]
    known = codes >= 0
    codes, labels = codes[known], labels[known]
    notes = []
    if unknown := len(known) - len(codes):
        notes.append(f"These scores leave out {count(unknown, 'row')} with no known label.")
    if noise := int(np.count_nonzero(labels == 0)):
        notes.append(f"Noise ({count(noise, 'row')}) counts as one more cluster here.")
    agreement = Agreement.between(codes, labels)
    found = []
    for score in wanted(EXTERNAL, only):
        formula = getattr(agreement, score.name)
        options = [beta] if score.name == "v_measure" else []
        found.append(score.given(_why_undefined(score.name, agreement) or formula(*options), notes))
    return found


def contingency(labels: Ints, truth: "pd.Series[Any]") -> pd.DataFrame:
    """Rows counted by cluster (0 is noise) and known label, both in order."""
    known = pd.DataFrame({"cluster": labels, "known": truth.array})
    counts = known.value_counts().unstack(fill_value=0).sort_index().sort_index(axis="columns")
    return counts.rename_axis(columns=str(truth.name))


def _why_undefined(name: str, agreement: Agreement) -> str | None:
    """Where a formula divides by zero, scikit-learn answers 0 or 1 by convention."""
    rows, levels, groups = agreement.cells.sum(), len(agreement.classes), len(agreement.clusters)
    if levels < 2:
        return "It needs at least two different known labels."
    if levels == rows:
        return "No two rows share a known label. Choose a column of categories."
    if levels > MOST_LEVELS:
        return f"There are over {MOST_LEVELS:,} known labels. Choose a column of categories."
    if name == "completeness" and groups == 1:
        return "With one cluster, no known label can be split."
    if name == "fowlkes_mallows" and groups == rows:
        return "No two rows share a cluster."
    return None
