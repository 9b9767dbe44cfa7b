"""Refining a run by hand. Each function gives a new run, whose analysis records the edit."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from clustering_core.arrays import Ints
from clustering_core.edits import Edit, Merge, Move, Split, with_edit
from clustering_core.problems import Problem
from clustering_core.run import LEFT_OUT, Run, as_run
from clustering_core.wording import count, listing, quote


def merge(run: Run, clusters: Iterable[int]) -> Run:
    """Make these clusters one."""
    different = list(dict.fromkeys(_listed(clusters)))
    if len(different) < 2:
        raise Problem("bad_setting", "Give two or more different clusters to merge.")
    return _edited(as_run(run), Merge.of(clusters=different))


def split(run: Run, cluster: int, k: int = 2) -> Run:
    """Cut one cluster into `k`, by k-means on its own rows."""
    return _edited(as_run(run), Split.of(cluster=cluster, k=k))


def move(run: Run, rows: Any, to: int) -> Run:
    """Put rows in the cluster `to`. They are labels of `run.labels.index`, or a mask over it."""
    index, given = as_run(run).labels.index, _listed(rows)
    if given and all(isinstance(row, bool | np.bool_) for row in given):
        if len(given) != len(index) or not getattr(rows, "axes", [index])[0].equals(index):
            message = f"A mask needs a value for each of the {count(len(index), 'row')}, in order."
            raise Problem("no_row", message)
        return move_places(run, np.flatnonzero(given), to)
    if unknown := [row for row in given if not pd.api.types.is_hashable(row) or row not in index]:
        raise Problem("no_row", f"There is no row {listing(map(quote, unknown))} in the index.")
    return move_places(run, np.flatnonzero(index.isin(given)), to)


def move_places(run: Run, places: Ints, to: int) -> Run:
    """The same, by position in the table. Rows that are in that cluster already are no edit."""
    if not len(places):
        raise Problem("no_row", "Give at least one row to move.")
    if left_out := np.count_nonzero(run.row_labels()[places] == LEFT_OUT):
        message = f"Rows that were left out can't be moved, and these include {left_out:,}."
        raise Problem("row_left_out", f"{message} Bring them back first, or choose others.")
    chosen = np.isin(run.features.rows, places)
    to = Move.of_rows(chosen, to).to  # now certainly a number
    moved = chosen & (run.clustering.labels != to)
    return _edited(run, Move.of_rows(moved, to)) if moved.any() or not to else run


def _edited(run: Run, step: Edit) -> Run:
    edits, clustering = with_edit(run.features, run.clustering, run.analysis.edits, step)
    return replace(run, analysis=run.analysis.with_step(edits), clustering=clustering)


def _listed(given: Any) -> list[Any]:
    return list(given) if pd.api.types.is_list_like(given) else [given]
