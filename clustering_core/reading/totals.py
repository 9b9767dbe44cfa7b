"""Finding the rows that add up other rows."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from clustering_core.arrays import Floats, Ints
from clustering_core.reading.cells import NO_CELLS, Mask, TypedColumn, anywhere, mask, matches
from clustering_core.reading.vocabulary import TOTAL_WORDS, TOTALS

MOST_COLUMNS = 30
MOST_UNLABELLED = 2_000


def total_rows(columns: Sequence[TypedColumn]) -> Ints:
    """Positions of totals, subtotals and averages. A label alone never makes a row one."""
    numbers = [column.values for column in columns if column.kind == "number"][:MOST_COLUMNS]
    if not numbers or (rows := len(numbers[0])) < 3:
        return np.empty(0, np.int64)
    labels, unnamed = _labels(columns), _unnamed(columns, rows)
    found = _adding_up(numbers, labels.index, unnamed)
    # Where most rows that say "Average" are none, it is a category, and the rest fit by chance.
    shares = pd.Series(labels.index.isin(found)).groupby(labels.to_numpy()).transform("mean")
    doubted = ((shares > 0) & (shares < 0.5)).to_numpy()
    if doubted.any():
        return _adding_up(numbers, labels.index[(shares >= 0.5).to_numpy()], unnamed)
    return found


def _adding_up(numbers: Sequence[Floats], with_label: "pd.Index[int]", unnamed: Mask) -> Ints:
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


def _unnamed(columns: Sequence[TypedColumn], rows: int) -> Mask:
    """Rows that lack a name or a code which nearly all others have."""
    unnamed = np.zeros(rows, bool)
    for place, column in enumerate(columns):
        if column.kind != "number" or place == 0:
            empty = pd.isna(column.values)
            if np.count_nonzero(empty) <= max(rows * 0.25, 1):
                unnamed |= empty
    return unnamed
