"""The dendrogram, and the controls that stay in step with its cut line."""

from functools import partial
from typing import Any

import streamlit as st

from clustering_core import figures
from clustering_core.algorithms import ALGORITHMS, Algorithm, Tree
from clustering_core.algorithms.agglomerative import Agglomerative
from clustering_core.cache import digest, remembered
from clustering_core.figures import HeatMap, dendrogram
from clustering_core.problems import Problem
from clustering_core.run import Run
from cutline.dashboard import bridge, charts, controls, edits, heat_map, names, state, text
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
        algorithm.title_of("height", run.features.preparation.distance_unit),
        key="cut-height",
        value=height,
        on_change=partial(_cut_at_height, algorithm.name),
        step=controls.step_for(height),
        format="%.4g",
        help="Branches that join above this height are separate clusters. Left empty, "
        "the cut is in the widest gap.",
    )
    if not (isinstance(algorithm, Agglomerative) and figures.is_two_way(run.features)):
        controls.settings(algorithm, state.change, without=("k", "height"))
        return
    controls.setting(algorithm, "linkage", state.change)
    # Correlation is what a heat map is often made with, so Ward doesn't hide it.
    choices = algorithm.with_setting("linkage", "average").choices("metric")
    controls.bound(
        st.selectbox,
        "Distance",
        key="agglomerative-metric",
        value=algorithm.metric,
        on_change=partial(_measure_by, algorithm.name),
        options=choices,
        help=f"{Agglomerative.model_fields['metric'].description} Any other changes it to average.",
    )


def _measure_by(method: str, metric: str) -> None:
    algorithm = state.algorithm(method)
    if metric not in algorithm.choices("metric"):
        algorithm = algorithm.with_setting("linkage", "average")
    state.change(algorithm.with_setting("metric", metric))


def widest_gap(run: Run) -> None:
    controls.button(
        "Widest gap",
        partial(_cut, run.analysis.algorithm.name, None, None),
        key="widest-gap",
        size="small",
        help="Put the line where it can move furthest without changing the clusters.",
    )


def show(scatter: Scatter, heat: HeatMap, height: int) -> None:
    run = scatter.run
    algorithm = _as_left(run)
    cut = {"k": run.clustering.k, "cutHeight": _height(run), "names": names.numbered(run)}
    picture = None  # a two-way heat map is saved whole, by the server
    if not figures.is_two_way(run.features):
        picture = charts.as_data(dendrogram(run, names.legend(run), _height(run), row_names=True))

    def moved(line: dict[str, Any]) -> None:
        if "groups" in line:
            heat_map.cut_columns(line["groups"])
        else:
            _cut(algorithm.name, line["k"], line["height"])

    bridge.mount(
        "dendrogram",
        {"height": height, "picture": picture, "groups": heat.groups, **cut, **COLOURS},
        key="dendrogram",
        bulk=_bulk(scatter, heat),
        on_event=moved,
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


def _bulk(scatter: Scatter, heat: HeatMap) -> bridge.Bulk:
    """It outlasts a move of either cut."""
    run, tree = scatter.run, _tree(scatter.run)
    assert heat.row_tree
    uncut = run.analysis.algorithm.with_setting("k", 1)
    ordered = digest(run.features.points, uncut, heat.settings.optimal_order)
    drawn = digest(ordered, run.features, heat.settings.changed(column_groups=1))
    key = digest(drawn, scatter)
    data = {
        "treeKey": ordered,
        **heat_map.merges(heat.row_tree),
        "leafWeights": None if run.weights is None else tree.leaf_sizes,
        "leafNames": heat.leaf_names,
        "rows": scatter.key,
        "leafOfRow": tree.leaf_of_row[scatter.rows].astype(int),
    }

    def packed() -> bridge.Bulk:
        cells = heat_map.as_data(heat, drawn, figures.is_two_way(run.features))
        return bridge.bulk(key, data | cells | {"founders": figures.founders(tree)})

    return remembered(("dendrogram", key), packed)
