"""The day that dates are counted from."""

import json
from datetime import date

import numpy as np
import pandas as pd
import pytest

import clustering_core as cc
from clustering_core import assigning
from clustering_core.reading import Source, from_frame

DAY = date(2024, 12, 31)
COLUMNS = ["Last order", "Spend"]


def customers(later=0, seed=0, rows=600):
    """Active, lapsing and lost, as of `later` days after DAY. `ago` is the truth."""
    random = np.random.default_rng(seed)
    group = random.choice(3, rows, p=[0.5, 0.3, 0.2])
    ago = np.array([0, 150, 330])[group] + random.integers(0, 50, rows)
    ago[0] = 0
    day = pd.Timestamp(DAY) + pd.Timedelta(days=later)
    return pd.DataFrame(
        {
            "Last order": day - pd.to_timedelta(ago, "D"),
            "Spend": random.normal(500, 30, rows).round() - 150 * group,
            "Born": pd.Timestamp(2000, 1, 1) - pd.to_timedelta(random.integers(0, 9000, rows), "D"),
            "ago": ago,
        }
    )


@pytest.fixture(scope="module")
def run():
    return cc.cluster(customers(), COLUMNS, k=3)


@pytest.fixture(scope="module")
def model(run, saved):
    return saved(run, ("Active", "Lapsing", "Lost"))


def as_of(model, rows):
    return assigning.assign(model, from_frame(rows)).as_of


@pytest.mark.parametrize("later", [0, 31, 182, 365, 3650])
def test_a_later_month_is_placed_as_plain_days_would_be_and_shows_no_drift(later, run):
    rows = customers(later, seed=1)
    by_days = cc.assign(cc.cluster(customers(), ["Spend", "ago"], k=3), rows)
    assert cc.assign(run, rows)["cluster"].equals(by_days["cluster"])
    assert cc.drift(run, rows).grade == "steady"


@pytest.mark.parametrize("day", ["2025-11-26", date(2025, 11, 26), pd.Timestamp(2025, 11, 26, 9)])
def test_a_given_day_holds_for_placing_drift_and_refit(day, run):
    rows = customers()  # nobody has ordered in the 330 days since
    by_days = cc.cluster(rows, ["Spend", "ago"], k=3)
    expected = cc.assign(by_days, rows.assign(ago=rows.ago + 330))["cluster"]
    assert cc.assign(run, rows, as_of=day)["cluster"].equals(expected)
    found = cc.drift(run, rows, as_of=day)
    assert found.grade == "refit"
    assert found.columns[0].subject.endswith("(in the original, 330 days earlier)")
    assert cc.refit(run, rows, as_of=day).run.analysis.preparation.day == date(2025, 11, 26)


@pytest.mark.parametrize("day", ["01/02/2027", "2027-02-30", "", 5, pd.NaT])
def test_a_day_that_is_none_or_reads_two_ways_is_refused(day, run):
    with pytest.raises(cc.Problem, match="Write the year first"):
        cc.assign(run, customers(), as_of=day)


def test_earlier_rows_and_rows_without_dates_keep_the_models_day(model):
    assert as_of(model, customers(-90)) == DAY
    assert as_of(model, customers(90).assign(**{"Last order": pd.NaT})) == DAY


@pytest.mark.parametrize(
    ("stray", "rows"),
    [
        ("9999-12-31", 1),
        ("9999-12-31", 400),
        ("2099-12-31", 90),
        ("2052-03-01", 3),
        ("2025-06-01", 1),
    ],
)
def test_stray_dates_move_nobody_else(stray, rows, model):
    clean = customers(31, seed=1)
    spoilt = clean.astype({"Last order": "datetime64[s]"})
    spoilt.loc[1:rows, "Last order"] = pd.Timestamp(stray)
    before, after = (assigning.assign(model, from_frame(each)) for each in (clean, spoilt))
    assert after.as_of == before.as_of == date(2025, 1, 31)
    assert after.labels[rows + 1 :].tolist() == before.labels[rows + 1 :].tolist()


def test_open_ends_in_the_original_do_not_stop_its_day(saved):
    rows = customers().astype({"Last order": "datetime64[s]"})
    rows.loc[1:90, "Last order"] = pd.Timestamp("9999-12-31")
    model = saved(cc.cluster(rows, COLUMNS, k=3))
    assert (model.day, as_of(model, customers(31))) == (DAY, date(2025, 1, 31))


def test_the_first_rows_of_a_new_quarter_are_no_strays(model):
    quarters = pd.date_range("2024-01-01", periods=7, freq="QS").repeat([100] * 6 + [2])
    assert as_of(model, pd.DataFrame({"Last order": quarters, "Spend": 1})) == date(2025, 7, 1)


def test_a_typed_row_says_which_day_it_took_and_takes_a_given_one(model):
    typed = {"Last order": "2025-06-01", "Spend": "400"}
    guessed = assigning.assign_typed(model, typed)
    assert (guessed.as_of, guessed.frame["cluster_name"][0]) == (date(2025, 6, 1), "Active")
    assert [(n.code, n.level) for n in guessed.notices] == [("as_of", "warning")]
    told = assigning.assign_typed(model, typed, "2025-12-01")
    assert (told.frame["cluster_name"][0], told.notices[0].level) == ("Lapsing", "info")
    never = assigning.assign_typed(model, {**typed, "Last order": "9999-12-31"})
    assert never.as_of == DAY


def test_a_date_of_birth_does_not_set_the_day(saved):
    model = saved(cc.cluster(customers(), [*COLUMNS, "Born"], k=3))
    rows = customers(31, seed=1)
    rows.loc[:50, "Born"] += pd.Timedelta(days=3000)
    assert as_of(model, rows) == date(2025, 1, 31)


def test_a_day_set_by_hand_before_the_last_date_still_gives_the_runs_labels(run, saved):
    early = run.analysis.preparation.with_columns(["Last order"], days_before="2024-07-01")
    run = cc.repeat(run.analysis.with_step(early), run.table)
    model = saved(run)
    stored = json.loads(model.stored)
    del stored["days_ahead"]  # which 0.2.0 did not record
    older = assigning.load_model(Source("m.json", json.dumps(stored).encode()))
    assert as_of(model, customers()) == as_of(older, customers()) == date(2024, 7, 1)
    assert as_of(model, customers(31)) == date(2024, 8, 1)


def test_a_model_without_dates_has_no_day(groups, saved):
    model = saved(cc.cluster(groups(100), list("xyz"), k=3))
    assigned = assigning.assign(model, from_frame(groups(20)), as_of="2027-01-31")
    assert (assigned.as_of, assigned.notices) == (None, ())
