"""A table prepared for clustering, with a notice and an undo for each change to its cells."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from clustering_core.arrays import Ints, Matrix, subset
from clustering_core.cache import cached, digest
from clustering_core.points import Answers, Points, few_values
from clustering_core.preparing.column_names import require
from clustering_core.preparing.fitting import Outcome, fit_and_apply
from clustering_core.preparing.location import PLACELESS, check_location, location_notices
from clustering_core.preparing.preparation import Column, Preparation
from clustering_core.preparing.proposal import questions_of
from clustering_core.preparing.transform import Categories, Fitted, Measure
from clustering_core.preparing.values import known_cells, values_of
from clustering_core.preparing.weights import WEIGHTLESS, check_weights, weight_notices
from clustering_core.problems import Count, Level, Names, Notice, Problem, Quotation, Remedy
from clustering_core.reading import Table
from clustering_core.wording import count, listing, number, quote

# Past this share of rows left out or cells filled, the result deserves doubt.
WORRYING_SHARE = 0.1


@dataclass(frozen=True, eq=False, repr=False)
class Features:
    table: Table
    preparation: Preparation
    points: Points
    rows: Ints  # each matrix row's position in `table.frame`
    left_out: "pd.Series[str]"  # the reason for every other row, by its position
    fitted: Fitted
    notices: tuple[Notice, ...]

    @cached_property
    def key(self) -> str:
        return digest(self.table, self.preparation)

    @property
    def names(self) -> list[str]:
        """The matrix's columns. `fitted.sources` says which table column each comes from."""
        return self.fitted.names

    def encoded(self, rows: Ints) -> Matrix:
        """These matrix rows as they were ahead of any PCA."""
        if not self.fitted.projection:
            return subset(self.points.cells, rows)
        whole = (values_of(self.table, each.column) for each in self.fitted.columns)
        return self.fitted.cells([column.take(self.rows[rows]) for column in whole])

    def column(self, name: str) -> "pd.Series[Any]":
        """Any table column in matrix row order and its own units, with nothing filled in."""
        (name,) = require([name], self.table.kinds)
        settings = self.preparation.by_name.get(name)
        cells = self.table.frame[name].take(self.rows).reset_index(drop=True)
        return known_cells(cells, settings or Column(name=name))


def prepare(table: Table, preparation: Preparation) -> Features:
    """Guesses nothing. The work is cached on those settings that affect the points."""
    if len(table.frame) < 2:
        raise Problem(
            "too_few_rows",
            f"{quote(table.name)} has {count(len(table.frame), 'row')} of data, and grouping needs "
            "at least two. Check which rows were read and kept, or open another file.",
        )
    if not preparation.clustered and (table.frame.nunique(dropna=False) == 1).all():
        raise Problem(
            "identical_rows",
            f"The rows of {quote(table.name)} are all alike, so there is nothing to group. "
            "Check which sheet and rows were read, or open another file.",
        )
    if not preparation.clustered:
        raise Problem(
            "no_features",
            "There is no column to cluster on. Choose at least one whose values vary; IDs, "
            "free text and constants are not chosen for you.",
        )
    check_weights(table, preparation)
    check_location(table, preparation)
    clustered = preparation.for_matrix()
    for column in clustered.features:
        if column.treat_as == "ordered" and len(column.order) < 2:
            raise Problem("no_order", f"Pick the answers of {quote(column.name)}, lowest first.")
    outcome = fit_and_apply(table, clustered)
    topics = (_left_out, _unknown_values, _filled, _amounts, _columns, _reshaped)
    notices = [notice for topic in topics for notice in topic(outcome, preparation)]
    if preparation.no_straight_liners or (outcome.fitted.factors and questions_of(table)):
        notices = [*_styles(outcome, preparation), *notices]
    notices = [*weight_notices(outcome.points, outcome.left_out, preparation), *notices]
    notices = [*location_notices(table, preparation, outcome.left_out), *notices]
    return Features(
        table,
        preparation,
        outcome.points,
        outcome.rows,
        outcome.left_out,
        outcome.fitted,
        tuple(notices),
    )


def _left_out(outcome: Outcome, preparation: Preparation) -> Iterator[Notice]:
    def level(rows: int) -> Level:
        total = len(outcome.rows) + len(outcome.left_out)
        return "warning" if rows > WORRYING_SHARE * total else "info"

    straight = outcome.straight * preparation.no_straight_liners
    empty = len(outcome.left_out) - outcome.extreme - outcome.outlying - straight
    empty -= int(outcome.left_out.isin(WEIGHTLESS).sum()) if preparation.weights else 0
    empty -= int(outcome.left_out.isin(PLACELESS).sum()) if preparation.location else 0
    if empty and (fewest := outcome.fitted.fewest_answers):
        yield Notice(
            "rows_left_out",
            "Left out {rows} with fewer than {answers}.",
            level(empty),
            rows=Count(empty, "row"),
            answers=Count(fewest, "answer"),
        )
    elif empty:
        by_choice = preparation.empty_cells == "leave_out"
        yield Notice(
            "rows_left_out",
            "Left out {rows} {cause}.",
            level(empty),
            (Remedy("Fill them instead", preparation.changed(empty_cells="median")),) * by_choice,
            rows=Count(empty, "row"),
            cause="with an empty cell" if by_choice else "missing over half of the features",
        )
    if outcome.extreme:
        yield Notice(
            "rows_set_aside",
            "Set aside {rows} with an extreme value.",
            level(outcome.extreme),
            (Remedy("Bring them back", preparation.changed(extremes="keep")),),
            rows=Count(outcome.extreme, "row"),
        )
    if outcome.outlying:
        yield Notice(
            "outliers_set_aside",
            "Set aside {rows}, far from the other rows.",
            level(outcome.outlying),
            (Remedy("Bring them back", preparation.changed(outlier_rounds=0)),),
            rows=Count(outcome.outlying, "outlier"),
        )


def _unknown_values(outcome: Outcome, preparation: Preparation) -> Iterator[Notice]:
    tallies = outcome.tallies.items()
    if coded := {name: tally.coded for name, tally in tallies if tally.coded}:
        codes = {code for c in preparation.columns if c.name in coded for code in c.missing_codes}
        undo = preparation.with_columns(coded, missing_codes=())
        yield Notice(
            "missing_codes",
            "Took {codes} to mean “missing” in {cells} of {columns}.",
            remedies=(Remedy("Keep as numbers", undo),),
            codes=listing(number(code, 6) for code in sorted(codes)),
            cells=Count(sum(coded.values()), "cell"),
            columns=Names(coded),
        )
    if infinite := {name: tally.infinite for name, tally in tallies if tally.infinite}:
        yield Notice(
            "infinite_values",
            "Treated {cells} in {columns} as empty.",
            "warning",
            cells=Count(sum(infinite.values()), "infinite value"),
            columns=Names(infinite),
        )
    if unlisted := {name: tally.unlisted for name, tally in tallies if tally.unlisted}:
        answers = sorted({answer for found in unlisted.values() for answer in found})
        undo = preparation.with_columns(unlisted, treat_as="categories")
        yield Notice(
            "answers_without_order",
            "Treated {answers} as empty, having no place in the order of {columns}.",
            remedies=(Remedy("Use as categories", undo),),
            answers=Quotation(listing(map(quote, answers)), instead=count(len(answers), "answer")),
            columns=Names(unlisted),
        )


def _filled(outcome: Outcome, preparation: Preparation) -> Iterator[Notice]:
    if filled := {name: tally.filled for name, tally in outcome.tallies.items() if tally.filled}:
        columns = (fitted for fitted in outcome.fitted.columns if fitted.column.name in filled)
        cells = sum(filled.values())
        if outcome.fitted.factors:
            yield Notice(
                "own_answers",
                "Placed each row by the answers that it has, and counted {cells} ({share}) in no "
                "figure.",
                cells=Count(cells, "empty cell"),
                share=f"{max(cells / len(outcome.rows) / len(outcome.tallies), 0.001):.1%}",
            )
            return
        worrying = cells > WORRYING_SHARE * len(outcome.rows) * len(outcome.tallies)
        yield Notice(
            "cells_filled",
            "Filled {cells} of {columns} with {fillers}.",
            "warning" if worrying else "info",
            cells=Count(cells, "empty cell"),
            columns=Names(filled),
            fillers=" or ".join(dict.fromkeys(_filler(each, preparation) for each in columns)),
        )


def _filler(fitted: Measure | Categories, preparation: Preparation) -> str:
    if isinstance(fitted, Categories):
        return "the most common category"
    if fitted.fill is None:
        return "the row’s own mean"
    if preparation.empty_cells == "zero" and fitted.fill == 0:
        return "zero"
    return "the mean" if preparation.empty_cells == "mean" else "the median"


def _amounts(outcome: Outcome, preparation: Preparation) -> Iterator[Notice]:
    columns = outcome.fitted.columns
    if logged := [f.column.name for f in columns if isinstance(f, Measure) and f.log_unit]:
        yield Notice(
            "log_taken",
            "Took the log of {columns}, to even out skewed amounts.",
            remedies=(Remedy("Undo the log", preparation.with_columns(logged, log=False)),),
            columns=Names(logged),
        )
    if capped := {name: tally.capped for name, tally in outcome.tallies.items() if tally.capped}:
        yield Notice(
            "values_capped",
            "Capped {cells} in {columns}.",
            remedies=(Remedy("Undo the cap", preparation.changed(extremes="keep")),),
            cells=Count(sum(capped.values()), "extreme value"),
            columns=Names(capped),
        )


def _columns(outcome: Outcome, preparation: Preparation) -> Iterator[Notice]:
    columns = outcome.fitted.columns
    if (most := preparation.most_varying) and preparation.least_varying:
        yield Notice(
            "most_varying",
            "Kept the {most:,} most varying of {columns} of numbers.",
            remedies=(Remedy("Use them all", preparation.with_all_varying()),),
            most=most,
            columns=Count(most + len(preparation.least_varying), "column"),
        )
    if constant := [fitted.column.name for fitted in columns if not fitted.spread]:
        yield Notice(
            "constant_columns",
            "Every row has the same value in {columns}, which can’t tell rows apart.",
            remedies=(Remedy("Ignore", preparation.with_role(constant, "ignore")),),
            columns=Names(constant),
        )
    if pooled := [f for f in columns if isinstance(f, Categories) and f.pooled]:
        yield Notice(
            "levels_pooled",
            "Pooled {levels} of {columns}.",
            levels=Count(sum(len(f.pooled) for f in pooled), "rare category", "rare categories"),
            columns=Names(f.column.name for f in pooled),
        )


def _reshaped(outcome: Outcome, preparation: Preparation) -> Iterator[Notice]:
    if outcome.flat_rows and not outcome.straight:
        yield Notice(
            "flat_rows",
            "Gave a flat shape to {rows} with no rise or fall.",
            rows=Count(outcome.flat_rows, "row"),
        )
    if projection := outcome.fitted.projection:
        yield Notice(
            "reduced",
            "Reduced {columns} to {components}, keeping {share:.0%} of the variance.",
            remedies=(Remedy("Undo PCA", preparation.changed(variance_kept=None)),),
            columns=Count(len(outcome.tallies), "column"),
            components=Count(len(projection.axes), "principal component"),
            share=projection.variance_kept,
        )


def _styles(outcome: Outcome, preparation: Preparation) -> Iterator[Notice]:
    """Of answering a survey."""
    if straight := outcome.straight:
        aside = preparation.no_straight_liners
        other = preparation.changed(no_straight_liners=not aside)
        yield Notice(
            "straight_liners_set_aside" if aside else "straight_liners",
            "Set aside {rows} who gave every rating the same answer."
            if aside
            else "Kept {rows} who gave every rating the same answer.",
            remedies=(Remedy("Bring them back" if aside else "Set them aside", other),),
            rows=Count(straight, "straight-liner"),
        )
    if outcome.fitted.factors and preparation.shapes:
        yield Notice(
            "response_style",
            "Removed each person’s response style: a rating counts by how it stands among their "
            "own, so yea-sayers and nay-sayers form no clusters.",
            remedies=(Remedy("Use the ratings as given", preparation.changed(by_shape=())),),
        )


def prepare_answers(table: Table, preparation: Preparation) -> Features:
    """As `prepare`, with each answer left as it was given and no typical one put in a gap."""
    filled = preparation.empty_cells in ("median", "mean")
    plain = preparation.changed(
        empty_cells="estimate" if filled else preparation.empty_cells,
        by_shape=(),
        variance_kept=None,
    )
    features = prepare(table, plain)
    points, amounts = _with_answers(table, plain.for_matrix())
    as_given = Notice(
        "answers_as_given",
        "This method reads the answers as they were given, so it makes no use of {unused}.",
        unused="PCA" if preparation.variance_kept else "shapes or response styles",
    )
    as_amounts = Notice(
        "amounts_in_classes",
        "Took {columns} as bell-shaped within each class, having too many values to be answers.",
        columns=Names(amounts),
    )
    notices = (as_given,) * bool(preparation.shapes or preparation.variance_kept)
    notices += (as_amounts,) * bool(amounts)
    return replace(features, points=points, notices=(*notices, *features.notices))


@cached
def _with_answers(table: Table, preparation: Preparation) -> tuple[Points, list[str]]:
    """Also the columns that hold amounts."""
    outcome = fit_and_apply(table, preparation)
    points, questions, amounts = outcome.points, [], []
    for fitted, span in zip(outcome.fitted.columns, outcome.fitted.spans, strict=True):
        columns = np.arange(span.start, span.stop)
        cells = points.cells[:, columns]
        if preparation.empty_cells == "estimate":
            cells = cells[~np.isnan(values_of(table, fitted.column).numbers[outcome.rows])]
        if isinstance(fitted, Categories):
            questions.append((columns, cells.max(axis=0)))
        elif fitted.axes:
            amounts.append(fitted.column.name)
        elif few_values(values := np.unique(cells), points.total) or not fitted.column.is_amount:
            questions.append((columns.repeat(len(values)), values))
        else:
            amounts.append(fitted.column.name)
    return replace(points, key=digest(points, "answers"), answers=Answers.of(questions)), amounts
