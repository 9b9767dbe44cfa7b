"""Each step against pandas."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import clustering_core as cc
from clustering_core.preparing import SERIES, blocks_of
from clustering_core.reading import Source

KEY, DAY = "Customer no", "Order date"


def rolled(rows, *measures, by=KEY, **more):
    return cc.reshape(rows, steps=[{"step": "roll_up", "by": by, "measures": measures, **more}])


def same(ours, theirs):
    assert_frame_equal(ours, theirs, check_dtype=False, check_names=False, check_index_type=False)


def codes(table):
    return [notice.code for notice in table.notices]


@pytest.mark.parametrize("by", [[KEY], ["Category", "Region"]])
def test_every_measure_equals_pandas(lines, by):
    lines = lines.sample(frac=1, random_state=0)
    lines.loc[lines.index[::7], "Profit"] = np.nan
    hows = ["count", "distinct", "sum", "mean", "median", "min", "max", "first", "last"]
    measures = [{"how": how, "column": "Profit", "name": how} for how in hows]
    measures += [{"how": how, "column": DAY, "name": how} for how in ("days_since", "days_between")]
    table = rolled(lines, *measures, by=by, dated_by=DAY, as_of="2026-02-01")
    groups = lines.sort_values(DAY, kind="stable").groupby(by)
    expected = groups["Profit"].agg([how.replace("distinct", "nunique") for how in hows])
    expected["sum"] = groups["Profit"].sum(min_count=1)
    expected["days_since"] = (pd.Timestamp("2026-02-01") - groups[DAY].max()).dt.days
    expected["days_between"] = (groups[DAY].max() - groups[DAY].min()).dt.days
    same(table.frame.set_index(by), expected.rename(columns={"nunique": "distinct"}))


@pytest.mark.parametrize("nobody", [None, "Guest", "0"])
def test_lines_without_a_key_are_counted_and_make_no_customer(lines, nobody):
    keyless = int(lines[KEY].isna().sum())
    table = rolled(lines.fillna({KEY: nobody or np.nan}), {"how": "count"})
    assert (len(table.frame), table.frame["Lines"].sum()) == (600, len(lines) - keyless)
    assert table.notices[0].fields["rows"].n == keyless


def test_customer_zero_with_a_usual_number_of_lines_is_a_customer():
    assert (
        len(cc.reshape(pd.DataFrame({"id": np.arange(300) % 30, "x": 1.5}), per="id").frame) == 30
    )


def test_returns_stay_negative_and_cancel_exactly():
    rows = pd.DataFrame({KEY: list("aaabb"), "Sales": [0.1, 0.2, -0.3, 5, -7.5]})
    assert rolled(rows, {"how": "sum", "column": "Sales"}).frame["Total Sales"].tolist() == [
        0,
        -2.5,
    ]


def test_a_pivot_and_its_shares_equal_pandas(lines):
    split = {"how": "sum", "column": "Sales", "across": "Category"}
    table = rolled(lines, split, split | {"share": True})
    amounts = lines.pivot_table("Sales", KEY, "Category", "sum", fill_value=0)
    totals = amounts.sum(axis=1).round(6)
    shares = amounts.div(totals.where(totals > 0), axis=0)
    expected = amounts.add_prefix("Sales: ").join(shares.add_prefix("Sales share: "))
    same(table.frame.set_index(KEY), expected)
    assert [len(block.names) for block in blocks_of(table)] == [4, 4]


@pytest.mark.parametrize(
    ("period", "spelling"),
    [("month", "%b"), ("weekday", "%a"), ("week", "W%V"), ("year_week", "%G-W%V")],
)
def test_periods_equal_pandas_and_come_in_order(lines, period, spelling):
    table = rolled(lines, {"how": "sum", "column": "Sales", "across": DAY, "period": period})
    expected = lines.pivot_table(
        "Sales", KEY, lines[DAY].dt.strftime(spelling), "sum", fill_value=0
    )
    ours = table.frame.set_index(KEY).rename(columns=lambda name: name.removeprefix("Sales: "))
    same(ours[expected.columns], expected)
    assert ours.columns[0] in ("Jan", "Mon", "W01", "2024-W01")
    assert blocks_of(table)[0].noun == SERIES


def test_no_sales_is_zero_but_no_reading_is_empty():
    days = pd.to_datetime(["2024-01-05", "2024-03-05", "2024-01-09"])
    rows = pd.DataFrame({KEY: list("aab"), DAY: days, "x": [1.0, 3, 5]})
    split = {"column": "x", "across": DAY, "period": "year_month"}
    sales, readings = (rolled(rows, split | {"how": how}).frame for how in ("sum", "mean"))
    assert sales.iloc[:, 1:].to_numpy().tolist() == [[1, 0, 3], [5, 0, 0]]
    assert readings.iloc[:, 1:].fillna(-1).to_numpy().tolist() == [[1, -1, 3], [5, -1, -1]]


def test_filters_apply_before_or_after_the_roll_up(lines):
    table = cc.reshape(lines, per=KEY, where={"Category": ["Tea", "Kit"], "Orders": 2})
    orders = lines[lines["Category"].isin(["Tea", "Kit"])].groupby(KEY)["Order no"].nunique()
    assert table.frame[KEY].tolist() == orders.index[orders == 2].tolist()
    guests = cc.reshape(lines, where={KEY: None})
    assert guests.frame.index.equals(lines.index[lines[KEY].isna()])
    with pytest.raises(cc.Problem, match="no row where “Category” is “Cake”"):
        cc.reshape(lines, where={"Category": "Cake"})


def test_a_filter_keeps_what_the_file_said_with_its_own_row(tmp_path):
    (file := tmp_path / "in.csv").write_text(
        "g,x\n" + "".join(f"{'ab'[i % 2]},{'ask Bob' if i == 5 else i}\n" for i in range(60))
    )
    cc.export(cc.cluster(file, columns=["x"], where={"g": "b"}, k=2), out := tmp_path / "out.csv")
    assert pd.read_csv(out)["x"].tolist()[:4] == ["1", "3", "ask Bob", "7"]


def test_transposing_names_rows_and_columns_and_says_what_it_left_out():
    rows = pd.DataFrame(
        {"gene": list("aba"), "s1": [1, 2, 3], "note": list("xyz"), "s2": [4, 5, 6]}
    )
    table = cc.reshape(rows, transpose=True)
    same(
        table.frame, pd.DataFrame({"Name": ["s1", "s2"], "a": [1, 4], "b": [2, 5], "a (2)": [3, 6]})
    )
    assert codes(table) == ["not_transposed", "repeated_names"]


def test_a_join_never_multiplies_rows_and_reports_keys():
    rows = pd.DataFrame({"id": [7, 8, 9, 7, np.nan], "x": range(5)})
    other = pd.DataFrame({"no": ["007", "008", "008", "007", None], "x": list("abcad")})
    table = cc.reshape(rows, steps=[{"step": "join", "on": "id", "other_on": "no"}], files=other)
    assert table.frame["x (2)"].fillna("").tolist() == ["a", "b", "", "a", ""]
    unmatched, repeated = table.notices
    assert (unmatched.fields["rows"].n, repeated.fields["repeats"].n) == (2, 1)
    assert "“8”" in repeated.message
    assert "8" not in repeated.without_cells().message


def test_a_saved_join_names_a_file_but_never_opens_it(lines, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame({"Category": ["Tea"], "Margin": [0.4]}).to_csv("margins.csv", index=False)
    step = {"step": "join", "on": "Category", "file": "margins.csv"}
    with pytest.raises(cc.Problem, match=r"the file “margins\.csv”"):
        cc.reshape(lines, steps=[step])
    joined = cc.reshape(lines, steps=[step], files=["margins.csv"])
    assert joined.frame["Margin"].count() == (lines["Category"] == "Tea").sum()
    assert isinstance(joined.files[0], Source)


@pytest.mark.parametrize("method", [{"k": 3}, {"algorithm": "agglomerative", "k": 5}])
def test_within_a_cluster_is_exactly_its_rows(lines, method):
    run = cc.cluster(lines, per=KEY, **method)
    for cluster in (1, 3):
        assert cc.within(run, cluster).frame.index.equals(run.labels.index[run.labels == cluster])


@pytest.mark.parametrize(
    "given",
    [
        {"per": "Nobody"},
        {"per": []},
        {"where": 3},
        {"where": {"Sales": []}},
        {"where": "Sales"},
        {"where": {"Sales": "much"}},
        {"steps": [{"step": "sort"}]},
        {"steps": {"step": "transpose"}},
        {"steps": [{"step": "derive", "name": "Sales", "formula": "1"}]},
        {"steps": [{"step": "roll_up", "by": KEY, "measures": [{"how": "sum", "column": DAY}]}]},
        {"steps": [{"step": "roll_up", "by": KEY, "measures": [{"how": "sum"}]}]},
        {
            "steps": [
                {"step": "roll_up", "by": KEY, "measures": [{"how": "count", "across": "Order no"}]}
            ]
        },
    ],
)
def test_a_wrong_step_is_a_problem(lines, given):
    with pytest.raises(cc.Problem):
        cc.reshape(lines, **given)
