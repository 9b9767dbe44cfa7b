"""What preparation hands to the algorithms."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from clustering_core.arrays import Flags, Floats, Ints, Matrix, SparseMatrix

MOST_ANSWERS = 11  # a column of numbers with no more values, such as 0 to 10, holds answers


@dataclass(frozen=True, eq=False)
class Answers:
    """Where each answer to each question shows in the matrix: as one value in one column.

    A row with none of a question's values has not answered it.
    """

    columns: Ints
    values: Floats
    counts: Ints  # of each question's answers, which are side by side

    @classmethod
    def of(cls, questions: Sequence[tuple[Ints, Floats]]) -> Self:
        """From each question's columns and values."""
        return cls(
            np.array([column for columns, _ in questions for column in columns], int),
            np.array([value for _, values in questions for value in values], float),
            np.array([len(values) for _, values in questions], int),
        )

    @classmethod
    def of_points(cls, points: "Points") -> Self:
        """Each column with few values is a question."""
        found = [(at, np.unique(points.cells[:, at : at + 1])) for at in range(points.width)]
        return cls.of([(np.full(len(v), at), v) for at, v in found if few_values(v, points.total)])

    def __len__(self) -> int:
        return len(self.values)

    def given(self, rows: Floats) -> Floats:
        """Shape (n, answers): 1 or 0. Another machine's logarithm may differ in its last bits."""
        gaps = np.abs(rows[:, self.columns] - self.values)
        return (gaps <= 1e-12 * np.abs(self.values)).astype(float)


def few_values(values: Floats, rows: float) -> bool:
    """Whether a column's different values are few, and recur."""
    return len(values) <= min(MOST_ANSWERS, max(round(rows) // 2, 2))


@dataclass(frozen=True, eq=False)
class Points:
    """Finite float64 rows, shape (n, d).

    The order depends on the rows' values alone and looks random, with equal rows side by side.
    So no algorithm, tie-break or seeded sample depends on the order of the file.
    """

    key: str
    cells: Matrix  # `cells[rows]` is an array, however they are held
    shares: Floats | None = None  # what each column's range adds to Gower distance; else equal
    weights: Floats | None = None  # how many rows each counts as, above 0; else one each
    unit: float = 1.0  # the weight, as the table gives it, that counts as one row
    answers: Answers | None = None  # only for a method that reads them
    place: tuple[int, ...] = ()  # the columns of a location: north, east and up
    radius: float | None = None  # if there are no others: of their sphere, in km or miles

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def width(self) -> int:
        return int(self.cells.shape[1])

    @property
    def matrix(self) -> Floats:
        """Every row as one array. A long table of categories takes far more room this way."""
        return self.cells[:] if isinstance(self.cells, SparseMatrix) else self.cells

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
        return first_of_kind(self.cells)

    @property
    def kinds(self) -> Ints:
        """For each row, which of the different rows it is, from 0."""
        return np.cumsum(self.first_of_kind) - 1

    @property
    def distinct(self) -> int:
        return int(self.first_of_kind.sum())


def first_of_kind(matrix: Matrix) -> Flags:
    if not isinstance(matrix, SparseMatrix):
        return np.asarray(np.r_[True, (matrix[1:] != matrix[:-1]).any(axis=1)])
    first = np.r_[True, np.diff((matrix.stored[1:] - matrix.stored[:-1]).indptr) > 0]
    if matrix.steps:  # they may make neighbours equal
        for start in range(1, len(matrix), 512):
            first[start : start + 512] = first_of_kind(matrix[start - 1 : start + 512])[1:]
    return np.asarray(first)


def effective_size(weights: Floats) -> float:
    """How many rows of equal weight would give a mean as precisely (Kish)."""
    return float(weights.sum() ** 2 / (weights @ weights)) if weights.any() else 0.0
