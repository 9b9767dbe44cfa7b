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
