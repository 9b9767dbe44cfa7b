import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import silhouette_samples

import clustering_core as cc
from clustering_core import explaining


def test_fits_match_scikit_learn_and_skip_noise_and_rows_left_out(labelled):
    values = np.random.default_rng(0).normal(size=(120, 2))
    labels = np.arange(120) % 4
    values += 2 * labels[:, None]
    values[5] = np.nan
    run = labelled(pd.DataFrame(values), labels, columns=["0", "1"], scaling="none")
    found = explaining.row_fits(run)
    scored = (labels > 0) & (np.arange(120) != 5)
    rows, own = values[scored], labels[scored]
    np.testing.assert_allclose(
        found["silhouette"][scored], silhouette_samples(rows, own), atol=1e-5
    )
    means = pd.DataFrame(cdist(rows, rows)).groupby(own).mean().T
    others = means.mask(own[:, None] == means.columns.to_numpy())
    assert found["runner_up"][scored].tolist() == others.idxmin(axis=1).tolist()
    assert found.loc[~scored, ["silhouette", "runner_up"]].isna().all(axis=None)
    assert found["left_out"].dropna().index.tolist() == [5]
    for outline in explaining.outlines(run):
        wanted = np.sort(silhouette_samples(rows, own)[own == outline.cluster])[::-1]
        np.testing.assert_allclose(outline.heights, wanted, atol=1e-5)
        assert outline.misfits == np.sum(wanted < 0)


def test_a_large_tables_fits_are_close_and_say_that_they_are_estimates(labelled):
    random = np.random.default_rng(0)
    labels = np.repeat([1, 2, 3, 4], [15_000, 6_000, 8, 1])
    values = random.normal(size=(len(labels), 3)) + 3 * labels[:, None]
    run = labelled(pd.DataFrame(values), labels, columns=["0", "1", "2"], scaling="none")
    some = np.r_[:21_000:100, 21_000:21_008]
    sums = pd.DataFrame(cdist(values, values[some])).groupby(labels).sum().T.to_numpy()
    own = labels[some, None] == np.arange(1, 5)
    means = sums / (np.bincount(labels)[1:] - own)
    within, between = means[own], np.where(own, np.inf, means).min(axis=1)
    found = explaining.row_fits(run)["silhouette"]
    np.testing.assert_allclose(
        found[some], (between - within) / np.maximum(within, between), atol=0.06
    )
    assert found.iloc[-1] == 0
    assert "estimated" in explaining.fits(run).note


def flagged(values):
    frame = pd.DataFrame(values)
    run = cc.cluster(frame, list(map(str, frame)), k=2)
    return np.flatnonzero(explaining.row_fits(run)["outlier"]).tolist()


@pytest.mark.parametrize(("rows", "width"), [(60, 2), (500, 1), (500, 3), (500, 12), (25_000, 4)])
def test_planted_outliers_are_flagged_and_hardly_anything_else(rows, width):
    values = np.random.default_rng(0).normal(size=(rows, width))
    values[::2] += 8
    values[:3] = [[-9], [-9], [18]]
    found = flagged(values)
    assert found[:3] == [0, 1, 2]
    assert len(found) <= 3 + rows // 200


def test_a_row_off_the_trend_is_an_outlier_though_no_cell_is_extreme():
    x, blur = np.random.default_rng(0).normal(size=(2, 400))
    values = np.column_stack([x.clip(-2.5, 2.5), x.clip(-2.5, 2.5) + 0.1 * blur])
    values[7] = -1.5, 1.5
    assert flagged(values)[0] == 7
    assert len(flagged(values)) <= 2


def test_ratings_and_a_small_distant_group_are_not_outliers():
    random = np.random.default_rng(0)
    assert flagged(random.integers(1, 6, (2000, 3))) == []
    values = random.uniform(size=(1000, 2))
    values[:10] = 30 + values[:10] / 4
    assert flagged(values) == []


def test_search_finds_text_numbers_and_dates_literally(shoppers):
    table = cc.api.as_table(shoppers)

    def found(query):
        return shoppers[explaining.rows_matching(table, query)]

    assert found(" shopper 299 ")["Name"].tolist() == ["Shopper 299"]
    assert set(found(f"{shoppers['Income'][3]:,.0f}")["Income"]) == {shoppers["Income"][3]}
    assert len(found("2024-01")) == (shoppers["Last visit"] < "2024-02").sum()
    assert (len(found("")), len(found(".*")), len(found("("))) == (300, 0, 0)


def test_setting_outliers_aside_is_a_rule_that_finds_next_months_own(prepared):
    def month(seed, far):
        values = np.random.default_rng(seed).uniform(size=(200, 2))
        values[::2] += 3
        values[far] = 12, -9
        values[199] = np.nan
        return pd.DataFrame(values, columns=["a", "b"])

    first = cc.cluster(month(0, 7), ["a", "b"], k=2)
    run = prepared(first, first.analysis.preparation.changed(outlier_rounds=1))
    assert np.flatnonzero(explaining.row_fits(first)["outlier"]).tolist() == [7]
    assert explaining.row_fits(run)["left_out"].dropna().str[:7].to_dict() == {
        7: "Outlier",
        199: "Over ha",
    }
    without = cc.cluster(month(0, 7).drop(7), ["a", "b"], k=2)
    np.testing.assert_array_equal(run.features.points.matrix, without.features.points.matrix)
    (notice,) = (notice for notice in run.notices if notice.code == "outliers_set_aside")
    assert notice.remedies[0].step == first.analysis.preparation

    later = cc.repeat(cc.Analysis.from_json(run.analysis.to_json()), month(1, 42))
    assert later.labels.index[later.labels.isna()].tolist() == [42, 199]
