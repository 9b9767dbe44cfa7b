"""How well each row fits its cluster."""

from dataclasses import dataclass

import numpy as np

from clustering_core.arrays import Floats, Ints
from clustering_core.cache import cached
from clustering_core.explaining.members import members, quantiles
from clustering_core.numerics import Ruler, blocks, even_sample, silhouettes
from clustering_core.run import Run
from clustering_core.scoring import EXACT_ROWS

REFERENCE_ROWS = 600
OUTLINE_STEPS = 120


@dataclass(frozen=True, eq=False)
class Fits:
    """For each matrix row. Noise, and the rows of a lone cluster, have NaN and no runner-up (0)."""

    silhouette: Floats
    runner_up: Ints  # the other cluster whose rows are nearest on average
    note: str = ""  # says so if they are estimates


@dataclass(frozen=True, eq=False)
class Outline:
    """One cluster's part of a silhouette plot."""

    cluster: int
    size: int
    mean: float
    misfits: int  # rows that are on average nearer to another cluster
    heights: Floats  # evenly spaced among its rows, from the best fit to the worst


@cached
def fits(run: Run) -> Fits:
    matrix, labels = run.features.points.matrix, run.clustering.labels
    if run.clustering.k < 2:
        return Fits(np.full(len(labels), np.nan), np.zeros_like(labels))
    if len(labels) <= EXACT_ROWS:
        (exact,) = silhouettes(matrix, [labels])
        found = Fits(exact.values, exact.runner_up)
    else:
        found = _estimated(matrix, labels)
    found.silhouette[labels == 0], found.runner_up[labels == 0] = np.nan, 0
    return found


def _estimated(matrix: Floats, labels: Ints) -> Fits:
    """Every row against an even sample of each cluster."""
    sizes = np.bincount(labels)
    each = int(np.clip(REFERENCE_ROWS // (len(sizes) - 1), 2 if len(sizes) > 100 else 30, 200))
    clusters = np.split(np.argsort(labels, kind="stable"), np.cumsum(sizes)[:-1])[1:]
    drawn = [rows[even_sample(len(rows), each)] for rows in clusters]
    references, counts = np.concatenate(drawn), np.array([len(rows) for rows in drawn])
    ruler, starts = Ruler.to(matrix[references]), np.cumsum(counts) - counts
    companions = counts[labels - 1]
    companions[references] -= 1
    values, runner_up = np.zeros(len(labels)), np.zeros_like(labels)
    for part in blocks(len(labels), len(references), "Measuring each row's fit"):
        squares = ruler.squares(matrix[part] - ruler.origin)
        sums = np.add.reduceat(np.sqrt(np.abs(squares, out=squares), out=squares), starts, axis=1)
        own = np.arange(len(sums)), labels[part] - 1
        within, means = sums[own] / np.maximum(companions[part], 1), sums / counts
        means[own] = np.inf
        between, runner_up[part] = means.min(axis=1), means.argmin(axis=1) + 1
        scale = np.maximum(within, between)
        defined = (companions[part] > 0) & (scale > 0)
        np.divide(between - within, scale, out=values[part], where=defined)
    note = (
        f"Silhouettes and runners-up are estimated against a sample of up to {each} rows of each "
        "cluster."
    )
    return Fits(values, runner_up, note)


@cached
def outlines(run: Run) -> tuple[Outline, ...]:
    """For clusters 1 to at most `MOST_DESCRIBED`; none unless there are two clusters."""
    found = []
    for cluster, rows in members(run).items():
        if cluster and run.clustering.k > 1:
            values = fits(run).silhouette[rows]
            heights = quantiles(values, tuple(np.linspace(1, 0, min(len(rows), OUTLINE_STEPS))))
            misfits = int(np.sum(values < 0))
            found.append(Outline(cluster, len(rows), float(values.mean()), misfits, heights))
    return tuple(found)
