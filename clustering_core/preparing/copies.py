"""Columns that only repeat another: the same amounts in other units, a rank, a total, a code."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, compress

import numpy as np
import pandas as pd

from clustering_core import numerics
from clustering_core.arrays import Floats, Ints
from clustering_core.preparing import scaling
from clustering_core.preparing.blocks import Block
from clustering_core.preparing.column_types import ColumnStats, ColumnType, rank_scores
from clustering_core.preparing.values import sample_rows
from clustering_core.preparing.vocabulary import RANK
from clustering_core.wording import quote

_COPY = 0.999  # a correlation that leaves room for rounding and little else
_SAMPLE = 1000
_FEWEST_ROWS = 10  # fewer can line up by chance

# For each block, the sampled values: (columns, rows).
Stacks = Mapping[tuple[str, ...], Floats]


def copied_measures(
    columns: Mapping[str, Floats],
    stats: Mapping[str, ColumnStats],
    blocks: Sequence[Block],
    groupings: Sequence[Ints],
) -> dict[str, str]:
    """Each copy's name, with what it repeats. A rank may start again in each of some groups."""
    if len(columns) < 2:
        return {}
    names = list(columns)
    rows = sample_rows(list(columns.values()), _SAMPLE)
    sample = {name: numbers[rows] for name, numbers in columns.items()}
    # Ranks first, as one far-off row makes any two columns look correlated.
    scores = rank_scores(np.array(list(sample.values())))
    block_of = {name: block for block in blocks for name in block.names}
    stacks = {
        block.names: np.array([sample[name] for name in block.names])
        for block in blocks
        if all(name in sample for name in block.names)
    }
    copies = dict(_rescaled_blocks(stacks))
    ranks: dict[str, str] = {}
    enough = names if len(rows) >= _FEWEST_ROWS else ()
    free = ((at, name) for at, name in enumerate(enough) if name not in block_of)
    ranklike = [at for at, name in free if any(_like_a_rank(stats[name]))]
    dropped: list[int] = []
    for at, alike in _likeness(scores, ranklike):
        alike[at] = alike[dropped] = 0
        name, closest, tie = names[at], names[int(alike.argmax())], alike.max()
        named = not RANK.isdisjoint(stats[name].words)
        if tie < (0.5 if named else 0.9):
            continue
        if _like_a_rank(stats[name]) > _like_a_rank(stats[closest]):
            within = [np.zeros(len(rows), np.intp), *(each[rows] for each in groupings if named)]
            in_step = (_in_step(sample[name], sample[closest], groups) for groups in within)
            if tie >= (0.95 if named else _COPY) or any(in_step):
                ranks[name] = f"Ranks the rows by {quote(closest)}"
                dropped.append(at)
    scores[dropped] = 0
    for at, alike in _likeness(scores, range(1, len(names)), to_earlier=True):
        earlier = int(np.argmax(alike[:at] >= _COPY))
        name, original = names[at], names[earlier]
        if alike[earlier] < _COPY:
            continue
        # One year's figures can be very close to the last year's without being a copy.
        strict = len(rows) < _FEWEST_ROWS or block_of.get(name, 0) is block_of.get(original)
        ours, theirs = columns[name], columns[original]
        if np.array_equal(ours, theirs, equal_nan=True) or (not strict and _in_line(ours, theirs)):
            copies[name] = copies.get(original, original)
    loose = {name: sample[name] for name in names if name not in block_of}
    totals = dict(_block_totals(stacks, loose))
    # A pivot table's "Grand Total" sums up all the other measures, alike or not.
    for name in [name for name in loose if "total" in name.casefold()][-1:]:
        others = tuple(other for other in names if other != name)
        if len(others) > 1 and len(rows) >= _FEWEST_ROWS:
            stack = np.array([sample[other] for other in others])
            totals = dict(_block_totals({others: stack}, {name: loose[name]})) | totals
    return _repeats(copies) | totals | ranks


def _likeness(
    scores: Floats, chosen: Sequence[int], to_earlier: bool = False
) -> Iterator[tuple[int, Floats]]:
    """Each chosen column's unsigned correlations. All pairs at once can take gigabytes."""
    for part in numerics.blocks(len(chosen), len(scores), least=128):
        own = list(chosen[part])
        alike = scores[own] @ scores[: own[-1] if to_earlier else None].T
        yield from zip(own, np.abs(alike, out=alike), strict=True)


def _like_a_rank(column: ColumnStats) -> tuple[bool, bool]:
    return not RANK.isdisjoint(column.words), _counts_up(column)


def _counts_up(column: ColumnStats) -> bool:
    """Whether each value is its own place in the order, as a rank, percentile or decile is."""
    if column.kind != "number" or column.low < 0:
        return False
    if column.whole and column.low == 1 and column.high == column.distinct > column.filled / 2:
        return True
    upto = np.cumsum(column.counts) / column.filled
    from_middle = np.abs(column.different / column.high - upto + column.counts / column.filled / 2)
    return bool((from_middle <= (column.counts / 2 + 2) / column.filled + 0.01).all())


def _in_step(ours: Floats, theirs: Floats, groups: Ints) -> bool:
    """Whether, within each group, one column only rises or only falls as the other rises."""
    both = ~np.isnan(ours + theirs)
    ours, theirs, groups = ours[both], theirs[both], groups[both]
    for signed in (ours, -ours):
        order = np.lexsort((signed, theirs, groups))
        steps = np.diff(signed[order])[np.diff(groups[order]) == 0]
        if len(steps) >= _FEWEST_ROWS and (steps >= 0).all():
            return True
    return False


def _repeats(originals: Mapping[str, str]) -> dict[str, str]:
    return {name: f"Repeats {quote(original)}" for name, original in originals.items()}


def _in_line(ours: Floats, theirs: Floats) -> bool:
    both = ~np.isnan(ours + theirs)
    if np.count_nonzero(both) < _FEWEST_ROWS:
        return False
    scores = []
    for numbers in (ours[both], theirs[both]):
        mean, deviation = scaling.mean_and_deviation(numbers)
        scores.append((numbers - mean) / (deviation or 1.0))
    return bool(abs((scores[0] * scores[1]).mean()) >= _COPY)


def _block_totals(stacks: Stacks, loose: Mapping[str, Floats]) -> Iterator[tuple[str, str]]:
    """Columns that hold each row's total, mean, lowest or highest value over a block."""
    if not loose:
        return
    columns = np.array(list(loose.values()))
    for names, stack in stacks.items():
        total, lowest, highest = np.nansum(stack, 0), np.fmin.reduce(stack), np.fmax.reduce(stack)
        for summary in (total, total / len(stack), lowest, highest):
            agree = np.isclose(columns, summary, rtol=0.005, atol=0).mean(axis=1) >= 0.98
            for name in compress(loose, agree):
                yield name, f"Sums up {quote(names[0])} to {quote(names[-1])}"


def _rescaled_blocks(stacks: Stacks) -> Iterator[tuple[str, str]]:
    """A block in which every row is another block's row rescaled, such as shares of its total."""
    shapes = {names: scaling.shapes(stack, "standard") for names, stack in stacks.items()}
    for first, second in combinations(shapes, 2):
        if len(first) == len(second) and np.abs(shapes[first] - shapes[second]).mean() < 0.02:
            yield from zip(second, first, strict=True)


def copied_categories(groupings: Mapping[str, Ints]) -> dict[str, str]:
    """Columns that divide the rows exactly as an earlier one does."""
    first: dict[int, str] = {}
    originals = {
        name: first.setdefault(hash(groups.tobytes()), name)
        for name, groups in groupings.items()
        if len(groups) >= _FEWEST_ROWS
    }
    return _repeats({name: same for name, same in originals.items() if name != same})


def numbered_categories(
    frame: pd.DataFrame, stats: Mapping[str, ColumnStats], types: Mapping[str, ColumnType]
) -> dict[str, str]:
    """Numbers that stand one to one for a column's texts, and lie too close for a measure."""
    texts = {column.distinct: name for name, column in stats.items() if column.kind == "text"}
    originals = {}
    for name, column in stats.items():
        if types[name] is not ColumnType.MEASURE or column.distinct not in texts:
            continue
        close = column.high - column.low < 2 * column.distinct
        if close and 10 <= column.distinct < column.filled / 2 and column.whole:
            pairs = frame[[name, texts[column.distinct]]].dropna().drop_duplicates()
            if len(pairs) == column.distinct and not column.is_amount:
                originals[name] = texts[column.distinct]
    return _repeats(originals)
