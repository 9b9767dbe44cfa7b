"""Blocks of like columns: 52 weeks, 30 ratings, 200 counts."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from clustering_core.preparing import scaling
from clustering_core.preparing.proposing.summary import Summary

_STEP = re.compile(
    r"\d+|(?<![a-z])(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?"
    r"|sep(t|tember)?|oct(ober)?|nov(ember)?|dec(ember)?"
    r"|(mon|tues?|wed(nes)?|thu(rs)?|fri|sat(ur)?|sun)(day)?)(?![a-z])"
)


@dataclass(frozen=True)
class Block:
    names: tuple[str, ...]
    noun: str  # what its columns are, in the plural


def find_blocks(columns: Sequence[Summary], orders: Mapping[str, tuple[str, ...]]) -> list[Block]:
    """`columns` are those that hold measures or ordered answers, in file order."""

    def rating_scale(column: Summary) -> Hashable:
        if column.name in orders:
            return orders[column.name]
        if column.whole and column.distinct > 2 and column.ascending[0] >= -5:
            return next((top for top in (5, 7, 10) if column.ascending[-1] <= top), None)
        return None

    def counts(column: Summary) -> Hashable:
        return column.whole and column.ascending[0] == 0

    blocks: list[Block] = []

    def free() -> list[Summary]:
        taken = {name for block in blocks for name in block.names}
        return [column for column in columns if column.name not in taken]

    blocks += _series([column for column in columns if column.kind == "number"])
    blocks += [
        Block(names, "counts") for names in _runs(free(), counts, 20) if _wide(free(), names)
    ]
    blocks += [Block(names, "ratings") for names in _runs(free(), rating_scale, 5)]
    place = {column.name: at for at, column in enumerate(columns)}
    return sorted(blocks, key=lambda block: place[block.names[0]])


def _series(columns: Sequence[Summary]) -> Iterator[Block]:
    """Names that differ only in a number, month or weekday, over values of like size."""
    patterns = defaultdict(list)
    for column in columns:
        patterns[_STEP.sub("#", column.name.casefold())].append(column)
    for members in patterns.values():
        if len(members) < 4 or all(column.distinct <= 2 for column in members):
            continue
        sizes = np.array([max(map(abs, scaling.bulk(column.ascending))) for column in members])
        usual = np.median(sizes)
        if np.mean((sizes / 10 <= usual) & (usual / 10 <= sizes)) >= 0.8:
            yield Block(tuple(column.name for column in members), "like columns")


def _runs(
    columns: Sequence[Summary], scale: Callable[[Summary], Hashable], fewest: int
) -> Iterator[tuple[str, ...]]:
    for shared, run in groupby(columns, scale):
        names = tuple(column.name for column in run)
        if shared and len(names) >= fewest:
            yield names


def _wide(columns: Sequence[Summary], names: tuple[str, ...]) -> bool:
    """Ratings from 0 to 10 are not counts."""
    return max(column.ascending[-1] for column in columns if column.name in names) > 10
