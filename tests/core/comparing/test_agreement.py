import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import adjusted_rand_score

import clustering_core as cc
from clustering_core.comparing import agreement
from clustering_core.figures import (
    NOISE_COLOUR,
    OTHERS,
    PALETTE,
    colour_slots,
    move_diagram,
    moves,
    split_diagram,
    splits,
    thumbnails,
)
from clustering_core.numerics import adjusted_rand, counterparts
from clustering_core.run import LEFT_OUT

PAIRS = st.lists(st.tuples(st.integers(0, 5), st.integers(0, 4)), min_size=1, max_size=40)


@given(PAIRS)
def test_the_adjusted_rand_index_is_scikit_learns(pairs):
    first, second = np.array(pairs).T
    assert adjusted_rand(first, second) == pytest.approx(adjusted_rand_score(first, second))


@given(PAIRS)
def test_as_few_rows_move_as_any_matching_allows(pairs):
    first, second = np.array(pairs).T
    shared = np.zeros((6, 5), int)
    np.add.at(shared, (first, second), 1)
    most = shared[0, 0] + shared[1:, 1:][linear_sum_assignment(-shared[1:, 1:])].sum()
    assert np.sum(counterparts(first, second)[first] == second) == most


def test_the_rows_that_moved_are_those_split_off(frame):
    two, three = (cc.cluster(frame, ["a", "b"], "none", k=k) for k in (2, 3))
    found = agreement(two, three)
    assert found.moved.tolist() == list(range(100, 120))
    assert found.adjusted_rand == pytest.approx(adjusted_rand_score(two.labels, three.labels))
    assert "20 of 120 rows moved" in found.sentence
    assert agreement(three, three).sentence == "They group all 120 rows in the same way."


def test_rows_are_followed_across_other_features_and_rows_left_out(frame):
    frame.loc[:4, "c"] = np.nan
    first, second = cc.cluster(frame, ["a", "b"], k=3), cc.cluster(frame, ["c"], k=2)
    found, flows = agreement(first, second), moves(first, second)
    assert (found.shared, found.in_one_only) == (115, 5)
    assert "Not counted: 5 rows" in found.sentence
    expected = pd.crosstab(first.labels, second.labels.fillna(LEFT_OUT))
    before, after = flows.stages
    assert after.labels[-1] == LEFT_OUT
    assert flows.counts[0].tolist() == expected.loc[before.labels, after.labels].to_numpy().tolist()


def test_rows_are_followed_when_the_file_is_read_from_another_row(frame, tmp_path):
    frame.to_csv(path := tmp_path / "rows.csv", index=False)

    def run(**reading):
        return cc.cluster(cc.read_table(path, header_row=1, **reading), ["a", "b"], k=3)

    found = agreement(run(), run(first_row=12))
    assert (found.shared, found.in_one_only, len(found.moved)) == (110, 10, 0)
    with pytest.raises(cc.Problem, match="share no rows"):
        agreement(run(last_row=50), run(first_row=51))


def test_noise_is_its_own_grey_group(frame):
    plain = cc.cluster(frame, ["a", "b"], "none", k=3)
    noisy = cc.cluster(frame, ["a", "b"], "none", "mean_shift", bandwidth=2, far_rows_as_noise=True)
    noise = np.flatnonzero(noisy.labels == 0)
    assert len(noise)
    assert set(noise) <= set(agreement(plain, noisy).moved)
    assert moves(plain, noisy).stages[1].labels[-1] == 0
    (figure,) = thumbnails(plain.features, ["a", "b"], [noisy])
    (grey,) = (trace for trace in figure.data if trace.marker.color == NOISE_COLOUR)
    assert sorted(grey.x) == sorted(frame["a"][noise])


def test_very_many_clusters_are_counted_in_full_and_drawn_in_part(frame):
    few, many = (cc.cluster(frame, ["a", "b"], algorithm="agglomerative", k=k) for k in (3, 120))
    assert len(agreement(few, many).moved) == 117
    flows = moves(few, many)
    assert dict(zip(flows.stages[1].labels, flows.stages[1].sizes, strict=True))[OTHERS] == 80
    figure = move_diagram(flows, ["<b>old", "new"], [["<i>"] * 3, ["name"] * 120])
    assert figure.layout.yaxis.ticktext[0] == "&lt;i&gt; (60)"
    assert figure.layout.xaxis.ticktext[0] == "<b>&lt;b&gt;old</b>"


def test_a_trees_splits_never_cross_and_keep_every_row(frame):
    run = cc.cluster(frame, ["a", "b"], algorithm="agglomerative", k=3)
    flows = splits(run, list(range(1, 9)))
    assert [len(stage.sizes) for stage in flows.stages] == list(range(1, 9))
    for counts, old, new in zip(flows.counts, flows.stages, flows.stages[1:], strict=False):
        assert counts.sum(axis=1).tolist() == old.sizes.tolist()
        assert counts.max(axis=0).tolist() == new.sizes.tolist()
        assert (np.diff(counts.argmax(axis=0)) >= 0).all()
    assert split_diagram(flows, "k").layout.xaxis.ticktext == tuple("12345678")


def test_small_scatters_share_rows_and_axes_and_keep_tiny_clusters():
    values = np.r_[np.random.default_rng(0).normal(size=(9000, 2)), [[60, 60], [61, 60]]]
    table = pd.DataFrame(values, columns=["a", "b"])
    runs = [cc.cluster(table, ["a", "b"], "none", k=2), cc.cluster(table, ["a"], k=4)]
    first, second = thumbnails(runs[0].features, ["a", "b"], runs)
    drawn = [sorted(x for trace in figure.data for x in trace.x) for figure in (first, second)]
    assert drawn[0] == drawn[1]
    assert 1000 < len(drawn[0]) <= 1500
    assert first.layout.xaxis.range == second.layout.xaxis.range
    slot = colour_slots(runs[0])[1]
    assert [sorted(t.x) for t in first.data if t.marker.color == PALETTE[slot]] == [[60, 61]]


def test_rows_that_moved_have_their_numbers_in_the_file():
    text = "Title\n\na,b\n1,1\n2,2\n\n1,9\n9,9\n8,8\n"
    table = cc.reading.read(cc.reading.Source("rows.csv", text.encode()))
    found = agreement(cc.cluster(table, ["a"], k=2), cc.cluster(table, ["b"], k=2))
    assert found.row_numbers.tolist() == [7]
