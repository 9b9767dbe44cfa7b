"""Giving new rows their clusters. Nothing is learnt from them, so each row stands alone."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd

from clustering_core.arrays import Flags, Floats, Ints
from clustering_core.assigning.conforming import conformed
from clustering_core.assigning.describing import approximation
from clustering_core.assigning.locating import locate
from clustering_core.assigning.model import Model
from clustering_core.assigning.settling import retyped, settled
from clustering_core.cache import cached, digest, keeping
from clustering_core.explaining import NOISE
from clustering_core.preparing import MOST_CELLS, spelled
from clustering_core.problems import Notice, Problem
from clustering_core.reading import Reading, Source, Table, from_frame, read
from clustering_core.run import LEFT_OUT, nullable
from clustering_core.wording import count, listing, quote

FAR = "Far from every cluster"
TOO_LARGE = "A value is too large to measure"
LARGEST = 1e101


@dataclass(frozen=True, eq=False, repr=False)
class Assignment:
    """The arrays have one value for each row of the table."""

    key: str
    model: Model
    table: Table  # as the new file has it
    columns: Table  # the clustered ones, in the model's terms
    labels: Ints  # 1 to k, 0 for noise, or LEFT_OUT
    gaps: Floats  # to the cluster, in the rule's terms
    far: Flags
    unseen: Mapping[str, Flags]  # by column, for those with a category never seen
    left_out: "pd.Series[str]"  # the reasons, by position

    @cached_property
    def any_unseen(self) -> Flags:
        return np.asarray(np.any([np.zeros(len(self.labels), bool), *self.unseen.values()], axis=0))

    @cached_property
    def frame(self) -> pd.DataFrame:
        """What `cc.assign` returns, with the table's index."""
        names = pd.array([None, NOISE, *self.model.names], dtype="str")
        columns = {
            "cluster": nullable(self.labels),
            "cluster_name": names.take(self.labels - LEFT_OUT),
            "far": self.far,
            "unseen_category": self.any_unseen,
            "left_out": self.labels == LEFT_OUT,
            "reason": self._reasons(),
        }
        return pd.DataFrame(columns, index=self.table.frame.index, copy=False)

    @property
    def sentence(self) -> str:
        flagged = {
            "Noise": self.labels == 0,
            FAR: self.far,
            "With a category never seen": self.any_unseen,
            "Left out": self.labels == LEFT_OUT,
        }
        sheet = self.table.reading.sheet
        return (
            f"Placed {np.count_nonzero(self.labels > 0):,} of {count(len(self.labels), 'row')} "
            f"from {quote(self.table.name)}{f', sheet {quote(sheet)}' if sheet else ''}."
        ) + "".join(f" {words}: {rows.sum():,}." for words, rows in flagged.items() if rows.any())

    @property
    def notices(self) -> tuple[Notice, ...]:
        notices = (*self._about_cells(), *self.columns.notices, *approximation(self.model))
        return tuple(sorted(notices + self.table.notices, key=lambda n: n.level != "warning"))

    def _reasons(self) -> "pd.api.extensions.ExtensionArray":
        parts = [self.left_out, pd.Series(FAR, np.flatnonzero(self.far), dtype="str")]
        for name, flags in self.unseen.items():
            cells = self.columns.frame[name][flags]
            words = {c: f"{quote(spelled(c))} never seen in {quote(name)}" for c in cells.unique()}
            parts.append(cells.map(words).astype("str"))
        reasons = parts[0]
        for part in filter(len, parts[1:]):
            first, second = reasons.align(part)
            reasons = (first + "; " + second).fillna(first).fillna(second)
        places = np.full(len(self.labels), -1)
        places[reasons.index] = np.arange(len(reasons))
        return reasons.array.take(places, allow_fill=True)

    def _about_cells(self) -> Iterator[Notice]:
        frame, kept = self.columns.frame, self.labels != LEFT_OUT
        for name, flags in self.unseen.items():
            levels = listing(quote(spelled(level)) for level in frame[name][flags].unique()[:1000])
            yield Notice(
                "unseen_categories",
                f"{quote(name)} has categories that the original lacked, in "
                f"{count(int(flags.sum()), 'row')}: {levels}. Their other columns place them.",
                "warning",
            )
        empty = frame.isna()[kept].sum()
        if len(filled := empty[empty > 0]):
            yield Notice(
                "filled_cells",
                f"Filled {count(int(filled.sum()), 'empty cell')} with a stand-in value: "
                f"{listing(map(quote, filled.index))}.",
                "warning" if filled.max() > kept.sum() / 2 else "info",
            )


def assign(model: Model, rows: Source | Table, chosen: Reading | None = None) -> Assignment:
    """`chosen` overrides what is found out about a file."""
    chosen = chosen or Reading()
    with keeping():
        if isinstance(rows, Table):
            return _assigned(model, settled(model, rows, partial(retyped, rows), chosen))
        table = locate(rows, model.analysis, chosen)
        return _assigned(model, settled(model, table, partial(read, rows), chosen))


def assign_typed(model: Model, typed: Mapping[str, str]) -> Assignment:
    """One row, from the text typed for each of the model's columns."""
    cells = pd.DataFrame({name: [typed.get(name, "")] for name in model.columns}, dtype="category")
    table = from_frame(cells)  # as text, to be typed by the model
    # As if pasted from a spreadsheet, where 1.234 can be a thousand and more.
    return assign(model, replace(table, in_effect=table.in_effect.changed(separator="\t")))


def _assigned(model: Model, table: Table) -> Assignment:
    # A guess and the same choice made by hand share a table's key, but not its notices.
    return _placed(digest(model, table, table.reading, table.notices), model, table)


@cached
def _placed(key: str, model: Model, table: Table) -> Assignment:
    total, fitted = len(table.frame), model.fitted
    if total * max(len(fitted.sources), len(fitted.names)) > MOST_CELLS:
        message = f"{count(total, 'row')} of so many columns are too much for memory at once."
        raise Problem("too_big", f"{message} Split the file, and assign each part.")
    columns = conformed(model, table)
    with np.errstate(all="ignore"):  # rows that overflow are left out below
        replayed = fitted.replay(columns)
        matrix, rows, left_out = replayed.matrix, replayed.rows, replayed.left_out
        if not -LARGEST < matrix.min(initial=0) <= matrix.max(initial=0) < LARGEST:
            usable = (np.abs(matrix) < LARGEST).all(axis=1)
            left_out = pd.concat([left_out, pd.Series(TOO_LARGE, rows[~usable], dtype="str")])
            matrix, rows = matrix[usable], rows[usable]
        followed = model.rule.live.follow(matrix)
    labels, gaps, far = np.full(total, LEFT_OUT, np.int32), np.zeros(total), np.zeros(total, bool)
    labels[rows], gaps[rows] = followed.labels, followed.gaps
    limits = np.array([0, *(cluster.limit for cluster in model.clusters)])
    far[rows] = followed.gaps > limits[followed.closest]
    unseen = {name: _among(columns, name, levels) for name, levels in replayed.unseen.items()}
    return Assignment(key, model, table, columns, labels, gaps, far, unseen, left_out)


def _among(columns: Table, name: str, levels: tuple[str, ...]) -> Flags:
    codes, found = pd.factorize(columns.frame[name])
    strange = pd.Index(map(spelled, found.tolist())).isin(levels)
    return np.append(strange, False)[codes]
