import numpy as np
import pandas as pd
import pytest

from clustering_core.reading import from_frame


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def table_of():
    return lambda columns: from_frame(pd.DataFrame(columns))


@pytest.fixture(scope="session")
def in_file_order():
    """The matrix with its rows as the table has them."""
    return lambda features: features.points.matrix[np.argsort(features.rows)]


@pytest.fixture
def mixed(rng):
    """One column of each kind, with empty cells, ties, a skewed amount and an extreme value."""
    n = 300
    frame = pd.DataFrame(
        {
            "height": rng.normal(170, 10, n).round(),
            "spend": rng.lognormal(5, 1.4, n).round(2),
            "region": rng.choice(["North", "South", "East", "Isles"], n, p=[0.5, 0.3, 0.19, 0.01]),
            "mood": rng.choice(["Disagree", "Neutral", "Agree", "Strongly agree"], n),
            "member": rng.random(n) < 0.4,
            "last visit": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 90, n), "D"),
        }
    )
    frame.loc[7, "height"] = 1750
    for name in ("height", "region", "mood", "last visit"):
        frame.loc[rng.choice(np.arange(10, n), 12, replace=False), name] = None
    return frame
