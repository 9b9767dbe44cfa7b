"""Made-up tables with a table's spreads, skews and correlations, but no groups."""

from collections.abc import Iterator

import numpy as np

from clustering_core.arrays import Floats, Ints
from clustering_core.numerics import even_sample
from clustering_core.preparing import Features
from clustering_core.validating.samples import codes

_KNOTS = np.linspace(-3, 3, 17)  # in standard deviations, so that the tails get their own
_ROWS_BETWEEN_KNOTS = 8
_SHUFFLED_ROWS, _SHUFFLED_WIDTH = 2_000, 600
_MARGIN = 1.05  # over one shuffled table, which can be lucky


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


def shared_dimensions(features: Features, rows: Ints) -> int | None:
    """How many dimensions columns of categories share. None if any column measures something.

    It is a parallel analysis: the axes of a multiple correspondence analysis that are longer than
    any that is left once each column is shuffled on its own.
    """
    from scipy.linalg import orth

    if not codes(features).all():
        return None
    cells = features.encoded(rows[even_sample(len(rows), _SHUFFLED_ROWS)])
    some = features.fitted.spans[:: -(-cells.shape[1] // _SHUFFLED_WIDTH)]
    blocks = (cells[:, np.r_[span]] for span in some)
    bases = [orth(block - block.mean(axis=0), rcond=1e-6) for block in blocks]
    shuffled = map(np.random.default_rng(0).permutation, bases)
    own, by_chance = (np.linalg.eigvalsh(m.T @ m) for m in map(np.hstack, (bases, [*shuffled])))
    return int((own > _MARGIN * by_chance.max(initial=0)).sum())
