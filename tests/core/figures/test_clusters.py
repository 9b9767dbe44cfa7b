from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs

import clustering_core as cc
from clustering_core import explaining, figures
from clustering_core.cache import Cache, keeping


@pytest.fixture(scope="module")
def blobs():
    sizes = [200, 150, 90, 80, 70, 30]
    return pd.DataFrame(
        make_blobs(sizes, center_box=(-40, 40), random_state=3)[0], columns=["a", "b"]
    )


@pytest.mark.parametrize("algorithm", ["kmeans", "agglomerative"])
def test_a_cluster_that_persists_keeps_its_colour(blobs, algorithm):
    def colours_by_members(k):
        run = cc.cluster(blobs, columns=["a", "b"], algorithm=algorithm, k=k)
        slots = figures.colour_slots(run)
        assert len(set(slots)) == k
        groups = run.labels.groupby(run.labels).groups
        return {frozenset(rows): (cluster, slots[cluster - 1]) for cluster, rows in groups.items()}

    with keeping(Cache()):
        cuts = [colours_by_members(k) for k in range(1, 12)]
    kept = [
        (before[members], after[members])
        for before, after in pairwise(cuts)
        for members in before.keys() & after.keys()
    ]
    assert any(before[0] != after[0] for before, after in kept), "no cluster was renumbered"
    assert all(before[1] == after[1] for before, after in kept)


def test_rows_are_listed_in_file_order_with_their_clusters(blobs):
    run = cc.cluster(blobs.assign(Cluster="mine"), columns=["a", "b"], k=3)
    table = explaining.row_table(run, np.arange(len(blobs))[::-1]).reset_index()
    assert table.iloc[:, 0].tolist() == run.labels.tolist()
    assert table["a"].tolist() == blobs.a.tolist()
    assert set(table["Cluster"]) == {"mine"}


def test_leaf_profiles_are_z_scores_whatever_the_scaling(blobs):
    run = cc.cluster(blobs, columns=["a", "b"], scaling="minmax", algorithm="agglomerative")
    tree = run.clustering.tree
    z = ((blobs.a - blobs.a.mean()) / blobs.a.std(ddof=0)).to_numpy()[run.features.rows]
    assert figures.leaf_profiles(run.features, tree)["a"][tree.leaf_of_row] == pytest.approx(z)
    assert figures.leaf_profiles_note(run.features) == ""


def test_a_wide_heat_map_shows_the_columns_that_the_branches_differ_in():
    values = np.random.default_rng(0).normal(size=(90, 200))
    values[:30, 150:] += 4
    values[:, :70] *= 1000
    frame = pd.DataFrame(values).add_prefix("g")
    run = cc.cluster(frame, list(frame), algorithm="agglomerative", k=2)
    tree = run.clustering.tree
    rows = frame.iloc[run.features.rows]
    between = rows.groupby(tree.cut(10)).transform("mean").var() / rows.var()
    shown = list(figures.leaf_profiles(run.features, tree))
    assert shown == [name for name in frame if name in between.nlargest(60)]
    assert shown[10:] == list(frame)[150:]
    assert "60 of the 200" in figures.leaf_profiles_note(run.features)
