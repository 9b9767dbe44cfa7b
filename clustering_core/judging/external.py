"""Scores against a column of known labels. Noise counts as one more group."""

from collections.abc import Collection
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from clustering_core import progress
from clustering_core.arrays import Ints
from clustering_core.judging.score import Score, wanted
from clustering_core.problems import Problem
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
    codes, levels = pd.factorize(truth)
    known = codes >= 0
    codes, labels = codes[known], labels[known]
    notes = []
    if unknown := len(known) - len(codes):
        notes.append(f"These scores leave out {count(unknown, 'row')} with no known label.")
    if noise := int(np.count_nonzero(labels == 0)):
        notes.append(f"Noise ({count(noise, 'row')}) counts as one more cluster here.")
    groups = int(np.count_nonzero(np.bincount(labels)))
    return [
        score.given(
            _why_undefined(score.name, len(codes), len(levels), groups)
            or _value(score.name, codes, labels, beta),
            notes,
        )
        for score in wanted(EXTERNAL, only)
    ]


def contingency(labels: Ints, truth: "pd.Series[Any]") -> pd.DataFrame:
    """Rows counted by cluster (0 is noise) and known label, both in order."""
    known = pd.DataFrame({"cluster": labels, "known": truth.array})
    counts = known.groupby(["cluster", "known"]).size().unstack(fill_value=0)
    return counts.sort_index(axis="columns").rename_axis(columns=truth.name)


def _why_undefined(name: str, rows: int, levels: int, groups: int) -> str | None:
    """Where a formula divides by zero, scikit-learn answers 0 or 1 by convention."""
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


def _value(name: str, truth: Ints, labels: Ints, beta: float) -> float:
    from sklearn import metrics

    options = {"beta": beta} if name == "v_measure" else {}
    progress.report("Comparing with the known label", 0)
    return float(getattr(metrics, f"{name}_score")(truth, labels, **options))
