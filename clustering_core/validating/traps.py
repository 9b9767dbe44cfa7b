"""The usual ways in which a clustering misleads, each with its remedy."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from clustering_core.algorithms import ALGORITHMS
from clustering_core.arrays import Floats, Ints, subset
from clustering_core.cache import cached
from clustering_core.numerics import group_means, squared_lengths, taken
from clustering_core.preparing import blocks_of, rows_lost
from clustering_core.problems import Count, Names, Notice, Remedy
from clustering_core.run import Run
from clustering_core.validating.grading import cluster_list
from clustering_core.validating.samples import HANDFUL

NEARLY_ALL = 0.9
DECISIVE = 0.85  # of the difference between the clusters
MOST_OUTLIERS = 50
_CELLS = 500_000  # shares of variance are estimated from about this many


@dataclass(frozen=True, eq=False)
class _Differences:
    """How the clusters differ, in the prepared columns ahead of any PCA."""

    centres: Floats  # (k, d), from the mean of the clustered rows
    sizes: Floats | Ints
    spreads: Floats  # each column's standard deviation


@cached
def traps(run: Run) -> tuple[Notice, ...]:
    found = [*_one_holds_all(run), *_outliers(run)]
    rows = _some_rows(run)
    rows = rows[run.clustering.labels[rows] > 0]
    labels = run.clustering.labels[rows] - 1
    if len(np.unique(labels)) > 1:
        matrix = run.features.encoded(rows)[:]
        weights = taken(run.features.points.weights, rows)
        centred = matrix - np.average(matrix, 0, weights)
        centres = group_means(centred, labels, labels.max() + 1, weights)
        spreads = np.sqrt(np.average(np.square(centred, out=centred), 0, weights))
        differences = _Differences(centres, np.bincount(labels, weights), spreads)
        found += [*_one_column(run, differences)] or _size_tiers(run, differences)
    return tuple(found)


def _one_holds_all(run: Run) -> Iterator[Notice]:
    sizes, total = run.clustering.sizes, len(run.features.points)
    algorithm = run.analysis.algorithm
    asked_for_one = getattr(algorithm, "k", None) == len(sizes) == 1
    if asked_for_one or run.shares.max(initial=0) < NEARLY_ALL:
        return
    usual = next(iter(ALGORITHMS.values()))
    other = not isinstance(algorithm, usual)
    advice = (
        "Try another method, or settings that give more clusters."
        if other
        else "Set outliers aside, take the log of skewed amounts, or ask for more clusters."
    )
    most = int(run.shares.argmax())  # after edits by hand, it need not be the first
    yield Notice(
        "one_cluster_holds_all",
        "Cluster {cluster} holds {size:,} of the {rows}{by_weight}, so the result says little "
        "about most of them, however good its scores. {advice}",
        "warning",
        (Remedy(f"Use {usual.title}", usual.of()),) if other else _setting_aside(run),
        cluster=most + 1,
        size=int(sizes[most]),
        rows=Count(total, "row"),
        by_weight="" if run.weights is None else f" and {run.shares[most]:.0%} of their weight",
        advice=advice,
    )


def _outliers(run: Run) -> Iterator[Notice]:
    sizes, labels, matrix = run.clustering.sizes, run.clustering.labels, run.features.points.cells
    total = len(labels)
    usual = np.median(np.repeat(sizes, sizes)) if len(sizes) else 0  # the size of a row's cluster
    handful = min(np.clip(total / 100, HANDFUL - 1, MOST_OUTLIERS), usual / 10)
    small = np.flatnonzero(sizes <= handful) + 1
    if not len(small):
        return
    some = matrix[_some_rows(run)]
    middle = np.median(some, axis=0)
    rim = np.quantile(squared_lengths(some - middle), NEARLY_ALL)
    rows = np.flatnonzero(np.isin(labels, small))
    centres = group_means(subset(matrix, rows), labels[rows], small.max() + 1)[small]
    far = small[squared_lengths(centres - middle) > rim]
    if len(far):
        yield Notice(
            "outlier_cluster",
            "{clusters} {are} only a handful of outliers ({rows}). Check those rows for mistakes, "
            "or set them aside.",
            "warning",
            _setting_aside(run),
            clusters=cluster_list(far.tolist()).capitalize(),
            are="is" if len(far) == 1 else "are",
            rows=Count(int(sizes[far - 1].sum()), "row"),
        )


def _setting_aside(run: Run) -> tuple[Remedy, ...]:
    """Capping is not offered: a few capped rows often keep their cluster."""
    preparation = run.analysis.preparation
    if preparation.extremes == "set_aside" or not rows_lost(run.table, preparation).extreme:
        return ()
    return (Remedy("Set extremes aside", preparation.changed(extremes="set_aside")),)


def _one_column(run: Run, differences: _Differences) -> Iterator[Notice]:
    preparation = run.analysis.preparation
    between = differences.sizes @ differences.centres**2
    names = [fitted.column.name for fitted in run.features.fitted.columns]
    shares = pd.Series([between[span].sum() for span in run.features.fitted.spans], names)
    shares[list(preparation.coordinates)] = 0  # a location's say is the analyst's own choice
    if len(names) < 2 or shares.max() <= DECISIVE * between.sum():
        return
    name = str(shares.idxmax())
    if preparation.scaling == "none":
        advice = "Scale the columns to give each an equal say."
        remedy = Remedy("Scale the columns", preparation.changed(scaling="standard"))
    else:
        advice = "If that is not what you are after, cluster without it."
        remedy = Remedy("Cluster without it", preparation.with_role([name], "describe"))
    yield Notice(
        "one_column_decides",
        "{column} decides nearly everything: it makes {share:.0%} of the difference between the "
        "clusters. {advice}",
        "warning",
        (remedy,),
        column=Names([name]),
        share=float(shares.max() / between.sum()),
        advice=advice,
    )


def _size_tiers(run: Run, differences: _Differences) -> Iterator[Notice]:
    preparation, fitted = run.analysis.preparation, run.features.fitted
    graded = [c.treat_as in ("number", "ordered") for c in fitted.sources] & (
        differences.spreads > 0
    )
    if graded.sum() < 3 or preparation.shapes or fitted.sphere:
        return
    # The part of the differences that moves every column by as many of its standard deviations.
    upwards = differences.spreads * graded
    levels = differences.centres @ upwards / np.linalg.norm(upwards)
    if differences.sizes @ levels**2 <= DECISIVE * differences.sizes @ squared_lengths(
        differences.centres
    ):
        return
    clustered = set(preparation.clustered)
    blocks = [block.names for block in blocks_of(run.table) if clustered.issuperset(block.names)]
    by_shape = preparation
    for block in blocks:
        by_shape = by_shape.with_shape(block)
    advice = "group by shape" if blocks else "cluster on shares or ratios"
    yield Notice(
        "size_tiers",
        "The clusters are only size tiers: each is higher or lower than the next on nearly every "
        "column. To find different patterns instead, {advice}.",
        "warning",
        (Remedy("Group by shape", by_shape),) if blocks else (),
        advice=advice,
    )


def _some_rows(run: Run) -> Ints:
    matrix = run.features.points.cells
    return np.arange(0, len(matrix), matrix.size // _CELLS + 1)
