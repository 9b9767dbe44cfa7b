from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import clustering_core as cc
from clustering_core.cache import Cache, keeping


@pytest.fixture(autouse=True)
def _cache():
    with keeping(Cache()):
        yield


@pytest.fixture
def shoppers():
    """Three planted groups of 150, 100 and 50, in every kind of column, with empty cells."""
    random = np.random.default_rng(0)
    group = np.repeat([0, 1, 2], [150, 100, 50])
    answers = np.array(["Disagree", "Neutral", "Agree", "Strongly agree"])
    days = np.array([10, 200, 400])[group] + random.integers(0, 90, 300)
    frame = pd.DataFrame(
        {
            "Name": [f"Shopper {n}" for n in range(300)],
            "Income": random.normal(np.array([30e3, 80e3, 80e3])[group], 6e3).round(),
            "Spend": random.normal(np.array([500, 200, 900])[group], 60).round(2),
            "Shoe": random.normal(40, 2, 300).round(1),
            "Last visit": pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D"),
            "Opinion": answers[group + random.integers(0, 2, 300)],
            "Region": np.where(group == 2, "North", random.choice(["South", "East"], 300)),
            "Member": random.random(300) < np.array([0.1, 0.9, 0.5])[group],
        }
    )
    frame.loc[::23, "Spend"] = np.nan
    frame.loc[::31, "Region"] = None
    return frame.sample(frac=1, random_state=0).reset_index(drop=True)


@pytest.fixture
def labelled():
    """A run with these labels, given in the table's order, in place of its own."""

    def make(frame, labels, **options):
        run = cc.cluster(frame, k=1, **options)
        own = np.asarray(labels)[run.features.rows]
        return replace(run, clustering=replace(run.clustering, labels=own))

    return make


@pytest.fixture
def prepared():
    """The same run under an edited preparation."""

    def make(run, preparation):
        return cc.repeat(run.analysis.with_step(preparation), run.table)

    return make
