import numpy as np
import pandas as pd
import pytest

import clustering_core as cc
from clustering_core import assigning
from clustering_core.reading import Source

CENTRES = np.array([[0, 0, 0], [8, 0, 0], [0, 8, 0]])


@pytest.fixture(scope="session")
def groups():
    """Three groups in x, y and z. `group` says which each row was drawn from."""

    def draw(rows, seed=0, shares=(0.5, 0.3, 0.2), centres=CENTRES):
        random = np.random.default_rng(seed)
        group = random.choice(len(shares), rows, p=shares)
        values = np.array(centres)[group] + random.normal(size=(rows, 3))
        return pd.DataFrame(values, columns=list("xyz")).assign(group=group)

    return draw


@pytest.fixture(scope="session")
def saved():
    """A run's model, after a trip through its file."""

    def save(run, names=None):
        made = assigning.model_of(run, names) if names else assigning.plain_model(run)
        return assigning.load_model(Source("model.json", assigning.model_bytes(made)))

    return save


@pytest.fixture(scope="session")
def shoppers():
    random = np.random.default_rng(1)
    big = random.random(120) < 0.4
    return pd.DataFrame(
        {
            "id": [f"C{n:03}" for n in range(120)],
            "Spend": np.round(np.where(big, 5_000, 1_500) + random.normal(0, 200, 120)),
            "Größe": np.round(np.where(big, 1.9, 1.5) + random.normal(0, 0.05, 120), 3),
            "Region": random.choice(["Süd", "Nord", "NA"], 120),
            "Branch": random.choice(["007", "012"], 120),
            "Member": np.where(big, "yes", "no"),
            "Joined": pd.Timestamp("2024-01-01")
            + pd.to_timedelta(random.integers(0, 300, 120), "D"),
        }
    )


@pytest.fixture(scope="session")
def shoppers_run(shoppers):
    text = shoppers.to_csv(index=False, date_format="%d/%m/%Y")
    table = cc.reading.read(Source("old.csv", text.encode()))
    return cc.cluster(table, columns=list(shoppers)[1:], k=3)
