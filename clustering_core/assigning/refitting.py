"""Running a saved analysis or model on rows again, and carrying over its names and colours."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from clustering_core.aligning import aligned, as_read, as_recorded, reopened, reshaped
from clustering_core.analysis import Analysis, Colours
from clustering_core.arrays import Floats
from clustering_core.assigning.assignment import Assignment, Day, assign, day_from, place
from clustering_core.assigning.baselines import Baseline, mismatch
from clustering_core.assigning.model import UNSAID, Model
from clustering_core.assigning.schema import read_for
from clustering_core.cache import cached
from clustering_core.explaining import SAME_GROUP, ReportSettings, numbered, proposed_names
from clustering_core.figures import PALETTE
from clustering_core.numerics import best_matches, even_sample
from clustering_core.pipeline import apply
from clustering_core.preparing import named_columns, values_of, with_location, with_most_varying
from clustering_core.problems import Problem
from clustering_core.reading import Reading, Source, Table, read
from clustering_core.run import Run
from clustering_core.shaping import Files, shape, shaping_of

COMPARED_ROWS = 20_000
LONGEST_SHIFT = 50_000  # in days; pandas can't add many more to a date


@dataclass(frozen=True, eq=False)
class Refit:
    run: Run  # its analysis holds the colours that carry over
    sources: tuple[int, ...]  # for clusters 1 to k, the model's cluster that each is; else 0
    model_names: tuple[str, ...] = ()
    model_report: ReportSettings = UNSAID

    @cached_property
    def names(self) -> tuple[str, ...]:
        """For clusters 1 to k, the name that the model had for it, or else the proposed one."""
        # A proposed name must not pass for one of the model's that found no cluster.
        proposed = numbered(proposed_names(self.run), taken=self.model_names)
        pairs = zip(self.sources, proposed, strict=True)
        return tuple(self.model_names[source - 1] if source else name for source, name in pairs)

    @property
    def report(self) -> ReportSettings:
        """The model's, with the descriptions of the clusters that kept their names."""
        return self.model_report.carried(self.model_names, self.names)


@cached
def refit(assigned: Assignment) -> Refit:
    """The model's columns, treatment and settings, learnt afresh from the new rows alone."""
    model, table = assigned.model, assigned.table
    analysis = _as_of(aligned(model.analysis, table), assigned.as_of)
    return _carried(assigned, apply(_cut_as_before(analysis, model), table))


def repeat(
    saved: Model | Analysis,
    rows: Source | Table,
    overrides: Mapping[str, Any] | None = None,
    columns: str | Iterable[str] | None = None,
    as_of: Day = None,
    change: Callable[[Analysis], Analysis] = lambda analysis: analysis,
    files: Files = (),
    location: Any = None,
) -> Refit:
    """A saved file's analysis on its own rows or others. Only a model has names to give.

    `overrides` are of the reading, `columns` and `location` replace what is clustered on, and
    `change` has the last word on the analysis.
    """
    analysis, table = _opened(saved, rows, overrides or {}, columns, files)
    day, assigned = day_from(as_of), None
    if day and analysis.shaping.day:
        analysis, table = reopened(analysis.with_step(analysis.shaping.as_of(day)), table)
    if isinstance(saved, Model):
        with suppress(Problem):  # other columns or units can be clustered, but not placed
            assigned = assign(saved, table, as_of=day)
        if (
            not assigned
            or np.bincount(assigned.labels[assigned.labels >= 0]).tolist() != saved.sizes
        ):
            analysis = _cut_as_before(analysis, saved)
        if analysis.preparation.day == saved.day:
            day = day or saved.day_for(table)
    if location is not None:
        placed = with_location(table, analysis.preparation, location, alone=columns is None)
        analysis = analysis.with_step(placed)
    changed = change(_as_of(analysis, day))
    if changed.preparation.most_varying != analysis.preparation.most_varying:
        changed = changed.with_step(with_most_varying(table, changed.preparation))
    run = apply(changed, table)
    if assigned:
        return _carried(assigned, run)
    report = saved.report if isinstance(saved, Model) else UNSAID
    return Refit(run, (0,) * run.clustering.k, (), report)


def _opened(
    saved: Model | Analysis,
    rows: Source | Table,
    overrides: Mapping[str, Any],
    columns: str | Iterable[str] | None,
    files: Files,
) -> tuple[Analysis, Table]:
    """To a model, a file of another length or with other columns is new rows, as in `assign`."""
    analysis = saved.analysis if isinstance(saved, Model) else saved
    if columns is not None:  # the file may lack those clustered on, so they can't be searched for
        if isinstance(rows, Source):
            rows = read(rows, analysis.reading.changed(**overrides))
        rows = shape(rows, analysis.shaping or shaping_of(rows), files)
        analysis, chosen = aligned(analysis, rows), named_columns(columns, list(rows.kinds))
        return analysis.with_step(analysis.preparation.with_only(chosen, "cluster")), rows
    if isinstance(rows, Table) or isinstance(saved, Analysis):
        return reopened(analysis, rows, overrides, files)
    table = as_recorded(analysis, rows, overrides, files)
    if table and len(table.frame) == sum(saved.sizes) + saved.left_out:
        return as_read(analysis, table), table
    reading = Reading.of(**overrides)
    table = reshaped(analysis, rows, reading, files) or read_for(saved, rows, reading)
    return aligned(analysis, table), table


def _cut_as_before(analysis: Analysis, model: Model) -> Analysis:
    """A tree is cut into as many clusters: heights depend on how many rows there are."""
    if not analysis.algorithm.grows_tree:
        return analysis
    k = model.analysis.edits.clusters or len(model.clusters)
    return analysis.with_step(analysis.algorithm.with_setting("k", k))


def names_for(saved: Model | Analysis | None, run: Run) -> tuple[str, ...] | None:
    """The names for a run of other rows, if the model can place them."""
    if isinstance(saved, Model):
        with suppress(Problem):
            return _carried(assign(saved, run.table), run).names
    return None


def _as_of(analysis: Analysis, day: date | None) -> Analysis:
    return analysis.with_step(analysis.preparation.as_of(day)) if day else analysis


def _carried(assigned: Assignment, run: Run) -> Refit:
    model, sources = assigned.model, _sources(assigned, run)
    if 0 in sources and (levelled := _levelled(assigned)):
        sources = min(_sources(levelled, run), sources, key=lambda found: found.count(0))
    colours = None
    if any(sources):
        kept = [model.clusters[source - 1].colour if source else None for source in sources]
        # A new group takes the colour of one that has gone only when no other is left.
        gone = [cluster.colour for cluster in model.clusters]
        spare = sorted(set(range(max(len(PALETTE), len(kept)))) - set(kept), key=gone.__contains__)
        slots = [spare.pop(0) if slot is None else slot for slot in kept]
        colours = Colours.of(labels=run.clustering.key, slots=slots)
    run = replace(run, analysis=run.analysis.changed(colours=colours))
    return Refit(run, sources, model.names, model.report)


def _sources(assigned: Assignment, run: Run) -> tuple[int, ...]:
    """A name moves to a cluster that is nearly the same rows as the model would give that name.

    Every row is nearest to some cluster, so that alone would hand the name of a group that has
    gone to a different one. The rows must also lie where the named group lay.
    """
    rows, new = run.features.rows, run.clustering.labels
    old = np.where(assigned.far, 0, np.maximum(assigned.labels, 0))[rows]
    radii = np.array([0, *(cluster.radius for cluster in assigned.model.clusters)])
    central = np.where(assigned.gaps[rows] <= radii[old], old, 0)
    matched, jaccard = best_matches(new, old)
    matched = matched * (jaccard > SAME_GROUP)
    in_place = np.bincount(new, central == matched[new], minlength=len(matched))[1:]
    return tuple((matched[1:] * (2 * in_place >= run.clustering.sizes)).tolist())


def _levelled(assigned: Assignment) -> Assignment | None:
    """Placed again with any change undone that a column's rows all share, such as inflation."""
    table, changed = assigned.columns, {}
    rows = even_sample(len(table.frame), COMPARED_ROWS)
    placed = assigned.model.analysis.preparation.coordinates
    for fitted, baseline in zip(assigned.fitted.columns, assigned.model.baselines, strict=True):
        column, cells = fitted.column, table.frame[fitted.column.name]
        if not column.is_amount or not baseline.edges or column.name in placed:
            continue
        dated, numbers = column.treat_as == "date", values_of(table, column).take(rows).present
        factor, shift = _common_change(baseline, np.sort(numbers), dated)
        if dated and 0 < abs(shift) < LONGEST_SHIFT:
            changed[column.name] = cells - pd.Timedelta(days=round(shift))  # days count back
        elif not dated and (factor, shift) != (1, 0):
            coded = cells.isin(column.missing_codes)
            changed[column.name] = (cells * factor + shift).mask(coded)
    if not changed:
        return None
    frame = table.frame.copy(deep=False)
    for name, cells in changed.items():
        frame[name] = cells
    return place(
        assigned.key, assigned.model, assigned.table, replace(table, frame=frame), assigned.as_of
    )


def _common_change(baseline: Baseline, ascending: Floats, dated: bool) -> tuple[float, float]:
    """The factor or the shift that takes these numbers back to the original's, if one does.

    It must undo most of the difference. One group that moved on its own leaves it in place.
    """
    if not len(ascending):
        return 1, 0
    edges = np.array(baseline.edges)
    with np.errstate(all="ignore"):
        now = np.quantile(ascending, baseline.shares_below, method="hazen")
        tried = [(1.0, float(np.median(edges - now)))]
        if not dated and len(ratios := (edges / now)[edges * now > 0]):
            tried.insert(0, (float(np.median(ratios)), 0.0))
        left = {(a, b): mismatch(baseline, ascending * a + b) for a, b in tried}
    best = min(left, key=left.__getitem__)
    return best if left[best] < mismatch(baseline, ascending) / 2 else (1, 0)
