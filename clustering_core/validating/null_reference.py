"""Made-up tables with a table's spreads, skews and correlations, but no groups."""

from collections.abc import Iterator

import numpy as np

from clustering_core.arrays import Floats

_KNOTS = np.linspace(-3, 3, 17)  # in standard deviations, so that the tails get their own
_ROWS_BETWEEN_KNOTS = 8


def reference_tables(matrix: Floats, rows: int, random: np.random.Generator) -> Iterator[Floats]:
    """Endless draws of a Gaussian copula whose columns each have one peak."""
    from scipy.special import ndtr, ndtri

    ranks = matrix.argsort(axis=0, kind="stable").argsort(axis=0)
    scores = ndtri((ranks + 0.5) / len(matrix))
    scores /= np.linalg.norm(scores, axis=0)
    variances, axes = np.linalg.eigh(scores.T @ scores)
    mixing = (axes * np.sqrt(variances.clip(0))).T

    steps = max(len(matrix) // _ROWS_BETWEEN_KNOTS, 1)
    shares = np.unique(np.r_[0, np.round(ndtr(_KNOTS) * steps) / steps, 1])
    columns = [_one_peak(shares, knots) for knots in np.quantile(matrix, shares, axis=0).T]
    while True:
        drawn = ndtr(random.standard_normal((rows, len(columns))) @ mixing)
        yield np.column_stack(
            [np.interp(share, *column) for share, column in zip(drawn.T, columns, strict=True)]
        )


def _one_peak(shares: Floats, knots: Floats) -> tuple[Floats, Floats]:
    """The share of rows below each knot, once every dip is filled up to its lower peak."""
    widths = np.diff(knots)
    if not widths.all():
        return shares, knots
    density = np.diff(shares) / widths
    filled = np.minimum(np.maximum.accumulate(density), np.maximum.accumulate(density[::-1])[::-1])
    below = np.r_[0, np.cumsum(filled * widths)]
    return below / below[-1], knots
