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

    def __len__(self) -> int:
        return len(self.matrix)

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
