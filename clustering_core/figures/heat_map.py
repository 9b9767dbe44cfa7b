"""The clustered heat map: which columns it shows, its cells, and the order of both sides.

The screen, the saved picture, the report and the slides all draw this one value. The table's rows
run across under their tree, and its columns run down.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from clustering_core import explaining
from clustering_core.algorithms import Tree
from clustering_core.algorithms.agglomerative import Agglomerative, Linkage
from clustering_core.arrays import Floats, Ints
from clustering_core.cache import cached, digest, remembered
from clustering_core.explaining import HeatMapSettings
from clustering_core.figures.dendrogram import larger_first, leaf_order, optimally_ordered
from clustering_core.figures.heat_colours import Key, Strip, strips_of
from clustering_core.numerics import Distances, embed, first_rows, gower
from clustering_core.preparing import (
    Categories,
    Features,
    Measure,
    mean_and_deviation,
    values_of,
    vocabulary,
    words_of,
)
from clustering_core.preparing.varying import mostly_logged, spreads
from clustering_core.problems import Problem
from clustering_core.run import Run
from clustering_core.shortening import labels
from clustering_core.wording import count

FEWEST_MEASURES = 10  # columns of numbers, with which the columns' order is worth finding
MOST_UNDER_TREE = 60  # with fewer of those
MOST_COLUMNS = 1_000
MOST_CELLS = 2_000_000
MOST_ORDERED = 500  # leaves; finding their best order takes up to the fourth power of that
PROPOSED = HeatMapSettings()


@dataclass(frozen=True, eq=False)
class Cells:
    """Shape (columns, leaves), with NaN where there is no value."""

    key: str
    names: tuple[str, ...]
    values: Floats  # in the file's units
    scores: Floats  # z-scores of the columns as prepared
    logged: bool  # most of them
    unit: str  # if they share one
    note: str  # says which columns, unless they are all there


@dataclass(frozen=True, eq=False)
class HeatMap:
    """A leaf is a row, a small group of a large table's rows, or a whole cluster."""

    cells: Cells
    settings: HeatMapSettings
    row_tree: Tree | None  # each tree's first branch is drawn first
    column_tree: Tree | None
    leaf_names: list[str]
    leaf_clusters: Ints
    strips: tuple[Strip, ...]
    colour_key: Key
    extent: str  # such as "28 rows"
    method: str

    @classmethod
    def of(cls, run: Run, settings: HeatMapSettings = PROPOSED, most: int = MOST_COLUMNS) -> Self:
        """Of every row, and up to `most` columns."""
        tree, features = _tree(run), run.features
        two_way, leaves = is_two_way(features), len(tree.leaf_sizes)
        most = min(most, MOST_CELLS // leaves if two_way else MOST_UNDER_TREE)
        grown = digest(features.points, run.analysis.algorithm.with_setting("k", 1))
        cells = remembered(
            ("heat map", grown, most), lambda: _cells(features, tree.leaf_of_row, most, 1, grown)
        )
        settings = settings if two_way else HeatMapSettings(column_tree=False, strips=())

        def of_leaves() -> tuple[Ints, list[str], tuple[Strip, ...]]:
            first, sizes = first_rows(tree.leaf_of_row, leaves), np.bincount(tree.leaf_of_row)
            pairs = zip(explaining.row_names(run, first), sizes.tolist(), strict=True)
            names = [name if size == 1 else count(size, "row") for name, size in pairs]
            return first, names, strips_of(features, settings.strips, tree.leaf_of_row)

        first, names, strips = remembered(("leaves", grown, features, settings.strips), of_leaves)
        return cls(
            cells,
            settings,
            ordered_rows(run, settings),
            _column_tree(run, cells, tree.leaf_sizes, settings),
            names,
            run.clustering.labels[first],
            strips,
            _key(cells, settings, 2.5),
            count(len(features.rows), "row"),
            _method(run),
        )

    @classmethod
    def of_clusters(cls, run: Run, settings: HeatMapSettings, most: int, fewest: int) -> Self:
        """Of the clusters' averages. A value with under `fewest` rows behind it plays no part."""
        clustering, k = run.clustering, run.clustering.k
        cells = _cells(run.features, clustering.labels - 1, most, fewest, digest(run, fewest))
        sizes = run.features.points.sizes(clustering.labels)[1:]
        top = None if run.analysis.edits else _top(ordered_rows(run, settings), k)
        return cls(
            cells,
            settings,
            top,
            _column_tree(run, cells, np.where(clustering.sizes < fewest, 0, sizes), settings),
            [count(size, "row") for size in clustering.sizes.tolist()],
            np.arange(1, k + 1),
            (),
            _key(cells, settings, 2),
            count(k, "cluster"),
            f"Each cell is a cluster’s average. {_method(run)}",
        )

    @cached_property
    def across(self) -> Ints:
        """The leaves from left to right."""
        return leaf_order(self.row_tree) if self.row_tree else np.arange(len(self.leaf_names))

    @cached_property
    def down(self) -> Ints:
        """The columns from top to bottom."""
        tree = self.column_tree
        return leaf_order(tree) if tree else np.arange(len(self.cells.names))

    @property
    def groups(self) -> int:
        """Of columns. Those that are exactly alike stay together."""
        tree = self.column_tree
        return min(self.settings.column_groups, tree.count_at(0)) if tree else 1

    @cached_property
    def column_groups(self) -> Ints:
        """From top to bottom, counting up from 0."""
        if not (tree := self.column_tree):
            return np.zeros(len(self.down), int)
        return pd.factorize(tree.cut_leaves(self.groups)[self.down])[0]

    @property
    def column_labels(self) -> list[str]:
        """From top to bottom."""
        short = labels(self.cells.names, 20)
        return [short[at] for at in self.down]

    def arranged(self, cells: Floats) -> Floats:
        return cells[np.ix_(self.down, self.across)]

    @property
    def shades(self) -> Floats:
        """Each cell as drawn, by its place on the key: -1 and 1 are the key's ends."""
        return self.colour_key.place(self.arranged(self._shown))

    @property
    def frame(self) -> pd.DataFrame:
        """The cells as drawn, in the key's units."""
        index = pd.MultiIndex.from_arrays(
            [[*map(letters, self.column_groups)], [self.cells.names[at] for at in self.down]],
            names=["group", "column"],
        )
        names = [self.leaf_names[at] for at in self.across]
        return pd.DataFrame(self.arranged(self._shown), index, names)

    @property
    def _shown(self) -> Floats:
        return self.cells.values if self.settings.colours == "values" else self.cells.scores


def letters(group: int) -> str:
    """A to Z and then AA, since numbers are the clusters'."""
    return (letters(group // 26 - 1) if group >= 26 else "") + chr(ord("A") + group % 26)


def is_two_way(features: Features) -> bool:
    """Whether the columns are worth a tree and a picture of their own."""
    measures = sum(isinstance(each, Measure) for each in features.fitted.columns)
    return measures >= FEWEST_MEASURES or bool(features.preparation.most_varying)


def has_column_tree(features: Features, settings: HeatMapSettings) -> bool:
    """Unless asked, not for weeks and the like, which have an order already."""
    if settings.column_tree is not None:
        return settings.column_tree
    # Gene 1 to Gene 500 count up too, but their order means nothing.
    words = {name: set(words_of(name)) for name in features.preparation.clustered}
    timed = {name for name, own in words.items() if not own or own & vocabulary.PERIOD}
    if 2 * len(timed) > len(words):
        timed &= {
            name for span in explaining.spans(features) if span.is_series for name in span.names
        }
    return 2 * len(timed) <= len(words)


def ordered_rows(run: Run, settings: HeatMapSettings) -> Tree:
    """The run's tree, turned as every picture shows it."""
    tree, points, metric = _tree(run), run.features.points, _rule(run)[1]
    small = tree.exact and 2 < len(points) <= MOST_ORDERED
    optimal = settings.optimal_order and small and is_two_way(run.features)

    def turned() -> Tree:
        if not optimal:
            return larger_first(tree)
        matrix = (gower(points)[0] if metric == "gower" else points).cells[:]
        return optimally_ordered(tree, _distances(matrix, metric))

    uncut = run.analysis.algorithm.with_setting("k", 1)
    return remembered(("ordered rows", points, uncut, optimal), turned)


def _tree(run: Run) -> Tree:
    if not run.clustering.tree:
        title = run.analysis.algorithm.title
        message = f"A heat map is ordered by a tree, and {title} grows none."
        raise Problem("no_tree", f"{message} Use the agglomerative or divisive method.")
    return run.clustering.tree


def _rule(run: Run) -> tuple[Linkage, str]:
    """The linkage and distance of the rows' tree, or those nearest to a divisive one's."""
    method = run.analysis.algorithm
    return (method.linkage, method.metric) if isinstance(method, Agglomerative) else _DIVISIVE


_DIVISIVE: tuple[Linkage, str] = ("ward", "euclidean")


def _method(run: Run) -> str:
    (linkage, metric), names = _rule(run), Agglomerative.labels
    words = f"{names[linkage]} linkage, {names[metric]} distance."
    if not isinstance(run.analysis.algorithm, Agglomerative):
        words = f"Rows: {run.analysis.algorithm.title}. Any tree of columns: {words}"
    columns = [each.column for each in run.features.fitted.columns]
    if 0 < (logged := sum(column.log for column in columns)) < len(columns):
        words += f" A log was taken of {logged:,} of the {len(columns):,} columns."
    if run.features.fitted.by_shape:
        words += " Each row was scaled on its own before the z-scores."
    if kept := run.features.preparation.most_varying:
        words += f" Clustered on the {count(kept, 'most varying column')}."
    return words + " The clusters were edited by hand." * bool(run.analysis.edits)


def _distances(matrix: Floats, metric: str) -> Floats:
    """Condensed, as SciPy takes them."""
    from scipy.spatial.distance import pdist, squareform

    if metric in ("manhattan", "gower"):
        return pdist(matrix, "cityblock")
    if metric != "euclidean":
        matrix = embed(matrix, "cosine" if metric == "cosine" else "correlation")
    # Differences are exact, and a matrix product is far quicker.
    among = Distances.to(matrix, exact=len(matrix) * matrix.size < 2e7)
    squares = np.maximum(squareform(among.squares(among.rows), checks=False), 0)
    return np.sqrt(squares) if metric == "euclidean" else squares / 2


def _column_tree(
    run: Run, cells: Cells, sizes: Floats | Ints, settings: HeatMapSettings
) -> Tree | None:
    """Over the columns' z-scores, where an empty cell counts as average."""
    from scipy.cluster import hierarchy

    columns, (linkage, metric) = len(cells.names), _rule(run)
    if columns < 2 or not has_column_tree(run.features, settings):
        return None

    def grown() -> Tree:
        by_sum = metric in ("manhattan", "gower")
        scores = np.nan_to_num(cells.scores) * (sizes if by_sum else np.sqrt(sizes))
        # Z-scores are centred already, with the rows' weights.
        distances = _distances(scores, "cosine" if metric == "correlation" else metric)
        merges = hierarchy.linkage(distances, linkage)
        tree = Tree(merges, np.arange(columns), np.ones(columns, int), exact=True)
        if settings.optimal_order and 2 < columns <= MOST_ORDERED:
            return optimally_ordered(tree, distances)
        return larger_first(tree)

    return remembered(("column tree", cells, linkage, metric, settings.optimal_order), grown)


def _top(tree: Tree, k: int) -> Tree:
    """The part above the cut, with the clusters as its leaves."""
    leaves, of_leaf = len(tree.leaf_sizes), tree.cut_leaves(k) - 1
    nodes = of_leaf.tolist()
    for at, first in enumerate(tree.merges[:, 0].astype(int).tolist()):
        nodes.append(nodes[first] if at < leaves - k else at - leaves + 2 * k)
    merges = tree.merges[leaves - k :].copy()
    merges[:, :2] = np.take(nodes, merges[:, :2].astype(int))
    return Tree(merges, np.arange(k), np.bincount(of_leaf, tree.leaf_sizes), exact=False)


def _cells(features: Features, leaf_of_row: Ints, most: int, fewest: int, key: str) -> Cells:
    """Averages of the cells that aren't empty, where a leaf has `fewest` of those."""
    fitted, table, weights = features.fitted, features.table, features.points.weights
    matrix, leaves = features.points.cells, int(leaf_of_row.max()) + 1
    if fitted.projection:  # a component means nothing to the reader
        matrix = fitted.cells(
            [values_of(table, f.column).take(features.rows) for f in fitted.columns]
        )
    owners = [(each, name) for each in fitted.columns for name in each.names]
    measures = [each.column for each in fitted.columns if isinstance(each, Measure)]
    # A location has three matrix columns, and is shown as its two of degrees.
    up = fitted.place[2:]
    shown, note = [at for at in range(len(owners)) if at not in up], ""
    if len(shown) > most:
        how = " on a log scale" * mostly_logged(measures)
        note = f"Shown: the {most:,} of {len(shown):,} columns that vary most{how}."
        shown = sorted([at for at in _by_spread(features) if at not in up][:most])

    names, values, scores = [], [], []
    for at in shown:
        each, name = owners[at]
        prepared = np.ascontiguousarray(matrix[:, at])
        given = values_of(table, each.column).numbers[features.rows]
        known = ~np.isnan(given)
        if isinstance(each, Categories):
            given = (prepared > 0).astype(float)
            if np.count_nonzero(given[known]) < fewest:  # its name is a cell
                continue
        elif each.axes:
            name, prepared = each.column.name, given
        known &= (np.bincount(leaf_of_row, known, leaves) >= fewest)[leaf_of_row]
        leaf, own = leaf_of_row[known], None if weights is None else weights[known]
        middle, spread = mean_and_deviation(prepared[known], own) if len(leaf) else (0, 0)
        totals = np.bincount(leaf, own, leaves).astype(float)
        shares = (1 if own is None else own) / totals[leaf]
        for found, cells in ((values, given), (scores, (prepared - middle) / (spread or 1))):
            found.append(np.where(totals, np.bincount(leaf, shares * cells[known], leaves), np.nan))
        names.append(table.codebook.title(name))
    unit, *other_units = {table.units.get(owners[at][0].column.name, "") for at in shown}
    return Cells(
        digest(key, most),
        tuple(names),
        np.reshape(values, (-1, leaves)),
        np.reshape(scores, (-1, leaves)),
        mostly_logged(measures),
        "" if other_units else unit,
        note,
    )


@cached
def _by_spread(features: Features) -> list[int]:
    """The columns before any PCA, most varying first. Numbers come before categories."""
    fitted, weights = features.fitted.columns, features.points.weights
    values = [values_of(features.table, f.column).take(features.rows, weights) for f in fitted]
    numbers = [at for at, each in enumerate(fitted) if isinstance(each, Measure)]
    found = spreads([fitted[at].column for at in numbers], [values[at] for at in numbers])
    spread_of, ranks = dict(zip(numbers, found.tolist(), strict=True)), []
    for at, each in enumerate(fitted):
        if isinstance(each, Categories):
            shares = np.bincount(each.places(values[at]), minlength=len(each.names))
            ranks += [(1, -own * (len(features.rows) - own)) for own in shares.tolist()]
        else:
            ranks += [(0, -spread_of.get(at, 0))] * len(each.names)
    return sorted(range(len(ranks)), key=ranks.__getitem__)


def _key(cells: Cells, settings: HeatMapSettings, strongest: float) -> Key:
    if settings.colours == "z_scores":
        return Key.of_scores(strongest, cells.logged)
    return remembered(("key", cells), lambda: Key.of_values(cells.values, cells.unit, cells.logged))
