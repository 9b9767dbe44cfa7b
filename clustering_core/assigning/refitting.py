"""Running a saved analysis on a file again, and carrying a model's names to the new clusters."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from clustering_core.algorithms import Algorithm
from clustering_core.analysis import Analysis
from clustering_core.assigning.assignment import Assignment, assign
from clustering_core.assigning.locating import locate
from clustering_core.assigning.matching import found_columns, required_columns
from clustering_core.assigning.model import Model
from clustering_core.assigning.settling import settled
from clustering_core.cache import cached
from clustering_core.explaining import SAME_GROUP, numbered, proposed_names
from clustering_core.numerics import overlap
from clustering_core.pipeline import apply
from clustering_core.preparing import TREATMENTS_OF, propose
from clustering_core.problems import Problem
from clustering_core.reading import Reading, Source, Table, read
from clustering_core.run import Run


@dataclass(frozen=True, eq=False)
class Refit:
    run: Run
    sources: tuple[int, ...]  # for clusters 1 to k, the model's cluster that each is; else 0
    names: tuple[str, ...]  # that cluster's name, or else the proposed one


@cached
def refit(assigned: Assignment) -> Refit:
    """The model's columns, treatment and settings, learnt afresh from the new rows alone."""
    model, table = assigned.model, assigned.table
    analysis = adapted(model.analysis, table).with_step(algorithm_for_refit(model))
    return carried(assigned, apply(analysis, table))


def algorithm_for_refit(saved: Model | Analysis) -> Algorithm:
    """A model's tree is cut into as many clusters: heights depend on how many rows there are."""
    algorithm = analysis_of(saved).algorithm
    if isinstance(saved, Model) and algorithm.grows_tree:
        return algorithm.with_setting("k", len(saved.clusters))
    return algorithm


def carried(assigned: Assignment, run: Run) -> Refit:
    """A name moves to a cluster that is nearly the same rows as the model would give that name.

    Every row is nearest to some cluster, so that alone would hand the name of a group that has
    gone to a different one. The rows must also lie where the named group lay.
    """
    model, k = assigned.model, run.clustering.k
    rows, new = run.features.rows, run.clustering.labels
    old = np.where(assigned.far, 0, np.maximum(assigned.labels, 0))[rows]
    radii = np.array([0, *(cluster.radius for cluster in model.clusters)])
    central = np.where(assigned.gaps[rows] <= radii[old], old, 0)
    shared = overlap(old, new).tocoo()
    either = np.bincount(old)[shared.row] + np.bincount(new)[shared.col] - shared.data
    same = (shared.data > SAME_GROUP * either) & (shared.row > 0) & (shared.col > 0)
    matched = np.zeros(k + 1, int)
    matched[shared.col[same]] = shared.row[same]
    in_place = np.bincount(new, central == matched[new], minlength=k + 1)[1:]
    sources = (matched[1:] * (2 * in_place >= run.clustering.sizes)).tolist()
    kept = {at: model.names[source - 1] for at, source in enumerate(sources) if source}
    # A proposed name must not pass for one of the model's that found no cluster.
    proposed = numbered(proposed_names(run), taken=model.names)
    return Refit(run, tuple(sources), tuple(kept.get(at, name) for at, name in enumerate(proposed)))


def names_for(saved: Model | Analysis | None, run: Run) -> tuple[str, ...] | None:
    """For a run that was made from a saved file. Only a model has names to give."""
    if isinstance(saved, Model):
        with suppress(Problem):  # the run may use other columns
            return carried(assign(saved, run.table), run).names
    return None


def analysis_of(saved: Model | Analysis) -> Analysis:
    return saved.analysis if isinstance(saved, Model) else saved


def reopen(
    saved: Model | Analysis, source: Source, overrides: Mapping[str, Any] | None = None
) -> tuple[Analysis, Table]:
    """Read as recorded; a file that is laid out or saved another way is searched instead.

    With a model, so is any file of another length: those are new rows, to be read as in `assign`.
    """
    analysis, overrides = analysis_of(saved), overrides or {}
    recorded = analysis.reading.changed(**overrides)
    with suppress(Problem):
        table = read(source, recorded)
        new = isinstance(saved, Model) and len(table.frame) != sum(saved.sizes) + saved.left_out
        if not new and table.kinds.keys() == analysis.preparation.by_name.keys():
            return analysis.with_step(table.reading), table
    chosen = Reading.of(**overrides)
    table = locate(source, analysis, chosen)
    if isinstance(saved, Model):
        table = settled(saved, table, partial(read, source), chosen)
    else:
        found = required_columns(analysis.preparation.clustered, table)
        kinds = {own: recorded.types[name] for name, own in found.items() if name in recorded.types}
        notations = {own: how for own, how in table.reading.notations.items() if own not in kinds}
        notations |= {found[n]: how for n, how in recorded.notations.items() if n in found}
        types = {**table.reading.types, **kinds}
        table = read(source, table.reading.changed(types=types, notations=notations))
    return adapted(analysis, table), table


def adapted(analysis: Analysis, table: Table) -> Analysis:
    """The analysis under this table's column names. Columns that are new to it only describe."""
    saved = analysis.preparation
    found = found_columns(list(saved.by_name), table.kinds)
    renamed = {own: saved.by_name[name].changed(name=own) for name, own in found.items()}
    columns = []
    for proposed in propose(table).columns:
        column = renamed.get(proposed.name)
        if column is None:
            ignored = proposed.role in ("ignore", "row_name")
            column = proposed.changed(role="ignore" if ignored else "describe")
        elif column.treat_as not in TREATMENTS_OF[table.kinds[column.name]]:
            column = proposed.changed(role=column.role)
        elif column.days_before and proposed.days_before:
            column = column.changed(days_before=max(column.days_before, proposed.days_before))
        columns.append(column)
    by_shape = [[found[name] for name in block if name in found] for block in saved.by_shape]
    preparation = saved.changed(columns=columns, by_shape=filter(None, by_shape))
    return analysis.changed(reading=table.reading, preparation=preparation)
