from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import clustering_core as cc
from benchmarks.inputs import categories
from benchmarks.verdict import blobs, factor_ratings, named, one_factor, stretched
from clustering_core.algorithms import kmeans
from clustering_core.cache import keeping
from clustering_core.validating import comes_back
from cutline.paths import HOME

CLOUDS = {
    "spending": lambda random: np.exp(0.5 * one_factor(random, 900, 4)),
    "stretched": lambda random: stretched(random, 900, 4, 1),
    "ratings": lambda random: factor_ratings(random, 900, 8, 1),
}


@pytest.fixture
def random():
    return np.random.default_rng(7)


def first(table, **settings):
    frame = named(table)
    return cc.cluster(frame, list(frame), **settings)


def reason(run):
    return next(notice.message for notice in run.notices if notice.code == "k_chosen")


@pytest.mark.parametrize("groups", [2, 3, 5, 9, 14])
def test_natural_groups_give_their_number(groups, random):
    run = first(blobs(random, 700, 6, groups)[0])
    assert (run.clustering.k, cc.verdict(run).kind) == (groups, "natural")
    assert f"{groups} clusters: that many natural groups" in reason(run)


def test_a_stretched_group_is_not_cut_though_the_elbow_says_so(random):
    wide = random.normal(size=(700, 2)) * [3, 1]
    table = np.r_[wide, random.normal(size=(150, 2)) * 0.5 + [0, 10]]
    assert cc.sweep(named(table), ["x0", "x1"], "none").elbow == 3
    assert first(table, scaling="none").clustering.k == 2


@pytest.mark.parametrize("columns", [None, ["bill_length_mm", "bill_depth_mm"]])
def test_two_species_that_overlap_stay_apart(columns):
    run = cc.cluster(HOME / "data/penguins.xlsx", columns)
    assert (run.clustering.k, cc.verdict(run).kind) == (3, "natural")


@pytest.mark.parametrize("cloud", CLOUDS)
def test_a_cloud_gets_the_finest_reproducible_split_without_a_sliver(cloud, random):
    with keeping():
        run = first(CLOUDS[cloud](random))
        table = cc.solutions(run).loc[3:7]
    sound = table[(table["kind"] == "reproducible") & (table["smallest"] >= 0.05)]
    assert run.clustering.k == sound.index.max()
    assert "reproducible" in reason(run)


def test_a_round_cloud_gets_a_start_that_is_said_to_be_no_more(random):
    run = first(random.normal(size=(500, 5)))
    assert (run.clustering.k, cc.verdict(run).kind) == (3, "arbitrary")
    assert "only a start" in reason(run)


def test_two_columns_of_the_same_answer_are_no_reason_to_stop_at_two(random):
    member = random.random(900) < 0.5
    frame = named(stretched(random, 900, 4, 1)).assign(member=member, card=member)
    run = first(frame)
    assert run.clustering.k > 2
    assert "natural" not in reason(run)


@pytest.mark.parametrize(("groups", "columns", "levels"), [(2, 10, 4), (3, 20, 2)])
def test_groups_in_categories_are_not_cut_along_one_column(groups, columns, levels, random):
    group = random.integers(groups, size=600)
    codes = random.integers(levels, size=(groups, columns))[group]
    codes = np.where(
        random.random(codes.shape) < 0.7, codes, random.integers(0, levels, codes.shape)
    )
    run = first(np.array(list("abcdefghijkl"))[codes])
    assert run.clustering.k == groups
    assert adjusted_rand_score(group, run.labels) > 0.8


def test_nor_are_groups_in_many_categories_that_make_no_elbow():
    assert cc.cluster(categories(2_000)).shares == pytest.approx([0.4, 0.3, 0.2, 0.1], abs=0.03)


def test_a_few_rows_keep_their_elbow():
    run = cc.cluster(HOME / "data/twelve-points.csv")
    assert run.clustering.k == 4
    assert "too few rows" in reason(run)


@pytest.mark.parametrize("distinct", [2, 3, 5])
def test_a_long_table_of_few_different_rows(distinct):
    frame = pd.DataFrame({"x": np.arange(200) % distinct, "y": np.arange(200) % distinct % 2})
    assert 2 <= first(frame).clustering.k <= distinct


def test_a_k_that_is_given_has_no_reason(random):
    assert first(CLOUDS["ratings"](random), k=4).why_k is None


def test_the_order_of_the_rows_changes_nothing(random):
    table = CLOUDS["ratings"](random)
    assert first(table).analysis.algorithm == first(table[::-1]).analysis.algorithm


def test_plain_groups_take_one_full_fit(random):
    with patch.object(kmeans, "assign_rows", wraps=kmeans.assign_rows) as fits:
        first(blobs(random, 30_000, 6, 4)[0])
    assert fits.call_count == 1


def test_stopping_early_gives_the_verdict_s_answer(random):
    table = CLOUDS["ratings"](random)
    runs = [first(table, k=k) for k in range(2, 8)]
    early = [comes_back(run.features, run.analysis.algorithm, run.clustering) for run in runs]
    assert early == [cc.verdict(run).kind == "reproducible" for run in runs]
    assert set(early) == {True, False}
