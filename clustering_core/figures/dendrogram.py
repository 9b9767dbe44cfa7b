"""The order of a tree's branches, and the tree as a still picture."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from clustering_core import explaining
from clustering_core.algorithms import Tree
from clustering_core.arrays import Flags, Floats, Ints
from clustering_core.figures.colours import MOST_DRAWN, NOISE_COLOUR, Legend
from clustering_core.figures.drawing import Figure, Trace, figure, literal, named_axis, trace
from clustering_core.numerics import first_rows
from clustering_core.run import Run
from clustering_core.wording import count, number

MOST_ENDS = 80
USUAL_ENDS = 48

Path = list[tuple[float | None, float | None]]
LIFT = (None, None)


@dataclass(frozen=True)
class Branch:
    rows: int
    cluster: int  # 0 if it holds several
    height: float
    first_row: int = 0
    parts: tuple["Branch", ...] = ()


def larger_first(tree: Tree) -> Tree:
    """The same tree for drawing, where the first of each merge's two branches goes left."""
    sizes, merges = tree.leaf_sizes.tolist(), tree.merges.copy()
    pairs = merges[:, :2].astype(int)
    for first, second in pairs.tolist():
        sizes.append(sizes[first] + sizes[second])
    turned = np.less(*np.take(sizes, pairs.T))
    merges[turned, :2] = pairs[turned, ::-1]
    return replace(tree, merges=merges)


def optimally_ordered(tree: Tree, distances: Floats) -> Tree:
    """Turned so that neighbouring leaves are alike, by SciPy from their condensed distances.

    The mirror image is as good, so the larger of the top two branches goes left.
    """
    from scipy.cluster.hierarchy import optimal_leaf_ordering

    turned = replace(tree, merges=optimal_leaf_ordering(tree.merges, distances))
    if turned.merges[-1, 0] == larger_first(tree).merges[-1, 0]:
        return turned
    return replace(tree, merges=turned.merges[:, [1, 0, 2, 3]])


def leaf_order(tree: Tree) -> Ints:
    """The leaves from left to right."""
    leaves, pairs = len(tree.leaf_sizes), tree.merges[:, :2].astype(int).tolist()
    order, waiting = [], [2 * leaves - 2]
    while waiting:
        if (node := waiting.pop()) < leaves:
            order.append(node)
        else:
            waiting += reversed(pairs[node - leaves])
    return np.array(order)


def top_of(tree: Tree, k: int) -> Tree:
    """The part above the cut, with the clusters as its leaves."""
    leaves, of_leaf = len(tree.leaf_sizes), tree.cut_leaves(k) - 1
    nodes = of_leaf.tolist()
    for at, first in enumerate(tree.merges[:, 0].astype(int).tolist()):
        nodes.append(nodes[first] if at < leaves - k else at - leaves + 2 * k)
    merges = tree.merges[leaves - k :].copy()
    merges[:, :2] = np.take(nodes, merges[:, :2].astype(int))
    return Tree(merges, np.arange(k), np.bincount(of_leaf, tree.leaf_sizes), exact=False)


def pruned(tree: Tree, kept: Flags) -> Tree | None:
    """Over only these leaves, which keep their order and the heights at which they join."""
    leaves, nodes = int(kept.sum()), np.where(kept, np.cumsum(kept) - 1, -1).tolist()
    merges: list[tuple[float, ...]] = []
    for first, second, height, size in tree.merges.tolist():
        pair = nodes[int(first)], nodes[int(second)]
        nodes.append(max(pair) if -1 in pair else leaves + len(merges))
        merges += [(*pair, height, size)] * (-1 not in pair)
    return (
        Tree(np.array(merges), np.arange(leaves), tree.leaf_sizes[kept], False) if merges else None
    )


def dendrogram(
    run: Run, legend: Legend, cut: float, row_names: bool, ordered: Tree | None = None
) -> Figure:
    """For a run that has a tree. The larger branch goes left, unless the tree comes `ordered`.

    Of a large tree, the top branches end in counted wedges.
    """
    lines: dict[int, Path] = defaultdict(list)
    wedges: dict[int, Path] = defaultdict(list)
    ends: list[Branch] = []

    def place(branch: Branch) -> float:
        if not branch.parts:
            ends.append(branch)
            x = len(ends) - 1
            if branch.height:
                top = (x, branch.height)
                wedges[branch.cluster] += [top, (x - 0.4, 0), (x + 0.4, 0), top, LIFT]
            return x
        left, right = map(place, branch.parts)
        lines[branch.cluster] += [(left, branch.height), (right, branch.height), LIFT]
        for part, at in zip(branch.parts, (left, right), strict=True):
            lines[part.cluster] += [(at, branch.height), (at, part.height), LIFT]
        return (left + right) / 2

    assert run.clustering.tree
    place(_top(run, ordered or larger_first(run.clustering.tree)))
    names = explaining.row_names(run, np.array([end.first_row for end in ends]))
    ticks = [
        literal(name, 20) if row_names and end.rows == 1 else count(end.rows, "row")
        for end, name in zip(ends, names, strict=True)
    ]
    traces = [
        _trace(path, legend, cluster, name=legend.label(cluster, 56), showlegend=0 < cluster <= 12)
        for cluster, path in sorted(lines.items())
    ] + [
        _trace(path, legend, cluster, fill="toself", fillcolor=legend.colour(cluster, 0.33))
        for cluster, path in wedges.items()
    ]
    hover = trace(
        "scatter",
        y=[end.height for end in ends],
        opacity=0,
        hovertext=[
            f"{legend.label(end.cluster, 70) if end.cluster else 'Several clusters'}<br>{tick}"
            for end, tick in zip(ends, ticks, strict=True)
        ],
        hoverinfo="text",
        showlegend=False,
    )
    layout = {
        "xaxis": named_axis(ticks)
        | {"range": [-1, len(ends)], "tickangle": -90, "tickfont": {"size": 10}},
        "yaxis": {"title": "Height", "rangemode": "tozero"},
        "legend": {"orientation": "h", "y": 1.02, "yanchor": "bottom", "traceorder": "normal"},
        "height": 480,
        "hovermode": "x",
    }
    cut_line = trace(
        "scatter",
        x=[-1, len(ends)],
        y=[cut, cut],
        mode="lines",
        line={"color": NOISE_COLOUR, "dash": "dash", "width": 1.5},
        name=f"Cut at height {number(cut)}: {count(run.clustering.unedited.k, 'cluster')}",
        hoverinfo="skip",
    )
    return figure([*traces, cut_line, hover], layout)


def _trace(path: Path, legend: Legend, cluster: int, **style: Any) -> Trace:
    x, y = zip(*path, strict=True)
    line = {"color": legend.colour(cluster), "width": 1.5}
    style.setdefault("showlegend", False)
    return trace("scatter", x=x, y=y, mode="lines", line=line, hoverinfo="skip", **style)


def _top(run: Run, tree: Tree) -> Branch:
    """The root, over the last merges only."""
    k, labels = run.clustering.k, run.clustering.labels
    leaves = len(tree.leaf_sizes)
    ends = leaves if leaves <= MOST_ENDS else min(max(USUAL_ENDS, k + MOST_DRAWN), MOST_ENDS)
    end_of_leaf = tree.cut_leaves(ends) - 1
    end_of_row = end_of_leaf[tree.leaf_of_row]
    sizes = np.bincount(end_of_row)
    firsts = first_rows(end_of_row, ends)
    clusters = labels[firsts]
    clusters[end_of_row[labels != clusters[end_of_row]]] = 0
    made: dict[int, Branch] = {}

    def branch(node: int) -> Branch:
        if node in made:
            return made[node]
        end = end_of_leaf[_a_leaf(tree, node)]
        height = float(tree.heights[node - leaves]) if node >= leaves else 0.0
        return Branch(int(sizes[end]), int(clusters[end]), height, int(firsts[end]))

    for merge in range(leaves - ends, leaves - 1):
        left, right = map(branch, map(int, tree.merges[merge, :2]))
        cluster = left.cluster if left.cluster == right.cluster else 0
        height = float(tree.heights[merge])
        made[leaves + merge] = Branch(left.rows + right.rows, cluster, height, parts=(left, right))
    return branch(2 * leaves - 2)


def _a_leaf(tree: Tree, node: int) -> int:
    leaves = len(tree.leaf_sizes)
    while node >= leaves:
        node = int(tree.merges[node - leaves, :2].min())
    return node
