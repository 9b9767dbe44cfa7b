"""What preparation did to the cells, each with its count and its undo."""

from collections.abc import Iterable, Iterator

from clustering_core.preparing.fitted import Categories, Measure
from clustering_core.preparing.fitting import Outcome
from clustering_core.preparing.outliers import OUTLIER
from clustering_core.preparing.preparation import Preparation
from clustering_core.problems import Notice, Remedy
from clustering_core.wording import count, listing, number, quote

# Past this share of rows left out or cells filled, the result deserves doubt.
WORRYING_SHARE = 0.1


def notices_of(outcome: Outcome, preparation: Preparation) -> tuple[Notice, ...]:
    topics = (_left_out, _unknown_values, _filled, _logs, _capped, _columns, _reshaped)
    return tuple(notice for topic in topics for notice in topic(outcome, preparation))


def _names(names: Iterable[str]) -> str:
    return listing(map(quote, names))


def _left_out(outcome: Outcome, preparation: Preparation) -> Iterator[Notice]:
    if not len(outcome.left_out):
        return
    extreme = int(outcome.left_out.str.startswith("Extreme").sum())
    alone = int((outcome.left_out == OUTLIER).sum())
    empty = len(outcome.left_out) - extreme - alone
    worrying = WORRYING_SHARE * (len(outcome.rows) + len(outcome.left_out))
    if empty:
        by_choice = preparation.empty_cells == "leave_out"
        cause = "with an empty cell" if by_choice else "missing over half of the features"
        undo = Remedy("Fill them instead", preparation.changed(empty_cells="median"))
        yield Notice(
            "rows_left_out",
            f"Left out {count(empty, 'row')} {cause}.",
            "warning" if empty > worrying else "info",
            (undo,) if by_choice else (),
        )
    if extreme:
        yield Notice(
            "rows_set_aside",
            f"Set aside {count(extreme, 'row')} with an extreme value.",
            "warning" if extreme > worrying else "info",
            (Remedy("Bring them back", preparation.changed(extremes="keep")),),
        )
    if alone:
        yield Notice(
            "outliers_set_aside",
            f"Set aside {count(alone, 'outlier')}, far from the other rows.",
            "warning" if alone > worrying else "info",
            (Remedy("Bring them back", preparation.changed(outlier_rounds=0)),),
        )


def _unknown_values(outcome: Outcome, preparation: Preparation) -> Iterator[Notice]:
    tallies = outcome.tallies.items()
    if coded := {name: tally.coded for name, tally in tallies if tally.coded}:
        codes = {code for c in preparation.columns if c.name in coded for code in c.missing_codes}
        yield Notice(
            "missing_codes",
            f"Took {listing(number(code, 6) for code in sorted(codes))} to mean “missing” in "
            f"{count(sum(coded.values()), 'cell')} of {_names(coded)}.",
            remedies=(
                Remedy("Keep as numbers", preparation.with_columns(coded, missing_codes=())),
            ),
        )
    if infinite := {name: tally.infinite for name, tally in tallies if tally.infinite}:
        yield Notice(
            "infinite_values",
            f"Treated {count(sum(infinite.values()), 'infinite value')} in {_names(infinite)} "
            "as empty.",
            "warning",
        )
    if unlisted := {name: tally.unlisted for name, tally in tallies if tally.unlisted}:
        answers = sorted({answer for found in unlisted.values() for answer in found})
        undo = preparation.with_columns(unlisted, treat_as="categories")
        yield Notice(
            "answers_without_order",
            f"Treated {_names(answers)} as empty, having no place in the order of "
            f"{_names(unlisted)}.",
            remedies=(Remedy("Use as categories", undo),),
        )


def _filled(outcome: Outcome, preparation: Preparation) -> Iterator[Notice]:
    filled = {name: tally.filled for name, tally in outcome.tallies.items() if tally.filled}
    if not filled:
        return
    fillers = dict.fromkeys(
        _filler(fitted, preparation)
        for fitted in outcome.fitted.columns
        if fitted.column.name in filled
    )
    cells = sum(filled.values())
    worrying = cells > WORRYING_SHARE * len(outcome.rows) * len(outcome.tallies)
    yield Notice(
        "cells_filled",
        f"Filled {count(cells, 'empty cell')} of {_names(filled)} with {' or '.join(fillers)}.",
        "warning" if worrying else "info",
    )


def _filler(fitted: Measure | Categories, preparation: Preparation) -> str:
    if isinstance(fitted, Categories):
        return "the most common category"
    if fitted.fill is None:
        return "the row’s own mean"
    if preparation.empty_cells == "zero" and fitted.fill == 0:
        return "zero"
    return "the mean" if preparation.empty_cells == "mean" else "the median"


def _logs(outcome: Outcome, preparation: Preparation) -> Iterator[Notice]:
    logged = [
        f.column.name for f in outcome.fitted.columns if isinstance(f, Measure) and f.log_unit
    ]
    if logged:
        yield Notice(
            "log_taken",
            f"Took the log of {_names(logged)}, to even out skewed amounts.",
            remedies=(Remedy("Undo the log", preparation.with_columns(logged, log=False)),),
        )


def _capped(outcome: Outcome, preparation: Preparation) -> Iterator[Notice]:
    if capped := {name: tally.capped for name, tally in outcome.tallies.items() if tally.capped}:
        yield Notice(
            "values_capped",
            f"Capped {count(sum(capped.values()), 'extreme value')} in {_names(capped)}.",
            remedies=(Remedy("Undo the cap", preparation.changed(extremes="keep")),),
        )


def _columns(outcome: Outcome, preparation: Preparation) -> Iterator[Notice]:
    columns = outcome.fitted.columns
    if constant := [fitted.column.name for fitted in columns if not fitted.spread]:
        yield Notice(
            "constant_columns",
            f"Every row has the same value in {_names(constant)}, which can’t tell rows apart.",
            remedies=(Remedy("Ignore", preparation.with_role(constant, "ignore")),),
        )
    pooled = {
        f.column.name: len(f.pooled) for f in columns if isinstance(f, Categories) and f.pooled
    }
    if pooled:
        yield Notice(
            "levels_pooled",
            f"Pooled {sum(pooled.values()):,} rare categories of {_names(pooled)}.",
        )


def _reshaped(outcome: Outcome, preparation: Preparation) -> Iterator[Notice]:
    if outcome.flat_rows:
        yield Notice(
            "flat_rows",
            f"Gave a flat shape to {count(outcome.flat_rows, 'row')} with no rise or fall.",
        )
    if projection := outcome.fitted.projection:
        yield Notice(
            "reduced",
            f"Reduced {count(len(outcome.tallies), 'column')} to "
            f"{count(len(projection.axes), 'principal component')}, keeping "
            f"{projection.variance_kept:.0%} of the variance.",
            remedies=(Remedy("Undo PCA", preparation.changed(variance_kept=None)),),
        )
