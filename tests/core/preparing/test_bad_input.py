"""Degenerate tables give a result or a plain message, and proposing never fails."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clustering_core import preparing
from clustering_core.preparing import fitting, prepare, propose
from clustering_core.problems import Problem

NAN, INF = np.nan, np.inf


@pytest.mark.parametrize(
    ("columns", "scaling", "code"),
    [
        ({"a": pd.Series([], dtype=float)}, "standard", "too_few_rows"),
        ({"a": [1], "b": ["x"]}, "standard", "too_few_rows"),
        ({"a": [1, 1, 1], "b": ["x"] * 3}, "standard", "identical_rows"),
        ({"a": [1, 1, 1], "b": [2, NAN, 2]}, "none", "identical_rows"),
        ({"a": [1, 2, 3], "b": [NAN, INF, -INF]}, "standard", "empty_column"),
        ({"a": [1, NAN, NAN]}, "standard", "too_many_left_out"),
        ({"a": [1e300, -1e300, 0]}, "none", "out_of_range"),
        ({"a": [1e-300, 2e-300, 0]}, "none", "out_of_range"),
        ({"a": [0, 1e-300, 2e-300, 3e-300, 1e300]}, "robust", "out_of_range"),
        ({"a": [1, 2, 3]}, "zscore", "bad_setting"),
    ],
)
def test_problems(columns, scaling, code, table_of):
    table = table_of(columns)
    propose(table)
    with pytest.raises(Problem) as raised:
        prepare(table, propose(table, list(columns)).changed(scaling=scaling))
    assert raised.value.code == code


def test_with_nothing_to_cluster_on_only_preparing_objects(table_of):
    table = table_of({"ID": range(20), "Fee": 5})
    preparation = propose(table)
    with pytest.raises(Problem, match="no column to cluster on"):
        prepare(table, preparation)


def test_identical_rows_are_named_as_the_cause(table_of):
    table = table_of({"a": [1] * 5, "b": ["x"] * 5})
    with pytest.raises(Problem, match="all alike"):
        prepare(table, propose(table))


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("Incme", "Did you mean “Income”"),
        ("AGE ", "Did you mean “Age”"),
        ("z", "Choose from “Age”"),
    ],
)
def test_an_unknown_name_suggests_the_near_match(name, advice, table_of):
    with pytest.raises(Problem, match=advice):
        propose(table_of({"Age": [1, 2], "Income": [3, 4]}), [name])


def test_infinities_are_empty_cells_and_counted(table_of, in_file_order):
    table = table_of({"a": [1, INF, 3, -np.finfo(float).max, 8], "b": range(5)})
    features = prepare(table, propose(table, ["a", "b"]).changed(scaling="none"))
    assert in_file_order(features)[:, 0].tolist() == [1, 3, 3, 3, 8]
    assert [notice.code for notice in features.notices] == ["infinite_values", "cells_filled"]
    assert "2 empty cells" in features.notices[1].message


def test_too_many_categories_for_memory_are_refused(monkeypatch, table_of):
    monkeypatch.setattr(fitting, "MOST_CELLS", 100)
    table = table_of({"a": list("abcde") * 5})
    with pytest.raises(Problem, match="fewer columns of categories"):
        prepare(table, propose(table))


AWKWARD = [0.0, 1.0, -1.0, 2.5, 99.0, -999.0, 1e9, 1e304, -1e304, 1e-300, 5e-324, NAN, INF]


@given(
    rows=st.lists(st.tuples(*[st.sampled_from(AWKWARD)] * 4), min_size=1, max_size=40),
    scaling=st.sampled_from(list(preparing.SCALINGS)),
    empty_cells=st.sampled_from(list(preparing.EMPTY_CELLS)),
    extremes=st.sampled_from(list(preparing.EXTREMES)),
    log=st.booleans(),
    shape=st.booleans(),
)
def test_awkward_numbers_give_finite_points_or_a_problem(
    rows, scaling, empty_cells, extremes, log, shape, table_of
):
    table = table_of(rows)
    preparation = propose(table).with_columns(table.kinds, role="cluster", log=log)
    preparation = preparation.changed(scaling=scaling, empty_cells=empty_cells, extremes=extremes)
    preparation = preparation.with_shape(["0", "1", "2"], shape)
    assert preparing.rows_lost(table, preparation).too_empty <= len(rows)
    for column in preparation.columns:
        spread = preparing.distribution(table, column)
        assert sum(spread.counts) + spread.empty == len(rows)
    with suppress(Problem):
        features = prepare(table, preparation)
        assert np.isfinite(features.points.matrix).all()
        assert sorted([*features.rows, *features.left_out.index]) == list(range(len(rows)))
        assert np.isfinite(preparing.distance_shares(features)).all(axis=None)
        assert np.isfinite(preparing.correlations(features)[0]).all(axis=None)
