"""A run is judged by the labels that it has, however they came about."""

from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import silhouette_score

import clustering_core as cc
from clustering_core.algorithms import ALGORITHMS
from clustering_core.cache import Cache, keeping
from clustering_core.scoring import scores_of
from clustering_core.validating import traps, verdict

CORNERS = [[0, 0], [14, 0], [0, 14]]


def relabelled(run, labels):
    return replace(run, clustering=replace(run.clustering, labels=labels.astype(np.int32)))


def judged(run):
    return verdict(run), traps(run), scores_of(run.features.points, run.clustering)


def fits_of(name):
    kind = ALGORITHMS[name]
    return patch.object(kind, "cluster", autospec=True, side_effect=kind.cluster)


def of_every_row(fits, run):
    return [call.args[0] for call in fits.mock_calls if call.args[1].key == run.features.points.key]


@pytest.mark.parametrize("name", ALGORITHMS)
def test_replaced_labels_are_judged_afresh_and_nothing_is_refitted(name, blobs, random, run_on):
    settings = {"k": 3} if ALGORITHMS[name].tuned == "k" else {}
    run = run_on(blobs(CORNERS, 60), algorithm=name, **settings)
    labels = np.where(random.permutation(180) < 170, 2, 1)
    with keeping(), fits_of(name) as fits:
        assert judged(run)[0].grade == "strong"
        found, warnings, scores = judged(relabelled(run, labels))
        assert verdict(relabelled(run, labels)) is found
    assert of_every_row(fits, run) == []
    assert found.grade in ("weak", "none")
    assert [each.size for each in found.clusters] == [10, 170]
    assert warnings[0].message.startswith("Cluster 2 holds 170 of the 180 rows")
    expected = silhouette_score(run.features.points.matrix, labels)
    assert scores[0].value == pytest.approx(expected, abs=1e-6)


def test_slices_that_were_merged_are_judged_as_the_groups_they_make(blobs, run_on):
    rows = blobs(CORNERS)
    sliced, whole = run_on(rows, k=8), run_on(rows, k=3)
    with keeping():
        assert verdict(sliced).grade == "weak"
        assert verdict(relabelled(sliced, whole.clustering.labels)) == verdict(whole)


def test_labels_that_are_all_noise_get_a_reason(blobs, run_on):
    found, warnings, _ = judged(relabelled(run_on(blobs(CORNERS), k=3), np.zeros(300)))
    assert (found.grade, found.clusters, warnings) == ("none", (), ())


def test_a_sweep_fits_each_value_once_even_if_nothing_can_be_kept(blobs):
    frame = pd.DataFrame(blobs(CORNERS), columns=["a", "b"])
    with keeping(Cache(max_bytes=1)), fits_of("kmeans") as fits:
        cc.sweep(frame, ["a", "b"], k=[2, 3, 4])
    assert [call.args[0].k for call in fits.mock_calls] == [2, 3, 4]


def test_a_suggestion_records_and_keeps_the_fit_that_was_ranked(random):
    rows = random.normal(size=(400, 4)) * [8, 1, 1, 1] + np.arange(400)[:, None] % 2 * [0, 5, 0, 0]
    rows[::2, 2] *= 0.4  # each group has a shape of its own
    frame = pd.DataFrame(rows @ np.linalg.qr(random.normal(size=(4, 4)))[0]).add_prefix("x")
    with keeping(Cache(max_bytes=1)), fits_of("mixture") as fits:
        best = cc.suggest(frame, list(frame))[0]
    assert best.analysis.algorithm.covariance == "full"
    assert [method.k for method in of_every_row(fits, best)].count(best.clustering.k) == 1
