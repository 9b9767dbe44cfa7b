import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import adjusted_rand_score, confusion_matrix

from clustering_core.numerics import (
    adjusted_rand,
    best_matches,
    counterparts,
    group_quantiles,
    group_rows,
    overlap,
)


@pytest.fixture(params=[(400, 4), (60, 25), (900, 300)], ids=["few", "many", "over a byte"])
def labelings(request):
    rows, k = request.param
    random = np.random.default_rng(0)
    first = random.integers(k, size=rows)
    return first, (first + random.geometric(0.6, rows)) % (k + 2)


def test_the_table_and_the_index_are_the_librarys(labelings):
    first, second = labelings
    table = confusion_matrix(first, second, labels=np.arange(np.max(labelings) + 1))
    assert np.array_equal(
        overlap(first, second).toarray(), table[: first.max() + 1, : second.max() + 1]
    )
    assert adjusted_rand(first, second) == pytest.approx(adjusted_rand_score(first, second))


def test_counterparts_keep_as_many_rows_as_the_best_assignment(labelings):
    first, second = labelings
    table = confusion_matrix(first, second, labels=np.arange(np.max(labelings) + 1))
    best = table[1:, 1:][linear_sum_assignment(table[1:, 1:], maximize=True)].sum()
    assert np.sum(counterparts(first, second)[first] == second) == best + table[0, 0]


def test_best_matches_are_those_of_sets_and_noise_matches_nothing(labelings):
    first, second = labelings
    second[first == 2] = 0
    matches, jaccard = best_matches(first, second)
    others = [set(np.flatnonzero(second == label)) for label in range(1, second.max() + 1)]
    for label in set(first) - {0}:
        own = set(np.flatnonzero(first == label))
        indices = [0, *(len(own & other) / len(own | other) for other in others)]
        assert (matches[label], jaccard[label]) == (np.argmax(indices), max(indices))
    assert matches[0] == jaccard[0] == matches[2] == 0


def test_each_groups_rows_come_in_order(labelings):
    labels = labelings[0]
    count = labels.max() + 3
    expected = [np.flatnonzero(labels == label).tolist() for label in range(count)]
    assert [rows.tolist() for rows in group_rows(labels, count)] == expected


def test_quantiles_by_group_are_numpys():
    random = np.random.default_rng(0)
    values, groups = random.random(50), random.choice([1, 2, 300], 50)
    expected = [np.quantile(values[groups == g], 0.25) if g in groups else 0 for g in range(302)]
    np.testing.assert_allclose(group_quantiles(values, groups, 302, 0.25), expected)
