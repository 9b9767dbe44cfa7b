"""Scores against a column of known labels. Noise counts as one more group."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from clustering_core.arrays import Ints
from clustering_core.judging.score import Score, wanted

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
    from sklearn import metrics

    codes = pd.factorize(truth)[0]
    known = codes >= 0
    return [
        score.given(getattr(metrics, score.name + "_score")(codes[known], labels[known]))
        for score in wanted(EXTERNAL, only)
    ]


def contingency(labels: Ints, truth: "pd.Series[Any]") -> pd.DataFrame:
    return pd.crosstab(np.asarray(labels), truth.to_numpy())
