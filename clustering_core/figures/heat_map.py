"""The clustered heat map: the order of both its sides, and what goes around its cells.

The screen, the saved picture, the report and the slides all draw this one value. The table's rows
run across under their tree, and its columns run down.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from clustering_core import explaining
from clustering_core.algorithms import Tree
from clustering_core.algorithms.agglomerative import Agglomerative, Linkage
from clustering_core.arrays import Floats, Ints
from clustering_core.cache import digest, remembered
from clustering_core.explaining import HeatMapSettings
from clustering_core.figures.dendrogram import (
    larger_first,
    leaf_order,
    optimally_ordered,
    pruned,
    top_of,
)
from clustering_core.figures.heat_cells import HeatCells, most_varying
from clustering_core.figures.heat_colours import Key, Strip, strips_of
from clustering_core.numerics import Distances, embed, first_rows, gower
from clustering_core.preparing import (
    Features,
    Measure,
    vocabulary,
    words_of,
)
from clustering_core.problems import Problem
from clustering_core.reading.cells import letter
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
class HeatMap:
    """A leaf is a row, a small group of a large table's rows, or a whole cluster."""

    cells: HeatCells
    settings: HeatMapSettings
    row_tree: Tree | None  # each tree's first branch is drawn first
    column_tree: Tree | None
    group_of: Ints  # each column's group, counted from 0 at the top
    leaf_names: list[str]
    leaf_clusters: Ints
    strips: tuple[Strip, ...]
    colour_key: Key
    extent: str  # such as "28 rows"
    method: str

    @classmethod
    def of(cls, run: Run, settings: HeatMapSettings = PROPOSED, most: int = MOST_COLUMNS) -> Self:
        """Of every row. With at `most` a few columns, they keep the order and groups of all."""
        tree, features = _tree(run), run.features
        two_way, leaves = is_two_way(features), len(tree.leaf_sizes)
        settings = settings if two_way else HeatMapSettings(column_tree=False, strips=())
        room = min(MOST_COLUMNS, MOST_CELLS // leaves) if two_way else MOST_UNDER_TREE
        grown = digest(features.points, run.analysis.algorithm.with_setting("k", 1))

        def of_columns() -> HeatCells:
            return HeatCells.of(features, most_varying(features, room), tree.leaf_of_row, 1, grown)

        def of_leaves() -> tuple[Ints, list[str], tuple[Strip, ...]]:
            first, sizes = first_rows(tree.leaf_of_row, leaves), np.bincount(tree.leaf_of_row)
            pairs = zip(explaining.row_names(run, first), sizes.tolist(), strict=True)
            names = [name if size == 1 else count(size, "row") for name, size in pairs]
            return first, names, strips_of(features, settings.strips, tree.leaf_of_row)

        cells = remembered(("heat map", grown), of_columns)
        first, names, strips = remembered(("leaves", grown, features, settings.strips), of_leaves)
        column_tree = _column_tree(run, cells, tree.leaf_sizes, settings)
        whole = cls(
            cells,
            settings,
            ordered_rows(run, settings),
            column_tree,
            _groups(column_tree, settings.column_groups, len(cells.names)),
            names,
            run.clustering.labels[first],
            strips,
            _key(cells, settings, 2.5),
            count(len(features.rows), "row"),
            _method(run),
        )
        if most >= len(cells.names):
            return whole
        return whole._with(
            HeatCells.of(features, most_varying(features, most), tree.leaf_of_row, 1, grown)
        )

    @classmethod
    def of_clusters(cls, run: Run, settings: HeatMapSettings, most: int, fewest: int) -> Self:
        """Of the clusters' averages. A value with under `fewest` rows behind it is in no cell."""
        whole, clustering, k = cls.of(run, settings), run.clustering, run.clustering.k
        shown = most_varying(run.features, min(most, len(whole.cells.names)))
        cells = HeatCells.of(
            run.features, shown, clustering.labels - 1, fewest, digest(run, fewest)
        )
        return replace(
            whole._with(cells),
            row_tree=None if run.analysis.edits else top_of(ordered_rows(run, settings), k),
            leaf_names=[count(size, "row") for size in clustering.sizes.tolist()],
            leaf_clusters=np.arange(1, k + 1),
            strips=(),
            colour_key=_key(cells, settings, 2),
            extent=count(k, "cluster"),
            method=f"Each cell is a cluster’s average. {whole.method}",
        )

    def _with(self, cells: HeatCells) -> Self:
        """Which are of some of its columns."""
        kept = np.isin(self.cells.places, cells.places)
        tree = self.column_tree and pruned(self.column_tree, kept)
        return replace(self, cells=cells, column_tree=tree, group_of=self.group_of[kept])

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
        return int(self.group_of.max()) + 1

    def column_labels(self, longest: int) -> list[str]:
        """From top to bottom."""
        short = labels(self.cells.names, longest)
        return [short[at] for at in self.down]

    def arranged(self, cells: Floats) -> Floats:
        return cells.take(self.down, axis=0).take(self.across, axis=1)

    @property
    def shades(self) -> Floats:
        """Each cell as drawn, by its place on the key: -1 and 1 are the key's ends."""
        return self.colour_key.place(self.arranged(self._shown))

    @property
    def frame(self) -> pd.DataFrame:
        """The cells as drawn, in the key's units."""
        index = pd.MultiIndex.from_arrays(
            [[*map(letters, self.group_of[self.down])], [self.cells.names[at] for at in self.down]],
            names=["group", "column"],
        )
        names = [self.leaf_names[at] for at in self.across]
        return pd.DataFrame(self.arranged(self._shown), index, names)

    @property
    def _shown(self) -> Floats:
        return self.cells.values if self.settings.colours == "values" else self.cells.scores


def letters(group: int) -> str:
    """A to Z and then AA, since numbers are the clusters'."""
    return letter(int(group) + 1)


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
        message = f"A heat map is ordered by a tree, and this method ({title}) grows none."
        raise Problem("no_tree", f"{message} Use the agglomerative or divisive method.")
    return run.clustering.tree


def _rule(run: Run) -> tuple[Linkage, str]:
    """The linkage and distance of the rows' tree, or those nearest to a divisive one's."""
    method = run.analysis.algorithm
    if isinstance(method, Agglomerative):
        return method.linkage, method.metric
    return "ward", "euclidean"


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
    if (kept := run.features.preparation.most_varying) and kept <= len(columns):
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
    run: Run, cells: HeatCells, sizes: Floats | Ints, settings: HeatMapSettings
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


def _groups(tree: Tree | None, k: int, columns: int) -> Ints:
    """Columns that are exactly alike stay together, so there may be fewer than k."""
    if not tree:
        return np.zeros(columns, int)
    order = leaf_order(tree)
    return pd.factorize(tree.cut_leaves(min(k, tree.count_at(0)))[order])[0][order.argsort()]


def _key(cells: HeatCells, settings: HeatMapSettings, strongest: float) -> Key:
    if settings.colours == "z_scores":
        return Key.of_scores(strongest, cells.logged)
    return remembered(("key", cells), lambda: Key.of_values(cells.values, cells.unit, cells.logged))
