import numpy as np
import pandas as pd
import pytest

from clustering_core.cache import Cache, keeping


@pytest.fixture(autouse=True)
def _one_cache():
    with keeping(Cache()):
        yield


@pytest.fixture
def frame():
    """Groups of 60, 40 and 20 rows in a and b; c parts the rows in another way."""
    random = np.random.default_rng(0)
    group = np.repeat([0, 1, 2], [60, 40, 20])
    values = np.array([[0, 0], [12, 0], [12, 9]])[group] + random.normal(size=(120, 2))
    return pd.DataFrame(values, columns=["a", "b"]).assign(
        c=np.arange(120) % 2 * 10 + random.normal(size=120), kind=np.array(list("xyz"))[group]
    )
