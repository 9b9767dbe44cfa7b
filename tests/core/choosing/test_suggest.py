from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.stats import multivariate_normal
from sklearn.datasets import load_digits, make_moons
from sklearn.metrics import adjusted_rand_score

import clustering_core as cc
from clustering_core import choosing, progress
from clustering_core.algorithms import KMeans
from clustering_core.cache import keeping
from clustering_core.choosing.ranking import gaussian_bic, mixture_bic


def table_of(rows):
    return pd.DataFrame(rows).add_prefix("x")


def suggest(frame):
    return cc.suggest(frame, list(frame))


def codes(run):
    return [notice.code for notice in run.notices]


def blobs(centres, sizes):
    group = np.repeat(np.arange(len(sizes)), sizes)
    rows = np.asarray(centres, float)[group]
    return table_of(rows + np.random.default_rng(0).normal(size=rows.shape)), group


@pytest.fixture(scope="module")
def moons():
    rows, group = make_moons(300, noise=0.05, random_state=0)
    frame = table_of(rows)
    return frame, group, suggest(frame)


def test_curved_groups_come_first_and_the_others_differ(moons):
    _, group, runs = moons
    assert adjusted_rand_score(group, runs[0].labels) > 0.97
    assert "no_clear_groups" not in codes(runs[0])
    assert len(runs) == 3
    assert all(adjusted_rand_score(a.labels, b.labels) < 0.7 for a, b in combinations(runs, 2))


@pytest.mark.parametrize(
    "settings",
    [{"k": 7}, {"algorithm": "agglomerative", "height": 1}, {"algorithm": "dbscan", "eps": 9}],
)
def test_the_best_setting_of_the_method_in_use_finds_the_groups(settings):
    frame, group = blobs([[0, 0], [12, 0], [0, 12]], [60, 50, 40])
    run = cc.cluster(frame, list(frame), **settings)
    best = choosing.best_setting(run.features, run.analysis.algorithm)
    assert best.analysis.algorithm.name == run.analysis.algorithm.name
    assert adjusted_rand_score(group, best.labels) > 0.97
    assert cc.repeat(best.analysis, frame).labels.equals(best.labels)


def test_nothing_is_fitted_twice_for_the_best_setting_or_after_the_searches(monkeypatch):
    frame, _ = blobs([[0, 0], [12, 0]], [20, 20])
    with keeping():
        run = cc.cluster(frame, list(frame), k=5)
        choosing.sweep(run.features.points, run.analysis.algorithm)

        def refuse(method):
            monkeypatch.setattr(KMeans, method, lambda *_: pytest.fail("It was fitted again."))

        def backwards(searches):
            for search in reversed(searches):
                search()
            refuse("quick_labels")
            return searches

        refuse("cluster")
        assert choosing.best_setting(run.features, run.analysis.algorithm).clustering.k == 2
        assert choosing.suggest(run.features, backwards).suggestions[0].run.clustering.k == 2


def test_a_suggestions_analysis_gives_the_labels_shown(moons):
    frame, _, runs = moons
    for run in runs:
        saved = cc.Analysis.from_json(run.analysis.to_json())
        assert cc.repeat(saved, frame).labels.equals(run.labels)


def test_neither_a_known_label_nor_the_order_of_the_rows_matters(moons):
    frame, _, runs = moons
    labelled = frame.assign(label=np.where(frame["x0"] > 0.5, "left", "right"))
    again = cc.suggest(labelled.sample(frac=1, random_state=0), list(frame))
    assert again[0].analysis.preparation.known_label == "label"
    assert [run.labels.sort_index().tolist() for run in again] == [r.labels.tolist() for r in runs]


def test_unequal_groups_near_and_far_are_found_from_a_sample():
    centres = np.zeros((4, 8))
    centres[1, :4], centres[2, 4:], centres[3, 4:] = 12, 12, [16, 8, 16, 8]
    frame, group = blobs(centres, [1500, 800, 500, 200])
    reports = []
    with progress.listening(lambda task, done: reports.append((task, done))):
        first = suggest(frame)[0]
    assert adjusted_rand_score(group, first.labels) > 0.98
    assert "suggested_from_sample" in codes(first)
    done = [share for task, share in reports if task == "Trying methods and settings"]
    assert done[:50] == sorted(done[:50])
    assert len(set(done)) > 50


def test_many_groups_are_found():
    grid = [(8 * across, 8 * up) for across in range(6) for up in range(5)]
    frame, group = blobs(grid, [25] * 30)
    assert adjusted_rand_score(group, suggest(frame)[0].labels) > 0.97


def test_the_digits_get_about_ten_clusters_and_then_something_else():
    rows, digit = load_digits(return_X_y=True)
    runs = cc.suggest(table_of(rows[:600]))
    assert 8 <= runs[0].clustering.k <= 16
    assert adjusted_rand_score(digit[:600], runs[0].labels) > 0.6
    for a, b in combinations(runs, 2):
        fewer, more = sorted((a.clustering.k, b.clustering.k))
        assert a.analysis.algorithm.name != b.analysis.algorithm.name or not 1 < more / fewer < 1.3


def test_groups_that_lie_across_a_common_size_factor_are_found():
    random, group = np.random.default_rng(0), np.arange(400) % 2
    size = random.normal(size=400) + group
    shape = np.resize([0.6, -0.6], 20) * group[:, None]
    runs = suggest(table_of(size[:, None] + shape + 0.5 * random.normal(size=(400, 20))))
    assert adjusted_rand_score(group, runs[0].labels) > 0.97


def test_groups_in_one_column_among_many_of_noise_are_found():
    frame, group = blobs(np.outer([0, 7], np.eye(10)[0]), [200, 200])
    assert adjusted_rand_score(group, suggest(frame)[0].labels) > 0.97


def test_one_cloud_has_no_clear_groups_but_is_still_sliced():
    runs = suggest(table_of(np.random.default_rng(0).lognormal(0, 0.5, (250, 4))))
    assert [codes(run)[0] for run in runs] == ["no_clear_groups"] * 3
    assert runs[0].clustering.sizes.min() >= 10


def test_segments_that_come_back_are_no_cause_for_a_warning():
    long = suggest(table_of(np.random.default_rng(0).uniform(size=(300, 1))))[0]
    round_ = suggest(table_of(np.random.default_rng(0).normal(size=(200, 8))))[0]
    assert codes(long)[0] == codes(round_)[0] == "no_clear_groups"
    assert (long.notices[0].level, round_.notices[0].level) == ("info", "warning")


def test_repeated_rows_are_no_groups_of_their_own():
    frame, group = blobs([[0, 0], [9, 0], [0, 9]], [40, 30, 20])
    first = suggest(pd.concat([frame] * 10, ignore_index=True))[0]
    assert adjusted_rand_score(np.tile(group, 10), first.labels) == 1


@pytest.mark.parametrize(
    "rows",
    [
        [[1], [2]],
        [[1, 1], [2, 5], [9, 9]],
        [[0, 0], [1, 1]] * 20,
        [[0.0]] * 99 + [[5.0]],
        np.random.default_rng(0).normal(size=(6, 40)),
        1e12 + np.arange(30.0)[:, None],
    ],
    ids=["two rows", "three rows", "two kinds", "one odd row", "wide", "far from zero"],
)
def test_awkward_tables_still_get_a_suggestion(rows):
    frame = table_of(rows)
    runs = cc.suggest(frame, list(frame), "none")
    assert 1 <= len(runs) <= 3
    assert all(run.labels.notna().all() and run.clustering.k >= 1 for run in runs)


def test_the_fit_of_one_tilted_cloud_is_its_likelihood_less_bics_charge():
    rows = np.random.default_rng(0).multivariate_normal([0, 0], [[1, 0.6], [0.6, 1]], 500)
    likelihood = multivariate_normal(rows.mean(axis=0), np.cov(rows.T, ddof=0)).logpdf(rows).mean()
    constant = np.log(2 * np.pi) + 1  # the same for every grouping, so left out
    expected = likelihood + constant - 6 / 2 * np.log(500) / 500
    assert gaussian_bic(rows, np.zeros(500, int)) == pytest.approx(expected, abs=0.003)


def test_the_fit_of_overlapping_clusters_is_their_mixtures_likelihood_less_bics_charge():
    frame, group = blobs([[0, 0], [1, 1]], [600, 400])
    rows = frame.to_numpy()
    means = frame.groupby(group).mean().to_numpy()
    shared = np.cov((rows - means[group]).T, ddof=0)
    densities = [multivariate_normal(mean, shared).pdf(rows) for mean in means]
    likelihood = np.log(np.average(densities, axis=0, weights=[600, 400])).mean()
    expected = likelihood + np.log(2 * np.pi) - 9 / 2 * np.log(1000) / 1000
    assert mixture_bic(rows, group) == pytest.approx(expected, abs=1e-4)
