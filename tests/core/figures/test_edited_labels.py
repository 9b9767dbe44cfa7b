"""Whatever is shown of a run follows its own labels, which need not be its algorithm's."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs
from sklearn.metrics import silhouette_samples

import clustering_core as cc
from clustering_core import explaining, figures
from clustering_core.analysis import Colours
from clustering_core.cache import Cache, keeping

FRAME = pd.DataFrame(
    make_blobs([60, 50, 40, 30], centers=[[0, 0], [9, 30], [40, 0], [70, 60]], random_state=0)[0],
    columns=["a", "b"],
)
SETTINGS = {"kmeans": {"k": 4}, "agglomerative": {"k": 4}, "mean_shift": {"bandwidth": 0.4}}


@pytest.fixture(params=SETTINGS)
def run(request):
    """Already shown, so that a cache that overlooks the labels would answer for the edit."""
    with keeping(Cache()):
        run = cc.cluster(FRAME, ["a", "b"], algorithm=request.param, **SETTINGS[request.param])
        assert run.clustering.sizes.tolist() == [60, 50, 40, 30]
        figures.colour_slots(run), cc.scores(run), explaining.profile(run), explaining.fits(run)
        yield run


def relabelled(run, labels):
    return replace(run, clustering=replace(run.clustering, labels=labels))


def merged(run):
    """Clusters 2 and 4 become 1."""
    return relabelled(run, np.array([0, 2, 1, 3, 1])[run.clustering.labels])


def test_an_edit_keeps_the_colours_of_what_it_leaves_and_fits_nothing(run, monkeypatch):
    monkeypatch.setattr(type(run.analysis.algorithm), "cluster", None)
    first, second, third, fourth = figures.colour_slots(run)
    assert figures.colour_slots(merged(run)).tolist() == [second, first, third]
    labels = np.array([0, 3, 1, 2, 4])[run.clustering.labels]
    labels[np.flatnonzero(labels == 3)[:25]] = 5
    assert figures.colour_slots(relabelled(run, labels)).tolist() == [
        *(second, third, first, fourth),
        4,
    ]
    assert len(figures.colour_slots(relabelled(run, labels * 0))) == 0


def test_a_preview_has_the_colours_of_the_result(run):
    previewed = figures.swept_slots(run.features.points, run.analysis.algorithm)
    assert previewed.tolist() == figures.colour_slots(run).tolist()


def test_recorded_colours_hold_for_their_own_labels_only(run):
    colours = Colours(labels=run.clustering.key, slots=(9, 8, 7, 6))
    refit = replace(run, analysis=run.analysis.changed(colours=colours))
    algorithm = run.analysis.algorithm
    (stage,) = figures.splits(refit, [getattr(algorithm, algorithm.tuned)]).stages
    assert figures.colour_slots(refit).tolist() == stage.slots.tolist() == [9, 8, 7, 6]
    assert len(figures.colour_slots(merged(refit))) == 3


def test_scores_and_profiles_follow_an_edit(run):
    edited = merged(run)
    widths = silhouette_samples((FRAME - FRAME.mean()) / FRAME.std(ddof=0), edited.labels)
    assert cc.scores(edited)["silhouette"] == pytest.approx(widths.mean(), abs=1e-5)
    assert explaining.row_fits(edited)["silhouette"].tolist() == pytest.approx(widths, abs=1e-4)
    means = FRAME.groupby(edited.labels).mean().to_numpy()
    assert pytest.approx(means) == explaining.profile(edited).values.T
    assert [portrait.size for portrait in explaining.portraits(edited)] == [80, 60, 40]
    assert [found[0].size for found in explaining.rules(edited)] == [80, 60, 40]


def test_figures_and_exports_follow_an_edit(run):
    edited = merged(run)
    legend = figures.Legend.of(edited, ("A", "B", "C"))
    (thumbnail,) = figures.thumbnails(edited.features, ["a", "b"], [edited])
    assert {trace.marker.color: sorted(trace.x) for trace in thumbnail.data if trace.x} == {
        legend.code(cluster): sorted(rows) for cluster, rows in FRAME.a.groupby(edited.labels)
    }
    written = pd.read_csv(io.BytesIO(cc.exporting.export_bytes(edited, ".csv")))
    assert written["cluster"].tolist() == edited.labels.tolist()
    report = cc.exporting.export_bytes(edited, ".html").decode()
    assert "180 rows in 3 clusters" in report
    assert all(legend.code(cluster) in report for cluster in (1, 2, 3))


def test_a_branch_has_a_clusters_colour_only_if_all_its_rows_are_in_it():
    frame = pd.DataFrame({"x": [0, 1, 3, 20, 22, 26]})
    run = cc.cluster(frame, ["x"], scaling="none", algorithm="agglomerative", linkage="single", k=2)
    edited = relabelled(run, np.array([2, 2, 1, 1, 1, 1])[run.features.rows])
    drawn = figures.dendrogram(edited, figures.Legend.of(edited, ("A", "B")), 10, True)
    joins = {
        trace.name: {
            top for top, end in zip(trace.y[::3], trace.y[1::3], strict=True) if top == end
        }
        for trace in drawn.data[:3]
    }
    assert joins == {"Noise": {2, 17}, "1 · A": {2, 4}, "2 · B": {1}}


def test_matching_groups_of_several_results_share_a_colour(run):
    others = [
        cc.cluster(FRAME, ["a"], k=2),
        cc.cluster(FRAME, ["a", "b"], algorithm="hdbscan", min_cluster_size=10),
        merged(run),
        cc.cluster(FRAME, ["a", "b"], algorithm="divisive", k=5),
    ]
    runs = [*others, run]
    for anchor, kept in enumerate(runs):
        slots = figures.matched_slots(runs, anchor)
        assert list(slots[anchor]) == figures.colour_slots(kept).tolist()
        colours = {}
        for each, own in zip(runs, slots, strict=True):
            assert len(set(own)) == each.clustering.k
            for cluster, rows in FRAME.groupby(each.labels).groups.items():
                slot = own[cluster - 1] if cluster else None
                assert colours.setdefault(frozenset(rows), slot) == slot
        assert len(colours) < sum(map(len, slots))


def test_comparisons_are_drawn_in_the_colours_given(run):
    other = relabelled(cc.cluster(FRAME, ["a", "b"], k=1), 5 - run.clustering.labels)
    before, after = figures.moves(other, run).stages
    assert after.slots.tolist() == before.slots[::-1].tolist()
    (thumbnail,) = figures.thumbnails(run.features, ["a", "b"], [run], [(9, 8, 7, 6)])
    assert [trace.marker.color for trace in thumbnail.data[1:]] == list(figures.PALETTE[:5:-1])
    algorithm = run.analysis.algorithm
    (stage,) = figures.splits(run, [getattr(algorithm, algorithm.tuned)], (9, 8, 7, 6)).stages
    assert stage.slots.tolist() == [9, 8, 7, 6]
