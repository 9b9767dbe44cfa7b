"""Column names from header rows."""

import unicodedata
from collections.abc import Iterable, Sequence

from clustering_core.reading.cells import Grid

# What SurveyMonkey writes under a question that has no parts.
NO_PART = ("Response", "Open-Ended Response")


def distinct(names: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """The names, with a number after any repeat. A name that stands once is never changed."""
    names, used = list(names), set(taken)
    reserved = used | set(names)
    copies: dict[str, int] = {}
    for place, name in enumerate(names):
        if name in used:
            while (numbered := f"{name} ({copies.setdefault(name, 2)})") in reserved:
                copies[name] += 1
            names[place] = numbered
            reserved.add(numbered)
        used.add(name)
    return names


def joined(grid: Grid, positions: Sequence[int], rows: Sequence[Sequence[str]]) -> list[str]:
    """A name for each column, or "": its cells in these rows, top to bottom."""
    parts: list[list[str]] = [[] for _ in grid.columns]
    starts = [False] * len(parts)  # where a group in a higher row begins
    for level, (position, row) in enumerate(zip(positions, rows, strict=True)):
        below = [any(cells) for cells in zip(*rows[level + 1 :], strict=True)]
        spread = _spread(grid, position, row, below, starts) if below else row
        starts = [start or bool(cell) for start, cell in zip(starts, row, strict=True)]
        for name, cell in zip(parts, spread, strict=True):
            if cell and cell not in name[-1:] and not (name and cell in NO_PART):
                name.append(cell)
    return [unicodedata.normalize("NFC", " ".join(" ".join(name).split())) for name in parts]


def _spread(
    grid: Grid, position: int, row: Sequence[str], below: list[bool], starts: list[bool]
) -> list[str]:
    """A group's name over each of its columns: those it is merged across, or up to the next."""
    number = grid.row_numbers[position]
    ends = {left: right for top, left, _, right in grid.merged if top == number}
    spread, group, end = [], "", 0
    for place, (column, cell) in enumerate(zip(grid.column_numbers, row, strict=True)):
        if cell:
            group, end = cell, ends.get(column, column)
        elif column > end and (ends or starts[place] or not below[place]):
            group = ""
        spread.append(group)
    return spread
