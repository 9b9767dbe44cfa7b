"""Finding where the table ends."""

import numpy as np

from clustering_core.reading.cells import Grid
from clustering_core.reading.patch import GAP, WORD, Patch, Pattern, searched
from clustering_core.reading.vocabulary import NOTE


def second_table(grid: Grid, pattern: Pattern, start: int, header: tuple[str, ...]) -> int | None:
    """Where another table begins: after an empty row, perhaps a title, then other names."""
    breaks = np.flatnonzero(np.diff(grid.row_numbers[start:]) > 1)[: searched(grid)] + start + 1
    if not len(breaks) or not pattern.valued.any():
        return None
    near = np.minimum(breaks[:, None] + np.arange(4), len(grid) - 1)
    patch = Patch.of(grid, near.ravel())
    data, foreign, fitting = pattern.data(patch), pattern.foreign(patch), pattern.fitting(patch)
    for first, position in zip(range(0, near.size, 4), breaks, strict=True):
        for row in range(first, first + 3):
            if data[row] or patch.rows[row] == header:
                break
            words = {
                c for c, look in zip(patch.rows[row], patch.looks[row], strict=True) if look == WORD
            }
            names = len(words) == patch.widths[row] > 1 and foreign[row] and not fitting[row]
            whole = foreign[row] > 1 or patch.widths[row] != pattern.width
            if names and whole and (patch.looks[row + 1] > WORD).any():
                return int(position)
    return None


def end_of_data(grid: Grid, pattern: Pattern, start: int, end: int) -> int:
    """The position after the last row of data, at most `end`."""
    first = max(start, end - searched(grid))
    if first >= end:
        return end
    patch = Patch.of(grid, slice(first, end))
    noted = np.array([bool(NOTE.match(next(filter(None, row)))) for row in patch.rows])
    full = (patch.widths >= max(pattern.width * 0.75, 2)) & ~noted
    plain = pattern.data(patch) & (~noted | (patch.widths >= pattern.width))
    foreign, fitting = pattern.foreign(patch), pattern.fitting(patch)
    brief = np.array([max(map(len, row)) <= 20 for row in patch.rows])
    partial = (fitting > 0) & (foreign == 0) & (patch.widths > 1) & brief & ~noted
    if not (solid := np.flatnonzero(plain | full | partial)).size:
        return end
    last = int(solid[-1]) + 1
    # Sparse rows right under the table belong to it, unless any of them reads as a note.
    numbers = grid.row_numbers[first:end]
    sparse = np.flatnonzero(
        numbers[last:] - numbers[last - 1] == np.arange(1, end - first - last + 1)
    )
    longest = [max(map(len, cells)) for cells in zip(*patch.rows[:last], strict=True)]
    kept = last
    for row in range(last, last + len(sparse)):
        cells = zip(patch.rows[row], patch.looks[row], longest, strict=True)
        wordy = any(look > GAP and len(cell) > max(most * 1.5, 20) for cell, look, most in cells)
        if fitting[row] > foreign[row] and not wordy:
            kept = row + 1
        elif noted[row] or wordy or (foreign[row] and pattern.width > 1):
            return first + kept
    return first + last + len(sparse)
