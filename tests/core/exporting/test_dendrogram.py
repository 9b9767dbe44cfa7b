"""The still picture of a tree, against SciPy's."""

import numpy as np
import pandas as pd
import pytest
from scipy.cluster import hierarchy

import clustering_core as cc
from clustering_core.figures import Legend, dendrogram


@pytest.mark.parametrize(("rows", "ends"), [(20, 20), (300, 48)])
@pytest.mark.parametrize("linkage", ["ward", "single"])
def test_it_draws_the_last_merges_over_every_row(rows, ends, linkage):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(rows, 2)), columns=["a", "b"])
    run = cc.cluster(frame, ["a", "b"], "none", "agglomerative", k=3, linkage=linkage)
    figure = dendrogram(run, Legend.of(run, ("x", "y", "z")), 1.5, row_names=False)
    merges = hierarchy.linkage(frame, linkage)

    branches = [trace for trace in figure.data[:-2] if not trace.fill]
    strokes = np.vstack([np.array(trace.y, float).reshape(-1, 3) for trace in branches])
    level = strokes[strokes[:, 0] == strokes[:, 1], 0]
    assert sorted(level) == pytest.approx(merges[1 - ends :, 2])

    counts = [int(tick.split()[0]) for tick in figure.layout.xaxis.ticktext]
    assert sorted(counts) == sorted(np.bincount(hierarchy.fcluster(merges, ends, "maxclust"))[1:])
    clusters = [int(words[0]) for words in figure.data[-1].hovertext]
    assert np.bincount(clusters, counts)[1:].tolist() == run.clustering.sizes.tolist()
