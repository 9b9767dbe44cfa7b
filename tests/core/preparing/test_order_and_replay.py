"""The points depend on the rows alone, and new rows get the very same transform."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clustering_core.cache import keeping
from clustering_core.preparing import Fitted, Preparation, prepare, propose
from clustering_core.problems import Problem
from clustering_core.reading import from_frame

SETTINGS = [
    {},
    {"scaling": "robust", "empty_cells": "mean", "extremes": "set_aside"},
    {"scaling": "minmax", "empty_cells": "leave_out", "variance_kept": 0.9},
    {"by_shape": [["height", "spend", "mood"]], "empty_cells": "zero"},
]


def all_clustered(table, settings):
    return propose(table).with_role(table.kinds, "cluster").changed(**settings)


@pytest.mark.parametrize("settings", SETTINGS)
def test_another_row_order_gives_the_same_bits(settings, mixed):
    table, shuffled = from_frame(mixed), from_frame(mixed.sample(frac=1, random_state=1))
    assert propose(table) == propose(shuffled)
    ours, theirs = (prepare(t, all_clustered(t, settings)) for t in (table, shuffled))
    assert ours.points.matrix.tobytes() == theirs.points.matrix.tobytes()
    assert ours.fitted == theirs.fitted


@given(
    rows=st.lists(
        st.tuples(*[st.sampled_from([0.0, -0.0, 0.3, 0.1 + 0.2, 1e-30, 7.0, np.nan, np.inf])] * 3),
        max_size=30,
    ),
    extremes=st.sampled_from(["keep", "cap"]),
)
def test_equal_points_sit_together_in_any_row_order(rows, extremes, table_of):
    rows = [*rows, (1.0, 2.0, 3.0), (4.0, 5.0, 6.0), (5.0, 1.0, 9.0)]
    preparation = propose(table_of(rows), ["0", "1", "2"]).changed(extremes=extremes)
    ours, theirs = (prepare(table_of(r), preparation).points for r in (rows, rows[::-1]))
    assert np.array_equal(ours.matrix, theirs.matrix)
    assert ours.distinct == len(np.unique(ours.matrix, axis=0))


@pytest.mark.parametrize("values", [np.arange(5000.0), 1e9 + np.arange(5000) * 2.0**-20])
def test_the_order_looks_random(values, table_of):
    table = table_of({"a": values})
    rows = prepare(table, propose(table, ["a"])).rows
    assert abs(np.corrcoef(rows, np.arange(5000))[0, 1]) < 0.05
    assert abs(np.corrcoef(rows[1:], rows[:-1])[0, 1]) < 0.05


def test_percentages_and_their_fractions_come_in_the_same_order(rng, table_of):
    tenths = rng.integers(1, 1000, (200, 3))
    typed, saved = table_of(tenths / 10 / 100), table_of(tenths / 1000)
    assert not typed.frame.equals(saved.frame)
    ours, theirs = (prepare(t, propose(t, list(t.kinds))).rows for t in (typed, saved))
    assert ours.tolist() == theirs.tolist()


def test_the_order_of_the_names_asked_for_makes_no_difference(mixed):
    table = from_frame(mixed)
    assert propose(table, ["spend", "height", "spend"]) == propose(table, ["height", "spend"])


def test_only_what_affects_the_matrix_prepares_it_again(mixed):
    table = from_frame(mixed)
    plain = propose(table, ["height", "spend"])
    with keeping():
        first = prepare(table, plain)
        labelled = prepare(table, plain.with_role(["region"], "known_label"))
        rescaled = prepare(table, plain.changed(scaling="robust"))
    assert labelled.points is first.points
    assert labelled.key != first.key
    assert rescaled.points.key != first.points.key


@pytest.mark.parametrize("settings", SETTINGS)
def test_a_stored_fit_replays_on_other_rows_without_refitting(settings, mixed, in_file_order):
    table = from_frame(mixed)
    preparation = all_clustered(table, settings)
    assert Preparation.model_validate_json(preparation.model_dump_json()) == preparation
    features = prepare(table, preparation)
    stored = Fitted.model_validate_json(features.fitted.model_dump_json())

    replayed = stored.replay(from_frame(mixed.iloc[:40, ::-1]))
    assert replayed.rows.tolist() == sorted(features.rows[features.rows < 40])
    np.testing.assert_allclose(
        replayed.matrix, in_file_order(features)[: len(replayed.rows)], atol=1e-12
    )
    assert replayed.left_out.to_dict() == features.left_out.loc[:39].to_dict()
    assert replayed.unseen == {}


def test_replay_names_the_answers_it_never_saw(mixed):
    table = from_frame(mixed)
    fitted = prepare(table, propose(table).with_only(["region", "mood"], "cluster")).fitted
    new = pd.DataFrame({"region": ["NORTH", "Mars"], "mood": ["agree", "Elated"]})
    replayed = fitted.replay(from_frame(new))
    assert replayed.unseen == {"region": ("Mars",), "mood": ("Elated",)}
    assert replayed.matrix[0, fitted.names.index("region: North")] > 0

    with pytest.raises(Problem, match="no column called “mood”"):
        fitted.replay(from_frame(new[["region"]]))
    with pytest.raises(Problem, match="“region” is to be used as"):
        fitted.replay(from_frame(new.assign(region=[True, False])))


def test_a_column_comes_back_in_matrix_order_and_its_own_units(table_of):
    frame = pd.DataFrame({"a": [5, -999, 7, 8], "b": [1.0, 2, np.inf, 4]}, index=[9, 9, 3, 1])
    table = from_frame(frame)
    features = prepare(table, propose(table, ["a", "b"]).with_columns(["a"], missing_codes=[-999]))
    for name, cells in {"a": [5, np.nan, 7, 8], "b": [1, 2, np.nan, 4]}.items():
        expected = pd.Series(np.array(cells)[features.rows], name=name)
        pd.testing.assert_series_equal(features.column(name), expected)
