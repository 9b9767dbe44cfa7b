"""Numbers such as -999 that stand for "not known"."""

import re
from collections.abc import Mapping

import numpy as np

from clustering_core.arrays import Floats, Ints

_NINES = frozenset(10.0**digits - less for digits in range(2, 10) for less in (1, 2, 3))
_SMALL = frozenset({-1.0, -2.0, -7.0, -8.0, -9.0})
_LOW = _SMALL | {-n for n in _NINES} | {-66, -77, -88, -200, -777, -888, -99.9, -99.99, -999.9}
_HIGH = _NINES | {999.9, 9999.9}
# Surveys put these under a 99 or 999, for "refused" and "don't know".
_UNDER_NINES = frozenset({77, 88, 777, 888, 7777, 8888})
_SIGNED_NAME = re.compile(
    r"temp|°|chang|growth|profit|balance|delta|diff|margin|offset|\bnet", re.I
)


def find_missing_codes(columns: Mapping[str, Floats]) -> dict[str, tuple[float, ...]]:
    """By column, the codes that are evident. A value that could well be real is left alone."""
    found: dict[str, tuple[float, ...]] = {}
    doubtful: dict[str, list[float]] = {}
    for name, numbers in columns.items():
        highest = np.fmax.reduce(numbers, initial=0)
        if np.fmin.reduce(numbers, initial=0) in _LOW or highest in _HIGH or highest == 9:
            values, counts = np.unique(numbers[np.isfinite(numbers)], return_counts=True)
            signed = bool(_SIGNED_NAME.search(name))
            low = _far_off(values, _LOW, 1) or _among_positives(values, counts.tolist(), signed)
            rest = values[len(low) :]
            high = _far_off(rest[::-1], _HIGH | _UNDER_NINES, 3) if highest in _HIGH else []
            high = high or _past_a_short_scale(rest, counts[len(low) :])
            if low or high:
                found[name] = tuple(sorted(low + high))
            elif not signed:
                doubtful[name] = _only_negatives(values)
    # -1 next to 0, 1, 2 could be real, unless those rows have the same code in another column.
    evident = dict(found)
    for name, codes in doubtful.items():
        rows = np.flatnonzero(np.isin(columns[name], codes))
        others = [columns[other][rows] for other in evident if set(codes) <= set(evident[other])]
        if codes and others and np.isin(others, codes).any(axis=0).mean() >= 0.5:
            found[name] = tuple(codes)
    return found


def _far_off(values: Floats, usual: frozenset[float], ranges: int) -> list[float]:
    """Leading codes that lie further from the other values than those spread, `ranges` times."""
    end = next((at for at, value in enumerate(values) if value not in usual - _SMALL), 0)
    if not end or len(values) - end < 2:
        return []
    far = abs(values[end - 1] - values[end]) / ranges > abs(values[-1] - values[end])
    # 99 is an ordinary price or score, unless all the rest are on a short scale.
    ordinary = values[0] > 0 and values[end] > values[0] / 4
    return values[:end].tolist() if far and not ordinary else []


def _past_a_short_scale(values: Floats, counts: Ints) -> list[float]:
    """The 9, or 8 and 9, of a question answered from 1 to 5 at most."""
    coded = values > 5
    scale, codes = values[~coded].tolist(), values[coded].tolist()
    whole_scale = len(scale) > 1 and scale == list(range(1, len(scale) + 1))
    # A count's long tail can reach 9 once or twice, but doesn't pile up there.
    piled_up = 3 <= counts[coded].sum() < counts.sum() / 3
    return codes if codes in ([9], [8, 9]) and whole_scale and piled_up else []


def _only_negatives(values: Floats) -> list[float]:
    """The negative values, if all are usual codes and enough other values remain."""
    negatives = values[values < 0]
    usual = len(negatives) <= 3 and len(values) - len(negatives) >= 2 and _LOW.issuperset(negatives)
    return negatives.tolist() if usual else []


def _among_positives(values: Floats, counts: list[int], signed: bool) -> list[float]:
    codes = _only_negatives(values)
    if not codes or (signed and codes[-1] > -999):
        return []
    rest = values[len(codes) :]
    if codes[-1] not in _SMALL:
        return codes
    if len(rest) < 3:  # -1, 0, 1 is a scale
        return []
    step = float(np.median(np.diff(rest[:6])))
    apart = rest[0] - codes[-1] >= 2 * step
    piled_up = counts[len(codes) - 1] > 3 * sum(counts[len(codes) : len(codes) + 2])
    # A quantity this wide that could go below zero would not stop at exactly -1 again and again.
    wide = counts[0] > 1 and rest[len(rest) // 10] >= -10 * codes[0]
    return codes if apart or piled_up or wide else []
