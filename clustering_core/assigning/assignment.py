"""Giving new rows their clusters. Nothing is learnt from them but the day they are as of."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import cached_property

import numpy as np
import pandas as pd

from clustering_core.aligning import reshaped
from clustering_core.arrays import Flags, Floats, Ints, by_blocks, largest, subset
from clustering_core.assigning.model import Model, approximation
from clustering_core.assigning.schema import conformed, read_for
from clustering_core.cache import cached, digest, keeping
from clustering_core.explaining import NOISE
from clustering_core.preparing import (
    MOST_CELLS,
    Fitted,
    found_columns,
    is_swapped,
    placeless_notices,
    spelled,
    values_of,
)
from clustering_core.problems import Count, Names, Notice, Problem, Quotation
from clustering_core.reading import Reading, Source, Table, distinct, from_frame
from clustering_core.run import LEFT_OUT, nullable
from clustering_core.shaping import Files, shaping_of, source_of, stages_of
from clustering_core.wording import count, listing, quote

FAR = "Far from every cluster"
TOO_LARGE = "A value is too large to measure"
LARGEST = 1e101
ENOUGH_DATES = 30  # for the latest of them to be near the day they were exported
ENOUGH_PLACES = 10  # to tell swapped columns from a few slips
READY_SHAPED = Notice(
    "ready_shaped",
    "These rows lack what the model’s reshaping starts from, but have the columns that it "
    "clusters on. They are taken as they are, with no filter or roll-up.",
)

Day = date | str | None


@dataclass(frozen=True, eq=False, repr=False)
class Assignment:
    """The arrays have one value for each row of the table."""

    key: str
    model: Model
    table: Table  # as the new file has it
    columns: Table  # the clustered ones, in the model's terms
    fitted: Fitted  # the model's, counting dates from the as-of day
    day_given: bool
    labels: Ints  # 1 to k, 0 for noise, or LEFT_OUT
    gaps: Floats  # to the cluster, in the rule's terms
    far: Flags
    unseen: Mapping[str, Flags]  # by column, for those with a category never seen
    left_out: "pd.Series[str]"  # the reasons, by position

    @property
    def as_of(self) -> date | None:
        """The day that dates were counted from; None if the model clusters on no date."""
        return shaping_of(self.table).day or self.fitted.day

    @cached_property
    def weighted_shares(self) -> Floats | None:
        """By label, among the rows placed. None unless these rows have the model's weight."""
        preparation = self.model.analysis.preparation
        found = found_columns(preparation.named("weight"), self.table.kinds).values()
        if not (own := [name for name in found if self.table.kinds[name] == "number"]):
            return None
        column = preparation.by_name[str(preparation.weights)]
        weights = values_of(self.table, column.changed(name=own[0], treat_as="number")).numbers
        kept = (weights > 0) & (self.labels != LEFT_OUT)
        totals = np.bincount(self.labels[kept], weights[kept], len(self.model.sizes))
        return totals / totals.sum() if kept.any() else None

    @cached_property
    def any_unseen(self) -> Flags:
        return np.asarray(np.any([np.zeros(len(self.labels), bool), *self.unseen.values()], axis=0))

    @cached_property
    def frame(self) -> pd.DataFrame:
        """What `cc.assign` returns: `results`, after the key of rows that were rolled up."""
        keys = [key for key in self.model.analysis.shaping.key_columns if key in self.table.kinds]
        own = self.table.frame[keys].set_axis(distinct(keys, self.results.columns), axis=1)
        return pd.concat([own, self.results], axis=1) if keys else self.results

    @cached_property
    def results(self) -> pd.DataFrame:
        """With the table's index."""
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
        notices += (
            *self._about_filters(),
            *self.model.analysis.toned(self.table.notices),
            *self._about_day(),
        )
        return tuple(sorted(notices, key=lambda n: n.level != "warning"))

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
        yield from placeless_notices(self.left_out)
        for name, flags in self.unseen.items():
            levels = listing(quote(spelled(level)) for level in frame[name][flags].unique()[:1000])
            yield Notice(
                "unseen_categories",
                "{column} has values that the clusters weren't made from, in {rows}{levels}. Their "
                "other columns place them.",
                "warning",
                column=Names([name]),
                rows=Count(int(flags.sum()), "row"),
                levels=Quotation(f": {levels}"),
            )
        empty = frame.isna()[kept].sum()
        if len(filled := empty[empty > 0]) and not self.fitted.factors:
            yield Notice(
                "filled_cells",
                "Filled {cells} with a stand-in value: {columns}.",
                "warning" if filled.max() > kept.sum() / 2 else "info",
                cells=Count(int(filled.sum()), "empty cell"),
                columns=Names(filled.index),
            )

    def _about_filters(self) -> Iterator[Notice]:
        before = len(source_of(self.table).frame)
        for stage in stages_of(self.table):
            rows, said = stage.rows or before, stage.sentence
            if said.code in ("filter", "within") and rows < before:
                template = "The model’s filter left out {dropped}. " + said.template + "."
                yield Notice(
                    "filtered",
                    template,
                    "info",
                    (),
                    dropped=Count(before - rows, "row"),
                    **said.fields,
                )
            before = rows

    def _about_day(self) -> Iterator[Notice]:
        if not self.as_of:
            return
        moved, template = self.as_of != self.model.as_of, "Dates are counted back from {day}"
        if self.day_given:
            template += "."
        else:
            template += ", the latest in these rows." if moved else ", as in the original."
            template += " If the rows are as of another day, set that day."
        guessed = moved and not self.day_given and len(self.labels) < ENOUGH_DATES
        yield Notice("as_of", template, "warning" if guessed else "info", day=str(self.as_of))


def assign(
    model: Model,
    rows: Source | Table,
    chosen: Reading | None = None,
    as_of: Day = None,
    files: Files = (),
) -> Assignment:
    """`chosen` overrides what is found out about a file, and `as_of` the day found in it."""
    day, analysis, chosen = day_from(as_of), model.analysis, chosen or Reading()
    if day and analysis.shaping.day:
        analysis = analysis.with_step(analysis.shaping.as_of(day))
    with keeping():
        if table := reshaped(analysis, rows, chosen, files):
            return _assigned(model, table, day)
        table = read_for(model, rows, chosen)
        if analysis.shaping:
            table = replace(table, notices=(READY_SHAPED, *table.notices))
        return _assigned(model, table, day)


def _assigned(model: Model, table: Table, day: date | None) -> Assignment:
    # A guess and the same choice made by hand share a table's key, but not its notices.
    return _placed(digest(model, table, table.reading, table.notices, day), model, table, day)


def assign_typed(
    model: Model, typed: Mapping[str, str], as_of: Day = None, chosen: Reading | None = None
) -> Assignment:
    """One row, from the text typed for each of the model's columns."""
    cells = pd.DataFrame({name: [typed.get(name, "")] for name in model.columns}, dtype="category")
    table = from_frame(cells)  # as text, to be typed by the model
    # As if pasted from a spreadsheet, where 1.234 can be a thousand and more.
    table = replace(table, in_effect=table.in_effect.changed(separator="\t"))
    with keeping():
        return _assigned(model, read_for(model, table, chosen or Reading()), day_from(as_of))


def day_from(given: object) -> date | None:
    """Text must have the year first: 01/02/2027 reads two ways."""
    if given is None:
        return None
    with suppress(ValueError):
        return datetime.fromisoformat(str(given).strip()).date()
    message = f"{quote(given)} can't be the as-of day. Write the year first, as in 2027-01-31."
    raise Problem("bad_setting", message)


@cached
def _placed(key: str, model: Model, table: Table, as_of: date | None) -> Assignment:
    total, fitted = len(table.frame), model.fitted
    if total * max(len(fitted.sources), len(fitted.names)) > MOST_CELLS:
        message = f"{count(total, 'row')} of so many columns are too much for memory at once."
        raise Problem("too_big", f"{message} Split the file, and assign each part.")
    columns, location = conformed(model, table), model.analysis.preparation.clustered_location
    if location and total >= ENOUGH_PLACES and is_swapped(columns, location):
        raise Problem(
            "swapped_coordinates",
            f"{quote(location.latitude)} runs past 90° in these rows: it and "
            f"{quote(location.longitude)} look swapped. Swap their headings, and try again.",
        )
    return place(key, model, table, columns, as_of)


def place(key: str, model: Model, table: Table, columns: Table, as_of: date | None) -> Assignment:
    """`columns` are the table's clustered ones, in the model's terms."""
    total, fitted = len(table.frame), model.fitted
    if model.day:
        fitted = fitted.as_of(as_of or model.day_for(columns) or model.day)
    with np.errstate(all="ignore"):  # rows that overflow are left out below
        replayed = fitted.replay(columns)
        matrix, rows, left_out = replayed.cells, replayed.rows, replayed.left_out
        if not largest(matrix) < LARGEST:
            usable = by_blocks(matrix, lambda block: (np.abs(block) < LARGEST).all(axis=1))
            left_out = pd.concat([left_out, pd.Series(TOO_LARGE, rows[~usable], dtype="str")])
            matrix, rows = subset(matrix, usable), rows[usable]
        followed = model.rule.live.follow(matrix)
    labels, gaps, far = np.full(total, LEFT_OUT, np.int32), np.zeros(total), np.zeros(total, bool)
    labels[rows], gaps[rows] = followed.labels, followed.gaps
    limits = np.array([0, *(cluster.limit for cluster in model.clusters)])
    far[rows] = followed.gaps > limits[followed.closest]
    unseen = {name: _among(columns, name, levels) for name, levels in replayed.unseen.items()}
    return Assignment(
        key, model, table, columns, fitted, bool(as_of), labels, gaps, far, unseen, left_out
    )


def _among(columns: Table, name: str, levels: tuple[str, ...]) -> Flags:
    codes, found = pd.factorize(columns.frame[name])
    strange = pd.Index(map(spelled, found.tolist())).isin(levels)
    return np.append(strange, False)[codes]
