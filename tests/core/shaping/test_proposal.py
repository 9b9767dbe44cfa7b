import numpy as np
import pandas as pd
import pytest

import clustering_core as cc
from clustering_core.api import as_table
from clustering_core.shaping import Shaping, offer, shape
from cutline.paths import HOME


def chosen(table, option=0):
    return shape(table, Shaping(steps=offer(table).options[option].steps))


def test_superstore_gives_pandas_figures(outside_data):
    table = cc.read_table(file := outside_data / "jobs" / "superstore.csv")
    assert [option.label for option in offer(table).options] == ["793 customers", "1,862 products"]
    run = cc.cluster(chosen(table), k=4)
    assert run.analysis.preparation.clustered == ["Days since last order", "Orders", "Total Sales"]
    ours = run.table.frame.set_index("Customer ID")
    assert ours.loc["CG-12520"].iloc[:3].tolist() == [338, 3, 1148.78]
    assert ours["Orders"].sum() == 5009
    assert ours[["Total Sales", "Total Profit"]].sum().round(2).tolist() == [2297200.86, 286397.02]
    groups = pd.read_csv(file, encoding="cp1252", parse_dates=["Order Date"]).groupby("Customer ID")
    expected = {
        "Days since last order": (pd.Timestamp("2017-12-30") - groups["Order Date"].max()).dt.days,
        "Average order": groups["Sales"].sum() / groups["Order ID"].nunique(),
        "Average Discount": groups["Discount"].mean(),
    }
    for name, figures in expected.items():
        np.testing.assert_allclose(ours[name], figures)
    assert ours["Segment"].tolist() == groups["Segment"].first().tolist()
    assert {"City", "Total Postal Code", "Total Row ID"}.isdisjoint(ours)


def test_a_panel_is_offered_its_latest_year_and_genes_their_samples(outside_data):
    panel = cc.read_table(outside_data / "jobs" / "gapminder.csv")
    assert chosen(panel).frame["year"].tolist() == [2007] * 142
    assert chosen(panel, 1).frame.filter(like="lifeExp").shape == (142, 12)
    genes = cc.read_table(file := outside_data / "jobs" / "gene_expression.csv")
    run = cc.cluster(genes, transpose=True, k=2)
    assert run.table.key == chosen(genes).key
    np.testing.assert_array_equal(run.table.frame.iloc[:, 1:], pd.read_csv(file, index_col=0).T)
    assert cc.assign(run, file)["cluster"].equals(run.labels)


@pytest.mark.parametrize(
    "name", ["customers.xlsx", "penguins.xlsx", "survey.csv", "weekly-sales.csv"]
)
def test_a_ready_table_is_offered_nothing(name):
    assert offer(cc.read_table(HOME / "data" / name)) is None


def test_customers_with_a_date_an_amount_and_a_repeating_store_are_ready():
    rng, n = np.random.default_rng(0), 500
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 400, n), "D")
    rows = {"Customer ID": range(n), "Store": rng.integers(100, 130, n), "Last order": days}
    assert offer(as_table(pd.DataFrame(rows).assign(Spend=rng.lognormal(4, 1, n)))) is None


def test_what_varies_within_a_few_large_keys_is_not_taken_for_a_constant(lines):
    names = cc.reshape(lines, per="Region").kinds
    assert "Average Discount" in names
    assert {"Category", "Discount", "Product"}.isdisjoint(names)


def test_python_never_rolls_up_unasked(sample, lines):
    assert len(cc.cluster(sample, k=2).labels) == len(lines)


def test_quantity_times_price_stands_in_for_an_amount(lines):
    lines = lines.assign(UnitPrice=(lines["Sales"] / lines["Quantity"] / (1 - lines["Discount"])))
    table = cc.reshape(lines.drop(columns=["Sales", "Profit"]), per="Customer no")
    np.testing.assert_allclose(
        table.frame["Total Amount"], lines.groupby("Customer no")["Sales"].sum()
    )
    assert {"Average UnitPrice", "Average Discount", "Total Quantity"} <= table.kinds.keys()


def test_a_long_table_is_offered_as_a_wide_one():
    wide = pd.read_csv(HOME / "data" / "weekly-sales.csv").iloc[:40].filter(regex=r"\d$")
    long = wide.set_axis(range(1, 53), axis=1).rename_axis("SKU").reset_index()
    long = long.melt("SKU", var_name="Week", value_name="Units").astype({"Week": int})
    table = chosen(as_table(long[long["Units"] != 3]))
    np.testing.assert_array_equal(table.frame.iloc[:, 1:], wide.replace(3, 0))


@pytest.mark.parametrize("years", [[2001, 2002, 2003], [2003], [1999, 2000]])
def test_the_latest_year_moves_with_the_file(years):
    def panel(years):
        rows = pd.MultiIndex.from_product([[f"Land {n}" for n in range(30)], years])
        values = np.random.default_rng(0).normal(size=(len(rows), 2))
        return pd.DataFrame(values, rows.set_names(["country", "year"]), [*"ab"]).reset_index()

    run = cc.cluster(chosen(as_table(panel([2001, 2002]))), k=2)
    assert run.table.frame["year"].tolist() == [2002] * 30
    later = panel(years)
    assert later["year"][cc.assign(run, later).index].tolist() == [years[-1]] * 30
    by_hand = cc.cluster(panel([2001, 2002]), where={"year": 2002}, k=2)
    later = panel([2002, 2003])
    assert later["year"][cc.assign(by_hand, later).index].tolist() == [2002] * 30


def test_a_long_table_without_dates_is_offered_wide_by_its_shares():
    random = np.random.default_rng(0)
    votes = pd.DataFrame(
        random.integers(50, 900, (30, 4)), columns=["Red", "Blue", "Green", "Gold"]
    )
    lines = votes.assign(District=[f"D{n}x" for n in range(30)], Voters=votes.sum(axis=1))
    lines = lines.melt(["District", "Voters"], var_name="Party", value_name="Votes")
    table = as_table(lines.assign(Part=lines["Votes"] / lines["Voters"]))
    assert [option.label for option in offer(table).options] == ["by “Part”", "by “Votes”"]
    wide = chosen(table).frame.set_index("District").loc[lines["District"][:30]]
    assert np.allclose(wide["Part: Red"], votes["Red"] / votes.sum(axis=1))
    assert wide["Voters"].tolist() == votes.sum(axis=1).tolist()
