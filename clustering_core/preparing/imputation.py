"""Clustering on the answers that each row has, however many others it lacks.

A gap stands at its expected value given the row's own answers, under a factor model of the
columns (probabilistic PCA). The nearest centre to such a point is the nearest in expected squared
distance, so only the answers given decide it, and every algorithm and score gets whole rows.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from clustering_core.arrays import Floats
from clustering_core.settings import Settings

MOST_FACTORS = 8
FITTED_ROWS = 20_000
MOST_PAIRED_COLUMNS = 2_000  # every pair's correlation takes time by the cube of the columns
LEAST_NOISE = 0.05
OFF_SCALE = 1e-9  # in z-scores: a mean can equal an answer, and a gap must never pass for one


class Factors(Settings):
    """How the matrix's columns go together. Each field has one entry for each column."""

    means: tuple[float, ...]
    deviations: tuple[float, ...]
    loadings: tuple[tuple[float, ...], ...]  # in z-scores, on each factor
    noise: float = Field(ge=LEAST_NOISE)  # the variance of a z-score that no factor explains

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        widths = set(map(len, self.loadings))
        alike = len(self.means) == len(self.deviations) == len(self.loadings) and len(widths) == 1
        if not alike or max(widths) > MOST_FACTORS or min(self.deviations) <= 0:
            raise ValueError("the factors don't fit the columns")
        return self

    @classmethod
    def of_rows(cls, matrix: Floats, weights: Floats | None = None) -> Self:
        """Shape (n, d), with NaN for a gap. Only factors that stand out from chance are kept."""
        found = Moments.of(matrix, weights)
        sizes, axes, kept = found.sizes, found.axes, found.factors
        noise = max(float(sizes[kept:].mean()), LEAST_NOISE)
        loadings = axes[:, :kept] * np.sqrt((sizes[:kept] - noise).clip(0))
        return cls(
            means=found.means.tolist(),
            deviations=found.deviations.tolist(),
            loadings=loadings.tolist(),
            noise=noise,
        )

    def complete(self, matrix: Floats) -> None:
        """In place. No sum is left to BLAS, which rounds equal rows differently."""
        rows = np.flatnonzero(np.isnan(matrix).any(axis=1))
        gaps, loadings = np.isnan(matrix[rows]), np.array(self.loadings)
        scores = np.where(gaps, 0.0, (matrix[rows] - self.means) / self.deviations)
        products = loadings[:, :, None] * loadings[:, None, :]
        precision = np.einsum("nd,dij->nij", 1.0 - gaps, products)
        precision += self.noise * np.eye(loadings.shape[1])
        evidence = np.einsum("nd,di->ni", scores, loadings)
        factors = np.linalg.solve(precision, evidence[:, :, None])[:, :, 0]
        expected = np.einsum("ni,di->nd", factors, loadings) + OFF_SCALE
        matrix[rows] = np.where(gaps, expected * self.deviations + self.means, matrix[rows])


@dataclass(frozen=True, eq=False)
class Moments:
    """Of the cells that are filled in."""

    means: Floats
    deviations: Floats
    sizes: Floats  # the eigenvalues of the correlations, largest first
    axes: Floats
    factors: int  # how many of those are larger than noise would give

    @classmethod
    def of(cls, matrix: Floats, weights: Floats | None = None) -> Self:
        given = ~np.isnan(matrix)
        units = np.abs(np.where(given, matrix, 0)).max(axis=0)
        units[units == 0] = 1
        cells = np.where(given, matrix / units, 0)  # or the squares could overflow
        counted = given * (1.0 if weights is None else weights[:, None])
        totals = counted.sum(axis=0).clip(1e-300)
        means = (cells * counted).sum(axis=0) / totals
        scores = np.where(given, cells - means, 0)
        deviations = np.sqrt((scores**2 * counted).sum(axis=0) / totals)
        deviations[deviations < 1e-12] = 1
        scores /= deviations
        if matrix.shape[1] > max(len(matrix), MOST_PAIRED_COLUMNS):
            sizes, axes = _from_rows(scores, counted)
        else:
            correlations = (scores * counted).T @ scores / (counted.T @ given).clip(1e-300)
            sizes, axes = np.linalg.eigh(correlations.clip(-1, 1))
        # Copies tell nothing new, and so a weight of 2 stays the same as two copies.
        different = {row.tobytes(): at for at, row in enumerate(np.where(given, matrix, np.inf))}
        factors = _factor_count(sizes[::-1], given[list(different.values())].mean(axis=1))
        return cls(means * units, deviations * units, sizes[::-1], axes[:, ::-1], factors)


def _from_rows(scores: Floats, counted: Floats) -> tuple[Floats, Floats]:
    """As `eigh` of the correlations, from the products of rows, and with an axis for each row.

    Without gaps it is exact. With some, two columns are taken to have theirs independently.
    """
    weights = counted.max(axis=1)
    filled = (counted.sum(axis=0) / weights.sum()).clip(1e-9)
    rows = scores * np.sqrt(weights / weights.sum())[:, None] / filled
    found, vectors = np.linalg.eigh(rows @ rows.T)
    sizes = np.r_[np.zeros(rows.shape[1] - len(rows)), found.clip(0)]
    # A column shares all its gaps with itself, so that its own correlation came out above 1.
    sizes -= np.mean(rows.any(axis=0) * (1 / filled - 1))
    return sizes, rows.T @ vectors / np.sqrt(found.clip(1e-300))


def _factor_count(sizes: Floats, filled: Floats) -> int:
    """`filled` is each row's share of the cells."""
    width, rows, pairs = len(sizes), len(filled), max(float((filled**2).sum()), 1e-9)
    # Sampling stretches noise to Marchenko and Pastur's edge, and gaps add Wigner's to that.
    edge = (1 + (width / rows) ** 0.5) ** 2
    added = 2 * max(width / pairs - width / rows, 0) ** 0.5
    most = min(MOST_FACTORS, width - 1)
    noises = (max(sizes[at + 1 :].mean(), LEAST_NOISE) for at in range(most))
    return next((at for at, noise in enumerate(noises) if sizes[at] <= edge * noise + added), most)
