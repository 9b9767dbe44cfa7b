"""What preparation hands to the algorithms."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clustering_core.arrays import Flags, Floats, Ints


@dataclass(frozen=True, eq=False)
class Points:
    """Finite float64 rows, shape (n, d).

    The order depends on the rows' values alone and looks random, with equal rows side by side.
    So no algorithm, tie-break or seeded sample depends on the order of the file.
    """

    key: str
    matrix: Floats
    shares: Floats | None = None  # what each column's range adds to Gower distance; else equal
    weights: Floats | None = None  # how many rows each counts as, above 0; else one each
    unit: float = 1.0  # the weight, as the table gives it, that counts as one row

    def __len__(self) -> int:
        return len(self.matrix)

    @cached_property
    def total(self) -> float:
        """How many rows they count as."""
        return len(self) if self.weights is None else float(self.weights.sum())

    @cached_property
    def effective_size(self) -> float:
        return len(self) if self.weights is None else effective_size(self.weights)

    def sizes(self, labels: Ints, count: int = 0) -> Floats:
        """How many rows those with each label count as, from label 0; `count` labels at least."""
        return np.bincount(labels, self.weights, count).astype(float)

    @cached_property
    def first_of_kind(self) -> Flags:
        """True for each row that differs from the one before it."""
        first: Flags = np.r_[True, (self.matrix[1:] != self.matrix[:-1]).any(axis=1)]
        return first

    @property
    def kinds(self) -> Ints:
        """For each row, which of the different rows it is, from 0."""
        return np.cumsum(self.first_of_kind) - 1

    @property
    def distinct(self) -> int:
        return int(self.first_of_kind.sum())


def effective_size(weights: Floats) -> float:
    """How many rows of equal weight would give a mean as precisely (Kish)."""
    return float(weights.sum() ** 2 / (weights @ weights)) if weights.any() else 0.0
