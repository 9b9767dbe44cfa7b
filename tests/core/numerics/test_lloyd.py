import numpy as np
import pytest
from scipy.spatial.distance import cdist

from clustering_core.numerics import WeightedSample, lloyd


def plain_steps(rows, weights, centres, steps):
    for _ in range(steps):
        members = (cdist(centres, rows).argmin(axis=0) == np.c_[: len(centres)]) * weights
        sizes = members.sum(axis=1, keepdims=True)
        centres = members @ rows / np.where(sizes, sizes, 1)
    return centres


@pytest.mark.parametrize(("starts", "k"), [(1, 4), (3, 9), (2, 300)])
def test_adding_up_only_the_rows_that_move_gives_the_plain_steps(starts, k):
    random = np.random.default_rng(k)
    sample = WeightedSample.of(random.normal(size=(900, 2)), random.lognormal(0, 2, 900))
    rows, begun = sample.distances.rows, random.normal(0, 2, (starts, k, 2))  # some end up empty
    found, _ = lloyd.descend(sample, begun, 12, -1)
    for centres, start in zip(found, begun, strict=True):
        assert centres == pytest.approx(plain_steps(rows, sample.weights, start, 12), abs=1e-8)
