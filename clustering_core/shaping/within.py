"""Keeping the rows of one cluster, so as to cluster within it."""

import hashlib
from collections.abc import Set
from typing import Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from clustering_core.arrays import Flags, Ints, by_blocks, packed, subset, unpacked
from clustering_core.numerics import group_means, nearest
from clustering_core.preparing import TREATMENTS_OF, Features, Fitted, require
from clustering_core.problems import Level, Names, Notice, Problem
from clustering_core.reading import Table
from clustering_core.shaping.step import Applied, Files, Step, with_rows
from clustering_core.wording import quote

RELIABLE = 0.9


class Within(Step):
    """A row is in the cluster if that centre is its nearest, so later rows can be filtered too.

    Where the method or the analyst decided otherwise, the original rows are listed as exceptions.
    """

    step: Literal["within"] = "within"
    cluster: int = Field(ge=1)
    name: str
    fitted: Fitted
    centres: tuple[tuple[float, ...], ...]
    original: str  # a digest of the cells that were clustered
    exceptions: str  # a bit for each of those rows, deflated and in base 64
    agreement: float = Field(ge=0, le=1)  # of the cluster with the rows nearest to its centre
    weights: str | None = None  # the column that weighted the first clusters

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if self.cluster > len(self.centres) or {*map(len, self.centres)} != {
            len(self.fitted.names)
        }:
            raise ValueError("the centres don't fit the columns")
        return self

    @classmethod
    def of_cluster(cls, features: Features, labels: Ints, cluster: int, name: str) -> Self:
        """`labels` are those of the features' rows."""
        table, points = features.table, features.points
        centres = group_means(points.cells, labels, labels.max() + 1, points.weights)[1:]
        step = cls(
            cluster=cluster,
            name=name,
            fitted=features.fitted,
            centres=tuple(map(tuple, centres.tolist())),
            original="",
            exceptions="",
            agreement=1,
            weights=features.preparation.weights,
        )
        inside, near = np.zeros(len(table.frame), bool), step._near(table)
        inside[features.rows[labels == cluster]] = True
        return step.changed(
            original=step._digest(table),
            exceptions=packed(inside ^ near),
            agreement=float((inside & near).sum() / (inside | near).sum()),
        )

    @property
    def _columns(self) -> list[str]:
        return [each.column.name for each in self.fitted.columns]

    def _digest(self, table: Table) -> str:
        hashes = pd.util.hash_pandas_object(table.frame[self._columns], index=False)
        return hashlib.sha256(hashes.to_numpy("<u8").tobytes()).hexdigest()[:32]

    def _near(self, table: Table) -> Flags:
        with np.errstate(all="ignore"):
            replayed = self.fitted.replay(table)
        usable = by_blocks(replayed.cells, lambda block: (np.abs(block) < 1e100).all(axis=1))
        near = np.zeros(len(table.frame), bool)
        if usable.any():
            closest = nearest(subset(replayed.cells, usable), np.array(self.centres))
            near[replayed.rows[usable]] = closest == self.cluster - 1
        return near

    def apply(self, table: Table, files: Files) -> Applied:
        require(self._columns, table.kinds)
        for column in (each.column for each in self.fitted.columns):
            if column.treat_as not in TREATMENTS_OF[table.kinds[column.name]]:
                message = f"{quote(column.name)} is read as another type than when the cluster "
                raise Problem(
                    "wrong_kind", f"{message}{quote(self.name)} was made. Change it back."
                )
        inside, notices = self._near(table), []
        if self._digest(table) == self.original:
            inside ^= self._exceptions(len(inside))
        elif self.agreement < 0.995:
            template = (
                "These are not the rows that {cluster} was made from, so it is taken to be those "
                "nearest to its centre. On the original rows, the two overlap by {share}."
            )
            level: Level = "info" if self.agreement >= RELIABLE else "warning"
            share, name = f"{self.agreement:.0%}", Names([self.name])
            notices.append(Notice("within_by_centre", template, level, cluster=name, share=share))
        if not inside.any():
            message = f"No row of {quote(table.name)} is in the cluster {quote(self.name)}."
            raise Problem("no_rows_kept", message)
        return Applied(self, *with_rows(table, np.flatnonzero(inside)), tuple(notices))

    def _exceptions(self, rows: int) -> Flags:
        if (flags := unpacked(self.exceptions, rows)) is None:
            message = f"The rows of the cluster {quote(self.name)} are damaged in the saved file."
            raise Problem("bad_setting", message)
        return flags

    def sentence(self, before: Table | None = None) -> Notice:
        return Notice(
            "within", "Keep the rows of the cluster {cluster}", cluster=Names([self.name])
        )

    def inputs(self, wanted: Set[str]) -> set[str]:
        return {*wanted, *self._columns}

    def only_for(self, wanted: Set[str]) -> Self:
        return self if self.weights in wanted else self.changed(weights=None)
