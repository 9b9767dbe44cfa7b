import pandas as pd
import pytest

from cutline.paths import HOME

SAMPLE = HOME / "data" / "order-lines.csv"


@pytest.fixture(scope="session")
def sample():
    return SAMPLE


@pytest.fixture
def lines():
    """The sample as pandas reads it."""
    return pd.read_csv(SAMPLE, parse_dates=["Order date"])
