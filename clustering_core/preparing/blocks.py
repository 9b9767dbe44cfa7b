"""Blocks of like columns (52 weeks, 30 ratings, 200 counts), and what stands beside them."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from clustering_core.preparing import scaling
from clustering_core.preparing import vocabulary as hints
from clustering_core.preparing.column_types import (
    COARSE,
    GRADED,
    ColumnStats,
    ColumnType,
    closest_ties,
    rank_scores,
)

SERIES = "similar columns"
RELATED = "related columns"
FEWEST_QUESTIONS = 5

# With the ending of an ordinal: 1st, 2ème, 3ª.
_STEP = re.compile(
    r"\d+(ste?|nde?|rd|th|ere?|re|eme|[dt]e|[rdtmvn][oa]|[eoa](?=[ _]))(?![a-z])|\d+|"
    + hints.DATE_WORD.pattern
)
# Such names say nothing about likeness, short of a great many.
_PLACEHOLDER = re.compile(r"(x|v|var|col|column|feature|unnamed:)[ _.]?#")
_IDENTIFIER = re.compile(r"(\d{3,})(?:_[a-z]{1,2})+")

Orders = Mapping[str, tuple[str, ...]]


@dataclass(frozen=True)
class Block:
    names: tuple[str, ...]
    noun: str  # what its columns are, in the plural; `SERIES` if they follow each other


def find_blocks(
    stats: Mapping[str, ColumnStats], types: Mapping[str, ColumnType], orders: Orders
) -> list[Block]:
    """In file order. No column is in two blocks."""
    blocks: list[Block] = []

    def free(*also: ColumnType) -> list[ColumnStats]:
        taken = {name for block in blocks for name in block.names}
        wanted = (ColumnType.MEASURE, ColumnType.FEW_VALUES, ColumnType.NEARLY_CONSTANT, *also)
        return [s for name, s in stats.items() if types[name] in wanted and name not in taken]

    blocks += _numbered([column for column in free() if column.kind == "number"])
    blocks += _counts([column for column in free(ColumnType.CATEGORY) if column.kind == "number"])
    for scale, run in groupby(free(ColumnType.ORDERED), lambda c: rating_scale(c, orders)):
        if len(names := tuple(column.name for column in run)) >= FEWEST_QUESTIONS and scale:
            blocks.append(Block(names, "ratings"))
    place = {name: at for at, name in enumerate(stats)}
    return sorted(blocks, key=lambda block: place[block.names[0]])


def rating_scale(column: ColumnStats, orders: Orders) -> Hashable:
    """The same for columns that were answered on one scale, and None for other columns."""
    order = orders.get(column.name, ())
    if _is_personal(column):
        return None
    if points := [int(answer) for answer in order if answer.isdecimal()]:  # its ends are worded
        highest = float(max(points) + (not order[-1].isdecimal()))
    elif column.whole and column.distinct > 2 and column.low >= -5:
        highest = column.ascending[-1 - column.filled // 300]  # but for a slip or two
    else:
        return order or None
    return next((top for top in (5, 7, 10) if highest <= top), None)


def _numbered(columns: Sequence[ColumnStats]) -> Iterator[Block]:
    """Names that differ only in a number, month or weekday, over values of like size."""
    patterns, probes = defaultdict(list), _identified([column.name for column in columns])
    for column in columns:
        pattern = "" if column.name in probes else _STEP.sub("#", hints.folded(column.name))
        patterns[pattern].append(column)
    for pattern, members in patterns.items():
        if len(members) < 4 or all(column.distinct <= 2 for column in members):
            continue
        if _PLACEHOLDER.fullmatch(pattern) and len(members) < 20:
            continue
        sizes = np.array([max(map(abs, scaling.bulk(column.ascending))) for column in members])
        usual = np.median(sizes)
        if np.mean((sizes / 10 <= usual) & (usual / 10 <= sizes)) >= 0.8:
            noun = "measurements" if members[0].name in probes else _noun(members)
            yield Block(tuple(column.name for column in members), noun)


def _identified(names: Sequence[str]) -> set[str]:
    """Many names that are a number of their own and a few letters, as 1005_at and 1039_s_at are.

    The letters don't divide them. In 2019_q1, 2019_q2 and so on, the numbers repeat.
    """
    numbers = {name: found[1] for name in names if (found := _IDENTIFIER.fullmatch(name))}
    return set(numbers) if len(set(numbers.values())) >= max(20, 0.8 * len(numbers)) else set()


def _noun(members: Sequence[ColumnStats]) -> str:
    """A series is named for times or an amount, or its neighbours are the most alike."""
    names = [hints.folded(column.name) for column in members]
    steps = [[int(digits) for digits in re.findall(r"\d{1,9}", name)] for name in names]
    in_turn = names != sorted(names) or steps == sorted(steps)  # and not 1, 10, 11, 2
    words = set(members[0].words) - {"st"}
    years = all(any(1900 <= step <= 2100 for step in numbers) for numbers in steps)
    if in_turn and (not words or words & hints.PERIOD or years or hints.DATE_WORD.search(names[0])):
        return SERIES
    if np.mean([bool(rating_scale(column, {})) for column in members]) >= 0.8:
        return "ratings"
    quarters = "q" in words and len(members) == 4
    if in_turn and (quarters or members[0].is_amount or steps[0] == [0] or len(steps) in (52, 53)):
        return SERIES
    rows = slice(None, None, members[0].rows // 200 + 1)
    spaced = members[:: len(members) // 50 + 1]
    ranks = rank_scores(np.array([column.numbers[rows] for column in spaced]))
    near, far = (np.abs(ranks[lag:] - ranks[:-lag]).mean() for lag in (1, len(ranks) // 2))
    return SERIES if in_turn and near < 0.8 * far else RELATED


def _counts(columns: Sequence[ColumnStats]) -> Iterator[Block]:
    """A long run of counts that are mostly small: species by site, or products by basket."""
    for counting, members in groupby(columns, lambda c: c.whole and c.low >= 0):
        run = list(members)
        if counting and len(run) >= 30:
            sparse = np.mean([column.ascending[column.filled // 2] <= 1 for column in run])
            if sparse >= 0.5 and np.mean([column.distinct > 2 for column in run]) > 2 / 3:
                yield Block(tuple(column.name for column in run), "counts")


def background(
    stats: Mapping[str, ColumnStats],
    types: Mapping[str, ColumnType],
    orders: Orders,
    blocks: Sequence[Block],
) -> list[str]:
    """The columns that say who answered, where the table is mostly a battery of questions."""
    usable = [column for name, column in stats.items() if types.get(name) in GRADED + COARSE]
    battery = _battery(usable, types, orders, blocks)
    questions = [column for column in usable if column.name in battery]
    rest = [column for column in usable if column.name not in battery]
    named = [c for c in rest if not hints.DEMOGRAPHIC.isdisjoint(c.words)]
    measures = [c for c in rest if types[c.name] in GRADED and c not in named]
    if len(questions) < max(len(measures), 1):
        return []
    found = [column for column in rest if column not in measures]
    # Readings of several gauges can all be small numbers, but don't share their ends as ratings do.
    ends = Counter((c.low, c.high) if c.kind == "number" else () for c in questions)
    if len(questions) >= 2 * len(measures) and max(ends.values()) >= 0.75 * len(questions):
        in_blocks = {name for block in blocks for name in block.names}
        whole = [c for c in measures if c.whole and not c.is_amount and c.name not in in_blocks]
        for column, tie in zip(whole, closest_ties(whole, questions), strict=True):
            ages = 12 <= column.low <= 30 and 50 <= column.high < 100
            born = column.low >= 1900 and column.high <= 2030
            classes = column.low in (0, 1) and column.high <= 12
            incomes = column.high > 10_000 and not (column.different % 100).any()
            # A number that goes with the answers measures what they do.
            if ages or born or ((classes or incomes) and tie < 0.5):
                found.append(column)
    return [column.name for column in found]


def _battery(
    columns: Sequence[ColumnStats],
    types: Mapping[str, ColumnType],
    orders: Orders,
    blocks: Sequence[Block],
) -> set[str]:
    """Ratings and others on their scale, and five or more columns with the same few answers."""
    rated = {name for block in blocks if block.noun == "ratings" for name in block.names}
    scales = {rating_scale(column, orders) for column in columns if column.name in rated} - {None}
    others = [c for c in columns if c.name not in rated and not _is_personal(c)]
    rated |= {
        column.name
        for column in others
        if rating_scale(column, orders) in scales and hints.DEMOGRAPHIC.isdisjoint(column.words)
    }
    answers = {
        column: frozenset(column.different if len(column.numbers) else column.levels)
        for column in others
        if types[column.name] in COARSE
    }
    for shared, times in Counter(answers.values()).items():
        if times >= FEWEST_QUESTIONS:
            alike = [c for c, own in answers.items() if len(own ^ shared) <= 1 < len(own & shared)]
            # One 1 in each row is a single category, spread over columns.
            ticks = sum(int(column.counts[-1]) for column in alike)
            if shared != {0, 1} or ticks > alike[0].rows:
                rated.update(column.name for column in alike)
    return rated


def _is_personal(column: ColumnStats) -> bool:
    return len(column.words) <= 2 and not hints.PERSONAL.isdisjoint(column.words)
