"""The same purchases as other systems export them. One click must give pandas' figures."""

import numpy as np
import pandas as pd
import pytest

import clustering_core as cc
from clustering_core.api import as_table
from clustering_core.shaping import Shaping, offer, shape


@pytest.fixture(scope="module")
def sales():
    rng, orders = np.random.default_rng(5), 900
    when = pd.Timestamp("2023-01-02") + pd.to_timedelta(
        np.sort(rng.integers(0, 6e5, orders)), "min"
    )
    heads = {"order": 536365 + np.arange(orders), "when": when, "who": rng.integers(0, 200, orders)}
    rows = pd.DataFrame(heads).loc[np.repeat(np.arange(orders), rng.integers(1, 5, orders))]
    rows = rows.reset_index(drop=True).assign(item=rng.integers(0, 60, len(rows)))
    rows["units"] = rng.integers(1, 13, len(rows))
    rows["price"] = rng.lognormal(2, 0.7, 60).round(2)[rows["item"]]
    rows["who"] = 12346 + 7 * rows["who"]
    return rows.assign(paid=(rows["units"] * rows["price"]).round(2), day=rows["when"].dt.date)


def text(prefix, numbers):
    return prefix + numbers.astype(str)


def web_shop(s):
    return {
        "InvoiceNo": s.order,
        "StockCode": text("A", s.item),
        "Description": text("Glass lantern ", s.item),
        "Quantity": s.units,
        "InvoiceDate": s.when.dt.strftime("%m/%d/%Y %H:%M"),
        "UnitPrice": s.price,
        "CustomerID": s.who.astype(float),
        "Country": np.where(s.who % 5, "United Kingdom", "France"),
    }


def run_together_capitals(s):
    return {
        "ORDERNUMBER": s.order,
        "QUANTITYORDERED": s.units,
        "PRICEEACH": s.price,
        "ORDERLINENUMBER": s.groupby("order").cumcount() + 1,
        "SALES": s.paid,
        "ORDERDATE": s.day,
        "QTR_ID": s.when.dt.quarter,
        "YEAR_ID": s.when.dt.year,
        "MSRP": s.price + 3,
        "PRODUCTCODE": text("S10_", s.item),
        "CUSTOMERNAME": text("Gifts Ltd ", s.who),
    }


def totals_on_the_first_line(s):
    first = ~s.order.duplicated()
    return {
        "Name": text("#", s.order),
        "Email": text("p", s.who) + "@example.com",
        "Paid at": s.when.where(first),
        "Subtotal": s.groupby("order").paid.transform("sum").round(2).where(first),
        "Shipping": (4.95 + s.order % 2).where(first),
        "Created at": s.when,
        "Lineitem quantity": s.units,
        "Lineitem name": text("Candle ", s.item),
        "Lineitem price": s.price,
    }


def totals_on_every_line(s):
    return {
        "order_ref": s.order,
        "placed": s.when,
        "buyer_email": text("p", s.who) + "@example.com",
        "order_total": s.groupby("order").paid.transform("sum").round(2),
        "sku": s.item + 5000,
    }


def german_ledger(s):
    return {
        "Belegnr.": text("RE-", s.order),
        "Pos": s.groupby("order").cumcount() + 1,
        "Belegdatum": s.when.dt.strftime("%d.%m.%Y"),
        "Kd.-Nr.": s.who,
        "Artikelnummer": s.item + 100,
        "Menge": s.units,
        "Einzelpreis": s.price,
        "MwSt %": np.where(s.item % 3, 19, 7),
        "Gesamtpreis": s.paid,
    }


def loyalty_tills(s):
    return {
        "household_key": s.who,
        "BASKET_ID": s.order + 26984000000,
        "DATE": s.when.dt.strftime("%Y%m%d"),
        "PRODUCT_ID": s.item * 917 + 1004906,
        "QUANTITY": s.units,
        "SALES_VALUE": s.paid,
        "STORE_ID": s.order % 12 + 300,
        "TRANS_TIME": s.when.dt.hour * 100 + s.when.dt.minute,
        "WEEK_NO": s.when.dt.isocalendar().week,
    }


def card_payments(s):
    s = s.groupby(["order", "when", "who"], as_index=False).paid.sum()
    return {
        "trans_date_trans_time": s.when,
        "cc_num": s.who * 1000003 + 4e12,
        "merchant": text("Shop ", s.order % 70),
        "amt": s.paid.round(2),
        "lat": 30 + s.who % 97 / 7,
        "trans_num": text("t", s.order),
    }


def no_known_word(s):
    return {
        "Sipariş": text("S", s.order),
        "Tarih": s.day,
        "Alıcı": text("M", s.who),
        "Ürün": text("U", s.item),
        "Adet": s.units,
        "Birim fiyat": s.price,
        "Tutar": s.paid,
    }


LAYOUTS = [
    web_shop,
    run_together_capitals,
    totals_on_the_first_line,
    totals_on_every_line,
    german_ledger,
    loyalty_tills,
    card_payments,
    no_known_word,
]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_first_option_gives_recency_orders_and_amount(layout, sales, tmp_path):
    habits = {"sep": ";", "decimal": ","} if layout is german_ledger else {}
    pd.DataFrame(layout(sales)).to_csv(file := tmp_path / "export.csv", index=False, **habits)
    table = cc.read_table(file)
    run = cc.cluster(shape(table, Shaping(steps=offer(table).options[0].steps)), k=3)
    groups = sales.groupby("who")
    idle = (sales["when"].max().normalize() - groups["when"].max().dt.normalize()).dt.days
    expected = np.c_[idle, groups["order"].nunique(), groups["paid"].sum()]
    np.testing.assert_allclose(run.table.frame[run.analysis.preparation.clustered], expected)
    assert cc.assign(run, file)["cluster"].equals(run.labels)


def rolled(columns):
    table = as_table(pd.DataFrame(columns))
    return cc.cluster(shape(table, Shaping(steps=offer(table).options[0].steps)), k=2)


def test_a_log_whose_numbers_never_change_is_clustered_on_recency_and_frequency(sales):
    plans = {"seats": sales.who % 5 + 1, "storage": sales.who % 9 * 10}
    run = rolled({"subscriber": sales.who, "billed": sales.when} | plans)
    assert run.analysis.preparation.clustered == ["Days since last date", "Orders"]


def test_sessions_count_beside_their_averages(sales):
    log = {"session": text("s", sales.order), "user": sales.who, "ts": sales.when}
    run = rolled(log | {"pages": sales.units, "seconds": sales.paid})
    expected = ["Days since last order", "Orders", "Average pages", "Average seconds"]
    assert run.analysis.preparation.clustered == expected


def test_levels_are_averaged_and_other_figures_added(sales):
    levels = {"Pulse": 60 + sales["item"] / 2, "Minutes": sales.units}
    visits = {"MRN": text("M", sales.who), "Date": sales.when, "Charges": sales.paid}
    assert {"Total Charges", "Average Pulse", "Total Minutes"} <= {
        *rolled(visits | levels).table.kinds
    }
