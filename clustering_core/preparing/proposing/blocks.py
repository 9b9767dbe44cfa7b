"""Blocks of like columns: 52 weeks, 30 ratings, 200 counts."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from clustering_core.preparing import scaling
from clustering_core.preparing.proposing.natures import Nature
from clustering_core.preparing.proposing.summary import Summary

SERIES = "similar columns"

_STEP = re.compile(
    r"\d+|(?<![a-z])(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?"
    r"|sep(t|tember)?|oct(ober)?|nov(ember)?|dec(ember)?"
    r"|(mon|tues?|wed(nes)?|thu(rs)?|fri|sat(ur)?|sun)(day)?)(?![a-z])"
)
# Such names say nothing about likeness, short of a great many.
_PLACEHOLDER = re.compile(r"(x|v|var|col|column|feature|unnamed:)[ _.]?#")


@dataclass(frozen=True)
class Block:
    names: tuple[str, ...]
    noun: str  # what its columns are, in the plural


def find_blocks(
    summaries: Mapping[str, Summary],
    natures: Mapping[str, Nature],
    orders: Mapping[str, tuple[str, ...]],
) -> list[Block]:
    """In file order. No column is in two blocks."""
    blocks: list[Block] = []

    def free(*also: Nature) -> list[Summary]:
        taken = {name for block in blocks for name in block.names}
        wanted = (Nature.MEASURE, Nature.FEW_VALUES, Nature.NEARLY_CONSTANT, *also)
        return [s for name, s in summaries.items() if natures[name] in wanted and name not in taken]

    def rating_scale(column: Summary) -> Hashable:
        if column.whole and column.distinct > 2 and column.ascending[0] >= -5:
            return next((top for top in (5, 7, 10) if column.ascending[-1] <= top), None)
        return orders.get(column.name)

    blocks += _series([column for column in free() if column.kind == "number"])
    blocks += _counts([column for column in free(Nature.CATEGORY) if column.kind == "number"])
    for scale, run in groupby(free(Nature.ORDERED), rating_scale):
        if len(names := tuple(column.name for column in run)) >= 5 and scale:
            blocks.append(Block(names, "ratings"))
    place = {name: at for at, name in enumerate(summaries)}
    return sorted(blocks, key=lambda block: place[block.names[0]])


def _series(columns: Sequence[Summary]) -> Iterator[Block]:
    """Names that differ only in a number, month or weekday, over values of like size."""
    patterns = defaultdict(list)
    for column in columns:
        patterns[_STEP.sub("#", column.name.casefold())].append(column)
    for pattern, members in patterns.items():
        if len(members) < 4 or all(column.distinct <= 2 for column in members):
            continue
        if _PLACEHOLDER.fullmatch(pattern) and len(members) < 20:
            continue
        sizes = np.array([max(map(abs, scaling.bulk(column.ascending))) for column in members])
        usual = np.median(sizes)
        if np.mean((sizes / 10 <= usual) & (usual / 10 <= sizes)) >= 0.8:
            yield Block(tuple(column.name for column in members), SERIES)


def _counts(columns: Sequence[Summary]) -> Iterator[Block]:
    """A long run of counts that are mostly small: species by site, or products by basket."""
    for counting, members in groupby(columns, lambda c: c.whole and c.ascending[0] >= 0):
        run = list(members)
        if counting and len(run) >= 30:
            sparse = np.mean([column.ascending[column.filled // 2] <= 1 for column in run])
            if sparse >= 0.5 and np.mean([column.distinct > 2 for column in run]) > 2 / 3:
                yield Block(tuple(column.name for column in run), "counts")
