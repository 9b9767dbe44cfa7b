"""Edits neither earn a verdict that the rows don't support, nor lose one that they do."""

import numpy as np

import clustering_core as cc

CORNERS = [[0, 0], [14, 0], [0, 14]]


def merged_by(run, side):
    """Until the clusters with most rows on one side are one. `side` is by row."""
    while True:
        usual = run.labels.groupby(run.labels).transform(lambda own: np.median(side[own.index]))
        alike = run.labels.groupby(usual).unique()
        if not (several := [list(own) for own in alike if len(own) > 1]):
            return run
        run = cc.merge(run, several[0])


def test_slices_merged_into_their_real_groups_are_natural(blobs, run_on):
    run = merged_by(run_on(blobs(CORNERS), k=8), np.arange(300) // 100)
    found = cc.verdict(run)
    assert (run.clustering.k, found.kind, found.grade) == (3, "natural", "strong")
    assert "edited by hand" in found.sentence


def test_merging_arbitrary_slices_earns_no_stability(random, run_on):
    rows = random.normal(size=(900, 4))
    sliced = run_on(rows, k=12)
    halves = merged_by(sliced, rows[:, 0] > 0)
    assert halves.clustering.k == 2
    assert cc.verdict(halves).kind == "arbitrary"
    assert cc.verdict(halves).stability < cc.verdict(sliced).stability + 0.1


def test_a_merge_that_the_method_would_never_make_is_as_stable_as_its_parts(blobs, run_on):
    run = run_on(blobs([[0, 0], [9, 0], [40, 0]]), k=3, scaling="none")
    ends = cc.merge(run, [run.labels[0], run.labels[299]])
    assert cc.verdict(ends).stability > 0.95
    assert cc.verdict(ends).merged == [1]


def test_a_split_is_stable_only_where_there_is_something_to_split(blobs, random, run_on):
    rows = np.c_[blobs([[0, 0], [9, 0], [60, 0]], 150), random.normal(size=(450, 3))]
    run = run_on(rows, k=2, scaling="none")
    assert cc.verdict(cc.split(run, 1)).kind == "natural"
    stabilities = [each.stability for each in cc.verdict(cc.split(run, 2)).clusters]
    assert stabilities[0] == 1
    assert max(stabilities[1:]) < 0.8


def test_moved_rows_count_against_their_clusters(blobs, run_on):
    run = run_on(blobs(CORNERS), k=3)
    moved = cc.move(run, range(30), to=run.labels[299])
    found = [each.stability for each in cc.verdict(moved).clusters]
    assert np.allclose(found, [100 / 130, 1, 70 / 100], atol=0.04)
