"""What a scatter plot can have on an axis: a column, a principal component, or a map's side."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from clustering_core import libraries
from clustering_core.algorithms import Clustering
from clustering_core.arrays import Floats, Ints, SparseMatrix, centred, held
from clustering_core.cache import cached, digest
from clustering_core.figures.maps import Map
from clustering_core.numerics import middle, principal_axes, squared_lengths, weighed
from clustering_core.points import Points
from clustering_core.preparing import Features
from clustering_core.problems import Notice
from clustering_core.reading import Table
from clustering_core.run import Run

LITTLE_SHOWN = 0.5
_CELLS = 500_000  # shares of variance are estimated from about this many

AxisName = str | int  # a column's name, or a component's number from 1, or IN_ORDER

IN_ORDER = 0  # of the rows in the file, for when there is only one column to plot
COMPONENTS = 3
EXACT_DIRECTIONS = 1_000  # up to here, exact components take less time than loading scikit-learn
MOST_LEVELS = 30
STACKED_LEVELS = 12  # with this few values, points would hide behind each other


@dataclass(frozen=True, eq=False)
class Axis:
    key: str
    title: str
    values: Floats  # for each matrix row; NaN where the cell is empty; milliseconds for a date
    kind: Literal["number", "date"] = "number"
    ticks: tuple[str, ...] | None = None  # the categories at 0, 1, 2...
    spread: Floats | None = None
    map: Map | None = None  # of which this is a side

    @property
    def placed(self) -> Floats:
        """Where the points are drawn."""
        return self.values if self.spread is None else self.values + self.spread


def axis_names(table: Table, features: Features) -> list[AxisName]:
    shares = _components(features.points)[1]
    columns = _plottable_columns(table)
    return [*range(1, len(shares) + 1), *columns, *[IN_ORDER] * (len(columns) == 1)]


def default_axes(table: Table, features: Features, clustered: list[str]) -> tuple[AxisName, ...]:
    """The columns themselves if two show everything; otherwise the two widest components."""
    names = axis_names(table, features)
    own = [name for name in clustered if name in names]
    if len(clustered) > 2 or not own:
        return 1, names[min(1, len(names) - 1)]
    others = [name for name in names if name not in own and isinstance(name, str)]
    ranked: list[AxisName] = [*own, *others, IN_ORDER]
    return tuple(ranked[:2])


def map_axes(found: Map) -> tuple[Axis, ...]:
    return tuple(
        Axis(digest(found, title), title, values, map=found)
        for title, values in zip(("Across", "Up"), found.places.T, strict=True)
    )


def first_axes(features: Features) -> tuple[Axis, ...]:
    """What is shown until the analyst chooses: the map, for a result that is grouped by place."""
    if features.preparation.clustered_location and (found := Map.of(features)):
        return map_axes(found)
    names = default_axes(features.table, features, features.preparation.clustered)
    return tuple(axis(features, name) for name in names)


def is_wide(features: Features) -> bool:
    """Whether the best two axes hold too little of the variance to go by."""
    return bool(_components(features.points)[1][:2].sum() < LITTLE_SHOWN)


def made_axis(name: AxisName) -> str:
    return "Order in the file" if name == IN_ORDER else f"Component {name}"


def _title(features: Features, name: AxisName) -> str:
    if isinstance(name, str):
        return features.table.codebook.title(name)
    if name == IN_ORDER:
        return made_axis(name)
    return f"{made_axis(name)} ({_components(features.points)[1][name - 1]:.0%} of variance)"


@cached
def axis(features: Features, name: AxisName) -> Axis:
    key, title = digest(features, name), _title(features, name)
    if name == IN_ORDER:
        return Axis(key, title, features.rows + 1.0)
    if isinstance(name, int):
        return Axis(key, title, _components(features.points)[0][:, name - 1])
    column = features.column(name)
    if pd.api.types.is_datetime64_any_dtype(column):
        since_1970 = column.dt.tz_localize(None) - pd.Timestamp(0)
        return Axis(key, title, since_1970.dt.total_seconds().to_numpy() * 1000, "date")
    ticks = None
    if pd.api.types.is_bool_dtype(column) or not pd.api.types.is_numeric_dtype(column):
        codes, levels = pd.factorize(column, sort=True)
        values, ticks = np.where(codes < 0, np.nan, codes), tuple(map(str, levels))
    else:
        values = column.to_numpy(float, na_value=np.nan)
        values = np.where(np.isfinite(values), values, np.nan)
    return Axis(key, title, values, ticks=ticks, spread=_spread(values, name, bool(ticks)))


def _spread(values: Floats, name: str, categories: bool) -> Floats | None:
    levels = np.sort(pd.unique(values[~np.isnan(values)]))
    if not categories and not 1 < len(levels) <= min(STACKED_LEVELS, len(values) / 4):
        return None
    step = np.diff(levels).min() if len(levels) > 1 else 1.0
    random = np.random.default_rng(int(digest(name), 16))
    return random.uniform(-0.25 * step, 0.25 * step, len(values))


@cached
def _plottable_columns(table: Table) -> list[str]:
    return [
        name
        for name, kind in table.kinds.items()
        if kind in ("number", "date", "yes_no") or table.frame[name].nunique() <= MOST_LEVELS
    ]


@cached
def _components(points: Points) -> tuple[Floats, Floats]:
    """Each row's first components, and each component's share of the variance."""
    cells = points.cells
    # Less their mean, sparse rows would be full. scikit-learn takes it off as it goes.
    rows = held(centred(cells, middle(cells) if isinstance(cells, SparseMatrix) else cells.mean(0)))
    if isinstance(rows, np.ndarray) and not rows.any():
        return rows[:, :1], np.ones(1)
    count = min(COMPONENTS, *rows.shape)
    if not isinstance(rows, np.ndarray) or min(rows.shape) > EXACT_DIRECTIONS:
        with libraries.LOCK:
            from sklearn.decomposition import PCA

        pca = PCA(count, copy=False, random_state=0)
        return pca.fit_transform(rows), pca.explained_variance_ratio_
    axes = principal_axes(rows, count)
    # As in scikit-learn, each points the way of its heaviest column.
    axes *= np.sign(np.take_along_axis(axes, np.abs(axes).argmax(axis=1)[:, None], axis=1))
    scores = rows @ np.pad(axes, ((0, count - len(axes)), (0, 0))).T
    return scores, squared_lengths(scores.T) / squared_lengths(rows).sum()


@cached
def hidden_variance(run: Run, axes: tuple[AxisName, ...]) -> tuple[Notice, ...]:
    """A notice if a straight-line fit on the plot's axes accounts for little of the variance."""
    if not axes:  # a projection says for itself what it hides
        return ()
    rows = np.arange(0, len(run.features.points), run.features.points.cells.size // _CELLS + 1)
    matrix = run.features.points.cells[rows]
    matrix = matrix - matrix.mean(axis=0)
    matrix /= np.abs(matrix).max() or 1  # squares of huge or tiny values leave the range of floats
    plot = pd.DataFrame({name: axis(run.features, name).values[rows] for name in axes})
    plot /= plot.abs().max()
    places = ((plot - plot.mean()) / plot.std()).fillna(0).to_numpy()
    shown, total = np.sum((places @ np.linalg.lstsq(places, matrix)[0]) ** 2), np.sum(matrix**2)
    if shown >= LITTLE_SHOWN * total:
        return ()
    template = (
        "The scatter plot shows only {share:.0%} of the variance, so clusters that overlap in it "
        "may be apart in other columns. Try {other}, and judge by the verdict and the profiles."
    )
    other = "another view" if is_wide(run.features) else "other axes"
    return (Notice("view_shows_little", template, share=float(shown / total), other=other),)


def centres(x: Axis, y: Axis, clustering: Clustering, weights: Floats | None) -> Floats:
    """Where to mark clusters 1 to k: shape (2, k)."""
    if clustering.medoids is not None:
        return np.stack([x.values[clustering.medoids], y.values[clustering.medoids]])
    if x.map:
        return x.map.centres(clustering.labels, weights).T
    return np.stack([cluster_means(each.values, clustering.labels, weights) for each in (x, y)])


def cluster_means(values: Floats, labels: Ints, weights: Floats | None = None) -> Floats:
    """Where clusters 1 to k lie along an axis, by the cells that are filled in; else NaN."""
    groups, count = np.where(np.isfinite(values), labels, 0), labels.max() + 1
    sums, sizes = (np.bincount(groups, of, count)[1:] for of in (weighed(values, weights), weights))
    return np.asarray(np.divide(sums, sizes, np.full(len(sums), np.nan), where=sizes > 0))
