"""Blocks of like columns, and the figures that sum one up for each row."""

from dataclasses import dataclass

import numpy as np

from clustering_core.arrays import Floats
from clustering_core.preparing import SERIES, Block, Features, blocks_of
from clustering_core.shortening import LONGEST
from clustering_core.wording import quote, shortened

FEWEST = 4
MOST_STRETCHES = 13


@dataclass(frozen=True)
class Span:
    """Like columns. Those of a series, such as weeks, follow each other; ratings do not."""

    names: tuple[str, ...]
    noun: str
    title: str
    clustered: bool = False
    by_shape: bool = False

    @property
    def is_series(self) -> bool:
        return self.noun == SERIES

    def stretches(self) -> list[slice]:
        """Such as 52 weeks in fours."""
        step = -(-len(self.names) // MOST_STRETCHES)
        return [slice(start, start + step) for start in range(0, len(self.names), step)]


def range_title(names: tuple[str, ...]) -> str:
    """Such as "W0–W51", or "Week 1–52"."""
    first, last = (name.replace("_", " ").split() for name in (names[0], names[-1]))
    if len(names) == 1:
        return " ".join(first)
    while len(last) > 1 and last[0] in first[:-1]:
        last = last[1:]
    return f"{' '.join(first)}–{' '.join(last)}"


def block_title(names: tuple[str, ...], noun: str, blocks: tuple[Block, ...]) -> str:
    if noun == SERIES:
        return range_title(names)
    alone = sum(block.noun == noun for block in blocks) == 1
    start = "" if alone else f" from {quote(shortened(names[0].strip(), LONGEST))}"
    return f"{len(names)} {noun}{start}"


def spans(features: Features) -> list[Span]:
    """The table's blocks that are in use, each from its first such column to its last."""
    preparation, kinds = features.preparation, features.table.kinds
    clustered, described = set(preparation.clustered), set(preparation.described)
    shaped = {name for block in preparation.shapes for name in block}
    columns = preparation.by_name
    found = []
    blocks = blocks_of(features.table) if len(kinds) >= FEWEST else ()
    for block in blocks:
        names = [n for n in block.names if n in columns and columns[n].treat_as != "categories"]
        for used in (clustered, clustered | described):
            places = [at for at, name in enumerate(names) if name in used]
            if len(places) >= FEWEST:
                members = tuple(names[places[0] : places[-1] + 1])
                by_shape = not shaped.isdisjoint(members)
                title = block_title(members, block.noun, blocks)
                found.append(Span(members, block.noun, title, used is clustered, by_shape))
                break
    return sorted(found, key=lambda span: not span.clustered)


def row_totals(columns: list[Floats]) -> tuple[Floats, Floats]:
    """Each row's sum and count of the cells that are filled in. With none, the sum is NaN."""
    total, filled = np.zeros((2, len(columns[0])))
    for values in columns:
        present = ~np.isnan(values)
        np.add(total, values, out=total, where=present)
        filled += present
    return np.where(filled > 0, total, np.nan), filled


def row_averages(columns: list[Floats]) -> Floats:
    total, filled = row_totals(columns)
    return total / np.maximum(filled, 1)
