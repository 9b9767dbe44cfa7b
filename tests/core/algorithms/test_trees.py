from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

from clustering_core.algorithms import agglomerative, algorithm_named, fit, hierarchical
from clustering_core.problems import Problem
from tests.core.algorithms.tables import (
    UNTIED,
    blobs,
    inertia,
    normal,
    points_of,
    ratings,
    same_partition,
)

METRICS = ["euclidean", "manhattan", "cosine", "correlation"]
METHODS = [("ward", "euclidean")] + [
    (linkage, metric) for linkage in ("complete", "average", "single") for metric in METRICS
]


def grow(points, **settings):
    return fit(points, algorithm_named("agglomerative", **settings))


def library_tree(matrix, linkage, metric="euclidean"):
    return hierarchy.linkage(pdist(matrix, metric.replace("manhattan", "cityblock")), linkage)


def assert_same_tree(tree, expected, **closeness):
    assert hierarchy.is_valid_linkage(tree.merges)
    np.testing.assert_allclose(tree.heights, expected[-len(tree.heights) :, 2], **closeness)
    for k in (2, 3, 5, 9, 20):
        assert same_partition(tree.cut(k), hierarchy.fcluster(expected, k, "maxclust"))


@pytest.mark.parametrize("table", UNTIED)
def test_ward_is_the_librarys_on_awkward_tables(table):
    points = points_of(UNTIED[table](600))
    assert_same_tree(grow(points).tree, library_tree(points.matrix, "ward"), rtol=1e-6)


@pytest.mark.parametrize(("linkage", "metric"), METHODS)
@pytest.mark.parametrize("exact_rows", [1_000, 100], ids=["a leaf a row", "weighted leaves"])
def test_every_method_is_the_librarys_with_duplicates(linkage, metric, exact_rows, monkeypatch):
    monkeypatch.setattr(hierarchical, "EXACT_ROWS", exact_rows)
    points = points_of(np.repeat(blobs(80), np.arange(80) % 5 + 1, axis=0))
    tree = grow(points, linkage=linkage, metric=metric).tree
    assert tree.exact
    assert len(tree.leaf_sizes) == (240 if exact_rows > 240 else 80)
    assert_same_tree(tree, library_tree(points.matrix, linkage, metric), atol=1e-12)


@pytest.mark.parametrize("matrix", [ratings(60, 3), np.eye(30), np.arange(40.0)[:, None]])
def test_on_tied_data_every_ward_merge_is_a_cheapest_one(matrix):
    points = points_of(matrix)
    groups = {leaf: row[None] for leaf, row in enumerate(points.matrix)}
    for node, (one, other, height, _) in enumerate(grow(points).tree.merges, len(points)):
        means = np.array([rows.mean(axis=0) for rows in groups.values()])
        lightness = np.array([1 / len(rows) for rows in groups.values()])
        both = np.add.outer(lightness, lightness)[np.triu_indices(len(groups), 1)]
        assert height**2 == pytest.approx((2 * pdist(means, "sqeuclidean") / both).min())
        parts = groups.pop(one), groups.pop(other)
        groups[node] = np.vstack(parts)
        added = inertia(groups[node], np.zeros(len(groups[node]))) - inertia(
            groups[node], np.arange(len(groups[node])) < len(parts[0])
        )
        assert height**2 == pytest.approx(2 * added)


@pytest.mark.parametrize(("linkage", "metric"), METHODS[1:])
def test_large_trees_are_the_librarys(linkage, metric, monkeypatch):
    far_apart = normal(150, 3) + 1e7 * (np.arange(150) % 2)[:, None]
    for matrix in (blobs(300), far_apart, normal(40, 3) * 1e-30):
        points = points_of(matrix)
        expected = grow(points, linkage=linkage, metric=metric).tree.merges
        with monkeypatch.context() as patch:
            patch.setattr(agglomerative, "FEW_LEAVES", 0)
            merges = grow(points, linkage=linkage, metric=metric).tree.merges
        np.testing.assert_allclose(merges, expected, rtol=1e-12)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize(
    ("linkage", "between"), [("complete", np.max), ("average", np.mean), ("single", np.min)]
)
def test_on_tied_data_every_merge_is_of_two_nearest_groups(linkage, between, metric, monkeypatch):
    monkeypatch.setattr(agglomerative, "FEW_LEAVES", 0)
    for matrix in (ratings(35, 2), np.eye(20), np.ones((5, 2))):
        points = points_of(matrix)
        apart = squareform(pdist(points.matrix, metric.replace("manhattan", "cityblock")))
        groups = {leaf: [leaf] for leaf in range(len(points))}
        merges = grow(points, linkage=linkage, metric=metric).tree.merges
        for node, (one, other, height, _) in enumerate(merges, len(points)):
            least = min(between(apart[a][:, b]) for a, b in combinations(groups.values(), 2))
            assert height == pytest.approx(least)
            assert height == pytest.approx(between(apart[groups[one]][:, groups[other]]))
            groups[node] = groups.pop(one) + groups.pop(other)


@settings(max_examples=60)
@given(
    st.lists(st.tuples(*[st.integers(-2, 2)] * 3), min_size=1, max_size=25),
    st.sampled_from(METHODS),
)
def test_cuts_of_tied_tables_give_k_and_are_nested(rows, method):
    tree = grow(points_of(rows), linkage=method[0], metric=method[1]).tree
    assert (np.diff(tree.heights) >= 0).all()
    coarser = tree.cut(1)
    for k in range(1, len(rows) + 1):
        labels = tree.cut(k)
        assert sorted(set(labels)) == list(range(1, k + 1))
        assert pd.Series(coarser).groupby(labels).nunique().max() == 1
        assert tree.count_at(tree.height_for(k)) <= k
        coarser = labels


def test_height_and_k_stay_in_step():
    points = points_of([[0], [1], [4], [20], [22]])
    clustering = grow(points, linkage="single")
    assert clustering.tree.heights.tolist() == [1, 2, 3, 16]
    assert clustering.used == {"k": 2, "height": 9.5}
    counts = [grow(points, linkage="single", height=height).k for height in (0, 1, 2.5, 16, 99)]
    assert counts == [5, 4, 3, 1, 1]
    assert [clustering.tree.count_at(clustering.tree.height_for(k)) for k in (1, 5)] == [1, 5]


@pytest.mark.parametrize(("metric", "blank"), [("cosine", 0), ("correlation", 0.1)])
def test_rows_without_a_pattern_keep_together_with_a_warning(metric, blank):
    points = points_of([[1, 2, 3], [2, 4, 6.1], [blank] * 3, [2 * blank] * 3])
    clustering = grow(points, linkage="average", metric=metric)
    assert clustering.tree.heights == pytest.approx([0, 0, 1], abs=1e-3)
    assert "2 rows" in clustering.notices[0].message


@pytest.mark.parametrize("rows", [30, 21_000])
def test_rows_that_point_the_same_way_are_never_split(rows):
    points = points_of(np.arange(1, rows + 1)[:, None] * [[0.1, 0.7]])
    assert grow(points, linkage="average", metric="cosine").k == 1
    with pytest.raises(Problem, match="2 clusters can't be made from 1 "):
        grow(points, linkage="average", metric="cosine", k=2)


@pytest.mark.parametrize(
    "matrix",
    [blobs(6_000, 10, 6), normal(6_000, 10), np.exp(normal(6_000, 10))],
    ids=["blobs", "no groups", "skewed"],
)
def test_summarised_ward_is_within_three_percent_of_the_exact(matrix, monkeypatch):
    points = points_of(matrix)
    exact = grow(points).tree
    monkeypatch.setattr(hierarchical, "EXACT_ROWS", 1_000)
    monkeypatch.setattr(hierarchical, "LEAVES", 1_500)
    rough = grow(points).tree
    assert (exact.exact, rough.exact) == (True, False)
    assert np.array_equal(pd.factorize(rough.leaf_of_row)[0], rough.leaf_of_row)
    for k in range(2, 21):
        assert inertia(points.matrix, rough.cut(k)) < 1.03 * inertia(points.matrix, exact.cut(k))


def test_a_tree_too_big_for_memory_offers_ward(monkeypatch):
    def refuse(*_, **__):
        raise MemoryError

    monkeypatch.setattr(hierarchy, "linkage", refuse)
    points = points_of(blobs(50))
    with pytest.raises(Problem, match="enough memory") as refusal:
        grow(points, linkage="complete", k=3)
    assert fit(points, refusal.value.remedies[0].step).k == 3
