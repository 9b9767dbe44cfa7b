"""The dendrogram, and the controls that stay in step with its cut line."""

from functools import partial

import numpy as np
import streamlit as st

from clustering_core import explaining, figures
from clustering_core.algorithms import ALGORITHMS, Algorithm, Tree
from clustering_core.cache import cached, digest
from clustering_core.figures import dendrogram
from clustering_core.problems import Problem
from clustering_core.run import Run
from clustering_core.shortening import labels
from cutline.dashboard import bridge, charts, controls, edits, names, state, text
from cutline.dashboard.scatter import COLOURS, Scatter
from cutline.document import Charts

METHODS = [name for name, kind in ALGORITHMS.items() if kind.grows_tree]


def run_with_tree() -> Run:
    """The current result if it has a tree; otherwise a tree to look at, not yet in use."""
    work = state.work()
    if work.algorithm.grows_tree:
        run = state.run()
        edits.status(run)
        if run.analysis.edits:
            text.line("The tree shows the clusters as they were before the edits.", quiet=True)
        return state.work().run(state.work().algorithm)
    return work.run(state.algorithm(METHODS[0]))


def cut_controls(run: Run) -> None:
    algorithm = _as_left(run)
    controls.method(algorithm, METHODS, key="tree-method", help=algorithm.summary)
    controls.setting(algorithm, "k", state.change, shown=run.clustering.k)
    height = _height(run)
    controls.bound(
        partial(st.number_input, value=None, placeholder="automatic"),
        "Height",
        key="cut-height",
        value=height,
        on_change=partial(_cut_at_height, algorithm.name),
        step=controls.step_for(height),
        format="%.4g",
        help="Branches that join above this height are separate clusters. Left empty, "
        "the cut is in the widest gap.",
    )
    controls.settings(algorithm, state.change, without=("k", "height"))


def widest_gap(run: Run) -> None:
    controls.button(
        "Widest gap",
        partial(_cut, run.analysis.algorithm.name, None, None),
        key="widest-gap",
        size="small",
        help="Put the line where it can move furthest without changing the clusters.",
    )


def show(scatter: Scatter, height: int) -> None:
    run = scatter.run
    algorithm = _as_left(run)
    cut = {"k": run.clustering.k, "cutHeight": _height(run), "names": names.numbered(run)}
    picture = dendrogram(run, names.legend(run), _height(run), row_names=True)
    bridge.mount(
        "dendrogram",
        {"height": height, "picture": charts.as_data(picture), **cut, **COLOURS},
        key="dendrogram",
        bulk=_bulk(scatter, algorithm.with_setting("k", 1)),
        on_event=lambda cut: _cut(algorithm.name, cut["k"], cut["height"]),
    )


def _as_left(run: Run) -> Algorithm:
    """With k still open if it was, so that another linkage starts in its own widest gap."""
    return state.algorithm(run.analysis.algorithm.name)


def _tree(run: Run) -> Tree:
    assert run.clustering.tree
    return run.clustering.tree


def _height(run: Run) -> float:
    """The analysis records k, which outlasts a change of scale; the line stays where it was put."""
    height = state.document().charts.cut_height
    if height is not None and _tree(run).count_at(height) == run.clustering.k:
        return height
    return float(run.clustering.used["height"])


def _cut(method: str, k: int | None, height: float | None) -> None:
    state.edit(Charts, cut_height=height)
    state.change(state.algorithm(method).changed(k=k, height=None))


def _cut_at_height(method: str, height: float | None) -> None:
    if height is not None and height < 0:
        raise Problem("bad_setting", "The height can't be negative. Type 0 or more.")
    tree = _tree(state.work().run(state.algorithm(method)))
    _cut(method, None if height is None else tree.count_at(height), height)


@cached
def _bulk(scatter: Scatter, uncut: Algorithm) -> bridge.Bulk:
    run, tree = scatter.run, _tree(scatter.run)
    row_of_leaf = np.empty(len(tree.leaf_sizes), int)
    row_of_leaf[tree.leaf_of_row] = np.arange(len(tree.leaf_of_row))
    profiles = figures.leaf_profiles(run.features, tree)
    data = {
        "treeKey": digest(run.features.points, uncut),
        "first": tree.merges[:, 0].astype(int),
        "second": tree.merges[:, 1].astype(int),
        "heights": tree.merges[:, 2],
        "leafSizes": np.bincount(tree.leaf_of_row),
        "leafWeights": None if run.weights is None else tree.leaf_sizes,
        "leafNames": explaining.row_names(run, row_of_leaf),
        "founders": figures.founders(tree),
        "profiles": [
            {"name": name, "values": (np.clip(values / 2.5, -1, 1) * 127).astype(np.int8)}
            for name, values in zip(labels(list(profiles), 20), profiles.values(), strict=True)
        ],
        "rows": scatter.key,
        "leafOfRow": tree.leaf_of_row[scatter.rows].astype(int),
    }
    return bridge.bulk(digest(scatter, uncut), data)
