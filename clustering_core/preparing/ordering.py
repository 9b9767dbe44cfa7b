"""An order of rows that depends on their values alone and looks random."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from clustering_core.arrays import Floats, Ints

_MIXER = np.uint64(0x9E3779B97F4A7C15)
_CHUNK = 1 << 14  # rows hashed at a time, so that every pass stays in the processor's cache

# 12.3% and 0.123 can differ in their last bits, and should still land in the same place.
_NOISY_BITS = 12


def value_order(columns: Sequence[Floats]) -> Ints:
    """Row positions by a hash of their values, which puts equal rows side by side."""
    hashes = _hashes(columns, _NOISY_BITS)
    order = np.argsort(hashes)
    hashes = hashes[order]
    tied = np.flatnonzero(hashes[1:] == hashes[:-1])
    if len(tied):
        exact = _hashes(columns)
        if (exact[order[tied]] != exact[order[tied + 1]]).any():  # the last bits do matter here
            return np.argsort(exact)
    return order


def regrouping(matrix: Floats) -> Ints | None:
    """Moves each row up to the first that equals it; None if equal rows are together already.

    Filling, capping, pooling and rounding all make rows equal that were not.
    """
    hashes = _hashes(list(matrix.T))
    runs = hashes[np.r_[True, hashes[1:] != hashes[:-1]]]
    runs.sort()
    if (runs[1:] != runs[:-1]).all():
        return None
    return np.argsort(pd.factorize(hashes)[0], kind="stable")


def sample_rows(columns: Sequence[Floats], size: int) -> Ints:
    """Up to `size` different rows, the same ones in whatever order the file has them."""
    order = value_order(columns)
    hashes = _hashes(columns)[order]
    return order[np.r_[True, hashes[1:] != hashes[:-1]]][:size]


def _hashes(columns: Sequence[Floats], ignored_bits: int = 0) -> NDArray[np.uint64]:
    hashes = np.full(len(columns[0]), _MIXER)
    for start in range(0, len(hashes), _CHUNK):
        mixed = hashes[start : start + _CHUNK]
        for column in columns:
            bits = (column[start : start + _CHUNK] + 0.0).view(np.uint64)  # -0.0 becomes 0.0
            if ignored_bits:
                bits += 1 << (ignored_bits - 1)
                bits >>= ignored_bits
            mixed ^= bits
            mixed ^= np.right_shift(mixed, 31, out=bits)
            mixed *= _MIXER
        for _ in range(2):
            mixed ^= mixed >> 29
            mixed *= _MIXER
    return hashes
