"""The dendrogram's scripts cut a tree without the server, and must do so as the core does."""

import json
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

import clustering_core as cc
from clustering_core import figures
from clustering_core.figures.dendrogram import larger_first, leaf_order
from cutline.paths import HOME

COMPONENTS = HOME / "cutline" / "dashboard" / "components"
PROGRAM = """
import { readFileSync } from "node:fs";
import { Tree } from "./tree.js";
import { Viewport } from "./viewport.js";

const { merges, ks, heights } = JSON.parse(readFileSync(0));
const tree = new Tree(merges);
const view = new Viewport(tree);
view.box = { left: 0, right: 600, top: 34, bottom: 334 };
const scale = view.dragScale();
const drag = Array.from({ length: 420 }, (_, y) => ({ y: y + 24, ...scale.cutAt(y + 24) }));
console.log(JSON.stringify({
  cuts: ks.map((k) => tree.cut(k)).map(({ labelOf, slots, sizes }) => (
    { labels: [...labelOf.subarray(0, tree.leaves)], slots: [...slots], sizes }
  )),
  places: [...tree.start.subarray(0, tree.leaves)],
  heights: ks.map((k) => tree.heightFor(k)),
  counts: heights.map((height) => tree.countAt(height)),
  drag: drag.map((step) => (
    { ...step, line: view.y(step.height), regrabbed: scale.cutAt(scale.y(step.k, step.height)).k }
  )),
}));
"""
RANDOM = np.random.default_rng(0)
TABLES = {
    "a cloud": RANDOM.normal(size=(120, 3)),
    "tied ratings": RANDOM.integers(1, 6, (200, 3)),
    "a near grid": np.mgrid[:8, :8].reshape(2, -1).T + RANDOM.normal(0, 1e-4, (64, 2)),
    "three rows": np.array([[0, 0], [1, 2], [5, 9]]),
}
METHODS = [{"linkage": "ward"}, {"linkage": "single"}, {"algorithm": "divisive"}]


@pytest.mark.parametrize("method", METHODS, ids=str)
@pytest.mark.parametrize("name", TABLES)
def test_the_script_cuts_as_the_core_does(absent, name, method):
    node = shutil.which("node") or absent("Put Node.js on PATH.")
    frame = pd.DataFrame(TABLES[name]).add_prefix("x")
    settings = {"columns": list(frame), "algorithm": "agglomerative", **method}
    with cc.cache.keeping():
        tree = cc.cluster(frame, **settings).clustering.tree
        ks = range(1, min(13, tree.count_at(0) + 1))
        runs = [cc.cluster(frame, k=k, **settings) for k in ks]
    heights = [0, *tree.heights, *np.nextafter(tree.heights[tree.heights > 0], 0)]
    merges = {
        "first": larger_first(tree).merges[:, 0],
        "second": larger_first(tree).merges[:, 1],
        "heights": tree.heights,
        "leafSizes": tree.leaf_sizes,
        "founders": figures.founders(tree),
    }
    given = json.dumps(
        {"merges": merges, "ks": [*ks], "heights": heights}, default=np.ndarray.tolist
    )
    command = [node, "--input-type=module", "--eval", PROGRAM]
    found = json.loads(subprocess.check_output(command, input=given.encode(), cwd=COMPONENTS))

    for cut, run in zip(found["cuts"], runs, strict=True):
        assert np.array_equal(np.take(cut["labels"], tree.leaf_of_row), run.clustering.labels)
        assert cut["sizes"] == run.clustering.sizes.tolist()
        assert cut["slots"] == figures.colour_slots(run).tolist()
    assert np.array_equal(np.argsort(found["places"]), leaf_order(larger_first(tree)))
    assert found["heights"] == pytest.approx([tree.height_for(k) for k in ks])
    assert found["counts"] == [tree.count_at(height) for height in heights]

    drag = pd.DataFrame(found["drag"])
    assert drag["k"].is_monotonic_increasing
    assert drag["k"].value_counts().reindex(ks).min() >= 5  # pixels on which a drag can stop
    assert (drag["line"] <= drag["y"].clip(34) + 0.5).all()  # it never runs ahead of the pointer
    assert drag["regrabbed"].equals(drag["k"])
    assert drag["k"].iloc[-1] == tree.count_at(0)
    if name == "a cloud":  # no two merges tie, so each height has its own count
        assert [*map(tree.count_at, drag["height"])] == drag["k"].tolist()
