"""Finding the rows that are worked out from other rows: totals, averages and other statistics."""

import math
from collections.abc import Mapping, Sequence
from itertools import compress, takewhile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from clustering_core.arrays import Flags, Floats, Ints
from clustering_core.reading.cells import NO_CELLS, TypedColumn, anywhere, mask, matches
from clustering_core.reading.vocabulary import NAMED_AVERAGE, STATISTICS, TOTAL_WORDS, TOTALS

MOST_COLUMNS = 30
MOST_UNLABELLED = 2_000
EDGE = 12  # rows at either end that may be statistics

# How far from the statistic its row may lie: in standard deviations, and in the share of the rows
# between the two, which tells more where a few large values widen the deviation.
_SLACK = {
    "mean": (0.6, 0.35),  # it may be weighted
    "median": (0.25, 0.1),
    "min": (0.15, 0.02),
    "max": (0.15, 0.02),
    "std": (0.15, 1),
    "ptp": (0.3, 1),
}


def total_rows(columns: Sequence[TypedColumn]) -> Ints:
    """Positions of totals, subtotals and statistics. A label alone never makes a row one."""
    numbers = [column.values for column in columns if column.kind == "number"][:MOST_COLUMNS]
    if not numbers or (rows := len(numbers[0])) < 3:
        return np.empty(0, np.int64)
    labels, unnamed = _labels(columns), _unnamed(columns, rows)
    found = _adding_up(numbers, labels.index, unnamed)
    # Where most rows that say "Average" are none, it is a category, and the rest fit by chance.
    shares = pd.Series(labels.index.isin(found)).groupby(labels.to_numpy()).transform("mean")
    doubted = ((shares > 0) & (shares < 0.5)).to_numpy()
    if doubted.any():
        found = _adding_up(numbers, labels.index[(shares >= 0.5).to_numpy()], unnamed)
    return np.union1d(found, _roughly(numbers, _claims(columns, labels, unnamed, found), found))


def _claims(
    columns: Sequence[TypedColumn], labels: "pd.Series[str]", unnamed: Flags, found: Ints
) -> dict[int, set[str]]:
    """By position, the statistics that a row's own name says it holds."""
    rows = len(unnamed)
    edges = np.unique(np.r_[:EDGE, rows - EDGE : rows].clip(0, rows - 1))
    claims: dict[int, set[str]] = {}
    averages = labels[matches(pa.array(labels), NAMED_AVERAGE)].index.to_numpy()[:EDGE]
    looked_at = np.union1d(edges, averages)
    names: list[tuple[int, str, TypedColumn]] = []
    for place, column in enumerate(columns[:MOST_COLUMNS]):
        if column.kind in ("text", "code"):
            cells = pd.Series(column.values[looked_at], looked_at).dropna()
        else:
            cells = column.unreadable[column.unreadable.index.isin(looked_at)]
        if not len(cells):
            continue
        # Among categories, "Average" is a rating, unless its row has no name.
        names_rows = place == 0 or column.kind != "text" or cells.nunique() > len(cells) * 0.8
        for position, cell in zip(cells.index.tolist(), cells.tolist(), strict=True):
            if len(cell) < 60 and (names_rows or unnamed[position]):
                names.append((position, cell, column))
    # All columns at once, as Arrow compiles a pattern anew for each call.
    text = pa.array([cell for _, cell, _ in names], pa.string())
    for statistic, pattern in STATISTICS.items() if names else ():
        for position, cell, column in compress(names, matches(text, pattern)):
            if column.kind not in ("text", "code") or (column.values == cell).sum() == 1:
                claims.setdefault(position, set()).add(statistic)
    # Only a run of such rows that reaches an end of the table counts.
    known = {*claims, *found.tolist()}
    at_ends = {
        position
        for end in (range(rows), reversed(range(rows)))
        for position in takewhile(known.__contains__, end)
    }
    return {at: said for at, said in claims.items() if at in at_ends or at in averages}


def _roughly(numbers: Sequence[Floats], claims: Mapping[int, set[str]], found: Ints) -> Ints:
    """The rows whose numbers are near what their names claim: they may be stale, or weighted."""
    positions = np.setdiff1d(np.array(list(claims), np.int64), found)
    if not len(positions):
        return positions
    agreeing, telling = np.zeros((2, len(positions)))
    for column in numbers:
        data = np.delete(column, np.union1d(positions, found)).astype(np.float64)
        if len(data := data[~np.isnan(data)]) < 3 or data.min() == data.max():
            continue
        for place, position in enumerate(positions):
            if not np.isnan(value := float(column[position])):
                said = claims[position]
                # A total row averages its rates, and an average row may add up its counts.
                either = said | {"sum", "mean"} if said & {"sum", "mean"} else said
                with np.errstate(over="ignore", invalid="ignore"):
                    near = {statistic for statistic in either if _is_near(statistic, value, data)}
                # On its own, a Max who tops the list is a person, unless he ties in everything.
                if len(positions) + len(found) == 1 and value not in (data.min(), data.max()):
                    near -= {"min", "max"}
                agreeing[place] += 1 if near & said else 0.7 if near else 0
                telling[place] += 1
    return positions[(agreeing >= telling * 0.72) & (telling > 0)]


def _is_near(statistic: str, value: float, data: Floats) -> bool:
    if statistic == "sum":
        # In a short table, the largest firm may be as large as all the others.
        slack = 0.15 if len(data) < 20 else 0.5
        total, largest = float(data.sum()), float(np.abs(data).max())
        return abs(value - total) <= abs(total) * slack and abs(value) > largest
    if statistic == "quartile":
        return bool((np.abs(np.quantile(data, [0.25, 0.75]) - value) <= 0.1 * data.std()).any())
    if statistic in ("count", "var"):
        return math.isclose(value, len(data) if statistic == "count" else data.var(), rel_tol=0.15)
    low, high = sorted((value, float(getattr(np, statistic)(data))))
    deviations, share = _SLACK[statistic]
    between = np.mean((data > low) & (data < high))
    return bool(len(data) >= 5 and high - low <= deviations * data.std() and between <= share)


def _adding_up(numbers: Sequence[Floats], with_label: "pd.Index[int]", unnamed: Flags) -> Ints:
    labelled = np.zeros(len(unnamed), bool)
    labelled[with_label] = True
    suspects = labelled | (unnamed if unnamed.sum() <= MOST_UNLABELLED else False)
    suspects[[0, -1]] = True
    positions = np.flatnonzero(suspects)
    values = np.column_stack([column[positions] for column in numbers]).astype(np.float64)
    # Sum and count of each stretch, from one suspect up to the next.
    with np.errstate(over="ignore", invalid="ignore"):
        stretches = np.stack([_stretches(column, positions) for column in numbers], axis=-1)
        own = np.stack([np.nan_to_num(values), ~np.isnan(values)], axis=1)
        found: list[int] = []
        everything, section = np.zeros((2, 2, len(numbers)))
        for place, position in enumerate(positions):
            spans = [everything, section]
            if position == 0:
                spans = [stretches.sum(axis=0) - own[0]]
            sure = labelled[position]
            hinted = unnamed[position]
            if any(_adds_up(values[place], span, sure, hinted, bool(found)) for span in spans):
                found.append(int(position))
                section = stretches[place] - own[place]
                everything = everything + section
            else:
                section, everything = section + stretches[place], everything + stretches[place]
    return np.array(found, np.int64)


def _stretches(column: Floats, positions: Ints) -> Floats:
    sums = np.add.reduceat(column, positions, dtype=np.float64)
    counts = np.diff(positions, append=len(column))
    if np.isnan(sums).any():
        present = ~np.isnan(column)
        sums = np.add.reduceat(np.where(present, column, 0), positions)
        counts = np.add.reduceat(present, positions, dtype=np.int64)
    return np.column_stack([sums, counts])


def _adds_up(row: Floats, span: Floats, labelled: bool, unnamed: bool, follows: bool) -> bool:
    sums, counts = span
    telling = ~np.isnan(row) & (row != 0)
    if not telling.any() or counts.max() < (1 if labelled and follows else 2 if labelled else 3):
        return False
    whole = row == np.trunc(row)
    # Published totals are of figures that were rounded afterwards.
    slack = np.abs(row) * (1e-3 if labelled else np.where(whole, 1e-9, 1e-5))
    summed = telling & (np.abs(row - sums) <= slack)
    averaged = telling & (np.abs(row - sums / np.maximum(counts, 1)) <= np.abs(row) * 5e-3)
    if labelled:
        # Other cells of a total row may be ratios, or weighted averages.
        by_sum = summed.sum() >= 1 and (summed | averaged).sum() >= telling.sum() / 3
        # A subtotal may be out of date.
        stale = (np.abs(row - sums) <= np.abs(row) * 0.15)[telling]
        by_sum |= stale.all() and counts.max() * len(stale) >= 8 and counts.max() >= 3
        varied = averaged & ~whole
        return bool(by_sum or (varied.any() and averaged.sum() >= telling.sum() * 0.75))
    # With no label, the sums must have too many digits to agree by chance.
    digits = np.log10(1 + np.abs(row[summed]) * np.where(whole[summed], 1, 10)).sum()
    if unnamed:
        return bool((summed | averaged).sum() >= telling.sum() / 2 and digits >= 3)
    return bool(summed.sum() >= telling.sum() * 0.6 and digits >= 5)


def _labels(columns: Sequence[TypedColumn]) -> "pd.Series[str]":
    """The cells that say "Total" or the like, by position."""
    labels = [NO_CELLS]
    for column in columns[:MOST_COLUMNS]:
        if column.kind in ("text", "code"):
            text = pa.array(column.values)
            words = text if column.categories is None else column.categories
            if anywhere(words, TOTAL_WORDS):
                said = words.filter(
                    matches(words, TOTALS) & mask(pc.less(pc.binary_length(words), 60))
                )
                positions = np.flatnonzero(mask(pc.is_in(text, pc.unique(said).cast(text.type))))
                labels.append(pd.Series(column.values[positions], positions))
        elif len(lost := column.unreadable):
            labels.append(lost[matches(pa.array(lost), TOTALS)])
    return pd.concat(labels)


def _unnamed(columns: Sequence[TypedColumn], rows: int) -> Flags:
    """Rows that lack a name or a code which nearly all others have."""
    unnamed = np.zeros(rows, bool)
    for place, column in enumerate(columns):
        if column.kind != "number" or place == 0:
            empty = pd.isna(column.values)
            if np.count_nonzero(empty) <= max(rows * 0.25, 1):
                unnamed |= empty
    return unnamed
