"""Make the synthetic samples again: `python data/make_samples.py [FOLDER]`. All are seeded."""

import csv
import sys
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import xlsxwriter

EXPORTED = datetime(2025, 12, 31)

# Share of customers, then typical orders, basket, days since the last order, discount, online.
SEGMENTS = [
    (0.16, 34, 120, 9, 0.05, 0.55),  # loyal big spenders
    (0.30, 16, 32, 22, 0.30, 0.85),  # bargain hunters
    (0.24, 4, 210, 70, 0.06, 0.20),  # rare large orders
    (0.30, 2, 38, 250, 0.13, 0.50),  # drifting away
]
CUSTOMER_COLUMNS = [
    "Customer no", "Region", "Last order", "Orders", "Annual spend", "Average basket",
    "Discount", "Online share", "Age", "Newsletter", "Currency", "Notes",
]  # fmt: skip
NOTES = ["Asked for paper invoices", "Moved in spring", "Prefers delivery after five"]
AGREEMENT = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
# Each statement, with how far three kinds of employee agree: settled, stretched, detached.
STATEMENTS = {
    "My work is interesting": (4.3, 4.3, 2.0),
    "I am proud of what we make": (4.4, 4.1, 2.3),
    "I am learning new things": (4.0, 4.4, 1.9),
    "My workload is manageable": (4.1, 1.7, 3.9),
    "I can switch off after work": (4.2, 1.6, 4.0),
    "Deadlines are realistic": (3.9, 1.9, 3.5),
    "My manager listens to me": (4.4, 3.0, 2.2),
    "I get useful feedback": (4.1, 2.8, 2.0),
    "Good work is noticed": (4.1, 2.4, 2.1),
    "My pay is fair": (3.7, 2.3, 2.9),
    "I have the tools I need": (4.0, 3.3, 3.4),
    "I expect to be here in two years": (4.5, 2.8, 1.8),
}


def customer(rng, number):
    _, orders, basket, days, discount, online = SEGMENTS[rng.choice(4, p=[s[0] for s in SEGMENTS])]
    orders = max(1, round(orders * rng.lognormal(0, 0.28)))
    basket = round(basket * rng.lognormal(0, 0.25), 2)
    spend = round(orders * basket, 2)
    region = rng.choice(["North", "South", "East", "West"])
    return [
        f"{number:06d}",
        rng.choice([region, region.upper(), region + " "], p=[0.92, 0.04, 0.04]),
        EXPORTED - timedelta(days=min(364, round(days * rng.lognormal(0, 0.3)))),
        orders,
        f"€{spend:,.2f}" if rng.random() < 0.05 else spend,  # typed in, so it is text
        basket,
        round(max(0, rng.normal(discount, 0.035)), 3),
        "n/a" if rng.random() < 0.02 else round(float(np.clip(rng.normal(online, 0.1), 0, 1)), 2),
        -999 if rng.random() < 0.03 else int(np.clip(rng.normal(44, 13), 18, 85)),
        rng.choice(["Yes", "yes", "No", "NO"], p=[0.5, 0.06, 0.4, 0.04]),
        "EUR",
        rng.choice(NOTES) if rng.random() < 0.04 else None,
    ], spend


def customers(path):
    """As a sales team would keep it: a cover sheet, a title, typed-in cells and a total row."""
    rng = np.random.default_rng(1)
    numbers = np.sort(rng.choice(np.arange(100, 9000), 900, replace=False))
    rows, spends = zip(*(customer(rng, number) for number in numbers), strict=True)
    with xlsxwriter.Workbook(path) as book:
        book.set_properties({"created": EXPORTED})
        bold = book.add_format({"bold": True})
        book.add_worksheet("Read me").write_column(
            "A1", ["Customer overview 2025", "Synthetic data: none of these customers exists."]
        )
        sheet = book.add_worksheet("Customers")
        sheet.set_column("A:L", 15)
        for columns, style in [("C:C", "dd mmm yyyy"), ("E:F", "€#,##0.00"), ("G:H", "0%")]:
            sheet.set_column(columns, 15, book.add_format({"num_format": style}))
        sheet.merge_range("A1:E1", "Customer overview 2025 (synthetic)", bold)
        sheet.write("A2", "Exported on 31 December 2025")
        sheet.write_row("A4", CUSTOMER_COLUMNS, bold)
        for at, row in enumerate(rows, 4):
            sheet.write_row(at, 0, row)
        total = ["Total", None, None, sum(row[3] for row in rows), round(sum(spends), 2)]
        sheet.write_row(len(rows) + 4, 0, total)
        sheet.write(len(rows) + 6, 0, "Age is -999 where the customer did not give it.")


def weekly_sales(path):
    """Four seasonal shapes at very different volumes, and a few products that never sold."""
    rng = np.random.default_rng(2)
    weeks = np.arange(52)
    curves = [
        0.3 + 2.0 * np.exp(-(((weeks - 27) / 8) ** 2)),  # summer
        0.5 + 4.0 * np.exp(-(((weeks - 48) / 3.5) ** 2)),  # Christmas
        0.2 + 1.6 / (1 + np.exp(-(weeks - 20) / 4)),  # catching on
        0.2 + 2.2 * np.exp(-weeks / 16),  # fading
    ]
    rows = []
    for number in range(1, 481):
        volume = 0 if number % 120 == 0 else rng.lognormal(3.4, 0.8)
        sold = rng.poisson(volume * curves[rng.integers(4)] * rng.lognormal(0, 0.12, 52))
        rows.append([f"P{number:03d}", rng.choice(["Home", "Garden", "Toys", "Sports"]), *sold])
    write_csv(path, ["Product", "Department", *(f"W{week}" for week in weeks)], rows)


def survey(path):
    """A staff survey as a forms tool exports it, with some questions skipped."""
    rng = np.random.default_rng(3)
    rows = []
    for number in range(1, 421):
        kind = rng.choice(3, p=[0.45, 0.32, 0.23])
        scores = rng.normal([means[kind] for means in STATEMENTS.values()], 0.7)
        answers = [AGREEMENT[score - 1] for score in np.clip(scores.round(), 1, 5).astype(int)]
        sent = datetime(2025, 10, 6, 8) + timedelta(minutes=31 * number + int(rng.integers(30)))
        team = rng.choice(["Sales", "Support", "Engineering", "Operations", "Finance"])
        skipped = ["" if rng.random() < 0.015 else answer for answer in answers]
        rows.append([f"R{number:04d}", f"{sent:%Y-%m-%d %H:%M}", team, *skipped])
    write_csv(path, ["Response ID", "Submitted", "Team", *STATEMENTS], rows)


def write_csv(path, header, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *rows])


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent
    customers(folder / "customers.xlsx")
    weekly_sales(folder / "weekly-sales.csv")
    survey(folder / "survey.csv")
