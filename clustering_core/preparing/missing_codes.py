"""Numbers such as -999 or 888888 that stand for "not known"."""

import re
from collections import Counter
from collections.abc import Mapping

import numpy as np

from clustering_core.arrays import Floats, Ints

_NINES = re.compile(r"9+[789]|99+[0-6]|999+\.9+")
# Surveys put these under a 99 or 999, for "refused" and "don't know".
_UNDER_NINES = re.compile(r"66+|77+|88+|888+[79]|(\d)\1{3,}|888+\.8+")
_SMALL = frozenset({-1.0, -2.0, -7.0, -8.0, -9.0})
_SIGNED_NAME = re.compile(
    r"temp|°|chang|growth|profit|balance|delta|diff|margin|offset|\bnet", re.I
)


def find_missing_codes(columns: Mapping[str, Floats]) -> dict[str, tuple[float, ...]]:
    """By column, the codes that are evident. A value that could well be real is left alone."""
    found: dict[str, tuple[float, ...]] = {}
    doubtful: dict[str, list[float]] = {}
    nines: dict[str, tuple[float, ...]] = {}
    for name, numbers in columns.items():
        lowest, highest = np.fmin.reduce(numbers, initial=0), np.fmax.reduce(numbers, initial=0)
        slips = 9 < highest < 100 and np.count_nonzero(numbers > 9) <= len(numbers) / 300
        if _is_usual(lowest) or _is_usual(highest) or highest == 9 or slips:
            values, counts = np.unique(numbers[np.isfinite(numbers)], return_counts=True)
            signed = bool(_SIGNED_NAME.search(name))
            low = _far_below(values) or _among_positives(values, counts.tolist(), signed)
            rest, counts = values[len(low) :], counts[len(low) :]
            high = _far_above(rest, counts)
            if not high and (past := _past_a_short_scale(rest, counts)):
                nines[name] = tuple(past)
                # A count's long tail can reach 9 once or twice, but doesn't pile up there.
                high = past if counts[np.isin(rest, past)].sum() >= 3 else []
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
    # A rare 9 is a code where it is one in several other questions.
    uses = Counter(code for name in nines for code in evident.get(name, ()))
    return {name: codes for name, codes in nines.items() if uses[9] >= 3} | found


def _is_usual(value: float) -> bool:
    if abs(value) < 66 or value in (-200, -99.9, -99.99):
        return value in _SMALL or value < -66
    digits = f"{abs(value):.15g}"
    return bool(_NINES.fullmatch(digits) or _UNDER_NINES.fullmatch(digits))


def _leading_codes(values: Floats) -> tuple[int, float]:
    """How many codes come first, and their distance from the rest in ranges of the rest."""
    end = next((at for at, v in enumerate(values) if v in _SMALL or not _is_usual(v)), 0)
    # The highest real values can look like codes too, as ages of 97 and 98 do.
    for count in range(min(end, len(values) - 2), 0, -1):
        gap = abs(float(values[count - 1] - values[count]))
        if gap > (span := abs(float(values[-1] - values[count]))) / 4:
            return count, gap / span
    return 0, 0.0


def _far_below(values: Floats) -> list[float]:
    end, distance = _leading_codes(values)
    return values[:end].tolist() if distance > 1 and values[end - 1] < 0 else []


def _far_above(values: Floats, counts: Ints) -> list[float]:
    """The longer a code is and the more it repeats, the less far off it has to be."""
    end, distance = _leading_codes(values[::-1])
    if not end:
        return []
    codes, rest, repeated = values[-end:], values[:-end], counts[-end:].sum() > end
    if np.mean(rest % 10 == 9) >= 0.5 and distance < 10:  # prices end in 9 too
        return []
    if repeated and codes[0] > 500:
        return codes.tolist() if distance > 1 or codes[0] > 10_000 else []
    usual = repeated or codes[-1] > 1000 or _NINES.fullmatch(f"{codes[-1]:.15g}")
    # 99 is an ordinary price or score, unless all the rest are on a short scale.
    return codes.tolist() if usual and distance > 3 and rest[-1] <= codes[-1] / 4 else []


def _past_a_short_scale(values: Floats, counts: Ints) -> list[float]:
    """The 9, or 8 and 9, of a question answered from 1 to 7 at most, give or take a slip."""
    coded = (values == 8) | (values == 9)
    on_scale = ~coded & ((values <= 5) | (counts > counts.sum() / 300))
    scale, codes = values[on_scale].tolist(), values[coded].tolist()
    if 9 not in codes or len(scale) < 2 or scale[0] not in (0, 1) or scale[-1] + 1 >= codes[0]:
        return []
    whole_scale = scale == list(range(int(scale[0]), int(scale[0]) + len(scale)))
    # Counts from 0, or past 5, thin out towards their top. A scale's top is in use.
    plain = (scale[0] == 1) + (scale[-1] <= 5)
    ends = plain == 2 or (plain == 1 and counts[on_scale][-1] > counts.sum() / 12)
    slips = counts[~coded & ~on_scale].sum() <= counts.sum() / 300
    return (
        codes if whole_scale and ends and slips and counts[coded].sum() < counts.sum() / 3 else []
    )


def _only_negatives(values: Floats) -> list[float]:
    """The negative values, if all are usual codes and enough other values remain."""
    negatives = values[values < 0]
    few = len(negatives) <= 3 and len(values) - len(negatives) >= 2
    return negatives.tolist() if few and all(map(_is_usual, negatives)) else []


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
