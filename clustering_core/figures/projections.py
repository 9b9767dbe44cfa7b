"""Other ways to lay out the rows: a map, the axes that best separate the clusters, and t-SNE."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from clustering_core import libraries, progress
from clustering_core.arrays import Floats, Ints, Matrix
from clustering_core.cache import cached, digest, remembered
from clustering_core.figures.axes import Axis, is_wide, map_axes
from clustering_core.figures.maps import Map
from clustering_core.numerics import (
    blocks,
    even_sample,
    group_means,
    nearest,
    nearest_neighbours,
    principal_axes,
    roughly_nearest,
    weighted_sample,
)
from clustering_core.points import Points
from clustering_core.preparing import Features
from clustering_core.run import Run

ProjectionName = Literal["map", "separating", "tsne"]
PROJECTIONS: Mapping[ProjectionName, str] = {
    "map": "Map",
    "separating": "Best separation",
    "tsne": "t-SNE map",
}

FITTED_ROWS = 5_000
ROWS_PER_DIRECTION = 5  # with fewer, some axis would part any labels at all
RIDGE = 0.01  # of the mean variance: keeps a direction in which clusters don't vary from winning

MAPPED_ROWS, MAPPED_DIRECTIONS = 1_500, 50
PERPLEXITY = 30
EXAGGERATIONS = (12, 1, 1)
STEPS = 250  # the fewest that scikit-learn takes at a time
TASK = "Drawing the t-SNE map"


@dataclass(frozen=True, eq=False)
class Projection:
    x: Axis
    y: Axis
    caveat: str  # what it distorts


def projections_for(features: Features) -> list[ProjectionName]:
    """Those that the data calls for."""
    wide = is_wide(features)
    return [name for name in PROJECTIONS if (Map.of(features) if name == "map" else wide)]


def projection(run: Run, name: ProjectionName) -> Projection:
    points, clustering = run.features.points, run.clustering
    if name == "map" and (found := Map.of(run.features)):
        x, y = map_axes(found)
        return Projection(x, y, found.basemap.caption)
    if name == "tsne":
        return _tsne_map(points)
    key = ("separating", points, clustering)
    return remembered(key, lambda: _separating(digest(*key), points.cells, clustering.labels))


def _separating(key: str, matrix: Matrix, labels: Ints) -> Projection:
    rows = even_sample(len(matrix), FITTED_ROWS)
    middle, places = matrix.mean(axis=0), np.zeros((len(matrix), 2))
    sample = matrix[rows] - middle
    unit = np.abs(sample).max() or 1  # squares of huge or tiny values leave the range of floats
    axes = principal_axes(sample, max(len(sample) // ROWS_PER_DIRECTION, 2)) / unit
    if len(axes):
        means = (group_means(matrix, labels, labels.max() + 1) - middle) @ axes.T
        axes = _discriminants(sample @ axes.T, labels[rows], means, np.bincount(labels)) @ axes
        for part in blocks(len(matrix), len(middle)):
            places[part, : len(axes)] = (matrix[part] - middle) @ axes.T
    caveat = "These axes are chosen to part the clusters, so even arbitrary ones look distinct."
    return _on_axes(key, "Separating axis", places, caveat)


def _discriminants(scores: Floats, labels: Ints, means: Floats, sizes: Ints) -> Floats:
    """Fisher's first two directions, for rows on their principal components. Noise has no say.

    Two clusters have only one, so the widest direction that is unrelated to it makes up the pair.
    """
    found = np.empty((0, scores.shape[1]))
    if len(sizes) > 2 and labels.any():
        off = (scores - means[labels])[labels > 0]
        ridge = RIDGE * scores.var(axis=0).mean() * np.eye(scores.shape[1])
        whitening = np.linalg.inv(np.linalg.cholesky(off.T @ off / len(off) + ridge))
        centres = (means[1:] - np.average(means[1:], axis=0, weights=sizes[1:])) @ whitening.T
        found = principal_axes(centres * np.sqrt(sizes[1:, None]), 2) @ whitening
    if len(found) < 2:
        rest = np.eye(scores.shape[1]) - np.linalg.lstsq(scores @ found.T, scores)[0].T @ found
        found = np.r_[found, principal_axes(scores @ rest.T, 2 - len(found)) @ rest]
    # Each points the way of the component it follows most, so that a new k seldom flips the plot.
    pulls = found * scores.std(axis=0)
    signs = np.sign(np.take_along_axis(pulls, np.abs(pulls).argmax(axis=1)[:, None], axis=1))
    return np.asarray(found * signs)


@cached
def _tsne_map(points: Points) -> Projection:
    """It knows no labels, so it stays put while the settings change."""
    sample = weighted_sample(points, MAPPED_ROWS, 0)
    mapped = _tsne(sample.matrix)
    caveat = "Like rows lie together, but islands’ sizes and the gaps between them mean nothing."
    if sample.whole:
        places = mapped[points.kinds]
    else:
        find = nearest if len(points) <= 20 * MAPPED_ROWS else roughly_nearest
        places = mapped[find(points.cells, sample.matrix)]
        caveat += (
            f" The map is of {len(sample):,} sampled rows; each other row is put beside a sampled "
            "row like it."
        )
    if len(points) > len(sample) > 1:
        near = nearest_neighbours(mapped, min(4, len(mapped)))[:, -1]
        step = np.median(np.linalg.norm(mapped - mapped[near], axis=1))
        places += np.random.default_rng(0).normal(0, step / 3, places.shape)
    return _on_axes(digest("tsne", points), "t-SNE", places, caveat)


def _tsne(rows: Floats) -> Floats:
    """In stages, each from the last one's map, as scikit-learn reports no progress of its own."""
    with libraries.LOCK:
        from sklearn.manifold import TSNE

    centred = rows - rows.mean(axis=0)
    scores = centred @ principal_axes(centred, MAPPED_DIRECTIONS).T
    scores = np.pad(scores, ((0, 0), (0, max(2 - scores.shape[1], 0))))
    scores /= np.abs(scores).max() or 1
    if len(rows) < 4:  # a plane shows so few as they are
        return scores[:, :2]
    places = scores[:, :2] * 1e-4 / scores[:, 0].std()
    for stage, exaggeration in enumerate(EXAGGERATIONS):
        progress.report(TASK, (stage + 0.5) / len(EXAGGERATIONS))
        places = TSNE(
            perplexity=min(PERPLEXITY, (len(rows) - 1) / 3),
            early_exaggeration=exaggeration,
            max_iter=STEPS,
            init=places,
            random_state=0,
        ).fit_transform(scores)
    return np.asarray(places, float)


def _on_axes(key: str, title: str, places: Floats, caveat: str) -> Projection:
    x, y = (Axis(digest(key, at), f"{title} {at + 1}", places[:, at]) for at in range(2))
    return Projection(x, y, caveat)
