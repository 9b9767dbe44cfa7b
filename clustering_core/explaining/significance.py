"""Whether a cluster differs from all the other rows, and which of many such tests to believe."""

import math
from dataclasses import dataclass

import numpy as np

from clustering_core.arrays import Flags, Floats

FALSE_DISCOVERIES = 0.05  # the share of marks that may be chance
FEWEST_EXPECTED = 5  # in each cell of a two-by-two table, for the normal curve to serve


@dataclass(frozen=True, eq=False)
class Tests:
    """Arrays are (lines, clusters) or (lines,). Every base is Kish's effective one."""

    p_values: Floats  # two-sided; NaN where there is nothing to compare
    bases: Floats
    other_bases: Floats
    whole_bases: Floats
    explained: Floats  # epsilon squared


def compared(
    differences: Floats, variances: Floats, totals: Floats, squares: Floats, shares: Flags
) -> Tests:
    """A pooled z-test for the lines that are `shares`, and Welch's t-test for the means.

    The first two are as in a `Contrast`; the next two are sums of weights and of their squares.
    """
    from scipy.special import ndtr, stdtr

    def of_others(sums: Floats) -> Floats:
        return np.asarray(sums.sum(axis=1, keepdims=True) - sums)

    with np.errstate(divide="ignore", invalid="ignore"):
        others, whole = of_others(totals), totals.sum(axis=1)
        bases, other_bases = totals**2 / squares, others**2 / of_others(squares)
        their_mean = of_others(totals * differences) / others
        their_variance = of_others(totals * (variances + differences**2)) / others - their_mean**2
        gaps = np.abs(differences - their_mean)

        own, theirs = variances / (bases - 1), their_variance.clip(0) / (other_bases - 1)
        freedom = (own + theirs) ** 2 / (own**2 / (bases - 1) + theirs**2 / (other_bases - 1))
        of_means = 2 * stdtr(np.nan_to_num(freedom, nan=1), -gaps / np.sqrt(own + theirs))
        of_means[~(np.minimum(bases, other_bases) > 1 + 1e-9)] = np.nan
        of_shares = 2 * ndtr(-gaps / np.sqrt(1 / bases + 1 / other_bases))

        whole_bases, groups = whole**2 / squares.sum(axis=1), np.count_nonzero(totals, axis=1)
        within = 1 - (totals * differences**2).sum(axis=1) / whole
        explained = 1 - within * (whole_bases - 1) / (whole_bases - groups)
    p_values = np.where(shares[:, None], of_shares, of_means)
    explained = np.where(whole_bases > groups, explained.clip(0, 1), 0).round(9)
    return Tests(p_values, np.nan_to_num(bases), other_bases, whole_bases, explained)


def marks_of(
    tests: Tests, p_values: Floats, values: Floats, overall: Floats, shares: Flags
) -> Floats:
    """1 for higher, -1 for lower and else 0, by Benjamini and Hochberg's rule over all `p_values`.

    The z-test makes too much of a rare answer or a small base, so there Fisher's must agree.
    """
    expected = np.minimum(overall, 1 - overall) * np.minimum(tests.bases, tests.other_bases)
    sparse = shares[:, None] & (expected < FEWEST_EXPECTED) & (p_values <= FALSE_DISCOVERIES)
    checked = p_values.copy()
    cells = (each[sparse].tolist() for each in (values, overall, tests.bases, tests.other_bases))
    checked[sparse] = np.maximum(list(map(_exact, *cells)), p_values[sparse])
    # SciPy has this rule too, in a module that takes longer to load than a workbook to write.
    ranked = np.sort(checked[~np.isnan(checked)])
    passed = ranked[ranked * len(ranked) <= FALSE_DISCOVERIES * np.arange(1, len(ranked) + 1)]
    return np.where(checked <= passed.max(initial=-1), np.sign(values - overall), 0)


def _exact(share: float, overall: float, base: float, other_base: float) -> float:
    """Twice the tail of Fisher's test on the cluster's side, on whole numbers of rows."""
    own, others = round(base), round(other_base)
    hits, total = round(share * own), own + others
    marked = min(max(round(overall * total), hits), hits + others)
    if hits * total < marked * own:
        hits, marked = own - hits, total - marked
    return 2 * chance_of_at_least(hits, own, marked, total)


def chance_of_at_least(found: int, drawn: int, marked: int, total: int) -> float:
    """Fisher's one-sided test, for `found` above its mean.

    Importing scipy.stats for this would take longer than most crosstabs or drift reports do.
    """

    def ways(n: int, k: int) -> float:
        return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)

    others = total - marked
    exactly = math.exp(ways(marked, found) + ways(others, drawn - found) - ways(total, drawn))
    more = np.arange(found, min(drawn, marked), dtype=float)
    steps = (marked - more) * (drawn - more) / ((more + 1) * (others - drawn + more + 1))
    return exactly * float(1 + steps.cumprod().sum())
