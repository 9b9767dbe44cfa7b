"""Scores against a column of known labels. Noise counts as one more group."""

from collections.abc import Collection
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from clustering_core import progress
from clustering_core.arrays import Floats, Ints
from clustering_core.numerics import adjusted_rand, pairs_within, repeated, shared_rows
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
    labels: Ints,
    truth: "pd.Series[Any]",
    beta: float = 1.0,
    only: Collection[str] | None = None,
    weights: Floats | None = None,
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
    if weights is not None:  # the formulas count, so each pair of labels is rounded to whole rows
        order = np.lexsort((codes, labels))
        rows = order[repeated(weights[known][order])]
        codes, labels = codes[rows], labels[rows]
    table = _Contingency(codes, labels)
    found = []
    for score in wanted(EXTERNAL, only):
        formula = getattr(table, score.name)
        options = [beta] if score.name == "v_measure" else []
        found.append(score.given(_why_undefined(score.name, table) or formula(*options), notes))
    return found


def contingency(labels: Ints, truth: "pd.Series[Any]") -> pd.DataFrame:
    """Rows counted by cluster (0 is noise) and known label, both in order."""
    known = pd.DataFrame({"cluster": labels, "known": truth.array})
    counts = known.value_counts().unstack(fill_value=0).sort_index().sort_index(axis="columns")
    return counts.rename_axis(columns=str(truth.name))


class _Contingency:
    """Counts of rows, none of them 0: in each class, in each cluster, and in each pair of them.

    The formulas are scikit-learn's, which would take half a second to load, and as long again on
    a million rows.
    """

    def __init__(self, classes: Ints, clusters: Ints) -> None:
        self.labelings, self.cells = (classes, clusters), shared_rows(classes, clusters)[2]
        self.classes, self.clusters = (of[of > 0] for of in map(np.bincount, self.labelings))

    def adjusted_rand(self) -> float:
        return adjusted_rand(*self.labelings)

    def fowlkes_mallows(self) -> float:
        both, one, other = map(pairs_within, (self.cells, self.classes, self.clusters))
        return both / float(np.sqrt(one * other))

    def homogeneity(self) -> float:
        return self._information() / _entropy(self.classes)

    def completeness(self) -> float:
        return self._information() / _entropy(self.clusters)

    def v_measure(self, beta: float) -> float:
        weighted = _entropy(self.classes) + beta * _entropy(self.clusters)
        return (1 + beta) * self._information() / weighted

    def adjusted_mutual_info(self) -> float:
        most, chance = (_entropy(self.classes) + _entropy(self.clusters)) / 2, self._by_chance()
        return (self._information() - chance) / (most - chance)

    def _information(self) -> float:
        return max(_entropy(self.classes) + _entropy(self.clusters) - _entropy(self.cells), 0)

    def _by_chance(self) -> float:
        """The mean information of shuffled labels. Overlaps too unlikely to count are skipped."""
        from scipy.special import gammaln

        if len(self.clusters) == 1:
            return 0
        rows, total = self.cells.sum(), 0.0
        log_factorial = gammaln(np.arange(rows + 1) + 1)

        def log_ways(out_of: Ints, taken: Ints) -> Floats:
            return np.asarray(
                log_factorial[out_of] - log_factorial[taken] - log_factorial[out_of - taken]
            )

        sizes, repeats = np.unique_counts(self.clusters)
        for size, times in zip(*np.unique_counts(self.classes), strict=True):
            progress.report("Comparing with the known label", size / self.classes.max())
            usual = size * sizes / rows
            reach = (10 * np.sqrt(usual) + 20).astype(int)
            low = np.maximum(usual.astype(int) - reach, np.maximum(size + sizes - rows, 1))
            spans = np.minimum(usual.astype(int) + reach, np.minimum(size, sizes)) - low + 1
            of = np.repeat(np.arange(len(sizes)), spans)
            shared = np.arange(len(of)) + (low + spans - np.cumsum(spans))[of]
            odds = log_ways(size, shared) + log_ways(rows - size, sizes[of] - shared)
            odds = np.exp(odds - log_ways(rows, sizes[of]))
            total += times * (repeats[of] * odds * shared / rows * np.log(shared / usual[of])).sum()
        return total


def _entropy(counts: Ints) -> float:
    shares = counts / counts.sum()
    return float(-(shares * np.log(shares)).sum())


def _why_undefined(name: str, table: _Contingency) -> str | None:
    """Where a formula divides by zero, scikit-learn answers 0 or 1 by convention."""
    rows, levels, groups = table.cells.sum(), len(table.classes), len(table.clusters)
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
