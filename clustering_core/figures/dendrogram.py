"""The tree as a still picture, and the heat map under its leaves."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np

from clustering_core import explaining
from clustering_core.algorithms import Tree
from clustering_core.arrays import Floats
from clustering_core.figures.colours import MOST_DRAWN, NOISE_COLOUR, Legend
from clustering_core.figures.drawing import Figure, Trace, figure, literal, named_axis, trace
from clustering_core.numerics import first_rows, group_means
from clustering_core.preparing import Features
from clustering_core.run import Run
from clustering_core.wording import count, number

MOST_ENDS = 80
USUAL_ENDS = 48
MOST_FEATURES = 60
MAIN_BRANCHES = 10

Path = list[tuple[float | None, float | None]]
LIFT = (None, None)


@dataclass(frozen=True)
class Branch:
    rows: int
    cluster: int  # 0 if it holds several
    height: float
    first_row: int = 0
    parts: tuple["Branch", ...] = ()


def dendrogram(run: Run, legend: Legend, cut: float, row_names: bool) -> Figure:
    """For a run that has a tree. The larger branch goes left, as on screen.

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

    place(_top(run))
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


def _top(run: Run) -> Branch:
    """The root, over the last merges only."""
    tree, k, labels = run.clustering.tree, run.clustering.k, run.clustering.labels
    assert tree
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
        left, right = sorted(map(branch, map(int, tree.merges[merge, :2])), key=lambda b: -b.rows)
        cluster = left.cluster if left.cluster == right.cluster else 0
        height = float(tree.heights[merge])
        made[leaves + merge] = Branch(left.rows + right.rows, cluster, height, parts=(left, right))
    return branch(2 * leaves - 2)


def _a_leaf(tree: Tree, node: int) -> int:
    leaves = len(tree.leaf_sizes)
    while node >= leaves:
        node = int(tree.merges[node - leaves, :2].min())
    return node


def leaf_profiles(features: Features, tree: Tree) -> dict[str, Floats]:
    """For each prepared feature, how many standard deviations each leaf is from the average.

    Of a wide table, those with most of their variance between the tree's main branches, in their
    own order. Variance alone would not do, since scaling gives every feature the same.
    """
    matrix, leaves = features.points.matrix, len(tree.leaf_sizes)
    middles, spreads = matrix.mean(axis=0), matrix.std(axis=0)
    spreads[spreads == 0] = 1
    shown = np.arange(len(middles))
    if len(shown) > MOST_FEATURES:
        # With a branch for every row or two, all of any feature's variance lies between them.
        k = min(MAIN_BRANCHES, leaves // 3 + 2, leaves)
        branches = tree.cut(k) - 1
        scores = (group_means(matrix, branches, k) - middles) / spreads
        between = np.bincount(branches) @ scores**2 / len(matrix)
        shown = np.sort(np.argsort(-between.round(9), kind="stable")[:MOST_FEATURES])
    means = group_means(matrix[:, shown] - middles[shown], tree.leaf_of_row, leaves)
    return {features.names[j]: own / spreads[j] for j, own in zip(shown, means.T, strict=True)}


def leaf_profiles_note(features: Features) -> str:
    """Empty if the heat map shows every feature."""
    if len(features.names) <= MOST_FEATURES:
        return ""
    return (
        f"The heat map shows {MOST_FEATURES} of the {len(features.names):,} features: those that "
        "differ most between the tree’s main branches."
    )
