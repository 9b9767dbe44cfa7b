"""A million order lines to 50,000 customers: against pandas, and against a ready table."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import clustering_core as cc
from benchmarks import inputs
from benchmarks.timing import apart, measure, print_table
from clustering_core.cache import keeping
from clustering_core.preparing import prepare, propose
from clustering_core.shaping import offer

LINES, CUSTOMERS, KEY = 1_000_000, 50_000, "Customer ID"


def order_lines() -> pd.DataFrame:
    rng, orders = np.random.default_rng(inputs.SEED), LINES // 3
    shares = rng.lognormal(0, 1, CUSTOMERS)
    others = rng.choice(CUSTOMERS, orders - CUSTOMERS, p=shares / shares.sum())
    buyers = rng.permutation(np.r_[np.arange(CUSTOMERS), others])
    order = np.sort(np.r_[np.arange(orders), rng.integers(0, orders, LINES - orders)])
    sales = rng.lognormal(3, 1, LINES).round(2)
    columns = {
        "Order ID": "SO-" + pd.Series(order + 10**6).astype("str"),
        "Order Date": pd.Timestamp("2024-01-01") + pd.to_timedelta(order * 730 // orders, "D"),
        KEY: "C-" + pd.Series(buyers[order] + 10**5).astype("str"),
        "Segment": np.array(["Consumer", "Corporate", "Home"])[buyers[order] % 3],
        "Product ID": "P-" + pd.Series(rng.integers(1000, 3000, LINES)).astype("str"),
        "Quantity": rng.integers(1, 9, LINES),
        "Discount": rng.choice([0, 0.1, 0.2], LINES),
        "Sales": sales,
        "Profit": (sales * rng.normal(0.1, 0.2, LINES)).round(2),
    }
    return pd.DataFrame(columns)


def by_hand(lines: pd.DataFrame) -> pd.DataFrame:
    """The columns that Cutline proposes."""
    made = lines.groupby(KEY).agg(
        first=("Order Date", "min"),
        last=("Order Date", "max"),
        orders=("Order ID", "nunique"),
        sales=("Sales", "sum"),
        quantity=("Quantity", "sum"),
        discount=("Discount", "mean"),
        profit=("Profit", "sum"),
        segment=("Segment", "first"),
    )
    return made.assign(
        recency=(made["last"].max() - made["last"]).dt.days,
        tenure=(made["last"] - made["first"]).dt.days,
        average=made["sales"] / made["orders"],
    ).reset_index()


def _first_result(file: Path) -> int:
    """What the Data page works out between an upload and the first clusters."""
    with keeping():
        table = cc.read_table(file)
        prepare(table, propose(table))  # opening a file does this, whatever its rows are
        found = offer(table)
        return cc.cluster(table, steps=found.options[0].steps if found else ()).clustering.k


def _settled() -> tuple[cc.Table, object]:
    table = cc.reshape(order_lines())
    return table, cc.cluster(table, per=KEY, k=2).analysis.shaping.steps


def _lines(only: str) -> Iterator[list[object]]:
    def line(job: str, ours: object, other: str, theirs: object) -> list[object]:
        return [job, ours, other, theirs, f"{ours.seconds / theirs.seconds:.2f}"]

    if only in "roll-up":
        pandas = measure(order_lines, lambda lines: len(by_hand(lines)))
        replay = measure(_settled, lambda given: len(cc.reshape(given[0], steps=given[1]).frame))
        yield line("Roll-up", replay, "pandas groupby", pandas)
        whole = measure(_settled, lambda given: len(cc.reshape(given[0], per=KEY).frame))
        yield line("Roll-up, with proposing its measures", whole, "pandas groupby", pandas)
    if only in "first result":
        lines, ready = inputs.FOLDER / "order-lines.csv", inputs.FOLDER / "ready.csv"
        apart(lambda: order_lines().to_csv(lines, index=False))
        # As many rows and bytes, with nothing to roll up.
        names = {"Order ID": "Batch", "Order Date": "Seen", KEY: "Tag", "Product ID": "Model"}
        names |= {"Quantity": "Visits", "Sales": "Score", "Profit": "Change"}
        apart(lambda: order_lines().rename(columns=names).to_csv(ready, index=False))
        ours, theirs = (measure(lambda file=file: file, _first_result) for file in (lines, ready))
        yield line("File to first result", ours, "a ready table of 1,000,000 rows", theirs)


def main(only: str) -> None:
    inputs.FOLDER.mkdir(exist_ok=True)
    print_table(["Job", "Cutline", "Against", "Time", "Ratio"], _lines(only))
