"""How far two results of one file agree, and which rows moved."""

from dataclasses import dataclass

import numpy as np

from clustering_core.arrays import Ints
from clustering_core.cache import cached
from clustering_core.numerics import adjusted_rand, counterparts
from clustering_core.problems import Problem
from clustering_core.reading import Table
from clustering_core.run import LEFT_OUT, Run
from clustering_core.wording import count

READINGS = (
    (0.9, "They are nearly the same"),
    (0.65, "They mostly agree"),
    (0.25, "They agree in part"),
    (-1.0, "They have little in common"),
)


@dataclass(frozen=True, eq=False)
class Agreement:
    """Labels and positions are of the first result's table."""

    before: Ints
    after: Ints
    moved: Ints  # rows in both that are not in their cluster's counterpart
    shared: int  # rows in both
    in_one_only: int
    adjusted_rand: float

    @property
    def sentence(self) -> str:
        if not len(self.moved):
            words = f"They group all {count(self.shared, 'row')} in the same way."
        else:
            reading = next(words for least, words in READINGS if self.adjusted_rand >= least)
            words = (
                f"{reading}: {len(self.moved):,} of {count(self.shared, 'row')} moved. Adjusted "
                f"Rand index {self.adjusted_rand:z.2f}, where 1 is identical and 0 is chance."
            )
        if self.in_one_only:
            words += f" Not counted: {count(self.in_one_only, 'row')} that only one of them uses."
        return words


@cached
def agreement(first: Run, second: Run) -> Agreement:
    """Noise counts as one more group."""
    before, after = labels_on(first.table, first), labels_on(first.table, second)
    both = np.flatnonzero((before != LEFT_OUT) & (after != LEFT_OUT))
    if not len(both):
        raise Problem("no_shared_rows", "These two results share no rows. Choose another pair.")
    old, new = before[both], after[both]
    return Agreement(
        before,
        after,
        moved=both[counterparts(old, new)[old] != new],
        shared=len(both),
        in_one_only=len(first.features.rows) + len(second.features.rows) - 2 * len(both),
        adjusted_rand=adjusted_rand(old, new),
    )


def labels_on(table: Table, run: Run) -> Ints:
    """The run's label for each row of `table`, which may be its file read in another way."""
    labels = run.row_labels()
    if run.table.key == table.key:
        return labels
    found = np.full(len(table.frame), LEFT_OUT, np.int32)
    if run.table.in_effect.sheet == table.in_effect.sheet:
        _, here, there = np.intersect1d(
            _row_numbers(table), _row_numbers(run.table), assume_unique=True, return_indices=True
        )
        found[here] = labels[there]
    return found


def _row_numbers(table: Table) -> Ints:
    return np.arange(len(table.frame)) if table.row_numbers is None else table.row_numbers
