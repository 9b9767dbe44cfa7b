import numpy as np
import pandas as pd
import pytest

import clustering_core as cc


@pytest.fixture
def random():
    return np.random.default_rng(7)


@pytest.fixture
def run_on():
    def run(table, **settings):
        frame = table if isinstance(table, pd.DataFrame) else pd.DataFrame(table).add_prefix("x")
        return cc.cluster(frame, list(frame), **settings)

    return run


@pytest.fixture
def blobs(random):
    def make(centres, sizes=100):
        centres = np.repeat(np.array(centres, float), sizes, axis=0)
        return centres + random.normal(size=centres.shape)

    return make
