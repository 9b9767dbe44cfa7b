"""Numbers become points, checked against scikit-learn and plain arithmetic."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist
from scipy.stats import zscore
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import MinMaxScaler, RobustScaler, StandardScaler

from clustering_core.preparing import prepare, propose

SCALERS = {"standard": StandardScaler, "minmax": MinMaxScaler, "robust": RobustScaler}


def everything(table, scaling="standard"):
    return propose(table, list(table.kinds)).changed(scaling=scaling)


def codes(features):
    return {notice.code: notice for notice in features.notices}


@pytest.mark.parametrize("rows", [7, 50, 9000])
@pytest.mark.parametrize("fill", ["median", "mean", "zero"])
@pytest.mark.parametrize("scaling", [*SCALERS, "none"])
def test_filling_and_scaling_match_scikit_learn(scaling, fill, rows, rng, table_of, in_file_order):
    values = rng.lognormal(size=(rows, 3)) * [1, -50, 1e6]
    values[::5, 1] = np.nan
    table = table_of(values)
    features = prepare(table, everything(table, scaling).changed(empty_cells=fill))

    expected = SimpleImputer(strategy=fill.replace("zero", "constant")).fit_transform(values)
    if scaling != "none":
        expected = SCALERS[scaling]().fit_transform(expected)
    np.testing.assert_allclose(in_file_order(features), expected, rtol=1e-11, atol=1e-12)
    assert f"Filled {len(values[::5]):,} empty cells" in codes(features)["cells_filled"].message


@pytest.mark.parametrize("scaling", SCALERS)
@pytest.mark.parametrize(("unit", "offset"), [(1e300, 0), (1e-300, 0), (1, 1e9), (2**-40, 1)])
def test_unit_and_offset_make_no_difference(scaling, unit, offset, rng, table_of, in_file_order):
    values = rng.integers(-500, 500, (40, 2)).astype(float)
    table = table_of(values * unit + offset)
    features = prepare(table, everything(table, scaling))
    expected = SCALERS[scaling]().fit_transform(values)
    np.testing.assert_allclose(in_file_order(features), expected, atol=1e-6)


def test_robust_scaling_of_a_mostly_zero_column_ignores_its_unit(table_of, in_file_order):
    values = np.r_[np.zeros(17), 1000, 5000, 9000]
    table = table_of({"a": values})
    matrix = in_file_order(prepare(table, everything(table, "robust")))
    np.testing.assert_allclose(matrix[:, 0], values / values.std())


def test_rounding_noise_is_not_blown_up_into_a_feature(table_of):
    table = table_of({"a": [0.3, 0.1 + 0.2] * 3, "b": range(6)})
    features = prepare(table, everything(table))
    assert not features.points.matrix[:, 0].any()
    assert codes(features)["constant_columns"].remedies[0].step.clustered == ["b"]


def test_the_log_keeps_zeros_and_refunds_in_order_in_any_unit(table_of, in_file_order):
    amounts = np.array([-300, -5, 0, 5, 20, 300, 5e3, 1e6])
    table = table_of({"euros": amounts, "cents": amounts * 100})
    preparation = everything(table, "none").with_columns(table.kinds, log=True)
    matrix = in_file_order(prepare(table, preparation))
    expected = np.sign(amounts) * np.log1p(np.abs(amounts) / 5)
    np.testing.assert_allclose(matrix, np.c_[expected, expected], atol=1e-12)


def test_a_weight_of_three_is_three_copies(rng, table_of, in_file_order):
    a, b = rng.normal(size=(2, 20))
    table = table_of({"a": a, "b": b})
    weighted = prepare(table, everything(table).with_columns(["a"], weight=3))
    np.testing.assert_allclose(pdist(in_file_order(weighted)), pdist(zscore(np.c_[a, a, a, b])))


@pytest.mark.parametrize("levels", [2, 5, 30])
def test_categories_count_as_one_column_however_many_levels(levels, rng, table_of):
    table = table_of({"c": [f"level {n}" for n in rng.integers(levels, size=3000)]})
    matrix = prepare(table, everything(table)).points.matrix
    assert matrix.shape[1] == levels
    assert matrix.var(axis=0).sum() == pytest.approx(1)


def test_rare_levels_are_pooled_and_empty_cells_get_the_commonest(table_of, in_file_order):
    cells = ["x", "y", None] + ["a"] * 200 + ["b"] * 100
    table = table_of({"c": cells, "n": np.arange(len(cells))})
    features = prepare(table, everything(table, "minmax"))
    assert features.names == ["c: a", "c: b", "c: (rare)", "n"]
    assert [column.name for column in features.fitted.sources] == ["c", "c", "c", "n"]
    one_hot = [[0, 0, 1], [0, 0, 1], [1, 0, 0]]
    np.testing.assert_allclose(in_file_order(features)[:3, :3], np.array(one_hot) / 2**0.5)
    assert "2 rare categories" in codes(features)["levels_pooled"].message


def test_answers_yes_no_and_dates_become_numbers(table_of, in_file_order):
    table = table_of(
        {
            "mood": ["Agree", "Disagree", "Don't know", "Neutral"],
            "member": [True, False, True, True],
            "seen": pd.to_datetime(["2024-03-01", "2024-02-28", "2023-03-01", "2024-03-01"]),
        }
    )
    order = ("Disagree", "Neutral", "Agree")
    preparation = everything(table, "none").with_columns(["mood"], treat_as="ordered", order=order)
    features = prepare(table, preparation)
    assert in_file_order(features).tolist() == [[3, 1, 0], [1, 0, 2], [2, 1, 366], [2, 1, 0]]
    assert "Don't know" in codes(features)["answers_without_order"].message

    later = prepare(table, preparation.with_columns(["seen"], days_before="2024-03-11"))
    assert in_file_order(later)[:, 2].tolist() == [10, 12, 376, 10]


def test_a_row_missing_over_half_its_features_is_left_out(table_of):
    nan = np.nan
    table = table_of([[1, 2, 3, 4], [nan, nan, 5, 6], [nan, nan, nan, 7], [2, 3, 4, 8]])
    features = prepare(table, everything(table))
    assert features.left_out.to_dict() == {2: "Over half of its features are empty"}
    assert sorted(features.rows) == [0, 1, 3]
    assert codes(features)["rows_left_out"].level == "warning"

    strict = prepare(table, everything(table).changed(empty_cells="leave_out"))
    assert list(strict.left_out.index) == [1, 2]


def test_extreme_values_are_capped_or_set_aside(table_of, in_file_order):
    table = table_of({"a": np.r_[np.arange(99.0), 1e6]})
    capped = prepare(table, everything(table, "none").changed(extremes="cap"))
    # Without four values at each end, the rest run from 4 to 95.
    assert in_file_order(capped)[:, 0].tolist() == [*range(99), 95 + 91]
    assert codes(capped)["values_capped"].remedies[0].step.extremes == "keep"
    assert capped.column("a").max() == 1e6

    aside = prepare(table, everything(table).changed(extremes="set_aside"))
    assert aside.left_out.to_dict() == {99: "Extreme value in “a”"}
    np.testing.assert_allclose(in_file_order(aside)[:, 0], zscore(np.arange(99.0)))


def test_shape_scales_each_row_and_handles_flat_rows_and_gaps(table_of, in_file_order):
    rows = [[1, 2, 6], [100, 200, 600], [5, 5, 5], [0, 0, 0], [0.1, 0.1, 0.1], [10, np.nan, 30]]
    table = table_of(rows)
    preparation = everything(table).with_shape(list(table.kinds))
    features = prepare(table, preparation)
    rising, flat = zscore([1, 2, 6]), [0, 0, 0]
    expected = [rising, rising, flat, flat, flat, zscore([10, 20, 30])]
    np.testing.assert_allclose(in_file_order(features), expected, atol=1e-11)
    assert features.points.distinct == 3
    assert "3 rows" in codes(features)["flat_rows"].message

    squeezed = in_file_order(prepare(table, preparation.changed(scaling="minmax")))
    np.testing.assert_allclose(squeezed[1:3], [[0, 0.2, 1], [0.5, 0.5, 0.5]])
    assert preparation.with_shape(list(table.kinds), by_shape=False) == everything(table)


@pytest.mark.parametrize("rows", [200, 12])
def test_pca_matches_scikit_learn(rows, rng, table_of, in_file_order):
    values = rng.normal(size=(rows, 3)) @ rng.normal(size=(3, 20)) + rng.normal(0, 0.1, (rows, 20))
    table = table_of(values)
    features = prepare(table, everything(table).changed(variance_kept=0.95))
    expected = PCA(0.95, svd_solver="full").fit_transform(zscore(values))
    np.testing.assert_allclose(np.abs(in_file_order(features)), np.abs(expected), atol=1e-8)
    assert features.names[-1] == f"Component {expected.shape[1]}"
